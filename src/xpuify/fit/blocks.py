"""The parts of a decoder layer: how many parameters each has, and what it remembers of a request."""

from dataclasses import dataclass
from math import ceil

from xpuify.fit.config import Config
from xpuify.fit.families import Family


@dataclass(frozen=True, kw_only=True)
class Block:
    """All are counts of values, not of bytes."""

    matrices: int = 0  # Projections, which quantization shrinks.
    experts: int = 0  # The same, in routed experts.
    plain: int = 0  # Embeddings, norms, biases and routers, which it does not.
    idle: int = 0  # Of `experts`, those that one token does not use.
    width: int = 0  # Of the activations that one token passes through.
    heads: int = 0  # What tensor parallelism must divide.
    cache: int = 0  # For each token.
    cache_heads: int = 1  # The most devices that can share the cache without copies.
    window: int = 0  # The most tokens that it looks back on; 0 if it sees them all.
    state: int = 0  # For each request.


def hidden_size(config: Config) -> int:
    return config.number("hidden_size", "n_embd")


def attention(config: Config, family: Family, *, slides: bool) -> Block:
    hidden, heads = hidden_size(config), config.number("num_attention_heads", "n_head")
    kv_heads = config.number("num_key_value_heads", default=heads)
    head_size = config.number("head_dim", default=hidden // heads)
    queries, keys = heads * head_size, kv_heads * head_size
    projected = queries * (1 + family.output_gate) + 2 * keys
    biases = projected * config.flag(family.qkv_bias) + hidden * config.flag(family.output_bias)
    norms = 2 * head_size * config.flag(family.head_norm) + (queries + keys) * family.wide_norm
    return Block(
        matrices=hidden * (projected + queries),
        plain=biases + norms * (1 + family.norm_bias) + heads * family.sinks,
        heads=heads,
        cache=2 * keys,
        cache_heads=kv_heads,
        window=config.number("sliding_window", default=0, least=0) if slides else 0,
    )


def latent_attention(config: Config, family: Family) -> Block:
    """It caches one compressed vector for all heads, so every device holds the whole cache."""
    hidden, heads = hidden_size(config), config.number("num_attention_heads")
    rotary, unrotated = config.number("qk_rope_head_dim"), config.number("qk_nope_head_dim")
    value = config.number("v_head_dim")
    kv_rank, query_rank = config.number("kv_lora_rank"), config.number("q_lora_rank", default=0)
    queries = hidden * query_rank + (query_rank or hidden) * heads * (rotary + unrotated)
    keys_and_values = hidden * (kv_rank + rotary) + kv_rank * heads * (unrotated + value)
    biases = (query_rank + kv_rank + rotary + hidden) * config.flag(family.qkv_bias)
    return Block(
        matrices=queries + keys_and_values + heads * value * hidden,
        plain=query_rank + kv_rank + biases,
        heads=heads,
        cache=kv_rank + rotary,
    )


def gated_delta_rule(config: Config, family: Family) -> Block:
    heads, key_heads = config.number("linear_num_value_heads"), config.number("linear_num_key_heads")
    key_size, value_size = config.number("linear_key_head_dim"), config.number("linear_value_head_dim")
    kernel = config.number("linear_conv_kernel_dim")
    values = heads * value_size
    channels = 2 * key_heads * key_size + values
    return Block(
        matrices=hidden_size(config) * (channels + 2 * values + 2 * heads),
        plain=channels * kernel + 2 * heads + value_size,
        heads=key_heads,
        state=channels * (kernel - 1) + heads * key_size * value_size,
    )


def mamba(config: Config, family: Family) -> Block:
    hidden, (inner, size, kernel) = hidden_size(config), _state_space_sizes(config)
    rank = config.number("mamba_dt_rank", "time_step_rank", default=ceil(hidden / 16))
    selection = rank + 2 * size
    biases = _state_space_biases(config, projections=2 * inner + hidden, convolution=inner)
    return Block(
        matrices=inner * (3 * hidden + selection + rank),
        plain=inner * (size + kernel + 2) + biases + selection * family.state_norms,
        width=inner,
        heads=inner,
        state=inner * (kernel - 1) + inner * size,
    )


def mamba2(config: Config, family: Family) -> Block:
    hidden, (inner, size, kernel) = hidden_size(config), _state_space_sizes(config)
    heads = config.number("mamba_n_heads", "num_heads")
    channels = inner + 2 * config.number("mamba_n_groups", "n_groups") * size
    projected = inner + channels + heads
    biases = _state_space_biases(config, projections=projected + hidden, convolution=channels)
    return Block(
        matrices=hidden * (projected + inner),
        plain=channels * kernel + 3 * heads + inner + biases,
        width=inner,
        heads=heads,
        state=channels * (kernel - 1) + inner * size,
    )


def _state_space_sizes(config: Config) -> tuple[int, int, int]:
    inner = config.number("mamba_expand", "expand") * hidden_size(config)
    return inner, config.number("mamba_d_state", "state_size"), config.number("mamba_d_conv", "conv_kernel")


def _state_space_biases(config: Config, *, projections: int, convolution: int) -> int:
    in_projections = config.flag("mamba_proj_bias") or config.flag("use_bias")
    in_convolution = config.flag("mamba_conv_bias") or config.flag("use_conv_bias")
    return projections * in_projections + convolution * in_convolution


RECURRENCES = {"delta": gated_delta_rule, "mamba": mamba, "mamba2": mamba2}


def dense_mlp(config: Config, family: Family) -> Block:
    hidden, gated = hidden_size(config), family.mlp == "gated"
    width = config.number("intermediate_size", "n_inner", default=None if gated else 4 * hidden)
    biases = ((1 + gated) * width + hidden) * config.flag(family.mlp_bias)
    return Block(matrices=(2 + gated) * hidden * width, plain=biases, width=width)


def sparse_mlp(config: Config, family: Family) -> Block:
    hidden, width = hidden_size(config), config.number("moe_intermediate_size", "intermediate_size")
    count = config.number("n_routed_experts", "num_local_experts", "num_experts", least=0)
    used = min(count, config.number("num_experts_per_tok", default=count, least=0))
    shared = config.number(
        "shared_expert_intermediate_size",
        "shared_intermediate_size",
        default=width * config.number("n_shared_experts", default=0, least=0),
        least=0,
    )
    biases = count * (2 * width + hidden + 1) * family.expert_bias
    return Block(
        matrices=3 * hidden * shared,
        experts=3 * hidden * width * count,
        idle=3 * hidden * width * (count - used),
        plain=hidden * (count + family.shared_expert_gate) + biases,
        width=width * used + shared,
    )
