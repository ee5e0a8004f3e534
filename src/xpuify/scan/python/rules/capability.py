"""Questions about the GPU itself, whose answers have no counterpart, or another shape, on XPU."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from xpuify.catalog.terms import Handling, Risk
from xpuify.scan.facts import Edit, Hit
from xpuify.scan.python.rules import torch_rule
from xpuify.scan.python.site import Site, inserting, on_name, on_property, replacing, wrapping
from xpuify.scan.python.syntax import field, holds, text

CAPABILITY = torch_rule(
    name="compute-capability",
    title="Compute capability",
    risk=Risk.RUNTIME,
    rung=3,
    why="Intel GPUs have none. `torch.xpu.get_device_capability` exists, but returns a dictionary.",
    fix="Test the feature that the number stands for, such as `torch.xpu.is_bf16_supported(False)`.",
    example="import torch\nmajor, minor = torch.cuda.get_device_capability()\n",
)
PROPERTY = torch_rule(
    name="device-property",
    title="NVIDIA device property",
    risk=Risk.RUNTIME,
    rung=3,
    why="XPU devices have other properties, and this one raises.",
    fix="Use `gpu_subslice_count`, `sub_group_sizes`, `local_mem_size` or `last_level_cache_size`.",
    example="import torch\ncores = torch.cuda.get_device_properties(0).multi_processor_count\n",
)
VERSION = torch_rule(
    name="cuda-version",
    title="Version of CUDA",
    risk=Risk.RUNTIME,
    why="It is None in an XPU build of torch.",
    fix="Use it only where it is not None; `torch.version.xpu` is its counterpart.",
    example="import torch\nmajor = int(torch.version.cuda.split('.')[0])\n",
)

_COUNTERPARTS = {
    "multi_processor_count": "gpu_subslice_count",
    "shared_memory_per_block": "local_mem_size",
    "shared_memory_per_block_optin": "local_mem_size",
    "L2_cache_size": "last_level_cache_size",
    "is_integrated": "is_integrated_gpu",
}
_ABSENT = (
    *("major", "minor", "warp_size", "gcnArchName", "clock_rate"),
    *("max_threads_per_multi_processor", "shared_memory_per_multiprocessor", "regs_per_multiprocessor"),
)
_AMPERE_OR_LATER = re.compile(r".*(\)\[0\]|\.major) *(>= *8|> *7)|.*\) *>= *\(8, ?0?\)")
_FEATURES = {"bfloat16|bf16": "is_bf16_supported(including_emulation=False)", "tf32": "is_tf32_supported()"}


@on_name("torch.cuda.get_device_capability")
def check_capability(site: Site) -> Iterator[Hit]:
    yield _as_feature_test(site, site.parent)


@on_property(*_COUNTERPARTS, *_ABSENT)
def check_property(site: Site) -> Iterator[Hit]:
    owner = field(site.node, "object")
    values = [owner, *(field(each, "right") for each in site.module.assignments(text(owner)))]
    called = (site.module.resolve(field(value, "function")) for value in values if value.type == "call")
    if "torch.cuda.get_device_properties" not in called or site.is_assigned:
        return
    name = site.at(field(site.node, "attribute"), f".{site.name}")
    counterpart, spelling = _COUNTERPARTS.get(site.name), site.spelling
    if site.name in ("major", "minor"):
        yield _as_feature_test(name, site.node)
    elif counterpart is None:
        yield name.hit(PROPERTY, Handling.RUN)
    elif spelling.neutral:
        choice = spelling.either(spelling.quoted(counterpart), spelling.quoted(site.name))[1:]
        opening = inserting(site.node.start_byte, "getattr(")
        yield name.rewritten(PROPERTY, opening, Edit(owner.end_byte, site.node.end_byte, f", {choice}"))
    else:
        yield name.rewritten(PROPERTY, replacing(name.node, counterpart))


def _as_feature_test(site: Site, value: Node) -> Hit:
    """Where "8.0 or later" only decides on bf16 or TF32, XPU can be asked about that instead."""
    test = site.module.enclosing(value, "comparison_operator", "block")
    feature = _feature_decided_by(text(site.statement))
    if not (test and feature and holds(test.children[0], value) and _AMPERE_OR_LATER.fullmatch(text(test))):
        return site.hit(CAPABILITY, Handling.RUN)
    spelling, whole = site.spelling, site.at(test)
    query = spelling.code(f"torch.xpu.{feature}")
    if not spelling.neutral:
        return whole.rewritten(CAPABILITY, replacing(test, query))
    choice = spelling.either(query, "").removesuffix(")")
    if whole.parent.type in ("if_statement", "elif_clause", "assignment", "parenthesized_expression"):
        return whole.rewritten(CAPABILITY, inserting(test.start_byte, choice.removeprefix("(")))
    return whole.rewritten(CAPABILITY, *wrapping(test, choice, ")"))


def _feature_decided_by(statement: str) -> str:
    if statement.count("\n") > 6 or "flash" in statement.lower():
        return ""
    return next((query for words, query in _FEATURES.items() if re.search(words, statement, re.IGNORECASE)), "")


@on_name("torch.version.cuda")
def check_version(site: Site) -> Iterator[Hit]:
    only_shown = site.name == "torch.version.cuda" and (
        site.in_message or site.parent.type in ("interpolation", "pair")
    )
    yield site.hit(VERSION, Handling.NONE if only_shown else Handling.RUN)
