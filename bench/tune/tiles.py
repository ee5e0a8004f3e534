"""Tunes the Triton substitutes on this machine's GPU, with the other vendor's tiles planted as the default."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import torch

from xpuify import tunings
from xpuify.ops import profile, tuned
from xpuify.ops.attention import Attention, attention
from xpuify.ops.causal_conv1d import Conv, causal_conv1d
from xpuify.ops.kernels import tiles
from xpuify.ops.selective_scan import Scan, selective_scan
from xpuify.tune import Result, operations, report, worker
from xpuify.tune.operations.measuring import timer
from xpuify.tune.search import race

SECONDS = 30  # Of search, for each.
DEVICE = torch.device(torch.accelerator.current_accelerator().type, 0)
OWN = tiles.of(DEVICE)
PLANTED = tiles.INTEL if OWN is tiles.HOPPER else tiles.HOPPER


def cases():
    draw = partial(torch.randn, device=DEVICE, dtype=torch.bfloat16)
    series, maps = draw(2, 8, 4096, 4096), draw(2, 8, 1, 16, 4096)
    decay = -torch.rand(4096, 16, device=DEVICE)
    return {
        "attention": partial(attention, Attention(*draw(3, 4, 4096, 16, 128), scale=0.09, left=1024, right=0)),
        "causal_conv1d": partial(causal_conv1d, Conv(series[0], draw(4096, 4), silu=True)),
        "selective_scan": partial(selective_scan, Scan(*series, decay, *maps, softplus=True)),
    }


def timer_with(call, sizes, stored):
    def prepared():
        tiles._default, tuned.table = lambda device: sizes, table

    table = tuned.Table(stored)
    prepared()
    call()
    timed = timer(call, DEVICE, repeats=20)
    return lambda: prepared() or timed()


def main(folder):
    calls, profile.FOLDER = cases(), folder
    for call in calls.values():
        call()
    profile.FOLDER = None
    for each in operations.read(Path(folder), worker.Worker(Path(folder))):
        tiles._default = lambda device: PLANTED
        finding = worker.tune(each, "", SECONDS, {}, lambda choice: None)
        print(*report.as_lines(Result([finding], 1, rehearsal=False)), sep="\n", file=sys.stderr)
        tunings.update([finding.tuning])
        setups = (PLANTED, []), (PLANTED, tunings.load()), (OWN, [])
        before, after, own = race([timer_with(calls[finding.tuning.name], *setup) for setup in setups])
        print(
            f"{finding.tuning.name}: {before * 1e3:.3f} ms planted, {before / after:.2f}x as fast once tuned, "
            f"which is {own / after:.2f}x the speed with this GPU's own tiles",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(name)
