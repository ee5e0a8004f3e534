"""Comparing printed lines: words and integers exactly, and other numbers within rounding."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import cache, partial
from itertools import zip_longest
from statistics import median_low
from typing import NamedTuple

from xpuify.verify.tolerance import FLOORS

Lines = list[tuple[int, str]]
Column = tuple[str, int]  # A wording, and a place among its numbers.
Sizes = Callable[[], dict[Column, float]]

# A full stop after an integer ends a sentence, and does not make it inexact.
_DIGITS = r"[-+]?(?:\d++(?:\.\d++)?+|\.\d++)(?:[eE][-+]?\d{1,3})?"
_NUMBER = re.compile(rf"(?<![\w.])({_DIGITS}|(?ai:[-+]?(?:nan|inf))\b)")
_TIME = r"(?:[mnuµ]|milli|micro|nano)?s(?:ec(?:ond)?s?)?"
_RATE = r"(?:[kmgt]?(?:i?b|[a-z]*ops?)|(?-i:[KMGT])[a-z]{3,})/s(?:ec)?|[kmgt]?flops?|fps"
_NOT_A_NAME = r"(?![(\[:]|\s*+=(?![=>]))"  # As `s` is in `n = 5 s = 7`.
# No two machines agree on a time or a rate.
_OF_THE_MACHINE = re.compile(rf"(?<![\w.]){_DIGITS} ?[(\[]?(?:{_TIME}|{_RATE})\b{_NOT_A_NAME}", re.IGNORECASE)
_SHOWN = 200


class Difference(NamedTuple):
    number: int
    expected: str
    found: str
    only_in_numbers: bool

    def sides(self) -> list[str]:
        texts = {"reference": self.expected, "port": self.found}
        return [f"  {side + ':':11}{(text or '(no more lines)')[:_SHOWN]}" for side, text in texts.items()]


def numbered(text: str, ignore: Sequence[str] = ()) -> Lines:
    every = enumerate(map(str.strip, text.splitlines()), 1)
    return [(number, line) for number, line in every if line and not any(fnmatchcase(line, each) for each in ignore)]


def differences(expected: Lines, found: Lines, again: Mapping[int, str] | None = None) -> Iterator[Difference]:
    """`again` has the expected lines that a second run printed otherwise. What changed in them may change again."""
    sizes = cache(partial(_typical_sizes, expected))
    end = expected[-1][0] + 1 if expected else 1
    for (number, wanted), (_, given) in zip_longest(expected, found, fillvalue=(end, "")):
        if wanted == given:
            continue
        changed = _changed(wanted, given, sizes)
        if again and number in again and wanted and given:
            if (free := _changed(wanted, again[number], sizes)) is None:
                continue
            changed = changed and changed - free
        if changed is None or changed:
            yield Difference(number, wanted, given, changed is not None)


def _changed(wanted: str, given: str, sizes: Sizes) -> set[int] | None:
    """The places of the numbers that differ, or None if the wording does."""
    (words, numbers), (other_words, others) = _parsed(wanted), _parsed(given)
    if words != other_words:
        return None
    pairs = enumerate(zip(numbers, others, strict=True))
    return {place for place, pair in pairs if not _is_close(*pair, sizes, (words, place))}


def _parsed(line: str) -> tuple[str, list[str]]:
    """A line's wording, without the padding that aligns its numbers, and those numbers."""
    parts = _NUMBER.split(_OF_THE_MACHINE.sub("#", line))
    return "\0".join("".join(each.split()) for each in parts[::2]), parts[1::2]


def _is_close(wanted: str, given: str, sizes: Sizes, column: Column) -> bool:
    a, b = Decimal(wanted), Decimal(given)
    if a == b or not (a.is_finite() and b.is_finite() and (_is_real(wanted) or _is_real(given))):
        return a == b or (a.is_nan() and b.is_nan())
    error, size = abs(a - b), abs(a)
    # Printing may round two close numbers apart. With few digits, that could not be told from a fault.
    if error == Decimal(1).scaleb(min(int(each.as_tuple().exponent) for each in (a, b))) <= size / 100:
        return True
    floor = Decimal(FLOORS["float32"])
    return error <= floor * size or error <= floor * Decimal(sizes().get(column, 0))


def _is_real(number: str) -> bool:
    return not number.lstrip("+-").isdecimal()


def _typical_sizes(lines: Lines) -> dict[Column, float]:
    """A number that has cancelled to nearly 0 is no more exact than the others of its column.

    Each size counts once, or a marker such as FLT_MAX, standing in most rows, would excuse any error in the rest.
    """
    sizes = defaultdict[Column, set[float]](set)
    for words, numbers in (_parsed(line) for _, line in lines):
        for place, number in enumerate(numbers):
            if _is_real(number) and math.isfinite(size := abs(float(number))):
                sizes[words, place].add(size)
    return {column: median_low(each) for column, each in sizes.items()}
