"""Shell scripts."""

from collections.abc import Iterable

from xpuify.scan.facts import Fact
from xpuify.scan.source import Source

FRAGMENT_WORDS = ("cuda", "nvidia", "nccl", "vllm", "sglang", "--gpus", "--nv", "nvcc", " install ")


def read(source: Source) -> Iterable[Fact]:
    return ()


def read_fragment(source: Source) -> Iterable[Fact]:
    return ()
