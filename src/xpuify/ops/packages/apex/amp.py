"""Apex's mixed precision. O1 is torch's autocast, left on; O2 and O3 cast the model, as the original does."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import MethodType
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.utils._pytree import tree_map_only

from xpuify.ops.errors import ContractError

__all__ = [
    "disable_casts",
    "float_function",
    "half_function",
    "initialize",
    "load_state_dict",
    "master_params",
    "register_float_function",
    "register_half_function",
    "scale_loss",
    "state_dict",
]


class _Level(NamedTuple):
    cast_model_type: torch.dtype | None
    patch_torch_functions: bool
    keep_batchnorm_fp32: bool
    master_weights: bool
    loss_scale: float | str


LEVELS = {
    "O0": _Level(torch.float32, False, False, False, 1.0),
    "O1": _Level(None, True, False, False, "dynamic"),
    "O2": _Level(torch.float16, False, True, True, "dynamic"),
    "O3": _Level(torch.float16, False, False, False, 1.0),
}
GROWTH_INTERVAL = 2000


@dataclass
class _Scaler:
    scale: float
    dynamic: bool
    lowest: float
    highest: float
    unskipped: int = 0

    def update(self, overflowed: bool) -> None:
        self.unskipped = 0 if overflowed else self.unskipped + 1
        if overflowed:
            self.scale = max(self.scale / 2, self.lowest)
        elif self.dynamic and self.unskipped == GROWTH_INTERVAL:
            self.scale, self.unskipped = min(self.scale * 2, self.highest), 0


class _Managed:
    """An optimiser's master weights, its gradients set aside during a scaled backward pass, and its skipped step."""

    def __init__(self, optimizer: Any, use_masters: bool) -> None:
        self.optimizer, self.use_masters = optimizer, use_masters
        self.model_parameter: dict[Tensor, Tensor] = {}  # By master.
        self.set_aside: dict[Tensor, Tensor | None] | None = None
        self.skip_step = False
        step, zero_grad = optimizer.step, optimizer.zero_grad

        @functools.wraps(step)
        def step_unless_skipped(_: Optimizer, *args: Any, **kwargs: Any) -> Any:
            skip, self.skip_step = self.skip_step, False
            with disable_casts():
                result = None if skip else step(*args, **kwargs)
            for master, parameter in self.model_parameter.items():
                parameter.data.copy_(master.data)
                master.grad = None
            return result

        def zero_all_grads(_: Optimizer, *args: Any, **kwargs: Any) -> None:
            zero_grad(*args, **kwargs)
            for parameter in self.model_parameter.values():
                parameter.grad = None

        optimizer.step, optimizer.zero_grad = (MethodType(f, optimizer) for f in (step_unless_skipped, zero_all_grads))
        optimizer._amp_stash = self

    def pairs(self) -> list[tuple[Tensor, Tensor]]:
        """Each master with its model parameter. Masters are made late, so that weights may be loaded first."""
        for group in self.optimizer.param_groups:
            for index, parameter in enumerate(group["params"]):
                if self.use_masters and parameter.requires_grad and parameter.element_size() < 4:
                    master = group["params"][index] = parameter.detach().float().requires_grad_()
                    self.model_parameter[master] = parameter
                    state = self.optimizer.state.pop(parameter, {})
                    self.optimizer.state[master] = _cast(state, torch.float32)
        return [(master, self.model_parameter.get(master, master)) for master in master_params(self.optimizer)]

    def before_backward(self) -> None:
        if self.set_aside is None:
            self.set_aside = {}
            for master, parameter in self.pairs():
                self.set_aside[master], parameter.grad = master.grad, None

    def unscale(self, scale: float) -> list[Tensor]:
        """Returns the new gradients, before those set aside were added."""
        fresh = []
        for master, parameter in self.pairs():
            scaled, earlier, parameter.grad = parameter.grad, (self.set_aside or {}).get(master), None
            if scaled is None:
                master.grad = earlier
            else:
                fresh.append(scaled.to(master.dtype).div_(scale))
                master.grad = fresh[-1] if earlier is None else earlier.add_(fresh[-1])
        self.set_aside = None
        return fresh


_scalers: list[_Scaler] = []
_autocast_devices: set[str] = set()
_initialized = _verbose = False


def initialize(
    models: Any,
    optimizers: Any = None,
    enabled: bool = True,
    opt_level: str = "O1",
    cast_model_type: torch.dtype | None = None,
    patch_torch_functions: bool | None = None,
    keep_batchnorm_fp32: bool | str | None = None,
    master_weights: bool | None = None,
    loss_scale: float | str | None = None,
    cast_model_outputs: torch.dtype | None = None,
    num_losses: int = 1,
    verbosity: int = 1,
    min_loss_scale: float | None = None,
    max_loss_scale: float = 2.0**24,
) -> Any:
    global _initialized, _verbose
    _initialized, _verbose = True, verbosity > 0
    _scalers.clear()
    if enabled:
        if opt_level not in LEVELS:
            raise ContractError(f"`opt_level` must be one of {', '.join(LEVELS)}, not {opt_level!r}")
        keep = keep_batchnorm_fp32 == "True" if isinstance(keep_batchnorm_fp32, str) else keep_batchnorm_fp32
        given: tuple[Any, ...] = cast_model_type, patch_torch_functions, keep, master_weights, loss_scale
        level = _Level._make(
            preset if own is None else own for preset, own in zip(LEVELS[opt_level], given, strict=True)
        )
        for model in _listed(models):
            _prepare(model, level, cast_model_outputs)
        for optimizer in _listed(optimizers):
            _Managed(optimizer, level.master_weights)
        dynamic = level.loss_scale == "dynamic"
        scale = min(2.0**16, max_loss_scale) if dynamic else float(level.loss_scale)
        _scalers.extend(_Scaler(scale, dynamic, min_loss_scale or 0.0, max_loss_scale) for _ in range(num_losses))
    return models if optimizers is None else (models, optimizers)


def _prepare(model: nn.Module, level: _Level, output_dtype: torch.dtype | None) -> None:
    if dtype := level.cast_model_type:
        for module in model.modules():
            if not (
                level.keep_batchnorm_fp32 and isinstance(module, nn.modules.batchnorm._BatchNorm) and module.affine
            ):
                module._apply(functools.partial(_cast, dtype=dtype), recurse=False)  # type: ignore[no-untyped-call]
            module.register_state_dict_post_hook(_save_as_float32)  # type: ignore[no-untyped-call]
        model.register_forward_pre_hook(lambda _, *inputs: _cast(inputs, dtype), with_kwargs=True)
    if dtype or output_dtype:
        model.register_forward_hook(lambda _, inputs, output: _cast(output, output_dtype or torch.float32))
    if level.patch_torch_functions:
        # The cache of cast weights is emptied when an autocast block ends, and here none ever does.
        torch.set_autocast_cache_enabled(False)
        for device in {parameter.device.type for parameter in model.parameters()}:
            _autocast_devices.add(device)
            torch.set_autocast_dtype(device, torch.float16)
            torch.set_autocast_enabled(device, True)


def _save_as_float32(module: nn.Module, state: dict[str, Any], prefix: str, metadata: object) -> None:
    for name in (*module._parameters, *module._buffers):
        if prefix + name in state:
            state[prefix + name] = _cast(state[prefix + name], torch.float32)


@contextlib.contextmanager
def scale_loss(
    loss: Tensor,
    optimizers: Any,
    loss_id: int = 0,
    model: Any = None,  # The original does not read it either.
    delay_unscale: bool = False,
    delay_overflow_check: bool = False,
) -> Iterator[Tensor]:
    if not _initialized:
        raise ContractError("call amp.initialize before amp.scale_loss")
    if not _scalers:
        yield loss
        return
    scaler, managed = _scalers[loss_id], [optimizer._amp_stash for optimizer in _listed(optimizers)]
    for each in managed:
        each.before_backward()
    with disable_casts():
        yield loss.float() * scaler.scale
    if delay_unscale:
        return
    gradients = [gradient for each in managed for gradient in each.unscale(scaler.scale)]
    if not delay_overflow_check:
        overflowed = scaler.dynamic and not torch.nn.utils.get_total_norm(gradients, torch.inf).isfinite()
        scaler.update(overflowed)
        for each in managed:
            each.skip_step |= overflowed
        if overflowed and _verbose:
            print(
                f"Gradients overflowed: skipping a step, and scaling loss {loss_id} by {scaler.scale}", file=sys.stderr
            )


def master_params(optimizer: Optimizer) -> Iterator[Tensor]:
    return (parameter for group in optimizer.param_groups for parameter in group["params"])


def state_dict(destination: dict[str, Any] | None = None) -> dict[str, Any]:
    destination = {} if destination is None else destination
    for index, scaler in enumerate(_scalers):
        destination[f"loss_scaler{index}"] = {"loss_scale": scaler.scale, "unskipped": scaler.unskipped}
    return destination


def load_state_dict(state_dict: dict[str, Any]) -> None:
    for scaler, saved in zip(_scalers, state_dict.values(), strict=False):
        scaler.scale, scaler.unskipped = saved["loss_scale"], saved["unskipped"]


@contextlib.contextmanager
def disable_casts() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for device in _autocast_devices:
            stack.enter_context(torch.autocast(device, enabled=False))
        yield


def _casting(dtype: torch.dtype, function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def cast_first(*args: Any, **kwargs: Any) -> Any:
        if any(map(torch.is_autocast_enabled, _autocast_devices)):
            args, kwargs = _cast((args, kwargs), dtype)
        return function(*args, **kwargs)

    return cast_first


half_function = functools.partial(_casting, torch.float16)
float_function = functools.partial(_casting, torch.float32)


def register_half_function(module: object, name: str) -> None:
    setattr(module, name, half_function(getattr(module, name)))


def register_float_function(module: object, name: str) -> None:
    setattr(module, name, float_function(getattr(module, name)))


def _cast(values: Any, dtype: torch.dtype) -> Any:
    return tree_map_only(Tensor, lambda tensor: tensor.to(dtype) if tensor.is_floating_point() else tensor, values)


def _listed(values: Any) -> list[Any]:
    return [] if values is None else values if isinstance(values, list) else [values]
