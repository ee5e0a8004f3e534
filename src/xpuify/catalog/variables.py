"""Environment variables that NVIDIA's software reads."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache

from xpuify.catalog import load
from xpuify.catalog.globs import matches


class Effect(StrEnum):
    """What comes of leaving a variable set on an Intel GPU."""

    NONE = "none"  # Nothing reads it.
    BUILD = "build"  # It steers a CUDA build.
    LOST = "lost"  # It states a wish that must be stated another way.


@dataclass(frozen=True)
class Variable:
    effect: Effect
    names: list[str]  # Globs, such as "NCCL_*".
    advice: str
    rename: str = ""  # The variable that does the same on XPU.


@cache
def variables() -> list[Variable]:
    return [Variable(Effect(fields.pop("effect")), **fields) for fields in load("variables")["variable"]]


@lru_cache(maxsize=4096)
def variable(name: str) -> Variable | None:
    if not (name.isupper() and name.isidentifier()):
        return None
    return next((each for each in variables() if any(matches(name, glob) for glob in each.names)), None)
