"""What `importlib.metadata` is told about a substitute."""

import os
from importlib.metadata import Distribution
from pathlib import Path

from xpuify.catalog.substitutes import Substitute


class PresentedDistribution(Distribution):
    def __init__(self, substitute: Substitute, root: Path) -> None:
        self._root = root
        self._texts = {
            "METADATA": (
                f"Metadata-Version: 2.1\nName: {substitute.name}\nVersion: {substitute.version}\n"
                f"Summary: xpuify's substitute. {substitute.note}\n"
            ),
            "top_level.txt": "\n".join(substitute.imports),
            "INSTALLER": "xpuify",
        }

    def read_text(self, filename: str) -> str | None:
        return self._texts.get(filename)

    def locate_file(self, path: str | os.PathLike[str]) -> Path:
        return self._root / path
