"""Fetching an sdist from where pip would. pip itself would run its setup.py, and rejects some for their metadata."""

import ast
import shutil
import ssl
import subprocess
import sys
from pathlib import Path
from typing import cast

from httpx2 import HTTPError
from packaging.requirements import Requirement
from unearth import PackageFinder, UnpackError
from unearth.auth import MultiDomainBasicAuth
from unearth.fetchers import Fetcher, PyPIClient

from xpuify.errors import InputError, XpuifyError
from xpuify.scan.secrets import masked

_PYPI = "https://pypi.org/simple"
_SECTIONS = ("global", "install", "download", ":env:")  # Each overrides those before it.
_ATTEMPTS = 3


def download(release: Requirement, folder: Path) -> None:
    settings = _pip_settings()
    indexes = [settings.get("index-url", _PYPI), *settings.get("extra-index-url", "").split()]
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        indexes = []
    links = settings.get("find-links", "").split()
    indexes, links = ([each for each in places if "://" in each or Path(each).exists()] for places in (indexes, links))
    with _client(settings, indexes) as client:
        session = cast(Fetcher, client)
        # With no source at all the finder would ask PyPI, so it is given the empty folder too.
        finder = PackageFinder(session, index_urls=indexes, find_links=[*links, str(folder)], no_binary=[":all:"])
        for _ in range(_ATTEMPTS):
            try:
                return _fetch(finder, release, folder, masked(", ".join([*indexes, *links])))
            except (HTTPError, UnpackError) as error:
                reason = masked(str(error))
    raise XpuifyError(f"could not download {release}; try again, or name its sdist:\n{reason}")


def _fetch(finder: PackageFinder, release: Requirement, folder: Path, places: str) -> None:
    for partial in folder.iterdir():
        partial.unlink()
    found = finder.find_best_match(release).best
    if found is None:
        raise InputError(f"{release} has no sdist at {places or 'any index'}; name a folder with its source instead")
    file = finder.download(found.link, folder)
    if file.parent != folder:  # It is on this machine already.
        shutil.copy(file, folder)


def _client(settings: dict[str, str], indexes: list[str]) -> PyPIClient:
    context = ssl.create_default_context(cafile=settings.get("cert"))
    if "client-cert" in settings:
        context.load_cert_chain(settings["client-cert"])
    return PyPIClient(
        trusted_hosts=settings.get("trusted-host", "").split(),
        verify=context,
        proxy=settings.get("proxy"),
        timeout=float(settings.get("timeout") or settings.get("default-timeout") or 15),
        auth=MultiDomainBasicAuth(prompting=False, index_urls=indexes),
    )


def _pip_settings() -> dict[str, str]:
    """From pip's files and variables. Without them a private name would be fetched from PyPI, and its code run."""
    listed = subprocess.run([sys.executable, "-P", "-m", "pip", "config", "list"], capture_output=True, text=True)
    if listed.returncode:
        reason = masked((listed.stdout + listed.stderr).strip())
        raise XpuifyError(f"`pip config list` failed, so the index is unknown; mend that, or name an sdist:\n{reason}")
    entries = dict(line.split("=", 1) for line in listed.stdout.splitlines() if "=" in line)
    return {
        name.partition(".")[2]: ast.literal_eval(value)
        for section in _SECTIONS
        for name, value in entries.items()
        if name.startswith(f"{section}.")
    }
