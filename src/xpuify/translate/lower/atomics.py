"""Leave only the atomics that every device has: relaxed ones, on whole words. The rest are built from those."""

import re

from xpuify.translate import primitives
from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder, rewrite
from xpuify.translate.ir.module import Module
from xpuify.translate.ir.types import BOOL, I32, I64, PTR, VOID, Space, Type
from xpuify.translate.ir.values import NOTHING, Instruction, Value, number
from xpuify.translate.lower.kernel import Kernel
from xpuify.translate.lower.spaces import Spaces
from xpuify.translate.refusal import Refusal
from xpuify.translate.spirv.operations import ATOMICS

# What each operation makes of %old and %operand, both of type T.
_CHOOSE = "%keep = {} T %old, %operand\n  %new = select i1 %keep, T %old, T %operand"
_UPDATES = {
    **{op: f"%new = {op} T %old, %operand" for op in ("add", "sub", "and", "or", "xor", "fadd", "fsub")},
    **{op: _CHOOSE.format(f"icmp {test}") for op, test in [("min", "slt"), ("max", "sgt")]},
    **{op: _CHOOSE.format(f"icmp {test}") for op, test in [("umin", "ult"), ("umax", "ugt")]},
    **{op: f"%new = call T @llvm.{op[1:]}num(T %old, T %operand)" for op in ("fmin", "fmax")},
    "xchg": "%new = freeze T %operand",
    "nand": "%both = and T %old, %operand\n  %new = xor T %both, -1",
    "uinc_wrap": """%wraps = icmp uge T %old, %operand
  %next = add T %old, 1
  %new = select i1 %wraps, T 0, T %next""",
    "udec_wrap": """%next = sub T %old, 1
  %wraps = icmp uge T %next, %operand
  %new = select i1 %wraps, T %operand, T %next""",
    "cmpxchg": "%equal = icmp eq T %old, %expected\n  %new = select i1 %equal, T %operand, T %old",
}

# Updates a T inside the word W that holds it. B is the integer of T's size.
_RETRY_LOOP = """define internal T @NAME(ptr %address, T %expected, T %operand, i64 %offset) alwaysinline {
start:
  %back = sub i64 0, %offset
  %place = getelementptr i8, ptr %address, i64 %back
  %bits = shl i64 %offset, 3
  %shift = NARROW i64 %bits to W
  %ones = WIDEN B -1 to W
  %mask = shl W %ones, %shift
  %others = xor W %mask, -1
  %first = load atomic W, ptr %place monotonic, align ALIGN
  br label %retry
retry:
  %word = phi W [%first, %start], [%seen, %retry]
  %lowered = lshr W %word, %shift
  %old.bits = SHRINK W %lowered to B
  %old = bitcast B %old.bits to T
  UPDATE
  %new.bits = bitcast T %new to B
  %widened = WIDEN B %new.bits to W
  %raised = shl W %widened, %shift
  %kept = and W %word, %others
  %wanted = or W %kept, %raised
  %seen = call W @__spirv_compare_exchange.W(ptr %place, W %word, W %wanted)
  %done = icmp eq W %seen, %word
  br i1 %done, label %end, label %retry
end:
  ret T %old
}
declare W @__spirv_compare_exchange.W(ptr, W, W)"""


def run(kernel: Kernel) -> None:
    spaces = Spaces(kernel.entry)

    def simplify(builder: Builder, it: Instruction) -> Value | None:
        if it.address is None:
            return None
        is_atomic = it.op in ("atomicrmw", "cmpxchg") or "atomic" in it.flags
        # CUDA programs signal through volatile global memory, which only an atomic is sure to see past a cache.
        signals = "volatile" in it.flags and spaces[it.address] == Space.GLOBAL and _is_word(it)
        if not (is_atomic or signals):
            return None
        if it.accessed.bits > 64:
            raise Refusal("an atomic operation on 128 bits", "use a lock, or two 64-bit atomics", it)
        scope = [word for word in it.ordering if word.startswith("syncscope")]
        orders = set(it.ordering)
        if orders & {"release", "acq_rel", "seq_cst"}:
            builder.add("fence", VOID).ordering = [*scope, "seq_cst" if "seq_cst" in orders else "release"]
        result = _relaxed(kernel.module, builder, it, it.address, spaces[it.address])
        if orders & {"acquire", "acq_rel", "seq_cst"}:
            builder.add("fence", VOID).ordering = [*scope, "acquire"]
        return result

    rewrite(kernel.entry, simplify)


def _is_word(it: Instruction) -> bool:
    return it.accessed.kind != "vector" and it.accessed.bits in (32, 64) and it.align * 8 >= it.accessed.bits


def _relaxed(module: Module, builder: Builder, it: Instruction, address: Value, space: Space) -> Value:
    type, address = it.accessed, builder.reinterpret(address, PTR)
    bits = types.integer(type.bits)
    if it.op in ("load", "store"):
        stored = [builder.reinterpret(it.operands[0], bits)] if it.op == "store" else []
        access = builder.add(it.op, VOID if stored else bits, *stored, address, flags=["volatile"], align=it.align)
        if _is_word(it) and space in (Space.GLOBAL, Space.SHARED):
            access.flags, access.ordering = ["atomic"], ["monotonic"]
        return NOTHING if stored else builder.reinterpret(access, type)

    op = "cmpxchg" if it.op == "cmpxchg" else it.flags[-1]
    operands = [each if op[0] == "f" else builder.reinterpret(each, bits) for each in it.operands[1:]]
    if _is_word(it) and op == "cmpxchg":
        old = primitives.call(builder, f"compare_exchange.{bits}", bits, address, *operands)
    elif _is_word(it) and op in ATOMICS:
        old = builder.add("atomicrmw", operands[0].type, address, *operands, flags=[op], align=it.align)
        old.ordering = ["monotonic"]
    elif op in _UPDATES:
        offset = builder.binary("and", builder.reinterpret(address, I64), 3) if type.bits < 32 else number(I64, 0)
        loop = _retry_loop(module, op, operands[0].type)
        old = builder.call(loop, operands[0].type, address, operands[0], operands[-1], offset)
    else:
        raise Refusal.untranslated(f"the atomic operation {op}", it)
    if op == "cmpxchg":
        succeeded = builder.compare("eq", old, operands[0])
        return builder.compose(types.struct(type, BOOL), [builder.reinterpret(old, type), succeeded])
    return builder.reinterpret(old, type)


def _retry_loop(module: Module, op: str, type: Type) -> str:
    word = I64 if type.bits == 64 else I32
    names = {
        "NAME": f"__xpuify_atomic.{op}.{type.scalar}.{type.bits}",
        "T": type.name,
        "B": f"i{type.bits}",
        "W": word.name,
        "ALIGN": str(word.bits // 8),
        "NARROW": "bitcast" if word == I64 else "trunc",
        "SHRINK": "bitcast" if word.bits == type.bits else "trunc",
        "WIDEN": "bitcast" if word.bits == type.bits else "zext",
    }
    module.add(re.sub(r"\b[A-Z]+\b", lambda match: names[match[0]], _RETRY_LOOP.replace("UPDATE", _UPDATES[op])))
    return names["NAME"]
