SUITE = """\
import torch

def test_in_order():
    assert torch.ones(2, device="xpu").sum().item() == 2

def test_out_of_order():
    values = torch.ones(2, device="xpu")
    with torch.xpu.Stream():
        assert values.sum().item() == 2

def test_on_the_cpu():
    torch.linalg.qr(torch.eye(2, device="xpu"))
"""


def test_faults_fail_their_tests(run_pytest, project):
    root = project({"test_it.py": SUITE, "conftest.py": "import torch\nassert torch.xpu.is_available()\n"})
    output = run_pytest("--xpuify=rehearsal", "--xpuify-strict", cwd=root).stdout
    assert "rehearsing 1 x Intel Arc Pro B70 on the CPU" in output
    assert "2 failed, 1 passed" in output
    assert f"{root}/test_it.py:9: aten::sum reads" in output
    assert f"({root}/test_it.py:7)" in output
    assert f"1 x {root}/test_it.py:12: aten::linalg_qr runs on the CPU" in output


def test_unasked_it_leaves_torch_alone(run_pytest, project):
    root = project({"test_it.py": "import sys\ndef test_it():\n    assert 'torch' not in sys.modules\n"})
    assert run_pytest(cwd=root).returncode == 0


def test_an_unknown_card_is_a_usage_error(run_pytest, tmp_path):
    result = run_pytest("--xpuify=rehearsal", "--xpuify-gpu=h100", cwd=tmp_path)
    assert "unknown GPU 'h100'; choose one of a770" in result.stderr
    assert "Traceback" not in result.stderr
