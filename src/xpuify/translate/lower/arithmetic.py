"""The last small differences in arithmetic: SPIR-V's booleans are no numbers, and it has no shufflevector or freeze."""

from xpuify.translate import primitives
from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder, remove_unused, rewrite
from xpuify.translate.ir.types import BOOL, I8, I32, Type
from xpuify.translate.ir.values import NOTHING, Constant, Instruction, Value, number, real
from xpuify.translate.lower.kernel import Kernel


def run(kernel: Kernel) -> None:
    for rule in (_vectors, _spellings, _booleans):
        rewrite(kernel.entry, rule)
    remove_unused(kernel.entry)


def _vectors(builder: Builder, it: Instruction) -> Value | None:
    if it.op == "shufflevector":
        left, right, mask = it.operands
        assert isinstance(mask, Constant)
        picks = mask.value if isinstance(mask.value, list) else [number(I32, 0)] * it.type.length
        places = [divmod(pick.signed, left.type.length) for pick in picks if isinstance(pick, Constant)]
        return builder.compose(it.type, [builder.member((left, right)[side], index) for side, index in places])
    if it.op == "freeze" or (it.op == "bitcast" and it.type == it.operands[0].type):
        value = it.operands[0]
        return Constant(it.type, 0) if isinstance(value, Constant) and value.value is None else value
    return None


def _spellings(builder: Builder, it: Instruction) -> Value | None:
    # A number that cannot be negative is treated as signed, as it was in the source, and as compilers know best.
    if "nneg" in it.flags and (it.op == "uitofp" or it.type.bits == 64):
        return builder.add("sext" if it.op == "zext" else "sitofp", it.type, *it.operands)
    if it.op == "or" and "disjoint" in it.flags and it.type.scalar != BOOL:  # As a sum, it is seen to be an offset.
        return builder.add("add", it.type, *it.operands, flags=["nsw", "nuw"])
    return primitives.opencl(builder, "fmod", *it.operands) if it.op == "frem" else None


def _booleans(builder: Builder, it: Instruction) -> Value | None:
    first = it.operands[0] if it.operands else NOTHING
    if it.op == "load" and it.type == BOOL:
        return builder.compare("ne", builder.load(I8, first), 0)
    if it.op == "trunc" and it.type.scalar == BOOL:
        return builder.compare("ne", builder.binary("and", first, 1), 0)
    if first.type.scalar != BOOL:
        return None
    match it.op:
        case "store":
            return builder.store(_as_number(builder, first, I8, 1), it.operands[1])
        case "zext" | "uitofp" | "sext" | "sitofp":
            return _as_number(builder, first, it.type, -1 if it.op[0] == "s" else 1)
        case "add" | "sub" | "mul":
            return builder.binary("and" if it.op == "mul" else "xor", *it.operands)
        case "icmp":
            type = types.vector(it.type.length, I32) if it.type.kind == "vector" else I32
            true = -1 if it.flags[-1].startswith("s") else 1
            return builder.compare(it.flags[-1], *(_as_number(builder, each, type, true) for each in it.operands))
    return None


def _as_number(builder: Builder, condition: Value, type: Type, true: int) -> Value:
    return builder.select(condition, (real if type.scalar.kind == "float" else number)(type, true), 0)
