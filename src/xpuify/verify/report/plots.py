"""The geometry of the page's plots, which its template draws as SVG."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from xpuify.verify.report.facts import Data
from xpuify.verify.report.sections import duration

WIDTH, HEIGHT = 520, 240
LEFT, RIGHT, TOP, BOTTOM = 62, 505, 10, 205
_LEAST_ERROR = 1e-9  # Where exact agreement is drawn.

Point = tuple[float, float]


class Curve(NamedTuple):
    name: str
    is_dashed: bool
    points: list[Point]


class Plot(NamedTuple):
    title: str
    caption: str
    x_name: str
    curves: list[Curve]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def plots(data: Data) -> list[Plot]:
    return [plot for plot in (_errors(data["comparison"]["over_time"]), _times(data["timing"])) if plot]


def _errors(series: Data) -> Plot | None:
    curves = [
        Curve(name, bool(column == 2), [(math.log2(1 + row[0]), _logarithm(row[column])) for row in rows])
        for name, rows in series.items()
        for column in (1, 2)
    ]
    if not curves:
        return None
    heights = [y for curve in curves for _, y in curve.points]
    low, high = math.floor(min(heights)), math.floor(max(heights)) + 1
    ticks = [(float(power), f"1e{power}") for power in range(high, low - 1, -1 - (high - low) // 6)]
    caption = "At each point, the tensor closest to its tolerance (dashed). Exact agreement is drawn at 1e-9."
    last = max(row[0] for rows in series.values() for row in rows)
    powers = range(0, max(1, last).bit_length(), 1 + last.bit_length() // 10)  # Samples thin out by doublings too.
    turns = [(math.log2(1 + 2**power), f"{2**power:,}") for power in powers]
    return _fitted(Plot("Relative error", caption, "calls of outermost modules", curves, turns, ticks), low, high)


def _logarithm(error: float | None) -> float:
    return 0.0 if error is None else math.log10(max(error, _LEAST_ERROR))


def _times(timing: Data | None) -> Plot | None:
    if not timing or not (times := timing["series"]):
        return None
    stride = timing["warm_seconds"]["count"] / len(times)
    curve = Curve("time", False, [(2 + round(index * stride), each) for index, each in enumerate(times)])
    high = 1.05 * max(times) or 1.0
    ticks = [(high * quarter / 4, duration(high * quarter / 4)) for quarter in range(5)]
    caption = f"The first, with the set-up, took {duration(timing['setup_seconds'])}."
    last = int(curve.points[-1][0])
    step = next(size * 10**power for power in range(20) for size in (1, 2, 5) if size * 10**power * 6 >= last)
    counts = [(float(count), f"{count:,}") for count in range(0, last + 1, step)]
    return _fitted(Plot(f"Time for each {timing['unit']}", caption, timing["unit"], [curve], counts, ticks), 0, high)


def _fitted(plot: Plot, low: float, high: float) -> Plot:
    """From the data's units to the picture's."""
    last = max(1, *(x for curve in plot.curves for x, _ in curve.points))
    across, up = _scale((0, last), (LEFT, RIGHT)), _scale((low, high), (BOTTOM, TOP))
    return plot._replace(
        curves=[curve._replace(points=[(across(x), up(y)) for x, y in curve.points]) for curve in plot.curves],
        x_ticks=[(across(x), label) for x, label in plot.x_ticks],
        y_ticks=[(up(y), label) for y, label in plot.y_ticks],
    )


def _scale(source: Sequence[float], target: Sequence[float]) -> Callable[[float], float]:
    slope = (target[1] - target[0]) / (source[1] - source[0])
    return lambda value: round(target[0] + (value - source[0]) * slope, 1)
