"""`inline_asm_elementwise` in portable Triton: elements into registers, the statements in turn, and out again."""

import math
from functools import cache, reduce
from typing import Any

from xpuify.run.triton_dialect.instructions import execute
from xpuify.run.triton_dialect.machine import Machine, Tensor, Unportable, bits_in, unsigned
from xpuify.translate.ptx import syntax
from xpuify.translate.refusal import Refusal


@cache
def _items(assembly: str) -> list[syntax.Item]:
    try:
        return syntax.parse(assembly)
    except Refusal as refusal:
        raise Unportable(refusal.construct) from None


def run(semantic: Any, assembly: str, inputs: list[Tensor], dtypes: list[Any], pack: int) -> list[Tensor]:
    """One run of the assembly takes `pack` elements of each input, with narrow ones sharing 32-bit registers."""
    m = Machine(semantic)
    widest = reduce(lambda a, b: m.broadcast_impl_value(a, b)[0], inputs, m.to_tensor(0))
    shape = [*map(int, widest.shape)]
    inputs = [m.broadcast_impl_shape(each, shape) if shape else each for each in inputs]

    outputs = [pack // _per_register(dtype, pack) for dtype in dtypes]
    registers = [
        m.joined(group)
        for each in inputs
        for group in _in_groups(_elements(m, each, pack), _per_register(each.dtype, pack))
    ]
    m.scopes[0] |= {f"${number}": value for number, value in enumerate([None] * sum(outputs) + registers)}
    for item in _items(assembly):
        execute(m, item)

    results, numbers = [], iter(range(sum(outputs)))
    for dtype, count in zip(dtypes, outputs, strict=True):
        sharing = pack // count
        wholes = (m.read(syntax.Name(f"${next(numbers)}"), unsigned(bits_in(dtype) * sharing)) for _ in range(count))
        parts = [m.as_type(part, dtype) for whole in wholes for part in m.parts(whole, sharing)]
        results.append(_tensor(m, parts, shape))
    return results


def _per_register(dtype: Any, pack: int) -> int:
    return min(pack, max(1, 32 // bits_in(dtype)))


def _in_groups(values: list[Tensor], size: int) -> list[list[Tensor]]:
    return [values[first : first + size] for first in range(0, len(values), size)]


def _elements(m: Machine, tensor: Tensor, pack: int) -> list[Tensor]:
    """The first of every `pack` neighbours, the second, and so on."""
    if pack == 1:
        return [tensor]
    size = int(tensor.numel)
    if size % pack or size == pack:
        raise Unportable(f"`pack={pack}` on {size} elements")
    even, odd = (_elements(m, each, pack // 2) for each in m.split(m.reshape(tensor, [size // 2, 2], False)))
    return [each for pair in zip(even, odd, strict=True) for each in pair]


def _tensor(m: Machine, elements: list[Tensor], shape: list[int]) -> Tensor:
    """The reverse of `_elements`. A result that came from constants alone is spread over the shape."""
    if len(elements) == 1:
        return m.broadcast_impl_shape(elements[0], shape) if shape else elements[0]
    half = [math.prod(shape) // 2]
    return m.reshape(m.join(_tensor(m, elements[::2], half), _tensor(m, elements[1::2], half)), shape, False)
