"""Everything that the report says, as plain data. A claim never goes beyond what a run has shown."""

import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from xpuify.report.text import counted
from xpuify.scan.secrets import masked
from xpuify.verify.checking import Outcome
from xpuify.verify.compare import counted_as
from xpuify.verify.divergence import Divergence, Measure
from xpuify.verify.trace import Kind, Trace

SCHEMA = 1
MOST_DIVERGENCES = 20
Data = dict[str, Any]

_FALLBACKS = ("cpu-fallback", "quadratic-attention", "one-device", "compile-backend")
_SERIES = {Kind.INPUT: "outputs", Kind.OUTPUT: "outputs", Kind.LOSS: "outputs", Kind.WEIGHTS: "weights"}


def gather(outcome: Outcome) -> Data:
    reference, port, comparison = outcome.recording.trace, outcome.port, outcome.comparison
    judged = comparison.judged
    timing, notices = _timing(outcome), (outcome.timed or port).notices
    return {
        "schema": SCHEMA,
        "verdict": "PASS" if outcome.passed else "FAIL",
        "program": {"name": outcome.script, "revision": outcome.revision},
        "reference": {**reference.environment, "revision": outcome.recording.revision},
        "port": port.environment,
        "portability": _portability(outcome, timing),
        "caveats": _caveats(outcome),
        "first_divergence": outcome.first and _divergence(outcome.first),
        "divergences": [_divergence(each) for each in outcome.divergences[:MOST_DIVERGENCES]],
        "divergence_count": len(outcome.divergences),
        "reproducer": outcome.reproducer and "/".join(outcome.reproducer.parts[-2:]),
        "why_no_reproducer": masked(outcome.why_no_reproducer),
        "comparison": {
            "compared": len(judged),
            "too_sensitive": len(comparison.measures) - len(judged),
            "probes": len(outcome.probes),
            "closest": _measure(max(judged, key=_share)) if judged else None,
            "over_time": _over_time(comparison.measures),
        },
        "operations": _operations(outcome),
        "adapted": _adapted(outcome),
        "fallbacks": [{**each._asdict(), "count": count} for each, count in notices.items() if each.kind in _FALLBACKS],
        "repeat": outcome.repeat
        and {name: getattr(outcome.repeat, name) for name in ("compared", "differing", "largest", "first")},
        "timing": timing,
        "left_out": _left_out(outcome),
    }


def _finite(number: float | None) -> float | None:
    return float(f"{number:.4g}") if number is not None and math.isfinite(number) else None


def _share(measure: Measure) -> tuple[float, float]:
    """Orders measures by how much of their tolerance they use, with integers, which have none, last."""
    return measure.error / (measure.tolerance or math.ulp(0)), measure.tolerance


def _measure(measure: Measure) -> Data:
    error, tolerance = _finite(measure.error), _finite(measure.tolerance)
    return {**measure.key._asdict(), "tensor": measure.label, "error": error, "tolerance": tolerance}


def _divergence(divergence: Divergence) -> Data:
    return {
        "kind": divergence.kind,
        "operation": divergence.operation,
        "call": divergence.key and divergence.key.call,
        "tensor": divergence.label,
        "site": divergence.site,
        "error": _finite(divergence.error),
        "tolerance": _finite(divergence.tolerance),
        "message": masked(divergence.message) if divergence.kind == "crash" else divergence.message,
    }


def _portability(outcome: Outcome, timing: Data | None) -> Data:
    environment = outcome.port.environment
    kind, name = environment.get("device"), environment.get("name")
    place = {"rehearsal": "the rehearsal device", "cpu": "the CPU"}.get(kind or "", name)
    rest = "" if kind == "xpu" else "; untested on an Intel GPU"

    def claim(is_shown: bool, why_not: str) -> Data:
        statement = f"shown on {place}{rest}" if is_shown else f"untested{why_not}"
        return {"shown_on": place if is_shown else None, "on_intel_gpu": is_shown and kind == "xpu"} | {
            "statement": statement
        }

    faults = {each.kind for each in outcome.divergences}
    functional = claim(outcome.passed, "")
    if faults - {"nothing-compared"}:
        functional["statement"] = f"not shown: the check failed on {place or 'the device'}"
    is_measured = bool(timing and timing["ratios_to_native"])
    why_not = " (it needs a ratio to native PyTorch: pass --native)" if kind == "xpu" and outcome.passed else ""
    return {
        "source": claim(not faults & {"crash", "device", "nothing-compared"}, ""),
        "functional": functional,
        "performance": claim(kind == "xpu" and outcome.passed and is_measured, why_not),
    }


def _caveats(outcome: Outcome) -> list[str]:
    devices = outcome.recording.trace.environment.get("device"), outcome.port.environment.get("device")
    caveats = []
    if devices[1] == "rehearsal":
        caveats.append("Rehearsal tries device logic on the CPU. It shows nothing of Intel's drivers or speed.")
    if devices[0] == devices[1]:
        caveats.append("The reference ran on the same kind of device, so a fault that both runs share goes unseen.")
    releases = [each.environment.get("torch", "").partition("+")[0] for each in (outcome.recording.trace, outcome.port)]
    if not outcome.passed and all(releases) and releases[0] != releases[1]:
        caveats.append(
            f"The reference ran on torch {releases[0]} and the port on {releases[1]}, which may be the cause."
        )
    judged, measures = len(outcome.comparison.judged), len(outcome.comparison.measures)
    if outcome.passed and judged < 0.9 * measures:
        caveats.append(f"Rounding alone moves {1 - judged / measures:.0%} of the recorded tensors too far to judge.")
    if outcome.native and outcome.native.crash:
        caveats.append(f"The native script failed, so it gave no ratio: {masked(outcome.native.crash.splitlines()[0])}")
    elif outcome.native and not (_warm(outcome.native)[1] and _warm(outcome.timed)[1]):
        caveats.append("`--native` gave no ratio: both scripts must repeat an optimizer's step, or a model's call.")
    return caveats


def _over_time(measures: list[Measure]) -> Data:
    """For outputs, gradients and weights: at each turn, the tensor that came closest to its tolerance."""
    closest: defaultdict[str, dict[int, Measure]] = defaultdict(dict)
    for measure in measures:
        if measure.is_judged and measure.tolerance and measure.key.kind is not Kind.VARIABLES:
            turns = closest[_SERIES.get(measure.key.kind, "gradients")]
            turns[measure.turn] = max(turns.get(measure.turn, measure), measure, key=_share)
    return {
        series: [[turn, _finite(each.error), _finite(each.tolerance)] for turn, each in sorted(turns.items())]
        for series, turns in closest.items()
    }


def _operations(outcome: Outcome) -> list[Data]:
    measures: defaultdict[str, list[Measure]] = defaultdict(list)
    for measure in outcome.comparison.judged:
        measures[measure.key.name].append(measure)
    failed = {each.key.name for each in outcome.divergences if each.key}
    rows: dict[str, Data] = {}
    for event in outcome.port.events:
        name = event.key.name
        if event.key.kind in (Kind.OUTPUT, Kind.GRADIENTS, Kind.WEIGHTS, Kind.VARIABLES):
            if name not in rows:
                closest = max(measures[name], key=_share, default=None)
                rows[name] = {
                    "name": name,
                    "type": event.type,
                    "site": event.site,
                    "calls": outcome.port.counts.get(counted_as(event.key), 0),
                    "devices": [],
                    "dtypes": [],
                    "shape": next((list(each.shape) for each in event.tensors.values()), None),
                    "compared": len(measures[name]),
                    "error": closest and _finite(closest.error),
                    "tolerance": closest and _finite(closest.tolerance),
                    "result": "differs" if name in failed else "matches" if closest else "not compared",
                }
            row = rows[name]
            row["devices"] = sorted({*row["devices"], *(each.device for each in event.tensors.values())})
            row["dtypes"] = sorted({*row["dtypes"], *(each.dtype for each in event.tensors.values())})
    return list(rows.values())


def _adapted(outcome: Outcome) -> list[Data]:
    rows = []
    notices = outcome.port.notices
    files = Counter(each.site.rpartition(":")[0] for each in notices if each.kind == "redirected")
    rows += [(file, "native", f"{counted(count, 'place')} redirected") for file, count in files.items()]
    rows += [(each.operation, "substitute", each.detail) for each in notices if each.kind == "substitute"]
    rows += [(each.operation, "stand-in", each.detail) for each in notices if each.kind == "stand-in"]
    calls = (event for event in outcome.port.events if event.key.kind is Kind.OUTPUT)
    for name, kind in dict.fromkeys((event.key.name.rpartition("/")[2], event.type) for event in calls):
        # A call that has a substitute is of that kind whoever serves it, so as to match the reference's.
        if kind in ("extension", "substitute") and name.partition(".")[0].partition("::")[0] in outcome.port.translated:
            rows.append((name, "translate", "built by xpuify"))
        elif kind == "substitute":
            rows.append((name, "substitute", "served by xpuify"))
        elif kind == "extension":
            rows.append((name, "extension", "as installed"))
    return [dict(zip(("component", "route", "detail"), row, strict=True)) for row in dict.fromkeys(rows)]


def _spread(numbers: list[float]) -> Data:
    low, median, high = np.percentile(numbers, [25, 50, 75])
    return {"median": _finite(median), "low": _finite(low), "high": _finite(high), "count": len(numbers)}


def _warm(trace: Trace | None) -> tuple[str, list[float]]:
    seconds = trace.seconds if trace and not trace.crash else {}
    return next(((unit, seconds[unit]) for unit in ("step", "call") if seconds.get(unit)), ("", []))


def _thinned(seconds: list[float]) -> list[float]:
    return seconds[:: 1 + len(seconds) // 400]


def _timing(outcome: Outcome) -> Data | None:
    if not (outcome.passed and outcome.timed):
        return None
    seconds = outcome.timed.seconds
    unit, warm = _warm(outcome.timed)
    ratios = {name.removeprefix("ratio "): _spread(each) for name, each in seconds.items() if name.startswith("ratio ")}
    if warm and (native := _warm(outcome.native)[1]):
        # Both sides vary, so every time of one is set against every time of the other.
        ratios["the whole program"] = _spread(list(np.divide.outer(_thinned(warm), _thinned(native)).flat))
    return {
        "total_seconds": _finite(seconds.get("total", [None])[0]),
        "setup_seconds": _finite(seconds.get("setup", [None])[0]),
        "unit": unit,
        "warm_seconds": _spread(warm) if warm else None,
        "series": [_finite(each) for each in _thinned(warm)],
        "ratios_to_native": ratios,
    }


def _some(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names[:8]) + (f" and {len(names) - 8:,} more" * (len(names) > 8))


def _left_out(outcome: Outcome) -> list[str]:
    reference, comparison = outcome.recording.trace, outcome.comparison
    calls = sum(count for (kind, _), count in reference.counts.items() if kind is not Kind.VARIABLES)
    kept = sum(event.key[:2] in reference.counts and event.key.kind is not Kind.VARIABLES for event in reference.events)
    notes = [*reference.left_out, *outcome.port.left_out]
    if kept < calls:
        budget = f"{outcome.recording.budget_mib:g} MiB"
        notes.append(f"{kept:,} of {calls:,} calls were sampled, with a budget of {budget}; the rest were counted.")
    if unjudged := [each for each in comparison.measures if not each.is_judged]:
        names = list(dict.fromkeys(each.key.name for each in unjudged))
        notes.append(f"{counted(len(unjudged), 'tensor')} overflowed, or move too far under rounding: {_some(names)}.")
    for names, why in (
        (comparison.replaced, "Only one side makes these calls, so only the results around them were compared"),
        (comparison.restated, "Each side gives these a mask in another form, so only their results were compared"),
        (comparison.excused, "How often these run depends on rounding or on time"),
        (comparison.ignored, "Ignored on request, or different in every run"),
        (outcome.port.uncalled, "These parts of the models were never called"),
    ):
        notes += [f"{why}: {_some(names)}."] * bool(names)
    for each in outcome.port.notices:
        if each.kind in ("left", "unread"):
            notes.append(f"At `{each.site}`, `{each.operation}` {each.detail}.")
    if not any(kind is Kind.LOSS for kind, _ in reference.counts):
        notes.append("The program calls no `backward()`.")
    return list(dict.fromkeys([*notes, "Code, shapes and dtypes that this one run does not reach are untested."]))
