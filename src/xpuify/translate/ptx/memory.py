"""Loads, stores, atomics, fences and address spaces."""

from xpuify.translate import primitives
from xpuify.translate.ir import types
from xpuify.translate.ir.types import BOOL, I16, I32, I64, PTR, VOID, Space
from xpuify.translate.ir.values import Value, number
from xpuify.translate.ptx.machine import PRED, S32, U32, Kind, Machine, expect, instruction, take_kind
from xpuify.translate.ptx.syntax import Address, Name, Operand, Statement

# Local and constant addresses stay generic ones, which is all that a program can tell of them.
_SPACES = {"global": Space.GLOBAL, "shared": Space.SHARED, "shared::cta": Space.SHARED}
_SPACES |= {"local": Space.GENERIC, "const": Space.GENERIC, "": Space.GENERIC}
_SCOPES = {"cta": ['syncscope("block")'], "gpu": ['syncscope("device")'], "gl": ['syncscope("device")'], "sys": []}
_ORDERS = {"relaxed": "monotonic", "acquire": "acquire", "release": "release", "acq_rel": "acq_rel", "sc": "seq_cst"}
_HINTS = {"nc", "ca", "cs", "lu", "wb", "weak"}
_PAST_THE_CACHE = ("volatile", "cg", "cv", "wt", "mmio")
_ATOMICS = {"exch": "xchg", "inc": "uinc_wrap", "dec": "udec_wrap"}
_ATOMICS |= {op: op for op in ("add", "and", "or", "xor", "min", "max", "cas")}


def _take_space(s: Statement) -> Space:
    return _SPACES[s.take(*_SPACES)]


def _take_ordering(s: Statement, default: str = "") -> list[str]:
    order, scope = s.take(*_ORDERS) or default, s.take(*_SCOPES) or "gpu"
    return [*_SCOPES[scope], _ORDERS[order]] if order else []


def _drop_hints(s: Statement) -> None:
    if s.take("L2::cache_hint"):
        s.operands.pop()
    s.modifiers = [each for each in s.modifiers if each not in _HINTS and not each.startswith(("L1::", "L2::"))]


def _pointer(m: Machine, operand: Operand, space: Space) -> Value:
    """A generic pointer for an address in `space`."""
    if isinstance(operand, Address):
        pointer = _pointer(m, operand.base, space)
        for offset in operand.offsets:
            pointer = m.advance(pointer, m.resize(m.read(offset, S32), I64, signed=True))
        return pointer
    if not isinstance(operand, Name):
        raise ValueError(operand)
    return m.reinterpret(m.fit(m.raw(operand.text), types.pointer(space)), PTR)


@instruction("ld", "ldu", "st")
def access(m: Machine, s: Statement) -> None:
    _drop_hints(s)
    kind, count, space = take_kind(s), int(s.take("v2", "v4", "v8")[1:] or 1), _take_space(s)
    ordering, volatile = _take_ordering(s), s.take(*_PAST_THE_CACHE)
    expect(set(ordering[-1:]) <= {"monotonic", "release" if s.opcode == "st" else "acquire"})
    place, data = s.operands if s.opcode == "st" else s.operands[::-1]
    registers = list(data) if isinstance(data, tuple) else [data]
    address, size = _pointer(m, place, space), kind.bits // 8
    # Threads that signal to each other count on a flag and its value arriving together.
    together = min(count, max(1, 8 // size)) if ordering or volatile else 1
    for first in range(0, count, together):
        group, at = registers[first : first + together], m.advance(address, first * size)
        align = size * (first & -first or count)
        if s.opcode == "st":
            values = [m.read(each, kind) for each in group]
            done = m.store(m.pack(values) if together > 1 else values[0], at, align)
        else:
            done = m.load(types.integer(kind.bits * together) if together > 1 else kind.type, at, align)
            for register, value in zip(group, m.unpack(done, together) if together > 1 else [done], strict=True):
                m.write(register, value, kind.signed)
        done.flags, done.ordering = ["atomic"] if ordering else ["volatile"] if volatile else [], ordering


@instruction("atom", "red")
def atomic(m: Machine, s: Statement) -> Value | None:
    _drop_hints(s)
    s.take("noftz")
    kind, op, ordering = take_kind(s), _ATOMICS[s.take(*_ATOMICS)], _take_ordering(s, "relaxed")
    place, *rest = s.operands[s.opcode == "atom" :]
    address, operands = _pointer(m, place, _take_space(s)), [m.read(each, kind) for each in rest]
    expect(len(operands) == (2 if op == "cas" else 1))
    expect(not kind.is_float or op in ("add", "min", "max"))
    old: Value
    if op == "cas":
        old = m.add("cmpxchg", types.struct(kind.type, BOOL), address, *operands, align=kind.bits // 8)
        old.ordering = [*ordering, "acquire" if ordering[-1].startswith("acq") else "monotonic"]
        old = m.member(old, 0)
    elif kind.lane.name == "bf16" or kind.lane != kind:
        old = _add_narrow(m, address, kind, op, *operands)
    else:
        op = "f" + op if kind.is_float else "u" + op if op in ("min", "max") and not kind.signed else op
        old = m.add("atomicrmw", kind.type, address, *operands, flags=[op], align=kind.bits // 8)
        old.ordering = ordering
    return old if s.opcode == "atom" else None


def _add_narrow(m: Machine, address: Value, kind: Kind, op: str, operand: Value) -> Value:
    expect(op == "add")
    return m.library(f"atomic_add_{kind.name}", I16 if kind.bits == 16 else I32, address, operand)


@instruction("membar", "fence")
def fence(m: Machine, s: Statement) -> None:
    m.add("fence", VOID).ordering = _take_ordering(s, "sc" if s.opcode == "membar" else "acq_rel")


@instruction("cvta")
def convert_address(m: Machine, s: Statement) -> Value:
    take_kind(s)
    space, narrows = _take_space(s), s.take("to")
    pointer = _pointer(m, s.operands[1], Space.GENERIC if narrows else space)
    return m.bits(m.reinterpret(pointer, types.pointer(space))) if narrows and space == Space.SHARED else pointer


@instruction("isspacep")
def is_in_space(m: Machine, s: Statement) -> Value:
    name = s.take(*_SPACES, "param")
    if name in ("const", "param"):  # They live in global and local memory here.
        return number(BOOL, 0)
    space = Space.PRIVATE if name == "local" else _SPACES[name]
    return primitives.call(m, "is_in", BOOL, _pointer(m, s.operands[1], Space.GENERIC), number(I32, space))


@instruction("cp")
def copy(m: Machine, s: Statement) -> None:
    """An asynchronous copy that is done at once leaves nothing to wait for."""
    s.modifiers.remove("async")
    if s.take("commit_group", "wait_group", "wait_all"):
        return
    _drop_hints(s)
    s.take("cg")
    target, source = (_pointer(m, each, _take_space(s)) for each in s.operands[:2])
    size = available = m.read(s.operands[2], U32)
    for operand in s.operands[3:]:
        if isinstance(operand, Name) and m.register(operand.text).type == BOOL:
            available = m.select(m.read(operand, PRED), number(I32, 0), size)
        else:
            available = m.read(operand, U32)
    m.library("copy_and_fill", VOID, target, source, size, available)


@instruction("prefetch", "prefetchu", "applypriority", "discard", "createpolicy")
def cache_hint(_: Machine, s: Statement) -> Value | None:
    s.modifiers.clear()
    return number(I64, 0) if s.opcode == "createpolicy" else None
