"""`torch.cuda.FloatTensor` and its kin, as constructors, as types and as strings."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from xpuify.catalog.terms import Handling
from xpuify.scan.facts import Hit
from xpuify.scan.python.roles import receiving_call, uses_of, value_of
from xpuify.scan.python.rules import torch_rule
from xpuify.scan.python.site import Site, inserting, on_name, on_string, replacing
from xpuify.scan.python.syntax import field, last_name

TENSOR_TYPE = torch_rule(
    name="tensor-type",
    title="Legacy CUDA tensor type",
    why="`torch.xpu` has no such classes.",
    fix="Pass `device=` and `dtype=` to a factory, or use `.to(device, dtype)` or `torch.set_default_device`.",
    example="import torch\nx = torch.cuda.FloatTensor(3)\n",
)

_KINDS = ("Float", "Double", "Half", "BFloat16", "Long", "Int", "Short", "Char", "Byte", "Bool")


@on_name(*(f"torch.cuda.{kind}Tensor" for kind in _KINDS))
def check(site: Site) -> Iterator[Hit]:
    spelling, kind = site.spelling, site.name.rpartition(".")[2]
    on_cpu, moved = spelling.code(f"torch.{kind}"), f".to({spelling.device_type})"
    uses = _uses(site)
    if site.module.enclosing(site.node, "type"):
        yield site.hit(TENSOR_TYPE, Handling.NONE, "It is only an annotation.")
    elif not kind.endswith("Tensor") or (site.call and site.call.keywords):
        yield site.hit(TENSOR_TYPE)
    elif site.call:
        yield site.rewritten(TENSOR_TYPE, replacing(site.node, on_cpu), inserting(site.parent.end_byte, moved))
    elif uses == {"type"}:
        yield site.rewritten(TENSOR_TYPE, replacing(site.node, _type_name(site, kind)))
    elif uses == {"call"}:
        yield site.rewritten(TENSOR_TYPE, replacing(site.node, f"(lambda *values: {on_cpu}(*values){moved})"))
    else:
        yield site.hit(TENSOR_TYPE)


@on_string("torch.cuda")
def check_string(site: Site) -> Iterator[Hit]:
    if (match := re.fullmatch(r"torch\.cuda\.(\w+Tensor)", site.name)) and not site.in_message:
        if (
            _uses(site) == {"type"}
            or site.module.ancestors(value_of(site.module, site.node))[0].type == "comparison_operator"
        ):
            yield site.rewritten(TENSOR_TYPE, replacing(site.node, _type_name(site, match[1])))
        else:
            yield site.hit(TENSOR_TYPE)


def _type_name(site: Site, kind: str) -> str:
    if site.spelling.neutral:
        return "f" + site.spelling.quoted(f"torch.{{{site.spelling.device_type}}}.{kind}")
    return site.spelling.quoted(f"torch.xpu.{kind}")


def _uses(site: Site) -> set[str]:
    """How the type is used, at once or through a variable: called, passed to `.type`, or otherwise."""
    value = value_of(site.module, site.node)
    outer = site.module.ancestors(value)[0]
    variable = field(outer, "left")
    if outer.type != "assignment" or variable.type != "identifier":
        return {_use(site, value)}
    return {_use(site, use) for use in uses_of(site.module, variable)} - {"assignment"}


def _use(site: Site, node: Node) -> str:
    outer, call = site.module.ancestors(node)[0], receiving_call(site.module, node)
    if outer.type == "attribute" and field(outer, "attribute") == node:
        return "assignment"  # Another object's attribute of the same name is no use either.
    if outer.type == "assignment" and field(outer, "left") != node:
        return "other"
    return "type" if call and last_name(call.node) == "type" else outer.type
