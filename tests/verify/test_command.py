import json
import subprocess
import sys
from pathlib import Path

import pytest

from xpuify.cli import main
from xpuify.verify import folders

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
        (["record", "-o", "new", "--steps", "0", "script.py"], "must be 1 or more"),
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


def test_help_needs_no_extra():
    start = (
        "import sys; sys.modules.update(numpy=None, safetensors=None); from xpuify.cli import main; sys.exit(main())"
    )
    helped, refused = (
        subprocess.run([sys.executable, "-c", start, "verify", *words], capture_output=True, text=True)
        for words in (["record", "--help"], ["check", "reference"])
    )
    assert (helped.returncode, f"(default: {folders.DEFAULT_BUDGET_MIB})" in helped.stdout) == (0, True)
    assert (refused.returncode, "pip install 'xpuify[verify]'" in refused.stderr) == (1, True)


GRAPHED = """\
import torch

model, x, graph = torch.nn.Linear(8, 2).cuda(), torch.ones(4, 8, device="cuda"), torch.cuda.CUDAGraph()
with torch.no_grad():
    for _ in range(3):
        model(x)
    with torch.cuda.graph(graph):
        y = model(x)
graph.replay()
"""
PLAIN = "import torch\nmodel = torch.nn.Identity()\nfor _ in range({calls}):\n    model(1)\n"


def test_a_script_that_captures_a_graph_is_timed_beside_a_native_one(xpuify, project, one_thread):
    root = project({"graphed.py": GRAPHED, "plain.py": PLAIN.format(calls=4), "once.py": PLAIN.format(calls=1)})
    options = {"cwd": root, "env": one_thread}
    assert xpuify("verify", "record", "-o", "ref", "--device", "rehearsal", "graphed.py", **options).returncode == 0

    timed = xpuify("verify", "check", "ref", "--device", "rehearsal", "--native", "plain.py", **options)
    assert timed.returncode == 0, timed.stdout + timed.stderr
    ratio = json.loads((root / "ref-report/report.json").read_text())["timing"]["ratios_to_native"]["the whole program"]
    assert (ratio["count"], 0 < ratio["low"] <= ratio["median"] <= ratio["high"]) == (2 * 3, True)

    untimed = xpuify("verify", "check", "ref", "--device", "rehearsal", "--native", "once.py", **options)
    assert (untimed.returncode, "`--native` gave no ratio" in untimed.stdout) == (0, True)


def test_a_killed_command_leaves_no_script_running_and_no_file(tmp_path, one_thread):
    (tmp_path / "long.py").write_text("import time\nprint('started', flush=True)\ntime.sleep(600)\n")
    command = [sys.executable, "-m", "xpuify", "verify", "record", "-o", "ref", "--device", "cpu", "long.py"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, env=one_thread | {"TMPDIR": str(tmp_path)}, **pipes) as process:
        assert process.stdout.readline() == b"started\n"
        process.kill()
        assert process.communicate(timeout=120) == (b"", b"")  # The pipes close when the last process has ended.
    assert [file.name for file in tmp_path.iterdir()] == ["long.py"]


def test_a_full_temporary_folder_is_named(xpuify, tmp_path, one_thread):
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    (tmp_path / "train.py").write_text(f"import torch\nresult = torch.ones(2)\n{limit}")
    done = xpuify("verify", "record", "-o", "ref", "--device", "cpu", "train.py", cwd=tmp_path, env=one_thread)
    assert (done.returncode, done.stderr.count("\n"), "TMPDIR" in done.stderr) == (1, 1, True), done.stderr


def test_an_endless_notebook_that_imports_its_neighbour(xpuify, project, one_thread):
    source = (
        "import torch\nfrom parts import model\nwhile True:\n    model(torch.randn(2, 4, device=model[0].bias.device))"
    )
    cell = {"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": None}
    notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    parts = "import torch\nmodel = torch.nn.Sequential(torch.nn.Linear(4, 4)).to('cuda' if torch.cuda.is_available() else 'cpu')"
    options = {"cwd": project({"work/serve.ipynb": notebook, "work/parts.py": parts}), "env": one_thread}

    recorded = xpuify("verify", "record", "-o", "ref", "--device", "cpu", "--steps", 3, "work/serve.ipynb", **options)
    assert (recorded.returncode, "stopped after call 3 of its models" in recorded.stderr) == (0, True), recorded.stderr
    checked = xpuify("verify", "check", "ref", "--device", "rehearsal", **options)
    assert (checked.returncode, "12 tensors" in checked.stdout) == (0, True), checked.stdout + checked.stderr
