"""Which CUDA-only packages `xpuify build` has made. A test that guards one of those must let the program in."""

import sys
from functools import cache
from pathlib import Path

from xpuify.ops.packages._finder import BUILD_MARKER


def modules() -> frozenset[str]:
    """The top-level names in its wheels, wherever on the path they are installed."""
    return frozenset(name for folder in sys.path for name in _modules_in(str(folder)))


@cache
def _modules_in(folder: str) -> set[str]:
    records = (marker.with_name("RECORD") for marker in Path(folder).glob(f"*.dist-info/{BUILD_MARKER}"))
    lines = (line for record in records if record.exists() for line in record.read_text("utf-8").splitlines())
    return {line.partition("/")[0].partition(".")[0] for line in lines}
