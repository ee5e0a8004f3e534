"""C++ with its prose blanked out, so that patterns see only code, at the same offsets.

It is not parsed: CUDA lives in macro bodies and in every branch of `#if`, which a parser does not reach.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

_PROSE = re.compile(
    rb"""
      //(?:[^\n\\]++|\\\r?\n?)*+
    | /\*.*?(?:\*/|\Z)
    | \#[ \t]*+(?:error|warning|pragma[ \t]+(?:region|endregion|mark))\b(?:[^\n\\]++|\\\r?\n?)*+
    | "(?<=R")(?P<mark>[^\s()\\"]{0,16})\((?P<raw>.*?)(?:\)(?P=mark)"|\Z)
    | "(?P<string>(?:[^"\\\n]++|\\\r\n|\\.)*+)"?
    | '(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'
    """,
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(rb"#[ \t]*+(if|ifdef|ifndef|elif|else|endif)\b((?:[^\n\\]++|\\\r?\n?)*+)")
_INCLUDE = re.compile(rb"#[ \t]*+include\b")
_HEADER = re.compile(rb'[ \t]*+[<"]([^\n>"]{1,200})[>"]')
_SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


class Span(NamedTuple):
    start: int
    end: int


class Code:
    def __init__(self, original: bytes) -> None:
        self.original = original
        self._strings: list[Span] = []
        self._conditions: list[tuple[int, str]] = [(0, "")]
        self.text = self._without_dead_branches(_PROSE.sub(self._blank, original))
        # The contents of the string literals. Their opening quotes stay in `text`.
        self.strings = [each for each in self._strings if self.text[each.start - 1] == ord('"')]

    def includes(self) -> Iterator[tuple[Span, str]]:
        for directive in _INCLUDE.finditer(self.text):
            if header := _HEADER.match(self.original, directive.end()):
                yield Span(directive.start(), header.end()), header[1].decode(errors="replace")

    def before(self, offset: int, reach: int = 200) -> bytes:
        return self.text[max(0, offset - reach) : offset]

    def condition_at(self, offset: int) -> str:
        """The innermost `#if` that must hold for this place to be compiled, include guards aside."""
        return self._conditions[bisect_right(self._conditions, offset, key=lambda each: each[0]) - 1][1]

    def _blank(self, match: re.Match[bytes]) -> bytes:
        blank = match[0].translate(_SPACES)
        if match.lastgroup is None:
            return blank
        content = Span(*match.span(match.lastgroup))
        self._strings.append(content)
        quote = content.start - 1 - match.start()
        return blank[:quote] + b'"' + blank[quote + 1 :]

    def _without_dead_branches(self, text: bytes) -> bytes:
        """`#if 0` is one more way to write a comment."""
        alive = bytearray(text)
        conditions = [""]
        dead_from, dead_depth = 0, 0
        for directive in _DIRECTIVE.finditer(text):
            word = directive[1].decode()
            test = " ".join(directive[2].decode(errors="replace").replace("\\", " ").split())
            if word in ("elif", "else", "endif") and len(conditions) > 1:
                if dead_depth == len(conditions):
                    alive[dead_from : directive.start()] = text[dead_from : directive.start()].translate(_SPACES)
                    dead_depth = 0
                conditions.pop()
            if word != "endif":
                conditions.append(conditions[-1] if word in ("else", "ifndef") else f"#{word} {test}")
                if test == "0" and not dead_depth:
                    dead_from, dead_depth = directive.end(), len(conditions)
            self._conditions.append((directive.end(), conditions[-1]))
        return bytes(alive)
