"""Python's side of the C++ shim in `native/`. Plain values cross by ctypes; tensors and exceptions, as operators."""

import ctypes
import os
import sysconfig
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

import torch

from xpuify.errors import XpuifyError
from xpuify.rehearsal import build
from xpuify.rehearsal.notices import Kind, Notice, Site, announce


def _load() -> ctypes.CDLL:
    path = build.library()
    try:
        # Under `xpuify tune`, the CUDA runtime asks the shim how far a tensor's memory reaches.
        return ctypes.PyDLL(str(path), ctypes.RTLD_GLOBAL if "XPUIFY_PROFILE" in os.environ else ctypes.RTLD_LOCAL)
    except OSError as error:
        raise XpuifyError(
            f"cannot load the rehearsal device ({error}); delete {path.parent} to have it rebuilt"
        ) from None


native = _load()
native.rehearsal_start.argtypes = [ctypes.c_int, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_bool]
native.rehearsal_set_memory_fraction.argtypes = [ctypes.c_int, ctypes.c_double]
native.rehearsal_begin_capture.restype = ctypes.c_void_p
native.rehearsal_is_capturing.restype = ctypes.c_bool
native.rehearsal_free_graph.argtypes = [ctypes.c_void_p]

Library: Any = torch.library.Library  # It has no annotations.

operators = Library("xpuify_rehearsal", "DEF")
operators.define("host(Tensor tensor) -> Tensor")
operators.define("launch(str name, Tensor[] read, Tensor[] written) -> ()")
operators.define("default_generator(int device) -> Generator")
operators.define("capture_call(int call, Tensor[] tensors) -> ()")
operators.define("replay_call(int call) -> ()")
operators.define("replay(int graph) -> ()")
operators.define("fell_back(str op) -> ()")
operators.define(
    "stream_order_fault(str op, bool writes, int stream, str rival, bool rival_writes, int rival_stream, "
    "int file, int line) -> ()"
)

ops = torch.ops.xpuify_rehearsal


def host(tensor: torch.Tensor) -> torch.Tensor:
    with torch._C._AutoDispatchBelowAutograd():
        twin: torch.Tensor = ops.host(tensor)
    return twin


def record_launch(name: str, read: Sequence[torch.Tensor], written: Sequence[torch.Tensor]) -> None:
    """Tell the stream-order check of work that was done on `host` tensors."""
    if read or written:
        with torch._C._AutoDispatchBelowAutograd():
            ops.launch(name, read, written)


def unavailable(what: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: Any, **options: Any) -> NoReturn:
        raise NotImplementedError(f"{what} needs a real Intel GPU; the rehearsal device cannot stand in for it")

    return refuse


class _Site(ctypes.Structure):
    _fields_ = (("file", ctypes.c_void_p), ("line", ctypes.c_int))


def _site(file: int | None, line: int) -> Site:
    return Site(ctypes.cast(file, ctypes.py_object).value if file else "<unknown>", line)


def notify(kind: Kind, operation: str, detail: str, earlier: Site | None = None) -> None:
    site = _Site()
    native.rehearsal_calling_site(ctypes.byref(site))
    announce(Notice(kind, operation, detail, _site(site.file, site.line), earlier))


def skip_library_frames() -> None:
    """Name the folders whose lines are never the one to report. A stack is walked out past them."""
    specs = filter(None, map(find_spec, ["torch", "triton", "xpuify"]))
    prefixes = [f"{Path(spec.origin).parent}/" for spec in specs if spec.origin]
    # Not the whole standard library, inside which site-packages may lie.
    prefixes += [f"{sysconfig.get_path('stdlib')}/{name}" for name in ("contextlib.py", "functools.py", "copy.py")]
    for prefix in [*prefixes, "<eval_with_key>", "<frozen "]:
        native.rehearsal_add_library_folder(os.fsencode(prefix))


def _stream_order_fault(
    op: str, writes: bool, stream: int, rival: str, rival_writes: bool, rival_stream: int, file: int, line: int
) -> None:
    def name(stream: int) -> str:
        return f"stream {stream}" if stream else "the default stream"

    earlier = _site(file, line)
    notify(
        "stream-order",
        op,
        f"{'writes' if writes else 'reads'} a tensor on {name(stream)} that {rival} may still be "
        f"{'writing' if rival_writes else 'reading'} on {name(rival_stream)} ({earlier}); "
        "order them with wait_stream or an event",
        earlier,
    )


def _fell_back(op: str) -> None:
    notify("cpu-fallback", op, "runs on the CPU on an Intel GPU, with a copy each way")


operators.impl("fell_back", _fell_back, "CPU")
operators.impl("stream_order_fault", _stream_order_fault, "CPU")
