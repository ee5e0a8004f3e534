"""Where the processes of a run write their entries: a file in the memory of the first, gone however that ends."""

import contextlib
import json
import os
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

VARIABLE = "XPUIFY_JOURNAL"


class Entry(NamedTuple):
    kind: str
    subject: str
    detail: str = ""
    file: str = ""
    line: int = 0


class Journal:
    def __init__(self) -> None:
        """Join the run's journal, or start one where that cannot be reached, as on another machine."""
        self.owner = 0
        self._name, _, self._path = os.environ.get(VARIABLE, "").partition(" ")
        if not self._is_reachable():
            self.owner, self._name = os.getpid(), f"xpuify-{os.urandom(8).hex()}"
            self._path = f"/proc/{self.owner}/fd/{os.memfd_create(self._name)}"
            os.environ[VARIABLE] = f"{self._name} {self._path}"

    def add(self, counts: Mapping[Entry, int]) -> None:
        lines = "".join(json.dumps([entry, count]) + "\n" for entry, count in counts.items())
        if lines and self._is_reachable():
            with contextlib.suppress(OSError), open(self._path, "ab", buffering=0) as file:  # noqa: PTH123
                file.write(lines.encode())

    def read(self) -> Counter[Entry]:
        counts = Counter[Entry]()
        if self._is_reachable():
            with open(self._path, "rb") as file:  # noqa: PTH123
                for entry, count in (json.loads(line) for line in file if line.endswith(b"\n")):
                    counts[Entry(*entry)] += count
        return counts

    def _is_reachable(self) -> bool:
        """The name shows that the process id and the descriptor have not gone to something else."""
        try:
            return self._name in os.readlink(self._path)  # noqa: PTH115
        except OSError:
            return False
