"""Putting a project's CUDA files through the front end and the boundary check, for `assess --compile`."""

import contextlib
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
_TORCH_MACROS = (
    "TORCH_API_INCLUDE_EXTENSION_H",
    "TORCH_EXTENSION_NAME=extension",
    "__CUDA_NO_HALF_OPERATORS__",
    "__CUDA_NO_HALF_CONVERSIONS__",
    "__CUDA_NO_HALF2_OPERATORS__",
    "__CUDA_NO_BFLOAT16_CONVERSIONS__",
)
_HALF_SWITCH = re.compile(rb"-[DU]__CUDA_NO_\w+")


def survey(root: Path, inventory: Inventory) -> None:
    """Add what the compiler says to the inventory. The build script is not run, so most of its flags are not known."""
    toolchain.clang()
    sources = [name for name in inventory.files if name.endswith(".cu")]
    headers = [root / name for name in inventory.files if name.endswith(_HEADERS)]
    # A header may be named from its own folder, or from any above it.
    folders = sorted({folder for header in headers for folder in header.parents if folder.is_relative_to(root)})
    names = {each.path for each in inventory.findings if each.rule.area == Area.BUILD}
    scripts = b"\n".join((root / name).read_bytes() for name in sorted(names))
    uses_torch = any(_TORCH_HEADER.search(path.read_bytes()) for path in (*headers, *map(root.joinpath, sources)))

    passed = set()
    for name in sources:
        settings = Settings([f"-idirafter{folder}" for folder in folders], fast_math=b"use_fast_math" in scripts)
        settings.relocatable = bool(_RELOCATABLE.search(scripts))
        try:
            if uses_torch:
                refusals = _check_as_extension(root / name, settings, folders, scripts)
            else:
                refusals = check(root / name, settings)
        except XpuifyError as error:
            cause = next((line for line in str(error).splitlines() if "error" in line), str(error))
            inventory.skipped.append(Skipped(name, f"it did not compile: {cause.replace(f'{root}/', '')}"))
            continue
        inventory.findings += [_finding(root, name, each) for each in refusals]
        passed |= set() if refusals else {name}
    inventory.findings = sorted((_confirmed(each, passed) for each in inventory.findings), key=_place)


def _check_as_extension(source: Path, settings: Settings, folders: list[Path], scripts: bytes) -> list[refusal.Finding]:
    """With the flags that torch would add, and the same parsed headers as a build."""
    from xpuify.translate.extension import toolkit, umbrellas
    from xpuify.translate.extension.installed import installed_torch

    torch = installed_torch()
    settings.standard = torch.cpp_standard
    settings.preprocessor += [f"-isystem{folder}" for folder in (*toolkit.include_folders(), *torch.include_folders)]
    settings.preprocessor += [f"-D{macro}" for macro in _TORCH_MACROS]
    settings.preprocessor += [flag.decode() for flag in _HALF_SWITCH.findall(scripts)]
    if headers := umbrellas.choose(source, folders, _TORCH_MACROS):
        with contextlib.suppress(XpuifyError):
            return check(source, replace(settings, precompiled=list(headers)))
    exact = umbrellas.choose(source, folders, _TORCH_MACROS, may_add=False)
    return check(source, replace(settings, precompiled=list(exact)))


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
