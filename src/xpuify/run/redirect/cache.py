"""Redirected code, kept by content in xpuify's own cache. Nothing is written beside the source."""

import contextlib
import marshal
import os
import sys
from ast import PyCF_ALLOW_TOP_LEVEL_AWAIT
from functools import cache as once
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from types import CodeType

from xpuify import cache
from xpuify.files import write_atomically
from xpuify.run import ledger
from xpuify.run.ledger.journal import Entry
from xpuify.run.redirect import built

_RULES = ("scan/python", "scan/python/rules", "port", "catalog/data", "run/redirect", "run/standin")

# By path, for TorchScript and Triton, which compile source and not bytecode. Empty where that is unchanged.
edited_sources: dict[str, str] = {}


def redirected(source: bytes, path: str) -> CodeType | None:
    """The code to run in place of this source, or None if it needs no change, or is not valid Python."""
    entry = _entry(cache.key(_rules_version(), path, source, *sorted(built.modules())))
    try:
        code, edited, notes = marshal.loads(entry.read_bytes() if entry else b"")
    except (OSError, EOFError, ValueError, TypeError):
        from xpuify.run.redirect.rewrite import compiled

        code, edited, notes = result = compiled(source, path)
        with contextlib.suppress(OSError):
            if entry:
                write_atomically(entry, marshal.dumps(result))
    serve(path, edited, [Entry(*note) for note in notes])
    return code if isinstance(code, CodeType) else None


def flags_for(path: str) -> int:
    """For `compile`. A notebook's cells may `await`."""
    return PyCF_ALLOW_TOP_LEVEL_AWAIT if path.endswith(".ipynb") else 0


def serve(path: str, edited: str, notes: list[Entry]) -> None:
    """Record that a file's redirected code is about to run."""
    edited_sources[path] = edited
    ledger.add(notes)


def edited_lines(path: str, first: int, lines: list[str]) -> list[str]:
    """The same lines of the edited source."""
    text = edited_sources.get(path)
    return [f"{line}\n" for line in text.split("\n")[first - 1 :][: len(lines)]] if text else lines


def _entry(name: str) -> Path | None:
    folder = _folder()
    return folder and folder / name


@once
def _folder() -> Path | None:
    """None where the cache cannot be written, which only costs time."""
    try:
        folder = cache.directory() / "redirect"
        folder.mkdir(exist_ok=True)
    except OSError:
        return None
    return folder


@once
def _rules_version() -> str:
    root = Path(cache.__file__).parents[1]
    files = (each for folder in _RULES for each in os.scandir(root / folder) if each.is_file())
    stamps = sorted(f"{each.name} {each.stat().st_size} {each.stat().st_mtime_ns}" for each in files)
    return cache.key(MAGIC_NUMBER, str(sys.flags.optimize), *stamps)
