"""Recognising CUDA code that already has an XPU counterpart beside it."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from xpuify.scan.python.module import Module
from xpuify.scan.python.syntax import SEQUENCES, children, field, holds, text

_XPU = re.compile(r"(?<![a-z])xpu(?![a-z])|xccl", re.IGNORECASE)
_CUDA = re.compile(r"cuda|nccl", re.IGNORECASE)


def has_xpu_sibling(module: Module, node: Node) -> bool:
    if listing := module.literal_type(node):
        return bool(_XPU.search(text(listing)))
    for outer in [node, *module.ancestors(node)]:
        is_or = outer.type == "boolean_operator" and text(field(outer, "operator")) == "or"
        if is_or or outer.type in ("conditional_expression", "dictionary", "union_pattern", *SEQUENCES):
            alternatives = children(outer)[:16]
            if any(_XPU.search(text(each)) for each in alternatives if not holds(each, node)):
                return True
        elif outer.type == "match_statement":
            if any(_XPU.search(text(case).partition(":\n")[0]) for case in children(field(outer, "body"))):
                return True
        elif outer.type == "if_statement" and _is_cuda_branch(module, outer, node):
            return True
        elif outer.type == "expression_statement":
            twin = text(outer).replace("cuda", "xpu")
            if twin != text(outer) and twin in map(text, _neighbours(outer)):
                return True
        elif outer.type == "function_definition":
            break
    return False


def _is_cuda_branch(module: Module, choice: Node, node: Node) -> bool:
    """Whether `node` is in CUDA's part of an `if`, or of a run of them, that has a part for XPU."""
    branch = choice.child_with_descendant(node) or choice
    own = text((branch if branch.type.endswith("_clause") else choice).child_by_field_name("condition"))
    else_is_cuda, has_xpu_part = module.remembered(_parts, choice)
    return not _XPU.search(own) and (has_xpu_part if _CUDA.search(own) else else_is_cuda and not own)


def _parts(module: Module, choice: Node) -> tuple[bool, bool]:
    """Whether an `if` leaves CUDA to its `else`, and whether it or a neighbour tests for XPU alone."""
    branches = [choice, *choice.children_by_field_name("alternative")]
    conditions = [text(each.child_by_field_name("condition")) for each in branches]
    nearby = [text(field(each, "condition")) for each in _neighbours(choice) if each.type == "if_statement"]
    for_xpu = [each for each in (*conditions, *nearby) if _XPU.search(each) and not _CUDA.search(each)]
    else_is_cuda = any(map(_XPU.search, conditions)) and not any(map(_CUDA.search, conditions))
    return else_is_cuda, any("ACCELERATOR" not in each for each in for_xpu)


def _neighbours(statement: Node) -> Iterator[Node]:
    for direction in ("prev_named_sibling", "next_named_sibling"):
        near: Node | None = statement
        for _ in range(6):
            if (near := getattr(near, direction)) is None:
                break
            yield near
