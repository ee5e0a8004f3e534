"""A text file as readers see it: UTF-8 bytes, however it was saved."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import PurePosixPath

import webencodings


class Style(StrEnum):
    """The spelling that edits are written in."""

    NEUTRAL = "neutral"
    XPU = "xpu"


@dataclass(frozen=True)
class Context:
    """What a reader may know beyond its own file."""

    style: Style = Style.NEUTRAL
    own_modules: frozenset[str] = frozenset()  # Top-level names that the project itself provides.
    endpoint: str = ""  # The base URL that replaces NVIDIA's cloud API; without one, it is not rewritten.


class Unreadable(Exception):
    """A reader cannot make sense of its file. The message is the reason that the report gives."""


@dataclass(frozen=True)
class Source:
    path: PurePosixPath  # Relative to the target.
    text: bytes
    context: Context = Context()

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(b"\n", self.text))]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line(self, number: int) -> str:
        start, *rest = self._line_starts[number - 1 : number + 1]
        return self.slice(start, rest[0] if rest else len(self.text)).rstrip("\r\n")

    def slice(self, start: int, end: int) -> str:
        return self.text[start:end].decode(errors="replace")


def as_utf8(saved: bytes) -> bytes:
    """Bytes that are not UTF-8, such as a Latin-1 comment, pass through untouched."""
    text: str = webencodings.decode(saved, "utf-8", errors="surrogateescape")[0]
    return text.encode(errors="surrogateescape")


def saved_like(original: bytes, edited: bytes) -> bytes:
    """Undo `as_utf8`, giving `edited` the encoding and the byte-order mark of `original`."""
    text, encoding = webencodings.decode(original, "utf-8", errors="surrogateescape")
    mark = original.removesuffix(webencodings.encode(text, encoding, "surrogateescape"))
    return mark + bytes(webencodings.encode(edited.decode(errors="surrogateescape"), encoding, "surrogateescape"))
