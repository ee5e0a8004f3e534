"""Finding the fastest variant, one axis at a time. It keeps the default unless another is faster beyond noise."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

Timer = Callable[[], float]  # Runs a variant once, and gives the seconds that it took.
Axes = Mapping[str, Sequence[str]]  # Values by name. The empty value leaves the name out of the choice.

MARGIN = 0.95  # A variant counts as faster at this share of the other's time.
RACE_ROUNDS, MOST_RACE_ROUNDS = 7, 49
ENOUGH, LONGEST_FINAL = 0.1, 5  # Seconds of a runner in a race, and of both in a final, after which no round is added.
# How many rounds a challenger must win, of how many. Each is a result that an equal has at most once in 250 times.
FINAL_WINS = {21: 17, 42: 31, 84: 56, 168: 104, 336: 196}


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
    prepare: Callable[[str], Timer],
    default: str,
    axes: Axes,
    has_time: Callable[[], bool] = lambda: True,
    stored: str = "",
) -> Outcome:
    """`prepare` builds a variant and checks its result, or raises `Rejected`. Nothing else is ever timed.

    The search starts from an earlier one's winner, `stored`, which stays unless it has stopped being the faster.
    """
    outcome, timers, seen = Outcome(default, default), {default: prepare(default)}, {default}
    (outcome.seconds,) = race(timers.values())

    def admits(choice: str) -> bool:
        if choice not in seen and (choice == stored or has_time() or _stop(outcome)):
            seen.add(choice)
            try:
                timers[choice] = prepare(choice)
            except Duplicate:
                pass
            except Rejected as reason:
                outcome.rejected[choice] = str(reason)
            return choice in timers
        return False

    def against(first: str, others: Iterable[str]) -> dict[str, float]:
        runners = list(dict.fromkeys([first, *others]))
        return dict(zip(runners, _ratios([timers[each] for each in runners]), strict=True))

    holder = stored if stored and admits(stored) else None
    best, before = holder or default, None
    while best != before:  # A gain on one axis may change what is best on another.
        before = best
        for name, values in axes.items():
            if rivals := [choice for choice in (changed(best, name, value) for value in values) if admits(choice)]:
                ratios = against(best, [default, *rivals])
                outcome.ratios |= {each: ratios[each] / ratios[default] for each in rivals}
                fastest = min(rivals, key=ratios.__getitem__)
                # It must win twice, since luck seldom comes twice.
                if ratios[fastest] <= MARGIN and against(best, [fastest])[fastest] <= MARGIN:
                    best = fastest

    for finalist in dict.fromkeys([best, holder or best]):
        if finalist != default:
            outcome.ratios[finalist], is_sure = _final(timers[default], timers[finalist])
            if is_sure or (finalist == holder and outcome.ratios[finalist] < 1):
                outcome.winner, outcome.speedup = finalist, 1 / outcome.ratios[finalist]
                break
    return outcome


def _stop(outcome: Outcome) -> bool:
    outcome.finished = False
    return False


def _ratios(timers: Sequence[Timer]) -> list[float]:
    """Each one's time over the first's in the same round, at the median. Short ones are noisy, and get more rounds."""
    rounds: list[list[float]] = []
    while len(rounds) < RACE_ROUNDS or (len(rounds) < MOST_RACE_ROUNDS and sum(each[0] for each in rounds) < ENOUGH):
        rounds.append(_round(timers, len(rounds)))
    return [median(each[place] / each[0] for each in rounds) for place in range(len(timers))]


def _round(timers: Sequence[Timer], number: int) -> list[float]:
    """Every other round is run backwards, so that no place in the order is favoured."""
    step = -1 if number % 2 else 1
    return [max(timer(), 1e-9) for timer in timers[::step]][::step]


def _final(default: Timer, challenger: Timer) -> tuple[float, bool]:
    """The challenger's time over the default's, and whether that is a gain beyond noise.

    The fastest of many is partly the luckiest, so it must win again, on fresh times. While it is ahead, but not yet
    beyond doubt, the rounds are doubled.
    """
    rounds: list[list[float]] = []
    for count, wins in FINAL_WINS.items():
        rounds += [_round([default, challenger], number) for number in range(len(rounds), count)]
        ratios = sorted(new / old for old, new in rounds)
        if ratios[wins - 1] < 1 and median(ratios) <= MARGIN:
            return median(ratios), True
        if median(ratios) >= 1 or sum(map(sum, rounds)) > LONGEST_FINAL:
            break
    return median(ratios), False
