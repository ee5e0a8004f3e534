"""Every architecture that fit accepts, against the model that transformers builds from the same configuration."""

import copy

import pytest
import torch
import transformers

from xpuify.fit.config import Config
from xpuify.fit.families import FAMILIES
from xpuify.fit.model import ARCHITECTURES, describe
from xpuify.fit.vision import VISION_MODELS

# These exist only inside a vision-language model, and are checked as part of it.
INNER = {"qwen2_5_vl_text", "qwen3_vl_text", "qwen3_vl_moe_text"}
SWITCHES = [
    *("tie_word_embeddings", "attention_bias", "mlp_bias", "qkv_bias", "use_bias", "use_conv_bias", "use_qk_norm"),
    *("qk_layernorm", "mamba_conv_bias", "mamba_proj_bias", "vision_use_head", "multimodal_projector_bias"),
]
LAYERS = 6  # Enough for every pattern of layers to show each of its kinds.


def settings(architecture, *, switched=False, **changes):
    """Its default configuration with fewer layers, as a config.json would hold it."""

    def shrink(fields):
        for name, value in list(fields.items()):
            if isinstance(value, dict) and name.endswith("_config"):
                shrink(value)
            elif name in ("num_hidden_layers", "n_layer", "depth"):
                fields[name] = LAYERS
            elif name in ("layer_types", "no_rope_layers"):
                del fields[name]
            elif name in SWITCHES and switched:
                fields[name] = not value
        return fields

    if architecture == "deepseek_v2":
        changes = {"num_experts_per_tok": 6, **({"mlp_bias": False} if switched else {}), **changes}
    return shrink(transformers.AutoConfig.for_model(architecture).to_dict()) | changes


def build(fields, device="meta"):
    config = transformers.AutoConfig.for_model(**copy.deepcopy(fields))
    auto = transformers.AutoModelForImageTextToText if "vision_config" in fields else transformers.AutoModelForCausalLM
    with torch.device(device):
        return auto.from_config(config)


def assert_same_count(fields):
    reference = build(fields)
    assert describe(Config(fields)).parameters == reference.num_parameters()
    assert describe(Config(reference.config.to_diff_dict())).parameters == reference.num_parameters()


@pytest.mark.parametrize("switched", [False, True], ids=["default", "switched"])
@pytest.mark.parametrize("architecture", sorted(set(ARCHITECTURES) - INNER))
def test_parameter_count_is_exact(architecture, switched):
    assert_same_count(settings(architecture, switched=switched))


@pytest.mark.parametrize(
    ("architecture", "changes"),
    [
        ("llama", {"num_key_value_heads": 8, "head_dim": 96}),
        ("olmo2", {"num_key_value_heads": 8}),
        ("gpt2", {"n_inner": 1000}),
        ("deepseek_v2", {"q_lora_rank": None, "first_k_dense_replace": 1}),
        ("qwen3_moe", {"decoder_sparse_step": 2, "mlp_only_layers": [3]}),
        ("qwen3_next", {"full_attention_interval": 2}),
        ("jamba", {"num_experts": 1, "num_experts_per_tok": 1, "mamba_dt_rank": "auto"}),
        ("granitemoehybrid", {"layer_types": ["mamba", "attention"] * 3, "num_local_experts": 0}),
    ],
)
def test_parameter_count_of_other_shapes_is_exact(architecture, changes):
    assert_same_count(settings(architecture, **changes))


def test_inner_models_are_reached_through_their_wrappers():
    assert {text_type for text_type, _ in VISION_MODELS.values()} >= INNER


@pytest.mark.parametrize("architecture", sorted(FAMILIES))
def test_defaults_are_those_of_transformers(architecture):
    theirs = transformers.AutoConfig.for_model(architecture)
    ours = Config({}).with_defaults(**FAMILIES[architecture].defaults)
    assert ours.fields == {name: getattr(theirs, name) for name in ours.fields}
    for name in SWITCHES:
        assert ours.flag(name) == bool(getattr(theirs, name, False)) or architecture in INNER, name


@pytest.mark.parametrize("architecture", ["gemma2", "gemma3_text", "gpt_oss", "olmo3", "qwen2", "qwen3", "qwen3_next"])
def test_kinds_of_layer_are_those_of_transformers(architecture):
    windows = {"use_sliding_window": True, "sliding_window": 512, "max_window_layers": 2}
    fields = settings(architecture, **windows)
    mixers = [block for block in describe(Config(fields)).blocks if block.heads]
    ours = ["linear" if block.state else "sliding" if block.window else "full" for block in mixers]
    assert [f"{kind}_attention" for kind in ours] == transformers.AutoConfig.for_model(**fields).layer_types


@pytest.mark.parametrize(
    ("architecture", "changes"),
    [
        ("llama", {"num_key_value_heads": 2, "head_dim": 24}),
        ("deepseek_v3", {"num_key_value_heads": 4, "first_k_dense_replace": LAYERS, "q_lora_rank": 16}),
    ],
)
def test_cache_is_as_large_as_the_one_that_transformers_fills(architecture, changes):
    small = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 4, "vocab_size": 10}
    fields, tokens = settings(architecture, **small, **changes), 5
    cache = build(fields, "cpu")(torch.zeros(1, tokens, dtype=torch.long), use_cache=True).past_key_values
    held = sum(layer.keys.numel() + layer.values.numel() for layer in cache.layers)
    assert sum(block.cache for block in describe(Config(fields)).blocks) * tokens == held
