"""The user's cache of things that are slow to make. An entry is `KIND/NAME`, named by all that went into it."""

import contextlib
import errno
import hashlib
import os
import shutil
import stat
from collections.abc import Callable
from pathlib import Path

import platformdirs

from xpuify.cache import upkeep
from xpuify.errors import InputError, XpuifyError

_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES)


def directory() -> Path:
    """The cache's root, private to its user because it holds code that will be loaded."""
    root = Path(os.environ.get("XPUIFY_CACHE_DIR") or platformdirs.user_cache_path("xpuify")).absolute()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    with contextlib.suppress(OSError):  # What a read-only cache holds can still be used.
        upkeep.adopt(root)
    _check_private(root)
    with contextlib.suppress(OSError):
        upkeep.trim_when_due(root)
    return root


def _check_private(root: Path) -> None:
    about = root.stat()
    if os.name == "posix" and (about.st_uid not in (os.geteuid(), 0) or about.st_mode & stat.S_IWOTH):
        raise InputError(
            f"another user can write in {root}, and the cache holds code that will be loaded; "
            "set XPUIFY_CACHE_DIR to a folder of your own"
        )


def key(*parts: str | bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(os.fsencode(part)).digest())
    return digest.hexdigest()[:32]


def entry(kind: upkeep.Kind, name: str, make: Callable[[Path], object]) -> Path:
    """The folder `kind/name`, which `make` fills on first use. It appears whole or not at all. `name` is a `key`."""
    try:
        folder = directory() / kind / name
        with contextlib.suppress(OSError):
            os.utime(folder)  # Keeps it from being trimmed.
        if not folder.is_dir():
            _fill(folder, make)
    except OSError as error:
        if error.errno not in _CANNOT_WRITE:
            raise
        raise XpuifyError(
            f"cannot add to the cache ({error.strerror}{f': {error.filename}' if error.filename else ''}); "
            "set XPUIFY_CACHE_DIR to a folder that you can write in, with room to spare"
        ) from None
    upkeep.hold(folder)
    return folder


def _fill(folder: Path, make: Callable[[Path], object]) -> None:
    from filelock import FileLock  # Slow to import, and a warm start never needs it.

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            draft = Path(f"{folder}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                make(draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
