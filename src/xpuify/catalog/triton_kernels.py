"""Triton kernels that intel/intel-xpu-backend-for-triton already runs on Intel GPUs."""

import re
from functools import cache

from xpuify.catalog import load


def like(function_name: str) -> str | None:
    """The path in that repository of a kernel that does the same kind of work, judging by the name alone."""
    words = "_".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", function_name)).lower()
    return next((path for pattern, path in _kernels() if pattern.search(words)), None)


@cache
def _kernels() -> list[tuple[re.Pattern[str], str]]:
    return [
        (re.compile(f"(?:^|_)(?:{each['words']})(?:_|$)"), each["path"]) for each in load("triton_kernels")["kernel"]
    ]
