"""How a project is run and built, as far as its files say."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, takewhile
from pathlib import Path

from xpuify.assess.graph import Graph
from xpuify.assess.layout import is_aside
from xpuify.catalog.terms import Area
from xpuify.scan.facts import EntryPoint
from xpuify.scan.findings import Inventory
from xpuify.scan.secrets import masked
from xpuify.scan.source import as_utf8, for_reading

_README_BYTES = 1 << 20
_COMMAND = re.compile(r"^[ \t]*(?:[$>] +)?(?:\w+=\S* +)*python[\d.]* +(?:-u +)?(\S+\.py\b(?:.*\\\r?\n)*.*)", re.M)
_SHELL_OPERATOR = re.compile(r"\d?>>?(&\d|[\w./]*)|[|&;]+")
_PLACEHOLDER = re.compile(r"[<>$`{}\[\]*]|\.\.\.|path/to|\\$")


@dataclass(frozen=True)
class Usage:
    program: tuple[str, ...]  # The likeliest script or notebook to try, then its arguments. Empty if there is none.
    is_documented: bool  # Whether those are the README's words.


def documented_commands(root: Path) -> list[tuple[str, ...]]:
    """The README's `python SCRIPT ARGS` lines. Those with a gap to fill in come last, as their script alone."""
    readmes = [path for path in sorted(root.iterdir()) if path.stem.lower() == "readme"]
    for path in readmes:
        if path.is_file() and not path.is_symlink() and path.stat().st_size <= _README_BYTES:
            return list(_commands(for_reading(as_utf8(path.read_bytes())).decode(errors="replace")))
    return []


def _commands(text: str) -> Iterator[tuple[str, ...]]:
    with_gaps = []
    for match in _COMMAND.finditer(text):
        try:
            words = shlex.split(re.sub(r"\\\r?\n", " ", match[1]), comments=True)
        except ValueError:
            continue
        script, *arguments = [*takewhile(lambda word: not _SHELL_OPERATOR.fullmatch(word), words)] or [""]
        line = " ".join(arguments)
        if line.isprintable() and masked(line) == line and not _PLACEHOLDER.search(line):
            yield (script.removeprefix("./"), *arguments)
        else:
            with_gaps.append((script.removeprefix("./"),))
    yield from with_gaps


def usage(inventory: Inventory, graph: Graph, commands: list[tuple[str, ...]]) -> Usage:
    with_cuda = {each.path for each in inventory.findings if each.rule.area == Area.FRAMEWORK}

    @cache
    def reaches_cuda(script: str) -> bool:
        """Unlike one that only fetches data."""
        return script != "setup.py" and not with_cuda.isdisjoint(graph.reached_from(script))

    documented = sorted(commands, key=lambda command: is_aside(command[0]))
    if command := next((each for each in documented if reaches_cuda(each[0])), None):
        return Usage(command, True)
    mains = {each.path for each in inventory.of(EntryPoint) if not each.fact.module}
    scripts = [path for path in chain(*graph.entry_points) if path.endswith(".py") and not path.endswith("__.py")]
    scripts = [path for path in scripts if "/" not in path or (path in mains and path.count("/") == 1)]
    scripts.sort(key=lambda path: (path not in mains, "train" not in path, "main" not in path, path))
    notebooks = sorted((path for path in with_cuda if path.endswith(".ipynb")), key=lambda path: (is_aside(path), path))
    return Usage(tuple(islice(chain(filter(reaches_cuda, scripts), notebooks, scripts), 1)), False)
