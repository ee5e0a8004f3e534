"""The program that is tuned: running it once, with its kernels and operations watched."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from xpuify.errors import InputError, XpuifyError
from xpuify.run import preflight
from xpuify.run.settings import Settings

_ALLOCATOR_SETTINGS = ("PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_XPU_ALLOC_CONF")
_INTERRUPTED = (-signal.SIGINT, 128 + signal.SIGINT)


@dataclass
class Program:
    words: Sequence[str]  # As `xpuify run` takes them: a script, -m and a module, or -- and a command.
    settings: Settings  # Already checked.

    @property
    def rehearses(self) -> bool:
        return self.settings.rehearses

    @property
    def gpu(self) -> str:
        """The card to report spills for, when there is no real one."""
        return self.settings.gpu or "b70"

    def check(self) -> None:
        first = Path(self.words[0])
        if first.is_file() and _starts_with(first, b"\x7fELF"):
            self.words = ["--", str(first.absolute()), *self.words[1:]]
        elif self.words[0] not in ("--", "-m") and not first.exists():
            raise InputError(f"{first}: no such script; to tune a command, put -- before it")
        elif first.suffix in (".sh", ".bash"):
            raise InputError(f"{first} is not Python; tune it as: xpuify tune -- bash {first}")
        elif first.suffix in (".cu", ".cpp", ".c"):
            raise InputError(f"{first} is source; build it with `xpuify cc {first} -o program`, and tune ./program")
        if self.words[0] != "--":
            preflight.check(self.settings)
        elif not shutil.which(
            self.words[1], path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        ):
            raise InputError(f"cannot run {self.words[1]}; check the command's name and PATH")
        elif not self.rehearses and not preflight.has_intel_gpu(Path("/")):
            raise XpuifyError(f"no Intel GPU was found; `xpuify doctor` says why. {preflight.REHEARSE}")

    def python(self) -> list[str]:
        """What starts Python as `xpuify run` would, once it is given a script or a module."""
        settings = self.settings
        options = [f"--{name}={value}" for name in ("device", "gpu", "devices") if (value := getattr(settings, name))]
        options += [f"--leave={name}" for name in settings.leave] + ["--no-redirect"] * (not settings.redirect)
        return [sys.executable, "-P", "-m", "xpuify", "run", "--quiet", *options]

    def environment(self) -> dict[str, str]:
        """What is stored plays no part, so that it is the defaults that are profiled."""
        variables = {**os.environ, "XPUIFY_DEVICE": self.settings.device or "xpu", "XPUIFY_TUNED": "0"}
        # The driver cannot say how far such a segment reaches, so a copy might miss part of a tensor.
        for name in variables.keys() & _ALLOCATOR_SETTINGS:
            variables[name] = re.sub(r"expandable_segments:\s*True", "expandable_segments:False", variables[name])
        return variables

    def run(self, profile: Path) -> None:
        """Ctrl-C stops the program alone, and what it has done so far is tuned."""
        is_plain = self.words[0] == "--" and not self._has_torch()
        command = self.words[1:] if is_plain else [*self.python(), *self.words]
        before = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            with subprocess.Popen(command, env=self.environment() | {"XPUIFY_PROFILE": str(profile)}) as process:
                try:
                    status = process.wait()
                finally:
                    process.terminate()  # If `tune` itself is being ended.
        except OSError as error:
            raise InputError(f"cannot run {command[0]}: {error.strerror}; check the command's name and PATH") from None
        finally:
            signal.signal(signal.SIGINT, before)
        if status not in (0, *_INTERRUPTED):
            how = f"with status {status}" if status > 0 else f"by signal {-status}"
            raise XpuifyError(f"the program ended {how}, so nothing was tuned; make it run first")

    def _has_torch(self) -> bool:
        """A program that `xpuify cc` built needs none."""
        try:
            preflight.check(self.settings)
        except XpuifyError:
            return False
        return True


def _starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic
