import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from xpuify.assess import assess
from xpuify.errors import XpuifyError
from xpuify.port import write as writing
from xpuify.port.edits import applied
from xpuify.port.plan import plan
from xpuify.scan.facts import Edit
from xpuify.scan.source import Style

SCRIPT = "import torch\n\n# café\nif torch.cuda.is_available():\n    print(torch.ones(1).cuda())"
PORTED = (
    'import torch\n\nACCELERATOR = "xpu" if str(torch.accelerator.current_accelerator()) == "xpu" else "cuda"\n\n'
    "# café\nif torch.get_device_module(ACCELERATOR).is_available():\n    print(torch.ones(1).to(ACCELERATOR))"
)
LAUNCH = {
    "Dockerfile": "FROM nvidia/cuda:12.4.1-runtime-ubuntu22.04\nCOPY run.sh /app/run.sh\n",
    "run.sh": "CUDA_VISIBLE_DEVICES=0 python train.py\n",
}


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file() and not {".git", ".xpuify"} & set(path.parts))
    return {str(path.relative_to(root)): (path.read_bytes(), path.stat().st_mode & 0o100) for path in files}


def git(root, *arguments, **options):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True, **options)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("latin-1"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
    ],
)
def test_a_file_is_saved_as_it_was(project, saved):
    root = project({"train.py": saved(SCRIPT)})
    (root / "train.py").chmod(0o750)
    writing.write(plan(root))
    assert (root / "train.py").read_bytes() == saved(PORTED)
    assert (root / "train.py").stat().st_mode & 0o777 == 0o750
    assert plan(root).changes == []


@pytest.mark.parametrize("folder", ["", "inner"])
def test_git_applies_the_diff_and_gets_what_write_gives(project, xpuify, tmp_path, folder):
    files = {'a "b" é.py': SCRIPT, "crlf.py": SCRIPT.replace("\n", "\r\n"), **LAUNCH}
    root = project({f"./{folder}/{name}": text for name, text in files.items()})
    (root / folder / "run.sh").chmod(0o755)
    git(root, "init")
    written = shutil.copytree(root, tmp_path / "written")
    before = contents(root)

    diff = xpuify("port", root / folder, text=False).stdout
    assert contents(root) == before
    git(root, "apply", input=diff)
    assert xpuify("port", written / folder, "--write").stdout == ""
    assert contents(root) == contents(written) != before


def test_launch_files_get_siblings_that_name_each_other(project):
    root = project(LAUNCH)
    writing.write(plan(root))
    assert (root / "run.sh").read_text() == LAUNCH["run.sh"]
    assert (root / "run.xpu.sh").read_text() == "ZE_AFFINITY_MASK=0 python train.py\n"
    assert "COPY run.xpu.sh /app/run.xpu.sh" in (root / "Dockerfile.xpu").read_text()

    (root / "run.xpu.sh").write_text("# tuned by hand\n")
    assert plan(root).changes == []


@pytest.mark.parametrize("build", [" .", "\n      context: ./\n      target: app"])
def test_compose_builds_the_ported_dockerfile(project, build):
    root = project({**LAUNCH, "compose.yaml": f"services:\n  app:\n    build:{build}\n    runtime: nvidia\n"})
    writing.write(plan(root))
    service = yaml.safe_load((root / "compose.xpu.yaml").read_text())["services"]["app"]
    assert service["build"]["dockerfile"] == "Dockerfile.xpu"


def test_to_xpu_edits_launch_files_in_place(project):
    root = project(LAUNCH)
    writing.write(plan(root, to=Style.XPU))
    assert sorted(contents(root)) == sorted(LAUNCH)
    assert (root / "run.sh").read_text().startswith("ZE_AFFINITY_MASK=0")


def test_only_what_git_cannot_restore_is_backed_up(project):
    root = project({"clean.py": SCRIPT, "edited.py": "pass"})
    git(root, "init")
    git(root, "add", ".")
    project({"edited.py": SCRIPT, "new/untracked.py": SCRIPT})
    backup = writing.write(plan(root))
    kept = {str(path.relative_to(backup)): path.read_text() for path in backup.rglob("*.py")}
    assert kept == {"edited.py": SCRIPT, "new/untracked.py": SCRIPT}
    assert b".xpuify" not in git(root, "status", "--short").stdout


def test_a_file_that_changed_meanwhile_stops_everything(project):
    root = project({"a.py": SCRIPT, "b.py": SCRIPT})
    planned = plan(root)
    (root / "b.py").write_text("edited = True\n")
    with pytest.raises(XpuifyError, match=r"b\.py has changed"):
        writing.write(planned)
    assert [(root / name).read_text() for name in ("a.py", "b.py")] == [SCRIPT, "edited = True\n"]


def test_a_full_disk_leaves_the_file_whole(project, monkeypatch):
    root = project({"a.py": SCRIPT})
    git(root, "init")
    git(root, "add", ".")
    before, planned = contents(root), plan(root)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(XpuifyError, match="No space left"):
        writing.write(planned)
    assert contents(root) == before


def test_links_out_of_the_tree_are_not_followed(project, tmp_path):
    root = project({"a.py": SCRIPT})
    (tmp_path / "outside.py").write_text(SCRIPT)
    (root / "link.py").symlink_to(tmp_path / "outside.py")
    (root / "up").symlink_to(tmp_path)
    writing.write(plan(root))
    assert (tmp_path / "outside.py").read_text() == SCRIPT


@pytest.mark.parametrize("layout", [{"indent": 1}, {}])
@pytest.mark.parametrize("lines", [str, lambda text: text.splitlines(keepends=True)])
def test_a_notebook_changes_only_in_its_code(project, layout, lines):
    def notebook(code):
        output = {"output_type": "stream", "name": "stdout", "text": ["x.cuda() é\n"]}
        cells = [
            {"cell_type": "markdown", "metadata": {"source": "x"}, "source": lines("Call `x.cuda()`.")},
            {"cell_type": "code", "metadata": {}, "outputs": [output], "source": lines(code)},
        ]
        return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, **layout)

    root = project({"n.ipynb": notebook(f"%load_ext autoreload\n{SCRIPT}")})
    writing.write(plan(root))
    cells = json.loads((root / "n.ipynb").read_text())["cells"]
    assert "".join(cells[1]["source"]) == f"%load_ext autoreload\n{PORTED}"
    if layout:
        assert (root / "n.ipynb").read_text() == notebook(f"%load_ext autoreload\n{PORTED}")


def test_what_is_left_is_listed_with_its_reason(project, xpuify):
    root = project({"a.py": "import torch\nx = torch.ones(1).cuda()\nprint(torch.cuda.memory_summary())\n"})
    summary = xpuify("port", root).stderr
    assert "a.py:3: torch.cuda.memory_summary" in summary
    assert "torch.xpu.memory_stats()" in summary
    assert "1 finding in 1 file; 1 left to do by hand" in summary


@pytest.mark.parametrize(
    ("files", "changed"),
    [
        ({"config.py": 'DEVICE = "cuda"\n', "train.py": "import torch\n"}, ["config.py"]),
        (
            {
                "a.py": "import torch\nGPU = torch.cuda.is_available()",
                "b.py": "from a import GPU\nif GPU:\n    import cupy",
            },
            [],
        ),
        ({"asr.py": "import ctranslate2", "a.py": 'import torch, asr\nasr.load(device="cuda")'}, []),
        (
            {
                "ops.py": "def fused(x):\n    import cupy",
                "a.py": "import torch\nfrom ops import fused\nif x.is_cuda:\n    fused(x)",
            },
            [],
        ),
        ({"add.cu": "", "a.py": "import torch\nif x.is_cuda:\n    torch.ops.mine.add(x)"}, []),
        ({"config.py": 'DEVICE = "cuda"\n', "train.py": "import tvm\n"}, []),
        ({"data.py": "class PointBatch:\n    def cuda(self): pass\n", "a.py": "import torch\nbatch.cuda()\n"}, []),
    ],
)
def test_the_rest_of_the_project_decides_doubtful_rewrites(project, files, changed):
    assert [change.path for change in plan(project(files)).changes] == changed


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from flash_attn import flash_attn_func", "from xpuify.ops.packages.flash_attn import flash_attn_func"),
        (
            "import xformers.ops as x\nx.memory_efficient_attention",
            "import xpuify.ops.packages.xformers.ops as x\nx.memory_efficient_attention",
        ),
        ("import apex.amp", "import xpuify.ops.packages.apex.amp; from xpuify.ops.packages import apex"),
        ("import flash_attn\nflash_attn.no_such_kernel()", "import flash_attn\nflash_attn.no_such_kernel()"),
    ],
)
def test_imports_lead_to_substitutes_only_when_asked(project, before, after):
    root = project({"a.py": before})
    assert plan(root).changes == []
    writing.write(plan(root, substitute=True))
    assert (root / "a.py").read_text() == after
    assert plan(root, substitute=True).changes == []


def test_an_import_that_another_file_takes_stays(project):
    shared = "import torch\nfrom torch.cuda.amp import autocast\nautocast()\n"
    root = project({"common.py": shared, "train.py": "from common import autocast\n"})
    assert assess(root).findings == plan(root).findings
    writing.write(plan(root))
    assert "from torch.cuda.amp import autocast" in (root / "common.py").read_text()


def test_ported_code_behaves_as_before_with_no_gpu(project):
    code = """import torch
from torch.cuda.amp import GradScaler, autocast
@torch.jit.script
def on_gpu(x):
    return x.is_cuda or x.device.type == "cuda"
def train(device="cuda"):
    torch.cuda.manual_seed_all(0)
    torch.cuda.empty_cache()
    torch.backends.cudnn.deterministic = True
    assert not on_gpu(torch.ones(1))
    with autocast():
        y = torch.ones(2, 2) @ torch.ones(2, 2)
    print(device, y.dtype, y.is_cuda, GradScaler().is_enabled(), torch.cuda.max_memory_allocated())
train("cuda" if torch.cuda.is_available() else "cpu")
train()
"""
    root = project({"ported.py": code})
    writing.write(plan(root))
    assert "torch.cuda" not in (root / "ported.py").read_text()
    project({"original.py": code})
    both = subprocess.run([sys.executable, "-c", "import original, ported"], cwd=root, capture_output=True, text=True)
    assert both.stdout.splitlines() == ["cpu torch.float32 False False 0", "cuda torch.float32 False False 0"] * 2


@given(st.lists(st.tuples(st.binary(max_size=8), st.binary(min_size=1, max_size=4), st.text("abc", max_size=3))))
def test_only_the_edits_change(parts):
    text, expected, edits = b"", b"", []
    for kept, old, new in parts:
        edits.append(Edit(len(text + kept), len(text + kept + old), new))
        text, expected = text + kept + old, expected + kept + new.encode()
    assert applied(text, reversed(edits)) == expected
