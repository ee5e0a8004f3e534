"""Whatever the user names (a folder, a file, an archive or a git URL), as a folder to read."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from xpuify.errors import InputError
from xpuify.scan import git
from xpuify.scan.findings import Skipped
from xpuify.scan.secrets import masked

ARCHIVE_SUFFIXES = (".whl", ".egg", ".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")

_GIT_URL = re.compile(r"(?:git\+)?(?:https?|ssh|git|file)://|\w[\w.-]*@\w[\w.-]*:")


@dataclass(frozen=True)
class Target:
    root: Path  # Absolute.
    only: Path | None  # The one file to read, as an absolute path inside `root`.
    label: str  # What reports call it. It holds no credentials.
    revision: str  # A git commit or an archive's digest; empty if it has none.
    skipped: list[Skipped] = field(default_factory=list)  # Members of an archive that were not unpacked.


@contextmanager
def opened(target: str, announce: Callable[[str], None]) -> Iterator[Target]:
    """A clone or an unpacked archive lasts as long as the block. `announce` is told its place before it is made."""
    if _GIT_URL.match(target):
        with TemporaryDirectory(prefix="xpuify-") as scratch:
            yield _cloned(target, Path(scratch).resolve(), announce)
        return

    path = _existing(target)
    if path.is_dir():
        yield Target(path, None, str(path), git.revision(path))
    elif target.lower().endswith(ARCHIVE_SUFFIXES):
        with TemporaryDirectory(prefix="xpuify-") as scratch:
            yield _unpacked(path, Path(scratch).resolve(), announce)
    else:
        yield Target(path.parent, path, str(path), git.revision(path))


def _existing(target: str) -> Path:
    try:
        path = Path(target).resolve(strict=True)
    except (OSError, RuntimeError) as error:  # Before Python 3.13, a loop of links is a RuntimeError.
        reason = error.strerror if isinstance(error, OSError) else "Its links form a loop"
        raise InputError(f"Cannot open {masked(target)}: {reason}. Name a folder, file, archive or git URL.") from None
    if not (path.is_dir() or path.is_file()):
        raise InputError(f"{target} is a pipe, socket or device. Save its content to a file, and name that.")
    return path


def _cloned(url: str, folder: Path, announce: Callable[[str], None]) -> Target:
    announce(f"Cloning {masked(url)} into {folder} (shallow, without submodules; removed afterwards)")
    git.clone(url.removeprefix("git+"), folder)
    submodules = [Skipped(path, "a git submodule, which is not cloned") for path in git.submodules(folder)]
    return Target(folder, None, masked(url), git.revision(folder), submodules)


def _unpacked(path: Path, folder: Path, announce: Callable[[str], None]) -> Target:
    from xpuify.scan.archive import unpack  # Most targets are folders, which need not wait for zipfile and tarfile.

    announce(f"Unpacking {path.name} into {folder} (removed afterwards)")
    root, skipped = unpack(path, folder)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Target(root, None, str(path), f"sha256:{digest}", skipped)
