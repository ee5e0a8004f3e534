"""Calling uv, which does not read pip's settings, so that it finds packages where pip would."""

import math
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from xpuify import pip_settings
from xpuify.errors import XpuifyError
from xpuify.scan.secrets import masked


def uv(*arguments: str | Path, folder: Path, environment: Mapping[str, str] | None = None) -> None:
    command = [_program(), "pip", *arguments, "--quiet", "--python", sys.executable, "--no-sources"]
    variables = {**_connection(), **os.environ, **(environment or {})}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise XpuifyError(f"uv could not {arguments[0]} the requirements:\n{masked(done.stderr.strip())}")


def with_pips_places(options: Sequence[str]) -> list[str]:
    """A requirements file's options, and pip's own. As for pip, an index that the file names replaces pip's."""
    pip = _settings()
    links = [f"--find-links {each}" for each in pip.links]
    if any(re.match("-i|--index-url|--no-index", each) for each in options):
        return [*options, *links]
    if pip.no_index:
        return ["--no-index", *(each for each in options if not each.startswith("--extra-index-url")), *links]
    index = [f"--index-url {pip.index}"] if pip.index else []
    return [*index, *(f"--extra-index-url {each}" for each in pip.extra_indexes), *options, *links]


def _program() -> str:
    if missing := [name for name in ("uv", "pip") if not find_spec(name)]:
        raise XpuifyError(f"it needs {missing[0]}: pip install 'xpuify[install]'")
    from uv import find_uv_bin

    return find_uv_bin()


@cache
def _settings() -> pip_settings.PipSettings:
    _program()  # A missing extra is named first.
    return pip_settings.read()


def _connection() -> dict[str, str]:
    pip = _settings()
    variables = {
        # pip weighs all its indexes together. uv would stop at the first that has a name, even in too old a release.
        "UV_INDEX_STRATEGY": "unsafe-best-match" if pip.extra_indexes else None,
        "UV_INSECURE_HOST": " ".join(pip.trusted_hosts),
        "UV_HTTP_TIMEOUT": str(math.ceil(pip.timeout)) if pip.timeout else None,
        "SSL_CERT_FILE": pip.cert,
        "SSL_CLIENT_CERT": pip.client_cert,
        "HTTP_PROXY": pip.proxy,
        "HTTPS_PROXY": pip.proxy,
    }
    return {name: value for name, value in variables.items() if value}
