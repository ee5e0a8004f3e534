"""Import statements: what they bind, and what may keep them from running."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from xpuify.scan.facts import Guard
from xpuify.scan.python.syntax import children, descendants, field, holds, text

STATEMENTS = ("import_statement", "import_from_statement")
_BEFORE_KEYWORD = re.compile(rb"(?:^|[:;])\s*(?:from\s[\w.\s]+)?$")
_GIVES_UP = re.compile(r"raise\b|(sys\.)?(exit|quit)\(")
_MAIN = re.compile(r"__name__\s*==\s*['\"]__main__['\"]")


class Binding(NamedTuple):
    """One name of an import statement: `from a import b as c` binds `c` to `a.b`."""

    local: str
    target: str
    module: str
    member: str  # Empty for a plain `import`.
    node: Node
    statement: Node

    @property
    def imported(self) -> str:
        return self.target if self.member else self.module


def could_be_keyword(source: bytes, offset: int) -> bool:
    """Whether the word `import` at `offset` stands where the keyword can, judged by its line alone."""
    line_start = source.rfind(b"\n", max(0, offset - 200), offset) + 1 or max(0, offset - 200)
    return not source[offset + 6 : offset + 7].isalnum() and bool(_BEFORE_KEYWORD.search(source[line_start:offset]))


def bindings(statement: Node) -> Iterator[Binding]:
    package = text(statement.child_by_field_name("module_name"))
    for node in statement.children_by_field_name("name") or statement.named_children[-1:]:
        name = alias = text(node)
        if node.type == "aliased_import":
            name, alias = text(field(node, "name")), text(field(node, "alias"))
        if package:
            yield Binding(alias, f"{package.removesuffix('.')}.{name}", package, name, node, statement)
        elif node.type == "aliased_import":
            yield Binding(alias, name, name, "", node, statement)
        else:
            top = name.partition(".")[0]
            yield Binding(top, top, name, "", node, statement)


def guard(node: Node, ancestors: list[Node]) -> tuple[Guard, str]:
    """The innermost thing that may keep `node` from running or from failing, and the switch that decides it."""
    for outer in ancestors:
        if outer.type == "function_definition" and (name := text(field(outer, "name"))) != "main":
            return Guard.FUNCTION, f"{name}()"
        if outer.type == "try_statement" and not (holds(field(outer, "body"), node) and _gives_up(outer)):
            return Guard.TRY, ""
        if outer.type == "with_statement" and "suppress" in text(outer.named_children[0]):
            return Guard.TRY, ""
        if outer.type in ("if_statement", "elif_clause", "match_statement"):
            test = outer.named_children[0]
            condition = " ".join(text(test).split())
            taken = outer.type == "match_statement" or holds(field(outer, "consequence"), node)
            if "TYPE_CHECKING" in condition:
                if taken != condition.startswith("not "):
                    return Guard.TYPING, ""
            elif not _MAIN.fullmatch(condition) and not holds(test, node):
                return Guard.CONDITION, condition if taken else f"not ({condition})"
    return Guard.NONE, ""


def _gives_up(attempt: Node) -> bool:
    """Whether every handler of a `try` ends the program, so that it only rewords the error."""
    handlers = [clause for clause in attempt.named_children if clause.type == "except_clause"]
    blocks = (children(block) for handler in handlers for block in descendants(handler, "block"))
    return all(block and _GIVES_UP.match(text(block[-1])) for block in blocks)
