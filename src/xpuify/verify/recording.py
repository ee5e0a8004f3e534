"""A script's reference run on disk, as JSON and safetensors."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from xpuify.verify import folders
from xpuify.verify.trace import EPSILON, EXACT, Event, Key, Kind, Summary, Trace

FORMAT, VERSION = "xpuify-recording", 1
EVENTS, SUMMARIES, EXAMPLES = "events.json", "summaries.safetensors", "calls.safetensors"


@dataclass
class Recording:
    trace: Trace
    script: str = ""  # Relative to the recording's folder. Empty for a function.
    arguments: list[str] | None = None  # None if one of them looked like a secret.
    revision: str = ""
    budget_mib: float = folders.DEFAULT_BUDGET_MIB
    steps: int | None = None  # The limit at which both sides stop.


def save(recording: Recording, folder: Path) -> None:
    trace = recording.trace
    events, summaries = _encoded(trace.events)
    counts = [[kind, name, count] for (kind, name), count in trace.counts.items()]
    files = {
        EVENTS: json.dumps({"counts": counts, "events": events}, separators=(",", ":")).encode(),
        SUMMARIES: summaries,
        **({EXAMPLES: trace.examples} if trace.examples else {}),
    }
    facts = {
        "script": recording.script,
        "arguments": recording.arguments,
        "revision": recording.revision,
        "environment": trace.environment,
        "budget_mib": recording.budget_mib,
        **({"steps": recording.steps} if recording.steps else {}),
        "left_out": trace.left_out,
    }
    folders.write(folder, FORMAT, VERSION, facts, files)


def load(folder: Path) -> Recording:
    return folders.read(folder, FORMAT, VERSION, partial(_decoded, folder))


def _encoded(events: list[Event]) -> tuple[list[dict[str, Any]], bytes]:
    """Numbers go end to end into one array for each type. Summaries that share theirs are stored once."""
    arrays: dict[str, list[Any]] = {}
    lengths: dict[str, int] = {}
    places: dict[int, tuple[str, int, int]] = {}

    def tensor(summary: Summary) -> list[Any]:
        numbers, array = summary.numbers, summary.numbers.dtype.name
        if id(numbers) not in places:
            places[id(numbers)] = array, lengths.get(array, 0), len(numbers)
            lengths[array] = lengths.get(array, 0) + len(numbers)
            arrays.setdefault(array, []).append(numbers)
        return [summary.shape, summary.dtype, summary.device, summary.precision, *places[id(numbers)]]

    rows = []
    for event in events:
        tensors = {label: tensor(summary) for label, summary in event.tensors.items()}
        rest = {name: getattr(event, name) for name in ("type", "parent", "optional", "settings", "arguments")}
        given = {name: value for name, value in rest.items() if value}
        rows.append({"key": event.key, "turn": event.turn, "site": event.site, "tensors": tensors, **given})
    return rows, safetensors.numpy.save({name: np.concatenate(parts) for name, parts in arrays.items()})


def _decoded(folder: Path, index: dict[str, Any]) -> Recording:
    stored = json.loads(folders.file(folder, EVENTS, index))
    arrays = safetensors.numpy.load(folders.file(folder, SUMMARIES, index))

    def key(kind: str, name: str, call: int) -> Key:
        return Key(Kind(kind), str(name), int(call))

    def summary(
        shape: list[int], dtype: str, device: str, precision: str, array: str, start: int, size: int
    ) -> Summary:
        numbers = arrays[array][start : start + size]
        if len(numbers) != size or precision not in (EXACT, *EPSILON):
            raise ValueError("a tensor is out of range")
        return Summary(tuple(shape), dtype, device, precision, numbers)

    def event(row: dict[str, Any]) -> Event:
        tensors = {label: summary(*fields) for label, fields in row["tensors"].items()}
        parent = key(*row["parent"]) if "parent" in row else None
        return Event(**{**row, "key": key(*row["key"]), "parent": parent, "tensors": tensors})

    trace = Trace(
        events=[event(row) for row in stored["events"]],
        counts={(Kind(kind), name): int(count) for kind, name, count in stored["counts"]},
        examples=folders.file(folder, EXAMPLES, index) if EXAMPLES in index["sha256"] else b"",
        left_out=[str(each) for each in index["left_out"]],
        environment={name: str(value) for name, value in index["environment"].items()},
    )
    arguments = None if index["arguments"] is None else [str(each) for each in index["arguments"]]
    steps = int(index["steps"]) if "steps" in index else None
    return Recording(trace, str(index["script"]), arguments, str(index["revision"]), float(index["budget_mib"]), steps)
