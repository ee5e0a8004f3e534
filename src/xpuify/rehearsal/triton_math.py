"""Arithmetic that Triton's interpreter lacks: bfloat16, which it would treat as integers, and libdevice."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import torch
import triton.language as tl
from triton.language.extra import libdevice
from triton.runtime import interpreter
from triton.runtime.interpreter import InterpreterBuilder, ReduceScanOpInterface, TensorHandle

SAME_NAME = (
    "abs acos acosh asin asinh atan atan2 atanh ceil copysign cos cosh erf erfc erfinv exp exp2 expm1 floor fmod "
    "hypot isinf isnan lgamma log log10 log1p log2 nextafter pow rsqrt signbit sin sinh sqrt tan tanh trunc"
)
LIBDEVICE: dict[str, Callable[..., torch.Tensor]] = {
    **{name: getattr(torch, name) for name in SAME_NAME.split()},
    **{f"fast_{name}f": getattr(torch, name) for name in ("cos", "exp", "log", "log2", "pow", "sin", "tan", "tanh")},
    "div_rn": torch.div,
    "fast_dividef": torch.div,
    "finitef": torch.isfinite,
    "llrint": lambda value: value.round().long(),
    "nearbyint": torch.round,
    "rint": torch.round,
    "round": lambda value: value.trunc() + value.sign() * (value.frac().abs() >= 0.5),
    "sqrt_rn": torch.sqrt,
}


def install() -> None:
    InterpreterBuilder.binary_op = _typing_truths(InterpreterBuilder.binary_op)
    for name in "binary_op", "unary_op", "create_clampf", "create_fma":
        setattr(InterpreterBuilder, name, _in_float32(getattr(InterpreterBuilder, name)))
    InterpreterBuilder.create_dot = _in_float32(InterpreterBuilder.create_dot, narrow=False)
    InterpreterBuilder.cast_impl = _casting(InterpreterBuilder.cast_impl)
    InterpreterBuilder.get_bf16 = lambda builder, value: _narrow(builder.get_fp32(value))
    ReduceScanOpInterface.apply = _reducing_in_float32(ReduceScanOpInterface.apply)
    for name, function in LIBDEVICE.items():
        if hasattr(libdevice, name):
            setattr(libdevice, name, wraps(getattr(libdevice, name))(_elementwise(function)))


def _typing_truths(method: Callable[..., Any]) -> Callable[..., Any]:
    """A comparison's result would keep its operands' dtype, and turn into that when it is broadcast."""

    def compute(builder: Any, *operands: Any) -> Any:
        result = method(builder, *operands)
        return TensorHandle(result.data, tl.int1) if result.data.dtype == np.bool_ else result

    return compute


def _is_bfloat16(value: Any) -> bool:
    return isinstance(value, TensorHandle) and value.dtype.scalar == tl.bfloat16


def _widen(value: Any) -> Any:
    if not _is_bfloat16(value):
        return value
    return TensorHandle((value.data.astype(np.uint32) << 16).view(np.float32), tl.float32)


def _narrow(value: Any) -> Any:
    rounded = torch.from_numpy(np.array(value.data, dtype=np.float32)).bfloat16()
    return TensorHandle(rounded.view(torch.uint16).numpy(), tl.bfloat16)


def _in_float32(method: Callable[..., Any], narrow: bool = True) -> Callable[..., Any]:
    def compute(builder: Any, *operands: Any) -> Any:
        if not any(map(_is_bfloat16, operands)):
            return method(builder, *operands)
        result = method(builder, *map(_widen, operands))
        return _narrow(result) if narrow and result.data.dtype == np.float32 else result

    return compute


def _casting(cast: Callable[..., Any]) -> Callable[..., Any]:
    def compute(builder: Any, value: Any, dtype: Any) -> Any:
        return _narrow(_widen(value)) if dtype.scalar == tl.bfloat16 else cast(builder, _widen(value), dtype)

    return compute


def _reducing_in_float32(apply: Callable[..., Any]) -> Callable[..., Any]:
    def compute(reduction: Any, values: Any) -> Any:
        if not isinstance(values, tuple) or all(value.dtype != tl.bfloat16 for value in values):
            return apply(reduction, values)
        cast = interpreter.interpreter_semantic.cast
        results = apply(reduction, tuple(cast(x, tl.float32) if x.dtype == tl.bfloat16 else x for x in values))
        return tuple(cast(result, value.dtype) for result, value in zip(results, values, strict=True))

    return compute


def _elementwise(function: Callable[..., torch.Tensor]) -> Callable[..., Any]:
    dtypes = {torch.bool: tl.int1, torch.int32: tl.int32, torch.int64: tl.int64}
    dtypes |= {torch.float32: tl.float32, torch.float64: tl.float64}

    def compute(*operands: Any) -> Any:
        values = [interpreter.interpreter_semantic.to_tensor(operand) for operand in operands]
        if any(value.dtype.is_floating() and value.dtype.primitive_bitwidth < 32 for value in values):
            raise TypeError("libdevice takes float32 or float64, as it does on a card; convert the operand first")
        result = function(*(torch.from_numpy(value.handle.data.copy()) for value in values))
        dtype = dtypes[result.dtype]
        is_block = any(value.type.is_block() for value in values)
        return tl.tensor(
            TensorHandle(result.numpy(), dtype), tl.block_type(dtype, list(result.shape)) if is_block else dtype
        )

    return compute
