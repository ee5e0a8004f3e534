"""Giving the nodes of an edited file their original columns, so that a traceback's carets mark the user's text."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from xpuify.scan.facts import Edit
from xpuify.scan.source import Source


def position(source: Source, offset: int) -> tuple[int, int]:
    """The line and the column, as `ast` counts them."""
    return source.line_at(offset), offset - source.text.rfind(b"\n", 0, offset) - 1


def restore(tree: ast.Module, original: Source, edits: Iterable[Edit]) -> None:
    by_line: defaultdict[int, list[tuple[int, int, int]]] = defaultdict(list)
    for edit in sorted(set(edits)):
        line, column = position(original, edit.start)
        by_line[line].append((column, edit.end - edit.start, len(edit.text.encode())))

    def restored(line: int, column: int) -> int:
        for start, old_length, new_length in by_line.get(line, ()):
            if column <= start:
                break
            column = max(start, column - new_length + old_length)
        return column

    for node in ast.walk(tree) if by_line else ():
        place = vars(node)
        if "lineno" in place and "end_lineno" in place:
            place["col_offset"] = restored(place["lineno"], place["col_offset"])
            place["end_col_offset"] = restored(place["end_lineno"], place["end_col_offset"])
