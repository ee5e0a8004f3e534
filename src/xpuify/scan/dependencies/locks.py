"""Lock files. They list every package that any extra might need, so each gives one finding."""

import re
from collections.abc import Iterator

from xpuify.catalog.packages import Status, by_distribution
from xpuify.catalog.terms import Area, Risk, Route
from xpuify.scan.facts import Hit
from xpuify.scan.rule import Rule
from xpuify.scan.source import Source

LOCKED = Rule(
    name="lock-file",
    title="Lock file resolved for CUDA",
    area=Area.DEPENDENCY,
    risk=Risk.VERSION_SENSITIVE,
    tier=2,
    rung=2,
    route=Route.CONFIGURE,
    why="Installing from it brings the CUDA build of torch and NVIDIA's libraries, whatever the machine has.",
    fix="Point torch at `https://download.pytorch.org/whl/xpu` in the project file, then lock again.",
    example='[[package]]\nname = "nvidia-cublas-cu12"\nversion = "12.8.4.1"\n',
    example_path="uv.lock",
)

NAMES = frozenset(
    {"uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock", "pixi.lock", "conda-lock.yml"},
)

# A package's own entry, as TOML, as YAML and as Pipfile.lock's JSON write it.
_ENTRY = re.compile(rb'\n(?:name = "|[- ] name: | {8}"(?=[\w.-]+": \{))([\w.-]+)')
_NAMES_SHOWN = 6


def read(source: Source) -> Iterator[Hit]:
    locked: dict[str, tuple[int, int]] = {}
    for entry in _ENTRY.finditer(source.text):
        package = by_distribution(entry[1].decode())
        if package and package.status in (Status.CUDA_ONLY, Status.RUNTIME_WHEEL):
            locked.setdefault(entry[1].decode(), entry.span(1))
    if locked:
        names = ", ".join(f"`{name}`" for name in list(locked)[:_NAMES_SHOWN])
        more = f" and {len(locked) - _NAMES_SHOWN} more" if len(locked) > _NAMES_SHOWN else ""
        yield Hit(*min(locked.values()), LOCKED, source.path.name, note=f"It locks {names}{more}.")
