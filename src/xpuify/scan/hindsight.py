"""Rewrites that look right within one file, and that the rest of the project puts in doubt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from xpuify.catalog.terms import Handling
from xpuify.scan.facts import Guard, Import
from xpuify.scan.findings import Finding, Inventory
from xpuify.scan.python.spelling import BUILT_ON_TORCH

# These are recognised by their shape, with no name of torch's in them.
_BY_SHAPE = ("device-string", "device-test", "cuda-method", "is-cuda", "nccl-backend")
_TAKES_CUDA_STRINGS = ("ctranslate2", "faster_whisper", "xgboost")
_FOR_TORCH = re.compile(r"torch\.(?!cuda)|\.to\(|\.type\b")


def withdraw_guesses(findings: list[Finding], inventory: Inventory) -> Iterator[Finding]:
    uses = [each for each in inventory.of(Import) if each.fact.module.partition(".")[0] in BUILT_ON_TORCH]
    needs_torch = sum(each.fact.guard == Guard.NONE for each in uses) > len(uses) / 2
    importers = {each.path for each in uses}
    classes = _classes_by_last_word(findings)
    imported: defaultdict[str, set[str]] = defaultdict(set)
    for each in inventory.of(Import) if classes else ():
        imported[each.path].update(each.fact.names)
    flags = _flags_of_cuda_imports(findings, inventory)
    shared = _lines_with_shared_devices(findings, inventory)
    uncovered = {
        each.subject for each in findings if each.rule.name == "cuda-package" and each.handling == Handling.MANUAL
    }
    for finding in findings:
        doubt = ""
        if finding.edits and finding.rule.name == "cuda-package" and finding.subject in uncovered:
            doubt = "The project also uses names of this package that its substitute lacks."
        elif finding.edits and (finding.path, finding.line) in shared:
            doubt = "This device may reach CTranslate2 or XGBoost, which do not take `xpu`."
        elif finding.rule.name == "device-availability" and finding.edits and finding.snippet.split()[0] in flags:
            doubt = "Another file imports a CUDA-only package when this flag is set."
        elif finding.edits and finding.rule.name in _BY_SHAPE and not needs_torch and finding.path not in importers:
            doubt = "This file does not import torch, so this may be another library's device."
        elif (
            finding.edits
            and finding.rule.name == "cuda-method"
            and (owner := _likely_class(finding, classes, imported[finding.path]))
        ):
            doubt = f"This may be a `{owner}`, which has a `cuda` method but no `to`."
        yield replace(finding, handling=Handling.MANUAL, edits=(), note=doubt) if doubt else finding


def keep_shared_imports(findings: Iterable[Finding], inventory: Inventory) -> Iterator[Finding]:
    """An import that its own file no longer needs stays if another file takes the name from there."""
    taken: defaultdict[str, set[str]] = defaultdict(set)
    for each in inventory.of(Import):
        taken[each.fact.module.rpartition(".")[2]].update(each.fact.names)
    for finding in findings:
        is_import = finding.rule.name == "cuda-import" and finding.edits
        is_taken = is_import and taken[PurePosixPath(finding.path).stem] & {"*", *re.findall(r"\w+", finding.snippet)}
        yield replace(finding, handling=Handling.NONE, edits=()) if is_taken else finding


def _lines_with_shared_devices(findings: list[Finding], inventory: Inventory) -> set[tuple[str, int]]:
    """Device names that are stored, not handed to torch, in files that lead to a library with devices of its own."""
    reaching, paths = set(_TAKES_CUDA_STRINGS), set[str]()
    while (
        more := {each.path for each in inventory.of(Import) if each.fact.module.rpartition(".")[2] in reaching} - paths
    ):
        paths |= more
        reaching = {PurePosixPath(path).stem for path in more}
    named = (each for each in findings if each.rule.name in ("device-string", "device-test") and each.path in paths)
    return {(each.path, each.line) for each in named if not _FOR_TORCH.search(each.snippet)}


def _flags_of_cuda_imports(findings: list[Finding], inventory: Inventory) -> set[str]:
    places = {(each.path, each.line) for each in findings if each.rule.name in ("cuda-package", "compiled-module")}
    guarded = (each.fact for each in inventory.of(Import) if (each.path, each.line) in places)
    return {name for each in guarded if each.guard == Guard.CONDITION for name in re.findall(r"\w+", each.switch)}


def _classes_by_last_word(findings: list[Finding]) -> dict[str, list[str]]:
    """Those that have a `cuda` method of their own."""
    classes: dict[str, list[str]] = {}
    for name in (each.subject.removesuffix(".cuda") for each in findings if each.rule.name == "own-cuda-method"):
        classes.setdefault(re.split(r"(?<=[a-z])(?=[A-Z])", name)[-1].lower(), []).append(name)
    return classes


def _likely_class(move: Finding, classes: dict[str, list[str]], imported: set[str]) -> str:
    """The class that `batch.cuda()` is named after. Any module may be a `model`, so that takes an import too."""
    receivers = re.findall(r"(\w+)(?:\([^()]*\))?\.cuda\(", move.snippet.lower()) if classes else []
    singulars = [*receivers, *(each.removesuffix("s") for each in receivers)]
    for word in (each[start:] for each in singulars for start in range(len(each))):
        for name in classes.get(word, ()):
            if name in imported or word not in ("model", "net"):
                return name
    return ""
