"""Small questions about Python syntax trees."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

SCOPES = ("function_definition", "lambda")
SEQUENCES = ("list", "tuple", "set", "expression_list")
_PLAIN = re.compile(r"[\w.]+(\[[\w\"'.-]+\][\w.]*)*")


def text(node: Node | None) -> str:
    return node.text.decode(errors="surrogateescape") if node and node.text else ""


def field(node: Node, name: str) -> Node:
    """A child that the grammar guarantees; in broken code, the node itself."""
    return node.child_by_field_name(name) or node


def children(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def descendants(node: Node, kind: str) -> Iterator[Node]:
    pending = [node]
    while pending:
        node = pending.pop()
        if node.type == kind:
            yield node
        else:
            pending.extend(reversed(node.named_children))


def following(statement: Node) -> Iterator[Node]:
    """The later statements of the same block."""
    while (after := statement.next_named_sibling) is not None:
        statement = after
        if statement.type != "comment":
            yield statement


def holds(outer: Node | None, inner: Node) -> bool:
    return outer is not None and outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def content(string: Node) -> tuple[int, int]:
    """The span between a string's quotes."""
    return string.children[0].end_byte, string.children[-1].start_byte


def literal(node: Node | None) -> str | None:
    """What stands between the quotes, if the node is a string."""
    if node is None or node.type != "string":
        return None
    return text(node)[len(text(node.children[0])) :].removesuffix(text(node.children[-1]))


def is_plain(node: Node) -> bool:
    """Whether evaluating the expression twice is the same as evaluating it once."""
    return bool(_PLAIN.fullmatch(text(node)))


def last_name(node: Node) -> str:
    """What an expression is called: `c` for `a.b.c`, `a.c()` and `a["c"]`."""
    while node.type == "call":
        node = field(node, "function")
    if node.type == "subscript":
        return literal(field(node, "subscript")) or last_name(field(node, "value"))
    return text(field(node, "attribute")) if node.type in ("attribute", "identifier") else literal(node) or ""


@dataclass(frozen=True)
class Call:
    node: Node
    positional: list[Node]
    keywords: dict[str, Node]  # The whole `name=value`.
    unpacks: bool

    @classmethod
    def of(cls, node: Node) -> "Call":
        listed = field(node, "arguments")
        arguments = children(listed) if listed.type == "argument_list" else [listed]
        return cls(
            node,
            [each for each in arguments if each.type not in ("keyword_argument", "list_splat", "dictionary_splat")],
            {text(field(each, "name")): each for each in arguments if each.type == "keyword_argument"},
            any(each.type.endswith("_splat") for each in arguments),
        )

    @property
    def function(self) -> Node:
        return field(self.node, "function")

    @property
    def opening(self) -> int:
        """The offset just after the opening bracket."""
        return field(self.node, "arguments").start_byte + 1

    @property
    def is_empty(self) -> bool:
        return not (self.positional or self.keywords or self.unpacks)

    def argument(self, position: int, keyword: str) -> Node | None:
        if keyword in self.keywords:
            return field(self.keywords[keyword], "value")
        return self.positional[position] if position < len(self.positional) else None
