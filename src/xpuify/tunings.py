"""The store of what `xpuify tune` chose. It is the user's data, and so is kept apart from the cache.

The file's first line is `xpuify-tunings 1 CRC`, with the CRC-32 of the rest. Each other line is a `Tuning`, with tabs
between its fields and `-` for an empty one. The CUDA runtime reads it too. Built programs carry their own runtime, so
a later format must take another file name.
"""

import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from xpuify.files import write_atomically

_HEADER = b"xpuify-tunings 1 %d"
ROUTED_MODULES = ("causal_conv1d.cpp_functions", "selective_scan_cuda")  # Those that ops/routes.py knows.


class Tuning(NamedTuple):
    kind: str  # kernel or operation.
    device: str
    software: str  # The driver, and whatever else decides how the code is compiled.
    name: str
    code: str  # A kernel's checksum, or the passes of an operation that were timed.
    shape: str
    speedup: str
    choice: str = ""  # Words such as width=16. With none, the default was the best.
    specialised_choice: str = ""
    facts: str = ""  # While they hold, a kernel is specialised from its first launch.

    @property
    def key(self) -> tuple[str, ...]:
        return self[:6]


def path() -> Path:
    """By the same rule as the runtime's."""
    usual = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "xpuify")
    return Path(os.environ.get("XPUIFY_DATA_DIR") or usual).absolute() / "tunings-1.tsv"


def load() -> list[Tuning]:
    try:
        return _read()
    except ValueError:
        tell(f"{path()} is damaged or of another format, so it is set aside. `xpuify tune` starts a new one")
    except OSError as error:
        tell(f"cannot read {path()} ({error.strerror}), so nothing runs tuned")
    return []


def in_use() -> list[Tuning]:
    return [] if os.environ.get("XPUIFY_TUNED") == "0" else load()


def update(new: Iterable[Tuning] = (), forget: Callable[[Tuning], bool] = lambda tuning: False) -> None:
    """Other writers wait their turn, and readers see the old file or the new."""
    from filelock import FileLock  # Slow to import, and readers never need it.

    path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path().with_suffix(".lock")):
        try:
            before = _read()
        except ValueError:
            before, aside = [], path().rename(path().with_suffix(f".damaged-{os.urandom(4).hex()}"))
            tell(f"{path()} was damaged or of another format, and is set aside as {aside.name}")
        after = list({each.key: each for each in [*(each for each in before if not forget(each)), *new]}.values())
        if after != before:
            rows = "".join("\t".join(map(_cell, each)) + "\n" for each in after).encode()
            write_atomically(path().resolve(), _HEADER % zlib.crc32(rows) + b"\n" + rows)


@cache
def tell(message: str) -> None:
    print(f"xpuify: {message}", file=sys.stderr)


def _cell(text: str) -> str:
    """Runs of spaces stay: some processors' names have them, and a name must match to the letter."""
    return re.sub(r"\s", " ", text) or "-"


def _read() -> list[Tuning]:
    try:
        header, _, rows = path().read_bytes().partition(b"\n")
    except FileNotFoundError:
        return []
    table = [["" if cell == "-" else cell for cell in row.split("\t")] for row in rows.decode().splitlines()]
    if header != _HEADER % zlib.crc32(rows) or any(len(cells) != len(Tuning._fields) for cells in table):
        raise ValueError(header)
    return [Tuning(*cells) for cells in table]
