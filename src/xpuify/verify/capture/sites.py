"""The line of the user's code from which something was called, in a form that holds on another machine."""

import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import FrameType, TracebackType

import torch

import xpuify

_LIBRARIES = (f"{Path(torch.__file__).parent}/", f"{Path(xpuify.__file__).parent}/", "<frozen", "<string>")
_STANDARD = sysconfig.get_path("stdlib")


def calling_site(root: Path) -> str:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if name := short_name(frame.f_code.co_filename, root):
            return f"{name}:{frame.f_lineno}"
        frame = frame.f_back
    return ""


def raising_site(traceback: TracebackType | None, root: Path) -> str:
    site = ""
    while traceback:
        if name := short_name(traceback.tb_frame.f_code.co_filename, root):
            site = f"{name}:{traceback.tb_lineno}"
        traceback = traceback.tb_next
    return site


@cache
def short_name(file: str, root: Path) -> str:
    """Empty for torch, xpuify and the standard library."""
    if file.startswith(_LIBRARIES):
        return ""
    if "-packages/" in file:
        return file.rpartition("-packages/")[2]
    if file.startswith(_STANDARD):
        return ""
    path = Path(file).resolve()
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else "/".join(path.parts[-2:])
