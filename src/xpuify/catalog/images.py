"""Container images that hold CUDA."""

from dataclasses import dataclass, field
from functools import cache

from xpuify.catalog import load
from xpuify.catalog.globs import matches


@dataclass(frozen=True)
class Image:
    names: list[str]
    advice: str
    tags: list[str] = field(default_factory=lambda: ["*"])
    plain_system: bool = False  # It is only a Linux distribution with CUDA on top.
    closed: bool = False  # What it offers exists only for NVIDIA.


@cache
def images() -> list[Image]:
    return [Image(**fields) for fields in load("images")["image"]]


def image(name: str, tag: str) -> Image | None:
    for each in images():
        if any(matches(name, glob) for glob in each.names) and any(matches(tag, glob) for glob in each.tags):
            return each
    return None


@cache
def drivers() -> dict[str, str]:
    """For each release of Ubuntu, the Dockerfile lines that install Intel's GPU driver."""
    return dict(load("images")["driver"])
