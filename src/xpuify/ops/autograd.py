"""Joins a forward and a backward kernel into one function that autograd and `torch.compile` can use.

Eager calls go through `torch.autograd.Function`, which costs least. Traced calls, and tensors without data, go
through a pair of custom operators, which hide the kernels' loops and data-dependent steps.
"""

from collections.abc import Callable, Collection, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar, get_type_hints

import torch
from torch import Tensor
from torch._subclasses import FakeTensor
from torch.autograd.function import once_differentiable

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Outputs = tuple[Tensor, ...]
Forward = Callable[[Any], Outputs]
# (arguments, outputs if kept, gradient of the first output, names of the arguments wanted) -> gradients by name
Backward = Callable[[Any, Sequence[Tensor], Tensor, Collection[str]], dict[str, Tensor]]

SCHEMA_TYPES = {Tensor: "Tensor", Tensor | None: "Tensor?", bool: "bool", int: "SymInt", float: "float"}


def outside_autocast(function: Callable[..., Result], arguments: Any, *more: Any) -> Result:
    if not torch._C._is_any_autocast_enabled():  # Entering the context costs as much as a launch.
        return function(arguments, *more)
    with torch.autocast(arguments[0].device.type, enabled=False):
        return function(arguments, *more)


def without_grad(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """As `torch.no_grad()` does, in a third of the time."""

    @wraps(function)
    def call(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        with torch.set_grad_enabled(False):
            return function(*arguments, **options)

    return call


class Differentiation:
    """For one operation, whose first output alone is differentiable. `allocate` gives its outputs, unfilled."""

    def __init__(self, name: str, arguments: Any, allocate: Forward, *, keeps_outputs: bool = False) -> None:
        self._arguments = arguments
        self._allocate = allocate
        self._keeps_outputs = keeps_outputs
        self._kernels: dict[str, tuple[Forward, Backward]] = {}

        types = get_type_hints(arguments)
        self._tensor_count = sum(SCHEMA_TYPES[kind].startswith("Tensor") for kind in types.values())  # They lead.
        fields = ", ".join(f"{SCHEMA_TYPES[kind]} {field}" for field, kind in types.items())
        self._forward_op = _define(name, f"(str kernel, {fields}) -> Tensor[]", self._forward, self._fake_forward)
        self._backward_op = _define(
            f"{name}_backward",
            f"(str kernel, str wanted, Tensor[] outputs, Tensor gradient, {fields}) -> Tensor[]",
            self._backward,
            self._fake_backward,
        )
        self._forward_op.register_autograd(self._traced_backward, setup_context=self._save)

    def join(self, kernel: str, forward: Forward, backward: Backward) -> Forward:
        self._kernels[kernel] = forward, backward
        forward_op, tensor_count, owner = self._forward_op, self._tensor_count, self

        def gradients(ctx: Any, gradient: Tensor | None) -> tuple[Tensor | None, ...]:
            arguments, outputs, wanted = owner._restore(ctx)
            if gradient is None:
                return (None,) * len(arguments)
            found = outside_autocast(backward, arguments, outputs, gradient, wanted)
            return tuple([found[field] if field in wanted else None for field in arguments._fields])

        class Kernel(torch.autograd.Function):
            @staticmethod
            def forward(ctx: Any, *values: Any) -> Outputs:
                outputs = forward(owner._arguments(*values))
                owner._save(ctx, (kernel, *values), outputs)
                return outputs

            @staticmethod
            def backward(ctx: Any, gradient: Tensor | None, *_: Any) -> tuple[Tensor | None, ...]:
                # The wrapper makes a second derivative an error. It takes time, and has work only under `create_graph`.
                return (once_differentiable(gradients) if torch.is_grad_enabled() else gradients)(ctx, gradient)

        def run(arguments: Any) -> Outputs:
            if torch.compiler.is_compiling() or arguments[0].is_meta or isinstance(arguments[0], FakeTensor):
                return tuple(forward_op(kernel, *arguments))
            if torch.is_grad_enabled():
                for tensor in arguments[:tensor_count]:
                    if tensor is not None and tensor.requires_grad:
                        return Kernel.apply(*arguments)  # type: ignore[no-any-return, no-untyped-call]
            return forward(arguments)

        return run

    def _save(self, ctx: Any, inputs: Sequence[Any], output: Sequence[Tensor]) -> None:
        ctx.kernel, *values = inputs
        tensors, ctx.options = values[: self._tensor_count], values[self._tensor_count :]
        named = zip(self._arguments._fields, tensors, strict=False)
        ctx.wanted = [field for field, tensor in named if tensor is not None and tensor.requires_grad]
        ctx.save_for_backward(*tensors, *(output if self._keeps_outputs else ()))
        ctx.mark_non_differentiable(*output[1:])
        ctx.set_materialize_grads(False)

    def _restore(self, ctx: Any) -> tuple[Any, Sequence[Tensor], list[str]]:
        saved = ctx.saved_tensors
        return self._arguments(*saved[: self._tensor_count], *ctx.options), saved[self._tensor_count :], ctx.wanted

    def _traced_backward(self, ctx: Any, gradients: Sequence[Tensor]) -> tuple[Tensor | None, ...]:
        arguments, outputs, wanted = self._restore(ctx)
        results = self._backward_op(ctx.kernel, " ".join(wanted), list(outputs), gradients[0], *arguments)
        return None, *map(dict(zip(wanted, results, strict=True)).get, arguments._fields)

    def _forward(self, kernel: str, *values: Any) -> list[Tensor]:
        outputs = self._kernels[kernel][0](self._arguments(*values))
        return list(map(_laid_out_as, outputs, self._fake_forward(kernel, *values)))

    def _fake_forward(self, kernel: str, *values: Any) -> list[Tensor]:
        return list(self._allocate(self._arguments(*values)))

    def _backward(
        self, kernel: str, wanted: str, outputs: list[Tensor], gradient: Tensor, *values: Any
    ) -> list[Tensor]:
        gradients = self._kernels[kernel][1](self._arguments(*values), outputs, gradient, wanted.split())
        promised = self._fake_backward(kernel, wanted, outputs, gradient, *values)
        return list(map(_laid_out_as, map(gradients.__getitem__, wanted.split()), promised))

    def _fake_backward(self, kernel: str, wanted: str, outputs: object, gradient: object, *values: Any) -> list[Tensor]:
        arguments = self._arguments(*values)
        return [torch.empty_like(getattr(arguments, field)) for field in wanted.split()]


def _define(name: str, schema: str, run: Callable[..., list[Tensor]], fake: Callable[..., list[Tensor]]) -> Any:
    operator = torch.library.custom_op(f"xpuify::{name}", run, mutates_args=(), schema=schema)
    operator.register_fake(fake)
    return operator


def _laid_out_as(result: Tensor, promised: Tensor) -> Tensor:
    """Compiled code relies on the strides that tracing saw, and on results that share no memory."""
    fits = result.stride() == promised.stride() and result.dtype == promised.dtype
    return result if fits and result.untyped_storage().nbytes() == result.nbytes else promised.copy_(result)
