"""How the run ledger and the verifier learn what the dispatcher did."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Call(NamedTuple):
    """One finished call. Under `torch.compile` it is reported only while tracing, and holds no tensors."""

    operation: str
    implementation: str
    caveat: str  # Why the user should know of this choice, or "" for a fused kernel.
    inputs: Any = None  # The operation's named tuple of arguments.
    outputs: Any = None
    reference: Callable[[Any], Any] | None = None  # From `inputs`, gives `outputs` in float64.


LISTENERS: list[Callable[[Call], object]] = []
TUNING_LISTENERS: list[Callable[[Any], object]] = []  # Told of each stored `Tuning` at its first use.


def listen(listener: Callable[[Call], object]) -> Callable[[], None]:
    """Have `listener` told of every call, until the returned function is called."""
    LISTENERS.append(listener)
    return lambda: LISTENERS.remove(listener)


def announce(call: Call) -> None:
    for listener in tuple(LISTENERS):
        listener(call)
