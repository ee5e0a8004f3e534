"""NVIDIA's packages for apt, dnf and conda."""

import re
from collections.abc import Iterator

from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.scan.dependencies import builds, declared
from xpuify.scan.facts import Edit, Fact, Hit
from xpuify.scan.parsing.words import Word
from xpuify.scan.rule import Rule

SYSTEM_PACKAGE = Rule(
    name="system-package",
    title="NVIDIA package from apt, dnf or conda",
    area=Area.DEPENDENCY,
    risk=Risk.SAFE,
    tier=2,
    rung=2,
    route=Route.CONFIGURE,
    why="It installs NVIDIA's driver, toolkit or libraries, none of which an Intel GPU can use.",
    fix="Remove it. XPU torch needs only `libze1` and `libze-intel-gpu1` from the system, and is installed with pip.",
    example="apt-get install -y git libnccl2\n",
    example_path="install.sh",
)

_NVIDIA = re.compile(
    r"""(?: cuda(?:toolkit)? | cudnn\d* | nccl | cutensor | cusparselt | nsight | tensorrt | datacenter-gpu-manager
          | nvidia | magma-cuda\d+ | (?:gcc-)?nvcc(?:_linux)? | nvidia-docker2 | python3-libnvinfer
          | lib(?: cudnn | nccl | cublas | cufft | curand | cusolver | cusparse(?:lt)? | cufile | cutensor | cudart
                 | cuda | npp | nvjpeg | nvinfer | nvonnxparsers | nvjitlink | nvshmem | nvidia)\d*
        )(?:-[\w.+$-]*)?(?![\w.])""",
    re.VERBOSE,
)
_CONDA = re.compile(r"(?:[\w./-]+::)?(?P<name>[\w.-]+)\s*(?P<version>.*)")
_CUDA_VARIANT = re.compile(r"cuda|cu1\d\d")
_TORCH_VARIANTS = ("pytorch-cuda", "pytorch-gpu")
_FROM_PIP = f"Install torch with pip, from `{builds.XPU_INDEX}`."


def is_needless(word: Word) -> bool:
    name = word.part(word.text.rfind("::") + 2) if "::" in word.text else word
    return bool(_NVIDIA.match(name.text)) or declared.is_superfluous(name)


def package(word: Word, removal: Edit | None) -> Iterator[Hit]:
    if name := _NVIDIA.match(word.text):
        handling, edits = (Handling.PORT, (removal,)) if removal else (Handling.MANUAL, ())
        yield Hit(word.start, word.end, SYSTEM_PACKAGE, name[0].rstrip("-$"), handling, edits)


def conda_package(word: Word, group: str, removal: Edit | None) -> Iterator[Fact]:
    if match := _CONDA.fullmatch(word.text):
        version = word.group(match, "version")
        yield from conda_dependency(word, match["name"], version, group, removal)


def conda_dependency(word: Word, name: str, version: Word, group: str, removal: Edit | None) -> Iterator[Fact]:
    is_torch = name in ("pytorch", "torchvision", "torchaudio")
    if name in _TORCH_VARIANTS or (is_torch and _CUDA_VARIANT.search(version.text)):
        yield Hit(word.start, word.end, builds.CUDA_BUILD, name, note=_FROM_PIP)
    elif _NVIDIA.fullmatch(name) and not name.startswith(("cuda-python", "nvidia-", "tensorrt")):
        handling, edits = (Handling.PORT, (removal,)) if removal else (Handling.MANUAL, ())
        yield Hit(word.start, word.end, SYSTEM_PACKAGE, name, handling, edits)
    else:
        yield from declared.dependency(word, name, version, group, removal)


def conda_channel(word: Word) -> Iterator[Hit]:
    if re.fullmatch(r"(?:https://conda\.anaconda\.org/)?(?:nvidia|rapidsai)(?:[/-].*)?", word.text):
        note = "The channel does no harm; the packages from it are listed by themselves."
        yield Hit(word.start, word.end, SYSTEM_PACKAGE, "conda channel", Handling.NONE, note=note)
