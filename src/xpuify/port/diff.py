"""A plan as `git apply` takes it."""

import os
import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from xpuify.port.plan import Change, Plan
from xpuify.scan import git

_CONTEXT_LINES = 3


def diff(plan: Plan) -> bytes:
    """The changes as one patch, with paths from the top of the repository."""
    prefix = git.prefix(plan.root)
    return b"".join(unified(change, prefix) for change in plan.changes)


def unified(change: Change, prefix: str = "") -> bytes:
    old, new = (_quoted(f"{side}/{prefix}{change.path}") for side in "ab")
    header = b"diff --git %b %b\n" % (old, new)
    if change.before is None:
        header += b"new file mode 100%o\n" % (0o755 if change.mode & 0o100 else 0o644)
        old = b"/dev/null"
    return b"".join([header, b"--- %b\n+++ %b\n" % (old, new), *_hunks(change.before or b"", change.after)])


def _hunks(before: bytes, after: bytes) -> Iterator[bytes]:
    from rapidfuzz.distance import Levenshtein  # Slow to import, and an assessment needs no diff.

    old, new = (re.findall(rb"[^\n]*\n|[^\n]+", text) for text in (before, after))
    # difflib groups the changes, but would take longer to find them than the whole scan does.
    matcher = SequenceMatcher[str]()
    matcher.opcodes = Levenshtein.opcodes(old, new, score_hint=64).as_list()  # type: ignore[attr-defined]
    for group in matcher.get_grouped_opcodes(_CONTEXT_LINES):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield b"@@ -%b +%b @@\n" % (_range(old_start, old_end), _range(new_start, new_end))
        for kind, old_from, old_to, new_from, new_to in group:
            yield from _marked(b" " if kind == "equal" else b"-", old[old_from:old_to])
            yield from _marked(b"+", [] if kind == "equal" else new[new_from:new_to])


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + (end > start), end - start)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    return (mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n") for line in lines)


def _quoted(path: str) -> bytes:
    name = os.fsencode(path)
    if re.fullmatch(rb"[\w./+@=,-]+", name):
        return name
    return b'"%b"' % re.sub(rb'[^ -~]|["\\]', lambda odd: b"\\%03o" % ord(odd[0]), name)
