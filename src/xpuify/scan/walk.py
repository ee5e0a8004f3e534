"""The files of a project. Links are never followed, and what cannot be read is named."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from xpuify.scan.findings import Skipped

DEEPEST_FOLDER = 100

# Other people's code, and copies of the project's own.
_NOT_THE_PROJECT = re.compile(
    r"(^|/)(\.git|\.hg|\.svn|\.tox|\.nox|\.eggs|\.\w+_cache|\.ipynb_checkpoints|\.xpuify|__pycache__|__MACOSX"
    r"|node_modules|site-packages|CMakeFiles|[^/]+\.egg-info|build/(lib|temp|bdist)(\.[^/]+)?)$"
)
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
# What `xpuify verify record` makes of a script, and of a compiled program.
_RECORDING_MARKS = ({"recording.json", "events.json", "summaries.safetensors"}, {"recording.json", "printed.txt"})


class File(NamedTuple):
    path: str  # Relative to the root, with forward slashes.
    size: int


def walk(root: Path, excluded: Callable[[str], bool]) -> Iterator[File | Skipped]:
    yield from (
        Skipped(path, "a git submodule that is not checked out")
        for path in _empty_submodules(root)
        if not excluded(f"{path}/")
    )
    pending = [""]
    while pending:
        folder = pending.pop()
        try:
            entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except OSError as error:
            yield Skipped(folder or ".", f"cannot be listed: {error.strerror}")
            continue
        names = {entry.name for entry in entries}
        if folder and (names & _ENVIRONMENT_MARKS or any(names >= marks for marks in _RECORDING_MARKS)):
            continue
        for entry in entries:
            path, is_folder = folder + entry.name, entry.is_dir(follow_symlinks=False)
            if excluded(path + "/" * is_folder) or entry.name.startswith("._"):
                continue
            if entry.is_file(follow_symlinks=False):
                yield File(path, entry.stat(follow_symlinks=False).st_size)
            elif _NOT_THE_PROJECT.search(path):
                continue
            elif is_folder and path.count("/") < DEEPEST_FOLDER:
                pending.append(f"{path}/")
            elif reason := _why_not_read(root, entry):
                yield Skipped(path, reason)


def _empty_submodules(root: Path) -> list[str]:
    listing = root / ".gitmodules"
    text = listing.read_bytes() if listing.is_file() and not listing.is_symlink() else b""
    paths = [os.fsdecode(path) for path in re.findall(rb"(?m)^\s*path *= *([^\r\n\0]+)", text)]
    return [path for path in paths if (root / path).is_dir() and not any((root / path).iterdir())]


def _why_not_read(root: Path, entry: os.DirEntry[str]) -> str:
    """Empty for a link to something that the walk reaches by its own name."""
    if not entry.is_symlink():
        return f"more than {DEEPEST_FOLDER} folders deep" if entry.is_dir() else "a pipe, socket or device"
    link = Path(entry.path)
    if not os.path.exists(link):  # noqa: PTH110 (pathlib raises on some of the ways that a link can be broken)
        return "a broken link, or a loop of links"
    if link.is_relative_to(link.resolve()):
        return "a link loop: it leads to a folder that holds it"
    return "" if link.resolve().is_relative_to(root) else "a link out of the project"
