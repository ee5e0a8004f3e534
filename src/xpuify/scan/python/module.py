"""A parsed Python file, and what its names stand for."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar, cast

from tree_sitter import Node, Tree

from xpuify.scan.facts import Guard
from xpuify.scan.python import imports
from xpuify.scan.python.imports import Binding
from xpuify.scan.python.syntax import SCOPES, field, holds, text
from xpuify.scan.source import Source, Unreadable

DEEPEST_NESTING = 400

T = TypeVar("T")

_ALIAS = re.compile(rb"= *(?:\w+\.)*(?:torch|cuda|amp|cudnn)[ \t]*(?:#|\r?$)", re.MULTILINE)
_ALIASED_MODULES = ("torch", "torch.cuda", "torch.cuda.amp", "torch.amp", "torch.backends.cudnn")


class Module:
    def __init__(self, source: Source, tree: Tree, import_keywords: Iterable[int]) -> None:
        self.source = source
        self.root = tree.root_node
        self.claimed: set[Node] = set()  # Strings that a rule has dealt with as part of a call.
        self.imports = [binding for offset in import_keywords for binding in self._bindings_at(offset)]
        self._bound: defaultdict[str, list[Binding]] = defaultdict(list)
        for binding in self.imports:
            self._bound[binding.local].append(binding)
        self._ancestors: dict[Node, list[Node]] = {}
        self._locals: dict[Node, frozenset[str]] = {}
        self._answers: dict[object, object] = {}
        self._occurrences: dict[str, list[Node]] = {}

    def node_at(self, offset: int) -> Node:
        return self.root.descendant_for_byte_range(offset, offset + 1) or self.root

    def ancestors(self, node: Node) -> list[Node]:
        """From the parent outwards."""
        if node not in self._ancestors:
            path, outer = [], self.root
            while outer != node:
                path.append(outer)
                outer = outer.child_with_descendant(node) or node
                if len(path) > DEEPEST_NESTING:
                    raise Unreadable(f"its syntax is nested more than {DEEPEST_NESTING} deep")
            self._ancestors[node] = path[::-1] or [node]
        return self._ancestors[node]

    def enclosing(self, node: Node, *kinds: str) -> Node | None:
        return next((outer for outer in self.ancestors(node) if outer.type in kinds), None)

    def literal_type(self, node: Node) -> Node | None:
        """The `Literal[...]` that lists a string."""
        listing = next((each for each in self.ancestors(node)[:3] if each.type in ("subscript", "generic_type")), None)
        return listing if listing and text(listing.children[0]).endswith("Literal") else None

    def is_variable(self, name: str, node: Node) -> bool:
        """Whether a name is a parameter or is assigned, so that an import at the top would not decide its value."""
        scopes = (outer for outer in self.ancestors(node) if outer.type in SCOPES)
        return any(name in self._local_names(scope) for scope in scopes) or self.says(f"{name} = ")

    def says(self, words: str) -> bool:
        return self.remembered(Module._says, words)

    def _says(self, words: str) -> bool:
        return words.encode(errors="surrogateescape") in self.source.text

    def is_unparsed(self, offset: int) -> bool:
        node = self.node_at(offset)
        return node.is_error or self.enclosing(node, "ERROR") is not None

    def guard(self, node: Node) -> tuple[Guard, str]:
        is_top_level = self.root.child_with_descendant(node) == node
        return (Guard.NONE, "") if is_top_level else imports.guard(node, self.ancestors(node))

    def occurrences(self, name: str) -> list[Node]:
        """Every identifier with this spelling, in the statements that were parsed."""
        if name not in self._occurrences:
            found = re.finditer(rb"%b\b" % re.escape(name.encode(errors="surrogateescape")), self.source.text)
            nodes = (self.node_at(match.start()) for match in found)
            self._occurrences[name] = [node for node in nodes if node.type == "identifier" and text(node) == name]
        return self._occurrences[name]

    def occurrences_in(self, scope: Node, name: str) -> list[Node]:
        found = self.occurrences(name)
        first, last = (bisect_left(found, end, key=lambda node: node.start_byte) for end in scope.byte_range)
        return found[first:last]

    def remembered(self, question: Callable[..., T], *details: Hashable) -> T:
        """`question(self, *details)`, asked once: a file may repeat the same name thousands of times."""
        if (question, details) not in self._answers:
            self._answers[question, details] = question(self, *details)
        return cast(T, self._answers[question, details])

    def is_reference(self, identifier: Node) -> bool:
        """Whether a name is looked up, unlike an attribute, a keyword or the name in a `def` or an `import`."""
        outer = self.ancestors(identifier)[0]
        if outer.type in ("dotted_name", "aliased_import", "parameters", "typed_parameter"):
            return False
        return identifier not in (outer.child_by_field_name("attribute"), outer.child_by_field_name("name"))

    def resolve(self, node: Node) -> str:
        """The dotted name that an expression stands for, or "" if it does not start at an import."""
        parts = []
        while node.type == "attribute":
            parts.append(text(field(node, "attribute")))
            node = field(node, "object")
        if node.type != "identifier":
            return ""
        visible = self.bindings_of(node)
        # A notebook or a star import may bring `torch` from elsewhere.
        target = visible[0].target if visible else text(node) if text(node) in ("torch", "__import__") else ""
        return ".".join([target, *reversed(parts)]) if target else ""

    def bindings_of(self, identifier: Node) -> list[Binding]:
        """The imports that a name may refer to, those of the innermost scope that binds it."""
        return self.visible(text(identifier), identifier)

    def visible(self, name: str, node: Node) -> list[Binding]:
        if name not in self._bound:
            return []
        by_scope = self.remembered(Module._by_scope, name, len(self._bound[name]))  # An alias may have been added.
        for scope in (outer for outer in self.ancestors(node) if outer.type in SCOPES):
            if holds(field(scope, "body"), node):
                if scope in by_scope:
                    return by_scope[scope]
                if name in self._local_names(scope):
                    return []
        return by_scope.get(None, [])

    def _by_scope(self, name: str, count: int) -> dict[Node | None, list[Binding]]:
        found: dict[Node | None, list[Binding]] = {}
        for binding in self._bound[name][:count]:
            found.setdefault(self.enclosing(binding.statement, *SCOPES), []).append(binding)
        return found

    def bind_aliases(self) -> Iterator[Binding]:
        """Treat `amp = torch.cuda.amp` as the import that it amounts to."""
        for match in _ALIAS.finditer(self.source.text):
            assignment = self.ancestors(self.node_at(match.start()))[0]
            name = text(field(assignment, "left"))
            target = self.resolve(field(assignment, "right")) if assignment.type == "assignment" else ""
            if target in _ALIASED_MODULES and self.assignments(name) == [assignment]:
                binding = Binding(name, target, target, "", assignment)
                self._bound[name].append(binding)
                yield binding

    def assignments(self, name: str) -> list[Node]:
        return self.remembered(Module._assignments, name)

    def _assignments(self, name: str) -> list[Node]:
        parents = ((node, self.ancestors(node)[0]) for node in self.occurrences(name))
        return [outer for node, outer in parents if outer.type == "assignment" and field(outer, "left") == node]

    @cached_property
    def packages(self) -> frozenset[str]:
        return frozenset(binding.module.partition(".")[0] for binding in self.imports)

    @cached_property
    def mentions_xpu(self) -> bool:
        return any(word in self.source.text for word in (b"xpu", b"xccl", b"XPU", b"XCCL"))

    def _bindings_at(self, offset: int) -> Iterable[Binding]:
        keyword = self.node_at(offset)
        statement = keyword.parent if keyword.type == "import" else None
        return imports.bindings(statement) if statement and statement.type in imports.STATEMENTS else ()

    def _local_names(self, scope: Node) -> frozenset[str]:
        if scope not in self._locals:
            parameters = scope.child_by_field_name("parameters")
            declared = [re.match(r"\**(\w*)", text(each)) for each in (parameters.named_children if parameters else [])]
            body = text(field(scope, "body"))
            assigned = re.findall(r"(?:^[ \t]*(\w+) = |\bfor (\w+) in )", body, re.MULTILINE)
            names = {match[1] for match in declared if match} | {first or second for first, second in assigned}
            self._locals[scope] = frozenset(names - set(re.findall(r"\bglobal (\w+)", body)))
        return self._locals[scope]
