"""What a port would change, and what it leaves to do by hand. Nothing is written here."""

import os
import re
import stat
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from xpuify.catalog.terms import Handling
from xpuify.errors import InputError, XpuifyError
from xpuify.port import siblings, validity
from xpuify.port.edits import Overlap, applied
from xpuify.scan.facts import Edit, ProviderUse
from xpuify.scan.findings import Finding, Skipped
from xpuify.scan.project import Progress, scan
from xpuify.scan.source import Context, Source, Style, as_utf8, for_reading, saved_like
from xpuify.scan.target import ARCHIVE_SUFFIXES, opened


@dataclass(frozen=True)
class Change:
    path: str  # Relative to the plan's root.
    before: bytes | None  # None for a new file.
    after: bytes
    mode: int


@dataclass
class Plan:
    root: Path
    changes: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # Those with `Handling.PORT` are among the changes.
    skipped: list[Skipped] = field(default_factory=list)


class _Refused(Exception):
    """A file's edits cannot be used."""


def plan(
    path: str | os.PathLike[str],
    *,
    to: Literal["neutral", "xpu"] = "neutral",
    substitute: bool = False,
    endpoint: str = "",
    progress: Progress | None = None,
) -> Plan:
    """Work out the port of a folder or a file. The keywords are the options of `xpuify port`."""
    if to not in ("neutral", "xpu"):
        raise InputError(f"cannot port to {to!r}; choose neutral or xpu")
    if not Path(path).exists() or (Path(path).is_file() and str(path).lower().endswith(ARCHIVE_SUFFIXES)):
        raise InputError(f"{path} is no folder or source file here. Unpack or clone the project, and name that.")
    if endpoint and not re.fullmatch(r"https?://[\w.:/%~+=\[\]-]+", endpoint):
        raise InputError(f"--endpoint needs a base URL such as http://localhost:8000/v1, not {endpoint!r}")
    with opened(str(Path(path).absolute()), print) as target:
        inventory = scan(target, Context(style=Style(to), substitute=substitute, endpoint=endpoint), progress)

    findings = _with_substitutes_in_place(inventory.findings)
    edits: defaultdict[str, list[Edit]] = defaultdict(list)
    for finding in findings:
        edits[finding.path] += finding.edits
    for use in inventory.of(ProviderUse):
        edits[use.path] += use.fact.edits

    result, outcomes = Plan(target.root, skipped=inventory.skipped), {}
    for name in sorted(name for name in edits if edits[name]):
        try:
            result.changes.append(_change(target.root, name, edits[name], inventory.digests[name]))
        except _Refused as refusal:
            outcomes[name] = Handling.MANUAL, str(refusal)
    if to == "neutral":
        result.changes, ported_before = _with_siblings(target.root, result.changes)
        outcomes |= {
            name: (Handling.NONE, f"`{siblings.name_for(name)}` is its XPU version.") for name in ported_before
        }
    for finding in findings:
        if finding.handling == Handling.PORT and finding.path in outcomes:
            handling, note = outcomes[finding.path]
            finding = replace(finding, handling=handling, note=note, edits=())
        result.findings.append(finding)
    return result


def _change(root: Path, name: str, edits: list[Edit], digest: bytes) -> Change:
    location = root / name
    saved = location.read_bytes()
    text = as_utf8(saved)
    if Source(PurePosixPath(name), for_reading(text)).digest != digest:
        raise XpuifyError(f"{name} changed while it was being read. Nothing was written; run the port again.")
    if saved_like(saved, text) != saved:
        raise _Refused("The file's encoding is damaged, so it could not be saved as it was.")
    try:
        edited = applied(text, edits)
    except Overlap:
        raise _Refused("Two rewrites in this file claim the same text.") from None
    if not validity.still_parses(name, text, edited):
        raise _Refused("The file would no longer parse once rewritten.")
    return Change(name, saved, saved_like(saved, edited), stat.S_IMODE(location.stat().st_mode))


def _with_siblings(root: Path, changes: list[Change]) -> tuple[list[Change], list[str]]:
    """Send each launch file's change to a new file beside it. One that is there already is the user's, and stays."""
    launch = {each.path for each in changes if not validity.is_python(each.path, as_utf8(each.after))}
    existing = [name for name in launch if os.path.lexists(root / siblings.name_for(name))]
    moved = []
    for change in changes:
        if change.path not in launch:
            moved.append(change)
        elif change.path not in existing:
            text = siblings.referring_to_siblings(change.path, as_utf8(change.after), launch)
            moved.append(Change(siblings.name_for(change.path), None, saved_like(change.after, text), change.mode))
    return moved, existing


def _with_substitutes_in_place(findings: list[Finding]) -> list[Finding]:
    """Once an import leads to the substitute, so does each use of what it binds."""
    ported = {(each.path, each.subject) for each in findings if each.rule.name == "cuda-package" and each.edits}
    return [
        replace(each, handling=Handling.NONE)
        if (each.path, each.subject) in ported and "import" not in each.snippet.split()
        else each
        for each in findings
    ]
