"""Environment variables that NVIDIA's software reads."""

import fnmatch
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from xpuify.catalog import load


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


def variable(name: str) -> Variable | None:
    match = _names().match(name) if name.isupper() and name.isidentifier() else None
    return variables()[match.lastindex - 1] if match and match.lastindex else None


@cache
def _names() -> re.Pattern[str]:
    """One group for each entry, in order."""
    return re.compile("|".join(f"({'|'.join(map(fnmatch.translate, each.names))})" for each in variables()))
