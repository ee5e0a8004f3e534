"""Putting a project's CUDA files through the front end and the boundary check, for `assess --compile`."""

import re
from dataclasses import replace
from pathlib import Path

from xpuify.catalog.terms import Area, Handling, Route
from xpuify.errors import XpuifyError
from xpuify.scan.cuda.names import REFUSED_FEATURE as RULE
from xpuify.scan.findings import Finding, Inventory, Skipped
from xpuify.translate import refusal, toolchain
from xpuify.translate.frontend import Settings, check

_HEADERS = (".h", ".hpp", ".cuh")
_RELOCATABLE = re.compile(rb"-rdc[= ]true|-dc\b|relocatable-device-code|SEPARABLE_COMPILATION")
_TORCH_HEADER = re.compile(rb'#\s*include\s*[<"](torch|ATen|c10)/')


def survey(root: Path, inventory: Inventory) -> None:
    """Add what the compiler says to the inventory. The build script is not run, so most of its flags are not known."""
    toolchain.clang()
    sources = [name for name in inventory.files if name.endswith(".cu")]
    headers = [root / name for name in inventory.files if name.endswith(_HEADERS)]
    # A header may be named from its own folder, or from any above it.
    folders = sorted({folder for header in headers for folder in header.parents if folder.is_relative_to(root)})
    flags = [f"-idirafter{folder}" for folder in folders]
    if any(_TORCH_HEADER.search(path.read_bytes()) for path in (*headers, *map(root.joinpath, sources))):
        flags += _torch_flags()
    scripts = {each.path for each in inventory.findings if each.rule.area == Area.BUILD}
    relocatable = any(_RELOCATABLE.search((root / name).read_bytes()) for name in scripts)

    passed = set()
    for name in sources:
        try:
            refusals = check(root / name, Settings(preprocessor=flags, relocatable=relocatable))
        except XpuifyError as error:
            cause = next((line for line in str(error).splitlines() if "error" in line), str(error))
            inventory.skipped.append(Skipped(name, f"it did not compile: {cause.replace(f'{root}/', '')}"))
            continue
        inventory.findings += [_finding(root, name, each) for each in refusals]
        passed |= set() if refusals else {name}
    inventory.findings = sorted((_confirmed(each, passed) for each in inventory.findings), key=_place)


def _torch_flags() -> list[str]:
    from xpuify.translate.extension import toolkit
    from xpuify.translate.extension.installed import installed_torch

    folders = [*toolkit.include_folders(), *installed_torch().include_folders]
    return [*(f"-I{folder}" for folder in folders), "-DTORCH_EXTENSION_NAME=extension"]


def _finding(root: Path, source: str, refused: refusal.Finding) -> Finding:
    where = Path(refused.path)
    path, line = (where.relative_to(root).as_posix(), refused.line) if where.is_relative_to(root) else (source, 1)
    note = f"The compiler refuses it in `{refused.kernel}`: {refused.route}."
    return Finding(path, line, line, RULE, refused.construct, RULE.risk, Route.BOUNDARY, Handling.MANUAL, "", note)


def _confirmed(finding: Finding, passed: set[str]) -> Finding:
    if finding.path in passed and finding.rule.name == "cuda-kernel":
        return replace(finding, note="Its file compiles, and passes the boundary check.")
    return finding


def _place(finding: Finding) -> tuple[str, int]:
    return finding.path, finding.line
