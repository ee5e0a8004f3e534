"""The few files of a project that are read again, for what they say of how it is used."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from xpuify.scan.source import as_utf8, for_reading

_LARGEST = 1 << 20


@dataclass(frozen=True)
class Texts:
    root: Path
    is_one_file: bool  # The rest of the folder is then no part of the project.

    def has(self, path: str) -> bool:
        return os.path.lexists(self.root / path)

    def of(self, path: str) -> str:
        """Empty for what is absent, unreadable, a link or very large."""
        file = self.root / path
        try:
            is_plain = file.is_file() and not file.is_symlink() and file.stat().st_size <= _LARGEST
            return for_reading(as_utf8(file.read_bytes())).decode(errors="replace") if is_plain else ""
        except OSError:
            return ""

    @cached_property
    def readme(self) -> str:
        names = [] if self.is_one_file else [path.name for path in self.root.iterdir() if path.stem.lower() == "readme"]
        return next(filter(None, map(self.of, sorted(names))), "")
