"""Older projects ask for a C++ that torch's headers no longer take, and an Intel GPU needs a recent torch."""

import re
from collections.abc import Sequence

_ASKED = re.compile(r"(?P<option>(?:^|-std[= ])(?:c|gnu)\+\+)(?P<year>\d\d|0x|1[yz]|2a)(?![\w./])")
_YEARS = {"98": -2, "0x": 11, "1y": 14, "1z": 17, "2a": 20}


def at_least(year: int, arguments: Sequence[str]) -> list[str]:
    """g++'s or nvcc's command line, with any standard before C++`year` replaced by that."""

    def raised(asked: re.Match[str]) -> str:
        given = _YEARS.get(asked["year"]) or int(asked["year"])
        return f"{asked['option']}{year}" if given < year else asked[0]

    return [_ASKED.sub(raised, word) for word in arguments]
