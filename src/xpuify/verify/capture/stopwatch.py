"""Timing a program that is otherwise unwatched: its set-up, each later iteration, and its substituted operations."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from xpuify import ops
from xpuify.errors import XpuifyError
from xpuify.verify.capture.observer import is_capturing
from xpuify.verify.capture.patches import Patches

MOST_TIMES = 10_000
_NATIVE = ("sdpa", "torch")  # The implementations that are plain PyTorch.
_ROUNDS = 5


@contextmanager
def timing(device_type: str, trains: bool, seconds: dict[str, list[float]]) -> Iterator[None]:
    """An iteration is from one optimizer step to the next; without steps, it is a call of the slowest model."""
    spans: defaultdict[object, list[tuple[float, float]]] = defaultdict(list)
    first_calls: dict[str, ops.Call] = {}
    depth = 0

    def now() -> float:
        getattr(torch, device_type).synchronize()
        return time.perf_counter()

    def is_timed(what: object) -> bool:
        """A graph that is being captured runs nothing yet, and a wait would break it."""
        return len(spans.get(what, ())) < MOST_TIMES and not is_capturing(device_type)

    def stepped(optimizer: object, *_: object) -> None:
        if is_timed(id(optimizer)):
            spans[id(optimizer)].append((0.0, now()))

    def call(original: Callable[..., Any], module: torch.nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        nonlocal depth
        if torch.compiler.is_compiling() or depth or not is_timed(type(module)):
            return original(module, *args, **kwargs)
        depth, begin = 1, now()
        try:
            return original(module, *args, **kwargs)
        finally:
            depth = 0
            spans[type(module)].append((begin, now()))

    with Patches() as patches:
        if trains:
            patches.callback(register_optimizer_step_post_hook(stepped).remove)
        else:
            patches.wrap(torch.nn.Module, "_call_impl", call)
        patches.callback(ops.listen(lambda each: each.reference and first_calls.setdefault(each.operation, each)))
        start = time.perf_counter()
        yield
        seconds["total"] = [now() - start]

    if trains and spans:
        ends = [end for _, end in max(spans.values(), key=len)]
        seconds |= {"setup": [ends[0] - start], "step": [later - earlier for earlier, later in pairwise(ends)]}
    elif spans:
        slowest = max(spans.values(), key=lambda each: sum(end - begin for begin, end in each))
        seconds |= {"setup": [slowest[0][1] - start], "call": [end - begin for begin, end in slowest[1:]]}
    for name, each in first_calls.items():
        if ratios := _ratios_to_native(each, now):
            seconds[f"ratio {name}"] = ratios


def _ratios_to_native(call: ops.Call, now: Callable[[], float]) -> list[float]:
    operation = call.reference.__self__  # type: ignore[union-attr]

    def duration(implementation: str) -> float:
        with operation.using(implementation), torch.no_grad():
            begin = now()
            operation(call.inputs)
            return now() - begin

    for native in _NATIVE:
        with suppress(XpuifyError, RuntimeError):  # It cannot take these arguments.
            return [duration(call.implementation) / duration(native) for _ in range(1 + _ROUNDS)][1:]
    return []
