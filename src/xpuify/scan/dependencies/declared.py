"""One declared dependency, whatever file or command declares it."""

import re
from collections.abc import Iterator

from xpuify.catalog.packages import Package, Status, by_distribution
from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.scan import providers
from xpuify.scan.dependencies import builds
from xpuify.scan.facts import Edit, Fact, Hit, Requirement
from xpuify.scan.parsing.words import Word
from xpuify.scan.rule import Rule
from xpuify.scan.source import Source

CUDA_ONLY = Rule(
    name="requirement-cuda-only",
    title="Requirement that needs CUDA",
    area=Area.DEPENDENCY,
    risk=Risk.BLOCKER,
    tier=5,
    rung=2,
    route=Route.BOUNDARY,
    why="The package is built for NVIDIA GPUs. Elsewhere it fails to install, or fails when it is called.",
    fix="Install the project with `xpuify install`, which takes each package by its route, or use the alternative.",
    example="flash-attn>=2.5\n",
    example_path="requirements.txt",
)

CONDITIONAL = Rule(
    name="requirement-conditional",
    title="Requirement whose usual build does not use an Intel GPU",
    area=Area.DEPENDENCY,
    risk=Risk.VERSION_SENSITIVE,
    tier=2,
    rung=2,
    route=Route.CONFIGURE,
    why="As it comes from PyPI, the package runs on NVIDIA GPUs or on the CPU.",
    fix="Install its XPU build if it has one, or accept that its work stays on the CPU.",
    example="vllm>=0.11\n",
    example_path="requirements.txt",
)

SUPERFLUOUS = Rule(
    name="requirement-superfluous",
    title="Requirement that XPU torch makes needless",
    area=Area.DEPENDENCY,
    risk=Risk.SAFE,
    tier=2,
    rung=2,
    route=Route.CONFIGURE,
    why="XPU torch brings its own runtime and its own Triton. NVIDIA's `triton` overwrites that Triton's files.",
    fix="Remove it.",
    example="nvidia-cublas-cu12==12.4.5.8\n",
    example_path="requirements.txt",
)

_NAMED = re.compile(
    r"(?P<name>[A-Za-z0-9][\w.-]*)\s*(?:\[(?P<extras>[^\]]*)\])?\s*(?P<version>[(<>=!~][^;]*|@\s*\S+)?\s*(?:;.*)?",
    re.S,
)
_LOCATED = re.compile(
    r"[#&]egg=([\w.-]+)|(?:^|/)([\w.]+)-\d[^/]*\.whl|^git\+[^@#]*?(?:git@[^@#]*?)?/([\w.-]+?)(?:\.git)?/?(?:[@#]|$)"
)
_REPOSITORIES = {
    "flash-attention": "flash-attn",
    "transformerengine": "transformer-engine",
    "deepep": "deep-ep",
    "deepgemm": "deep-gemm",
}
_CUDA_EXTRA = re.compile(r"\b(?:and-)?(?:cuda[\w-]*|cu1\d+|tensorrt)\b")


def requirement(source: Source, word: Word, group: str = "", removal: Edit | None = None) -> Iterator[Fact]:
    """A requirement as pip reads it. `removal` takes it out of its list, where that can be done."""
    yield from builds.wheel_addresses(source, word)
    named = _NAMED.fullmatch(word.text.rstrip())
    if named and not named["name"].endswith(".whl"):
        version = word.group(named, "version") if named["version"] else None
        yield from dependency(word, named["name"], version, group, removal, named["extras"] or "")
    elif located := _LOCATED.search(word.text):
        name = located[located.lastindex or 0]
        yield from dependency(word, _REPOSITORIES.get(name.lower(), name), None, group, removal)
    elif "/" in word.text:
        yield from repository(word, group)


def repository(word: Word, group: str) -> Iterator[Fact]:
    """The address or folder of a repository, if it is a CUDA-only package's."""
    name = word.text.rstrip("/").rpartition("/")[2].removesuffix(".git").lower()
    package = by_distribution(_REPOSITORIES.get(name, name))
    if package and package.status is Status.CUDA_ONLY:
        yield from dependency(word, package.name, None, group, None)


def dependency(
    word: Word, name: str, version: Word | None, group: str, removal: Edit | None, extras: str = ""
) -> Iterator[Fact]:
    """A distribution that `word` names, with its parts already told apart."""
    if client := providers.in_requirement(name, word.start, word.end):
        yield client
    package = by_distribution(name)
    if package:
        yield Requirement(word.start, word.end, package.name, version.text.strip("() ") if version else "", group)
    if version and (build := builds.cuda_build(word, name, version)):
        yield build
    elif package and not _is_native(package):
        yield _hit(word, package, removal)
    elif extra := _CUDA_EXTRA.search(extras):
        note = f"The extra `{extra[0]}` installs CUDA packages. Leave it out, or look for an XPU extra."
        yield Hit(word.start, word.end, CONDITIONAL, f"{name}[{extra[0]}]", note=note)


def is_superfluous(word: Word) -> bool:
    named = _NAMED.fullmatch(word.text)
    package = by_distribution(named["name"]) if named else None
    return package is not None and _is_superfluous(package)


def _is_native(package: Package) -> bool:
    if package.status is Status.CONDITIONAL:
        return package.route is Route.NATIVE and package.name != "triton"
    return package.status is Status.NATIVE


def _is_superfluous(package: Package) -> bool:
    return package.status is Status.RUNTIME_WHEEL or package.name == "triton"


def _hit(word: Word, package: Package, removal: Edit | None) -> Hit:
    start, end, name, advice = word.start, word.end, package.name, package.advice
    if _is_superfluous(package):
        if removal:
            return Hit(start, end, SUPERFLUOUS, name, Handling.PORT, (removal,), advice)
        return Hit(start, end, SUPERFLUOUS, name, Handling.MANUAL if name == "triton" else Handling.NONE, note=advice)
    if package.status is Status.CUDA_ONLY:
        handling = Handling.BUILD if package.route is Route.TRANSLATE else Handling.MANUAL
        return Hit(start, end, CUDA_ONLY, name, handling, note=advice, route=package.route)
    if package.status is Status.OBSOLETE:
        return Hit(start, end, SUPERFLUOUS, name, note=advice)
    return Hit(start, end, CONDITIONAL, name, note=advice, route=package.route)
