"""The user's cache of things that are slow to make. An entry is a folder, named by all that went into it."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import platformdirs

from xpuify.errors import InputError

# Backup programs skip a folder with this file. It is written only into an empty one, which is then xpuify's to clear.
_TAG = "CACHEDIR.TAG"
_TAG_TEXT = "Signature: 8a477f597d28d172789f06886806bc55\n# Made by xpuify.\n"


def directory() -> Path:
    """The cache's root, private to its user because it holds code that will be loaded."""
    root = Path(os.environ.get("XPUIFY_CACHE_DIR") or platformdirs.user_cache_path("xpuify")).absolute()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    if next(root.iterdir(), None) is None:
        (root / _TAG).write_text(_TAG_TEXT)
    return root


def kinds() -> list[Path]:
    return sorted(path for path in directory().iterdir() if path.is_dir() and not path.is_symlink())


def clear() -> None:
    tag = directory() / _TAG
    if not (tag.is_file() and tag.read_text() == _TAG_TEXT):
        raise InputError(f"{tag.parent} held other files before xpuify used it, so it is not cleared; do that by hand")
    for folder in kinds():
        # An entry must never be seen half removed.
        discarded = folder.rename(folder.with_name(f".discarded-{os.urandom(8).hex()}"))
        shutil.rmtree(discarded)


def key(*parts: str | bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(os.fsencode(part)).digest())
    return digest.hexdigest()[:32]


def entry(kind: str, name: str, make: Callable[[Path], object]) -> Path:
    """The folder `kind/name`, which `make` fills on first use. It appears whole or not at all."""
    folder = directory() / kind / name
    if folder.is_dir():
        return folder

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
    return folder
