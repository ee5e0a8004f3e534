"""The ledger as JSON, and as a few lines for a person."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from xpuify.files import write_output
from xpuify.run.ledger.journal import Entry
from xpuify.run.settings import Settings

SCHEMA = 1
MOST_LINES = 8  # Of each section.
MOST_PLACES = 2  # In one line.
_SECTIONS = {
    "cpu-fallback": "fallbacks",
    "quadratic-attention": "fallbacks",
    "unfused": "fallbacks",
    "one-device": "fallbacks",
    "stream-order": "faults",
    "stand-in": "stand_ins",
    "substitute": "substitutes",
}
_UNUSED = {
    "kind": "unused",
    "operation": "no tensor",
    "detail": "was put on the device, so the program may have chosen the CPU",
    **dict.fromkeys(["count", "file", "line"]),
}


def publish(counts: Counter[Entry], settings: Settings) -> None:
    ledger = as_data(counts, settings)
    lines = [] if settings.quiet else list(as_lines(ledger))
    if settings.ledger:
        try:
            write_output(Path(settings.ledger), f"{json.dumps(ledger, indent=2)}\n".encode())
        except OSError as error:
            lines.append(f"cannot write {settings.ledger}: {error.strerror}")
    if sys.__stderr__ and not sys.__stderr__.closed:
        print("".join(f"xpuify: {line}\n" for line in lines), end="", file=sys.__stderr__, flush=True)


def as_data(counts: Counter[Entry], settings: Settings) -> dict[str, Any]:
    def of(kind: str) -> list[Entry]:
        return [entry for entry in counts if entry.kind == kind]

    card = max(of("device"), key=lambda entry: entry.line, default=None)
    ledger: dict[str, Any] = {
        "schema": SCHEMA,
        "device": {"type": settings.device or "xpu", "name": card and card.subject, "count": card.line if card else 0},
        "torch": next((entry.subject for entry in of("torch")), None),
        "redirected": [
            {"file": entry.file, "line": entry.line, "rule": entry.subject, "subject": entry.detail}
            for entry in sorted(of("redirected"), key=lambda entry: (entry.file, entry.line))
        ],
        **{section: [] for section in (*_SECTIONS.values(), "notes")},
        "profile": [
            {"operation": entry.subject, "count": counts[entry._replace(kind="calls")], "microseconds": counts[entry]}
            for entry in sorted(of("time"), key=lambda entry: -counts[entry])
        ],
        "traces": [entry.file for entry in of("trace")],
    }
    for entry, count in counts.most_common():
        if entry.kind not in ("device", "torch", "redirected", "time", "calls", "trace", "use"):
            place = {"file": entry.file or None, "line": entry.line or None}
            row = {
                "kind": entry.kind,
                "operation": entry.subject,
                "detail": entry.detail,
                "count": count or None,
                **place,
            }
            ledger[_SECTIONS.get(entry.kind, "notes")].append(row)
    if {entry.subject for entry in of("use")} == {"none"}:
        ledger["notes"].append(dict(_UNUSED))
    return ledger


def as_lines(ledger: dict[str, Any]) -> Iterator[str]:
    device = ledger["device"]
    cards = f"{device['count']} x {device['name']}" if device["count"] > 1 else device["name"]
    if not device["name"]:
        yield f"no process used the {device['type']} device"
    elif device["type"] == "rehearsal":
        yield f"rehearsal of {cards} on the CPU, torch {ledger['torch']}: device logic, not Intel's drivers or speed"
    else:
        yield f"ran on {cards} (xpu), torch {ledger['torch']}"

    if files := Counter(_short(each["file"]) for each in ledger["redirected"]):
        names = ", ".join([name for name, _ in files.most_common(3)] + ["..."] * (len(files) > 3))
        yield f"redirected {_counted(files.total(), 'place')} in {_counted(len(files), 'file')} ({names})"
    if substitutes := [f"{each['operation']} by {each['detail']} x{each['count']}" for each in ledger["substitutes"]]:
        yield f"substituted {', '.join(substitutes)}"
    for section in "stand_ins", "notes", "fallbacks", "faults":
        yield from _section(ledger[section])
    if device["name"] and not ledger["fallbacks"]:
        yield "no fallback was seen"
    for each in ledger["profile"][:MOST_LINES]:
        yield f"{each['microseconds'] / 1000:10.1f} ms  {each['operation']} x{each['count']}"
    yield from (f"trace written to {_short(trace)}" for trace in ledger["traces"])


def _section(rows: list[dict[str, Any]]) -> list[str]:
    alike: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in rows:
        arrow = "-> " if row["kind"] == "stand-in" else ""
        alike[f"{row['kind']}: {row['operation']} {arrow}{row['detail']}"].append(row)
    lines = [what + _places(group) for what, group in alike.items()]
    hidden = len(lines) - MOST_LINES
    return lines if hidden <= 1 else [*lines[:MOST_LINES], f"and {hidden} more, which --ledger FILE lists"]


def _places(rows: list[dict[str, Any]]) -> str:
    places = [_place(row) for row in rows if row["file"]]
    if len(places) > MOST_PLACES + 1:
        places[MOST_PLACES:] = [f"and {len(places) - MOST_PLACES} more"]
    return f" ({', '.join(places)})" if places else ""


def _place(row: dict[str, Any]) -> str:
    times = f"x{row['count']} " if row["count"] else ""
    return f"{times}at {_short(row['file'])}:{row['line']}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _short(file: str) -> str:
    try:
        return file.rpartition("site-packages/")[2].removeprefix(f"{Path.cwd()}/")
    except FileNotFoundError:  # The program has removed its own working folder.
        return file
