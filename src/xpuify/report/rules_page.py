"""The manual's page of rules: `python -m xpuify.report.rules_page > docs/rules.md`."""

import sys
from pathlib import PurePosixPath

from xpuify.catalog.terms import TIERS
from xpuify.report.markdown import fenced, inline
from xpuify.report.outline import prose
from xpuify.scan import rules
from xpuify.scan.rule import Rule

_INTRODUCTION = """\
<!-- Generated from the rules by `python -m xpuify.report.rules_page > docs/rules.md`. -->

# Rules

Every finding comes from one of these rules. `xpuify explain RULE` prints one, and `# xpuify: ignore[RULE]` silences
it on a line. [Choosing a route](routes.md) explains the terms. A finding's route and class can differ
from its rule's."""

_LANGUAGES = {
    ".py": "python",
    ".cu": "cuda",
    ".cpp": "cpp",
    ".sh": "sh",
    ".toml": "toml",
    ".yaml": "yaml",
    ".yml": "yaml",
}


def render() -> str:
    ordered = sorted(rules().values(), key=lambda rule: (rule.tier, rule.name))
    index = ["| Rule | Finds | Tier | Rung | Class | Route |", "|---|---|---|---|---|---|", *map(_row, ordered)]
    blocks = [_INTRODUCTION, "\n".join(index)]
    for tier, title in TIERS.items():
        blocks.append(f"## Tier {tier}: {title}")
        blocks += [_entry(rule) for rule in ordered if rule.tier == tier]
    return "\n\n".join(blocks) + "\n"


def _row(rule: Rule) -> str:
    cells = (f"[{rule.name}](#{rule.name})", inline(prose(rule.title)), rule.tier, rule.rung, rule.risk, rule.route)
    return f"| {' | '.join(map(str, cells))} |"


def _entry(rule: Rule) -> str:
    example = fenced(rule.example, _LANGUAGES.get(PurePosixPath(rule.example_path).suffix, ""))
    why, fix = (inline(prose(text)) for text in (f"{rule.title}. {rule.why}", rule.fix))
    return f"### {rule.name}\n\n{why}\n\n**Fix:** {fix}\n\nExample (`{rule.example_path}`):\n\n{example}"


if __name__ == "__main__":
    sys.stdout.buffer.write(render().encode())
