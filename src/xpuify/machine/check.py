"""One thing that `doctor` looked at."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    PASS = "PASS"
    INFO = "INFO"
    WARN = "WARN"
    FAIL = "FAIL"


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    detail: str
    fix: str = ""


def verdict(checks: Iterable[Check]) -> str:
    statuses = {check.status for check in checks}
    if Status.FAIL in statuses:
        return "BLOCKED"
    return "READY WITH WARNINGS" if Status.WARN in statuses else "READY"
