"""Logic, shifts, bit fields and moves."""

from xpuify.translate.ir.types import BOOL, I32, I64
from xpuify.translate.ir.values import Value, number
from xpuify.translate.ptx.machine import S32, U32, Kind, Machine, instruction, take_kind
from xpuify.translate.ptx.syntax import Statement

_PERMUTATIONS = {  # The selectors that each mode of prmt stands for, by the two low bits of its operand.
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}


def shift(m: Machine, op: str, value: Value, distance: Value) -> Value:
    """A distance of the width or more shifts everything out."""
    fits = m.compare("ult", distance, value.type.bits)
    shifted = m.binary(op, value, m.resize(m.select(fits, distance, value.type.bits - 1), value.type))
    return shifted if op == "ashr" else m.select(fits, shifted, 0)


def _low_bits(m: Machine, kind: Kind, count: Value) -> Value:
    return m.binary("xor", shift(m, "shl", number(kind.type, -1), count), -1)


def _limited(m: Machine, s: Statement, *distances: Value) -> list[Value]:
    clamps = {"clamp": True, "wrap": False}[s.take("clamp", "wrap")]
    return [m.intrinsic("umin", each, number(I32, 32)) if clamps else m.binary("and", each, 31) for each in distances]


@instruction("mov")
def move(m: Machine, s: Statement) -> Value:
    return m.sources(s, take_kind(s))[0]


@instruction("and", "or", "xor")
def logic(m: Machine, s: Statement) -> Value:
    kind = take_kind(s)
    return m.binary(s.opcode, *m.sources(s, kind, kind))


@instruction("not", "cnot")
def invert(m: Machine, s: Statement) -> Value:
    (value,) = m.sources(s, take_kind(s))
    return m.binary("xor", value, -1) if s.opcode == "not" else m.resize(m.compare("eq", value, 0), value.type)


@instruction("lop3")
def truth_table(m: Machine, s: Statement) -> Value:
    *inputs, table = m.sources(s, take_kind(s), U32, U32, U32)
    rows: list[Value] = [m.resize(m.resize(m.binary("lshr", table, row), BOOL), I32, signed=True) for row in range(8)]
    for value in reversed(inputs):  # Each input chooses, bit by bit, between neighbouring rows.
        pairs = zip(rows[::2], rows[1::2], strict=True)
        rows = [m.binary("xor", no, m.binary("and", value, m.binary("xor", no, yes))) for no, yes in pairs]
    return rows[0]


@instruction("shl", "shr")
def plain_shift(m: Machine, s: Statement) -> Value:
    kind = take_kind(s)
    return shift(m, "shl" if s.opcode == "shl" else "ashr" if kind.signed else "lshr", *m.sources(s, kind, U32))


@instruction("shf")
def funnel_shift(m: Machine, s: Statement) -> Value:
    low, high, distance = m.sources(s, take_kind(s), U32, U32)
    (distance,), side = _limited(m, s, distance), s.take("l", "r")
    shifted = m.intrinsic(f"fsh{side}", high, low, distance)
    return m.select(m.compare("eq", distance, 32), {"l": low, "r": high}[side], shifted)


@instruction("popc", "clz")
def count(m: Machine, s: Statement) -> Value:
    (value,) = m.sources(s, take_kind(s))
    return m.resize(
        m.intrinsic("ctpop", value) if s.opcode == "popc" else m.intrinsic("ctlz", value, number(BOOL, 0)), I32
    )


@instruction("brev")
def reverse(m: Machine, s: Statement) -> Value:
    return m.intrinsic("bitreverse", *m.sources(s, take_kind(s)))


@instruction("bfind")
def find_highest(m: Machine, s: Statement) -> Value:
    kind = take_kind(s)
    (value,) = m.sources(s, kind)
    if kind.signed:
        value = m.binary("xor", value, m.binary("ashr", value, kind.bits - 1))
    zeros = m.resize(m.intrinsic("ctlz", value, number(BOOL, 0)), I32)
    found = zeros if s.take("shiftamt") else m.binary("sub", number(I32, kind.bits - 1), zeros)
    return m.select(m.compare("ne", value, 0), found, -1)


@instruction("fns")
def find_nth(m: Machine, s: Statement) -> Value:
    return m.library("find_nth_set", I32, *m.sources(s, take_kind(s), U32, S32))


@instruction("bfe")
def extract_field(m: Machine, s: Statement) -> Value:
    kind = take_kind(s)
    value, start, length = m.sources(s, kind, U32, U32)
    start, length = m.binary("and", start, 255), m.binary("and", length, 255)
    mask = _low_bits(m, kind, length)
    moved = shift(m, "ashr" if kind.signed else "lshr", value, start)
    field = m.binary("and", moved, mask)
    if not kind.signed:
        return field
    top = m.resize(shift(m, "ashr", moved, m.binary("sub", length, 1)), BOOL)
    negative = m.binary("and", top, m.compare("ne", length, 0))
    return m.select(negative, m.binary("or", field, m.binary("xor", mask, -1)), field)


@instruction("bfi")
def insert_field(m: Machine, s: Statement) -> Value:
    kind = take_kind(s)
    field, whole, start, length = m.sources(s, kind, kind, U32, U32)
    start, length = m.binary("and", start, 255), m.binary("and", length, 255)
    mask = shift(m, "shl", _low_bits(m, kind, length), start)
    return m.binary("xor", whole, m.binary("and", mask, m.binary("xor", whole, shift(m, "shl", field, start))))


@instruction("bmsk")
def make_mask(m: Machine, s: Statement) -> Value:
    start, length = _limited(m, s, *m.sources(s, take_kind(s), U32))
    return shift(m, "shl", _low_bits(m, U32, length), start)


@instruction("szext")
def extend_field(m: Machine, s: Statement) -> Value:
    kind = take_kind(s)
    value, length = m.sources(s, kind, U32)
    spare = m.binary("sub", number(I32, 32), *_limited(m, s, length))
    return shift(m, "ashr" if kind.signed else "lshr", shift(m, "shl", value, spare), spare)


@instruction("prmt")
def permute(m: Machine, s: Statement) -> Value:
    low, high, selectors = m.sources(s, take_kind(s), U32, U32)
    if mode := s.take(*_PERMUTATIONS):
        table = number(I64, sum(each << 16 * index for index, each in enumerate(_PERMUTATIONS[mode])))
        selectors = m.resize(shift(m, "lshr", table, m.binary("mul", m.binary("and", selectors, 3), 16)), I32)
    return m.library("permute_bytes", I32, low, high, selectors)
