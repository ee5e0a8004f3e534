"""Reading torch's headers once. They take five times as long as the rest of a usual source file."""

import contextlib
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from xpuify import cache

# The largest comes first.
UMBRELLAS = (
    "torch/extension.h",
    "torch/python.h",
    "torch/torch.h",
    "torch/all.h",
    "torch/script.h",
    "torch/types.h",
    "ATen/ATen.h",
)

_KEPT = 4  # Each takes some hundreds of megabytes.
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_DIRECTIVE = re.compile(r'^[ \t]*#[ \t]*(\w+)[ \t]*([<"]?)([^\s>"(]*)', re.MULTILINE)
_MAY_CONFIGURE = re.compile(r"[_a-z]|(AT|C10|CUDA|CUB|THRUST|TORCH|USE|PY|Py|PYBIND11|FMT)_|NDEBUG")


def umbrella_of(source: Path, folders: Sequence[Path]) -> str | None:
    """The largest of torch's headers that `source` is sure to include, before it can have configured any of them."""
    included = set()
    for directive, name in _directives(source, folders, set()):
        if directive == "include":
            included.add(name)
        elif _MAY_CONFIGURE.match(name):
            break
    return next((header for header in UMBRELLAS if header in included), None)


def _directives(file: Path, folders: Sequence[Path], seen: set[Path]) -> Iterator[tuple[str, str]]:
    """Unconditional includes, and every macro that might be defined, through the project's own headers."""
    seen.add(file.resolve())
    found = _DIRECTIVE.findall(_COMMENT.sub(" ", file.read_text(encoding="utf-8", errors="replace")))
    if len(found) > 2 and (found[0][0], found[1][0], found[0][2]) == ("ifndef", "define", found[1][2]):
        found = found[2:-1]  # An include guard.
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
            yield from (each for each in inner if depth == 0 or each[0] != "include")


def was_wanted_before(*description: str) -> bool:
    """One use would not repay precompiling, so it begins at the second."""
    folder = cache.directory() / "precompiled"
    folder.mkdir(exist_ok=True)
    try:
        (folder / f"{cache.key(*description)}.wanted").touch(exist_ok=False)
    except FileExistsError:
        return True
    return False


def for_host(compiler: Sequence[str], flags: Sequence[str], header: str) -> list[str]:
    """The flags that make g++ load `header` precompiled."""

    def make(folder: Path) -> None:
        (folder / "torch.h").write_text(f"#include <{header}>\n")
        command = [*compiler, *flags, "-x", "c++-header", f"{folder}/torch.h", "-o", f"{folder}/torch.h.gch"]
        subprocess.run(command, check=True, capture_output=True)
        _prune(folder.parent)

    try:
        folder = cache.entry("precompiled", cache.key(*compiler, *flags, header), make)
    except subprocess.CalledProcessError:
        return []  # The real compile will say what is wrong.
    folder.touch()
    return ["-include", str(folder / "torch.h")]


def _prune(root: Path) -> None:
    with contextlib.suppress(FileNotFoundError):  # Another build is pruning too.
        made = [folder for folder in root.iterdir() if folder.is_dir() and not folder.suffix]
        for folder in sorted(made, key=lambda folder: folder.stat().st_mtime, reverse=True)[_KEPT:]:
            shutil.rmtree(folder)
