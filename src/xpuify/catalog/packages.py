"""Python distributions, and how each fares on an Intel GPU."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache

from packaging.utils import canonicalize_name

from xpuify.catalog import load
from xpuify.catalog.globs import matches
from xpuify.catalog.terms import Route


class Status(StrEnum):
    NATIVE = "native"  # It supports XPU as it is.
    CONDITIONAL = "conditional"  # It supports XPU in another build, or with settings.
    CPU_FALLBACK = "cpu-fallback"  # It has no XPU support, but installs and runs on the CPU.
    CUDA_ONLY = "cuda-only"  # It is a blocker.
    RUNTIME_WHEEL = "runtime-wheel"  # One of NVIDIA's libraries in a wheel, which nothing imports by name.
    OBSOLETE = "obsolete"


@dataclass(frozen=True)
class Package:
    name: str  # Normalised, and without a CUDA suffix.
    status: Status
    route: Route
    operation: str  # What it computes.
    advice: str  # What to use on XPU.
    source: str  # Where that was read, and when.
    imports: list[str] = field(default_factory=list)  # Dotted prefixes, such as "numba.cuda".
    aliases: list[str] = field(default_factory=list)  # Other distribution names, as globs such as "cupy-cuda*".


@cache
def packages() -> dict[str, Package]:
    return {
        name: Package(name, Status(fields.pop("status")), Route(fields.pop("route")), **fields)
        for name, fields in load("packages").items()
    }


@cache
def by_distribution(name: str) -> Package | None:
    name = canonicalize_name(name)
    aliased = (each for each in packages().values() if any(matches(name, alias) for alias in each.aliases))
    return packages().get(name) or next(aliased, None)


@cache
def by_import(dotted: str) -> Package | None:
    """The package that provides a dotted name, by its longest listed prefix."""
    return _importable().get(dotted) or (by_import(dotted.rpartition(".")[0]) if "." in dotted else None)


@cache
def _importable() -> dict[str, Package]:
    return {prefix: package for package in packages().values() for prefix in package.imports}
