import sys
from pathlib import Path

from xpuify.translate import runtime


def test_random_boxes_are_copied_and_filled_as_numpy_does(run, tmp_path):
    script = Path(__file__).with_name("data") / "random_boxes.py"
    done = run(sys.executable, script, runtime.library(), HYPOTHESIS_STORAGE_DIRECTORY=str(tmp_path))
    assert done.stdout == "agreed\n", done.stderr
