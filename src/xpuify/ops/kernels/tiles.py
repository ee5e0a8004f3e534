"""Tile sizes, by kind of device. They change speed, and no result beyond rounding."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import torch

from xpuify.ops import tuned


class ScanTile(NamedTuple):
    states: int  # Channels times states, per program.
    steps: int
    warps: int
    programs_per_processor: int  # How many fill one multiprocessor or Xe core.
    fewest_segments: int  # Cutting time costs a second pass, which fewer segments do not repay.
    shortest_segment: int = 32


class ConvTile(NamedTuple):
    strips: int  # Per program. A strip is a run of steps in one channel.
    steps: int  # Per strip, where the layout leaves the choice free.
    warps: int


class AttentionTile(NamedTuple):
    queries: int
    keys: int
    warps: int
    stages: int


class AttentionTiles(NamedTuple):
    forward: AttentionTile
    backward_queries: AttentionTile
    backward_keys: AttentionTile


class Tiles(NamedTuple):
    scan_forward: ScanTile
    scan_backward: ScanTile
    conv_forward: ConvTile
    conv_backward: ConvTile
    conv_forward_channels_last: ConvTile
    conv_backward_channels_last: ConvTile
    attention_64: AttentionTiles  # For 16-bit heads of up to this size, with no bias.
    attention_128: AttentionTiles
    attention_other: AttentionTiles = AttentionTiles(*[AttentionTile(32, 32, 4, 1)] * 3)


# The fastest of a sweep on an H100.
HOPPER = Tiles(
    scan_forward=ScanTile(128, 16, 1, programs_per_processor=16, fewest_segments=4, shortest_segment=128),
    scan_backward=ScanTile(128, 8, 1, programs_per_processor=32, fewest_segments=2),
    conv_forward=ConvTile(256, 4, 4),
    conv_backward=ConvTile(128, 4, 4),
    conv_forward_channels_last=ConvTile(256, 8, 2),
    conv_backward_channels_last=ConvTile(64, 16, 1),
    attention_64=AttentionTiles(AttentionTile(64, 64, 4, 3), AttentionTile(64, 64, 4, 3), AttentionTile(64, 64, 4, 3)),
    attention_128=AttentionTiles(
        AttentionTile(128, 64, 8, 3), AttentionTile(128, 64, 8, 3), AttentionTile(32, 128, 8, 3)
    ),
)

# Not timed. Smaller, since an Intel GPU has fewer registers per lane, and at most 128 KB of local memory.
INTEL = Tiles(
    scan_forward=ScanTile(128, 4, 1, programs_per_processor=32, fewest_segments=4),
    scan_backward=ScanTile(64, 4, 1, programs_per_processor=32, fewest_segments=2),
    conv_forward=ConvTile(128, 4, 4),
    conv_backward=ConvTile(128, 4, 4),
    conv_forward_channels_last=ConvTile(256, 8, 4),
    conv_backward_channels_last=ConvTile(256, 8, 4),
    attention_64=AttentionTiles(AttentionTile(128, 32, 8, 2), AttentionTile(64, 32, 8, 1), AttentionTile(32, 64, 8, 1)),
    attention_128=AttentionTiles(AttentionTile(64, 32, 8, 2), AttentionTile(64, 32, 8, 1), AttentionTile(32, 64, 8, 1)),
)


# What `xpuify tune` may try, by operation: the start of its tiles' names, and the least and most of each size. Beyond
# these the kernels are not right for every length.
_ATTENTION_RANGES = "attention", {"queries": (16, 256), "keys": (16, 256), "warps": (1, 32), "stages": (1, 4)}
_RANGES = {
    "attention": _ATTENTION_RANGES,
    "packed_attention": _ATTENTION_RANGES,
    "causal_conv1d": ("conv", {"strips": (32, 1024), "steps": (4, 32), "warps": (1, 16)}),
    "selective_scan": (
        "scan",
        {"states": (16, 512), "steps": (4, 16), "warps": (1, 8), "programs_per_processor": (4, 128)},
    ),
}
CONSTANTS = ("QUERIES", "KEYS", "CHANNELS", "ROWS", "STEPS", "num_warps", "num_stages")  # Of kernels, that tiles set.


def of(device: torch.device, arguments: tuple[Any, ...] | None = None) -> Tiles:
    if tuned.table.has_tiles and arguments and (choice := tuned.table.tiles(arguments)):
        return _changed(_default(device), choice)
    return _default(device)


def alternatives(device: torch.device, operation: str) -> dict[str, list[str]]:
    """For each size, by a name such as `conv_forward.warps`, its other values within a factor of four."""
    prefix, ranges = _RANGES.get(operation, ("", {}))
    found = {}
    for name, size in _sizes(of(device)):
        if name.startswith(prefix) and (limits := ranges.get(name.rpartition(".")[2])):
            values = range(1, 5) if name.endswith("stages") else (size * 2, size // 2, size * 4, size // 4)
            found[name] = ["", *(str(each) for each in values if limits[0] <= each <= limits[1] and each != size)]
    return found


def _sizes(tiles: Any, prefix: str = "") -> Iterator[tuple[str, int]]:
    for name, value in tiles._asdict().items():
        yield from _sizes(value, f"{prefix}{name}.") if isinstance(value, tuple) else [(prefix + name, value)]


@cache
def _changed(tiles: Tiles, choice: str) -> Tiles:
    sizes = dict(word.split("=") for word in choice.split())

    def rebuilt(tile: Any, name: str) -> Any:
        if not isinstance(tile, tuple):
            return int(sizes.get(name.removeprefix("."), tile))
        named: Any = tile
        return named._make(rebuilt(value, f"{name}.{field}") for field, value in named._asdict().items())

    return Tiles(*rebuilt(tiles, ""))


@cache
def _default(device: torch.device) -> Tiles:
    return HOPPER if device.type == "cuda" and torch.cuda.get_device_capability(device)[0] == 9 else INTEL
