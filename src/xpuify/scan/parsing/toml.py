"""TOML, and its forebear INI."""

import re
from functools import cache

import tree_sitter
import tree_sitter_toml

from xpuify.scan.parsing.tree import Kind, Node, check_size, collection, scalar
from xpuify.scan.parsing.words import Word, masked
from xpuify.scan.source import Source, Unreadable

_KEY_PART = re.compile(r"""[\w-]+|"[^"]*"|'[^']*'""")
_INI = re.compile(
    r"""^\[(?P<section>[^\]\n]+)\]
      | ^(?P<key>[^\s#;=:\[][^=:\n]*?)[ \t]*[=:][ \t]*(?P<value>[^\r\n]*(?:(?:\r?\n)++[ \t\#;][^\r\n]*)*)""",
    re.M | re.VERBOSE,
)
_INI_COMMENT = re.compile(r"(?:^|(?<=\s))(?:#|;(?! *(?:python|platform|sys|os|implementation)_))[^\r\n]*", re.M)


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_toml.language()))


def parse(source: Source) -> Node:
    check_size(source)
    text = masked(source.text)
    document = _parser().parse(text.encode() + b"\n").root_node
    if document.has_error:
        broken = next((child for child in document.children if child.has_error), document)
        raise Unreadable(f"not valid TOML at or after line {source.line_at(broken.start_byte)}")
    root = collection(Kind.MAP, 0)
    _fill(root, document, text)
    for header in document.named_children:
        if header.type in ("table", "table_array_element"):
            *path, last = _keys(header.named_children[0], text)
            table = _descend(root, path).add(collection(Kind.MAP, header.start_byte), last)
            _fill(table, header, text)
    return root


def _keys(key: tree_sitter.Node, text: str) -> list[Word]:
    return list(Word(key.start_byte, text[key.start_byte : key.end_byte]).find(_KEY_PART))


def _descend(table: Node, path: list[Word]) -> Node:
    """A dotted key opens fresh tables: `Node.select` finds them all, however often a name repeats."""
    for key in path:
        table = table.add(collection(Kind.MAP, key.start), key)
    return table


def _fill(table: Node, written: tree_sitter.Node, text: str) -> None:
    for pair in written.named_children:
        if pair.type == "pair":
            *path, last = _keys(pair.named_children[0], text)
            _add(_descend(table, path), last, pair.named_children[1], text)


def _add(parent: Node, key: Word | None, value: tree_sitter.Node, text: str) -> None:
    start, end = value.byte_range
    if value.type == "array":
        node = parent.add(collection(Kind.LIST, start, inline=True), key)
        for item in value.named_children:
            if item.type != "comment":
                _add(node, None, item, text)
    elif value.type == "inline_table":
        node = parent.add(collection(Kind.MAP, start, inline=True), key)
        _fill(node, value, text)
    else:
        node = parent.add(scalar(Word.at(start, text[start:end])), key)
    node.end = end


def parse_ini(source: Source) -> Node:
    check_size(source)
    text = Word(0, masked(source.text))
    root = section = collection(Kind.MAP, 0)
    for match in _INI.finditer(text.text):
        if match["section"]:
            section = root.add(collection(Kind.MAP, match.start()), text.group(match, "section"))
        else:
            value = _INI_COMMENT.sub(lambda comment: " " * len(comment[0]), match["value"]).rstrip()
            section.add(scalar(Word.at(match.start("value"), value)), text.group(match, "key"))
    return root
