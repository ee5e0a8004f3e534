"""A name and its value, be they a variable, an option or an entry in a file of settings."""

import re
from collections.abc import Iterator

from xpuify.catalog.packages import Status, by_import
from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.scan import providers
from xpuify.scan.dependencies import builds
from xpuify.scan.facts import Fact, Hit
from xpuify.scan.launch import images, scheduler, serving, toolkit, variables
from xpuify.scan.parsing.words import Word
from xpuify.scan.rule import Rule
from xpuify.scan.source import Source

DEVICE = Rule(
    name="setting-device",
    title="CUDA device in a setting",
    area=Area.LAUNCH,
    risk=Risk.SAFE,
    tier=2,
    rung=1,
    route=Route.CONFIGURE,
    why="The program is told to use a `cuda` device, which does not exist there.",
    fix="Write `xpu`, once the program that reads the setting has been ported.",
    example="device: cuda:0\n",
    example_path="config.yaml",
)

BACKEND = Rule(
    name="setting-backend",
    title="NVIDIA back end in a setting",
    area=Area.LAUNCH,
    risk=Risk.RUNTIME,
    tier=2,
    rung=2,
    route=Route.CONFIGURE,
    why="It selects a library that runs only on NVIDIA GPUs.",
    fix="Select its counterpart: `xccl` for `nccl`, `sdpa` for FlashAttention, `MULTI_XPU` for `MULTI_GPU`.",
    example="distributed:\n  backend: nccl\n",
    example_path="config.yaml",
)

TUNING = Rule(
    name="setting-tuning",
    title="NVIDIA tuning in a setting",
    area=Area.LAUNCH,
    risk=Risk.RUNTIME,
    tier=2,
    rung=4,
    route=Route.CONFIGURE,
    why="cuDNN's and CUDA's switches do not reach XPU, and some trainers refuse TF32 without an Ampere GPU.",
    fix="Switch it off. On XPU, TF32 follows `torch.backends.mkldnn.allow_tf32`.",
    example="tf32: true\n",
    example_path="config.yaml",
)

_DEVICE_NAME = re.compile(r"(?:^|_)(?:devices?(?:_type|_map|_name|_str|_id|\d)?|dev|map_location|accelerator)$")
_CUDA = re.compile(r"(?<![\w/:])cuda(?![\w/.-])")
_DEVICES = re.compile(r"\[?(?:(?:cuda|cpu)(?::[\w${}]+)?[, ]*)+\]?")
_DEFAULT = re.compile(r"\$\{(?:\w+:?[-=]|oc\.env:\w+, ?)(.*)\}")
_DOTTED = re.compile(r"[a-z_]\w*(?:\.\w+)+")
_LIGHTNING = "If Lightning reads this, it needs a custom accelerator: it has none for XPU. Otherwise write `xpu`."
_ATTENTION = "Choose the program's setting for PyTorch's own attention (SDPA)."
_ONNX = "Use `OpenVINOExecutionProvider` from `onnxruntime-openvino`, with `device_type` set to `GPU`."


def read(source: Source, name: Word, value: Word | None) -> Iterator[Fact]:
    """`name` may be an environment variable."""
    yield from variables.assigned(name, value)
    yield from providers.in_text(source, name.start, name.end)
    if value:
        yield from serving.variable(name, value)
        yield from of_value(source, name.text, value)


def of_value(source: Source, name: str, value: Word) -> Iterator[Fact]:
    if default := _DEFAULT.fullmatch(value.text):
        value = value.group(default, 1)
    key = snake_case(name)
    yield from providers.in_text(source, value.start, value.end)
    if " " not in value.text and re.search("index|links|wheel|whl", key):
        yield from builds.wheel_addresses(source, value)
    if re.search(r"(?:^|_)(?:image|img|container|base|from)(?:_name|_uri|_id|_ref|_url)?$", key):
        yield from images.named(value)
    if key == "cuda_visible_devices" and name != key.upper():
        yield Hit(value.start, value.end, DEVICE, key, note="Whatever reads it must set `ZE_AFFINITY_MASK`.")
    if found := _device(key, value) or _backend(key, value) or _class(key, value) or _switch(key, value):
        yield found
    yield from scheduler.setting(key, value)
    yield from toolkit.setting(name, key, value)


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]+", "_", name).strip("_").lower()


def is_device(name: str) -> bool:
    return bool(_DEVICE_NAME.search(snake_case(name)))


def _device(key: str, value: Word) -> Hit | None:
    if key.endswith("accelerator") and value.text in ("cuda", "gpu"):
        return Hit(value.start, value.end, DEVICE, value.text, note=_LIGHTNING, risk=Risk.RUNTIME)
    if "cuda" not in value.text or not _DEVICES.fullmatch(value.text):
        return None
    if _DEVICE_NAME.search(key) or re.match(r"cuda:\d", value.text):
        edits = tuple(word.becomes("xpu") for word in value.find(_CUDA))
        return Hit(value.start, value.end, DEVICE, "cuda", Handling.PORT, edits)
    if key.endswith(("backend", "provider", "platform", "target", "runtime", "compute", "engine")):
        return Hit(
            value.start, value.end, BACKEND, "cuda", note="Whether `xpu` is a choice here depends on the program."
        )
    return None


def _backend(key: str, value: Word) -> Hit | None:
    def rewritten(word: Word, text: str) -> Hit:
        return Hit(value.start, value.end, BACKEND, value.text, Handling.PORT, (word.becomes(text),))

    if key.endswith(("backend", "backend_name")):
        if value.text in ("nccl", "NCCL"):
            return rewritten(value, "xccl" if value.text.islower() else "XCCL")
        if pair := next(value.find(r"\bcuda:nccl\b"), None):
            return rewritten(pair, "xpu:xccl")
    if key.endswith("torch_backend") and re.fullmatch(r"cu\d+", value.text):
        return rewritten(value, "xpu")
    if key == "distributed_type" and value.text == "MULTI_GPU":
        return rewritten(value, "MULTI_XPU")
    if re.search("attn|attention", key) and re.fullmatch(r"flash_attention_\d", value.text):
        return rewritten(value, "sdpa")
    if re.search("attn|attention", key) and value.text in ("fa2", "fa3", "flashinfer", "flash_attn", "xformers"):
        return Hit(value.start, value.end, BACKEND, value.text, note=_ATTENTION)
    if value.text in ("CUDAExecutionProvider", "TensorrtExecutionProvider"):
        return Hit(value.start, value.end, BACKEND, value.text, note=_ONNX)
    return None


def _class(key: str, value: Word) -> Hit | None:
    """A class that Hydra or a like tool will import."""
    if key not in ("target", "class_path", "class", "component", "cls") or not _DOTTED.fullmatch(value.text):
        return None
    if value.text.startswith("torch.cuda."):
        return Hit(value.start, value.end, BACKEND, value.text, note="Name its twin in `torch.amp` or `torch.xpu`.")
    package = by_import(value.text)
    if package and package.status is Status.CUDA_ONLY:
        return Hit(value.start, value.end, BACKEND, package.name, note=package.advice, route=package.route)
    return None


def _switch(key: str, value: Word) -> Hit | None:
    if value.text.lower() not in ("true", "yes", "on", "1"):
        return None
    if key == "tf32":
        return Hit(value.start, value.end, TUNING, key, note="transformers raises an error for it without CUDA.")
    if re.search(r"(?:allow|use|enable)_tf32$|(?:^|_)cudnn(?:_|$)|cuda_?graphs?$", key) and "disable" not in key:
        return Hit(value.start, value.end, TUNING, key, Handling.NONE)
    if re.fullmatch(r"(?:use_|enable_)?(?:flash_att(?:n|ention)(?:_?\d)?|xformers\w*)", key):
        return Hit(value.start, value.end, BACKEND, key, note=_ATTENTION)
    if key in ("cuda", "use_cuda"):
        return Hit(value.start, value.end, DEVICE, key, note="The program decides what this switch does: port that.")
    return None
