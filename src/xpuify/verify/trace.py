"""What one run of a program leaves behind: its events in order, each with a summary of its tensors."""

from collections import Counter
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Scalar = bool | int | float | str | None

SKETCH_SIZE = 127  # A prime, so that no tensor's rows line up with the sketch's.
EPSILON = {"float64": 2.0**-52, "float32": 2.0**-23, "float16": 2.0**-10, "bfloat16": 2.0**-7, "float8": 2.0**-3}
MASKED = -1e9  # An element this low is a mask. It counts as -1, or it would drown the others.
LARGEST = 1e15  # The squares of larger elements would overflow a sum in float32.
EXACT = "exact"  # The precision of integers.
CHECKPOINT = "torch.save"  # The name of the variables that a program saves.


class Kind(StrEnum):
    INPUT = "input"
    OUTPUT = "output"
    INPUT_GRADIENT = "input-gradient"  # What an operation's backward pass gives.
    OUTPUT_GRADIENT = "output-gradient"  # What it is given.
    LOSS = "loss"
    GRADIENTS = "gradients"  # Of the weights, after a backward pass.
    STEP = "step"  # An optimizer's settings, and the gradients that it is about to apply.
    WEIGHTS = "weights"
    SETTING = "setting"
    VARIABLES = "variables"  # The tensors that the program ends with, or saves.


class Key(NamedTuple):
    kind: Kind
    name: str
    call: int  # Counted from 0, for each kind and name.


Choices = dict[tuple[Key, str], NDArray[Any]]  # The integer inputs of outermost modules, by their labels.


@dataclass(slots=True)
class Summary:
    """A small tensor's elements; or a large one's least and greatest elements, its norm, and then its sketch.

    The sketch is a fixed random projection to which every element contributes. The distance between two sketches
    therefore estimates the distance between the tensors, wherever they differ.
    """

    shape: tuple[int, ...]
    dtype: str
    device: str
    precision: str  # The coarsest arithmetic that went into it: a key of EPSILON, or EXACT.
    numbers: NDArray[Any]

    @property
    def is_sketch(self) -> bool:
        return len(self.numbers) > SKETCH_SIZE

    @property
    def values(self) -> NDArray[Any]:
        """The elements or the sketch, as finite numbers."""
        values = self.numbers[-SKETCH_SIZE:].astype(np.float64)
        if self.is_sketch or abs(values).max(initial=0) < -MASKED:
            return values
        return np.nan_to_num(np.where(values <= MASKED, -1, values), nan=0, posinf=0).clip(max=LARGEST)

    def has_nan(self) -> bool:
        return bool(np.isnan(self.numbers).any())

    def infinities(self) -> tuple[bool, bool]:
        return bool((self.numbers == -np.inf).any()), bool((self.numbers == np.inf).any())


@dataclass(slots=True)
class Event:
    key: Key
    turn: int  # How many outermost modules had been called: the clock that both runs share.
    site: str
    type: str = ""  # A module's class, or the route of a call: "extension", "substitute", "function" or "torch".
    parent: Key | None = None  # The output of the operation that encloses it.
    optional: bool = False  # A port may do without it.
    tensors: dict[str, Summary] = field(default_factory=dict)
    settings: dict[str, Scalar] = field(default_factory=dict)  # Must be equal.
    arguments: dict[str, Scalar] = field(default_factory=dict)  # Only help to explain a difference.

    @property
    def may_hold_buffers(self) -> bool:
        """Foreign code is often handed tensors to write to, which until then hold anything."""
        return self.key.kind is Kind.INPUT and self.type in ("extension", "substitute")


class Notice(NamedTuple):
    """Something that the device or the redirect reported, under one of the ledger's kinds."""

    kind: str
    operation: str
    detail: str
    site: str = ""
    inside: str = ""  # The module that was running.


@dataclass
class Trace:
    events: list[Event] = field(default_factory=list)
    counts: dict[tuple[Kind, str], int] = field(default_factory=dict)  # Of all calls, sampled or not.
    examples: bytes = b""  # Whole inputs and outputs of calls, as a safetensors file.
    left_out: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    crash: str = ""
    crash_site: str = ""
    traceback: str = ""
    is_partial: bool = False  # It crashed, or was stopped on purpose.
    asked_for_a_gpu: bool = False  # It used a GPU's autocast, which does nothing on the CPU.
    notices: Counter[Notice] = field(default_factory=Counter)
    choices: Choices = field(default_factory=dict)
    ties: dict[Key, int] = field(default_factory=dict)  # Where a probe chose otherwise than the port, with the turn.
    uncalled: list[str] = field(default_factory=list)  # Modules of the models that never ran.
    translated: list[str] = field(default_factory=list)  # Packages that `xpuify build` made.
    seconds: dict[str, list[float]] = field(default_factory=dict)  # From a timed run.

    def by_key(self) -> dict[Key, Event]:
        """The gradients of an operation's several tensors arrive apart, and are joined here."""
        events: dict[Key, Event] = {}
        for event in self.events:
            first = events.get(event.key)
            events[event.key] = replace(first, tensors=first.tensors | event.tensors) if first else event
        return events


def coarsest(*precisions: str) -> str:
    return max(precisions, key=lambda precision: EPSILON.get(precision, 0.0))
