"""One substitute operation under trial. A variant goes through the dispatcher just as it would once it is stored."""

import importlib
import pickle
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor

from xpuify.ops import routes, tuned
from xpuify.ops.dispatch import OPERATIONS
from xpuify.ops.kernels import tiles
from xpuify.tune.findings import Finding
from xpuify.tune.operations import Calls, measuring
from xpuify.tune.search import Axes, Duplicate, Outcome, Rejected, Timer, settings
from xpuify.tunings import Tuning


class _Subject(ABC):
    default: str
    axes: Axes

    def __init__(self, calls: Calls, inputs: Iterable[object]) -> None:
        self.untuned = Tuning(*["operation", *calls.tally["key"], "1.00"])
        self._inputs = [each for each in inputs if isinstance(each, Tensor)]
        self._device = self._inputs[0].device
        self._expected: list[Tensor] = []
        self._launches: dict[str, list[Any]] = {}  # Of Triton kernels, by choice.
        self._tried: set[str] = set()
        self._repeats = 0

    @abstractmethod
    def _call(self) -> list[Tensor]:
        """It writes to none of the inputs, so one copy serves every trial."""

    def prepare(self, choice: str) -> Timer:
        name = settings(choice)["implementation"]
        if name != "triton" and len(settings(choice)) > 1:
            raise Duplicate
        table = tuned.Table([] if choice == self.default else [self.untuned._replace(choice=choice)])

        def call() -> list[Tensor]:
            tuned.table = table
            return self._call()

        with _rejecting("it fails"), _triton_launches(name == "triton") as launches:
            results = call()
        code = repr([name, *((each.name, each.grid, each.constants) for each in launches)])
        if code in self._tried or (name == "triton" and not launches and choice != self.default):
            raise Duplicate
        self._tried.add(code)
        self._launches[choice] = launches
        if choice == self.default:
            self._expected, results = results, call()
        if not measuring.agree(results, self._expected, self._inputs):
            varies = "it gives another result at each call, so no variant could be checked"
            raise Rejected(varies if choice == self.default else "its result differs")
        self._repeats = self._repeats or measuring.repeats_for(call, self._device)
        return measuring.timer(call, self._device, self._repeats)

    def conclude(self, finding: Finding, outcome: Outcome) -> None:
        launches = self._launches[self.default]
        for each in launches:
            sizes = (f"{name}={value}" for name, value in each.constants.items() if name in tiles.CONSTANTS)
            finding.constants.append(f"{each.name}: {' '.join(sizes)}")
        finding.spills = "; ".join(f"{each.name}: {each.spills}, as Triton counts" for each in launches)
        moved = sum(each.nbytes for each in (*self._inputs, *self._expected))
        finding.bandwidth = moved / outcome.seconds, measuring.bandwidth(self._device)
        choice = "" if outcome.winner == self.default else outcome.winner
        finding.tuning = self.untuned._replace(speedup=f"{outcome.speedup:.2f}", choice=choice)


class OperationSubject(_Subject):
    def __init__(self, calls: Calls) -> None:
        _, _, name, self._passes, _ = calls.tally["key"]
        self._arguments, self._more, own = _load(calls.tally)
        with _rejecting("it cannot be loaded again"):
            self._operation = OPERATIONS[name]
            for own_name, run, backward, when, devices, caveat, _ in reversed(pickle.loads(own) if own else []):
                self._operation.register(own_name, run, backward=backward, when=when, devices=devices, caveat=caveat)
        super().__init__(calls, self._arguments)
        self._gradient: Tensor | None = None

        with torch.set_grad_enabled(self._passes == tuned.BOTH):
            legal = [
                each.name
                for each in self._operation.implementations
                if each.devices(self._device) and each.when(self._arguments)
                if each.backward or self._passes != tuned.BACKWARD
            ]
        self.default = f"implementation={legal[0]}"
        self.axes = {"implementation": legal}
        if "triton" in legal:
            self.axes = {**self.axes, **tiles.alternatives(self._device, name)}

    def _call(self) -> list[Tensor]:
        with torch.set_grad_enabled(self._passes == tuned.BOTH):
            if self._passes == tuned.BACKWARD:
                gradients = self._operation.gradients(self._arguments, *self._more)
                return [gradients[name] for name in sorted(self._more[-1])]
            outputs = list(self._operation(self._arguments))
            if not getattr(self._arguments, "with_lse", True):  # Attention may then leave its second output unfilled.
                del outputs[1:]
            if not outputs[0].requires_grad:
                return outputs
            if self._gradient is None:
                self._gradient = torch.randn_like(outputs[0])
            learnt = [each for each in self._inputs if each.requires_grad]
            return [*outputs, *torch.autograd.grad(outputs[0], learnt, self._gradient, materialize_grads=True)]


class RouteSubject(_Subject):
    def __init__(self, calls: Calls) -> None:
        route = routes.ROUTES[calls.tally["key"][2]]
        samples = _load(calls.tally)[1], _load(calls.backward)[1] if calls.backward else ()
        with _rejecting("it cannot be loaded again"):
            module = importlib.import_module(route.name)
            routes.attach(route.name)
        self._replay = partial(route.replay, *(getattr(module, name) for name in route.functions), *samples)
        super().__init__(calls, samples[0])
        self.default = f"implementation={routes.TRANSLATED}"
        self.axes = {"implementation": [routes.TRANSLATED, routes.SUBSTITUTED]}

    def _call(self) -> list[Tensor]:
        with torch.no_grad():
            return [each for each in self._replay() if each is not None]


def _load(tally: dict[str, Any]) -> tuple[Any, Any, bytes]:
    if tally["problem"]:
        raise Rejected(tally["problem"])
    sys.path += [each for each in tally["import_path"] if each not in sys.path]
    with _rejecting("it cannot be loaded again"):
        kind, values, more, own = torch.load(f"{tally['path']}.arguments", weights_only=False)
    return kind(*values), more, own


@contextmanager
def _rejecting(what: str) -> Iterator[None]:
    """Triton alone has many kinds of error, and the program's own code may raise any."""
    try:
        yield
    except Exception as error:
        raise Rejected(f"{what}: {type(error).__name__}: {error}") from None


@contextmanager
def _triton_launches(wanted: bool) -> Iterator[list[Any]]:
    """The launches that are planned meanwhile. Most tiles play no part in a given call, which this shows."""
    if not wanted:
        yield []
        return
    from xpuify.ops.kernels.launching import Launch

    Launch.witnessed = launches = list[Launch]()
    try:
        yield launches
    finally:
        Launch.witnessed = None
