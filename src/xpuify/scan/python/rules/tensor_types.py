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

_UNCLEAR = "Only a plain call and `.type(...)` can be rewritten, and it is used in another way."
_KINDS = ("Float", "Double", "Half", "BFloat16", "Long", "Int", "Short", "Char", "Byte", "Bool")


@on_name(*(f"torch.cuda.{kind}Tensor" for kind in _KINDS))
def check(site: Site) -> Iterator[Hit]:
    spelling, kind = site.spelling, site.name.rpartition(".")[2]
    on_cpu, moved = spelling.code(f"torch.{kind}"), f".to({spelling.device_type})"
    uses = _uses(site)
    if site.module.enclosing(site.node, "type"):
        yield site.hit(TENSOR_TYPE, Handling.NONE, "It is only an annotation.")
    elif not kind.endswith("Tensor") or (site.call and site.call.keywords):
        yield site.hit(TENSOR_TYPE, note=_UNCLEAR)
    elif site.call:
        yield site.rewritten(TENSOR_TYPE, replacing(site.node, on_cpu), inserting(site.parent.end_byte, moved))
    elif not uses and re.search(rb"parse_args\(|__main__", site.module.source.text):
        yield site.hit(TENSOR_TYPE, Handling.NONE, "The script never uses it.")
    elif uses.keys() == {"type"}:
        yield site.rewritten(TENSOR_TYPE, replacing(site.node, _type_name(site, kind)))
    elif "call" in uses and uses.keys() <= {"call", "type"}:
        # `.type` does not take a function, so it is given the type of the empty tensor that the function makes.
        named = (inserting(use.end_byte, "().type()") for use in uses.get("type", ()))
        yield site.rewritten(TENSOR_TYPE, replacing(site.node, f"(lambda *values: {on_cpu}(*values){moved})"), *named)
    else:
        yield site.hit(TENSOR_TYPE, note=_UNCLEAR)


@on_string("torch.cuda")
def check_string(site: Site) -> Iterator[Hit]:
    if (match := re.fullmatch(r"torch\.cuda\.(\w+Tensor)", site.name)) and not site.in_message:
        if (
            _uses(site).keys() == {"type"}
            or site.module.ancestors(value_of(site.module, site.node))[0].type == "comparison_operator"
        ):
            yield site.rewritten(TENSOR_TYPE, replacing(site.node, _type_name(site, match[1])))
        else:
            yield site.hit(TENSOR_TYPE, note=_UNCLEAR)


def _type_name(site: Site, kind: str) -> str:
    if site.spelling.neutral:
        return "f" + site.spelling.quoted(f"torch.{{{site.spelling.device_type}}}.{kind}")
    return site.spelling.quoted(f"torch.xpu.{kind}")


def _uses(site: Site) -> dict[str, list[Node]]:
    """Where the type is used, at once or through a variable, by how: called, passed to `.type`, or otherwise."""
    module = site.module
    value = value_of(module, site.node)
    outer = module.ancestors(value)[0]
    is_stored = outer.type == "assignment" and field(outer, "left").type == "identifier"
    uses: dict[str, list[Node]] = {}
    for use in filter(module.is_reference, uses_of(module, field(outer, "left"))) if is_stored else [value]:
        call, around = receiving_call(module, use), site.at(use)
        if not around.is_assigned:
            uses.setdefault("type" if call and last_name(call.node) == "type" else around.parent.type, []).append(use)
    return uses
