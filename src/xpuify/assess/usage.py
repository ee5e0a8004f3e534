"""How a project is installed, built, run and served, as far as its files say."""

import re
from dataclasses import dataclass

from xpuify.assess.graph import Graph
from xpuify.assess.kernels import is_extension
from xpuify.assess.layout import is_aside
from xpuify.assess.program import Program, likeliest
from xpuify.assess.serving import Serving, serving
from xpuify.assess.texts import Texts
from xpuify.catalog.terms import Area
from xpuify.scan.findings import Inventory

_USUAL_LISTS = {"requirements.txt", "pyproject.toml", "setup.py", "setup.cfg", "PKG-INFO"}
_SWITCH = r"(?!\w*(?:NO|DISABLE|WITHOUT|SKIP)_)(?:\w+_)?(?:CUDA|GPU)"
_OFF_IN_CMAKE = re.compile(
    rf"""^[ \t]*(?i:option)\s*\(\s*({_SWITCH})\s+"[^"]*"\s*+(?i:off|false|0)?\s*\)""", re.M | re.A
)
_OFF_IN_MAKE = re.compile(rf"^({_SWITCH})[ \t]*[?:]?=[ \t]*(0|no|false)[ \t]*(?:#|\r?$)", re.M | re.A)
_ON = {"0": "1", "no": "yes", "false": "true"}
_MAIN = re.compile(r"^[ \t]*int\s+main\s*\(", re.M)


@dataclass(frozen=True)
class Build:
    """Of a CUDA program that is no Python package."""

    tool: str  # "cmake", "make" or "cc".
    arguments: tuple[str, ...]  # The switches that turn CUDA on, or the file to compile.


@dataclass(frozen=True)
class Usage:
    requirements: str | None  # What `xpuify install` can read: a file, or "" for the folder's usual ones.
    is_extension: bool
    build: Build | None
    program: Program | None
    recording: str  # A name for a folder that the project does not use.
    serving: Serving | None


def usage(inventory: Inventory, graph: Graph, texts: Texts) -> Usage:
    program = likeliest(inventory, graph, texts)
    recording = f"{program.command.folder if program else ''}reference"
    is_taken = texts.has(recording) and not texts.has(f"{recording}/recording.json")
    return Usage(
        requirements=_requirements(inventory, texts),
        is_extension=is_extension(inventory),
        build=_build(inventory, texts),
        program=program,
        recording="xpuify-reference" if is_taken else "reference",
        serving=serving(inventory.findings, texts),
    )


def _requirements(inventory: Inventory, texts: Texts) -> str | None:
    paths = {each.path for each in inventory.findings if each.rule.area == Area.DEPENDENCY}
    lists = _nearest_first({path for path in paths if path.endswith(".txt") and not path.endswith("CMakeLists.txt")})
    if not texts.is_one_file and (paths & _USUAL_LISTS or (not lists and _lists_requirements(texts))):
        return ""
    return lists[0] if lists else None


def _lists_requirements(texts: Texts) -> bool:
    declarations = (texts.of(name) for name in sorted(_USUAL_LISTS))
    declares = re.compile(r"^dependencies *=|poetry\.dependencies|install_requires *=|^Requires-Dist", re.M).search
    return bool(texts.of("requirements.txt").strip()) or any(map(declares, declarations))


def _build(inventory: Inventory, texts: Texts) -> Build | None:
    paths = {each.path for each in inventory.findings}
    if "CMakeLists.txt" in paths:
        return Build("cmake", tuple(f"-D{name}=ON" for name in _OFF_IN_CMAKE.findall(texts.of("CMakeLists.txt"))))
    if makefile := next((name for name in ("GNUmakefile", "makefile", "Makefile") if name in paths), None):
        return Build("make", tuple(f"{name}={_ON[off]}" for name, off in _OFF_IN_MAKE.findall(texts.of(makefile))))
    sources = _nearest_first({path for path in paths if path.endswith(".cu")})
    if program := next((path for path in sources if _MAIN.search(texts.of(path))), None):
        return Build("cc", (program,))
    return None


def _nearest_first(paths: set[str]) -> list[str]:
    return sorted(paths, key=lambda path: (is_aside(path), path.count("/"), path))
