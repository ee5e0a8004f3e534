"""One tree for YAML, JSON, TOML and INI, in which every key and value has a position."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from xpuify.scan.facts import Edit
from xpuify.scan.parsing.words import Word, line_start, removing_lines
from xpuify.scan.source import Source, Unreadable

MAX_DEPTH = 100
MAX_BYTES = 4_000_000


class Kind(Enum):
    SCALAR = auto()
    LIST = auto()
    MAP = auto()


@dataclass(eq=False, slots=True)
class Node:
    kind: Kind
    word: Word  # A scalar's text. For a list or a map, an empty word where it starts.
    end: int
    inline: bool = False  # Written between brackets.
    folded: bool = False  # Its line breaks stand for spaces.
    shared: bool = False  # It is a YAML anchor or alias.
    key: Word | None = None
    parent: "Node | None" = None
    depth: int = 0
    children: list["Node"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.key.text if self.key else ""

    @property
    def text(self) -> str:
        return self.word.text

    @property
    def start(self) -> int:
        """Where the entry starts, key included."""
        return (self.key or self.word).outer[0]

    def add(self, child: "Node", key: Word | None = None) -> "Node":
        if self.depth >= MAX_DEPTH:
            raise Unreadable(f"nested more than {MAX_DEPTH} levels deep")
        child.key, child.parent, child.depth = key, self, self.depth + 1
        self.children.append(child)
        return child

    def get(self, name: str) -> "Node | None":
        return next((child for child in self.children if child.name == name), None)

    def value(self, name: str) -> str:
        child = self.get(name)
        return child.text if child else ""

    def select(self, *path: str) -> Iterator["Node"]:
        """The nodes at a path of keys, in which "*" is any key or item."""
        if not path:
            yield self
            return
        for child in self.children:
            if path[0] in ("*", child.name):
                yield from child.select(*path[1:])

    def ancestors(self) -> Iterator["Node"]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))

    def scalars(self) -> list["Node"]:
        """This scalar, or the scalars directly in this list."""
        nodes = self.children if self.kind is Kind.LIST else [self]
        return [node for node in nodes if node.kind is Kind.SCALAR]


def scalar(word: Word) -> Node:
    return Node(Kind.SCALAR, word, word.outer[1])


def collection(kind: Kind, start: int, *, inline: bool = False) -> Node:
    return Node(kind, Word(start, ""), start, inline)


def check_size(source: Source) -> None:
    if len(source.text) > MAX_BYTES:
        raise Unreadable(f"settings of more than {MAX_BYTES // 1_000_000} MB")


def indent_of(source: Source, node: Node) -> str:
    """What precedes an entry on its line, such as "    - "."""
    return source.slice(line_start(source, node.start), node.start)


def removing(source: Source, node: Node) -> Edit | None:
    """Take an entry out of its list or map, in YAML or TOML, where that leaves the file valid."""
    if node.parent is None or any(each.shared for each in node.walk()):
        return None
    after = _AFTER_ENTRY.match(source.text, node.end)
    assert after
    if after["line_end"] is not None:
        prefix = indent_of(source, node).strip()
        if not prefix or (prefix == "-" and node.parent.kind is Kind.LIST):
            return removing_lines(source, node.start, node.end)
    if node.parent.inline and node.parent.kind is Kind.LIST:
        return Edit(node.start, after.end("comma"), "")
    return None


_AFTER_ENTRY = re.compile(rb"(?P<comma>[ \t]*,?[ \t]*)(?P<line_end>(?:#[^\n]*)?\r?(?:\n|\Z))?")
