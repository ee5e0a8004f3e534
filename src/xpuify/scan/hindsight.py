"""Rewrites that look right within one file, and that the rest of the project puts in doubt."""

import re
from collections.abc import Iterator
from dataclasses import replace

from xpuify.catalog.terms import Handling
from xpuify.scan.facts import Guard, Import
from xpuify.scan.findings import Finding, Inventory
from xpuify.scan.python.spelling import BUILT_ON_TORCH

# These are recognised by their shape, with no name of torch's in them.
_BY_SHAPE = ("device-string", "device-test", "cuda-method", "is-cuda", "nccl-backend")


def withdraw_guesses(findings: list[Finding], inventory: Inventory) -> Iterator[Finding]:
    uses = [each for each in inventory.of(Import) if each.fact.module.partition(".")[0] in BUILT_ON_TORCH]
    needs_torch = sum(each.fact.guard == Guard.NONE for each in uses) > len(uses) / 2
    importers = {each.path for each in uses}
    classes = [each.subject.removesuffix(".cuda") for each in findings if each.rule.name == "own-cuda-method"]
    for finding in findings:
        doubt = ""
        if finding.edits and finding.rule.name in _BY_SHAPE and not needs_torch and finding.path not in importers:
            doubt = "This file does not import torch, so this may be another library's device."
        elif finding.edits and finding.rule.name == "cuda-method" and (owner := _likely_class(finding, classes)):
            doubt = f"This may be a `{owner}`, which has a `cuda` method but no `to`."
        yield replace(finding, handling=Handling.MANUAL, edits=(), note=doubt) if doubt else finding


def _likely_class(move: Finding, classes: list[str]) -> str:
    """The class that `batch.cuda()` or `PointBatch(x).cuda()` is named after."""
    receivers = " ".join(re.findall(r"(\w+)(?:\([^()]*\))?\.cuda\(", move.snippet)).lower()
    last_words = ((name, re.findall(r"[A-Z]?[a-z]+|[A-Z]+|$", name)[-2:][0].lower()) for name in classes)
    return next((name for name, word in last_words if word and re.search(rf"{word}s?\b", receivers)), "")
