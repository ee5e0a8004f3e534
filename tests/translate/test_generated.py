"""Random PTX snippets and kernels give the results that they gave on an NVIDIA GPU."""

import runpy
from pathlib import Path

import pytest

DATA = Path(__file__).with_name("data")
program = runpy.run_path(str(DATA / "generate.py"))["program"]
RECORDINGS = sorted(DATA.glob("generated/*.out"))


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: f"seed {path.stem}")
def test_agrees_with_cuda(cc, output_of, recording):
    built = cc("-w", "random.cu", files={"random.cu": program(int(recording.stem))})
    assert output_of(built).splitlines() == recording.read_text().splitlines()
