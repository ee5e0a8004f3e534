"""How many bytes a weight takes, and how a checkpoint says so."""

from xpuify.errors import InputError
from xpuify.fit.config import Config

UNQUANTIZED = "bf16"

# Below 8 bits these include the scales and zero points.
BYTES_PER_WEIGHT = {
    "fp32": 4,
    "bf16": 2,
    "fp16": 2,
    "fp8": 1,
    "int8": 1,
    "int4": 0.55,
    "mxfp4": 0.55,
    "nvfp4": 0.58,
    "int3": 0.42,
    "int2": 0.30,
}


def is_quantized(name: str) -> bool:
    return BYTES_PER_WEIGHT[name] < BYTES_PER_WEIGHT[UNQUANTIZED]


def of_checkpoint(config: Config) -> str:
    """An unquantized checkpoint is served in 16 bits, whatever it was saved in."""
    settings = config.section("quantization_config")
    if not settings.fields:
        settings = config.section("text_config").section("quantization_config")
    name = _named(settings) if settings.fields else UNQUANTIZED
    if name not in BYTES_PER_WEIGHT:
        method = settings.text("quant_method")
        raise InputError(f"the checkpoint's quantization ({method!r:.60}) is not known; name one with --quantization")
    return name


def _named(settings: Config) -> str:
    method = settings.text("quant_method").lower()
    if method in ("fp8", "fbgemm_fp8", "mxfp8"):
        return "fp8"
    if method in ("awq", "gptq", "auto-round"):
        return f"int{settings.number('bits', 'w_bit')}"
    if method == "bitsandbytes":
        return "int4" if settings.flag("load_in_4bit") else "int8"
    if method == "modelopt":
        return settings.text("quant_algo").lower()
    if method == "compressed-tensors":
        groups = settings.section("config_groups")
        names = {_compressed(groups.section(name).section("weights")) for name in groups.fields}
        return names.pop() if len(names) == 1 else ""
    return method


def _compressed(weights: Config) -> str:
    bits = weights.number("num_bits", default=0)
    if weights.text("type") != "float":
        return f"int{bits}"
    if bits == 4:
        return "nvfp4" if weights.number("group_size", default=0) == 16 else "mxfp4"
    return f"fp{bits}"
