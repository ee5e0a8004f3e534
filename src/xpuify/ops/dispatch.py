"""The one dispatcher. An operation is a named tuple of arguments, a reference, and implementations in order of merit.

from xpuify.ops.attention import ATTENTION

ATTENTION.register("mine", my_attention, when=lambda a: a.q.device.type == "xpu" and a.bias is None)
"""

import contextlib
import importlib.util
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor

from xpuify import rehearsal
from xpuify.ops import profile, tuned
from xpuify.ops.autograd import Backward, Differentiation, Outputs, outside_autocast
from xpuify.ops.errors import ContractError, UnsupportedError
from xpuify.ops.listeners import LISTENERS, Call, announce

Arguments = TypeVar("Arguments", bound=tuple[Any, ...])
Function = TypeVar("Function", bound=Callable[..., Any])


class Implementation(NamedTuple):
    name: str
    run: Callable[[Any], Outputs]
    backward: Backward | None
    when: Callable[[Any], bool]
    devices: Callable[[torch.device], bool]
    caveat: str
    forward: Callable[[Any], Outputs]  # `run` as it was given.


OPERATIONS: dict[str, "Operation[Any]"] = {}


class Operation(Generic[Arguments]):
    """Calling it runs the first implementation that accepts the arguments, outside autocast."""

    def __init__(
        self, name: str, reference: Callable[[Arguments], Outputs], differentiation: Differentiation | None = None
    ) -> None:
        self.name = name
        self.implementations: list[Implementation] = []
        self._reference = reference
        self._differentiation = differentiation
        self._forced: str | None = None
        OPERATIONS[name] = self

    def register(
        self,
        name: str,
        run: Callable[[Arguments], Outputs],
        *,
        backward: Backward | None = None,
        when: Callable[[Arguments], bool] = lambda arguments: True,
        devices: Callable[[torch.device], bool] = lambda device: True,
        caveat: str = "",
    ) -> None:
        """Add an implementation, ahead of all earlier ones.

        `when` says which arguments it computes correctly, and `devices` where it is worth choosing. Either autograd
        can follow `run`, or `backward` gives the gradients; `torch.compile` then treats both as opaque.
        """
        forward = run
        if backward is not None:
            if self._differentiation is None:
                raise UnsupportedError(f"{self.name} takes no `backward`; wrap {name} in a torch.autograd.Function")
            run = self._differentiation.join(name, run, backward)
        others = [other for other in self.implementations if other.name != name]
        self.implementations = [Implementation(name, run, backward, when, devices, caveat, forward), *others]

    @contextlib.contextmanager
    def using(self, name: str) -> Iterator[None]:
        """Use this implementation on any device, in all threads, and raise where it declines the arguments."""
        before, self._forced = self._forced, name
        try:
            yield
        finally:
            self._forced = before

    def is_forced(self) -> bool:
        return self._forced is not None

    def __call__(self, arguments: Arguments) -> Outputs:
        chosen = self._choose(arguments, self.implementations)
        outputs = outside_autocast(chosen.run, arguments)
        if torch.compiler.is_compiling():
            _announce_while_tracing(self.name, chosen.name, chosen.caveat)
        elif LISTENERS:
            reference = None if getattr(arguments, "dropout", 0) else self.reference
            announce(Call(self.name, chosen.name, chosen.caveat, arguments, outputs, reference))
        return outputs

    def gradients(
        self, arguments: Arguments, outputs: Sequence[Tensor], gradient: Tensor, wanted: Collection[str]
    ) -> dict[str, Tensor]:
        """The backward pass alone, for callers that have an autograd function of their own. Call it under `no_grad`."""
        chosen = self._choose(
            arguments, [each for each in self.implementations if each.backward], outputs, gradient, wanted
        )
        assert chosen.backward is not None
        return outside_autocast(chosen.backward, arguments, outputs, gradient, wanted)

    def reference(self, arguments: Arguments) -> Outputs:
        """The plain statement of the operation, in float64 on the CPU. Autograd can follow it."""
        named_tuple: Any = type(arguments)
        return self._reference(named_tuple(*map(_exact, arguments)))

    def _choose(self, arguments: Arguments, candidates: Sequence[Implementation], *backward: object) -> Implementation:
        device = arguments[0].device
        if (profile.FOLDER or self.name in tuned.table.operations) and not (
            self._forced or torch.compiler.is_compiling()
        ):
            passes = tuned.BACKWARD if backward else tuned.passes_of(arguments)
            if profile.FOLDER:
                profile.note(self, arguments, passes, *backward)
            name = tuned.table.implementation(self.name, arguments, passes)
            # One that was measured to be the fastest is no fallback, so it has no caveat.
            candidates = [*(each._replace(caveat="") for each in candidates if each.name == name), *candidates]
        for each in candidates:
            if (each.name == self._forced if self._forced else each.devices(device)) and each.when(arguments):
                return each
        known = ", ".join(each.name for each in candidates)
        raise UnsupportedError(f"{self.name}: {self._forced!r} cannot take these arguments; there are {known}")


def constant_while_tracing(function: Function) -> Function:
    """Marks `function` as `torch.compiler.assume_constant_result` does, without the seconds its imports take."""
    function._dynamo_marked_constant = True  # type: ignore[attr-defined]
    return function


@constant_while_tracing
def _announce_while_tracing(operation: str, implementation: str, caveat: str) -> None:
    announce(Call(operation, implementation, caveat))


def _exact(value: object) -> object:
    if not isinstance(value, Tensor):
        return value
    inexact = value.is_complex() or value.is_floating_point()
    return value.cpu().to(torch.promote_types(value.dtype, torch.float64)) if inexact else value.cpu()


@constant_while_tracing
def compiles_triton(device: torch.device) -> bool:
    """Whether Triton compiles for this device. Its interpreter does not count: plain torch is far faster."""
    return _compiles_triton(device)


@cache
def _compiles_triton(device: torch.device) -> bool:
    if device.type == "cpu" or rehearsal.setup() or importlib.util.find_spec("triton") is None:
        return False
    import triton

    if triton.knobs.runtime.interpret:
        return False
    try:
        return bool(triton.runtime.driver.active.get_current_target().backend == device.type)
    except RuntimeError:  # This build of Triton has no driver for the machine.
        return False


def expect_shape(name: str, tensor: Tensor | None, *shape: int) -> None:
    if tensor is not None and tensor.shape != shape:
        raise ContractError(f"`{name}` must have shape {shape}, not {tuple(tensor.shape)}")


def expect_one_device(first: Tensor, *others: Tensor | None) -> None:
    device = first.device
    for other in others:
        if other is not None and other.device != device:
            raise ContractError(f"all tensors must be on one device, but one is on {device} and one on {other.device}")


def accumulator(dtype: torch.dtype) -> torch.dtype:
    return torch.promote_types(dtype, torch.float32)
