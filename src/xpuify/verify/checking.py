"""The order of a check: run, repeat, measure what rounding can do, compare, and only then isolate or time."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from xpuify.verify import reproducer
from xpuify.verify.compare import compare
from xpuify.verify.divergence import SCRIPT, Comparison, Divergence
from xpuify.verify.job import Job, Program, device_type
from xpuify.verify.recording import Recording
from xpuify.verify.repeats import Repeat, compare_runs
from xpuify.verify.trace import Kind, Trace

FIRST_PROBES, ALL_PROBES = 2, 8
_BEYOND_DOUBT = ("dtype", "device", "setting")


@dataclass
class Outcome:
    recording: Recording
    port: Trace
    comparison: Comparison
    divergences: list[Divergence]
    repeat: Repeat | None = None
    probes: list[Trace] = field(default_factory=list)
    timed: Trace | None = None
    native: Trace | None = None
    reproducer: Path | None = None
    why_no_reproducer: str = ""
    script: str = ""
    revision: str = ""

    @property
    def passed(self) -> bool:
        return not self.divergences

    @property
    def first(self) -> Divergence | None:
        return self.divergences[0] if self.divergences else None


def check(
    recording: Recording,
    program: Program,
    *,
    ignore: Sequence[str] = (),
    reproduce_in: Path | None = None,
    timed: bool = True,
    native: Program | None = None,
) -> Outcome:
    reference = recording.trace
    job = Job(keys={event.key for event in reference.events}, counts=reference.counts, steps=recording.steps)
    port = program.run(job)
    outcome = Outcome(recording, port, Comparison(), [])

    again = None if port.crash else program.run(job)
    if again and not again.crash:
        outcome.repeat = compare_runs(port, again)
        ignore = [*ignore, *map(glob.escape, outcome.repeat.varying_variables)]
    _compare_with_probes(outcome, program, replace(job, path=port.choices), ignore)
    outcome.divergences = _in_order(outcome, program, again, ignore)

    if outcome.passed and timed:
        outcome.timed = program.run(replace(job, timed=True))
        outcome.divergences = [*_races(outcome.timed), *_crashes(outcome.timed, " when it runs unwatched")]
        outcome.native = native.run(replace(job, timed=True)) if native and outcome.passed else None
    elif outcome.first and reproduce_in:
        outcome.reproducer, outcome.why_no_reproducer = reproducer.make(
            outcome.divergences, reference, port, program, job, reproduce_in
        )
    return outcome


def _compare_with_probes(outcome: Outcome, program: Program, job: Job, ignore: Sequence[str]) -> None:
    """Two probes can be close to the port by chance, so an alarm must survive more of them."""

    def compare_with(probes: list[Trace]) -> Divergence | None:
        outcome.probes = probes
        outcome.comparison = compare(outcome.recording.trace, outcome.port, probes, ignore)
        return next(iter(outcome.comparison.divergences), None)

    if compare_with([]) is None:  # It matches without any allowance for accumulated error.
        return
    probes = [program.run(replace(job, probe=number)) for number in range(FIRST_PROBES)]
    suspect = compare_with(probes)
    if suspect is None or suspect.kind in _BEYOND_DOUBT:
        return
    more = range(FIRST_PROBES, ALL_PROBES)
    if suspect.kind != "extra" and suspect.key:  # Runs that stop soon after the suspect are enough to confirm it.
        turn = outcome.recording.trace.by_key()[suspect.key].turn
        later = next((event.key for event in outcome.port.events if event.turn > turn), None)
        stop = later if suspect.kind == "missing" else suspect.key
        short = [program.run(replace(job, probe=number, stop_after=stop)) for number in more]
        remaining = compare_with(probes + short)
        if remaining is None or remaining.key == suspect.key:
            return
    compare_with(probes + [program.run(replace(job, probe=number)) for number in more])


def _in_order(outcome: Outcome, program: Program, again: Trace | None, ignore: Sequence[str]) -> list[Divergence]:
    port, found = outcome.port, list(outcome.comparison.divergences)
    fault = outcome.repeat and outcome.repeat.fault
    if fault and fault.key and fault.key.name not in outcome.comparison.ignored:
        places = {key: place for place, key in enumerate(port.by_key())}
        found.insert(sum(places.get(each.key, 0) < places[fault.key] for each in found[:1] if each.key), fault)
    found = [*_races(port), *found, *_crashes(port, "")]
    found += _crashes(again, " when it runs a second time") if again else []
    if found:
        return found

    if not any(measure.key.kind is not Kind.INPUT for measure in outcome.comparison.judged):
        cause = "rounding alone moves every result too far" if outcome.comparison.measures else "no result is shared"
        return [Divergence("nothing-compared", SCRIPT, "", f"nothing was compared: {cause}")]
    devices = {summary.device.partition(":")[0] for event in port.events for summary in event.tensors.values()}
    if (wanted := device_type(program.device)) not in devices:
        message = f"the port never used the {wanted} device: all that was compared ran on {', '.join(sorted(devices))}"
        return [Divergence("device", SCRIPT, "", message)]
    return []


def _races(trace: Trace) -> list[Divergence]:
    return [
        Divergence("stream-order", each.inside or SCRIPT, each.site, f"`{each.operation}` {each.detail}")
        for each in trace.notices
        if each.kind == "stream-order"
    ]


def _crashes(trace: Trace, when: str) -> list[Divergence]:
    if not trace.crash:
        return []
    finished = {event.key for event in trace.events}
    entries = (event.key for event in reversed(trace.events) if event.key.kind is Kind.INPUT)
    operation = next((key.name for key in entries if key._replace(kind=Kind.OUTPUT) not in finished), SCRIPT)
    where = "" if operation == SCRIPT else f" in `{operation}`"
    message = f"the port crashes{where}{when}: {trace.crash.splitlines()[0]}"
    return [Divergence("crash", operation, trace.crash_site, message)]
