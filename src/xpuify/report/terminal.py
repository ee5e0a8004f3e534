"""The report in colour, wrapped to the terminal's width."""

import io
import sys
from collections.abc import Iterable, Sequence
from textwrap import indent

from rich.console import Console
from rich.table import Table
from rich.text import Text

from xpuify.assess.model import Assessment, Verdict
from xpuify.report import verdict_line
from xpuify.report.conclusions import conclusions, repo_class
from xpuify.report.grouping import effort
from xpuify.report.outline import Explanation, Item, Line, Section, Style
from xpuify.report.sections import Room, sections
from xpuify.report.text import printable_lines

_ROOM = Room(files=8, examples=3)
_WIDEST = 120
_NARROWEST = 20
_BAR_WIDTH = 24
_STYLES = {Style.PLAIN: "", Style.STRONG: "bold", Style.FAINT: "dim", Style.CODE: "cyan", Style.PLACE: "magenta"}
_VERDICT_STYLES = {Verdict.COMPLETE: "bold green", Verdict.PARTIAL: "bold yellow", Verdict.BLOCKED: "bold red"}


def _console() -> Console:
    """Nothing that it prints is read as markup, an emoji's name or something to highlight."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal that is not UTF-8 lacks arrows and bullets.
    screen = Console(markup=False, emoji=False, highlight=False)
    screen.width = min(screen.width, _WIDEST)
    return screen


def show_assessment(assessment: Assessment) -> None:
    screen = _console()
    verdict = Text(verdict_line(assessment), _VERDICT_STYLES[assessment.verdict])
    with screen:
        screen.print(verdict, repo_class(assessment), "", sep="\n")
        _show_items(screen, conclusions(assessment))
        if assessment.findings:
            screen.print("", _effort_chart(assessment, screen.width))
        for section in sections(assessment, _ROOM):
            _show_section(screen, section)
        screen.print("", verdict, sep="\n")  # The first one has usually scrolled away.


def show_explanation(explanation: Explanation) -> None:
    screen = _console()
    screen.print(_text(explanation.title), style="bold")
    _show_items(screen, explanation.items, numbered=explanation.numbered)
    if explanation.example:
        screen.print(indent(printable_lines(explanation.example), "    "), style=_STYLES[Style.CODE])


def _show_items(screen: Console, items: Sequence[Item], depth: int = 0, *, numbered: bool = False) -> None:
    for number, item in enumerate(items, 1):
        marker = " " * depth + (f"{number}. " if numbered else "  " if depth else "• ")
        for index, row in enumerate(_rows(screen, item, max(screen.width - len(marker), _NARROWEST))):
            row.rstrip()
            screen.print(Text.assemble(" " * len(marker) if index else marker, row), soft_wrap=True)
        _show_items(screen, item.details, len(marker))


def _rows(screen: Console, item: Item, width: int) -> Iterable[Text]:
    body = _text(item.line)
    if item.quotation:
        body.truncate(max(width, len(item.line[0].text) + _NARROWEST), overflow="ellipsis")
    is_command = [span.style for span in item.line] == [Style.CODE]  # Line breaks would spoil pasting it.
    return [body] if is_command else body.wrap(screen, width, overflow="fold")


def _text(line: Line) -> Text:
    return Text.assemble(*((span.text, _STYLES[span.style]) for span in line))


def _show_section(screen: Console, section: Section) -> None:
    screen.print(
        "", Text.assemble((f"{section.label}:", "bold blue"), ("" if section.items else " none", "dim")), sep="\n"
    )
    _show_items(screen, section.items, numbered=section.numbered)


def _effort_chart(assessment: Assessment, width: int) -> Table:
    rows = effort(assessment.findings)
    scale = max(0, min(_BAR_WIDTH, width - 70)) / max(row.total for row in rows)
    colours = {"No change": "green", "Automatic": "blue", "By hand": "yellow"}
    table = Table("Effort by rung", box=None, pad_edge=False)
    for heading, colour in colours.items():
        table.add_column(Text(heading, colour), justify="right")
    for row in rows:
        counts = (row.unchanged, row.automatic, row.by_hand)
        bar = (
            ("■" * max(round(count * scale), count > 0), colour)
            for count, colour in zip(counts, colours.values(), strict=True)
        )
        table.add_row(f"{row.rung} {row.name}", *(f"{count:,}" for count in counts), Text.assemble(*bar))
    return table
