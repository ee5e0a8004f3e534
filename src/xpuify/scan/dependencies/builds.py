"""CUDA builds of packages that have an XPU build too: `+cu121` versions, and the indexes that serve them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.scan.facts import Hit
from xpuify.scan.parsing.words import Word
from xpuify.scan.rule import Rule
from xpuify.scan.source import Source

CUDA_BUILD = Rule(
    name="cuda-wheel",
    title="CUDA build of a package",
    area=Area.DEPENDENCY,
    risk=Risk.VERSION_SENSITIVE,
    tier=2,
    rung=1,
    route=Route.CONFIGURE,
    why="A CUDA build of torch has no XPU support: `torch.xpu.is_available()` is false in it.",
    fix="Install torch, torchvision and torchaudio of one release from `https://download.pytorch.org/whl/xpu`.",
    example="--index-url https://download.pytorch.org/whl/cu126\ntorch==2.8.0+cu126\n",
    example_path="requirements.txt",
)

XPU_INDEX = "https://download.pytorch.org/whl/xpu"
TOO_OLD = "XPU wheels begin with torch 2.6. Raise the pin, to 2.8 or later if you can, and use the XPU index."

_FIRST_XPU_WHEEL = {"torch": (2, 6), "torchvision": (0, 21), "torchaudio": (2, 6)}
_PIN = re.compile(rb"""^[^#\n]*?\b(?:py)?(torch(?:vision|audio)?)["' ]*(?:==|~=|<=?|=)[ "'=]*(\d+)\.(\d+)""", re.M)
_LOCAL_VERSION = re.compile(r"\+(cu\d+\w*|pt\d+cu\d+)")
_TORCH_INDEX = re.compile(r"https?://download\.pytorch\.org/whl/(?:nightly/|test/)?(cu(?:\d+|\$\{?\w+\}?))(\S*)")
_OTHER_INDEX = re.compile(
    r"https?://(?:(?:pypi(?:\.ngc)?\.nvidia\.com|developer\.download\.nvidia\.com/compute/redist)"
    r"|(?!download\.pytorch)[^\s\"']{0,200}?(?:[/+]|%2B)(?:cu\d{2,3}|jax_cuda_releases|onnxruntime-cuda)(?![a-z\d]))"
    r"[^\s\"']*"
)


def cuda_build(word: Word, name: str, version: Word) -> Hit | None:
    """A pin such as `torch==2.8.0+cu126`."""
    local = _LOCAL_VERSION.search(version.text)
    if not local or name not in _FIRST_XPU_WHEEL or version.text.startswith("@"):
        return None
    release = tuple(map(int, re.findall(r"\d+", version.text)[:2]))
    if release < _FIRST_XPU_WHEEL[name]:
        return Hit(word.start, word.end, CUDA_BUILD, name, note=TOO_OLD)
    if re.search(r"""==\s*["'](?:aarch64|arm64)""", word.text):
        return Hit(word.start, word.end, CUDA_BUILD, name, note="XPU wheels exist only for x86-64. Remove this one.")
    return Hit(word.start, word.end, CUDA_BUILD, name, Handling.PORT, (version.group(local, 1).becomes("xpu"),))


def wheel_addresses(source: Source, word: Word) -> Iterator[Hit]:
    """A word that is, or ends in, the address of an index or of a wheel."""
    if torch_index := _TORCH_INDEX.search(word.text):
        place, subject = word.group(torch_index), "download.pytorch.org"
        if torch_index[2] not in ("", "/", "}"):
            yield Hit(place.start, place.end, CUDA_BUILD, subject, note=f"Install it from `{XPU_INDEX}`.")
        elif pins_old_torch(source.text):
            yield Hit(place.start, place.end, CUDA_BUILD, subject, note=TOO_OLD)
        else:
            edit = word.group(torch_index, 1).becomes("xpu")
            yield Hit(place.start, place.end, CUDA_BUILD, subject, Handling.PORT, (edit,))
    elif other := _OTHER_INDEX.search(word.text):
        place, note = word.group(other), "It serves CUDA builds. Each package from it needs a route of its own."
        yield Hit(place.start, place.end, CUDA_BUILD, other[0].split("/")[2].rpartition("@")[2], note=note)


@lru_cache(maxsize=1)
def pins_old_torch(text: bytes) -> bool:
    """Whether the file holds torch to a release that the XPU index lacks."""
    pins = _PIN.findall(text)
    return any((int(major), int(minor)) < _FIRST_XPU_WHEEL[name.decode()] for name, major, minor in pins)
