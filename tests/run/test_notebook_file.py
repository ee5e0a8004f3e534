import json

import pytest

CELLS = [
    "!echo from the shell\nimport torch",
    "",
    "from __future__ import (\n    annotations,\n); import os\ndef later(x: Undefined): os",
    "%%time\nx = torch.ones(2).cuda()",
    "y = torch.zeros(1, device='cuda')\nprint(x.device, y.device, open('beside.txt').read())",
    "def fail():\n    raise KeyError('here')\nfail()",
    "print('not reached')",
]


def test_a_notebook_runs_in_its_folder_until_a_cell_raises(rehearse, project):
    cells = [{"cell_type": "code", "source": text.splitlines(keepends=True)} for text in CELLS]
    saved = json.dumps({"cells": [{"cell_type": "markdown", "source": "# Title"}, *cells]}, indent=1)
    root = project({"a/lesson.ipynb": saved.encode("utf-8-sig"), "a/beside.txt": "beside"})
    result = rehearse("a/lesson.ipynb", cwd=root)
    assert result.returncode == 1
    assert "from the shell" in result.stdout
    assert result.stdout.endswith("xpu:0 xpu:0 beside\n")
    line = next(number for number, text in enumerate(saved.split("\n"), 1) if "raise KeyError" in text)
    assert f"lesson.ipynb\", line {line}, in fail\n    raise KeyError('here')" in result.stderr


def test_a_broken_notebook_is_named(rehearse, project):
    result = rehearse(project({"a.ipynb": '{"cells": ['}) / "a.ipynb")
    assert (result.returncode, "invalid JSON at line 1" in result.stderr, "Traceback" in result.stderr) == (
        2,
        True,
        False,
    )


@pytest.mark.parametrize("device", ["'cuda'", "'xpu'"], ids=["redirected", "as it is"])
def test_a_cell_may_await(rehearse, project, device):
    texts = [
        f"import asyncio, torch\nx = await asyncio.sleep(0, torch.ones(1, device={device}))",
        "print(x.device)\n1 / 0",
    ]
    root = project({"a.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": text} for text in texts]})})
    result = rehearse(root / "a.ipynb")
    assert (result.returncode, result.stdout) == (1, "xpu:0\n"), result.stderr
    assert "ZeroDivisionError" in result.stderr and "base_events.py" not in result.stderr
