"""Give each variable a home: in the kernel itself, or behind an argument that the runtime supplies."""

from xpuify.translate import primitives, segment
from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder, rewrite
from xpuify.translate.ir.parser import Variable
from xpuify.translate.ir.syntax import plain
from xpuify.translate.ir.types import I32, Space
from xpuify.translate.ir.values import Argument, Constant, Instruction, Storage, Symbol, Value
from xpuify.translate.lower.extract import DYNAMIC_SHARED
from xpuify.translate.lower.kernel import Kernel, Source
from xpuify.translate.refusal import Refusal

_OF_THE_RUNTIME = {DYNAMIC_SHARED: "shared", "__xpuify_status": "status", "__xpuify_heap": "heap"}


def run(kernel: Kernel) -> None:
    homes: dict[str, Value] = {}

    def settle(builder: Builder, it: Instruction) -> Value | None:
        for index, operand in enumerate(it.arguments if it.op == "call" else it.operands):
            if isinstance(operand, Symbol):
                if operand.name not in homes:
                    homes[operand.name] = _home(kernel, kernel.module.variable(operand.name))
                it.operands[index] = homes[operand.name]
        if it.op == "alloca":
            count = it.operands[0] if it.operands else Constant(I32, 1)
            if not isinstance(count, Constant):
                raise Refusal("alloca with a size known only at run time", "give the array a fixed size", it)
            return Storage(types.pointer(Space.PRIVATE), types.size(it.subject) * count.signed, it.align)
        if (name := primitives.name(it.callee)) in ("block_size", "shared_size"):
            axis = tuple(each.signed for each in it.arguments if isinstance(each, Constant))
            source = Source("block" if name == "block_size" else name, axis)
            return builder.resize(kernel.size_argument(source), it.type)
        return None

    rewrite(kernel.entry, settle)


def _home(kernel: Kernel, variable: Variable) -> Value:
    type = types.pointer(Space.SHARED if variable.space == Space.SHARED else Space.GLOBAL)
    if variable.name in _OF_THE_RUNTIME:
        return kernel.add_argument(Argument(type, ["align 16"]), Source(_OF_THE_RUNTIME[variable.name]))
    if variable.initial is None:
        attributes = [f"align {variable.align}", *["noalias", "readonly"] * variable.constant]
        return kernel.add_argument(Argument(type, attributes), Source("variable", (plain(variable.name),)))
    data = None if variable.space == Space.SHARED else segment.contents(variable).data
    return Storage(type, types.size(variable.type), variable.align, data)
