"""The packages that an interrupted run was installing. uv leaves them half there, looking whole to every installer."""

import shutil
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from packaging.utils import canonicalize_name

from xpuify.files import write_atomically

_NOTE = Path(sysconfig.get_path("purelib"), ".xpuify-unfinished")


def names() -> set[str]:
    return set(_NOTE.read_text("utf-8").splitlines()) if _NOTE.exists() else set()


@contextmanager
def until_done(installing: set[str]) -> Iterator[None]:
    """After an error they stay unfinished too, since a full disk does the same harm."""
    _remove_stumps(names() & installing)
    _note(names() | installing)
    yield
    _note(names() - installing)


def _remove_stumps(unfinished: set[str]) -> None:
    """uv cannot uninstall metadata that lacks its list of files, and Python might take it for the new release's."""
    for folder in _NOTE.parent.glob("*.dist-info"):
        if canonicalize_name(folder.name.partition("-")[0]) in unfinished and not (folder / "RECORD").exists():
            shutil.rmtree(folder)


def _note(unfinished: set[str]) -> None:
    if unfinished:
        write_atomically(_NOTE, "\n".join(sorted(unfinished)).encode())
    else:
        _NOTE.unlink(missing_ok=True)
