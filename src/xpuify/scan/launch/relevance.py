"""The test that lets most files, and most strings, go unparsed."""

from functools import cache

import ahocorasick_rs

from xpuify.catalog.variables import variables
from xpuify.scan import providers

_WORDS = (
    *("cuda", "cudnn", "nvidia", "nccl", "nvcc", "nsys", "ncu ", "nvprof", "nvitop", "nvcr.io", "--nv", "gpu"),
    *("vllm", "sglang", "tensorrt", "trtexec", "trtllm", "tritonserver", "compute-sanitizer", "cuobjdump", "dcgm"),
    *("flash_attention_", "flashinfer", "tf32", "pytorch/pytorch", "rapidsai", "apex.", "a100", "h100", "v100"),
    *("/cu1", "-cu1", "+cu1", ":cu1", " install ", "uv add ", "poetry add ", "conda create", "mamba create"),
)


def _stem(glob: str) -> str:
    return max(glob.lower().split("*"), key=len)


def _all_words() -> tuple[str, ...]:
    stems = {_stem(name) for each in variables() for name in each.names}
    return (*_WORDS, *sorted(stem for stem in stems if not any(word in stem for word in _WORDS)))


WORDS = _all_words()


@cache
def _matcher() -> ahocorasick_rs.BytesAhoCorasick:
    return ahocorasick_rs.BytesAhoCorasick([word.encode() for word in (*WORDS, *providers.WORDS)])


def is_relevant(text: bytes) -> bool:
    """It looks a block at a time, so that a large file costs no copy of itself."""
    block, overlap = 1 << 16, 64
    blocks = (text[start : start + block + overlap].lower() for start in range(0, len(text), block))
    return any(_matcher().find_matches_as_indexes(each) for each in blocks)
