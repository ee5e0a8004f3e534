"""What threads do together: barriers, shuffles, votes and reductions."""

from xpuify.translate import primitives
from xpuify.translate.ir.types import BOOL, I32, I64, VOID
from xpuify.translate.ir.values import Value, number
from xpuify.translate.ptx.machine import PRED, U32, Machine, instruction, take_kind
from xpuify.translate.ptx.syntax import Pair, Statement
from xpuify.translate.refusal import Refusal

_SHUFFLES = ("up", "down", "bfly", "idx")  # These two are in the library's order.
_REDUCTIONS = ("add", "umin", "umax", "smin", "smax", "and", "or", "xor")


def _members(m: Machine, s: Statement) -> Value:
    """The lanes that take part, which the forms from before Volta do not name."""
    return m.read(s.operands.pop(), U32) if s.take("sync") else primitives.call(m, "ballot", I32, number(BOOL, 1))


def _meet(m: Machine, lanes: Value) -> Value:
    primitives.call(m, "meet", VOID, lanes)
    return lanes


def _with_predicate(m: Machine, s: Statement, value: Value, predicate: Value) -> Value | None:
    if not isinstance(target := s.operands[0], Pair):
        return value
    m.write(target.first, value)
    m.write(target.second, predicate)
    return None


@instruction("bar", "barrier")
def barrier(m: Machine, s: Statement) -> Value | None:
    s.take("cta")
    s.take("aligned")
    scope, action = s.take("warp"), s.take("sync", "red")
    if len(s.operands) != (3 if action == "red" else 1) or not action:
        raise Refusal(f"a named barrier for part of a block (`{s.text}`)", "use __syncthreads() or __syncwarp()")
    if scope:
        _meet(m, m.read(s.operands[0], U32))
    if action == "sync":
        primitives.call(m, "warp_barrier" if scope else "barrier", VOID)
        return None
    take_kind(s)
    predicate, op = m.read(s.operands[2], PRED), s.take("popc", "and", "or")
    count = m.library("count_in_block", I32, m.binary("xor", predicate, op == "and"))
    return count if op == "popc" else m.compare("eq" if op == "and" else "ne", count, 0)


@instruction("shfl")
def shuffle(m: Machine, s: Statement) -> Value | None:
    members = _members(m, s)
    value, *control = m.sources(s, take_kind(s), U32, U32)
    mode = _SHUFFLES.index(s.take(*_SHUFFLES))
    source, in_range = (
        m.library("shuffle_source", I32, *control, mode),
        m.library("shuffle_in_range", BOOL, *control, mode),
    )
    _meet(m, m.binary("and", members, m.binary("shl", number(I32, 1), source)))
    return _with_predicate(m, s, primitives.call(m, "shuffle", I32, value, source), in_range)


@instruction("vote")
def vote(m: Machine, s: Statement) -> Value:
    take_kind(s)
    members, mode = _meet(m, _members(m, s)), s.take("ballot", "all", "any", "uni")
    (predicate,) = m.sources(s, PRED)

    def lanes(where: bool) -> Value:
        return m.binary("and", primitives.call(m, "ballot", I32, m.binary("xor", predicate, not where)), members)

    if mode == "uni":
        return m.binary("or", m.compare("eq", lanes(True), 0), m.compare("eq", lanes(False), 0))
    if mode == "all":
        return m.compare("eq", lanes(False), 0)
    return lanes(True) if mode == "ballot" else m.compare({"any": "ne"}[mode], lanes(True), 0)


@instruction("activemask")
def active_lanes(m: Machine, s: Statement) -> Value:
    take_kind(s)
    return primitives.call(m, "ballot", I32, number(BOOL, 1))


@instruction("match")
def match(m: Machine, s: Statement) -> Value | None:
    members = m.binary("and", _meet(m, _members(m, s)), primitives.call(m, "ballot", I32, number(BOOL, 1)))
    (value,) = m.sources(s, take_kind(s))
    equal = m.binary("and", m.library("equal_lanes", I32, m.resize(value, I64)), members)
    if s.take("any", "all") == "any":
        return equal
    everyone = m.compare("eq", equal, members)
    return _with_predicate(m, s, m.select(everyone, members, 0), everyone)


@instruction("redux")
def reduce(m: Machine, s: Statement) -> Value:
    kind, members, op = take_kind(s), _meet(m, _members(m, s)), s.take("add", "min", "max", "and", "or", "xor")
    op = kind.name[0] + op if op in ("min", "max") else op
    return m.library("reduce_lanes", I32, *m.sources(s, kind), members, _REDUCTIONS.index(op))


@instruction("trap", "brkpt", "exit")
def stop(m: Machine, s: Statement) -> None:
    if s.opcode == "exit":
        primitives.call(m, "exit", VOID)
    else:
        m.library("trap", VOID)


@instruction("nanosleep", "griddepcontrol", "pmevent")
def no_effect(_: Machine, s: Statement) -> None:
    """A sleep may be of any length down to none, and kernels here never overlap those that they depend on."""
    s.modifiers.clear()
