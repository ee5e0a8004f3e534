"""The CUDA-only distributions that xpuify stands in for, and exactly which of their names it covers."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from xpuify.catalog import load


class Substitute(NamedTuple):
    name: str
    version: str  # The release whose signatures are kept, and what version probes are told.
    note: str
    modules: Mapping[str, frozenset[str]]  # Each module presented, with the names in it.
    keeps: tuple[str, ...]  # Its own Python packages, if only its compiled module is replaced. Install it then,
    build_environment: Mapping[str, str]  # with these variables set, so that nothing is compiled.
    requires: tuple[str, ...]  # What the original would have brought with it, or needs in order to be installed.
    on_demand: bool  # Presented only to an import that cannot do without it.

    @property
    def imports(self) -> list[str]:
        """The top-level modules presented."""
        return [module for module in self.modules if "." not in module]


@functools.cache
def substitutes() -> dict[str, Substitute]:
    """By normalised distribution name. A module that is published under several names has an entry for each."""
    return {
        name: Substitute(
            name=name,
            version=entry["version"],
            note=entry["note"],
            modules={module: frozenset(names) for module, names in entry["modules"].items()},
            keeps=tuple(entry.get("keeps", ())),
            build_environment=entry.get("build-environment", {}),
            requires=tuple(entry.get("requires", ())),
            on_demand=entry.get("on-demand", False),
        )
        for first_name, entry in load("substitutes").items()
        for name in (first_name, *entry.get("aliases", ()))
    }


def covers(distribution: str, dotted_name: str) -> bool:
    """Whether the substitute has this module, or this name in a module. Attributes of a covered name count."""
    substitute = substitutes().get(distribution)
    if substitute is None:
        return False
    module, *attributes = dotted_name.split(".")
    if module not in substitute.modules:
        return module in substitute.keeps
    for attribute in attributes:
        if f"{module}.{attribute}" not in substitute.modules:
            return attribute in substitute.modules[module]
        module = f"{module}.{attribute}"
    return True
