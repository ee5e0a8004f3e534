"""Shuffles for the CPU device alone, through shared memory.

Intel's CPU compiler shuffles 32 lanes one at a time, and stalls on each. Its lanes are the parts of one vector, so
volatile accesses keep their order with no more said. Many sub-group barriers would crash it, and fences are slow.
"""

import math

from xpuify.translate import primitives
from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder, rewrite
from xpuify.translate.ir.types import I32, I64, Space, pointer_to
from xpuify.translate.ir.values import Instruction, Storage, Value, number
from xpuify.translate.lower.kernel import Kernel

_WARP = 32


def through_memory(kernel: Kernel) -> bool:
    """Whether there were any. It comes after every stage, so its pointers have their final types."""
    threads = types.round_up(math.prod(kernel.facts.block or [kernel.max_threads]), _WARP)
    slots = Storage(pointer_to(types.array(threads, I32), Space.SHARED), threads * types.size(I32), 128)

    def slot(builder: Builder, thread: Value) -> Value:
        first = builder.add("bitcast", pointer_to(I32, Space.SHARED), slots)
        return builder.add("getelementptr", first.type, first, thread, flags=["inbounds"])

    def exchange(builder: Builder, it: Instruction) -> Value | None:
        if primitives.name(it.callee) != "shuffle":
            return None
        value, lane = it.arguments
        thread = primitives.call(builder, "local_id", I64, number(I32, 0))
        warp = builder.binary("and", thread, -_WARP) if threads > _WARP else number(I64, 0)
        source = builder.binary("add", warp, builder.resize(builder.binary("and", lane, _WARP - 1), I64))
        sent, received = builder.store(value, slot(builder, thread)), builder.load(I32, slot(builder, source))
        sent.flags = received.flags = ["volatile"]
        return received

    return rewrite(kernel.entry, exchange)
