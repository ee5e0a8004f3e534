"""The assessment as JSON, for programs. `assessment.schema.json` describes it."""

import json
from collections import Counter
from dataclasses import asdict
from typing import Any

from xpuify import __version__
from xpuify.assess.model import Assessment
from xpuify.catalog.terms import RUNGS, Handling
from xpuify.scan.findings import Finding

SCHEMA_VERSION = 1


def render(assessment: Assessment) -> str:
    """One line for each entry of a list: it suits grep and diff, and is far quicker to write than indented JSON."""
    fields = (f"  {json.dumps(name)}: {_lines(value)}" for name, value in _document(assessment).items())
    return "{\n" + ",\n".join(fields) + "\n}\n"


def _lines(value: object) -> str:
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(f"    {json.dumps(entry)}" for entry in value) + "\n  ]"
    return json.dumps(value)


def _document(assessment: Assessment) -> dict[str, Any]:
    rules = {finding.rule.name: finding.rule for finding in assessment.findings}
    effort = Counter((finding.rule.rung, finding.handling) for finding in assessment.findings)
    return {
        "schema": SCHEMA_VERSION,
        "tool": {"name": "xpuify", "version": __version__},
        "verdict": assessment.verdict,
        "decided_by": assessment.decided_by,
        "target": {"path": assessment.path, "revision": assessment.revision},
        "repo_class": assessment.repo_class,
        "mixed": assessment.mixed,
        "files_read": assessment.files_read,
        "effort": [{"rung": rung, **{each: effort[rung, each] for each in Handling}} for rung in RUNGS],
        "next_steps": [asdict(step) for step in assessment.next_steps],
        "blockers": [asdict(blocker) for blocker in assessment.blockers],
        "providers": [asdict(provider) for provider in assessment.providers],
        "skipped": [asdict(skipped) for skipped in assessment.skipped],
        "rules": [
            {"name": name, "title": rule.title, "why": rule.why, "fix": rule.fix}
            for name, rule in sorted(rules.items())
        ],
        "findings": [_finding(finding) for finding in assessment.findings],
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "path": finding.path,
        "line": finding.line,
        "end_line": finding.end_line,
        **({} if finding.cell is None else {"cell": finding.cell}),
        "rule": finding.rule.name,
        "area": finding.rule.area,
        "class": finding.risk,
        "tier": finding.rule.tier,
        "rung": finding.rule.rung,
        "route": finding.route,
        "handling": finding.handling,
        "subject": finding.subject,
        "snippet": finding.snippet,
        "note": finding.note,
    }
