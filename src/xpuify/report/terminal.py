"""The report in colour, wrapped to the terminal's width."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from xpuify.assess.model import Assessment, Verdict
from xpuify.report import verdict_line
from xpuify.report.conclusions import conclusions, repo_class
from xpuify.report.grouping import effort
from xpuify.report.outline import Item, Line, Section, Style
from xpuify.report.sections import Room, sections

_ROOM = Room(files=8, examples=3)
_WIDEST = 120
_BAR_WIDTH = 24
_STYLES = {Style.PLAIN: "", Style.STRONG: "bold", Style.FAINT: "dim", Style.CODE: "cyan", Style.PLACE: "magenta"}
_VERDICT_STYLES = {Verdict.COMPLETE: "bold green", Verdict.PARTIAL: "bold yellow", Verdict.BLOCKED: "bold red"}


def console() -> Console:
    """Nothing that it prints is read as markup, an emoji's name or something to highlight."""
    screen = Console(markup=False, emoji=False, highlight=False)
    screen.width = min(screen.width, _WIDEST)
    return screen


def show_assessment(assessment: Assessment) -> None:
    screen = console()
    verdict = Text(verdict_line(assessment), _VERDICT_STYLES[assessment.verdict])
    with screen:
        screen.print(verdict, repo_class(assessment), "", sep="\n")
        show_items(screen, conclusions(assessment))
        if assessment.findings:
            screen.print("", _effort_chart(assessment, screen.width))
        for section in sections(assessment, _ROOM):
            _show_section(screen, section)
        screen.print("", verdict, sep="\n")  # The first one has usually scrolled away.


def show_items(screen: Console, items: Sequence[Item], indent: int = 0, *, numbered: bool = False) -> None:
    for number, item in enumerate(items, 1):
        marker = " " * indent + (f"{number}. " if numbered else "  " if indent else "• ")
        body = text(item.line)
        is_command = [span.style for span in item.line] == [Style.CODE]  # Line breaks would spoil pasting it.
        rows = [body] if is_command else body.wrap(screen, max(screen.width - len(marker), 20), overflow="fold")
        for index, row in enumerate(rows):
            row.rstrip()
            screen.print(Text.assemble(" " * len(marker) if index else marker, row), soft_wrap=True)
        show_items(screen, item.details, len(marker))


def text(line: Line) -> Text:
    return Text.assemble(*((span.text, _STYLES[span.style]) for span in line))


def _show_section(screen: Console, section: Section) -> None:
    screen.print(
        "", Text.assemble((f"{section.label}:", "bold blue"), ("" if section.items else " none", "dim")), sep="\n"
    )
    show_items(screen, section.items, numbered=section.numbered)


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
