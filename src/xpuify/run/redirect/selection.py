"""Which files are redirected. Libraries that support XPU are not: told of CUDA, they would take CUDA's paths."""

import os
from functools import cache

_NEVER = {"torch", "torchgen", "functorch", "triton", "xpuify"}
_WORDS = (b"cuda", b"device", b"torch", b"nccl", b"map_location")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep  # noqa: PTH120
_XPUIFY = __file__.rpartition(os.path.join("run", "redirect"))[0]  # noqa: PTH118

left_alone: set[str] = set()


def may_matter(source: bytes) -> bool:
    return any(word in source for word in _WORDS)


def is_exempt(module: str, path: str) -> bool:
    """What can be told without reading the file."""
    package = module.partition(".")[0]
    is_standard = path.startswith(_STANDARD_LIBRARY) and not _is_installed(path)
    return package in _NEVER or package in left_alone or is_standard or path.startswith(_XPUIFY)


def is_wanted(module: str, path: str, source: bytes) -> bool:
    installed = _is_installed(path)
    # Among installed packages, "device" and "cuda" mostly belong to other frameworks.
    matters = (b"torch" in source or b".cuda(" in source or b".is_cuda" in source) if installed else may_matter(source)
    return matters and not _supports_xpu(_package_of(path) if installed else module.partition(".")[0], installed)


def _is_installed(path: str) -> bool:
    return "-packages" + os.sep in path


def _package_of(path: str) -> str:
    return path.rpartition("-packages" + os.sep)[2].partition(os.sep)[0].removesuffix(".py")


@cache
def _supports_xpu(package: str, installed: bool) -> bool:
    from xpuify.catalog.packages import Status, by_import

    known = by_import(package)
    # A project may well have a folder of its own named `kernels`.
    statuses = (Status.NATIVE, Status.CONDITIONAL) if installed else (Status.NATIVE,)
    return package in _NEVER or (known is not None and known.status in statuses)
