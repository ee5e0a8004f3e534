"""Not every device has atomics on generic pointers. Where the space is unknown, ask it at run time."""

from dataclasses import replace

from xpuify.translate import primitives
from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder, rewrite
from xpuify.translate.ir.types import BOOL, I32, I64, PTR, VOID, Space
from xpuify.translate.ir.values import Argument, Block, Function, Instruction, Value, number
from xpuify.translate.lower import optimise
from xpuify.translate.lower.kernel import Kernel
from xpuify.translate.lower.spaces import Spaces


def run(kernel: Kernel) -> None:
    spaces, helpers = Spaces(kernel.entry), list[Function]()

    def branch_on_space(builder: Builder, it: Instruction) -> Value | None:
        if it.address is None or spaces[it.address] != Space.GENERIC or not (it.ordering or "volatile" in it.flags):
            return None
        helpers.append(_by_space(f"by.space.{len(helpers)}", it))
        kernel.module.put(helpers[-1])
        return builder.call(helpers[-1].name, it.type, *it.operands)

    if rewrite(kernel.entry, branch_on_space):
        optimise.tidy(kernel)


def _by_space(name: str, access: Instruction) -> Function:
    arguments = [Argument(each.type) for each in access.operands]
    address = arguments[access.op == "store"]
    entry, in_global, elsewhere = Block(), Block(), Block()
    builder = Builder(entry.instructions)
    builder.branch(primitives.call(builder, "is_in", BOOL, address, number(I32, Space.GLOBAL)), in_global, elsewhere)
    # A load or a store may also go to private memory, and there or in shared memory it needs only to be volatile.
    other = Space.GENERIC if access.op in ("load", "store") else Space.SHARED
    for block, space in ((in_global, Space.GLOBAL), (elsewhere, other)):
        builder = Builder(block.instructions)
        # By way of a number, or the device's compiler would cancel the cast, and the pointer be generic again.
        place = address if space == Space.GENERIC else builder.reinterpret(address, I64)
        place = builder.reinterpret(builder.reinterpret(place, types.pointer(space)), PTR)
        done = replace(access, operands=[place if each is address else each for each in arguments], suffix="")
        block.instructions.append(done)
        builder.add("ret", VOID, *([] if access.type == VOID else [done]))
    return Function(name, access.type, arguments, [entry, in_global, elsewhere], ["internal"])
