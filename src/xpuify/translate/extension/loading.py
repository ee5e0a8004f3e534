"""What runs before a built extension is loaded. Wheels call `activate` by name, so its signature is for ever."""

import ctypes
import os
from functools import cache
from types import ModuleType

from xpuify import __version__
from xpuify.errors import XpuifyError
from xpuify.rehearsal.imports import when_imported
from xpuify.translate.extension import bridge
from xpuify.translate.extension.installed import release


class StaleBuild(XpuifyError):
    """Not an ImportError, which packages take as leave to fall back on something slower without a word."""


def activate(project: str, *, torch: str, xpuify: str, blas: bool = False, **_later: object) -> None:
    """Check that `project` was built for this environment, and load what its libraries link to."""
    from torch import __version__ as present_torch

    for name, built_for, present in (("torch", torch, present_torch), ("xpuify", xpuify, __version__)):
        if release(built_for) != release(present):
            raise StaleBuild(
                f"{project} was built for {name} {built_for}, and this is {name} {present}; "
                "build it again with `xpuify build --install`"
            )
    load_bridge()
    if blas:
        ctypes.CDLL(str(bridge.blas_library()))


@cache
def load_bridge() -> ctypes.CDLL:
    """Extensions name the bridge but not its folder, so the loader gives them this copy."""
    loaded = ctypes.CDLL(str(bridge.library()), os.RTLD_NOW | os.RTLD_LOCAL)

    def join(shim: ModuleType) -> None:
        loaded.xpuify_join_rehearsal(shim.native.rehearsal_is_capturing, shim.native.rehearsal_capture_work)
        shim.native.rehearsal_join_extensions(loaded.xpuify_device_of_allocation)

    when_imported("xpuify.rehearsal.shim", join)
    return loaded
