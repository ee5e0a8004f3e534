"""The parts of CUDA that C++ can use, and whether the translator supplies or refuses each."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, lru_cache
from itertools import product

from xpuify.catalog import load
from xpuify.catalog.globs import matches, stem

_LONGEST_STEM = 64


class Kind(StrEnum):
    LANGUAGE = "language"
    WARP = "warp"
    ARCHITECTURE = "architecture"
    SWITCH = "switch"
    RUNTIME = "runtime"
    TORCH = "torch"
    LIBRARY = "library"
    FEATURE = "feature"  # Of NVIDIA's hardware or driver.


@dataclass(frozen=True)
class Part:
    name: str
    kind: Kind
    instead: str = ""  # What to use if the translator refuses it; empty if the translator supplies it.
    names: list[str] = field(default_factory=list)  # Each shows that its file uses CUDA.
    common_names: list[str] = field(default_factory=list)  # Other code has these too, so they show nothing alone.
    headers: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)  # As given to the linker's `-l`.
    opcodes: list[str] = field(default_factory=list)


@cache
def parts() -> dict[str, Part]:
    return {name: Part(name, Kind(fields.pop("kind")), **fields) for name, fields in load("cuda_parts").items()}


def by_name(name: str) -> tuple[Part, bool] | None:
    """The part that a qualified name belongs to, and whether the name shows that its file uses CUDA."""
    found = _longest_match(name, "names", "common_names")
    return found and (found[1], found[0] in found[1].names)


def by_header(header: str) -> Part | None:
    found = _longest_match(header, "headers")
    return found[1] if found else None


def by_link(library: str) -> Part | None:
    return next((part for part in parts().values() if library in part.links), None)


@cache
def by_opcode(opcode: str) -> Part | None:
    return next((part for part in parts().values() if opcode.startswith(tuple(part.opcodes))), None)


@lru_cache(maxsize=4096)
def _longest_match(text: str, *fields: str) -> tuple[str, Part] | None:
    starts = (text[:length] for length in range(min(len(text), _LONGEST_STEM), 0, -1))
    candidates = (each for start in starts for each in _by_stem(fields).get(start, ()))
    return next((each for each in candidates if matches(text, each[0])), None)


@cache
def _by_stem(fields: tuple[str, ...]) -> dict[str, list[tuple[str, Part]]]:
    index: dict[str, list[tuple[str, Part]]] = {}
    for part, name in product(parts().values(), fields):
        for glob in getattr(part, name):
            index.setdefault(stem(glob), []).append((glob, part))
    return index
