"""Integer arithmetic, with and without the carry flag."""

from functools import reduce

from xpuify.translate import primitives
from xpuify.translate.ir import types
from xpuify.translate.ir.types import BOOL, I32, I64
from xpuify.translate.ir.values import Value, number
from xpuify.translate.ptx.machine import KINDS, PRED, S32, U32, Kind, Machine, instruction, take_kind
from xpuify.translate.ptx.syntax import Name, Statement

CARRY = Name("CC.CF")


def _sum(m: Machine, s: Statement, op: str, left: Value, right: Value) -> Value:
    if s.take("sat"):
        return m.intrinsic(f"s{op}.sat", left, right)
    test = "ult" if op == "add" else "ugt"
    total = m.binary(op, left, right)
    carry = m.compare(test, total, left)
    if s.opcode.endswith("c"):
        partial, total = total, m.binary(op, total, m.resize(m.read(CARRY, PRED), total.type))
        carry = m.binary("or", carry, m.compare(test, total, partial))
    if s.take("cc"):
        m.write(CARRY, carry)
    return total


@instruction("add", "addc", "sub", "subc")
def add(m: Machine, s: Statement) -> Value:
    kind = take_kind(s)
    return _sum(m, s, s.opcode[:3], *m.sources(s, kind, kind))


@instruction("mul", "mad", "madc", "mul24", "mad24")
def multiply(m: Machine, s: Statement) -> Value:
    kind, part = take_kind(s), s.take("lo", "hi", "wide")
    left, right = (m.read(each, kind) for each in s.operands[1:3])
    product: Value
    if s.opcode.endswith("24"):
        left, right = (m.resize(m.resize(each, types.integer(24)), I64, kind.signed) for each in (left, right))
        product = m.resize(m.binary("lshr", m.binary("mul", left, right), 16 if part == "hi" else 0), I32)
    elif part == "hi":
        product = primitives.opencl(m, "s_mul_hi" if kind.signed else "u_mul_hi", left, right)
    else:
        type = types.integer(kind.bits * {"lo": 1, "wide": 2}[part])
        product = m.binary("mul", m.resize(left, type, kind.signed), m.resize(right, type, kind.signed))
    if s.opcode.startswith("mul"):
        return product
    return _sum(m, s, "add", product, m.read(s.operands[3], Kind(kind.name, product.type)))


@instruction("div", "rem")
def divide(m: Machine, s: Statement) -> Value:
    kind = take_kind(s)
    return m.binary(("s" if kind.signed else "u") + s.opcode, *m.sources(s, kind, kind))


@instruction("neg", "abs")
def negate(m: Machine, s: Statement) -> Value:
    (value,) = m.sources(s, take_kind(s))
    return m.intrinsic("abs", value, number(BOOL, 0)) if s.opcode == "abs" else m.binary("mul", value, -1)


@instruction("min", "max")
def extreme(m: Machine, s: Statement) -> Value:
    kind = take_kind(s)
    value = m.intrinsic(("s" if kind.signed else "u") + s.opcode, *m.sources(s, kind, kind))
    return m.intrinsic("smax", value, number(kind.type, 0)) if s.take("relu") else value


@instruction("sad")
def add_distance(m: Machine, s: Statement) -> Value:
    kind = take_kind(s)
    left, right, addend = m.sources(s, kind, kind, kind)
    high, low = (m.intrinsic(("s" if kind.signed else "u") + name, left, right) for name in ("max", "min"))
    return m.binary("add", m.binary("sub", high, low), addend)


def _lanes(m: Machine, word: Value, count: int, kind: Kind) -> list[Value]:
    return [m.resize(lane, I32, kind.signed) for lane in m.unpack(word, count)]


def _total(m: Machine, values: list[Value]) -> Value:
    return reduce(lambda total, value: m.binary("add", total, value), values)


@instruction("dp4a", "dp2a")
def dot_product(m: Machine, s: Statement) -> Value:
    left, right, addend = m.sources(s, U32, U32, U32)
    lefts, rights = _lanes(m, left, int(s.opcode[2]), take_kind(s)), _lanes(m, right, 4, take_kind(s))
    rights = rights[2:] if s.take("lo", "hi") == "hi" else rights
    return _total(m, [addend, *(m.binary("mul", *pair) for pair in zip(lefts, rights, strict=False))])


@instruction(*(f"v{op}{count}" for op in ("add", "sub", "avrg", "absdiff", "min", "max") for count in (2, 4)))
def packed(m: Machine, s: Statement) -> Value:
    """The video instructions, on two or four lanes of a word."""
    op, count, result = s.opcode[1:-1], int(s.opcode[-1]), take_kind(s)
    left, right, addend = m.sources(s, U32, U32, U32)
    pairs = zip(_lanes(m, left, count, take_kind(s)), _lanes(m, right, count, take_kind(s)), strict=True)
    lanes = [_packed_lane(m, op, *pair) for pair in pairs]
    if s.take("add"):
        return _total(m, [addend, *lanes])
    lane, saturate = KINDS[f"{result.name[0]}{S32.bits // count}"], s.take("sat")
    return m.pack([m.clamp(each, lane) if saturate else m.resize(each, lane.type) for each in lanes])


def _packed_lane(m: Machine, op: str, left: Value, right: Value) -> Value:
    if op == "avrg":  # Halves round away from zero.
        total = m.binary("add", left, right)
        return m.binary("ashr", m.binary("add", total, m.resize(m.compare("sge", total, 0), I32)), 1)
    if op == "absdiff":
        return m.intrinsic("abs", m.binary("sub", left, right), number(BOOL, 0))
    return m.intrinsic("s" + op, left, right) if op in ("min", "max") else m.binary(op, left, right)
