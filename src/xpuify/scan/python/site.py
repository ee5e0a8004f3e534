"""One place in a Python file, as a rule sees it, and the registry that leads rules to their places."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from xpuify.catalog.terms import Handling, Risk
from xpuify.scan.facts import Edit, Fact, Hit
from xpuify.scan.python.module import Module
from xpuify.scan.python.spelling import Spelling, spelling_at
from xpuify.scan.python.syntax import Call, field, text
from xpuify.scan.rule import Rule

_MESSAGE_CALL = re.compile(
    r"(?i)p?print\w*|\w*log|debug|info|warn\w*|error|exception|critical|fatal|echo|write|skip|xfail|fail|exit"
    r"|\w+(Error|Exception|Warning)|assertRaises\w*|raises|deprecated?"
)
_MESSAGE_KEYWORDS = ("help", "description", "reason", "msg", "message", "match", "epilog", "usage", "doc", "title")


@dataclass(frozen=True)
class Site:
    module: Module
    node: Node
    name: str  # The dotted name, attribute, keyword or string content that led here.

    @property
    def ancestors(self) -> list[Node]:
        return self.module.ancestors(self.node)

    @property
    def parent(self) -> Node:
        return self.ancestors[0]

    @property
    def grandparent(self) -> Node:
        """In broken code there may be none, and then it is the parent."""
        return self.ancestors[:2][-1]

    @cached_property
    def call(self) -> Call | None:
        """The call of this very expression, if it is called."""
        called = self.parent.type == "call" and field(self.parent, "function") == self.node
        return Call.of(self.parent) if called else None

    @cached_property
    def statement(self) -> Node:
        pairs = zip([self.node, *self.ancestors], self.ancestors, strict=False)
        return next((inner for inner, outer in pairs if outer.type in ("block", "module")), self.node)

    @property
    def is_assigned(self) -> bool:
        return self.parent.type.endswith("assignment") and field(self.parent, "left") == self.node

    @cached_property
    def in_message(self) -> bool:
        """Whether this is part of something said to a person."""
        for inner, outer in zip([self.node, *self.ancestors], self.ancestors, strict=False):
            if outer.type == "raise_statement" or (outer.type == "assert_statement" and inner != outer.children[1]):
                return True
            if outer.type == "keyword_argument" and text(field(outer, "name")) in _MESSAGE_KEYWORDS:
                return True
            if outer.type == "call" and inner.type == "argument_list":
                name = text(field(field(outer, "function"), "attribute"))
                if name not in ("format", "str", "join"):
                    return bool(_MESSAGE_CALL.fullmatch(name))
        return False

    @cached_property
    def spelling(self) -> Spelling:
        return spelling_at(self.module, self.node)

    def at(self, node: Node, name: str = "") -> "Site":
        return Site(self.module, node, name or self.name)

    def hit(self, rule: Rule, handling: Handling = Handling.MANUAL, note: str = "", risk: Risk | None = None) -> Hit:
        return Hit(self.node.start_byte, self.node.end_byte, rule, self.name, handling, note=note, risk=risk)

    def rewritten(self, rule: Rule, *edits: Edit, note: str = "", risk: Risk | None = None) -> Hit:
        """A hit that `port` handles with these edits, if the names that they use can be provided here."""
        if obstacle := self.spelling.obstacle(edits):
            return self.hit(rule, note=obstacle, risk=risk)
        edits = (*self.spelling.preamble(edits), *edits)
        return Hit(self.node.start_byte, self.node.end_byte, rule, self.name, Handling.PORT, edits, note, risk=risk)


def replacing(node: Node, new: str) -> Edit:
    return Edit(node.start_byte, node.end_byte, new)


def inserting(offset: int, new: str) -> Edit:
    return Edit(offset, offset, new)


def wrapping(node: Node, before: str, after: str) -> tuple[Edit, Edit]:
    return inserting(node.start_byte, before), inserting(node.end_byte, after)


Check = Callable[[Site], Iterable[Fact]]


class Registry(dict[str, list[Check]]):
    def __call__(self, *keys: str) -> Callable[[Check], Check]:
        def register(check: Check) -> Check:
            for key in keys:
                self.setdefault(key, []).append(check)
            return check

        return register

    def apply(self, key: str, site: Site) -> list[Fact]:
        return [fact for check in self.get(key, ()) for fact in check(site)]


on_name = Registry()  # A dotted name, however it was imported, and what lies under it. The longest match wins.
on_attribute = Registry()  # An attribute of an object that is no module.
on_property = Registry()  # The same, but only in a file that asks for a device's properties.
on_keyword = Registry()  # A keyword argument.
on_definition = Registry()  # A method's name.
on_string = Registry()  # A string that holds this lower-case word.
