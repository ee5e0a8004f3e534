"""What was found and chosen, as lines for a person and as JSON."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from xpuify import tunings
from xpuify.tune import Result
from xpuify.tune.findings import Finding, readable, total_seconds
from xpuify.tune.search import Outcome, settings
from xpuify.tunings import Tuning

SCHEMA = 1
MOST_VARIANTS = 4  # Of each kind, in the text.


def as_data(result: Result) -> dict[str, Any]:
    findings = [asdict(each) | {"tuning": each.tuning and each.tuning._asdict()} for each in result.findings]
    return {"schema": SCHEMA, "rehearsal": result.rehearsal, "tried": result.tried, "findings": findings}


def as_lines(result: Result) -> Iterator[str]:
    tried, rest = result.findings[: result.tried], result.findings[result.tried :]
    total = total_seconds(result.findings) or 1
    devices = "the rehearsal device" if result.rehearsal else ", ".join({each.device for each in result.findings})
    yield f"{_time(total)} in translated kernels and substitutes, on {devices}"
    if result.rehearsal:
        yield "That is the CPU: its times and choices say nothing of a GPU, and no GPU will use them."
    for number, each in enumerate(tried, 1):
        yield ""
        yield f"{number}. {each.short_name}: {_share(each.seconds / total)} of that, in {_counted(each.calls, 'call')}"
        yield from (f"   {label:11}{text}" for label, text in _details(each) if text)
    yield ""
    if rest:
        yield f"Not tried: {len(rest)} more, with {_share(total_seconds(rest) / total)} of the time."
    gains = [(each.seconds, each.outcome.speedup) for each in tried if each.outcome and each.outcome.speedup > 1]
    if gains:
        saved = sum(seconds - seconds / speedup for seconds, speedup in gains)
        overlap = any(each.kind == "route" and each.tuning and each.tuning.choice for each in tried)
        saving = "" if overlap else f", which should save {saved / total:.0%} of that time"
        yield f"Tuned {len(gains)} of {len(tried)}{saving}."
        yield f"`xpuify run` and built programs now use them, from {tunings.path()}"
    else:
        yield "No variant beat its default, so the program runs as it did untuned."


def listing(stored: list[Tuning]) -> Iterator[str]:
    groups = defaultdict[str, list[Tuning]](list)
    for each in stored:
        groups[f"{each.device}, {each.software.partition(', build ')[0]}"].append(each)
    for title, group in groups.items():
        yield title
        for each in group:
            choice = each.specialised_choice or each.choice
            verdict = f"{choice}, {each.speedup}x" if choice else "the default"
            yield f"  {readable(each.name)}, for {each.shape}: {verdict}"


def _details(finding: Finding) -> Iterator[tuple[str, str]]:
    yield "includes", "its translated kernels, as they are now tuned" * (finding.kind == "route")
    yield "shape", finding.shape
    yield "constants", "; ".join(finding.constants)
    yield "spills", finding.spills
    shares = [("bandwidth", finding.bandwidth, "GB/s"), ("compute", finding.compute, "GFLOP/s")]
    for name, rates, unit in shares:
        if rates and rates[0]:
            cached = ", since its data stay in cache" * (name == "bandwidth" and rates[0] > 1.1 * rates[1])
            yield name, f"{_share(rates[0] / rates[1])} of the device's measured {rates[1] / 1e9:,.0f} {unit}{cached}"
    yield "checked", finding.rounding and f"to within rounding, since it {finding.rounding}"
    yield "left alone", finding.left_alone
    if finding.outcome:
        yield from _trials(finding.outcome)


def _trials(outcome: Outcome) -> Iterator[tuple[str, str]]:
    def news(choice: str) -> str:
        old, new = settings(outcome.default), settings(choice)
        return " ".join(f"{name}={new.get(name, 'default')}" for name in old | new if old.get(name) != new.get(name))

    def some(items: list[str], separator: str) -> str:
        more = [f"and {len(items) - MOST_VARIANTS} more"] * (len(items) > MOST_VARIANTS)
        return separator.join(items[:MOST_VARIANTS] + more)

    yield "default", f"{outcome.default}, {_time(outcome.seconds)} a call"
    ranked = sorted(outcome.ratios.items(), key=lambda item: item[1])
    yield "tried", some([f"{news(choice)} {1 / ratio:.2f}x" for choice, ratio in ranked], ", ")
    yield "rejected", some([f"{news(choice)}: {why.splitlines()[0]}" for choice, why in outcome.rejected.items()], "; ")
    yield "stopped", "" if outcome.finished else "out of time; --seconds allows more"
    if outcome.winner != outcome.default:
        yield "chosen", f"{news(outcome.winner)}, {outcome.speedup:.2f}x as fast"
    else:
        yield "chosen", "the default" + ", since none is faster beyond noise" * bool(ranked)


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _time(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}" if seconds < 100 else f"{seconds:,.0f} s"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
