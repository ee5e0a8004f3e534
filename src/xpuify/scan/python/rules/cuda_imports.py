"""Imports out of `torch.cuda`. They work on any build, so one is dropped only when the port leaves it unused."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from tree_sitter import Node

from xpuify.catalog.terms import Handling
from xpuify.scan.facts import Edit, Hit
from xpuify.scan.python.imports import Binding
from xpuify.scan.python.module import Module
from xpuify.scan.python.rules import torch_rule
from xpuify.scan.python.spelling import indentation
from xpuify.scan.python.syntax import SCOPES, holds, text
from xpuify.scan.source import Style

CUDA_IMPORT = torch_rule(
    name="cuda-import",
    title="Import from `torch.cuda`",
    why="The import itself works on any build of torch. Each use of it is a finding of its own.",
    fix="Remove it once its uses are ported.",
    example="from torch.cuda import amp\n",
)


class _Spans:
    """The offsets that some edit replaces."""

    def __init__(self, edits: list[Edit]) -> None:
        ordered = sorted(edits)
        self._starts = [edit.start for edit in ordered]
        self._reaches = [0, *accumulate((edit.end for edit in ordered), max)]

    def __contains__(self, offset: int) -> bool:
        return offset < self._reaches[bisect_right(self._starts, offset)]


def check(module: Module, hits: list[Hit]) -> Iterator[Hit]:
    statements: defaultdict[Node, list[Binding]] = defaultdict(list)
    for binding in module.imports:
        statements[binding.statement].append(binding)
    edited = _Spans([edit for hit in hits for edit in hit.edits])
    for statement, bindings in statements.items():
        if ours := [each for each in bindings if f"{each.imported}.".startswith("torch.cuda.")]:
            kept = [each for each in bindings if each not in ours or not _left_unused(module, each, edited)]
            removal = () if kept == bindings else _removal(module, bindings, kept)
            handling = Handling.MANUAL if ours[0].member == "*" else Handling.PORT if removal else Handling.NONE
            yield Hit(statement.start_byte, statement.end_byte, CUDA_IMPORT, ours[0].imported, handling, removal)


def _left_unused(module: Module, binding: Binding, edited: _Spans) -> bool:
    source = module.source
    if source.context.style == Style.REDIRECT:
        return False
    if binding.local == "torch" or source.path.name == "__init__.py" or module.says("__all__"):
        return False
    scope = module.enclosing(binding.statement, *SCOPES) or module.root
    uses = [use for use in module.occurrences_in(scope, binding.local) if not holds(binding.statement, use)]
    uses = [use for use in uses if module.is_reference(use) and binding in module.bindings_of(use)]
    return bool(uses) and all(use.start_byte in edited for use in uses)


def _removal(module: Module, bindings: list[Binding], kept: list[Binding]) -> tuple[Edit, ...]:
    statement, source = bindings[0].statement, module.source.text
    if kept:
        nodes = statement.children_by_field_name("name")
        names = ", ".join(text(node) for node, each in zip(nodes, bindings, strict=False) if each in kept)
        return () if "#" in text(statement) else (Edit(nodes[0].start_byte, nodes[-1].end_byte, names),)
    # In a block it may be the only statement, or the probe of a `try`.
    is_alone = statement.parent == module.root and indentation(module, statement) == ""
    if not is_alone or source[statement.end_byte :][:1].strip(b"\r\n"):
        return ()
    line_end = 2 if source.endswith(b"\r\n", 0, statement.start_byte) else 1
    if statement.start_byte:
        return (Edit(statement.start_byte - line_end, statement.end_byte, ""),)
    after = statement.next_named_sibling
    return (Edit(0, after.start_byte, ""),) if after and after.type.startswith("import") else ()
