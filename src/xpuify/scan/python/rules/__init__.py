"""The Python rules, a family a file. Each declares itself to the registries in `site` when it is imported."""

import importlib
import pkgutil
from functools import partial

from xpuify.catalog.terms import Area, Risk, Route
from xpuify.scan.rule import Rule

# Most are plain PyTorch calls, and say only where they differ from this.
torch_rule = partial(Rule, area=Area.FRAMEWORK, risk=Risk.SAFE, tier=1, rung=1, route=Route.NATIVE)


def register_all() -> None:
    for found in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{found.name}")
