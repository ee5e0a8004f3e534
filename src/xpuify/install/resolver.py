"""Resolving requirements with uv, as if each CUDA package were an empty one.

The empty stand-ins take the place of any version that anything asks for. So no CUDA package is downloaded or built,
none brings its own dependencies, and the answer still says who wanted each.
"""

import os
import re
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from xpuify.errors import XpuifyError
from xpuify.scan.secrets import masked

# Paths and editable requirements are listed with no name.
_LINE = re.compile(r"(?![\s#])(?P<pin>(?:(?P<name>[\w.-]+)(?:==| @ ))?\S.*?)(?: +# via (?P<via>.*))? *")


class Resolved(NamedTuple):
    name: str
    pin: str  # Empty for one that is held back.
    wanted_by: tuple[str, ...]  # Other distributions; empty if only the project asks for it.


def resolve(
    lines: Iterable[str],
    limits: Iterable[str],
    suspects: set[str],
    is_held: Callable[[str], bool],
    preferred: Mapping[str, str],
    folder: Path,
) -> list[Resolved]:
    """`suspects` are held back from the start, and any other name that `is_held` as soon as it turns up."""
    held = set(suspects)
    with TemporaryDirectory(prefix="xpuify-") as name:
        scratch = Path(name)
        (scratch / "wanted.in").write_text("\n".join(lines))
        (scratch / "limits.in").write_text("\n".join(limits))
        while True:
            resolved = _compile(scratch, held, preferred, folder)
            missed = {each.name for each in resolved if each.pin and is_held(each.name)}
            if not missed:
                return resolved
            held |= missed


def uv(*arguments: str | Path, folder: Path, environment: Mapping[str, str] | None = None) -> str:
    try:
        from uv import find_uv_bin
    except ModuleNotFoundError:
        raise XpuifyError("it needs uv: pip install 'xpuify[install]'") from None
    # uv does not read pip's settings, and a user's mirror is most often given by these.
    names = {"PIP_INDEX_URL": "UV_DEFAULT_INDEX", "PIP_EXTRA_INDEX_URL": "UV_INDEX", "PIP_CERT": "SSL_CERT_FILE"}
    as_for_pip = {ours: os.environ[theirs] for theirs, ours in names.items() if theirs in os.environ}
    command = [find_uv_bin(), "pip", *arguments, "--quiet", "--python", sys.executable, "--no-sources"]
    variables = {**as_for_pip, **os.environ, **(environment or {})}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise XpuifyError(f"uv could not {arguments[0]} the requirements:\n{masked(done.stderr.strip())}")
    return done.stdout


def _compile(scratch: Path, held: set[str], preferred: Mapping[str, str], folder: Path) -> list[Resolved]:
    overrides, pins = scratch / "overrides.txt", scratch / "pins.txt"
    overrides.write_text("".join(f"{name} @ {_empty_wheel(scratch, name).as_uri()}\n" for name in held))
    pins.write_text("".join(f"{name}=={version}\n" for name, version in preferred.items() if name not in held))
    options = ("--overrides", overrides, "--output-file", pins, "--annotation-style=line", "--no-header")
    uv("compile", scratch / "wanted.in", "--constraints", scratch / "limits.in", *options, folder=folder)
    resolved = []
    for line in filter(None, map(_LINE.fullmatch, pins.read_text().splitlines())):
        wanted_by = tuple(each for each in (line["via"] or "").split(", ") if each and not each.startswith("-"))
        resolved.append(Resolved(line["name"] or line["pin"], "" if line["name"] in held else line["pin"], wanted_by))
    return resolved


def _empty_wheel(scratch: Path, name: str) -> Path:
    stem = f"{name.replace('-', '_')}-0"
    path = scratch / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 0\n")
    return path
