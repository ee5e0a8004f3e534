"""Comparing, and choosing by the result."""

from xpuify.translate.ir.types import BOOL
from xpuify.translate.ir.values import Value, number
from xpuify.translate.ptx.floats import read_lanes
from xpuify.translate.ptx.machine import PRED, U32, Kind, Machine, instruction, take_kind
from xpuify.translate.ptx.syntax import Pair, Statement

_ORDERS = ("lt", "le", "gt", "ge")
_UNSIGNED = {"eq": "eq", "ne": "ne", "lo": "ult", "ls": "ule", "hi": "ugt", "hs": "uge"} | {t: f"u{t}" for t in _ORDERS}
_SIGNED = _UNSIGNED | {test: f"s{test}" for test in _ORDERS}
_FLOAT = {test + suffix: prefix + test for test in ("eq", "ne", *_ORDERS) for suffix, prefix in (("", "o"), ("u", "u"))}
_FLOAT |= {"num": "ord", "nan": "uno"}
_ONES = {"f16": 0x3C00, "bf16": 0x3F80, "f32": 0x3F800000}

# As masks for llvm.is.fpclass. PTX counts zero as normal.
_CLASSES = {"finite": 0x1F8, "infinite": 0x204, "number": 0x3FC, "notanumber": 0x3, "normal": 0x168, "subnormal": 0x90}


def _compare(m: Machine, s: Statement, kind: Kind) -> list[Value]:
    """The result for each lane, or for a scalar the result and its opposite, combined with the third operand."""
    tests = _FLOAT if kind.is_float else _SIGNED if kind.signed else _UNSIGNED
    test, flush = tests[s.take(*tests)], bool(s.take("ftz"))
    lanes = (read_lanes(m, m.read(each, kind), kind, flush) for each in s.operands[1:3])
    results: list[Value] = [m.compare(test, *pair) for pair in zip(*lanes, strict=True)]
    results += [] if results[1:] else [m.binary("xor", results[0], 1)]
    combine = s.take("and", "or", "xor")
    return [m.binary(combine, each, m.read(s.operands[3], PRED)) for each in results] if combine else results


@instruction("setp")
def set_predicate(m: Machine, s: Statement) -> Value | None:
    first, second = _compare(m, s, take_kind(s))
    if not isinstance(target := s.operands[0], Pair):
        return first
    m.write(target.first, first)
    m.write(target.second, second)
    return None


@instruction("set")
def set_value(m: Machine, s: Statement) -> Value:
    result, source = take_kind(s), take_kind(s)
    count = 1 if source.lane == source else 2
    true = m.unpack(number(result.type, -1), count)[0]
    true = number(true.type, _ONES[result.lane.name]) if result.is_float else true
    return m.pack([m.select(each, true, 0) for each in _compare(m, s, source)[:count]])


@instruction("selp")
def select(m: Machine, s: Statement) -> Value:
    kind = take_kind(s)
    yes, no, condition = m.sources(s, kind, kind, PRED)
    return m.select(condition, yes, no)


@instruction("slct")
def select_by_sign(m: Machine, s: Statement) -> Value:
    kind, chooser = take_kind(s), take_kind(s)
    yes, no, value = m.sources(s, kind, kind, chooser)
    (value,) = read_lanes(m, value, chooser, flush=bool(s.take("ftz")))
    return m.select(m.compare("oge" if chooser.is_float else "sge", value, 0), yes, no)


@instruction("testp")
def classify(m: Machine, s: Statement) -> Value:
    kind, classes = take_kind(s), m.read(_CLASSES[s.take(*_CLASSES)], U32)
    return m.call(f"llvm.is.fpclass.{kind.name}", BOOL, *m.sources(s, kind), classes)
