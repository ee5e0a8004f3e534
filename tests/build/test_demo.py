import re
import subprocess
import sys
from pathlib import Path

DEMO = Path(__file__).parents[2] / "examples/demo"


def test_the_demo_builds_trains_and_knows_its_torch(xpuify, unpacked, tmp_path):
    before = sorted(DEMO.rglob("*"))
    build = xpuify("build", DEMO, "-o", tmp_path)
    environment = unpacked(build)
    assert "runs the project's own build code" in build.stderr
    assert sorted(DEMO.rglob("*")) == before

    done = xpuify("run", "--device", "rehearsal", DEMO / "train.py", env=environment)
    assert "The kernel matches plain PyTorch" in done.stdout, done.stderr
    first, *_, last = map(float, re.findall(r"loss (\S+)", done.stdout))
    assert last < first / 10

    other_torch = "import torch; torch.__version__ = '2.1.0'; import snake"
    done = subprocess.run([sys.executable, "-c", other_torch], env=environment, capture_output=True, text=True)
    assert re.search(r"snake was built for torch \S+, and this is torch 2.1.0; build it again", done.stderr)
