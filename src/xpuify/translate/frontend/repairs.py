"""Code that nvcc accepts and clang does not. Where clang names such a line, it is given a mended copy of the file.

The copy keeps its name and line numbers, and the user's file is never touched.
"""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from xpuify import cache

_DIAGNOSTIC = re.compile(rb"^(.+?):(\d+):(\d+): (error|note): (.*)", re.MULTILINE)
_BARE_REGISTER = re.compile(rb"(?<!%)%(?=[a-zA-Z_](?!\d))")
_SHARED = rb"(?:static +)?__shared__(?: +static\b)?(?P<type>(?:(?!__shared__)[^;=#])*?[^;=,\s]\s*)"
_SHARED += rb"\b%b(?P<extents>(?:\s*\[[^];]*\])* *);"
_UNCONSTRUCTED = (
    rb"typedef\g<type>__type_of_NAME\g<extents>; "
    rb"static __shared__ ::__xpuify::Unconstructed<__type_of_NAME> __storage_of_NAME "
    rb"__attribute__((aligned(__alignof__(__type_of_NAME)))); "  # A template's argument loses its __align__.
    rb"static constexpr auto& NAME = __storage_of_NAME.value;"
)

Repair = Callable[[bytes, int, bytes], bytes]  # From a file, an offset in it and clang's message, to the mended file.


def _add_template_keyword(text: bytes, offset: int, message: bytes) -> bytes:
    quoted = re.search(rb"(\w+)'(?: as a dependent template name)?$", message)
    before_name = re.compile(rb"(\.|->|::)(?=\s*%b\s*<)" % (quoted[1] if quoted else _name_at(text, offset)))
    return _edit(text, offset, rb".+", lambda line: before_name.sub(rb"\1template ", line[0]))


def _escape_special_registers(text: bytes, offset: int, _: bytes) -> bytes:
    return _edit(text, offset, rb'"(?:\\.|[^"\\\n])*"', lambda string: _BARE_REGISTER.sub(b"%%", string[0]))


def _skip_constructor(text: bytes, offset: int, _: bytes) -> bytes:
    """As nvcc does, since no one thread could run it."""
    name = _name_at(text, offset)
    return _edit(text, offset, _SHARED % name, lambda found: found.expand(_UNCONSTRUCTED.replace(b"NAME", name)))


_REPAIRS: dict[bytes, Repair] = {
    rb"'template' keyword|member function must be called|overloaded function could not": _add_template_keyword,
    rb"invalid % escape in inline assembly": _escape_special_registers,
    rb"initialization is not supported for __shared__": _skip_constructor,
}


def mend(messages: bytes, copies: dict[str, Path]) -> bool:
    """Put mended files into `copies`, by the names of their originals, and say whether any line has changed."""
    texts: dict[str, bytes] = {}
    changed: set[tuple[str, int]] = set()  # One repair a line, since it moves what follows. The next try does more.
    for path, line, column, message, repair in _complaints(messages):
        text = texts.get(path) or copies.get(path, Path(path)).read_bytes()
        offset = sum(map(len, text.splitlines(keepends=True)[: line - 1])) + column - 1
        if (path, line) not in changed and (mended := repair(text, offset, message)) != text:
            texts[path] = mended
            changed.add((path, line))
    copies.update({path: _stored(text) for path, text in texts.items()})
    return bool(changed)


def _complaints(messages: bytes) -> Iterator[tuple[str, int, int, bytes, Repair]]:
    """Each place that an error with a repair names: its own, and those of the macros that it came through."""
    error, repair = b"", None
    for path, line, column, kind, message in _DIAGNOSTIC.findall(messages):
        if kind == b"error":
            error, repair = message, next((it for pattern, it in _REPAIRS.items() if re.search(pattern, message)), None)
        is_its_place = kind == b"error" or message.startswith(b"expanded from")
        if repair and is_its_place and Path(os.fsdecode(path)).is_file():
            yield os.fsdecode(path), int(line), int(column), error, repair


def _match_at(text: bytes, offset: int, pattern: bytes) -> re.Match[bytes] | None:
    return next((each for each in re.finditer(pattern, text) if offset in range(*each.span())), None)


def _name_at(text: bytes, offset: int) -> bytes:
    name = _match_at(text, offset, rb"\w+")
    return name[0] if name else b"(?!)"  # As a pattern, this matches nothing.


def _edit(text: bytes, offset: int, pattern: bytes, change: Callable[[re.Match[bytes]], bytes]) -> bytes:
    found = _match_at(text, offset, pattern)
    return text[: found.start()] + change(found) + text[found.end() :] if found else text


def _stored(text: bytes) -> Path:
    return cache.entry("mended", cache.key(text), lambda folder: (folder / "source").write_bytes(text)) / "source"
