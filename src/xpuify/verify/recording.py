"""A reference run on disk: versioned JSON and safetensors, in a folder that appears whole or not at all."""

import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from xpuify import __version__
from xpuify.errors import InputError, XpuifyError
from xpuify.files import write_atomically
from xpuify.verify.trace import EPSILON, EXACT, Event, Key, Kind, Summary, Trace

FORMAT = "xpuify-recording"
VERSION = 1
INDEX, EVENTS, SUMMARIES, EXAMPLES = "recording.json", "events.json", "summaries.safetensors", "calls.safetensors"
DEFAULT_BUDGET_MIB = 32
LARGEST_BUDGET_MIB = 1024


@dataclass
class Recording:
    trace: Trace
    script: str = ""  # Relative to the recording's folder. Empty for a function.
    arguments: list[str] | None = None  # None if one of them looked like a secret.
    revision: str = ""
    budget_mib: float = DEFAULT_BUDGET_MIB
    steps: int | None = None  # The limit at which both sides stop.


def ensure_free(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already holds something; remove it, or name a new folder")
    nearest = next(each for each in folder.resolve().parents if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write in {nearest}; name another folder")


def save(recording: Recording, folder: Path) -> None:
    trace = recording.trace
    events, summaries = _encoded(trace.events)
    counts = [[kind, name, count] for (kind, name), count in trace.counts.items()]
    files = {
        EVENTS: json.dumps({"counts": counts, "events": events}, separators=(",", ":")).encode(),
        SUMMARIES: summaries,
        **({EXAMPLES: trace.examples} if trace.examples else {}),
    }
    index = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "script": recording.script,
        "arguments": recording.arguments,
        "revision": recording.revision,
        "environment": trace.environment,
        "budget_mib": recording.budget_mib,
        **({"steps": recording.steps} if recording.steps else {}),
        "left_out": trace.left_out,
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
    }
    files[INDEX] = json.dumps(index, indent=2).encode() + b"\n"

    ensure_free(folder)
    folder = folder.resolve()
    draft = folder.with_name(f".xpuify-{os.urandom(8).hex()}.tmp")
    draft.mkdir(parents=True)
    try:
        for name, data in files.items():
            write_atomically(draft / name, data)
        draft.rename(folder)  # Replaces an empty folder, and no other.
    except OSError as error:
        raise XpuifyError(f"cannot write {folder} ({error.strerror}); make room, or name another folder") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def load(folder: Path) -> Recording:
    if not (folder / INDEX).is_file():
        raise InputError(f"{folder} is not a recording: it has no {INDEX}; make one with `xpuify verify record`")
    try:
        index = json.loads((folder / INDEX).read_bytes())
        if index["format"] != FORMAT:
            raise InputError(f"{folder} is not a recording; make one with `xpuify verify record`")
        if index["version"] > VERSION:
            raise InputError(
                f"{folder} has format version {index['version']}, which is newer than this xpuify reads ({VERSION}); "
                "upgrade xpuify to the release that wrote it"
            )
        return _decoded(folder, index)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, SafetensorError) as error:
        raise _damaged(folder, f"its JSON is truncated or malformed ({error})") from None


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"the recording in {folder} is damaged: {cause}; copy it again, or record it anew")


def _read(folder: Path, name: str, index: dict[str, Any]) -> bytes:
    if not (folder / name).is_file():
        raise _damaged(folder, f"{name} is missing")
    data = (folder / name).read_bytes()
    if hashlib.sha256(data).hexdigest() != index["sha256"][name]:
        raise _damaged(folder, f"{name} is truncated or altered")
    return data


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
    stored = json.loads(_read(folder, EVENTS, index))
    arrays = safetensors.numpy.load(_read(folder, SUMMARIES, index))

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
        examples=_read(folder, EXAMPLES, index) if EXAMPLES in index["sha256"] else b"",
        left_out=[str(each) for each in index["left_out"]],
        environment={name: str(value) for name, value in index["environment"].items()},
    )
    arguments = None if index["arguments"] is None else [str(each) for each in index["arguments"]]
    steps = int(index["steps"]) if "steps" in index else None
    return Recording(trace, str(index["script"]), arguments, str(index["revision"]), float(index["budget_mib"]), steps)
