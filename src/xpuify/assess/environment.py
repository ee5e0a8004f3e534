"""Following a project's imports into the packages that an interpreter has installed, importing none of them."""

import json
import os
import subprocess
import sys
from collections import deque
from importlib.metadata import distributions
from pathlib import Path

from xpuify.catalog.packages import by_distribution, by_import
from xpuify.errors import InputError
from xpuify.scan.facts import Guard, Import
from xpuify.scan.file import scan_file
from xpuify.scan.findings import Inventory
from xpuify.scan.source import Context
from xpuify.scan.walk import File

PREFIX = "site-packages/"

# -S keeps .pth files and sitecustomize from running; it also hides a venv from `site`, so that is asked by prefix.
_ASK = """
import json, os, site, sys
home = os.path.dirname(os.path.dirname(sys.executable))
is_venv = os.path.exists(os.path.join(home, "pyvenv.cfg"))
print(json.dumps(site.getsitepackages([home if is_venv else sys.prefix])))
"""


def site_folders(python: str) -> list[Path]:
    try:
        answer = subprocess.run([python, "-I", "-S", "-c", _ASK], capture_output=True, check=True, timeout=60)
        folders = [Path(folder) for folder in json.loads(answer.stdout) if Path(folder).is_dir()]
    except (OSError, ValueError, subprocess.SubprocessError):
        raise InputError(f"--env needs a Python interpreter, such as .venv/bin/python, and {python} is none") from None
    # An editable install adds its folder by a line of a .pth file. The lines that are code name no folder.
    listings = [listing for folder in folders for listing in sorted(folder.glob("*.pth"))]
    added = (each.parent / line for each in listings for line in each.read_text(errors="replace").splitlines() if line)
    return [*folders, *filter(os.path.isdir, added)]


def versions(folders: list[Path]) -> dict[str, str]:
    installed = distributions(path=list(map(str, folders)))
    return {package.name: f"=={each.version}" for each in installed if (package := by_distribution(each.name or ""))}


def follow(inventory: Inventory, folders: list[Path]) -> Inventory:
    """Read the installed files that the project's imports reach. Catalogued packages speak for themselves."""
    reached, seen = Inventory(), set[Path]()
    pending: deque[tuple[Import, Path | None]] = deque((each.fact, None) for each in inventory.of(Import))
    while pending:
        statement, importer = pending.popleft()
        for folder, path in _files_run_by(statement, importer, folders):
            if path not in seen:
                seen.add(path)
                part = Inventory()
                name = PREFIX + path.relative_to(folder).as_posix()
                scan_file(path, File(name, path.stat().st_size), Context(), part)
                reached.extend(part)
                pending += [(each.fact, path) for each in part.of(Import) if each.fact.guard == Guard.NONE]
    return reached


def _files_run_by(statement: Import, importer: Path | None, folders: list[Path]) -> list[tuple[Path, Path]]:
    relative = statement.module.lstrip(".")
    top, level = relative.partition(".")[0], len(statement.module) - len(relative)
    if level:
        homes = [folder for folder in folders if importer and importer.is_relative_to(folder)]
        starts = [
            (folder, importer.parents[level - 1]) for folder in homes if importer and level < len(importer.parents)
        ]
    else:
        is_known = top == "torch" or top in sys.stdlib_module_names or by_import(top)
        starts = [] if is_known else [(folder, folder) for folder in folders]
    parts = [part for part in relative.split(".") if part]
    found = []
    for folder, base in starts:
        modules = [base.joinpath(*parts[: depth + 1]) for depth in range(len(parts))]
        modules += [base.joinpath(*parts, name) for name in statement.names if name != "*"]
        files = (file for each in modules for file in (each / "__init__.py", each.with_name(f"{each.name}.py")))
        found += [(folder, file) for file in files if file.is_relative_to(folder) and file.is_file()]
    return found
