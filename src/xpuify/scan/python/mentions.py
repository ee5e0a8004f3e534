"""The word search that tells which parts of a Python file are worth parsing."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from xpuify.scan.python import imports
from xpuify.scan.python.site import on_attribute, on_definition, on_keyword, on_name, on_string

_WORD = re.compile(rb"(?<!\w)\w+")


class Mentions(NamedTuple):
    imports: list[int]
    names: list[int]
    in_strings: list[tuple[int, str]]  # With the word that was found.

    @property
    def offsets(self) -> list[int]:
        return sorted([*self.imports, *self.names, *(offset for offset, _ in self.in_strings)])


def find(source: bytes) -> Mentions:
    automaton, words = _automaton()
    found, counts = Mentions([], [], []), dict[bytes, bool]()
    for index, start, end in automaton.find_matches_as_indexes(source.lower(), overlapping=True):
        word = words[index]
        if word == "import":
            if imports.could_be_keyword(source, start):
                found.imports.append(start)
            continue
        if word in on_string:
            found.in_strings.append((start, word))
        name = source[start:end]
        if name not in counts:
            counts[name] = any(owner in source for owner in sought_names().get(name, ()))
        if counts[name] and (whole := _WORD.match(source, start)) and whole.end() == end:
            found.names.append(start)
    return found


@cache
def sought_names() -> dict[bytes, set[bytes]]:
    """The last part of each name that a rule asks for, with the parts before it, of which a file must hold one.

    So `load` counts only in a file that also says `cpp_extension`.
    """
    owners = defaultdict(set)
    for name in (*on_name, *on_attribute, *on_keyword, *on_definition):
        *outer, last = name.encode().split(b".")
        owners[last].add(outer[-1] if outer else b"")
    return dict(owners)


@cache
def _automaton() -> tuple[BytesAhoCorasick, list[str]]:
    words = sorted({"import", *on_string, *(name.decode().lower() for name in sought_names())})
    return BytesAhoCorasick([word.encode() for word in words], implementation=Implementation.DFA), words
