"""The PTX instructions that compute from registers alone. Each takes the modifiers that it knows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import triton.language as tl

from xpuify.run.triton_dialect.machine import TYPES, Machine, Tensor, Unportable, bits_in
from xpuify.translate.ptx.syntax import Address, Declaration, Item, Statement

_PAIRS = {"f16x2": tl.float16, "bf16x2": tl.bfloat16}
_FUNCTIONS = {"ex2": "exp2", "lg2": "log2", "mad": "fma"} | {
    name: name for name in ("abs", "cos", "sin", "rsqrt", "fma")
}
_RELATIONS = {
    "eq": "equal",
    "lt": "less_than",
    "le": "less_equal",
    "gt": "greater_than",
    "ge": "greater_equal",
}
_UNSIGNED_RELATIONS = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}


def execute(m: Machine, item: Item) -> None:
    match item:
        case "{":
            m.scopes.append({})
        case "}":
            m.scopes.pop()
        case Declaration(names=names):
            m.scopes[-1] |= dict.fromkeys(names)
        case Statement(opcode="griddepcontrol"):
            pass  # With no dependent launch, a kernel starts only when the one before it has ended.
        case Statement():
            s = replace(item, modifiers=list(item.modifiers))
            value = _value(m, s)
            if value is None or s.modifiers:
                raise Unportable(f"`{item.text}`")
            m.write(s.operands[0], value, s.guard)
        case _:
            raise Unportable("a label")


def _value(m: Machine, s: Statement) -> Tensor | None:
    if s.opcode == "cvt":
        return _convert(m, s)
    if half := _PAIRS.get(s.take(*_PAIRS)):
        pairs = zip(*(m.parts(m.read(each, tl.uint32), 2) for each in s.operands[1:]), strict=True)
        compute = _float_operation(m, s, half)
        return compute and m.joined([compute(*(m.bitcast(each, half) for each in pair)) for pair in pairs])
    dtype = TYPES.get(s.take(*TYPES))
    if dtype is None or any(isinstance(each, Address) for each in s.operands):
        return None
    if s.opcode == "selp":
        return m.where(m.read(s.operands[3], tl.int1), m.read(s.operands[1], dtype), m.read(s.operands[2], dtype))
    if s.opcode in ("shl", "shr"):
        return _shift(m, s.opcode, m.read(s.operands[1], dtype), m.read(s.operands[2], tl.uint32))
    sources = [m.read(each, dtype) for each in s.operands[1:]]
    if s.opcode == "mov":
        return sources[0]
    if s.opcode == "setp":
        return _compare(m, s, *sources) if len(sources) == 2 else None
    if dtype.is_floating():
        compute = _float_operation(m, s, dtype)
        return compute and compute(*sources)
    return _integer(m, s, *sources)


def _float_operation(m: Machine, s: Statement, dtype: Any) -> Callable[..., Tensor] | None:
    """Half precision is computed in float32, and rounded once."""
    wide = tl.float64 if dtype == tl.float64 else tl.float32
    rough, saturates, nan = s.take("approx", "full"), s.take("sat"), s.take("NaN")
    flushes = s.take("ftz") and not rough  # An approximation is no worse for keeping what is tiny.
    s.take("rn")
    precisely = not rough and wide == tl.float32
    nans = tl.PropagateNan.ALL if nan else tl.PropagateNan.NONE

    def divide(a: Tensor, b: Tensor) -> Tensor:
        return m.math("div_rn", a, b) if precisely else m.truediv(a, b)

    operations: dict[str, Callable[..., Tensor]] = {
        "add": m.add,
        "sub": m.sub,
        "mul": m.mul,
        "div": divide,
        "rcp": lambda x: divide(m.constant(1.0, wide), x),
        "neg": lambda x: m.mul(x, -1.0),
        "min": lambda a, b: m.minimum(a, b, nans),
        "max": lambda a, b: m.maximum(a, b, nans),
        "sqrt": lambda x: m.math("sqrt_rn" if precisely else "sqrt", x),
        "tanh": lambda x: _tanh(m, x),
    }
    operations |= {opcode: partial(m.math, name) for opcode, name in _FUNCTIONS.items()}
    if (operation := operations.get(s.opcode)) is None:
        return None

    def flushed(x: Tensor) -> Tensor:
        least = 2.0 ** (1 - dtype.exponent_bias)
        return m.where(m.less_than(m.math("abs", x), least), m.mul(x, 0.0), x) if flushes else x

    def compute(*operands: Tensor) -> Tensor:
        result = flushed(operation(*(flushed(m.cast(each, wide)) for each in operands)))
        return m.cast(_saturated(m, result) if saturates else result, dtype)

    return compute


def _tanh(m: Machine, x: Tensor) -> Tensor:
    """Near zero, the difference would lose the 11 bits that the instruction promises."""
    far = m.sub(1.0, m.truediv(2.0, m.add(m.math("exp", m.mul(x, 2.0)), 1.0)))
    return m.where(m.less_than(m.math("abs", x), 0.01), x, far)


def _saturated(m: Machine, x: Tensor) -> Tensor:
    """Within 0 and 1, and 0 for a NaN."""
    return m.where(m.greater_than(x, 1.0), 1.0, m.where(m.greater_than(x, 0.0), x, 0.0))


def _compare(m: Machine, s: Statement, a: Tensor, b: Tensor) -> Tensor | None:
    s.take("ftz")
    relation = s.take("ne", "neu", "nan", "num", *_RELATIONS, *(f"{r}u" for r in _RELATIONS), *_UNSIGNED_RELATIONS)
    if not relation:
        return None
    ordered = m.and_(m.equal(a, a), m.equal(b, b))
    if relation in ("num", "nan"):
        return ordered if relation == "num" else m.not_(ordered)
    name = _UNSIGNED_RELATIONS.get(relation, relation[:2])
    holds = m.and_(ordered, m.not_(m.equal(a, b))) if name == "ne" else getattr(m, _RELATIONS[name])(a, b)
    return m.or_(holds, m.not_(ordered)) if len(relation) == 3 else holds


def _shift(m: Machine, opcode: str, value: Tensor, amount: Tensor) -> Tensor:
    """PTX defines a shift by the whole width or more, and Triton does not."""
    last = bits_in(value.dtype) - 1
    within = m.less_equal(amount, last)
    amount = m.cast(m.where(within, amount, last), value.dtype)
    if opcode == "shr" and value.dtype.is_int_signed():
        return m.ashr(value, amount)
    return m.where(within, (m.shl if opcode == "shl" else m.lshr)(value, amount), 0)


def _integer(m: Machine, s: Statement, a: Tensor, *others: Tensor) -> Tensor | None:
    match s.opcode, others:
        case "and" | "or" | "xor", [b]:
            return getattr(m, f"{s.opcode}_")(a, b)
        case "add" | "sub", [b]:
            return getattr(m, s.opcode)(a, b)
        case "min" | "max", [b]:
            return (m.minimum if s.opcode == "min" else m.maximum)(a, b, tl.PropagateNan.NONE)
        case "not", []:
            return m.xor_(a, m.constant(-1, a.dtype))
        case "neg", []:
            return m.sub(0, a)
        case "abs", []:
            return m.math("abs", a)
        case "mul" | "mad", [b, *addend] if s.take("lo"):
            return reduce(m.add, addend, m.mul(a, b))
        case "mul", [b] if bits_in(a.dtype) < 64 and (part := s.take("hi", "wide")):
            double = TYPES[f"{'s' if a.dtype.is_int_signed() else 'u'}{2 * bits_in(a.dtype)}"]
            product = m.mul(m.cast(a, double), m.cast(b, double))
            return product if part == "wide" else m.parts(product, 2)[1]
        case "lop3", [b, c, _] if isinstance(table := s.operands[4], int):
            return _by_truth_table(m, table, [a, b, c])
        case "prmt", [b, choices]:
            return _picked_bytes(m, m.joined([a, b]), choices)
    return None


def _by_truth_table(m: Machine, table: int, inputs: list[Tensor]) -> Tensor:
    """The first input chooses between the table's halves, bit by bit."""
    if not inputs:
        return m.constant(-(table & 1), tl.uint32)
    first, *rest = inputs
    low, high = (_by_truth_table(m, table >> shift, rest) for shift in (0, 1 << len(rest)))
    return m.xor_(low, m.and_(first, m.xor_(low, high)))


def _picked_bytes(m: Machine, eight: Tensor, choices: Tensor) -> Tensor:
    """Each four bits of `choices` name a byte, and whether to spread its sign over it."""
    picked = []
    for index in range(4):
        choice = m.lshr(choices, m.constant(4 * index, tl.uint32))
        byte = m.cast(m.lshr(eight, m.cast(m.mul(m.and_(choice, 7), 8), tl.uint64)), tl.int8)
        picked.append(m.where(m.equal(m.and_(choice, 8), 0), byte, m.ashr(byte, m.constant(7, tl.int8))))
    return m.joined(picked)


def _convert(m: Machine, s: Statement) -> Tensor | None:
    target, source = s.take(*TYPES, *_PAIRS, "tf32"), TYPES.get(s.take(*TYPES))
    if source is None or not target:
        return None
    values = [m.read(each, source) for each in s.operands[1:]]
    if target == "tf32":  # To ten bits of fraction, with ties away from zero.
        rounded = m.and_(m.add(m.bitcast(values[0], tl.uint32), 0x1000), m.constant(-0x2000, tl.uint32))
        return m.where(m.equal(values[0], values[0]), m.bitcast(rounded, source), values[0]) if s.take("rna") else None
    s.take("rn")
    if target in _PAIRS:
        return m.joined([m.cast(each, _PAIRS[target]) for each in reversed(values)])

    (value,), dtype = values, TYPES[target]
    if direction := s.take("rni", "rzi", "rmi", "rpi"):
        value = _whole(m, m.cast(value, tl.float64 if source == tl.float64 else tl.float32), direction)
    if dtype.is_floating():
        value = m.cast(value, dtype)
        return _saturated(m, value) if s.take("sat") else value
    if direction:
        s.take("sat")
        value = _clamped_integer(m, value, dtype)
    # A register may be wider than the type, and then holds it extended.
    return m.cast(m.cast(value, dtype), dtype if bits_in(dtype) >= 32 else tl.int32)


def _whole(m: Machine, x: Tensor, direction: str) -> Tensor:
    below, above = m.math("floor", x), m.math("ceil", x)
    if direction == "rni":
        rest, half = m.sub(x, below), m.mul(below, 0.5)
        is_even = m.equal(half, m.math("floor", half))
        return m.where(m.or_(m.less_than(rest, 0.5), m.and_(m.equal(rest, 0.5), is_even)), below, above)
    if direction == "rzi":
        return m.where(m.less_than(x, 0.0), above, below)
    return below if direction == "rmi" else above


def _clamped_integer(m: Machine, x: Tensor, dtype: Any) -> Tensor:
    """What is out of range becomes the nearest end of it, and a NaN becomes 0."""
    least, most = dtype.get_int_min_value(), dtype.get_int_max_value()
    too_low, too_high = m.less_than(x, float(least)), m.greater_equal(x, float(most + 1))
    inside = m.cast(m.where(m.and_(m.equal(x, x), m.not_(m.or_(too_low, too_high))), x, 0.0), dtype)
    return m.where(too_high, m.constant(most, dtype), m.where(too_low, m.constant(least, dtype), inside))
