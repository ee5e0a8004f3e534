"""The porting report as Markdown."""

from xpuify.report.markdown import bullets, inline
from xpuify.report.outline import Line, prose
from xpuify.verify.report.facts import Data
from xpuify.verify.report.sections import COLUMNS, finding, sections, table, verdict_line


def render(data: Data) -> str:
    blocks = [f"# {verdict_line(data)}", inline(prose(finding(data)))]
    for section in sections(data):
        blocks += [f"## {section.label}", bullets(section.items)]
    if rows := table(data):
        lines = [_row([prose(name) for name in COLUMNS]), "|---" * len(COLUMNS) + "|", *map(_row, rows)]
        blocks += ["## Operations", "\n".join(lines)]
        if hidden := len(data["operations"]) - len(rows):
            blocks.append(f"`report.json` has {hidden:,} more.")
    return "\n\n".join(blocks) + "\n"


def _row(cells: list[Line]) -> str:
    """In a table, a bar ends its cell even inside code."""
    texts = (inline(cell).replace("\\|", "|").replace("|", "\\|") for cell in cells)
    return f"| {' | '.join(texts)} |"
