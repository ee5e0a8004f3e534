"""Watching backward passes, optimizer steps and checkpoints."""

import weakref
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

from xpuify.verify.capture.observer import Observer
from xpuify.verify.capture.patches import Patches
from xpuify.verify.capture.sampling import rank
from xpuify.verify.capture.tensors import leaves, precision
from xpuify.verify.trace import CHECKPOINT, EXACT, Key, Kind, Scalar, coarsest

_HYPERPARAMETERS = ("lr", "betas", "eps", "weight_decay", "momentum", "dampening", "nesterov", "amsgrad", "maximize")
_WEIGHT_NOISE = 0.125  # A weight is rounded once or twice in a step, not once for each term of a sum.


def install(patches: Patches, observer: Observer) -> None:
    training = _Training(observer)
    patches.wrap(torch.autograd, "backward", training.backward)
    patches.wrap(torch, "save", training.save)
    patches.callback(register_optimizer_step_pre_hook(training.before_step).remove)
    patches.callback(register_optimizer_step_post_hook(training.after_step).remove)


def weights_of(optimizer: Optimizer) -> list[Tensor]:
    return [weight for group in optimizer.param_groups for weight in group["params"]]


class _Training:
    def __init__(self, observer: Observer) -> None:
        self.observer = observer
        self.in_backward = False
        self.optimizers: weakref.WeakKeyDictionary[Optimizer, str] = weakref.WeakKeyDictionary()
        self.optimizer_count = 0
        self.steps: dict[str, Key] = {}

    def backward(self, original: Callable[..., None], tensors: Any, *args: Any, **kwargs: Any) -> None:
        if self.in_backward:  # Checkpointing starts passes of its own.
            return original(tensors, *args, **kwargs)
        observer = self.observer
        key = observer.next_key(Kind.LOSS, "backward")
        standing = rank(key.call)
        if observer.sampler.wants(key, standing):
            losses = [(label, loss, observer.ambient) for label, loss in leaves(tensors, "loss")]
            observer.keep(observer.event(key), standing, losses)

        key = key._replace(kind=Kind.GRADIENTS)
        is_wanted = observer.sampler.wants(key, standing)
        weights = list(observer.weights.items())[::-1] if is_wanted or observer.jitter else []
        before = {name: _stamp(weight.grad) for name, weight in weights}
        self.in_backward = True
        try:
            original(tensors, *args, **kwargs)
        finally:
            self.in_backward = False

        gradients = self._gradients([(name, each) for name, each in weights if _stamp(each.grad) != before[name]])
        if observer.jitter:
            for _, gradient, arithmetic in gradients:
                observer.jitter.shake(gradient, arithmetic)
        if is_wanted:
            observer.keep(observer.event(key), standing, gradients)
        return None

    def before_step(self, optimizer: Optimizer, args: object, kwargs: object) -> None:
        observer = self.observer
        if optimizer not in self.optimizers:
            self.optimizer_count += 1
            self.optimizers[optimizer] = f"optimizer#{self.optimizer_count}".removesuffix("#1")
        name = self.optimizers[optimizer]
        key = self.steps[name] = observer.next_key(Kind.STEP, name)
        if observer.sampler.wants(key, rank(key.call)):
            weights = self._named(optimizer)
            observer.witness(key, (optimizer, dict(weights)))
            event = observer.event(key, type=type(optimizer).__name__, settings=_hyperparameters(optimizer))
            is_scaled = hasattr(optimizer, "grad_scale")  # A fused step undoes the loss's scale itself.
            observer.keep(event, rank(key.call), [] if is_scaled else self._gradients(weights))

    def after_step(self, optimizer: Optimizer, args: object, kwargs: object) -> None:
        observer = self.observer
        observer.forget_summaries()
        if observer.jitter:
            for weight in (each for each in weights_of(optimizer) if each.grad is not None):
                observer.jitter.shake(weight, precision(weight.dtype), _WEIGHT_NOISE)
        step = self.steps[self.optimizers[optimizer]]
        key = step._replace(kind=Kind.WEIGHTS)
        if observer.sampler.wants(key, rank(key.call)):
            weights = [(name, weight, EXACT) for name, weight in self._named(optimizer)]
            observer.keep(observer.event(key, type=type(optimizer).__name__), rank(key.call), weights)

    def save(self, original: Callable[..., None], obj: object, *args: Any, **kwargs: Any) -> None:
        """A checkpoint holds what no call shows, such as averaged weights. Its integers may be a generator's state."""
        observer = self.observer
        floats = [(label, each) for label, each in leaves(obj, "checkpoint") if each.is_floating_point()]
        if floats:
            key = observer.next_key(Kind.VARIABLES, CHECKPOINT)
            if observer.sampler.wants(key, rank(key.call)):
                values = [(label, tensor, observer.coarsest) for label, tensor in floats]
                observer.keep(observer.event(key, optional=True), rank(key.call), values)
        return original(obj, *args, **kwargs)

    def _named(self, optimizer: Optimizer) -> list[tuple[str, Tensor]]:
        names = {id(weight): name for name, weight in self.observer.weights.items()}
        numbered = enumerate(weights_of(optimizer))
        return [(names.get(id(each), f"parameter[{index}]"), each) for index, each in numbered if each.requires_grad]

    def _gradients(self, weights: list[tuple[str, Tensor]]) -> list[tuple[str, Tensor, str]]:
        def arithmetic(name: str, gradient: Tensor) -> str:
            model = self.observer.weight_precisions.get(name.partition(".")[0], EXACT)
            return coarsest(model, self.observer.ambient, precision(gradient.dtype))

        return [(name, each.grad, arithmetic(name, each.grad)) for name, each in weights if each.grad is not None]


def _stamp(gradient: Tensor | None) -> tuple[int, int] | None:
    return None if gradient is None else (id(gradient), gradient._version)


def _hyperparameters(optimizer: Optimizer) -> dict[str, Scalar]:
    found: dict[str, Scalar] = {}
    for number, group in enumerate(optimizer.param_groups):
        for name in _HYPERPARAMETERS:
            value = group.get(name)
            for index, each in enumerate(value) if isinstance(value, tuple | list) else [(None, value)]:
                if isinstance(each, int | float):
                    label = name if index is None else f"{name}[{index}]"
                    found[f"{label} of group {number}" if number else label] = float(each)
    return found
