"""Rebuilding only what changed, whatever the build system: a compile's result is kept with all that it read."""

import hashlib
import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from xpuify.files import write_atomically
from xpuify.translate.driver.dependencies import prerequisites
from xpuify.translate.extension.installed import installed_torch


@dataclass(frozen=True)
class Kept:
    """The last result of one command line."""

    folder: Path
    output: Path
    dependencies: Path  # The make rule that the compiler writes.

    def restore(self) -> str | None:
        """Put the result in place, and return what the compiler said; or None if an input has changed."""
        try:
            record = json.loads((self.folder / "record.json").read_bytes())
            if any(_digest(file) != digest for file, digest in record["inputs"].items()):
                return None
            shutil.copyfile(self.folder / "object", self.output)
            shutil.copyfile(self.folder / "dependencies", self.dependencies)
        except FileNotFoundError:
            return None
        return str(record["messages"])

    def store(self, messages: str) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        shutil.copyfile(self.output, self.folder / "object")
        shutil.copyfile(self.dependencies, self.folder / "dependencies")
        # Torch's thousands of headers change only with its version, which is in the folder's name.
        inputs = [file for file in self._inputs() if not file.startswith(str(installed_torch().include))]
        record = {"inputs": {file: _digest(file) for file in inputs}, "messages": messages}
        write_atomically(self.folder / "record.json", json.dumps(record).encode())

    def _inputs(self) -> list[str]:
        words = prerequisites(self.dependencies.read_text(errors="surrogateescape"))
        return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in words]


def _digest(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()
