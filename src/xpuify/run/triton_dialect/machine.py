"""PTX's registers, each holding a Triton tensor. A register is only bits, which each instruction reads as its type."""

import struct
from functools import partial
from typing import Any

import triton.language as tl

from xpuify.translate.ptx.syntax import Name, Operand

Tensor = Any  # Triton has no annotations.

TYPES = {
    **{f"{kind}{bits}": tl.dtype(f"uint{bits}") for kind in "bu" for bits in (8, 16, 32, 64)},
    **{f"s{bits}": tl.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    "pred": tl.int1,
    "f16": tl.float16,
    "bf16": tl.bfloat16,
    "f32": tl.float32,
    "f64": tl.float64,
}


class Unportable(Exception):
    """Its text names the construct."""


def bits_in(dtype: Any) -> int:
    if dtype.is_ptr():
        raise Unportable("a pointer")
    return int(dtype.primitive_bitwidth)


def unsigned(bits: int) -> Any:
    return tl.int1 if bits == 1 else TYPES[f"u{bits}"]


class Machine:
    """Its other attributes are Triton's own operations, which build code or, in the interpreter, compute."""

    def __init__(self, semantic: Any) -> None:
        self.semantic = semantic
        self.scopes: list[dict[str, Tensor | None]] = [{}]

    def __getattr__(self, name: str) -> Any:
        if name in ("add", "sub", "mul"):
            return partial(getattr(self.semantic, name), sanitize_overflow=False)  # PTX's integers wrap.
        return getattr(self.semantic, name)

    def math(self, name: str, *operands: Tensor) -> Tensor:
        return getattr(tl.math, name)(*operands, _semantic=self.semantic)

    def as_type(self, value: Tensor, dtype: Any) -> Tensor:
        """The same bits, with the high ones dropped or filled with zeros."""
        if bits_in(value.dtype) != bits_in(dtype):
            value = self.cast(self.bitcast(value, unsigned(bits_in(value.dtype))), unsigned(bits_in(dtype)))
        return self.bitcast(value, dtype)

    def constant(self, number: float, dtype: Any) -> Tensor:
        """By its bits, since Triton would make -0.0 positive."""
        if isinstance(number, float):
            wide = bits_in(dtype) == 64
            bits = int.from_bytes(struct.pack(">d" if wide else ">f", number))
            return self.as_type(self.scalar_constant(bits, tl.uint64 if wide else tl.uint32), dtype)
        return self.bitcast(self.scalar_constant(number % (1 << bits_in(dtype)), unsigned(bits_in(dtype))), dtype)

    def joined(self, parts: list[Tensor]) -> Tensor:
        """The first part takes the low bits."""
        if len(parts) == 1:
            return parts[0]
        width = bits_in(parts[0].dtype)
        whole, *others = (self.as_type(part, unsigned(width * len(parts))) for part in parts)
        for index, part in enumerate(others, 1):
            whole = self.or_(whole, self.shl(part, self.constant(index * width, part.dtype)))
        return whole

    def parts(self, whole: Tensor, count: int) -> list[Tensor]:
        if count == 1:
            return [whole]
        whole, width = self.bitcast(whole, unsigned(bits_in(whole.dtype))), bits_in(whole.dtype) // count
        shifts = (self.constant(index * width, whole.dtype) for index in range(count))
        return [self.cast(self.lshr(whole, shift), unsigned(width)) for shift in shifts]

    def read(self, operand: Operand, dtype: Any) -> Tensor:
        match operand:
            case int() | float():
                return self.constant(operand, dtype)
            case tuple():
                part = unsigned(bits_in(dtype) // len(operand))
                return self.as_type(self.joined([self.read(each, part) for each in operand]), dtype)
            case Name(text, negated):
                held = self._scope_of(text)[text]
                value = self.constant(0, dtype) if held is None else self.as_type(held, dtype)
                return self.not_(value) if negated else value
        raise Unportable("an address")

    def write(self, operand: Operand, value: Tensor, guard: Name | None) -> None:
        match operand:
            case tuple():
                for each, part in zip(operand, self.parts(value, len(operand)), strict=True):
                    self.write(each, part, guard)
            case Name("_"):
                pass
            case Name(text):
                if guard:
                    value = self.where(self.read(guard, tl.int1), value, self.read(operand, value.dtype))
                self._scope_of(text)[text] = value
            case _:
                raise Unportable("this kind of destination")

    def _scope_of(self, name: str) -> dict[str, Tensor | None]:
        for scope in reversed(self.scopes):
            if name in scope:
                return scope
        raise Unportable(f"the register `{name}`")
