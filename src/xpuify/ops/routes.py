"""A package that is translated and has a substitute too: `xpuify tune` chooses between them, by class of shapes.

Its forward and backward functions are always chosen together, since one may leave scratch that only its twin can read.
"""

import importlib
import sys
from collections.abc import Callable, Sequence
from functools import cache, wraps
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from xpuify.ops import packages, profile, tuned

TRANSLATED, SUBSTITUTED = "translated", "substituted"
Function = Callable[..., Any]


class ConvClass(NamedTuple):
    x: Tensor
    weight: Tensor


class ScanClass(NamedTuple):
    """Only what is sure to be the same in both passes."""

    u: Tensor  # Only for its device and dtype.
    batch: int
    channels: int
    time: int
    states: int


def _conv_class(x: Tensor, weight: Tensor, *_: object) -> ConvClass:
    return ConvClass(x, weight)


def _scan_class(u: Tensor, delta: Tensor, A: Tensor, *_: object) -> ScanClass:
    batch, channels, time = u.shape
    return ScanClass(u.new_empty(()), batch, channels, time, A.shape[-1])


def _replay_conv(forward: Function, backward: Function, first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
    final_states = _fresh(first[5])
    results = [forward(*first[:5], final_states, *first[6:]), final_states]
    return [*results, *backward(*second[:7], _fresh(second[7]), *second[8:])] if second else results


def _replay_scan(forward: Function, backward: Function, first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
    inputs = [*second[:8], second[12]] if second else first
    out, scratch, *gated = forward(*inputs)
    results = [gated[0] if gated else out, scratch[:, :, -1, 1::2]]
    if second:
        results += backward(*second[:9], scratch, out if gated else None, _fresh(second[11]), *second[12:])
    return results


def _fresh(output: Tensor | None) -> Tensor | None:
    return None if output is None else torch.empty_like(output)


class Route(NamedTuple):
    name: str  # Of the module.
    functions: tuple[str, str]
    counts: tuple[int, int]  # Of their arguments. A call in another release's form stays translated.
    classify: Callable[..., tuple[Any, ...]]
    replay: Callable[..., list[Any]]  # Runs one sample of each pass, and writes to none of their tensors.
    implementations: tuple[()] = ()


ROUTES = {
    each.name: each
    for each in (
        Route(
            "causal_conv1d.cpp_functions",
            ("causal_conv1d_fwd_function", "causal_conv1d_bwd_function"),
            (7, 10),
            _conv_class,
            _replay_conv,
        ),
        Route("selective_scan_cuda", ("fwd", "bwd"), (9, 14), _scan_class, _replay_scan),
    )
}


@cache
def attach(name: str) -> None:
    """Put the choice in front of an imported module's two functions, unless that module is the substitute."""
    module, route = sys.modules[name], ROUTES[name]
    if not Path(module.__file__ or "").is_relative_to(Path(packages.__file__).parent):
        for function, count, passes in zip(route.functions, route.counts, (tuned.FORWARD, tuned.BACKWARD), strict=True):
            setattr(module, function, _choosing(route, function, getattr(module, function), count, passes))


def _choosing(route: Route, name: str, translated: Function, count: int, passes: str) -> Function:
    @cache
    def substitute() -> Any:
        return getattr(importlib.import_module(f"{packages.__name__}.{route.name}"), name)

    @wraps(translated)
    def call(*arguments: Any, **keywords: Any) -> Any:
        is_usual = len(arguments) == count and not keywords and arguments[0].dim() == 3
        if is_usual and not torch.compiler.is_compiling():
            shapes = route.classify(*arguments)
            if profile.FOLDER:
                profile.note(route, shapes, passes, *arguments)
            if tuned.table.use(route.name, shapes, tuned.FORWARD) == SUBSTITUTED:
                return substitute()(*arguments)
        return translated(*arguments, **keywords)

    return call
