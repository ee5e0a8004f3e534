"""The assessment as SARIF 2.1.0, for code scanning services and editors."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from xpuify import __version__
from xpuify.assess.model import Assessment
from xpuify.catalog.terms import Handling, Risk
from xpuify.report.markdown import inline
from xpuify.report.outline import prose
from xpuify.report.text import printable
from xpuify.scan.findings import Finding, Skipped
from xpuify.scan.rule import Rule

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {Risk.SAFE: "note", Risk.RUNTIME: "warning", Risk.VERSION_SENSITIVE: "warning", Risk.BLOCKER: "error"}
_ROOT = "%SRCROOT%"

# In a message, brackets would start a link and braces a placeholder (sections 3.11.5 and 3.11.6).
_MESSAGE_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def render(assessment: Assessment) -> str:
    rules = dict(sorted({finding.rule.name: finding.rule for finding in assessment.findings}.items()))
    indices = {name: index for index, name in enumerate(rules)}
    results = [
        _result(finding, indices[finding.rule.name], fingerprint)
        for finding, fingerprint in zip(assessment.findings, fingerprints(assessment.findings), strict=True)
    ]
    run = {
        "tool": {"driver": {"name": "xpuify", "version": __version__, "rules": list(map(_rule, rules.values()))}},
        "invocations": [
            {"executionSuccessful": True, "toolExecutionNotifications": list(map(_notification, assessment.skipped))}
        ],
        "originalUriBaseIds": {_ROOT: {"description": _message(f"The root of {assessment.path}")}},
        "properties": {
            "verdict": assessment.verdict,
            "decidedBy": printable(assessment.decided_by),
            "revision": assessment.revision,
        },
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def fingerprints(findings: list[Finding]) -> Iterator[str]:
    """Each leaves out the line's number and spacing, so a finding keeps its identity while the file is edited."""
    seen: Counter[str] = Counter()
    for finding in findings:
        identity = json.dumps([finding.path, finding.rule.name, finding.subject, "".join(finding.snippet.split())])
        seen[identity] += 1
        yield f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}:{seen[identity]}"


def _rule(rule: Rule) -> dict[str, Any]:
    advice = f"{rule.why} Fix: {rule.fix}"
    return {
        "id": rule.name,
        "shortDescription": _message(rule.title),
        "fullDescription": _message(rule.why),
        "help": {**_message(advice), "markdown": inline(prose(advice)).replace("{", "{{").replace("}", "}}")},
        "defaultConfiguration": {"level": _LEVELS[rule.risk]},
        "properties": {"tags": [rule.area, f"tier-{rule.tier}", f"rung-{rule.rung}"]},
    }


def _result(finding: Finding, rule_index: int, fingerprint: str) -> dict[str, Any]:
    region = {"startLine": finding.line, "endLine": finding.end_line, "snippet": {"text": printable(finding.snippet)}}
    return {
        "ruleId": finding.rule.name,
        "ruleIndex": rule_index,
        "level": "note" if finding.handling is Handling.NONE else _LEVELS[finding.risk],
        "message": _message(f"{finding.rule.title}: {finding.subject}. {finding.note or finding.rule.fix}"),
        "locations": [{"physicalLocation": {"artifactLocation": _artifact(finding.path), "region": region}}],
        "partialFingerprints": {"xpuify/v1": fingerprint},
        "properties": {"class": finding.risk, "route": finding.route, "handling": finding.handling},
    }


def _notification(skipped: Skipped) -> dict[str, Any]:
    return {
        "level": "warning",
        "message": _message(f"Skipped: {skipped.reason}"),
        "locations": [{"physicalLocation": {"artifactLocation": _artifact(skipped.path)}}],
    }


def _artifact(path: str) -> dict[str, str]:
    return {"uri": quote(os.fsencode(path)), "uriBaseId": _ROOT}


def _message(text: str) -> dict[str, str]:
    return {"text": printable(text).translate(_MESSAGE_ESCAPES)}
