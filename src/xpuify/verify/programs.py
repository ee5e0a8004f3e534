"""The two things that can be verified: a script, in processes of its own, and a function, in this one."""

import importlib.util
import inspect
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import xpuify
from xpuify.errors import InputError, XpuifyError
from xpuify.verify.job import Device, Job, device_type
from xpuify.verify.trace import Trace

_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # A vocabulary made from a set would otherwise differ from run to run.
    "NVIDIA_TF32_OVERRIDE": "0",
    "TRITON_F32_DEFAULT": "ieee",
    "PYTORCH_DEBUG_XPU_FALLBACK": "1",  # Has a card name each operator that it hands to the CPU.
}
# -P keeps the working folder off the path, where a user's `random.py` would stand in for the real one.
_START = "import runpy, sys; sys.path.append({!r}); runpy.run_module('xpuify.verify.worker', run_name='__main__')"


class Script(ExitStack):
    def __init__(self, path: Path, arguments: Sequence[str], device: Device, *, redirect: bool = True) -> None:
        super().__init__()
        if not path.is_file():
            raise InputError(f"there is no script at {path}; give the path of a Python file")
        if importlib.util.find_spec("torch") is None:
            raise XpuifyError(f"PyTorch is not installed in {sys.prefix}; install it with: pip install torch")
        self.path, self.arguments, self.device, self.redirect = path, list(arguments), device, redirect
        self.preload = ["torch", "xpuify.verify.capture.execute"]
        self.shows_output = False
        self.output = ""  # The end of what the last run printed.
        self._ask: Callable[[Path], int] | None = None
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="xpuify-verify-")))

    def run(self, job: Job) -> Trace:
        self._ask = self._ask or self._start()
        request, result, log = (self._folder / f"job.{suffix}" for suffix in ("request", "result", "log"))
        result.unlink(missing_ok=True)
        where = None if self.shows_output else log
        request.write_bytes(pickle.dumps((str(self.path), self.arguments, self.device, self.redirect, job, where)))
        status = self._ask(request)
        self.output = _tail(log)
        if not result.exists():
            if status == os.EX_IOERR:
                raise XpuifyError(f"{self._folder.parent} is full; make room there, or name another folder in TMPDIR")
            cause = f"signal {signal.Signals(-status).name}" if status < 0 else f"status {status}"
            return Trace(crash=f"the process ended abruptly with {cause}", traceback=self.output, is_partial=True)
        trace: Trace | XpuifyError = pickle.loads(result.read_bytes())
        if isinstance(trace, XpuifyError):
            raise trace
        return trace

    def _start(self) -> Callable[[Path], int]:
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        environment = {name: value for name, value in os.environ.items() if name != "XPUIFY_RUN"} | _ENVIRONMENT
        start = _START.format(str(Path(xpuify.__file__).parent.parent))
        worker = subprocess.Popen(
            [sys.executable, "-P", "-c", start, str(their_requests), str(their_replies), *self.preload],
            pass_fds=(their_requests, their_replies),
            stdin=subprocess.DEVNULL,
            env=environment,
        )
        os.close(their_requests)
        os.close(their_replies)
        self.callback(worker.wait)
        outgoing, incoming = self.enter_context(os.fdopen(requests, "wb", 0)), self.enter_context(os.fdopen(replies))

        def ask(request: Path) -> int:
            outgoing.write(os.fsencode(request) + b"\n")
            if not (reply := incoming.readline()):
                raise XpuifyError('PyTorch could not be started; see why with: python -c "import torch"')
            return int(reply)

        return ask


def _tail(log: Path, size: int = 4_000) -> str:
    if not log.exists():
        return ""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - size))
        return file.read().decode(errors="replace")


class Function:
    """It is called with the name of the device, and the tensors that it returns are compared too."""

    redirect = False

    def __init__(self, function: Callable[[str], object], device: Device) -> None:
        self.function, self.device = function, device
        source = inspect.getsourcefile(function) if inspect.isfunction(function) else None
        self.root = Path(source).resolve().parent if source else Path.cwd()

    def run(self, job: Job) -> Trace:
        import torch

        from xpuify import rehearsal
        from xpuify.verify.capture.execute import execute

        if self.device == "rehearsal":
            rehearsal.enable()
        elif self.device == "xpu" and rehearsal.setup():
            self.device = "rehearsal"  # Whatever the caller believes, this earns no claim about a GPU.
        elif not getattr(torch, self.device).is_available():
            raise XpuifyError(f"there is no {self.device} device here; pass device='rehearsal' or device='cpu'")
        if job.replay:
            from xpuify.verify.capture.isolation import replayed

            return execute(partial(replayed, job.replay, device_type(self.device)), job, self.device, self.root)
        return execute(self._call, job, self.device, self.root)

    def _call(self) -> Mapping[str, object]:
        return {"result": self.function(device_type(self.device))}
