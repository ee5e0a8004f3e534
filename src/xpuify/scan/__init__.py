"""Files in, findings out. Nothing here runs or changes the project that it reads."""

import importlib

from xpuify.scan.rule import DECLARED, Rule


def rules() -> dict[str, Rule]:
    """Every rule, by name."""
    importlib.import_module(f"{__name__}.file")  # It imports each reader, and each reader declares its rules.
    return dict(sorted(DECLARED.items()))
