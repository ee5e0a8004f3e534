"""The same random numbers on every device. All draws come from the CPU's generator, whose state torch already keeps."""

import random
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from xpuify.verify.capture.patches import Patches, aten
from xpuify.verify.capture.tensors import hashed

SEED = 0
_FILLS = (
    "bernoulli_.float bernoulli_.Tensor cauchy_ exponential_ geometric_ log_normal_ normal_ random_ random_.from "
    "random_.to uniform_"
)
_DRAWS = (
    "_sample_dirichlet _standard_gamma bernoulli.out binomial multinomial multinomial.out normal.Tensor_Tensor "
    "normal.Tensor_Tensor_out normal.Tensor_float normal.Tensor_float_out normal.float_Tensor normal.float_Tensor_out "
    "poisson randperm.generator_out rrelu_with_noise rrelu_with_noise_"
)
_POOL = 262_139  # A prime: a mask that is longer repeats, but never in step with its rows.


def install(patches: Patches, device_type: str) -> None:
    patches.override("CompositeImplicitAutograd", {"dropout": _dropout, "dropout_": _dropout_in_place})
    if device_type != "cpu":
        twins = _Twins()
        kernels: dict[str, Callable[..., Any]] = {name: partial(_fill, aten(name), twins) for name in _FILLS.split()}
        kernels |= {name: partial(_draw, aten(name), twins) for name in _DRAWS.split()}
        patches.override(device_type.upper(), kernels)
    seed(patches)


def seed(patches: Patches) -> None:
    """A program that sets no seed gets one, and so does a program that asks for a random one."""
    patches.callback(random.setstate, random.getstate())
    patches.callback(np.random.set_state, np.random.get_state())
    patches.callback(torch.set_rng_state, torch.get_rng_state())
    random.seed(SEED)
    np.random.seed(SEED)
    torch.default_generator.manual_seed(SEED)

    seeds = random.Random(SEED)

    def seeded(original: Callable[[Any], Any], seed: Any = None) -> Any:
        return original(seeds.getrandbits(32) if seed is None else seed)

    patches.wrap(np.random, "default_rng", seeded)
    patches.wrap(torch, "seed", lambda original: seeded(torch.manual_seed).initial_seed())


class _Twins(dict[int, torch.Generator]):
    """A CPU generator for each device generator that the program passes."""

    def of(self, generator: torch.Generator) -> torch.Generator:
        if generator.device.type == "cpu":
            return generator
        identity = generator._cdata  # type: ignore[attr-defined]
        if generator.get_offset() == 0 or identity not in self:  # It has just been seeded.
            self[identity] = torch.Generator().manual_seed(generator.initial_seed())
            generator.set_offset(4)
        return self[identity]


def _on_host(twins: _Twins, values: Any) -> Any:
    return tree_map_only(torch.Generator, twins.of, tree_map_only(Tensor, Tensor.cpu, values))


def _fill(operator: Any, twins: _Twins, tensor: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    args, kwargs = _on_host(twins, (args, kwargs))
    return tensor.copy_(operator(torch.empty_like(tensor, device="cpu"), *args, **kwargs))


def _draw(operator: Any, twins: _Twins, *args: Any, **kwargs: Any) -> Tensor:
    host_args, host_kwargs = _on_host(twins, (args, kwargs))
    result: Tensor = operator(*host_args, **host_kwargs)
    pairs = list(zip([*args, *kwargs.values()], [*host_args, *host_kwargs.values()], strict=True))
    pairs = [(given, copy) for given, copy in pairs if isinstance(given, Tensor) and not given.is_cpu]
    if operator._schema.is_mutable:
        for given, copy in pairs:
            if given.shape != copy.shape or not given.equal(copy.to(given.device)):
                given.resize_(copy.shape).copy_(copy)
    written = [given for given, copy in pairs if copy is result]
    return written[0] if written else result.to(pairs[0][0].device)


def _dropout(tensor: Tensor, p: float, train: bool) -> Tensor:
    if not train or p == 0 or tensor.numel() == 0:
        return tensor
    return (tensor * _kept(tensor, p)).mul_(1 / (1 - p) if p < 1 else 0)


def _dropout_in_place(tensor: Tensor, p: float, train: bool) -> Tensor:
    if not train or p == 0 or tensor.numel() == 0:
        return tensor
    return tensor.mul_(_kept(tensor, p)).mul_(1 / (1 - p) if p < 1 else 0)


def _kept(tensor: Tensor, p: float) -> Tensor:
    """A mask made on the device from one draw. Unlike torch's own, it does not depend on the tensor's strides."""
    if not 0 <= p <= 1:
        raise RuntimeError(f"dropout probability has to be between 0 and 1, but got {p}")
    start, count = int(torch.randint(_POOL, (), device="cpu")), tensor.numel()
    mask = _pool(tensor.device)[start : start + min(count, _POOL)] >= round(p * 2**30)
    return (mask if count <= _POOL else mask.repeat(-(-count // _POOL))[:count]).view(tensor.shape)


@cache
def _pool(device: torch.device) -> Tensor:
    with torch.inference_mode(False):
        return torch.from_numpy(hashed(_POOL) >> 2).int().repeat(2).to(device)
