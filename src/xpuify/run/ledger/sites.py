"""Which of the program's lines is running."""

import os
import sys
from functools import cache
from types import FrameType

_MACHINERY = ("torch", "triton", "xpuify", "ast", "importlib", "contextlib", "functools", "copy", "warnings", "runpy")


def calling_line() -> tuple[str, int]:
    """The innermost line outside torch, Triton, xpuify and the plumbing between them."""
    frame: FrameType | None = sys._getframe(1)
    while frame and _is_machinery(frame.f_globals.get("__name__") or "", frame.f_code.co_filename):
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)


@cache
def _is_machinery(module: str, file: str) -> bool:
    substitutes = os.path.join("xpuify", "ops", "packages")  # noqa: PTH118
    return module.partition(".")[0] in _MACHINERY or substitutes in file or file.startswith("<eval_with_key>")
