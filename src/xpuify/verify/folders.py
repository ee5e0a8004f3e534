"""A recording's folder: a versioned index and the files that it vouches for, which appear whole or not at all."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError

from xpuify import __version__
from xpuify.errors import InputError, XpuifyError
from xpuify.files import write_atomically
from xpuify.scan.secrets import masked

INDEX = "recording.json"
DEFAULT_BUDGET_MIB = 32
LARGEST_BUDGET_MIB = 1024
T = TypeVar("T")


def ensure_free(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already holds something; remove it, or name a new folder")
    nearest = next(each for each in folder.resolve().parents if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write in {nearest}; name another folder")


def budget_bytes(budget_mib: float) -> int:
    if not 0.01 <= budget_mib <= LARGEST_BUDGET_MIB:
        raise InputError(f"the budget must be from 0.01 to {LARGEST_BUDGET_MIB} MiB, not {budget_mib:g}")
    return int(budget_mib * 2**20)


def path_from(folder: Path, path: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def unless_secret(arguments: Sequence[str]) -> list[str] | None:
    command = " ".join(arguments)
    return list(arguments) if masked(command) == command else None


def write(folder: Path, format: str, version: int, facts: Mapping[str, object], files: Mapping[str, bytes]) -> None:
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    index = {"format": format, "version": version, "written_by": __version__, **facts, "sha256": digests}

    ensure_free(folder)
    folder = folder.resolve()
    draft = folder.with_name(f".xpuify-{os.urandom(8).hex()}.tmp")
    draft.mkdir(parents=True)
    try:
        for name, data in {**files, INDEX: json.dumps(index, indent=2).encode() + b"\n"}.items():
            write_atomically(draft / name, data)
        draft.rename(folder)  # Replaces an empty folder, and no other.
    except OSError as error:
        raise XpuifyError(f"cannot write {folder} ({error.strerror}); make room, or name another folder") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def format_of(folder: Path) -> str:
    return _parsed(folder, lambda index: str(index["format"]))


def read(folder: Path, format: str, version: int, decoded: Callable[[dict[str, Any]], T]) -> T:
    def checked(index: dict[str, Any]) -> T:
        if index["format"] != format:
            raise InputError(f"{folder} is not a recording of this kind; make one with `xpuify verify record`")
        if index["version"] > version:
            raise InputError(
                f"{folder} has format version {index['version']}, which is newer than this xpuify reads ({version}); "
                "upgrade xpuify to the release that wrote it"
            )
        return decoded(index)

    return _parsed(folder, checked)


def file(folder: Path, name: str, index: dict[str, Any]) -> bytes:
    if not (folder / name).is_file():
        raise _damaged(folder, f"{name} is missing")
    data = (folder / name).read_bytes()
    if hashlib.sha256(data).hexdigest() != index["sha256"][name]:
        raise _damaged(folder, f"{name} is truncated or altered")
    return data


def _parsed(folder: Path, use: Callable[[dict[str, Any]], T]) -> T:
    if not (folder / INDEX).is_file():
        raise InputError(f"{folder} is not a recording: it has no {INDEX}; make one with `xpuify verify record`")
    try:
        return use(json.loads((folder / INDEX).read_bytes()))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, SafetensorError) as error:
        raise _damaged(folder, f"its JSON is truncated or malformed ({error})") from None


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"the recording in {folder} is damaged: {cause}; copy it again, or record it anew")
