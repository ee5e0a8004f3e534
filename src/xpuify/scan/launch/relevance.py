"""The test that lets most files, and most strings, go unparsed."""

from collections.abc import Iterator
from functools import cache

import ahocorasick_rs

from xpuify.catalog.variables import variables
from xpuify.scan import providers

_COMMAND_WORDS = (
    *("cuda", "cudnn", "nvidia", "nccl", "nvcc", "nsys", "ncu ", "nvprof", "nvitop", "nvcr.io", "--nv", "--gpus"),
    *("vllm", "sglang", "tensorrt", "trtexec", "trtllm", "tritonserver", "compute-sanitizer", "cuobjdump", "dcgm"),
    *("#sbatch", "#pbs", "#bsub", "--gres", "/cu1", "+cu1", "pip install", "pip3 install", "conda install"),
)
_SETTING_WORDS = (
    *("gpu", "flash_att", "xformers", "transformer_engine", "tf32", "apex.", "pytorch/pytorch", "rapidsai", "cu1"),
    *(":cu$", "-cu$", "/cu$"),
    *("a100", "h100", "v100", " install ", "uv add ", "poetry add ", "conda create", "mamba create", "git clone"),
)


def _variable_stems() -> list[str]:
    stems = {max(name.lower().split("*"), key=len) for each in variables() for name in each.names}
    return sorted(stem for stem in stems if not any(word in stem for word in _COMMAND_WORDS))


COMMAND_WORDS = (*_COMMAND_WORDS, *_variable_stems())


@cache
def _matcher() -> ahocorasick_rs.BytesAhoCorasick:
    return ahocorasick_rs.BytesAhoCorasick(
        [word.encode() for word in (*COMMAND_WORDS, *_SETTING_WORDS, *providers.WORDS)]
    )


def is_relevant(text: bytes) -> bool:
    return any(_matcher().find_matches_as_indexes(each) for each in lowered_blocks(text))


def lowered_blocks(text: bytes) -> Iterator[bytes]:
    """They overlap by more than a word. Looking a block at a time, a large file costs no copy of itself."""
    block, overlap = 1 << 16, 64
    return (text[start : start + block + overlap].lower() for start in range(0, len(text), block))
