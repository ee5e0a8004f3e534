"""Import statements: what they bind, and what may keep them from running."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from xpuify.catalog.packages import Status, by_import
from xpuify.scan.facts import Guard
from xpuify.scan.python.syntax import children, descendants, field, holds, text

STATEMENTS = ("import_statement", "import_from_statement")
_KEYWORD = re.compile(rb"import[\s(*\\]")
_BEFORE_KEYWORD = re.compile(rb"(?:[^#]*[:;])?\s*(?:from[\s.][\w.\s]*)?")
_PARTS = re.compile(r"(?:from(.+?))?\bimport\b(.*)", re.DOTALL)
_NAME = re.compile(r"#.*|([\w.]+|\*)(?:\s+as\s+(\w+))?")
_GIVES_UP = re.compile(r"raise\b|(sys\.)?(exit|quit)\(")
_COMMAND = re.compile(r"_?(main|cli)|\w+_(main|cli)|(main|cli)_\w+")
_ALWAYS = re.compile(
    r"__name__ ?== ?.__main__.|(sys\.platform|platform\.system\(\)) (== .[Ll]inux.|!= .(win32|Windows).)"
)
_CATCHES_IMPORTS = re.compile(r"except\s*:|Import|ModuleNotFound|Exception|OSError|RuntimeError")


class Binding(NamedTuple):
    """One name of an import statement: `from a import b as c` binds `c` to `a.b`."""

    local: str
    target: str
    module: str
    member: str  # Empty for a plain `import`.
    statement: Node

    @property
    def imported(self) -> str:
        return self.target if self.member else self.module


def could_be_keyword(source: bytes, offset: int) -> bool:
    """Whether the word `import` at `offset` stands where the keyword can, judged by its line alone."""
    earliest = max(0, offset - 200)
    line_start = source.rfind(b"\n", earliest, offset) + 1 or earliest
    return (
        _KEYWORD.match(source, offset) is not None and _BEFORE_KEYWORD.fullmatch(source, line_start, offset) is not None
    )


def bindings(statement: Node) -> Iterator[Binding]:
    # The tree has vouched for the statement, and its text is far quicker to take apart than its nodes.
    parts = _PARTS.match(text(statement))
    package = "".join(parts[1].replace("\\", "").split()) if parts and parts[1] else ""
    for name, alias in _NAME.findall(parts[2]) if parts else ():
        if name and package:
            yield Binding(alias or name, f"{package.removesuffix('.')}.{name}", package, name, statement)
        elif name:
            top = name.partition(".")[0]
            yield Binding(alias or top, name if alias else top, name, "", statement)


def guard(node: Node, ancestors: list[Node]) -> tuple[Guard, str]:
    """The innermost thing that may keep `node` from running or from failing, and the switch that decides it."""
    for outer in ancestors:
        if outer.type == "function_definition" and not _COMMAND.fullmatch(name := text(field(outer, "name"))):
            owner = next((each for each in ancestors if each.type == "class_definition" and holds(each, outer)), None)
            return Guard.FUNCTION, f"{text(field(owner, 'name'))}.{name}()" if owner else f"{name}()"
        if outer.type == "try_statement":
            body = field(outer, "body")
            if not (_gives_up(outer) if holds(body, node) else _fails_without_cuda(body)):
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
            elif not (taken and _ALWAYS.fullmatch(condition)) and not holds(test, node):
                return Guard.CONDITION, condition if taken else f"not ({condition})"
    return Guard.NONE, ""


def _fails_without_cuda(attempt: Node) -> bool:
    """Whether the body of a `try` imports a CUDA-only package, so that its handler is what runs."""
    statements = (each for each in attempt.named_children if each.type in STATEMENTS)
    packages = (by_import(binding.imported) for each in statements for binding in bindings(each))
    return any(package and package.status == Status.CUDA_ONLY for package in packages)


def _gives_up(attempt: Node) -> bool:
    """Whether every handler of a failed import ends the program, so that it only rewords the error."""
    handlers = [clause for clause in attempt.named_children if clause.type == "except_clause"]
    handlers = [each for each in handlers if _CATCHES_IMPORTS.search(text(each).partition("\n")[0])]
    blocks = (children(block) for handler in handlers for block in descendants(handler, "block"))
    return all(block and _GIVES_UP.match(text(block[-1])) for block in blocks)
