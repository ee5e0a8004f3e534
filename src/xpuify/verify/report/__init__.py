"""The porting report. `facts` is its JSON; `sections` puts that into words, which `markdown` and `page` each draw."""

import json
import shutil
from pathlib import Path

from xpuify.errors import InputError
from xpuify.files import write_atomically
from xpuify.report.text import printable
from xpuify.verify.checking import Outcome
from xpuify.verify.report import facts, markdown, page, sections

_MARKER = ".xpuify-report"
_FILES = ("report.md", "report.json", "report.html")
_REPRODUCER = "reproducer"


def prepare(folder: Path) -> Path:
    """Clear away an earlier report, so that none outlives a check that is cut short. Gives the reproducer's place."""
    if folder.exists() and not (folder / _MARKER).exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} holds something other than a report; name another folder with -o")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    for name in _FILES:
        (folder / name).unlink(missing_ok=True)
    shutil.rmtree(folder / _REPRODUCER, ignore_errors=True)
    return folder.absolute() / _REPRODUCER


def write(outcome: Outcome, folder: Path) -> None:
    data = facts.gather(outcome)
    texts = markdown.render(data), json.dumps(data, indent=2, allow_nan=False) + "\n", page.render(data)
    for name, text in zip(_FILES, texts, strict=True):
        write_atomically(folder / name, text.encode())


def summary(outcome: Outcome, folder: Path) -> str:
    """A few lines for the terminal."""
    data = facts.gather(outcome)
    lines = [sections.verdict_line(data), sections.finding(data)]
    if outcome.first and outcome.first.kind == "crash":
        lines += outcome.port.traceback.splitlines()[-8:]
    if outcome.reproducer:
        lines.append(f"Reproduce it: python {_short(outcome.reproducer)}")
    lines += [f"{name.capitalize()} portability: {claim['statement']}." for name, claim in data["portability"].items()]
    lines += [*data["caveats"], f"Report: {_short(folder / 'report.html')} (also .md and .json)"]
    return "\n".join(map(printable, lines))


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
