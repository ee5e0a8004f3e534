"""A report before it has a look: nested items of styled text, which Markdown and the terminal each draw."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from xpuify.report.text import printable


class Style(Enum):
    PLAIN = auto()
    STRONG = auto()
    FAINT = auto()
    CODE = auto()
    PLACE = auto()  # A path, with or without a line.


class Span(NamedTuple):
    text: str  # Always printable, since only the functions below make spans.
    style: Style


Line = list[Span]


@dataclass(frozen=True)
class Item:
    line: Line
    details: Sequence["Item"] = ()
    quotation: bool = False  # It ends in a line of the project's code, which may be cut to fit.


@dataclass(frozen=True)
class Section:
    label: str
    items: Sequence[Item]
    numbered: bool = False


@dataclass(frozen=True)
class Explanation:
    title: Line
    items: list[Item]
    example: str = ""
    numbered: bool = False


def line(*parts: str | Line) -> Line:
    """Join parts into a line. A bare string is prose, in which backticks mark code."""
    return [span for part in parts for span in (prose(part) if isinstance(part, str) else part)]


def item(*parts: str | Line, details: Sequence[Item] = ()) -> Item:
    return Item(line(*parts), details)


def labelled(fields: Mapping[str, str | Line]) -> list[Item]:
    """An item for each field that is not empty."""
    return [item(strong(f"{label}:"), " ", text) for label, text in fields.items() if text]


def prose(text: str, style: Style = Style.PLAIN) -> Line:
    pieces = re.split(r"`([^`]+)`", printable(text))
    return [Span(piece, Style.CODE if index % 2 else style) for index, piece in enumerate(pieces) if piece]


def strong(text: str) -> Line:
    return prose(text, Style.STRONG)


def faint(text: str) -> Line:
    return prose(text, Style.FAINT)


def code(text: str) -> Line:
    return [Span(printable(text), Style.CODE)] if text else []


def place(path: str, number: int = 0) -> Line:
    return [Span(printable(f"{path}:{number}" if number else path), Style.PLACE)] if path else []


def joined(parts: Iterable[str | Line], separator: str = ", ") -> Line:
    return line(*[piece for part in parts for piece in (separator, part)][1:])


def listed(parts: Sequence[str | Line], limit: int) -> Line:
    """The first few parts, and the number of the rest."""
    return line(joined(parts[:limit]), f" and {len(parts) - limit:,} more" if len(parts) > limit else "")


def sentence(text: str) -> str:
    return text if not text or text.endswith((".", "?", "!")) else f"{text}."
