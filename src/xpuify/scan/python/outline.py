"""Parsing only the part of a Python file that matters.

Most of a large project never mentions CUDA. A lexer finds where top-level definitions start, and tree-sitter is
given just those that hold a word of interest.
"""

import re
from collections.abc import Iterator

import tree_sitter_python
from tree_sitter import Language, Parser, Range, Tree

_PYTHON = Language(tree_sitter_python.language())

_UP_TO_NEXT_DEFINITION = re.compile(
    rb"""
    (?: @ (?: [^\n]*+ \n (?!def\ |class\ |async\ ) )*+ [^\n]*+ \n )?  # Decorators stay with what they decorate.
    (?: [^'"\#\n]++
      | \n (?!def\ |class\ |async\ |@)
      | \# [^\n]*+
      | "{3} (?: [^"\\]++ | \\. | "(?!"") )*+ "{3}
      | '{3} (?: [^'\\]++ | \\. | '(?!'') )*+ '{3}
      | " (?: [^"\\\n]++ | \\\r?. )*+ "?
      | ' (?: [^'\\\n]++ | \\\r?. )*+ '?
    )*+ \n?
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT_RUN = re.compile(rb"\n[ \t]*+#[^\r\n]*+(?:\s++#[^\r\n]*+){16,}+")


def parse(text: bytes) -> Tree:
    return Parser(_PYTHON).parse(_with_comments_joined(text))


def parse_around(text: bytes, offsets: list[int]) -> Tree:
    """A tree of the top-level statements that hold `offsets`, which are sorted."""
    tree = Parser(_PYTHON, included_ranges=list(_ranges(text, offsets))).parse(_with_comments_joined(text))
    return parse(text) if tree.root_node.has_error else tree


def _with_comments_joined(text: bytes) -> bytes:
    """The grammar looks past all of a run of comments from each of them, so a long run is made one line."""
    if text.count(b"#") < 500:
        return text
    return _COMMENT_RUN.sub(lambda run: b"\n" + run[0][1:].replace(b"\n", b" ").replace(b"\r", b" "), text)


def _ranges(text: bytes, offsets: list[int]) -> Iterator[Range]:
    chunks = _UP_TO_NEXT_DEFINITION.finditer(text)
    end = 0
    for offset in offsets:
        if offset >= end:
            start, end = next(chunk.span() for chunk in chunks if chunk.end() > offset)
            # Rows are never read from the tree: `Source` counts lines.
            yield Range((0, 0), (0, 0), start, end)


def chunks(text: bytes) -> list[bytes]:
    """The file, cut before each top-level definition."""
    return _UP_TO_NEXT_DEFINITION.findall(text)
