"""The architectures that can be sized, each as its differences from a plain decoder."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from xpuify.fit.config import Config

Flag = bool | str  # The truth itself, or the name of the field that holds it.
LayerTest = Callable[[Config, int], bool]


def _never(config: Config, layer: int) -> bool:
    return False


def _always(config: Config, layer: int) -> bool:
    return True


def _all_but_every(name: str, default: int) -> LayerTest:
    return lambda config, layer: (layer + 1) % config.number(name, default=default) != 0


def _periodic(config: Config, layer: int, name: str) -> bool:
    return layer % config.number(f"{name}_period") == config.number(f"{name}_offset", least=0)


def _qwen_slides(config: Config, layer: int) -> bool:
    return config.flag("use_sliding_window") and layer >= config.number("max_window_layers", default=28, least=0)


def _qwen_is_sparse(config: Config, layer: int) -> bool:
    step = config.number("decoder_sparse_step", default=1)
    return layer not in config.entries("mlp_only_layers") and (layer + 1) % step == 0


def _deepseek_is_sparse(config: Config, layer: int) -> bool:
    return layer >= config.number("first_k_dense_replace", least=0)


@dataclass(frozen=True, kw_only=True)
class Family:
    defaults: Mapping[str, Any] = field(default_factory=dict)  # Of the fields that a config.json may leave out.
    norms: int = 2  # In each layer.
    norm_bias: bool = False
    learned_positions: bool = False
    head_bias: bool = False

    qkv_bias: Flag = False
    output_bias: Flag = False
    head_norm: Flag = False  # Queries and keys are normed, with one head's width of weights,
    wide_norm: bool = False  # or with weights for every head.
    output_gate: bool = False
    sinks: bool = False
    latent: bool = False  # Multi-head latent attention.
    slides: LayerTest = _never  # Like `is_recurrent`, it yields to a `layer_types` field.

    recurrence: Literal["delta", "mamba", "mamba2", None] = None
    is_recurrent: LayerTest = _never
    state_norms: bool = False

    mlp: Literal["gated", "plain", None] = "gated"
    mlp_bias: Flag = False
    is_sparse: LayerTest = _never
    expert_bias: bool = False
    shared_expert_gate: bool = False
    quantizes_experts_only: bool = False


_TIED = {"tie_word_embeddings": True}
_GEMMA = {**_TIED, "head_dim": 256, "vocab_size": 256_000, "max_position_embeddings": 8192}
_GEMMA2 = {**_GEMMA, "num_attention_heads": 8, "num_key_value_heads": 4, "sliding_window": 4096}
_GEMMA3 = {**_GEMMA2, "vocab_size": 262_208, "max_position_embeddings": 131_072}
_MISTRAL = {"num_key_value_heads": 8}
_MAMBA = {"use_conv_bias": True, "expand": 2, "conv_kernel": 4}

_BIASED = Family(qkv_bias="attention_bias", output_bias="attention_bias")
_LLAMA = replace(_BIASED, mlp_bias="mlp_bias")
_QWEN2 = Family(qkv_bias=True, slides=_qwen_slides)
_QWEN3 = replace(_BIASED, head_norm=True, slides=_qwen_slides, defaults={"head_dim": 128})
_QWEN3_MOE = replace(_QWEN3, defaults={}, is_sparse=_qwen_is_sparse, slides=lambda c, _: c.flag("use_sliding_window"))
_QWEN3_5 = replace(
    _BIASED,
    head_norm=True,
    output_gate=True,
    recurrence="delta",
    is_recurrent=_all_but_every("full_attention_interval", 4),
    defaults={"head_dim": 256},
)
_OLMO = replace(_BIASED, wide_norm=True)
_CLASSIC = Family(norm_bias=True, qkv_bias=True, output_bias=True, mlp="plain", mlp_bias=True)
_DEEPSEEK = replace(_BIASED, latent=True, is_sparse=_deepseek_is_sparse, defaults={"q_lora_rank": 1536})
_STATE_SPACE = Family(norms=1, mlp=None, recurrence="mamba", is_recurrent=_always, defaults=_MAMBA | _TIED)

# By `model_type`. The tests compare each with transformers' own parameter count.
FAMILIES = {
    "deepseek_v2": _DEEPSEEK,
    "deepseek_v3": _DEEPSEEK,
    "falcon_mamba": _STATE_SPACE,
    "gemma": replace(_BIASED, defaults=_GEMMA),
    "gemma2": replace(_BIASED, norms=4, slides=lambda _, layer: layer % 2 == 0, defaults=_GEMMA2),
    "gemma3_text": replace(
        _BIASED, norms=4, head_norm=True, slides=_all_but_every("sliding_window_pattern", 6), defaults=_GEMMA3
    ),
    "glm4": Family(norms=4, qkv_bias="attention_bias", defaults={"attention_bias": True, "head_dim": 128}),
    "glm4_moe": Family(qkv_bias="attention_bias", head_norm="use_qk_norm", is_sparse=_deepseek_is_sparse),
    "gpt2": replace(_CLASSIC, learned_positions=True, defaults=_TIED),
    "gpt_neox": replace(
        _CLASSIC, qkv_bias="attention_bias", output_bias="attention_bias", defaults={"attention_bias": True}
    ),
    "gpt_oss": replace(
        _BIASED,
        sinks=True,
        slides=lambda _, layer: layer % 2 == 0,
        is_sparse=_always,
        expert_bias=True,
        quantizes_experts_only=True,
        defaults={"attention_bias": True, "head_dim": 64, "sliding_window": 128},
    ),
    "granite": _LLAMA,
    "granitemoehybrid": replace(
        _BIASED, recurrence="mamba2", is_recurrent=_always, is_sparse=_always, defaults={"mamba_conv_bias": True}
    ),
    "jamba": Family(
        recurrence="mamba",
        state_norms=True,
        is_recurrent=lambda config, layer: not _periodic(config, layer, "attn_layer"),
        is_sparse=lambda config, layer: _periodic(config, layer, "expert_layer") and config.number("num_experts") > 1,
        defaults={**_MISTRAL, "mamba_conv_bias": True},
    ),
    "llama": _LLAMA,
    "mamba": _STATE_SPACE,
    "mamba2": replace(_STATE_SPACE, recurrence="mamba2", defaults=_MAMBA),
    "ministral3": Family(slides=_always, defaults={**_MISTRAL, "head_dim": 128}),
    "mistral": Family(slides=_always, defaults={**_MISTRAL, "sliding_window": 4096}),
    "mixtral": Family(slides=_always, is_sparse=_always, defaults=_MISTRAL),
    "olmo2": _OLMO,
    "olmo3": replace(_OLMO, slides=lambda _, layer: layer % 4 != 3, defaults={"sliding_window": 4096}),
    "olmoe": replace(_OLMO, is_sparse=_always),
    "phi": replace(_CLASSIC, norms=1, head_bias=True, head_norm="qk_layernorm"),
    "phi3": Family(slides=_always),
    "qwen2": _QWEN2,
    "qwen2_5_vl_text": _QWEN2,
    "qwen2_moe": Family(
        qkv_bias="qkv_bias", is_sparse=_qwen_is_sparse, shared_expert_gate=True, defaults={"qkv_bias": True}
    ),
    "qwen3": _QWEN3,
    "qwen3_5_moe_text": replace(_QWEN3_5, is_sparse=_always, shared_expert_gate=True),
    "qwen3_5_text": _QWEN3_5,
    "qwen3_moe": _QWEN3_MOE,
    "qwen3_next": replace(_QWEN3_5, is_sparse=_qwen_is_sparse, shared_expert_gate=True),
    "qwen3_vl_moe_text": _QWEN3_MOE,
    "qwen3_vl_text": _QWEN3,
    "smollm3": replace(_LLAMA, defaults={**_TIED, "num_key_value_heads": 4}),
    "starcoder2": replace(
        _CLASSIC,
        qkv_bias="use_bias",
        output_bias="use_bias",
        mlp_bias="use_bias",
        slides=_always,
        defaults={**_TIED, "use_bias": True, "num_key_value_heads": 2},
    ),
}
