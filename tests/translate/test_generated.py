"""Random PTX snippets and kernels give the results that they gave on an NVIDIA GPU."""

import os
import runpy
from pathlib import Path

import pytest

DATA = Path(__file__).with_name("data")
program = runpy.run_path(str(DATA / "generate.py"))["program"]
# Each seed takes some 20 seconds. XPUIFY_ALL_KERNELS=1 runs them all.
RECORDINGS = sorted(DATA.glob("generated/*.out"))[:: 1 if os.environ.get("XPUIFY_ALL_KERNELS") else 2]


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: f"seed {path.stem}")
def test_agrees_with_cuda(cc, output_of, recording):
    built = cc("-w", "random.cu", files={"random.cu": program(int(recording.stem))})
    assert output_of(built).splitlines() == recording.read_text().splitlines()
