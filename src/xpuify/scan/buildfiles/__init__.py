"""The readers of CMake, Make, Meson and Bazel files. Each blanks out its prose, and `words` reads the rest."""

import re
from collections.abc import Callable, Iterable

from xpuify.scan.buildfiles import cmake, make, meson
from xpuify.scan.facts import Fact
from xpuify.scan.source import Source

_READERS = {
    re.compile(r"CMakeLists\.txt(?:\.in)?|.*\.cmake(?:\.in)?"): cmake.read,
    re.compile(r"(?:GNU)?[Mm]akefile(?:[.-](?!(?:py|md|txt|rst|PL)$)[\w.-]+)?|.*\.(?:mk|mak|make)"): make.read,
    re.compile(r"meson\.build|BUILD|WORKSPACE|.*\.(?:bazel|bzl|BUILD)"): meson.read,
}


def reader_for(name: str) -> Callable[[Source], Iterable[Fact]] | None:
    return next((read for pattern, read in _READERS.items() if pattern.fullmatch(name)), None)
