"""A text file as readers see it: UTF-8 bytes, however it was saved."""

import codecs
import hashlib
import io
import re
from bisect import bisect_right
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import accumulate
from pathlib import PurePosixPath
from typing import Any

import webencodings

LONGEST_LINE = 2000


class Style(StrEnum):
    """The spelling that edits are written in."""

    NEUTRAL = "neutral"
    XPU = "xpu"
    REDIRECT = "redirect"  # XPU's, for `xpuify run`: every line stays where it is.


@dataclass(frozen=True, eq=False)  # By identity, which makes it a cheap key.
class Context:
    """What a reader may know beyond its own file."""

    style: Style = Style.NEUTRAL
    own_modules: frozenset[str] = frozenset()  # Top-level names that the project itself provides.
    stems: frozenset[str] = frozenset()  # The last part of the name of each of its Python modules.
    extensions: frozenset[str] = frozenset()  # The CUDA modules that its setup scripts declare.
    wrappers: frozenset[str] = frozenset()  # Its functions and classes that call CUDA kernels.
    has_kernels: bool = False
    substitute: bool = False  # Whether imports of CUDA-only packages are pointed at xpuify's substitutes.
    endpoint: str = ""  # The base URL that replaces NVIDIA's cloud API; without one, it is not rewritten.


class Unreadable(Exception):
    """A reader cannot make sense of its file. The message is the reason that the report gives."""


@dataclass(frozen=True)
class Source:
    path: PurePosixPath  # Relative to the target.
    text: bytes
    context: Context = Context()

    @property
    def digest(self) -> bytes:
        return hashlib.sha256(self.text).digest()

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(map(len, io.BytesIO(self.text)))][: self.text.count(b"\n") + 1]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line(self, number: int, around: int = 0) -> str:
        """A line's text; of a minified file's endless one, the part from near the offset `around`."""
        start, *rest = self._line_starts[number - 1 : number + 1]
        end = rest[0] if rest else len(self.text)
        start = max(start, around) if end - start > LONGEST_LINE else start
        return self.slice(start, min(end, start + LONGEST_LINE)).rstrip("\r\n")

    def slice(self, start: int, end: int) -> str:
        return self.text[start:end].decode(errors="replace")


def as_utf8(saved: bytes) -> bytes:
    """Bytes that are not UTF-8, such as a Latin-1 comment, pass through untouched."""
    return _decoded(saved)[0].encode(errors="surrogateescape")


def is_utf16(saved: bytes) -> bool:
    return saved.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _decoded(saved: bytes) -> tuple[str, Any]:
    text, encoding = webencodings.decode(saved, "utf-8", errors="replace" if is_utf16(saved) else "surrogateescape")
    return text, encoding


def for_reading(text: bytes) -> bytes:
    """A lone carriage return ends a line too. The swap keeps every offset."""
    return re.sub(rb"\r(?!\n)", b"\n", text) if b"\r" in text else text


def saved_like(original: bytes, edited: bytes) -> bytes:
    """Undo `as_utf8`, giving `edited` the encoding and the byte-order mark of `original`."""
    text, encoding = _decoded(original)
    mark = original.removesuffix(webencodings.encode(text, encoding, "surrogateescape"))
    return mark + bytes(webencodings.encode(edited.decode(errors="surrogateescape"), encoding, "surrogateescape"))
