"""The same random numbers on every device. All draws come from the CPU's generator, whose state torch already keeps."""

import math
import random
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from xpuify.verify.capture.patches import Patches, aten
from xpuify.verify.capture.tensors import hashed, is_plain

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
_CPU = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
_POOL = 262_139  # A prime: a mask that is longer repeats, but never in step with its rows.


def install(patches: Patches) -> None:
    twins = _Twins()
    kernels: dict[str, Callable[..., Any]] = {name: partial(_kernel, _fill, name, twins) for name in _FILLS.split()}
    kernels |= {name: partial(_kernel, _draw, name, twins) for name in _DRAWS.split()}
    patches.override("BackendSelect", kernels, with_keys=True)  # Every device's calls pass through this key.
    patches.override("CompositeImplicitAutograd", {"dropout": _dropout, "dropout_": _dropout_in_place})
    patches.wrap(torch.nn.init, "_no_grad_trunc_normal_", _truncated_normal)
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


def _on_host(twins: _Twins, value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.to("cpu", _drawn_as(value.dtype))
    return twins.of(value) if isinstance(value, torch.Generator) else value


def _drawn_as(dtype: torch.dtype) -> torch.dtype:
    """How torch draws 16-bit floats differs among its releases."""
    return torch.float32 if dtype in (torch.float16, torch.bfloat16) else dtype


def _kernel(serve: Callable[..., Tensor], name: str, twins: _Twins, keys: Any, /, *args: Any, **kwargs: Any) -> Any:
    operator = aten(name)
    if not all(is_plain(each) for each in (*args, *kwargs.values()) if isinstance(each, Tensor)):
        return operator.redispatch(keys.remove(torch._C.DispatchKey.BackendSelect), *args, **kwargs)
    with torch._C.DisableTorchFunction():
        return serve(name, twins, *args, **kwargs)


def _fill(name: str, twins: _Twins, tensor: Tensor, *args: Any, generator: torch.Generator | None = None) -> Tensor:
    args, generator = tuple(_on_host(twins, each) for each in args), _on_host(twins, generator)
    dtype = _drawn_as(tensor.dtype)
    # torch takes these two from MKL where it has that, and from its own generator elsewhere.
    if name.startswith(("bernoulli_", "exponential_")):
        uniform = torch.rand(tensor.shape, dtype=torch.float32, device="cpu", generator=generator)
        if name == "exponential_":
            return tensor.copy_(uniform.clamp_(min=2**-25).log_().neg_().div_(args[0] if args else 1.0))
        return tensor.copy_(uniform < (args[0] if args else 0.5))

    is_direct = tensor.is_cpu and tensor.dtype == dtype and tensor.is_contiguous()
    drawn = tensor if is_direct else torch.empty(tensor.shape, dtype=dtype, device="cpu")
    aten(name).redispatch(_CPU, drawn, *args, generator=generator)
    if name == "uniform_" and dtype != tensor.dtype:  # Rounding must not reach the upper bound.
        low, high = args[0] if args else 0.0, args[1] if args[1:] else 1.0
        drawn = drawn.masked_fill_(drawn.to(tensor.dtype) >= high, low)
    return tensor if is_direct else tensor.copy_(drawn)


def _draw(name: str, twins: _Twins, /, *args: Any, **kwargs: Any) -> Tensor:
    if name == "bernoulli.out":
        out = kwargs.pop("out").resize_(args[0].shape)
        return _fill("bernoulli_.Tensor", twins, out, *args, **kwargs)
    host_args = [_on_host(twins, each) for each in args]
    host_kwargs = {key: _on_host(twins, each) for key, each in kwargs.items()}
    result: Tensor = aten(name).redispatch(_CPU, *host_args, **host_kwargs)

    given = [*args, *kwargs.values()]
    copies = [*host_args, *host_kwargs.values()]
    written = {each.name for each in aten(name)._schema.arguments if each.alias_info and each.alias_info.is_write}
    names = [*(each.name for each in aten(name)._schema.arguments[: len(args)]), *kwargs]
    for argument, tensor, copy in zip(names, given, copies, strict=True):
        if argument in written and tensor is not copy:
            tensor.resize_(copy.shape).copy_(copy)
    first = next(each for each in given if isinstance(each, Tensor))
    returned = [tensor for tensor, copy in zip(given, copies, strict=True) if copy is result]
    return returned[0] if returned else result.to(first.device, first.dtype if result.is_floating_point() else None)


def _truncated_normal(
    original: Callable[..., Tensor], tensor: Tensor, mean: float, std: float, a: float, b: float, generator: Any = None
) -> Tensor:
    """Some releases of torch invert the distribution, as this does, and others reject samples."""
    if not is_plain(tensor) or std <= 0:
        return original(tensor, mean, std, a, b, generator=generator)
    low, high = (math.erf((bound - mean) / std / math.sqrt(2)) for bound in (a, b))
    drawn = torch.empty(tensor.shape, dtype=torch.float64, device="cpu").uniform_(low, high, generator=generator)
    with torch.no_grad():
        return tensor.copy_(drawn.erfinv_().mul_(std * math.sqrt(2)).add_(mean).clamp_(a, b))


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
