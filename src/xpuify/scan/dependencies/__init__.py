"""What a project asks to have installed."""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from xpuify.scan.dependencies import declared, lists, locks, projects
from xpuify.scan.facts import Fact
from xpuify.scan.parsing.words import Word, masked
from xpuify.scan.source import Source

_REQUIREMENTS = re.compile(r"requirements?|constraints|(?<![a-z])reqs(?![a-z])")


def reader_for(path: PurePosixPath, head: bytes) -> Callable[[Source], Iterable[Fact]] | None:
    name, suffix = path.name, path.suffix.lower()
    if name in locks.NAMES:
        return locks.read
    if name in ("Pipfile", "pixi.toml") or (name.startswith("pyproject") and suffix == ".toml"):
        return projects.read
    if name == "METADATA" and path.parent.suffix == ".dist-info":
        return lists.read_metadata
    if name == "setup.cfg":
        return lists.read_setup_cfg
    if suffix in (".yml", ".yaml"):
        return lists.read_conda
    if suffix in (".txt", ".in", ".pip", ".lock") and _REQUIREMENTS.search(f"{path.parent.name}/{name}".lower()):
        return lists.read_requirements
    return None


def requirement(source: Source, start: int, end: int, group: str = "") -> Iterable[Fact]:
    """The facts about one requirement string, which lies at start:end."""
    return declared.requirement(source, Word(start, masked(source.text[start:end])), group)
