"""What a recording shows of each blocker: the calls into it, with their shapes, dtypes and reference outputs."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors

from xpuify.assess.kernels import OWN_KERNELS
from xpuify.assess.model import Assessment, Evidence, RecordedCall, RecordedTensor
from xpuify.catalog.packages import Status, by_import
from xpuify.verify import recording
from xpuify.verify.trace import Event, Kind, Summary, Trace


def attached(assessment: Assessment, reference: recording.Recording, folder: Path) -> Assessment:
    trace = reference.trace
    names = {blocker.name for blocker in assessment.blockers}
    calls = [(_owner(event, names), call) for event, call in _distinct_calls(trace)]
    source = Evidence(str(folder), trace.environment.get("name", ""), reference.revision, ())
    blockers = [
        replace(each, evidence=replace(source, calls=tuple(call for owner, call in calls if owner == each.name)))
        for each in assessment.blockers
    ]
    return replace(assessment, blockers=blockers)


def _operation(name: str) -> str:
    """An event is named after all the modules that enclose it."""
    return name.rpartition("/")[2]


def _owner(event: Event, blockers: set[str]) -> str:
    """The blocker that supplies the operation, or from inside which it was called."""
    named, calling = (by_import(re.split(r"[.:/]", name)[0]) for name in (_operation(event.key.name), event.site))
    for package in named, calling:
        if package and package.name in blockers:
            return package.name
    is_portable = named and named.status is not Status.CUDA_ONLY
    return OWN_KERNELS if event.type == "extension" and not is_portable else ""


def _distinct_calls(trace: Trace) -> Iterator[tuple[Event, RecordedCall]]:
    """The first call of each operation with each set of shapes, dtypes and options."""
    totals: Counter[str] = Counter()
    for (kind, name), count in trace.counts.items():
        totals[_operation(name)] += count * (kind is Kind.OUTPUT)
    whole_tensors = safetensors.deserialize(trace.examples) if trace.examples else []  # type: ignore[no-untyped-call]
    stored = sorted(name for name, _ in whole_tensors)
    events, seen, first_seen = trace.by_key(), set[object](), set[str]()
    for key, output in events.items():
        given = events.get(key._replace(kind=Kind.INPUT))
        if key.kind is not Kind.OUTPUT or output.type not in ("extension", "substitute", "function") or not given:
            continue
        operation = _operation(key.name)
        inputs = tuple(RecordedTensor(label, each.shape, each.dtype) for label, each in given.tensors.items())
        if (kind_of_call := (operation, inputs, *given.arguments.items())) in seen:
            continue
        outputs = tuple(_with_values(label, each) for label, each in output.tensors.items())
        whole = tuple(name for name in stored if name.startswith(f"{operation}/") and operation not in first_seen)
        seen.add(kind_of_call)
        first_seen.add(operation)
        yield output, RecordedCall(operation, output.site, totals[operation], inputs, given.arguments, outputs, whole)


def _with_values(label: str, summary: Summary) -> RecordedTensor:
    numbers = summary.numbers.astype(np.float64)
    bounds = (numbers[:2] if summary.is_sketch else [numbers.min(), numbers.max()]) if len(numbers) else [math.nan] * 2
    least, greatest = (float(each) if math.isfinite(each) else None for each in bounds)
    return RecordedTensor(label, summary.shape, summary.dtype, least, greatest)
