"""How a project is run and built, as far as its files say."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from xpuify.assess.graph import Graph
from xpuify.assess.kernels import is_extension
from xpuify.assess.layout import is_aside
from xpuify.catalog.terms import Area
from xpuify.scan.facts import EntryPoint
from xpuify.scan.findings import Inventory
from xpuify.scan.secrets import masked
from xpuify.scan.source import as_utf8, for_reading

_README_BYTES = 1 << 20
_COMMAND = re.compile(r"^[ \t]*(?:[$>] +)?(?:\w+=\S* +)*python[\d.]* +(?:-u +)?(\S+\.py\b(?:.*\\\r?\n)*.*)", re.M)
# Up to a comment, a redirection or the next command, where those are not quoted.
_OWN_WORDS = re.compile(r"""(?:'[^']*'|"(?:[^"\\]|\\.)*+"|\\.|(?!\s(?:#|\d>))[^|&;>])*+""")
# What the reader is to fill in, or what only a shell would expand.
_PLACEHOLDER = re.compile(r"[<$`{}\[\]*…]|\.\.\.|(?i:path.to|your[_-])|[ =](~|[A-Z]+_[A-Z_]+(?!\S))|\\$")


@dataclass(frozen=True)
class Usage:
    program: tuple[str, ...]  # The likeliest script or notebook to try, then its arguments. Empty if there is none.
    remark: str  # On the arguments.
    recording: str  # A name for a folder that the project does not use.
    is_extension: bool


class Command(NamedTuple):
    words: tuple[str, ...]
    has_gaps: bool = False


def documented_commands(root: Path) -> list[Command]:
    """The README's `python SCRIPT ARGS` lines. Those with a gap to fill in come last, as their script alone."""
    readmes = [path for path in sorted(root.iterdir()) if path.stem.lower() == "readme"]
    for path in readmes:
        if path.is_file() and not path.is_symlink() and path.stat().st_size <= _README_BYTES:
            return list(_commands(for_reading(as_utf8(path.read_bytes())).decode(errors="replace")))
    return []


def _commands(text: str) -> Iterator[Command]:
    with_gaps = []
    for match in _COMMAND.finditer(text):
        own = _OWN_WORDS.match(re.sub(r"\\\r?\n", " ", match[1]))
        try:
            script, *arguments = shlex.split(own[0] if own else "")
        except ValueError:
            continue
        if arguments in (["-h"], ["--help"]):
            continue
        line = " ".join(["", *arguments])
        if line.isprintable() and masked(line) == line and not _PLACEHOLDER.search(line):
            yield Command((script.removeprefix("./"), *arguments))
        else:
            with_gaps.append(Command((script.removeprefix("./"),), has_gaps=True))
    yield from with_gaps


def usage(inventory: Inventory, graph: Graph, commands: list[Command]) -> Usage:
    is_taken = any(path.startswith("reference/") and not path.endswith(".json") for path in inventory.files)
    recording = "xpuify-reference" if is_taken else "reference"
    return Usage(*_program(inventory, graph, commands), recording, is_extension(inventory))


def _program(inventory: Inventory, graph: Graph, commands: list[Command]) -> tuple[tuple[str, ...], str]:
    with_cuda = {each.path for each in inventory.findings if each.rule.area == Area.FRAMEWORK}

    @cache
    def reaches_cuda(script: str) -> bool:
        """Unlike one that only fetches data."""
        return script != "setup.py" and not with_cuda.isdisjoint(graph.reached_from(script))

    documented = sorted(commands, key=lambda command: is_aside(command.words[0]))
    if command := next((each for each in documented if reaches_cuda(each.words[0])), None):
        if command.has_gaps:
            return command.words, "Add your own arguments, as the README shows."
        return command.words, "The arguments are the README's." if command.words[1:] else ""
    mains = {each.path for each in inventory.of(EntryPoint) if not each.fact.module}
    scripts = [path for path in chain(*graph.entry_points) if path.endswith(".py") and not path.endswith("__.py")]
    scripts = [path for path in scripts if "/" not in path or (path in mains and path.count("/") == 1)]
    scripts.sort(key=lambda path: (path not in mains, "train" not in path, "main" not in path, path))
    notebooks = sorted((path for path in with_cuda if path.endswith(".ipynb")), key=lambda path: (is_aside(path), path))
    examples = sorted((path for path in mains if "/" not in path), key=lambda path: (is_aside(path), path))
    likeliest = chain(filter(reaches_cuda, scripts), notebooks, filter(reaches_cuda, examples), scripts)
    return tuple(islice(likeliest, 1)), ""
