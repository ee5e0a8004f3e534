"""Tile sizes, by kind of device. They change speed, and no result beyond rounding."""

from functools import cache
from typing import NamedTuple

import torch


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


@cache
def of(device: torch.device) -> Tiles:
    return HOPPER if device.type == "cuda" and torch.cuda.get_device_capability(device)[0] == 9 else INTEL
