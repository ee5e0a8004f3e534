"""The base classes of torch.xpu.XPUGraph and torch.xpu.MemPool. The recording itself is in native/graphs.h."""

import itertools
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Self

import torch

from xpuify.rehearsal.shim import native, operators, ops, unavailable

Pool = tuple[int, int]

_numbers = itertools.count(1)
_calls: weakref.WeakValueDictionary[int, Callable[[], object]] = weakref.WeakValueDictionary()

operators.impl("replay_call", lambda number: _calls[number](), "CPU")


def new_pool() -> Pool:
    return 0, next(_numbers)


def is_capturing() -> bool:
    return bool(native.rehearsal_is_capturing())


def capture_call(call: Callable[[], None], tensors: Sequence[torch.Tensor]) -> None:
    """Add to the graph that is being captured, if any, a call that is about to work on the memory of `tensors`."""
    if GraphBase.capturing and is_capturing():
        number = next(_numbers)
        _calls[number] = call
        GraphBase.capturing.calls.append(call)
        with torch._C._AutoDispatchBelowAutograd():
            ops.capture_call(number, tensors)


class PoolBase:
    """All pools draw on the same memory."""

    allocator = None

    def __init__(self, *options: Any) -> None:
        self._id = new_pool()

    @property
    def id(self) -> Pool:
        return self._id

    def use_count(self) -> int:
        return 1


class GraphBase:
    capturing: "GraphBase | None" = None

    _handle: int | None = None
    _pool: Pool
    calls: list[Callable[[], None]]

    def __new__(cls, keep_graph: bool = False) -> Self:
        return super().__new__(cls)

    def __init__(self, keep_graph: bool = False) -> None:
        pass

    def capture_begin(self, pool: Pool | None = None, capture_error_mode: str = "default") -> None:
        if self._handle is not None:
            raise RuntimeError("This XPUGraph instance already owns a captured graph. Call reset(), or make another.")
        if GraphBase.capturing:
            raise RuntimeError("Only one XPU graph can be captured at a time.")
        self._pool, self.calls = pool or new_pool(), []
        self._handle = native.rehearsal_begin_capture()
        self._free = weakref.finalize(self, native.rehearsal_free_graph, self._handle)
        GraphBase.capturing = self

    def capture_end(self) -> None:
        if GraphBase.capturing is not self:
            raise RuntimeError("Called XPUGraph::capture_end without a preceding capture_begin.")
        native.rehearsal_end_capture()
        GraphBase.capturing = None

    def replay(self) -> None:
        ops.replay(self._captured("replay"))

    def instantiate(self) -> None:
        self._captured("instantiate")

    def pool(self) -> Pool:
        self._captured("pool")
        return self._pool

    def reset(self) -> None:
        if self._handle is not None:
            self._captured("reset")
            self._free()
            self._handle, self.calls = None, []

    def register_generator_state(self, generator: torch.Generator) -> None:
        """A replay draws from each generator as the captured operator did, registered or not."""

    def enable_debug_mode(self) -> None:
        """It only prepares for debug_dump."""

    debug_dump = raw_xpu_graph = raw_xpu_graph_exec = unavailable("the SYCL graph behind an XPUGraph")

    def _captured(self, action: str) -> int:
        if self._handle is None or GraphBase.capturing is self:
            raise RuntimeError(f"Called XPUGraph::{action} without a preceding successful capture.")
        return self._handle
