"""What a comparison finds, and the words for it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from xpuify.verify.trace import CHECKPOINT, Event, Key, Kind

SCRIPT = "the script"


@dataclass(frozen=True)
class Divergence:
    # value, nan, shape, dtype, setting, missing, extra, device, stream-order, nondeterminism, crash or nothing-compared
    kind: str
    operation: str
    site: str
    message: str  # Backticks mark code.
    key: Key | None = None
    label: str = ""
    error: float | None = None
    tolerance: float | None = None

    def __str__(self) -> str:
        return f"{self.site}: {self.message}" if self.site else self.message


class Measure(NamedTuple):
    """One tensor of one event."""

    key: Key
    label: str
    turn: int
    error: float
    tolerance: float
    is_judged: bool  # If not, rounding alone moves it too far for agreement to mean anything.


@dataclass
class Comparison:
    measures: list[Measure] = field(default_factory=list)
    divergences: list[Divergence] = field(default_factory=list)  # The first one first.
    replaced: list[str] = field(default_factory=list)  # Calls inside modules that only one side makes.
    restated: list[str] = field(default_factory=list)  # Calls that each side gives a mask in its own form.
    excused: list[str] = field(default_factory=list)  # Calls whose number depends on rounding or on time.
    ignored: list[str] = field(default_factory=list)

    @property
    def judged(self) -> list[Measure]:
        return [measure for measure in self.measures if measure.is_judged]


def culprit(event: Event, label: str = "") -> str:
    """Whose code produced this tensor. An input, and the gradient of an output, come from the code around a call."""
    kind, name, _ = event.key
    if kind in (Kind.INPUT, Kind.OUTPUT_GRADIENT, Kind.LOSS, Kind.SETTING, Kind.VARIABLES):
        return event.parent.name if event.parent else SCRIPT
    if kind is Kind.GRADIENTS and label:
        return label.rpartition(".")[0]
    return name


def subject(event: Event, label: str = "") -> str:
    kind, name, call = event.key
    which = f"`{label}`" if label and label != "output" else ""
    typed = f"{event.type}, " if event.type and not name.endswith(event.type) else ""
    named = f"`{name}` ({typed}call {call + 1})"
    around = f"`{event.parent.name}`" if event.parent else SCRIPT
    return {
        Kind.INPUT: f"the value {which} that {around} passes to {named}",
        Kind.OUTPUT: f"{which or 'the output'} of {named}",
        Kind.INPUT_GRADIENT: f"the gradient for {which or 'the input'} from the backward pass of {named}",
        Kind.OUTPUT_GRADIENT: f"the gradient that {around} passes back to {named}",
        Kind.LOSS: f"the loss of backward pass {call + 1}",
        Kind.GRADIENTS: f"the gradient of {which or 'a weight'} in backward pass {call + 1}",
        Kind.STEP: f"the gradient of {which or 'a weight'} at step {call + 1} of `{name}`",
        Kind.WEIGHTS: f"{which or 'a weight'} after step {call + 1} of `{name}` ({event.type})",
        Kind.SETTING: f"`{name}`",
        Kind.VARIABLES: f"{which} in {named}" if name == CHECKPOINT else f"the final value of {which}",
    }[kind]


def occasion(event: Event) -> str:
    kind, name, call = event.key
    if kind in (Kind.STEP, Kind.WEIGHTS):
        return f"step {call + 1} of `{name}`"
    if kind in (Kind.LOSS, Kind.GRADIENTS):
        return f"backward pass {call + 1}"
    if kind in (Kind.INPUT_GRADIENT, Kind.OUTPUT_GRADIENT):
        return subject(event)
    return f"{'use' if kind is Kind.SETTING else 'call'} {call + 1} of `{name}`"


def percent(share: float) -> str:
    if 0 < share < 1e-4:
        return f"{share:.1e}"
    return f"{100 * share:.2g}%" if share < 0.995 else f"{share:.0%}"
