"""Where the compilers and headers are."""

import os
import shutil
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

from xpuify.cache import key
from xpuify.errors import XpuifyError

ROOT = Path(__file__).parent
INCLUDE = ROOT / "include"


@cache
def _installed(package: str, part: str) -> Path:
    """A file of an installed package, found without importing it."""
    spec = PathFinder.find_spec(package)
    for folder in (spec and spec.submodule_search_locations) or ():
        if (path := Path(folder, part)).exists():
            return path
    raise XpuifyError("the CUDA translator is not installed; run `pip install 'xpuify[translate]'`")


def clang() -> list[str]:
    return [str(_installed("ziglang", "zig")), "clang"]


def clang_headers() -> Path:
    return _installed("ziglang", "lib/include")


def cccl_headers() -> Path:
    """Upstream CUB, Thrust and libcu++."""
    return _installed("cuda", "cccl/headers/include")


def host_compiler(choice: str | None = None, language: str = "c++") -> str:
    """The system's compiler, which builds plain C and C++ files, and links."""
    name = choice or ("gcc" if language == "c" else "g++")
    found = shutil.which(Path(name, "g++") if Path(name).is_dir() else name)
    if found is None:
        raise XpuifyError(f"cannot find the host compiler {name}; install g++, or name another with -ccbin")
    return str(found)


@cache
def fingerprint(*folders: str) -> str:
    """Changes whenever clang does, or a file in one of the translator's folders."""
    files = [clang()[0]]
    for folder in folders:
        for parent, children, names in os.walk(ROOT / folder):
            children[:] = [child for child in children if child != "__pycache__"]
            files += [f"{parent}/{name}" for name in names]
    statuses = ((file, os.stat(file)) for file in sorted(files))  # noqa: PTH116  Paths cost more than the calls.
    return key(*(f"{file} {status.st_size} {status.st_mtime_ns}" for file, status in statuses))
