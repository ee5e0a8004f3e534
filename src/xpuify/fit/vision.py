"""The image encoders of vision-language models. Each function counts one's parameters, with its projector's."""

from collections.abc import Callable

from xpuify.fit.config import Config


def _linear(inputs: int, outputs: int) -> int:
    return (inputs + 1) * outputs


def _encoder_layer(hidden: int, width: int) -> int:
    return 4 * _linear(hidden, hidden) + _linear(hidden, width) + _linear(width, hidden) + 4 * hidden


def _patch(vision: Config) -> int:
    channels = vision.number("num_channels", "in_channels", "in_chans", default=3)
    return channels * vision.number("temporal_patch_size", default=1) * vision.number("patch_size") ** 2


def _siglip(config: Config, text_size: int) -> int:
    vision = config.section("vision_config").with_defaults(vision_use_head=True)
    hidden = vision.number("hidden_size")
    layer = _encoder_layer(hidden, vision.number("intermediate_size"))
    positions = (vision.number("image_size") // vision.number("patch_size")) ** 2
    pooling = (layer - hidden) * vision.flag("vision_use_head")
    encoder = _linear(_patch(vision), hidden) + (positions + 2) * hidden + vision.number("num_hidden_layers") * layer
    return encoder + pooling + hidden * (text_size + 1)


def _pixtral(config: Config, text_size: int) -> int:
    vision = config.section("vision_config")
    hidden = vision.number("hidden_size")
    layer = hidden * (4 * hidden + 3 * vision.number("intermediate_size") + 2)
    encoder = hidden * (_patch(vision) + 1) + vision.number("num_hidden_layers") * layer
    merger = hidden * (1 + hidden * config.number("spatial_merge_size", default=2) ** 2)
    return encoder + merger + text_size * (hidden + text_size + 2 * config.flag("multimodal_projector_bias"))


def _qwen_merger(vision: Config) -> tuple[int, int]:
    """Its input's width, and its parameters but for the norm."""
    merged = vision.number("hidden_size") * vision.number("spatial_merge_size", default=2) ** 2
    return merged, _linear(merged, merged) + _linear(merged, vision.number("out_hidden_size"))


def _qwen2_5(config: Config, text_size: int) -> int:
    vision = config.section("vision_config").with_defaults(depth=32, patch_size=14, temporal_patch_size=2)
    hidden, width = vision.number("hidden_size"), vision.number("intermediate_size")
    layer = 4 * _linear(hidden, hidden) + 2 * _linear(hidden, width) + _linear(width, hidden) + 2 * hidden
    return hidden * (_patch(vision) + 1) + vision.number("depth") * layer + _qwen_merger(vision)[1]


def _qwen3(config: Config, text_size: int) -> int:
    vision = config.section("vision_config")
    hidden = vision.number("hidden_size")
    layers = vision.number("depth") * _encoder_layer(hidden, vision.number("intermediate_size"))
    embeddings = _linear(_patch(vision), hidden) + vision.number("num_position_embeddings") * hidden
    merged, merger = _qwen_merger(vision)
    deep_mergers = len(vision.entries("deepstack_visual_indexes")) * (merger + 2 * merged)
    return embeddings + layers + merger + 2 * hidden + deep_mergers


# By `model_type`: the type of its language model, unless it names one, and its encoder.
VISION_MODELS: dict[str, tuple[str, Callable[[Config, int], int]]] = {
    "gemma3": ("gemma3_text", _siglip),
    "mistral3": ("mistral", _pixtral),
    "qwen2_5_vl": ("qwen2_5_vl_text", _qwen2_5),
    "qwen3_5": ("qwen3_5_text", _qwen3),
    "qwen3_5_moe": ("qwen3_5_moe_text", _qwen3),
    "qwen3_vl": ("qwen3_vl_text", _qwen3),
    "qwen3_vl_moe": ("qwen3_vl_moe_text", _qwen3),
}
