"""A model's shape, worked out from its configuration alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from xpuify.errors import InputError
from xpuify.fit import blocks
from xpuify.fit.blocks import Block
from xpuify.fit.config import Config
from xpuify.fit.families import FAMILIES, Family
from xpuify.fit.vision import VISION_MODELS

ARCHITECTURES = sorted({*FAMILIES, *VISION_MODELS})

_RECURRENT_LAYERS = ("linear_attention", "mamba")
_ATTENTION_LAYERS = ("full_attention", "sliding_attention", "attention")


@dataclass(frozen=True)
class Model:
    architecture: str
    blocks: list[Block]
    hidden_size: int
    longest_context: int | None  # That its configuration declares.
    quantizes_experts_only: bool
    has_vision: bool = False

    @property
    def parameters(self) -> int:
        return sum(block.matrices + block.experts + block.plain for block in self.blocks)

    @property
    def active_parameters(self) -> int:
        return self.parameters - sum(block.idle for block in self.blocks)


def describe(config: Config) -> Model:
    architecture = config.text("model_type")
    if architecture not in VISION_MODELS:
        return _language_model(architecture, config)

    text_type, count_encoder = VISION_MODELS[architecture]
    text = config.section("text_config")
    tying = {name: value for name, value in config.fields.items() if name == "tie_word_embeddings"}
    fields = text.fields or config.fields  # Older files keep the language model's fields at the top.
    model = _language_model(text.text("model_type") or text_type, Config(fields | tying))
    encoder = Block(plain=count_encoder(config, model.hidden_size))
    return replace(model, architecture=architecture, blocks=[*model.blocks, encoder], has_vision=True)


def _language_model(architecture: str, config: Config) -> Model:
    if architecture not in FAMILIES:
        cause = (
            f"the architecture {architecture!r:.60} is not known" if architecture else "config.json has no model_type"
        )
        raise InputError(f"{cause}, and a guess could be far off; fit knows {', '.join(ARCHITECTURES)}")
    family = FAMILIES[architecture]
    config = config.with_defaults(**family.defaults)
    return Model(
        architecture,
        [_embeddings(config, family), *_layers(config, family)],
        blocks.hidden_size(config),
        config.number("max_position_embeddings", "n_positions", default=0) or None,
        family.quantizes_experts_only,
    )


def _embeddings(config: Config, family: Family) -> Block:
    """With the head and the last norm."""
    vocabulary = config.number("vocab_size")
    rows = vocabulary * (1 if config.flag("tie_word_embeddings") else 2) + 1 + family.norm_bias
    if family.learned_positions:
        rows += config.number("n_positions")
    return Block(plain=rows * blocks.hidden_size(config) + vocabulary * family.head_bias)


def _layers(config: Config, family: Family) -> Iterator[Block]:
    layers, kinds = config.layers("num_hidden_layers", "n_layer"), config.entries("layer_types")
    if kinds and len(kinds) != len(layers):
        raise InputError(f"config.json has {len(kinds)} layer_types for {len(layers)} layers; correct one of them")
    for layer in layers:
        yield Block(plain=family.norms * (1 + family.norm_bias) * blocks.hidden_size(config))
        yield _mixer(config, family, kinds[layer] if kinds else _kind(config, family, layer))
        if family.mlp:
            yield (blocks.sparse_mlp if family.is_sparse(config, layer) else blocks.dense_mlp)(config, family)


def _kind(config: Config, family: Family, layer: int) -> str:
    if family.is_recurrent(config, layer):
        return "linear_attention"
    return "sliding_attention" if family.slides(config, layer) else "full_attention"


def _mixer(config: Config, family: Family, kind: object) -> Block:
    if family.recurrence and kind in _RECURRENT_LAYERS:
        return blocks.RECURRENCES[family.recurrence](config, family)
    if kind not in _ATTENTION_LAYERS:
        raise InputError(f"layers of type {kind!r:.60} are not known for this architecture; check layer_types")
    if family.latent:
        return blocks.latent_attention(config, family)
    return blocks.attention(config, family, slides=kind == "sliding_attention")
