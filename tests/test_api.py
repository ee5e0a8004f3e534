import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from xpuify import api, report

ROOT = Path(__file__).parents[1]
RECORDINGS = ROOT / "tests/verify/data/recordings"
SCRIPT = "import torch\nx = torch.ones(1).cuda()\n"


def test_assessing_and_porting_give_what_the_commands_do(xpuify, project):
    root = project({"train.py": SCRIPT})
    assert api.render(api.assess(root), "json") == xpuify("assess", root, "--format", "json").stdout
    plan = api.plan(root, to="xpu")
    assert api.diff(plan).decode() == xpuify("port", root, "--to", "xpu").stdout != ""
    backup = api.write(plan)
    assert ((backup / "train.py").read_text(), api.plan(root).changes) == (SCRIPT, [])


def test_it_needs_no_torch():
    code = "import sys; from xpuify import api; api.assess('examples/demo'); api.plan('examples/demo'); print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True).stdout == "False\n"


def test_bad_input_raises_our_error(project):
    root = project({"train.py": SCRIPT})
    for call in (
        lambda: api.assess(root / "absent"),
        lambda: api.assess(root, evidence=root),
        lambda: api.plan(root, to="redirect"),
        lambda: api.render(api.assess(root), "pdf"),
    ):
        with pytest.raises(api.InputError):
            call()


def test_evidence_gives_each_blocker_its_own_calls(project):
    root = project({"train.py": "import flash_attn, cupy\n", "k.cu": "__global__ void k() {}\n"})
    blockers = {each.name: each.evidence for each in api.assess(root, evidence=RECORDINGS / "demo").blockers}
    assert (blockers["flash-attn"].calls, blockers["cupy"].calls) == ((), ())
    forward = blockers["cuda-extension"].calls[0]
    assert (forward.operation, forward.count, blockers["cupy"].device) == (
        "snake._C.forward",
        603,
        "NVIDIA H100 80GB HBM3",
    )
    assert [(each.shape, each.dtype) for each in forward.inputs] == [((4, 8, 1000), "float32"), ((8,), "float32")]
    assert forward.stored == ("snake._C.forward/before/input[0]", "snake._C.forward/before/input[1]")


def test_evidence_holds_the_reference_output(xpuify, project):
    script = """
import torch
from flash_attn import flash_attn_func
q = torch.linspace(0, 1, 4 * 2 * 64).view(1, 4, 2, 64).cuda().half()
for _ in range(3):
    out = flash_attn_func(q, q, q, causal=True)
flash_attn_func(q, q, q, causal=True, window_size=(2, 0))
open("range", "w").write(f"{out.min().item()} {out.max().item()}")
"""
    root = project({"train.py": script})
    assert xpuify("verify", "record", "-o", "../recording", "--device", "cpu", "train.py", cwd=root).returncode == 0
    document = json.loads(xpuify("assess", "--evidence", "../recording", "--format", "json", cwd=root).stdout)
    jsonschema.validate(document, json.loads((Path(report.__file__).parent / "assessment.schema.json").read_text()))
    call, windowed = document["blockers"][0]["evidence"]["calls"]
    assert (call["operation"], call["site"], call["count"]) == ("flash_attn.flash_attn_func", "train.py:6", 4)
    assert call["arguments"] == {"causal": True}
    assert windowed["arguments"] == {"causal": True, "window_size": "(2, 0)"}
    assert [call["outputs"][0]["least"], call["outputs"][0]["greatest"]] == [
        *map(float, (root / "range").read_text().split())
    ]
    assert "flash_attn.flash_attn_func/after/output" in call["stored"]


@pytest.mark.parametrize("format_name", ["md", "html"])
def test_reports_show_the_evidence(format_name):
    text = api.render(api.assess(ROOT / "examples/demo", evidence=RECORDINGS / "demo"), format_name)
    assert "snake._C.forward(float32[4, 8, 1000], float32[8]) → float32[4, 8, 1000] from -3.473 to 4.772" in text
