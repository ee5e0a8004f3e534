"""Tile sizes, by kind of device."""

from typing import NamedTuple

import torch


class ScanTile(NamedTuple):
    states: int  # Channels times states, per program.
    steps: int
    warps: int
    programs_per_processor: int  # How many fill one multiprocessor or Xe core.
    fewest_segments: int = 3  # Cutting time costs a second pass, which fewer segments do not repay.
    shortest_segment: int = 64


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


TILES = {
    "cuda": Tiles(
        ScanTile(256, 8, 1, 16),
        ScanTile(256, 8, 1, 8),
        ConvTile(128, 4, 4),
        ConvTile(128, 4, 4),
        ConvTile(256, 8, 4),
        ConvTile(256, 8, 4),
    ),
}


def of(device: torch.device) -> Tiles:
    return TILES["cuda"]


ATTENTION = {
    128: AttentionTiles(AttentionTile(128, 64, 4, 3), AttentionTile(128, 64, 4, 3), AttentionTile(64, 64, 4, 3)),
    256: AttentionTiles(AttentionTile(128, 64, 8, 3), AttentionTile(128, 64, 8, 3), AttentionTile(32, 128, 8, 3)),
}
MODEST = AttentionTiles(AttentionTile(32, 32, 4, 1), AttentionTile(32, 32, 4, 1), AttentionTile(32, 32, 4, 1))


def for_attention(device: torch.device, row_bytes: int, plain: bool) -> AttentionTiles:
    return next((v for k, v in ATTENTION.items() if row_bytes <= k and plain), MODEST)
