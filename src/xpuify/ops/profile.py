"""Under `xpuify tune`: counting calls by class of shapes, and saving the arguments of one call of each class."""

import atexit
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from xpuify.files import write_atomically
from xpuify.ops import tuned

if TYPE_CHECKING:
    from xpuify.ops.dispatch import Operation
    from xpuify.ops.routes import Route

FOLDER = os.environ.get("XPUIFY_PROFILE")
ROOM_FOR_SAMPLES = 4 << 30

_tallies: dict[tuple[str, ...], dict[str, Any]] = {}


def note(operation: "Operation[Any] | Route", arguments: tuple[Any, ...], passes: str, *more: object) -> None:
    device = arguments[0].device
    if tuned.is_capturing(device):
        return
    key = (*tuned.identity(device), operation.name, passes, tuned.shape_class(arguments))
    if key not in _tallies:
        path = Path(FOLDER or "", os.urandom(8).hex())
        tally: dict[str, Any] = {"key": key, "calls": 0, "bytes": 0, "path": str(path), "problem": ""}
        _tallies[key] = tally
        try:
            _sample(tally, operation, arguments, more)
        except Exception as error:  # The program must go on, whatever its tensors are.
            tally["problem"] = f"its arguments could not be copied: {error}"
        atexit.register(_save, tally)
    tally = _tallies[key]
    tally["calls"] += 1
    if tally["calls"].bit_count() == 1:  # A process may end with no exit handlers.
        _save(tally)


def _sample(
    tally: dict[str, Any], operation: "Operation[Any] | Route", arguments: tuple[Any, ...], more: tuple[object, ...]
) -> None:
    storages = [each.untyped_storage() for each in (*arguments, *more) if isinstance(each, Tensor)]
    size = sum({each.data_ptr(): each.nbytes() for each in storages}.values())
    if size + sum(each["bytes"] for each in _tallies.values()) > ROOM_FOR_SAMPLES:
        raise MemoryError("there is room for 4 GiB in all")
    values = [
        each.detach().requires_grad_(each.requires_grad) if isinstance(each, Tensor) else each for each in arguments
    ]
    torch.save((type(arguments), values, more, _own_implementations(operation)), f"{tally['path']}.arguments")
    tally |= {"bytes": size, "import_path": [str(Path(each).absolute()) for each in sys.path]}


def _own_implementations(operation: "Operation[Any] | Route") -> bytes:
    """Those that the program registered, which another process would lack."""
    own = [
        each._replace(run=each.forward)
        for each in operation.implementations
        if not getattr(each.forward, "__module__", "").startswith("xpuify.")
    ]
    if not own:
        return b""
    import cloudpickle

    return bytes(cloudpickle.dumps(own))


def _save(tally: dict[str, Any]) -> None:
    with suppress(OSError):  # The disk may be full, or the program may have left this process behind.
        write_atomically(Path(f"{tally['path']}.calls"), json.dumps(tally).encode())
