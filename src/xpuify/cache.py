"""The user's cache of things that are slow to make. An entry is a folder, named by all that went into it."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import platformdirs


def directory() -> Path:
    """The cache's root, private to its user because it holds code that will be loaded."""
    root = Path(os.environ.get("XPUIFY_CACHE_DIR") or platformdirs.user_cache_path("xpuify")).absolute()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    return root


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
