"""The report as one HTML file that needs no network. The findings travel as data, and the page's script lists them."""

import base64
import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from xpuify import __version__
from xpuify.assess.model import Assessment
from xpuify.catalog.selector import START, selector
from xpuify.catalog.terms import RUNGS, TIERS, Area, Handling, Risk, Route
from xpuify.report import evidence, terms
from xpuify.report.conclusions import extent, repo_class
from xpuify.report.grouping import Part, effort, part, provider_changes
from xpuify.report.outline import Style, prose, sentence
from xpuify.report.text import printable
from xpuify.scan.findings import Finding

_ASSETS = Path(__file__).parent / "assets"

_WORK = {Handling.NONE: "unchanged", Handling.MANUAL: "by_hand"}  # Any other handling is automatic.

# Each filter's label, then its values and their labels, in order.
_FILTERS: dict[str, tuple[str, dict[Any, str]]] = {
    "work": ("Work", {"unchanged": "no change", "automatic": "automatic", "by_hand": "by hand"}),
    "risk": ("Class", {each: each for each in Risk}),
    "route": ("Route", {each: each for each in Route}),
    "rung": ("Rung", {number: f"{number} {name}" for number, name in RUNGS.items()}),
    "tier": ("Tier", {number: f"{number} {name}" for number, name in TIERS.items()}),
    "area": ("Area", {each: each for each in Area}),
    "part": ("Section", {each.name.lower(): each for each in Part}),
}


def render(assessment: Assessment) -> str:
    environment = jinja2.Environment(
        autoescape=True, finalize=_printable, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"prose": _prose, "sentence": sentence, "number": "{:,}".format}
    style, script = _asset("page.css"), _asset("page.js")
    return environment.from_string(_asset("page.html")).render(
        assessment=assessment,
        name=Path(assessment.path).name or assessment.path,
        repo_class=repo_class(assessment),
        extent=extent(assessment),
        effort=effort(assessment.findings),
        provider_changes=provider_changes(assessment.providers),
        filters=_FILTERS,
        terms=terms,
        evidence=evidence,
        version=__version__,
        data=_data(assessment),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'",
    )


def _data(assessment: Assessment) -> dict[str, Any]:
    rules = {finding.rule.name: finding.rule for finding in assessment.findings}
    rows = [_row(finding) for finding in assessment.findings]
    return {
        "rules": {name: {"title": rule.title, "why": rule.why, "fix": rule.fix} for name, rule in rules.items()},
        "columns": list(rows[0]) if rows else [],
        "rows": [list(row.values()) for row in rows],  # Half the size of a list of objects.
        "selector": {name: _selector_node(asdict(node)) for name, node in selector().items()},
        "start": START,
    }


def _row(finding: Finding) -> dict[str, Any]:
    return {
        "path": printable(finding.path),
        "line": finding.line,
        "cell": finding.cell,
        "rule": finding.rule.name,
        "subject": printable(finding.subject),
        "snippet": printable(finding.snippet),
        "note": printable(finding.note),
        "handling": terms.HANDLINGS[finding.handling],
        "work": _WORK.get(finding.handling, "automatic"),
        "risk": finding.risk,
        "route": finding.route,
        "rung": finding.rule.rung,
        "tier": finding.rule.tier,
        "area": finding.rule.area,
        "part": part(finding).name.lower(),
    }


def _selector_node(node: dict[str, Any]) -> dict[str, Any]:
    """Answers become pairs, because the template's JSON filter sorts an object's keys."""
    return {**node, "answers": list(node["answers"].items())} if "answers" in node else node


def _prose(text: str) -> Markup:
    shapes = {Style.CODE: Markup("<code>{}</code>"), Style.PLAIN: Markup("{}")}
    return Markup().join(shapes[span.style].format(span.text) for span in prose(text))


def _printable(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
