"""How the compilers, deep inside a project's build, tell `xpuify build` what they have done."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO, Literal

WORKSPACE = "XPUIFY_BUILD_WORKSPACE"
ALLOW_MISSING = "XPUIFY_ALLOW_MISSING"
FILE = "journal.jsonl"

Outcome = Literal["compiled", "unchanged", "failed"]


@dataclass(frozen=True)
class Compiled:
    source: str
    outcome: Outcome
    seconds: float
    messages: str


def workspace() -> Path | None:
    """None outside `xpuify build`."""
    folder = os.environ.get(WORKSPACE)
    return Path(folder) if folder else None


def record(entry: Compiled) -> None:
    if folder := workspace():
        with (folder / FILE).open("ab", buffering=0) as file:
            file.write(json.dumps(asdict(entry)).encode() + b"\n")


def read_new(file: BinaryIO) -> list[Compiled]:
    """The entries since the last call. One that is half written waits for the next."""
    *lines, rest = file.read().split(b"\n")
    file.seek(-len(rest), os.SEEK_CUR)
    return [Compiled(**json.loads(line)) for line in lines]
