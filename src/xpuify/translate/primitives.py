"""The functions that have no body anywhere, because a pass or the emitter gives them their meaning."""

import re

from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.types import Type
from xpuify.translate.ir.values import Instruction, Value
from xpuify.translate.spirv.codes import OPENCL

_PURE, _TOGETHER = "nounwind willreturn speculatable nosync memory(none)", "nounwind convergent"
_ACROSS_LANES = "nounwind convergent willreturn nosync memory(inaccessiblemem: readwrite)"

# What LLVM may assume of each. Those that depend on which lanes are active touch memory, so that none is merged.
ATTRIBUTES = {
    "local_id": _PURE,
    "group_id": _PURE,
    "group_count": _PURE,
    "lane": _PURE,
    "block_size": _PURE,
    "shared_size": _PURE,
    "is_in": _PURE,
    "barrier": _TOGETHER,
    "warp_barrier": _TOGETHER,
    "shuffle": _ACROSS_LANES,
    "ballot": _ACROSS_LANES,
    "meet": _ACROSS_LANES,
    "clock": "nounwind willreturn memory(inaccessiblemem: readwrite)",
    "compare_exchange": "nounwind willreturn",
    "exit": "nounwind noreturn",
    "fail": "nounwind noreturn",
}
WARP = {"lane", "warp_barrier", "shuffle", "ballot"}


def name(symbol: str) -> str:
    """The primitive that a symbol names, if any. What follows a dot tells overloads apart."""
    stem = symbol.partition(".")[0].removeprefix("__spirv_")
    return stem if symbol.startswith("__spirv_") and stem in ATTRIBUTES else ""


def opencl_instruction(symbol: str) -> str:
    match = re.fullmatch(r"__xpuify_ocl_(\w+)_[^_]+", symbol)
    return match[1] if match and match[1] in OPENCL else ""


def attributes(symbol: str, parameters: list[Type]) -> str:
    if opencl_instruction(symbol):
        takes_pointers = any(each.kind == "ptr" for each in parameters)
        return "nounwind willreturn nosync memory(argmem: write)" if takes_pointers else _PURE
    return ATTRIBUTES.get(name(symbol), "")


def call(builder: Builder, primitive: str, result: Type, *arguments: Value) -> Instruction:
    return builder.call(f"__spirv_{primitive}", result, *arguments)


def opencl(builder: Builder, instruction: str, *arguments: Value, result: Type | None = None) -> Instruction:
    overload = re.sub(r"\W", "", arguments[0].type.name)
    return builder.call(f"__xpuify_ocl_{instruction}_{overload}", result or arguments[0].type, *arguments)
