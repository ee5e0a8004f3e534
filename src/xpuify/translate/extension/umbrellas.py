"""Which headers to give a source file ready parsed. Torch's take three times as long as the rest of a usual one."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from xpuify.translate.frontend.precompiled import may_configure

# The largest comes first, and serves for all, so that an installation parses torch once.
TORCH = (
    "torch/extension.h",
    "torch/python.h",
    "torch/torch.h",
    "torch/all.h",
    "torch/script.h",
    "torch/types.h",
    "ATen/ATen.h",
)
# For the files of kernels that projects keep apart from torch's operators.
KERNELS = (
    "c10/cuda/CUDAException.h",
    "c10/util/BFloat16.h",
    "c10/util/Half.h",
    *(f"cub/block/block_{name}.cuh" for name in ("load", "reduce", "scan", "store")),
)

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_DIRECTIVE = re.compile(r'^[ \t]*#[ \t]*(\w+)[ \t]*([<"]?)([^\s>"(]*\(?)', re.MULTILINE)
# With nothing more before its #endif, it gives a macro a default, and is no include guard.
_GUARD = re.compile(r"[^#]*#\s*ifndef\s+(\w+)[^#]*#\s*define\s+\1\b.*\n(?!\s*#\s*endif)")
_LIBRARY = re.compile(r"(torch|ATen|c10|pybind11|cub|thrust)/|cuda|Python")
_WITHOUT_PYTHON = {"Py_LIMITED_API", "TORCH_STABLE_ONLY", "TORCH_TARGET_VERSION"}


def choose(source: Path, folders: Sequence[Path], macros: Collection[str], may_add: bool = True) -> tuple[str, ...]:
    """If it `may_add`, they can declare more than the file asks for. They never miss a macro that configures them."""
    certain, possible = set(), set()
    is_configured = False
    for directive, name in _directives(source, folders, set()):
        if directive in ("define", "undef"):
            is_configured |= may_configure(name) and not name.endswith("(")
        elif is_configured:
            may_add &= not _LIBRARY.match(name)
        else:
            possible.add(name)
            certain |= {name} if directive == "include" else set()

    if umbrella := next((header for header in TORCH if header in certain), None):
        has_python = "TORCH_API_INCLUDE_EXTENSION_H" in macros and _WITHOUT_PYTHON.isdisjoint(macros)
        return TORCH[:1] if may_add and has_python else (umbrella,)
    has_blocks = any(name.startswith("cub/block/") for name in possible)
    has_operators = any(name.startswith(("torch/", "ATen/")) for name in possible)
    if source.suffix == ".cu" and may_add and (has_blocks or (possible & set(KERNELS) and not has_operators)):
        return KERNELS
    return ()


def includes_a_library(source: Path, folders: Sequence[Path]) -> bool:
    """Torch, CUB or Thrust."""
    names = (name for directive, name in _directives(source, folders, set()) if directive.endswith("include"))
    return any(name.startswith(("torch/", "ATen/", "c10/", "THC/", "cub/", "thrust/")) for name in names)


def own_files(source: Path, folders: Sequence[Path]) -> list[Path]:
    """The source, and the project's headers that it may include."""
    seen: set[Path] = set()
    list(_directives(source, folders, seen))
    return sorted(seen)


def _directives(file: Path, folders: Sequence[Path], seen: set[Path]) -> Iterator[tuple[str, str]]:
    """Each `define`, `undef`, `include` and conditional `may-include`, through the project's own headers."""
    seen.add(file.resolve())
    text = _COMMENT.sub(" ", file.read_text(encoding="utf-8-sig", errors="replace"))
    found = _DIRECTIVE.findall(text)
    if _GUARD.match(text) and found[-1][0] == "endif":
        found = found[2:-1]
    depth = 0
    for directive, quote, name in found:
        depth += directive.startswith("if") - (directive == "endif")
        if directive in ("define", "undef"):
            yield directive, name
        elif directive == "include":
            places = [file.parent, *folders] if quote == '"' else folders
            own = next((place / name for place in places if (place / name).is_file()), None)
            if own is None:
                inner: Iterator[tuple[str, str]] = iter([(directive, name)])
            else:
                inner = iter(()) if own.resolve() in seen else _directives(own, folders, seen)
            yield from (("may-include" if depth and kind == "include" else kind, each) for kind, each in inner)
