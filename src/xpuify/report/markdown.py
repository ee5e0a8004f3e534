"""The report as Markdown, which also reads well as plain text."""

import re
from collections.abc import Iterator, Sequence

from xpuify.assess.model import Assessment
from xpuify.report import verdict_line
from xpuify.report.conclusions import conclusions, repo_class
from xpuify.report.grouping import effort
from xpuify.report.outline import Explanation, Item, Line, Span, Style
from xpuify.report.sections import Room, sections
from xpuify.report.text import printable_lines

_ROOM = Room(files=20, examples=5)

# What could start markup, a link, a mention or a formula. An underscore inside a word starts nothing.
_ACTIVE = re.compile(r"[\\`*\[\]<>&|~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def render(assessment: Assessment) -> str:
    blocks = [verdict_line(assessment), repo_class(assessment), bullets(conclusions(assessment))]
    if assessment.findings:
        blocks.append(_effort_table(assessment))
    for section in sections(assessment, _ROOM):
        # An underlined heading leaves the label at the start of its line, where other tools look for it.
        blocks.append(f"{section.label}:\n{'-' * (len(section.label) + 1)}")
        blocks.append(bullets(section.items, numbered=section.numbered) or "None.")
    return "\n\n".join(blocks) + "\n"


def explanation(shown: Explanation) -> str:
    blocks = [inline(shown.title), bullets(shown.items, numbered=shown.numbered)]
    return "\n\n".join([*blocks, fenced(shown.example)] if shown.example else blocks)


def fenced(example: str, language: str = "") -> str:
    return f"```{language}\n{printable_lines(example)}\n```"


def bullets(items: Sequence[Item], *, numbered: bool = False) -> str:
    return "\n".join(_bullets(items, "", numbered))


def inline(line: Line) -> str:
    return "".join(map(_span, line)).rstrip()


def _bullets(items: Sequence[Item], indent: str, numbered: bool = False) -> Iterator[str]:
    for number, item in enumerate(items, 1):
        marker = f"{number}. " if numbered else "- "
        yield f"{indent}{marker}{inline(item.line)}"
        yield from _bullets(item.details, indent + " " * len(marker))


def _span(span: Span) -> str:
    if span.style in (Style.CODE, Style.PLACE):
        fence = "`" * (max(map(len, re.findall("`+", span.text)), default=0) + 1)
        padding = " " if "`" in span.text or span.text[0] == span.text[-1] == " " else ""
        return f"{fence}{padding}{span.text}{padding}{fence}"
    text = _ACTIVE.sub(r"\\\g<0>", span.text)
    return re.sub(r"\S(.*\S)?", r"**\g<0>**", text) if span.style is Style.STRONG else text


def _effort_table(assessment: Assessment) -> str:
    header = f"| {'Effort by rung':32} | Findings | No change | Automatic | By hand |"
    rule = f"|:{'-' * 33}|---------:|----------:|----------:|--------:|"
    rows = (
        f"| {row.rung} {row.name:30} | {row.total:8,} | {row.unchanged:9,} | {row.automatic:9,} | {row.by_hand:7,} |"
        for row in effort(assessment.findings)
    )
    return "\n".join([header, rule, *rows])
