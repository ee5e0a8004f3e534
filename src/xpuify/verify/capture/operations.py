"""Watching one call of a module or a function: its inputs, its outputs, and later the gradients of both."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import Tensor

from xpuify.verify.capture.observer import MOST_TENSORS, Frame, Observer
from xpuify.verify.capture.sampling import rank
from xpuify.verify.capture.tensors import is_plain, leaves, precision
from xpuify.verify.trace import EXACT, Event, Kind, coarsest

Labelled = list[tuple[str, Tensor]]


@dataclass(frozen=True)
class Operation:
    name: str
    type: str
    target: Any  # What a reproducer calls.
    is_module: bool = False
    opaque: bool = False
    optional: bool = False
    has_workspace: bool = False  # Each implementation fills the outputs after the first in its own way.

    def results(self, output: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Labelled:
        found = list(islice(leaves(output, "output"), 1 if self.has_workspace else MOST_TENSORS))
        if self.is_module and getattr(self.target, "track_running_stats", False):
            found += [(name, buffer) for name, buffer in self.target._buffers.items() if buffer is not None]
        return found if found or self.is_module else labelled_inputs(args, kwargs)  # It then wrote to its arguments.


class Call(NamedTuple):
    operation: Operation
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def labelled_inputs(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Labelled:
    found = [leaf for name, value in [("input", args), *kwargs.items()] for leaf in leaves(value, name)]
    return found[:MOST_TENSORS]


def watch(observer: Observer, call: Call, function: Callable[..., Any]) -> Any:
    operation, args, kwargs = call
    stack, sampler = observer.thread.stack, observer.sampler
    if stack and stack[-1].opaque:
        return function(*args, **kwargs)

    is_nested_call = bool(stack) and not operation.is_module
    key = observer.next_key(Kind.OUTPUT, f"{stack[-1].key.name}/{operation.name}" if is_nested_call else operation.name)
    if stack:
        observer.turn_counts[key.name] += 1
        standing = max(stack[-1].rank, rank(observer.turn_counts[key.name] - 1))
    else:
        observer.turn += operation.is_module
        observer.turn_counts.clear()
        sampler.keep_pace()
        standing = rank(key.call)
    frame = Frame(key, standing, operation.opaque, _autocast_precision(observer.device_type))
    entry = key._replace(kind=Kind.INPUT)
    if observer.steering and operation.is_module and not stack:
        observer.steering.steer(entry, observer.turn, labelled_inputs(args, kwargs))
    is_wanted = sampler.wants(key, standing) or sampler.wants(entry, standing)
    if not (is_wanted or observer.jitter):
        stack.append(frame)
        try:
            return function(*args, **kwargs)
        finally:
            stack.pop()

    inputs = labelled_inputs(args, kwargs)
    frame.precision = coarsest(frame.precision, *(precision(tensor.dtype) for _, tensor in inputs))
    observer.ambient = coarsest(observer.ambient, frame.precision)
    in_backward = not operation.is_module and torch._C._current_graph_task_id() != -1
    event = observer.event(entry, type=operation.type, optional=operation.optional or is_nested_call or in_backward)
    if is_wanted:
        _keep_inputs(observer, call, event, frame, inputs)
    # The code that made an outermost call's inputs has rounded too, unseen.
    on_device = (tensor for _, tensor in inputs if tensor.device.type == observer.device_type)
    shaken = observer.jitter.shaken(on_device) if observer.jitter and not stack else nullcontext()
    stack.append(frame)
    try:
        with shaken:
            output = function(*args, **kwargs)
    finally:
        stack.pop()

    if not operation.is_module:
        observer.forget_summaries()
    outputs = operation.results(output, args, kwargs)
    frame.precision = coarsest(frame.precision, *(precision(tensor.dtype) for _, tensor in outputs))
    _spread_precision(observer, operation, frame)
    if observer.jitter:
        output = observer.jitter.applied(output, frame.precision, [*frame.outputs, *(each for _, each in inputs)])
        outputs = operation.results(output, args, kwargs)
        if stack:
            stack[-1].outputs = [tensor for _, tensor in outputs]
    if is_wanted:
        if key.call == 0 and operation.opaque:
            observer.keep_example(f"{operation.name}/after", outputs)
        if torch.is_grad_enabled() and any(tensor.requires_grad for _, tensor in outputs):
            _await_gradients(observer, event, frame, inputs, outputs)
        values = [(label, tensor, frame.precision) for label, tensor in outputs]
        observer.keep(replace(event, key=key, tensors={}, arguments={}), standing, values, reuse=True)
    return output


def _autocast_precision(device_type: str) -> str:
    return precision(torch.get_autocast_dtype(device_type)) if torch.is_autocast_enabled(device_type) else EXACT


def _is_few_integers(value: Any) -> bool:
    """Such as a window, or a kernel's size."""
    return type(value) in (tuple, list) and 0 < len(value) <= 4 and all(type(each) is int for each in value)


def _keep_inputs(observer: Observer, call: Call, event: Event, frame: Frame, inputs: Labelled) -> None:
    observer.witness(event.key, call)
    given = [*((f"input[{index}]", value) for index, value in enumerate(call.args)), *call.kwargs.items()]
    numbers = {name: value for name, value in given if type(value) in (bool, int, float)}  # Text may be secret.
    event.arguments = {name: value for name, value in numbers.items() if abs(value) < math.inf}
    event.arguments |= {name: str(tuple(value)) for name, value in given if _is_few_integers(value)}
    if call.operation.is_module:
        event.arguments["training"] = bool(call.operation.target.training)
    elif call.operation.opaque and event.key.call == 0:
        observer.keep_example(f"{call.operation.name}/before", inputs)
    observer.keep(event, frame.rank, [(label, tensor, observer.ambient) for label, tensor in inputs], reuse=True)


def _spread_precision(observer: Observer, operation: Operation, frame: Frame) -> None:
    """What encloses or follows half-precision arithmetic is no more exact than it, whatever its dtype."""
    stack = observer.thread.stack
    observer.coarsest = coarsest(observer.coarsest, frame.precision)
    observer.ambient = coarsest(observer.ambient, frame.precision)
    if stack:
        stack[-1].precision = coarsest(stack[-1].precision, frame.precision)
    elif operation.is_module and next(operation.target.parameters(), None) is not None:
        observer.ambient = observer.weight_precisions[operation.name] = frame.precision


def _await_gradients(observer: Observer, event: Event, frame: Frame, inputs: Labelled, outputs: Labelled) -> None:
    """A tensor's hooks run before those of the node that made it, so a wrong gradient shows first where it arose."""
    inputs = [(label, tensor) for label, tensor in inputs if all(tensor is not each for _, each in outputs)]
    for kind, tensors in (Kind.INPUT_GRADIENT, inputs), (Kind.OUTPUT_GRADIENT, outputs):
        key = frame.key._replace(kind=kind)
        if observer.sampler.wants(key, frame.rank):
            for label, tensor in tensors:
                if tensor.requires_grad and is_plain(tensor):
                    _on_gradient(observer, replace(event, key=key), frame, label, tensor)


def _on_gradient(observer: Observer, event: Event, frame: Frame, label: str, tensor: Tensor) -> None:
    key, standing, index = event.key, frame.rank, tensor.output_nr
    arithmetic = coarsest(frame.precision, observer.ambient)

    def keep(gradient: Tensor | None) -> None:
        handle.remove()
        if gradient is not None:
            observer.witness(key, (label, gradient))
            fresh = replace(event, tensors={}, arguments={})
            observer.keep(fresh, standing, [(label, gradient, arithmetic)], reuse=True)

    if key.kind is Kind.INPUT_GRADIENT or tensor.grad_fn is None:
        handle = tensor.register_hook(keep)  # type: ignore[no-untyped-call]
    else:
        handle = tensor.grad_fn.register_prehook(lambda gradients: keep(gradients[index]))


def keep_setting(observer: Observer, name: str, *, optional: bool = False, **settings: Any) -> None:
    key = observer.next_key(Kind.SETTING, name)
    if observer.sampler.wants(key, rank(key.call)):
        observer.keep(observer.event(key, optional=optional, settings=settings), rank(key.call), [])
