"""Tunes the convolution's tiles in Triton's interpreter, with made-up times: FOLDER"""

import sys
from pathlib import Path
from types import SimpleNamespace

import torch

from xpuify import tunings
from xpuify.ops import profile, tuned
from xpuify.ops.causal_conv1d import CAUSAL_CONV1D, Conv, causal_conv1d
from xpuify.ops.kernels import tiles
from xpuify.ops.kernels.launching import Launch
from xpuify.tune import operations, worker
from xpuify.tune.operations import measuring

CAUSAL_CONV1D.implementations = [each._replace(devices=lambda device: True) for each in CAUSAL_CONV1D.implementations]
conv = Conv(torch.randn(1, 3, 9), torch.randn(3, 4))
profile.FOLDER = sys.argv[1]
expected = causal_conv1d(conv)
profile.FOLDER = None
(calls,) = operations.read(Path(sys.argv[1]), SimpleNamespace(call=lambda job: job.args[0]))


def timer(*_):
    choice = tuned.table.tiles(conv)
    return lambda: 0.5 if "conv_forward.steps=16" in choice else 1.0


measuring.timer = timer
finding = worker.tune(calls, "", 600, {}, lambda choice: None)
print(finding.constants, finding.outcome.winner, finding.outcome.rejected, sep="\n")
print(sorted({word.partition(".")[0] for choice in finding.outcome.ratios for word in choice.split() if "." in word}))

tunings.update([finding.tuning])
tuned.table, Launch.witnessed = tuned.Table(tunings.load()), []
torch.testing.assert_close(causal_conv1d(conv), expected)
print(Launch.witnessed[0].constants["STEPS"], tiles.of(conv.x.device).conv_forward.steps)
