"""Which of the packages that have no route are really missed."""

import sys
from functools import cache
from importlib.metadata import Distribution

from xpuify.assess import assess
from xpuify.catalog.packages import by_distribution
from xpuify.install.plan import Item
from xpuify.machine import software


def is_missed(item: Item) -> bool:
    """Not if it is wanted only by installed packages whose own source shows that they can do without it."""
    package = by_distribution(item.name)
    if item.is_direct or not item.wanted_by or package is None:
        return True
    return not all(_requires(name).get(package.name) is False for name in item.wanted_by)


@cache
def _requires(name: str) -> dict[str, bool]:
    """For each CUDA-only package that an installed distribution imports, whether it must have it."""
    distribution = software.installed(sys.path).get(name)
    required: dict[str, bool] = {}
    for source in _sources(distribution) if distribution else ():
        for blocker in assess(source).blockers:
            required[blocker.name] = blocker.required or required.get(blocker.name, False)
    return required


def _sources(distribution: Distribution) -> set[str]:
    tops = {file.parts[0] for file in distribution.files or () if file.suffix == ".py"} - {".."}
    return {str(distribution.locate_file(top)) for top in tops}
