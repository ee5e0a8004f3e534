"""Unpacking an sdist, wheel or zip that is not trusted. Only plain files are written, and only inside one folder."""

import errno
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, NamedTuple, Self

from xpuify.errors import InputError
from xpuify.scan.findings import Skipped

MOST_MEMBERS = 250_000
DEEPEST_PATH = 100
LARGEST_HEADER = 1 << 20
MOST_BYTES = 16 << 30
# Past the first `ALWAYS_ALLOWED_BYTES`, an archive may grow by `MOST_GROWTH` times. Source code grows by about ten.
ALWAYS_ALLOWED_BYTES = 256 << 20
MOST_GROWTH = 100

_LINK = "a link in the archive"
_SPECIAL = "a device or pipe in the archive"
_DAMAGE = (OSError, EOFError, UnicodeError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None]
    refusal: str  # Why it is not unpacked; empty for a plain file.


class _TarEntry(tarfile.TarInfo):
    """tarfile reads a long name or an extended header into memory whole, before any member is seen."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        entry = super().frombuf(buf, encoding, errors)
        if not entry.isfile() and entry.size > LARGEST_HEADER:
            raise OSError(f"it has a header of {entry.size:,} bytes")
        return entry


def unpack(archive: Path, folder: Path) -> tuple[Path, list[Skipped]]:
    """Fill `folder`. Return the project's root within it, and the members that were left out."""
    try:
        skipped = [each for member in _within_limits(archive) if (each := _write(member, folder))]
    except (*_DAMAGE, NotImplementedError) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise InputError(
            f"Cannot unpack {archive}: {cause}. Download it again, or unpack it yourself and name the folder."
        ) from None

    tops = list(folder.iterdir())
    if len(tops) != 1 or not tops[0].is_dir():
        return folder, skipped
    return tops[0], [Skipped(each.path.removeprefix(f"{tops[0].name}/"), each.reason) for each in skipped]


def _within_limits(archive: Path) -> Iterator[_Member]:
    """Both libraries read no more of a member than its declared size, so those sizes bound the work."""
    allowed = min(MOST_BYTES, ALWAYS_ALLOWED_BYTES + MOST_GROWTH * archive.stat().st_size)
    members = _zip_members if archive.suffix.lower() in (".whl", ".egg", ".zip") else _tar_members
    total = 0
    for count, member in enumerate(members(archive), start=1):
        total += member.size
        if total > allowed or count > MOST_MEMBERS:
            excess = f"{allowed >> 20:,} MiB" if total > allowed else f"{MOST_MEMBERS:,} members"
            raise InputError(f"{archive} holds more than {excess}. If you trust it, unpack it and name the folder.")
        if not member.name.endswith("/") and not member.name.startswith("__MACOSX/"):
            yield member


def _zip_members(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as packed:
        for entry in packed.infolist():
            kind = stat.S_IFMT(entry.external_attr >> 16)
            refusal = {0: "", stat.S_IFREG: "", stat.S_IFLNK: _LINK}.get(kind, _SPECIAL)
            if entry.flag_bits & 1:
                refusal = "encrypted in the archive"
            yield _Member(entry.filename.replace("\\", "/"), entry.file_size, partial(packed.open, entry), refusal)


def _tar_members(archive: Path) -> Iterator[_Member]:
    with tarfile.open(archive, tarinfo=_TarEntry) as packed:
        for entry in packed:
            refusal = "" if entry.isfile() else _LINK if entry.issym() or entry.islnk() else _SPECIAL
            name = f"{entry.name}/" if entry.isdir() else entry.name
            yield _Member(name, max(entry.size, 0), partial(packed.extractfile, entry), refusal)


def _write(member: _Member, folder: Path) -> Skipped | None:
    path = PurePosixPath(member.name)
    strictly = PureWindowsPath(member.name)  # It also knows drives and backslashes.
    if strictly.anchor or ".." in strictly.parts:
        return Skipped(member.name, "its path leads out of the archive")
    if len(path.parts) > DEEPEST_PATH:
        return Skipped(str(path), f"more than {DEEPEST_PATH} folders deep")
    if member.refusal:
        return Skipped(str(path), member.refusal)
    try:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        copy = (folder / path).open("xb")
    except (FileExistsError, NotADirectoryError):
        return Skipped(str(path), "its name clashes with an earlier member of the archive")
    except (OSError, ValueError) as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        return Skipped(str(path), "its name cannot be written on this system")
    with copy:
        if content := member.open():
            shutil.copyfileobj(content, copy)
    return None
