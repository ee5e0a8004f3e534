"""The packages that an interrupted run was installing. uv leaves them half there, looking whole to every installer."""

import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xpuify.files import write_atomically

_NOTE = Path(sysconfig.get_path("purelib"), ".xpuify-unfinished")


def names() -> set[str]:
    return set(_NOTE.read_text("utf-8").splitlines()) if _NOTE.exists() else set()


@contextmanager
def until_done(installing: set[str]) -> Iterator[None]:
    """After an error they stay unfinished too, since a full disk does the same harm."""
    _note(names() | installing)
    yield
    _note(names() - installing)


def _note(unfinished: set[str]) -> None:
    if unfinished:
        write_atomically(_NOTE, "\n".join(sorted(unfinished)).encode())
    else:
        _NOTE.unlink(missing_ok=True)
