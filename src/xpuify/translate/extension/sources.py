"""A private copy of what the user names: a folder, an sdist, or a release on the package index."""

import os
import shutil
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from xpuify import cache, pip_settings
from xpuify.errors import InputError, XpuifyError
from xpuify.scan.archive import unpack
from xpuify.scan.secrets import masked
from xpuify.scan.target import ARCHIVE_SUFFIXES

_USAGE = "name a project's folder, its sdist, or NAME==VERSION"
_LEFT_BY_TOOLS = ("pyvenv.cfg", "conda-meta", "CMakeCache.txt", "CACHEDIR.TAG", "temp.*-cp*")


def locate(target: str) -> Path | Requirement:
    path = Path(target)
    if path.is_dir():
        _require_project(path, target)
        return path.resolve()
    if path.is_file():
        if path.suffix in (".whl", ".egg"):
            raise InputError(f"{target} is already built, and xpuify needs source; {_USAGE}")
        if not target.lower().endswith(ARCHIVE_SUFFIXES):
            raise InputError(f"{target} is not an sdist; {_USAGE}")
        return path.resolve()
    try:
        release = Requirement(target)
    except InvalidRequirement:
        release = None
    if release is None or [clause.operator for clause in release.specifier] != ["=="] or "*" in target:
        raise InputError(f"there is no {masked(target)}; {_USAGE}")
    return release


def download(release: Requirement) -> Path:
    settings = pip_settings.read()

    def fetch(folder: Path) -> None:
        try:
            from xpuify.translate.extension import index  # Its HTTP client is slow to import.
        except ModuleNotFoundError as error:
            raise XpuifyError(f"{error.name} is not installed; run `pip install 'xpuify[translate]'`") from None
        index.download(release, settings, folder)

    # A private index may have another project under the same name.
    places = (settings.no_index, settings.index, settings.extra_indexes, settings.links)
    return next(cache.entry("sdists", cache.key(str(release), str(places)), fetch).iterdir())


def copy(origin: Path, folder: Path) -> Path:
    """Fill `folder` afresh, and return the project's root in it."""
    if folder.exists():
        shutil.rmtree(folder)
    if origin.is_file():
        folder.mkdir()
        root = unpack(origin, folder)[0]
        _require_project(root, origin.name)
        return root
    _copy_tree(origin, folder, origin, folder)
    return folder


def _copy_tree(source: Path, copy: Path, source_root: Path, copy_root: Path) -> None:
    """The copy is writable, and no link leads from it back into the original, which a build would then write to."""
    copy.mkdir()
    for entry in source.iterdir():
        duplicate = copy / entry.name
        if entry.is_symlink():
            real = Path(os.path.realpath(entry))
            duplicate.symlink_to(
                copy_root / real.relative_to(source_root) if real.is_relative_to(source_root) else real
            )
        elif entry.is_file():
            shutil.copyfile(entry, duplicate)
            duplicate.chmod(entry.stat().st_mode | 0o200)
        elif entry.is_dir() and not _is_output(entry):
            _copy_tree(entry, duplicate, source_root, copy_root)


def _is_output(folder: Path) -> bool:
    """An earlier build's objects are NVIDIA's, and would be taken as up to date."""
    return folder == cache.directory() or any(any(folder.glob(pattern)) for pattern in _LEFT_BY_TOOLS)


def _require_project(folder: Path, label: str) -> None:
    if not ((folder / "setup.py").is_file() or (folder / "pyproject.toml").is_file()):
        raise InputError(
            f"{label} has no setup.py or pyproject.toml; name the folder that has one. "
            "Code that calls cpp_extension.load needs no build: start it with `xpuify run`"
        )
