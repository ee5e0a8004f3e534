"""Makes the substitutes importable, and visible to `importlib.metadata`. Nothing heavy is imported until then."""

import os
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from xpuify.catalog.substitutes import Substitute, substitutes

if TYPE_CHECKING:
    from importlib.metadata import Distribution, DistributionFinder

HERE = Path(__file__).parent
BUILD_MARKER = "xpuify-build.json"


def install() -> None:
    """Present every substitute. `XPUIFY_NO_SUBSTITUTE` lists distributions to hide, separated by commas, and
    `XPUIFY_SUBSTITUTE` those to present even where they are not demanded.
    """
    if not any(isinstance(finder, SubstituteFinder) for finder in sys.meta_path):
        sys.meta_path.insert(0, SubstituteFinder(_listed("XPUIFY_NO_SUBSTITUTE"), _listed("XPUIFY_SUBSTITUTE")))


def _listed(variable: str) -> set[str]:
    """The modules of the distributions that a variable names."""
    named = (substitutes().get(_normalise(name)) for name in os.environ.get(variable, "").split(","))
    return {module for substitute in named if substitute for module in substitute.imports}


class SubstituteFinder:
    def __init__(self, declined: set[str], demanded: set[str]) -> None:
        self._demanded = demanded
        self._by_module: dict[str, list[Substitute]] = {}
        for substitute in substitutes().values():
            for module in set(substitute.imports) - declined:
                self._by_module.setdefault(module, []).append(substitute)

    def find_spec(self, name: str, path: object = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._by_module or self._gives_way(name):
            return None
        if self._is_withheld(name):
            from xpuify.ops.packages._probes import is_probing

            if is_probing():
                return None
            self._demanded.add(name)
        return PathFinder.find_spec(name, [str(HERE)])

    def find_distributions(self, context: "DistributionFinder.Context | None" = None) -> Iterator["Distribution"]:
        from xpuify.ops.packages._metadata import PresentedDistribution

        if context is not None and list(context.path) != sys.path:
            return
        wanted = _normalise(context.name) if context is not None and context.name else None
        for module, names in self._by_module.items():
            # Aliases answer when asked for by name, and stay out of listings.
            for substitute in names if wanted else names[:1]:
                presented = wanted in (None, substitute.name) and module == substitute.imports[0]
                if presented and not (substitute.keeps or self._is_withheld(module) or self._gives_way(module)):
                    yield PresentedDistribution(substitute, HERE)

    def _is_withheld(self, module: str) -> bool:
        return self._by_module[module][0].on_demand and module not in self._demanded

    def _gives_way(self, module: str) -> bool:
        """To a build by xpuify, and to the project's own source of the same name; never to a CUDA build."""
        spec = PathFinder.find_spec(module)
        if spec is None or spec.origin is None:
            return False
        from importlib.metadata import DistributionFinder, MetadataPathFinder

        origin = Path(spec.origin)
        root = origin.parent.parent if spec.submodule_search_locations else origin.parent
        listed = f"\n{origin.relative_to(root).as_posix()},"
        for marker in root.glob(f"*.dist-info/{BUILD_MARKER}"):
            record = marker.with_name("RECORD")
            if record.exists() and listed in "\n" + record.read_text(encoding="utf-8"):
                return True
        contexts = (DistributionFinder.Context(name=known.name, path=[str(root)]) for known in self._by_module[module])
        installed = [found for context in contexts for found in MetadataPathFinder.find_distributions(context)]
        if installed:
            return any(found.read_text(BUILD_MARKER) is not None for found in installed)
        return origin.suffix == ".py"


def _normalise(name: str) -> str:
    return name.strip().lower().replace("_", "-").replace(".", "-")
