"""Which files are redirected. Libraries that support XPU are not: told of CUDA, they would take CUDA's paths."""

import os
from functools import cache

_NEVER = {"torch", "torchgen", "functorch", "triton", "xpuify"}
_WORDS = (b"cuda", b"device", b"torch", b"nccl", b"map_location", b"triton")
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
    if not _is_installed(path):
        return may_matter(source) and _status(module.partition(".")[0]) != "native"
    # Among installed packages, "device" and "cuda" mostly belong to other frameworks.
    if not any(word in source for word in (b"torch", b".cuda(", b".is_cuda", b"triton")):
        return False
    package = _package_of(path)
    status = "native" if package in _NEVER | left_alone else _status(package)
    return status not in ("native", "conditional") if status else b"xpu.is_available" not in source


def _is_installed(path: str) -> bool:
    return "-packages" + os.sep in path


def _package_of(path: str) -> str:
    return path.rpartition("-packages" + os.sep)[2].partition(os.sep)[0].removesuffix(".py")


@cache
def _status(package: str) -> str:
    from xpuify.catalog.packages import by_import

    known = by_import(package)
    return known.status if known else ""
