"""The memory that serving takes on each device, by the formulas that docs/fit.md lists."""

from dataclasses import dataclass
from math import gcd

from xpuify.catalog.gpus import Gpu
from xpuify.fit.blocks import Block
from xpuify.fit.model import Model
from xpuify.fit.quantization import BYTES_PER_WEIGHT, UNQUANTIZED, is_quantized

GIB = 2**30
OVERHEAD_GIB = {"vllm": 1.0, "sglang": 1.5, "torch": 0.8}
BYTES_PER_CACHED_VALUE = {"bf16": 2, "fp8": 1}

_VLLM_QUANTIZED_OVERHEAD_GIB = 0.15
_VLLM_VISIBLE_SHARE = 0.946  # Of a card's memory, what the driver reports.
_VLLM_BATCHED_TOKENS = 2048
_VLLM_WINDOW_SLACK = 4096 - 1
_SGLANG_LEAST_CACHE_SHARE = 0.8  # Sliding windows save it a fifth at most.


@dataclass(frozen=True)
class Plan:
    gpu: Gpu
    cards: int = 1
    engine: str = "vllm"
    quantization: str = UNQUANTIZED
    kv_cache: str = "bf16"
    context: int = 4096
    requests: int = 1
    utilization: float = 0.85


@dataclass(frozen=True)
class Memory:
    """In bytes, on one device."""

    weights: int
    kv_cache: int
    recurrent_state: int
    activations: int
    overhead: int
    usable: int

    @property
    def total(self) -> int:
        return self.weights + self.kv_cache + self.recurrent_state + self.activations + self.overhead

    @property
    def fits(self) -> bool:
        return self.total <= self.usable


def estimate(model: Model, plan: Plan) -> Memory:
    devices = tensor_parallel_size(model, plan)
    on_vllm = plan.engine == "vllm"
    overhead = OVERHEAD_GIB[plan.engine] + _VLLM_QUANTIZED_OVERHEAD_GIB * (on_vllm and is_quantized(plan.quantization))
    return Memory(
        weights=round(_weights(model, plan) / devices),
        kv_cache=round(_kv_cache(model, plan, devices)),
        recurrent_state=round(_recurrent_state(model, plan) / devices),
        activations=round(_activations(model, plan)),
        overhead=round(overhead * GIB),
        usable=round(plan.gpu.memory_gib * GIB * plan.utilization * (_VLLM_VISIBLE_SHARE if on_vllm else 1)),
    )


def tensor_parallel_size(model: Model, plan: Plan) -> int:
    """The most of the plan's devices among which the model's heads divide evenly."""
    heads = gcd(*(block.heads for block in model.blocks))
    cache_heads = max(block.cache_heads for block in model.blocks)
    return max(
        devices
        for devices in range(1, plan.cards * plan.gpu.devices_per_card + 1)
        if heads % devices == 0 and (cache_heads % devices == 0 or devices % cache_heads == 0)
    )


def _unquantized_bytes(plan: Plan) -> float:
    return max(BYTES_PER_WEIGHT[plan.quantization], BYTES_PER_WEIGHT[UNQUANTIZED])


def _weights(model: Model, plan: Plan) -> float:
    quantized = sum(block.experts + (0 if model.quantizes_experts_only else block.matrices) for block in model.blocks)
    return quantized * BYTES_PER_WEIGHT[plan.quantization] + (model.parameters - quantized) * _unquantized_bytes(plan)


def _kv_cache(model: Model, plan: Plan, devices: int) -> float:
    def tokens(block: Block) -> int:
        slack = _VLLM_WINDOW_SLACK if plan.engine == "vllm" else 0
        return min(plan.context, block.window + slack) if block.window else plan.context

    shares = [(block, block.cache / min(devices, block.cache_heads)) for block in model.blocks if block.cache]
    values = sum(share * tokens(block) for block, share in shares)
    if plan.engine == "sglang":
        values = max(values, _SGLANG_LEAST_CACHE_SHARE * plan.context * sum(share for _, share in shares))
    follows_weights = plan.kv_cache == UNQUANTIZED  # An fp32 model caches in fp32.
    return (
        values
        * plan.requests
        * (_unquantized_bytes(plan) if follows_weights else BYTES_PER_CACHED_VALUE[plan.kv_cache])
    )


def _recurrent_state(model: Model, plan: Plan) -> float:
    hybrid = any(block.cache for block in model.blocks)
    copies = 2 if hybrid and plan.engine == "vllm" else 1
    return sum(block.state for block in model.blocks) * plan.requests * copies * _unquantized_bytes(plan)


def _activations(model: Model, plan: Plan) -> float:
    if plan.engine == "vllm":
        return _VLLM_BATCHED_TOKENS * 4 * max(block.width for block in model.blocks) * _unquantized_bytes(plan)
    return 2 * plan.requests * plan.context * model.hidden_size * _unquantized_bytes(plan) + GIB / 2
