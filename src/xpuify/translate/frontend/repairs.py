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
_SHARED = (
    rb"(?:static\s+)?__shared__\s+(?:static\s+)?(?P<type>[^;=]*?[^;=,\s])\s*\b%b\s*(?P<extents>(?:\[[^];]*\]\s*)*);"
)
_UNCONSTRUCTED = (
    rb"typedef \g<type> __type_of_NAME\g<extents>; "
    rb"static __shared__ ::__xpuify::Unconstructed<__type_of_NAME> __storage_of_NAME; "
    rb"static constexpr auto& NAME = __storage_of_NAME.value;"
)

Repair = Callable[[bytes, int, bytes], bytes]  # From a line, an offset in it and clang's message, to the mended line.


def _add_template_keyword(line: bytes, offset: int, message: bytes) -> bytes:
    quoted = re.search(rb"(\w+)'(?: as a dependent template name)?$", message)
    name = quoted[1] if quoted else _name_at(line, offset)
    return re.sub(rb"(\.|->|::)(?=\s*%b\s*<)" % name, rb"\1template ", line) if name else line


def _escape_special_registers(line: bytes, offset: int, _: bytes) -> bytes:
    def escape(text: re.Match[bytes]) -> bytes:
        return _BARE_REGISTER.sub(b"%%", text[0]) if offset in range(*text.span()) else text[0]

    return re.sub(rb'"(?:\\.|[^"\\])*"', escape, line)


def _skip_constructor(line: bytes, offset: int, _: bytes) -> bytes:
    """As nvcc does, since no one thread could run it."""
    name = _name_at(line, offset)
    return re.sub(_SHARED % name, _UNCONSTRUCTED.replace(b"NAME", name), line) if name else line


_REPAIRS: dict[bytes, Repair] = {
    rb"'template' keyword|member function must be called|overloaded function could not": _add_template_keyword,
    rb"invalid % escape in inline assembly": _escape_special_registers,
    rb"initialization is not supported for __shared__": _skip_constructor,
}


def mend(messages: bytes, copies: dict[str, Path]) -> bool:
    """Put mended files into `copies`, by the names of their originals, and say whether any line has changed."""
    files: dict[str, list[bytes]] = {}
    changed: set[tuple[str, int]] = set()  # One repair a line, since it moves what follows. The next try does more.
    for path, number, column, message, repair in _complaints(messages):
        if path not in files:
            files[path] = copies.get(path, Path(path)).read_bytes().splitlines(keepends=True)
        for line in files[path][number - 1 : number]:
            if (path, number) not in changed and (mended := repair(line, column - 1, message)) != line:
                files[path][number - 1] = mended
                changed.add((path, number))
    copies.update({path: _stored(b"".join(files[path])) for path in {path for path, _ in changed}})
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


def _name_at(line: bytes, offset: int) -> bytes:
    return next((word[0] for word in re.finditer(rb"\w+", line) if offset in range(*word.span())), b"")


def _stored(text: bytes) -> Path:
    return cache.entry("mended", cache.key(text), lambda folder: (folder / "source").write_bytes(text)) / "source"
