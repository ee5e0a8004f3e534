"""Readers."""

from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from xpuify.scan.facts import Fact
from xpuify.scan.source import Source


def reader_for(path: PurePosixPath, head: bytes) -> Callable[[Source], Iterable[Fact]] | None:
    return None


def requirement(source: Source, start: int, end: int, group: str = "") -> Iterable[Fact]:
    return ()
