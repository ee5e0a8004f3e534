"""What the rehearsal device has to say about a program whose values came out right."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

Kind = Literal["cpu-fallback", "quadratic-attention", "stream-order", "compile-backend"]


class Site(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Notice:
    kind: Kind
    operation: str
    detail: str  # A sentence that follows the operation's name.
    site: Site  # The innermost line outside torch, Triton, xpuify and the standard library.
    earlier: Site | None = None  # The other line of a stream-order fault.

    def __str__(self) -> str:
        return f"{self.site}: {self.operation} {self.detail}"


class RehearsalWarning(UserWarning):
    """How a notice is shown when nothing listens."""


_listeners: list[Callable[[Notice], object]] = []
_warned: set[Notice] = set()


def listen(listener: Callable[[Notice], object]) -> Callable[[], None]:
    """Send every notice to `listener`, in place of a warning, until the returned function is called.

    It runs inside the operation, on that operation's thread, and what it raises reaches the program.
    """
    _listeners.append(listener)
    return lambda: _listeners.remove(listener)


def announce(notice: Notice) -> None:
    for listener in _listeners:
        listener(notice)
    if not _listeners and notice not in _warned:
        warnings.warn_explicit(f"{notice.operation} {notice.detail}", RehearsalWarning, *notice.site)
        _warned.add(notice)
