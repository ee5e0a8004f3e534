"""Finding the fastest variant, one axis at a time. It keeps the default unless another is faster beyond noise."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

Timer = Callable[[], float]  # Runs a variant once, and gives the seconds that it took.
Axes = Mapping[str, Sequence[str]]  # Values by name. The empty value leaves the name out of the choice.

MARGIN = 0.95  # A variant counts as faster at this share of the other's time.
RACE_ROUNDS = 7
# Between equals, one would win this many rounds once in 280 times.
FINAL_ROUNDS, FINAL_WINS = 21, 17


class Rejected(Exception):
    """A variant cannot be used. The message says why."""


class Duplicate(Rejected):
    """It is the same code as one that has been tried."""


@dataclass
class Outcome:
    default: str
    winner: str
    seconds: float = 0  # Of the default.
    speedup: float = 1
    ratios: dict[str, float] = field(default_factory=dict)  # Each variant's time over the default's.
    rejected: dict[str, str] = field(default_factory=dict)
    finished: bool = True


def settings(choice: str) -> dict[str, str]:
    """A choice is words such as `unroll=4 width=16`."""
    return dict(word.split("=") for word in choice.split())


def changed(choice: str, name: str, value: str) -> str:
    return " ".join(f"{key}={each}" for key, each in sorted((settings(choice) | {name: value}).items()) if each)


def race(timers: Iterable[Timer]) -> list[float]:
    """Each one's median time. They take turns, so that a change of clock or load reaches all."""
    runners = list(timers)
    rounds = [[timer() for timer in runners] for _ in range(RACE_ROUNDS)]
    return [max(median(times), 1e-9) for times in zip(*rounds, strict=True)]


def search(
    prepare: Callable[[str], Timer], default: str, axes: Axes, has_time: Callable[[], bool] = lambda: True
) -> Outcome:
    """`prepare` builds a variant and checks its result, or raises `Rejected`. Nothing else is ever timed."""
    outcome, timers, seen = Outcome(default, default), {default: prepare(default)}, {default}
    (outcome.seconds,) = race(timers.values())

    def admits(choice: str) -> bool:
        if choice not in seen and (has_time() or _stop(outcome)):
            seen.add(choice)
            try:
                timers[choice] = prepare(choice)
            except Duplicate:
                pass
            except Rejected as reason:
                outcome.rejected[choice] = str(reason)
            return choice in timers
        return False

    best, before = default, None
    while best != before:  # A gain on one axis may change what is best on another.
        before = best
        for name, values in axes.items():
            if rivals := [choice for choice in (changed(best, name, value) for value in values) if admits(choice)]:
                runners = list(dict.fromkeys([default, best, *rivals]))
                times = dict(zip(runners, race(timers[each] for each in runners), strict=True))
                outcome.ratios |= {each: times[each] / times[default] for each in rivals}
                fastest = min(rivals, key=times.__getitem__)
                if times[fastest] <= MARGIN * times[best]:
                    old, new = race([timers[best], timers[fastest]])  # Luck seldom comes twice.
                    best = fastest if new <= MARGIN * old else best

    if best != default and (speedup := _final(timers[default], timers[best])):
        outcome.winner, outcome.speedup = best, speedup
    return outcome


def _stop(outcome: Outcome) -> bool:
    outcome.finished = False
    return False


def _final(default: Timer, challenger: Timer) -> float | None:
    """The fastest of many is partly the luckiest, so it must win again, on fresh times."""
    old, new = list[float](), list[float]()
    for round in range(FINAL_ROUNDS):
        for times, timer in ((old, default), (new, challenger))[:: -1 if round % 2 else 1]:
            times.append(max(timer(), 1e-9))
    ratios = sorted(ours / theirs for ours, theirs in zip(new, old, strict=True))
    middle = ratios[FINAL_ROUNDS // 2]
    return 1 / middle if ratios[FINAL_WINS - 1] < 1 and middle <= MARGIN else None
