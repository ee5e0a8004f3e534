"""Jupyter notebooks. The code cells are read as one Python file, and every offset is mapped back into the JSON."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from xpuify.scan import cuda, python
from xpuify.scan.facts import Cell, Fact, Hit, ProviderUse, moved, unedited
from xpuify.scan.launch import shell
from xpuify.scan.python import outline
from xpuify.scan.source import Source, Style, Unreadable

_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_SOURCE = re.compile(rb'"(?:source|input)"\s*:\s*(%b|\[(?:\s*%b\s*,?)*+\s*\])' % (_STRING, _STRING))
_PIECE = re.compile(rb"[^\\]+|\\u[dD][89abAB]..\\u....|\\u....|\\.")
_LINE_MAGIC = re.compile(
    rb"^[ \t]*(?P<magic>(?:[\w, ]+= *)?(?:!+|%+(?=[a-z])|\?)|(?=pip3? install ))"
    rb"(?P<command>(?:.*\\\r?\n)*.*)|^[\w.]+\?+\r?$",
    re.MULTILINE,
)
_TIMED = re.compile(rb"(?:time|timeit|prun|memit)(?: +-\w *\d*)* +")
_CELL_MAGIC = re.compile(rb"\s*%%(\w+)([^\n]*)")
_PYTHON_MAGICS = (b"time", b"timeit", b"capture", b"prun", b"python", b"python3")


@dataclass
class _Code:
    """The code cells, one after another, and where each piece of them lies in the file."""

    text: bytearray = field(default_factory=bytearray)
    offsets: list[int] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    cells: list[tuple[int, int]] = field(default_factory=list)

    def add_cell(self, saved: bytes, start: int, end: int) -> None:
        first = len(self.text)
        for string in re.compile(_STRING).finditer(saved, start, end):
            for piece in _PIECE.finditer(saved, string.start() + 1, string.end() - 1):
                escaped = piece[0].startswith(b"\\")
                self._add(
                    json.loads(b'"%b"' % piece[0]).encode(errors="replace") if escaped else piece[0], piece.start()
                )
            end = string.end() - 1
        self.cells.append((first, len(self.text)))
        self._add(b"\n", end)

    def _add(self, piece: bytes, place: int) -> None:
        self.offsets.append(len(self.text))
        self.places.append(place)
        self.text += piece

    def place(self, offset: int) -> int:
        index = bisect_right(self.offsets, offset) - 1
        return self.places[index] + offset - self.offsets[index]

    def in_one_cell(self, start: int, end: int) -> bool:
        return end <= self.cells[bisect_right(self.cells, (start, len(self.text))) - 1][1]


def read(source: Source) -> Iterator[Fact]:
    code, cells = _Code(), _cells(source)
    for cell in _located(source, cells):
        yield cell
        code.add_cell(source.text, cell.start, cell.end)

    between_lines = re.search(rb'"source"\s*:\s*\[(\r?\n[ \t]*)"', source.text)
    line_break = '\\n",\n' + between_lines[1].decode().lstrip("\r\n") + '"' if between_lines else "\\n"
    if any(isinstance(lines, str) for _, lines in cells):
        line_break = "\\n"

    def quoted(text: str) -> str:
        return line_break.join(json.dumps(line, ensure_ascii=False)[1:-1] for line in text.split("\n"))

    for fact in _read_cells(source, code):
        edits = fact.edits if isinstance(fact, Hit | ProviderUse) else ()
        if not all(code.in_one_cell(edit.start, edit.end) for edit in edits):
            fact = (
                replace(fact, edits=()) if isinstance(fact, Hit) and fact.rule.name == "cuda-import" else unedited(fact)
            )
        yield moved(fact, code.place, quoted)


def code_cells(source: Source) -> Iterator[tuple[int, str]]:
    """The text of each, with the line of the file on which it starts."""
    cells = _cells(source)
    for cell in _located(source, cells):
        if text := "".join(cells[cell.number - 1][1]):
            yield source.line_at(source.text.index(b'"', cell.start)), text


def _located(source: Source, cells: list[tuple[str, Any]]) -> Iterator[Cell]:
    stored = _SOURCE.finditer(source.text)
    for number, (kind, lines) in enumerate(cells, 1):
        match = next((each for each in stored if json.loads(each[1].decode(errors="replace")) == lines), None)
        if match is None:
            raise Unreadable(f"cell {number} holds no source text")
        if kind == "code":
            yield Cell(*match.span(1), number)


def _cells(source: Source) -> list[tuple[str, Any]]:
    try:
        notebook = json.loads(source.slice(0, len(source.text)))
        sheets = notebook.get("worksheets", [notebook])
        cells = [cell for sheet in sheets for cell in sheet["cells"]]
        return [(cell["cell_type"], cell["input"] if "input" in cell else cell["source"]) for cell in cells]
    except json.JSONDecodeError as error:
        raise Unreadable(f"not a notebook: invalid JSON at line {error.lineno}") from None
    except (AttributeError, KeyError, TypeError):
        raise Unreadable("not a notebook: it has no list of cells, each with a type and a source") from None


def _read_cells(source: Source, code: _Code) -> Iterator[Fact]:
    """Whatever is not Python goes to its own reader, and is blanked so that offsets hold."""
    plain = code.text.copy()

    def read_apart(reader: Callable[[Source], Iterable[Fact]], start: int, end: int) -> Iterator[Fact]:
        for fact in reader(replace(source, text=bytes(code.text[start:end]))):
            fact = moved(fact, lambda offset: start + offset)
            yield fact if source.context.style == Style.XPU else unedited(fact)

    def blank(start: int, end: int, filler: bytes = b"") -> None:
        plain[start:end] = filler[: end - start].ljust(end - start)

    for start, end in code.cells:
        if (magic := _CELL_MAGIC.match(code.text, start, end)) and magic[1] not in _PYTHON_MAGICS:
            blank(start, end)
            if reader := _reader_for(bytes(magic[1]), bytes(magic[2]).strip()):
                yield from read_apart(reader, magic.end(), end)
            continue
        for line in _LINE_MAGIC.finditer(code.text, start, end):
            if line["magic"] is None:
                blank(*line.span())
            elif timed := _TIMED.match(code.text, *line.span("command")):
                blank(line.start("magic"), timed.end(), b"0;")
            elif not _continues_expression(bytes(plain[start : line.start()])):
                blank(line.start("magic"), line.end(), b"0")
                yield from read_apart(shell.read, *line.span("command"))
        if outline.parse(cell := bytes(plain[start:end])).root_node.has_error:
            # A cell left half written must not take the others with it.
            blank(start, end)
            yield from (moved(unedited(fact), start.__add__) for fact in _read_broken(replace(source, text=cell)))
    yield from python.read(replace(source, text=bytes(plain)))


def _continues_expression(before: bytes) -> bool:
    return outline.parse(before + b"\n").root_node.has_error and before.count(b"(") > before.count(b")")


def _read_broken(cell: Source) -> Iterator[Fact]:
    try:
        yield from python.read(cell)
    except Unreadable:
        return  # Such a cell never ran, so it is no part of the program.


def _reader_for(magic: bytes, arguments: bytes) -> Callable[[Source], Iterable[Fact]] | None:
    if magic in (b"bash", b"sh", b"shell", b"script") or arguments.endswith(b".sh"):
        return shell.read
    if magic in (b"cu", b"cuda", b"cuda_group_save") or arguments.endswith((b".cu", b".cuh", b".cpp", b".h")):
        return cuda.read
    return python.read if arguments.endswith(b".py") else None
