"""Findings that an earlier SARIF report does not have."""

import json
from pathlib import Path

from xpuify.assess.model import Assessment
from xpuify.catalog.terms import Handling
from xpuify.errors import InputError
from xpuify.report.sarif import fingerprints
from xpuify.scan.findings import Finding


def read(path: Path) -> set[str]:
    try:
        return {
            each["partialFingerprints"]["xpuify/v1"] for each in json.loads(path.read_bytes())["runs"][0]["results"]
        }
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(
            f"{path} is no SARIF report of xpuify's; make one with `xpuify assess --format sarif`"
        ) from None


def new_findings(assessment: Assessment, known: set[str]) -> list[Finding]:
    pairs = zip(assessment.findings, fingerprints(assessment.findings), strict=True)
    return [finding for finding, identity in pairs if identity not in known and finding.handling != Handling.NONE]
