"""Where pip would look for packages. Without that a private name would be fetched from PyPI, and its code run."""

import ast
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from xpuify.errors import XpuifyError
from xpuify.scan.secrets import masked

_SECTIONS = ("global", "install", "download", ":env:")  # Each overrides those before it.


@dataclass(frozen=True)
class PipSettings:
    no_index: bool
    index: str | None  # None stands for PyPI.
    extra_indexes: list[str]
    links: list[str]
    trusted_hosts: list[str]
    cert: str | None
    client_cert: str | None
    proxy: str | None
    timeout: float | None


def read() -> PipSettings:
    """From pip's files and variables. Every place is given as an address."""
    values = _listed()
    timeout = values.get("timeout") or values.get("default-timeout")
    return PipSettings(
        no_index=values.get("no-index", "").lower() in ("1", "true", "t", "yes", "y", "on"),
        index=_address(values["index-url"]) if values.get("index-url") else None,
        extra_indexes=_existing(values.get("extra-index-url", "")),
        links=_existing(values.get("find-links", "")),
        trusted_hosts=values.get("trusted-host", "").split(),
        cert=values.get("cert"),
        client_cert=values.get("client-cert"),
        proxy=values.get("proxy"),
        timeout=float(timeout) if timeout else None,
    )


def _address(place: str) -> str:
    return place if "://" in place else Path(place).expanduser().absolute().as_uri()


def _existing(places: str) -> list[str]:
    """pip passes over a folder that is not there."""
    return [_address(each) for each in places.split() if "://" in each or Path(each).expanduser().exists()]


def _listed() -> dict[str, str]:
    listed = subprocess.run([sys.executable, "-P", "-m", "pip", "config", "list"], capture_output=True, text=True)
    if listed.returncode:
        reason = masked((listed.stdout + listed.stderr).strip())
        raise XpuifyError(f"`pip config list` failed, so the index is unknown; mend that first:\n{reason}")
    entries = dict(line.split("=", 1) for line in listed.stdout.splitlines() if "=" in line)
    return {
        name.partition(".")[2]: ast.literal_eval(value)
        for section in _SECTIONS
        for name, value in entries.items()
        if name.startswith(f"{section}.")
    }
