"""Fetching an sdist from where pip would. pip itself would run its setup.py, and rejects some for their metadata."""

import shutil
import ssl
from pathlib import Path
from typing import cast

from httpx2 import HTTPError
from packaging.requirements import Requirement
from unearth import PackageFinder, UnpackError
from unearth.auth import MultiDomainBasicAuth
from unearth.fetchers import Fetcher, PyPIClient

from xpuify.errors import InputError, XpuifyError
from xpuify.pip_settings import PipSettings
from xpuify.scan.secrets import masked

_PYPI = "https://pypi.org/simple"
_ATTEMPTS = 3


def download(release: Requirement, settings: PipSettings, folder: Path) -> None:
    indexes = [] if settings.no_index else [settings.index or _PYPI, *settings.extra_indexes]
    links = settings.links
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


def _client(settings: PipSettings, indexes: list[str]) -> PyPIClient:
    context = ssl.create_default_context(cafile=settings.cert)
    if settings.client_cert:
        context.load_cert_chain(settings.client_cert)
    return PyPIClient(
        trusted_hosts=settings.trusted_hosts,
        verify=context,
        proxy=settings.proxy,
        timeout=settings.timeout or 15,
        auth=MultiDomainBasicAuth(prompting=False, index_urls=indexes),
    )
