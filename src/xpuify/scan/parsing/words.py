"""Words that remember where they lie, and the commands that they make up."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from xpuify.scan.facts import Edit
from xpuify.scan.source import Source

_ASCII = bytes(byte if 32 <= byte < 127 or byte in b"\t\n\r" else ord("x") for byte in range(256))
_TEMPLATE = re.compile(r"\$?\{\{[^\n]{0,400}?\}\}")


def names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def masked(text: bytes) -> str:
    return text.translate(_ASCII).decode()


def blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\r\n]", " ", match[0])


def opaque(match: re.Match[str]) -> str:
    """A shell variable in the place of a placeholder: one word, whose value is unknown."""
    return "$".ljust(len(match[0]), "x")


def without_templates(text: str) -> str:
    return _TEMPLATE.sub(opaque, text)


@dataclass(frozen=True, slots=True)
class Word:
    start: int
    text: str  # Without the quotes around it. Escapes stay as written.
    quote: str = ""

    @classmethod
    def at(cls, start: int, written: str) -> "Word":
        for quote in ('"""', "'''", '"', "'"):
            if len(written) >= 2 * len(quote) and written.startswith(quote) and written.endswith(quote):
                return cls(start + len(quote), written[len(quote) : -len(quote)], quote)
        return cls(start, written)

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def outer(self) -> tuple[int, int]:
        return self.start - len(self.quote), self.end + len(self.quote)

    def part(self, start: int, end: int | None = None) -> "Word":
        return Word.at(self.start + start, self.text[start:end])

    def group(self, match: re.Match[str], group: int | str = 0) -> "Word":
        """The part that a match in `text` covers."""
        return self.part(*match.span(group))

    def find(self, pattern: str | re.Pattern[str]) -> Iterator["Word"]:
        return (self.group(match) for match in re.finditer(pattern, self.text))

    def assignment(self) -> "tuple[Word, Word] | None":
        """The two sides of `NAME=value`."""
        match = re.match(r"\+{0,2}([A-Za-z_][\w./\\-]*)=", self.text)
        return (self.group(match, 1), self.part(match.end())) if match else None

    def becomes(self, text: str) -> Edit:
        return Edit(self.start, self.end, text)


class Option(NamedTuple):
    flag: Word
    value: Word | None  # Whatever follows, unless that is a flag too.
    first: int  # Indices of its words in the command.
    last: int

    @property
    def name(self) -> str:
        return self.flag.text.replace("_", "-")

    @property
    def setting(self) -> str:
        return self.value.text if self.value else ""


@dataclass(frozen=True)
class Command:
    """A line of shell, or a list of arguments in YAML or JSON."""

    source: Source
    words: Sequence[Word]
    separator: str = " "
    quote: str = ""  # Around each word that an edit writes.
    whole: bool = True  # If not, it may go on elsewhere, so an option that is missing here must not be added.

    def tail(self, first: int) -> "Command":
        return replace(self, words=self.words[first:])

    @cached_property
    def options(self) -> list[Option]:
        return [self.option(index) for index, word in enumerate(self.words) if word.text.startswith("-")]

    def option(self, index: int) -> Option:
        word = self.words[index]
        flag, equals, _ = word.text.partition("=")
        if equals:
            return Option(word.part(0, len(flag)), word.part(len(flag) + 1), index, index)
        if index + 1 < len(self.words) and not self.words[index + 1].text.startswith("-"):
            return Option(word, self.words[index + 1], index, index + 1)
        return Option(word, None, index, index)

    def named(self, *names: str) -> Option | None:
        return next((option for option in self.options if option.name in names), None)

    def span(self, first: int, last: int) -> tuple[int, int]:
        return self.words[first].outer[0], self.words[last].outer[1]

    def replacing(self, first: int, last: int, words: Sequence[str]) -> Edit:
        return Edit(*self.span(first, last), self._spell(words))

    def inserting_after(self, index: int, words: Sequence[str]) -> Edit:
        end = self.words[index].outer[1]
        return Edit(end, end, self.separator + self._spell(words))

    def removing(self, first: int, last: int) -> Edit | None:
        """Words go with the gap before them, so that neighbouring removals never overlap."""
        start, end = self.span(first, last)
        before = self.words[first - 1].outer[1] if first else start
        if first and not self.source.text[before:start].strip(b" \t\r\n\\,-"):
            return Edit(before, end, "")
        return Edit(start, end, "") if self.separator == " " else None

    def _spell(self, words: Sequence[str]) -> str:
        return self.separator.join(f"{self.quote}{word}{self.quote}" for word in words)


def line_start(source: Source, offset: int) -> int:
    return source.text.rfind(b"\n", 0, offset) + 1


def next_line(source: Source, offset: int) -> int:
    return source.text.find(b"\n", offset) + 1 or len(source.text)


def removing_lines(source: Source, start: int, end: int) -> Edit:
    return Edit(line_start(source, start), next_line(source, end), "")
