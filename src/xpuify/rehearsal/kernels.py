"""Operators that only GPUs have, or whose CPU kernel will not do, written in terms of the others."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import torch
from torch import Tensor

from xpuify.rehearsal.shim import Library

Function = TypeVar("Function", bound=Callable[..., Any])

aten = Library("aten", "IMPL")
_kernels: dict[str, tuple[Callable[..., Any], bool]] = {}


def kernel(operator: str, differentiate: bool = False) -> Callable[[Function], Function]:
    """Mark the XPU kernel of an operator. With `differentiate`, autograd follows the function's own steps."""

    def mark(function: Function) -> Function:
        _kernels[operator] = function, differentiate
        return function

    return mark


def register() -> set[str]:
    for operator, (function, differentiate) in _kernels.items():
        aten.impl(operator, function, "XPU")
        if differentiate:
            aten.impl(operator, function, "AutogradXPU")
    return {f"aten::{operator}" for operator in _kernels}


@kernel("set_")
def set_empty(tensor: Tensor) -> Tensor:
    return tensor.set_(tensor.new_empty(0).untyped_storage())


@kernel("record_stream")
def record_stream(tensor: Tensor, stream: torch.Stream) -> None:
    """Freed memory is never handed out again with work pending on it, so there is nothing to defer."""


@kernel("native_dropout")
def dropout(values: Tensor, probability: float, train: bool | None) -> tuple[Tensor, Tensor]:
    """The CPU's kernel would draw from the CPU's generator."""
    if train is False:
        return values.clone(), torch.ones_like(values, dtype=torch.bool)
    kept = torch.empty_like(values, dtype=torch.bool).bernoulli_(1 - probability)
    return (values * kept).mul_(1 / (1 - probability) if probability < 1 else 0), kept


def _softmax(into: Callable[..., Tensor], values: Tensor, axis: int, half_to_float: bool) -> Tensor:
    """The CPU's kernel will not widen its input."""
    values = values.float() if half_to_float else values
    return into(values, axis, False, out=values.new_empty(values.shape))


def _softmax_backward(
    into: Callable[..., Tensor], keyword: str, gradient: Tensor, result: Tensor, axis: int, dtype: torch.dtype
) -> Tensor:
    return into(gradient, result, axis, gradient.dtype, **{keyword: gradient.new_empty(gradient.shape)}).to(dtype)


kernel("_softmax")(partial(_softmax, torch._softmax))
kernel("_log_softmax")(partial(_softmax, torch._log_softmax))
kernel("_softmax_backward_data")(partial(_softmax_backward, torch._softmax_backward_data, "grad_input"))
kernel("_log_softmax_backward_data")(partial(_softmax_backward, torch._log_softmax_backward_data, "out"))


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


@kernel("_thnn_fused_lstm_cell", differentiate=True)
def lstm_cell(
    from_input: Tensor,
    from_hidden: Tensor,
    cell: Tensor,
    input_bias: Tensor | None = None,
    hidden_bias: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    gates = _biased(from_input, input_bias) + _biased(from_hidden, hidden_bias)
    admit, forget, candidate, emit = gates.chunk(4, 1)
    cell = forget.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
    return emit.sigmoid() * cell.tanh(), cell, gates.detach()


@kernel("lstm.input", differentiate=True)
def lstm(*arguments: Any) -> Any:
    """Without gradients torch would call oneDNN's whole-layer kernel, which only an XPU build has."""
    enabled = torch._C._get_mkldnn_enabled()
    torch._C._set_mkldnn_enabled(False)
    try:
        return torch.ops.aten.lstm.input._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *arguments)
    finally:
        torch._C._set_mkldnn_enabled(enabled)


@kernel("_thnn_fused_gru_cell", differentiate=True)
def gru_cell(
    from_input: Tensor,
    from_hidden: Tensor,
    hidden: Tensor,
    input_bias: Tensor | None = None,
    hidden_bias: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    input_reset, input_update, input_new = _biased(from_input, input_bias).chunk(3, 1)
    hidden_reset, hidden_update, hidden_new = _biased(from_hidden, hidden_bias).chunk(3, 1)
    new = (input_new + (input_reset + hidden_reset).sigmoid() * hidden_new).tanh()
    return (hidden - new) * (input_update + hidden_update).sigmoid() + new, new.detach()


def _with_result_dtype(product: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def multiply(*arguments: Any, **scalars: Any) -> Tensor:
        *tensors, dtype = arguments
        return product(*(tensor.to(dtype) for tensor in tensors), **scalars)

    return multiply


for name in "addmm", "baddbmm", "bmm", "mm":
    kernel(f"{name}.dtype")(_with_result_dtype(getattr(torch, name)))
