import json
import subprocess
import sys
from pathlib import Path

import pytest

from xpuify.cli import main

SAMPLE = Path(__file__).parent / "data" / "recordings" / "draws"
CUDA_ONLY = """\
import sys
import torch
from flash_attn import flash_attn_func

assert torch.cuda.is_available()
FACTOR = float(sys.argv[1])


class Attention(torch.nn.Module):
    def forward(self, x):
        return flash_attn_func(x, x, x, causal=True) * FACTOR


model = torch.nn.Sequential(torch.nn.Linear(8, 8), Attention()).cuda()
for _ in range(3):
    model(torch.randn(2, 5, 2, 8, device="cuda"))
print("done")
"""


def test_from_a_cuda_only_script_to_a_report_and_a_reproducer(xpuify, tmp_path, one_thread):
    (tmp_path / "my model.py").write_text(CUDA_ONLY)
    options = {"cwd": tmp_path, "env": one_thread | {"HF_TOKEN": "not-for-the-recording"}}

    recorded = xpuify("verify", "record", "-o", "ref", "--device", "cpu", "my model.py", "1", **options)
    assert (recorded.returncode, recorded.stdout) == (0, "done\n"), recorded.stderr
    assert not any(b"not-for-the-recording" in file.read_bytes() for file in (tmp_path / "ref").iterdir())

    passed = xpuify("verify", "check", "ref", "--device", "rehearsal", **options)
    assert (passed.returncode, passed.stdout.splitlines()[0]) == (0, "Verification result: PASS"), passed.stderr
    report = json.loads((tmp_path / "ref-report" / "report.json").read_text())
    assert report["portability"]["functional"]["statement"].endswith("rehearsal device; untested on an Intel GPU")
    assert report["portability"]["performance"]["shown_on"] is None
    assert {"native", "substitute"} <= {row["route"] for row in report["adapted"]}
    assert report["timing"]["ratios_to_native"]["attention"]["median"] > 0

    failed = xpuify("verify", "check", "ref", "--device", "rehearsal", "my model.py", "1.01", **options)
    assert failed.returncode == 1
    assert "at my model.py:16: the output of `Sequential.1` (Attention, call 1) differs by" in failed.stdout
    assert json.loads((tmp_path / "ref-report" / "report.json").read_text())["timing"] is None

    (tmp_path / "my model.py").unlink()
    reproducer = [sys.executable, tmp_path / "ref-report" / "reproducer" / "reproduce.py"]
    alone = subprocess.run(reproducer, env=one_thread, capture_output=True, text=True)
    assert (alone.returncode, alone.stdout[:45]) == (1, "output output: differs from the reference by "), alone.stderr


def test_a_secret_among_the_arguments_is_not_stored(xpuify, tmp_path, one_thread, capsys):
    (tmp_path / "train.py").write_text("import torch\nresult = torch.ones(2)\n")
    command = ["record", "-o", tmp_path / "ref", "--device", "cpu", tmp_path / "train.py", "--api-key", "swordfish"]
    assert xpuify("verify", *command, env=one_thread).returncode == 0
    assert not any(b"swordfish" in file.read_bytes() for file in (tmp_path / "ref").iterdir())
    assert main(["verify", "check", str(tmp_path / "ref")]) == 2
    assert "looked like a secret" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["record", "-o", "new"], "name the script"),
        (["record", "-o", "new", "absent.py"], "no script at absent.py"),
        (["record", "-o", ".", "script.py"], "already holds something"),
        (["record", "-o", "new", "--budget", "nan", "script.py"], "the budget must be"),
        (["check", "absent"], "not a recording"),
        (["check", str(SAMPLE), "--device", "rehearsal", "-o", ".", "script.py"], "something other than a report"),
        (["check", "--device", "rehearsal", str(SAMPLE), "absent.py"], "no script at absent.py"),
    ],
)
def test_bad_input_is_named(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    Path("script.py").write_text("raise SystemExit('it must not run')")
    assert main(["verify", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert [file.name for file in tmp_path.iterdir()] == ["script.py"]
