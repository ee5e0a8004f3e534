"""Applying edits to text, so that no other byte changes."""

from collections.abc import Iterable

from xpuify.scan.facts import Edit


class Overlap(Exception):
    """Two edits claim the same text."""


def applied(text: bytes, edits: Iterable[Edit]) -> bytes:
    """Equal edits count once, and insertions at one offset keep their order."""
    line_end = "\r\n" if text.count(b"\r\n") * 2 > text.count(b"\n") else "\n"
    pieces, position = [], 0
    for edit in sorted(dict.fromkeys(edits), key=lambda edit: (edit.start, edit.end)):
        if edit.start < position:
            raise Overlap
        new = edit.text.replace("\r\n", "\n").replace("\n", line_end)
        pieces += [text[position : edit.start], new.encode(errors="surrogateescape")]
        position = edit.end
    return b"".join([*pieces, text[position:]])
