"""Measuring, trimming and clearing the cache. Only what xpuify itself would have named is ever touched."""

import contextlib
import math
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from xpuify.errors import InputError

if sys.platform != "win32":
    import fcntl

DEFAULT_LIMIT_GB = 10

Kind = Literal[
    "bridge",
    "builds",
    "cublas",
    "curand",
    "device-library",
    "extension-toolkit",
    "headers",
    "kernels",
    "launchers",
    "mended",
    "native",
    "peaks",
    "redirect",
    "rehearsal",
    "runtime",
    "sdists",
    "toolkit",
]
# A key, with the suffix of a lock or a draft; or what a kill has left of a removal or of a file being written.
_OUR_NAME = re.compile(r"[0-9a-f]{32}(\.\w+)?|\.discarded-[0-9a-f]{16}|\.xpuify-[0-9a-f]{16}\.tmp")

# Backup programs skip a folder with this file. Its time of change is that of the last trim.
_TAG = "CACHEDIR.TAG"
_TAG_TEXT = "Signature: 8a477f597d28d172789f06886806bc55\n# Made by xpuify.\n"
_MADE_BY_PROGRAMS = {"kernels", "native"}  # A built program may be the first to use the cache, and writes no tag.
# Extensions that were built in place load their runtime from there, as do programs that CMake built with release 0.1.
_NEVER_TRIMMED = {"bridge", "toolkit"}
_SECONDS_BETWEEN_TRIMS = 600
_SECONDS_IN_USE = 3600

_held: dict[Path, int] = {}


class Entry(NamedTuple):
    last_used: float
    size: int
    path: Path


def limit() -> int:
    """In bytes."""
    given = os.environ.get("XPUIFY_CACHE_GB") or DEFAULT_LIMIT_GB
    with contextlib.suppress(ValueError):
        if 0 <= float(given) < math.inf:
            return int(float(given) * 1e9)
    raise InputError(f"XPUIFY_CACHE_GB is {given!r}; give a number of gigabytes, such as {DEFAULT_LIMIT_GB}")


def adopt(root: Path) -> None:
    """A folder that holds nobody else's files becomes xpuify's to trim and to clear."""
    only_programs = all(path.name in _MADE_BY_PROGRAMS and path.is_dir() for path in root.iterdir())
    if only_programs and set(root.glob("*/*")) == set(_our_paths(root)):
        root.chmod(0o700)
        (root / _TAG).write_text(_TAG_TEXT)


def is_ours(root: Path) -> bool:
    """A full disk, or a kill, may have left the tag empty."""
    return (root / _TAG).is_file() and (root / _TAG).read_bytes().split() in ([], _TAG_TEXT.encode().split())


def entries(root: Path) -> Iterator[Entry]:
    for path in _our_paths(root):
        with contextlib.suppress(FileNotFoundError):  # Another process may be removing things too.
            if path.suffix != ".lock":
                yield _measured(path)


def hold(folder: Path) -> None:
    """Keep an entry from being trimmed for as long as this process lives."""
    if sys.platform != "win32" and folder not in _held:
        with contextlib.suppress(OSError):  # Some file systems have no locks.
            _held[folder] = os.open(folder, os.O_RDONLY)
            fcntl.flock(_held[folder], fcntl.LOCK_SH)


def trim_when_due(root: Path) -> None:
    limit()  # A bad one is refused every time, and not once in ten minutes.
    if abs(time.time() - (root / _TAG).stat().st_mtime) > _SECONDS_BETWEEN_TRIMS and is_ours(root):
        os.utime(root / _TAG)
        trim(root)


def trim(root: Path) -> None:
    """Remove what was used longest ago until the rest fits the limit. What may be in use stays."""
    oldest_first = sorted(entries(root))
    excess = sum(each.size for each in oldest_first) - limit()
    for each in oldest_first:
        if excess <= 0 or time.time() - each.last_used < _SECONDS_IN_USE:
            break
        if each.path.parent.name in _NEVER_TRIMMED or _is_held(each.path):
            continue
        with contextlib.suppress(FileNotFoundError):
            if _measured(each.path).last_used == each.last_used:  # Measuring them all took a while.
                _discard(each.path)
                excess -= each.size


def clear(root: Path) -> None:
    if not is_ours(root):
        raise InputError(f"{root} held other files before xpuify used it, so it is not cleared; do that by hand")
    for path in _our_paths(root):
        with contextlib.suppress(FileNotFoundError):
            _discard(path)


def _our_paths(root: Path) -> list[Path]:
    kinds = (root / kind for kind in get_args(Kind) if not (root / kind).is_symlink())
    return [path for kind in kinds for path in kind.glob("*") if _OUR_NAME.fullmatch(path.name)]


def _is_held(path: Path) -> bool:
    if sys.platform != "win32":
        with contextlib.suppress(OSError), contextlib.ExitStack() as cleanup:
            cleanup.callback(os.close, descriptor := os.open(path, os.O_RDONLY))
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
    return False


def _measured(path: Path) -> Entry:
    """A folder's time of access says nothing, since listing it moves that."""
    files = [Path(folder, name).lstat() for folder, _, names in os.walk(path) for name in names]
    about = path.lstat()
    files += [] if path.is_dir() else [about]
    times = [about.st_mtime, *(max(each.st_atime, each.st_mtime) for each in files)]
    return Entry(max(times), sum(each.st_size for each in files), path)


def _discard(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return
    # An entry must never be seen half removed.
    shutil.rmtree(path.rename(path.with_name(f".discarded-{os.urandom(8).hex()}")))
    Path(f"{path}.lock").unlink(missing_ok=True)
