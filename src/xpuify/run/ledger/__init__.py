"""What ran where. Every process of a run adds to one journal, and the first sums it up as it ends."""

import atexit
import os
import sys
from collections import Counter
from typing import TYPE_CHECKING

from xpuify.run.errors import FallbackError
from xpuify.run.ledger.journal import Entry, Journal
from xpuify.run.ledger.sites import calling_line
from xpuify.run.settings import Settings

if TYPE_CHECKING:
    from xpuify.ops import Call
    from xpuify.rehearsal import Notice
    from xpuify.tunings import Tuning

# What --strict refuses.
FAULTS = ("cpu-fallback", "quadratic-attention", "stream-order", "unfused", "one-device")

_settings = Settings()
_journal: Journal | None = None
_unwritten = Counter[Entry]()


def join(settings: Settings, at_exit: bool = True) -> None:
    global _settings, _journal
    _settings, _journal = settings, Journal()
    os.register_at_fork(after_in_child=_unwritten.clear)
    if at_exit:
        atexit.register(finish)


def note(kind: str, subject: str, detail: str = "") -> None:
    """Count one occurrence, at the program's line that led here."""
    count(Entry(kind, subject, detail, *calling_line()))


def count(entry: Entry, times: int = 1) -> None:
    if entry in _unwritten:
        _unwritten[entry] += times
    elif _journal:
        _unwritten[entry] = 0
        _journal.add({entry: times})  # At once, for the process may be killed.
    if _settings.strict and entry.kind in FAULTS:
        raise FallbackError(f"{entry.file}:{entry.line}: {entry.subject} {entry.detail}; --strict forbids that")


def add(entries: list[Entry]) -> None:
    """Record facts that are not counted, because they are read from the source or hold for the whole run."""
    if _journal:
        _journal.add(dict.fromkeys(entries, 0))


def note_device(name: str, devices: int) -> None:
    version = sys.modules["torch"].__version__
    add([Entry("device", name, line=devices), Entry("torch", str(version))])


def hear_notice(notice: "Notice") -> None:
    count(Entry(notice.kind, notice.operation, notice.detail, *notice.site))


def hear_call(call: "Call") -> None:
    if call.caveat:
        note("unfused", call.operation, f"runs as {call.implementation}: {call.caveat.removesuffix('.')}")
    else:
        count(Entry("substitute", call.operation, call.implementation))


def hear_tuning(tuning: "Tuning") -> None:
    add([Entry("tuned", tuning.name, f"runs with {tuning.choice}, for {tuning.shape}")])


def entries() -> Counter[Entry]:
    """All that the run's processes have recorded so far."""
    if _journal is None:
        return Counter()
    counts = +_unwritten.copy()
    _unwritten.subtract(counts)
    _journal.add(counts)
    return _journal.read() if is_owner() else Counter()


def is_owner() -> bool:
    return _journal is not None and _journal.owner == os.getpid()


def finish() -> None:
    atexit.unregister(finish)
    if _settings.rehearses and (xpu := sys.modules.get("torch.xpu")):
        # A card is noted when its driver starts, but the rehearsal device is always there.
        was_used = any(any(xpu.memory_stats(index).values()) for index in range(xpu.device_count()))
        add([Entry("use", "some" if was_used else "none")])
    counts = entries()
    if is_owner():
        from xpuify.run.ledger import summary

        summary.publish(counts, _settings)
