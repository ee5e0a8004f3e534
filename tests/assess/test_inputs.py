import os
import subprocess
import sys

import pytest

from xpuify.assess import assess
from xpuify.errors import InputError
from xpuify.report import FORMATS, render
from xpuify.scan.file import LARGEST_SOURCE

CODE = "import torch\n# é\nx = torch.ones(1).cuda()\n"


def places(report):
    return [(finding.path, finding.line) for finding in report.findings]


@pytest.mark.parametrize(
    "saved",
    [
        CODE.encode("utf-8-sig"),
        CODE.encode("utf-16"),
        CODE.encode("latin-1"),
        CODE.replace("\n", "\r\n").encode(),
        CODE.replace("\n", "\r").encode(),
    ],
)
def test_any_usual_encoding(project, saved):
    report = assess(project({"a.py": saved}))
    assert (places(report), report.verdict) == ([("a.py", 3)], "COMPLETE")


def test_a_script_with_no_suffix(project):
    assert places(assess(project({"train": f"#!/usr/bin/env python3\n{CODE}", "NOTES": CODE}))) == [("train", 4)]


def test_what_cannot_be_read_is_named(project, tmp_path):
    deep = "x = " + "[" * 5000 + "y.cuda()" + "]" * 5000
    root = project({"a.py": CODE, "broken.ipynb": "{", "list.ipynb": "[]", "binary.py": b"\0\1", "deep.py": deep})
    os.mkfifo(root / "pipe.py")
    (root / "loop").symlink_to(root)
    (root / "self.py").symlink_to("self.py")
    (root / "out").symlink_to("/")
    (root / "alias.py").symlink_to("a.py")
    with (root / "huge.py").open("wb") as file:
        file.truncate(LARGEST_SOURCE + 1)

    report = assess(root)
    names = "binary.py broken.ipynb deep.py huge.py list.ipynb loop out pipe.py self.py"
    assert [each.path for each in report.skipped] == names.split()
    assert (places(report), report.verdict) == ([("a.py", 3)], "PARTIAL")


def test_environments_are_not_the_project(project):
    files = {"env/pyvenv.cfg": "", "env/a.py": CODE, "build/lib/a.py": CODE, "build/tool.py": CODE}
    assert places(assess(project(files))) == [("build/tool.py", 3)]


def test_a_programs_recording_is_not_the_project(project):
    root = project({"reference/recording.json": '{"device": "cuda"}', "reference/printed.txt": "1\n", "a.py": ""})
    assert assess(str(root)).files_read == 1


def test_settings_and_comments_silence_findings(project):
    files = {
        "pyproject.toml": "[tool.xpuify]\nexclude = ['vendor/']\nignore = ['cuda-seed']\n",
        "vendor/a.py": CODE,
        "a.py": "import torch\ntorch.cuda.seed()\nx.cuda()  # xpuify: ignore[cuda-method]\nx.cuda()  # xpuify: ignore[tf32]\n",
    }
    assert places(assess(project(files))) == [("a.py", 4)]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("exclud = []", "nearest is `exclude`"),
        ("ignore = ['tf33']", "nearest is `tf32`"),
        ("ignore = 'a'", "list of strings"),
    ],
)
def test_a_wrong_setting_is_named(project, setting, message):
    with pytest.raises(InputError, match=message):
        assess(project({"pyproject.toml": f"[tool.xpuify]\n{setting}\n"}))


def test_secrets_are_masked(project):
    token = "hf_" + "aB3" * 12
    files = {
        "a.py": f"import torch\nload(token='{token}').cuda()\nif key == '{token}':\n    import cupy\n",
        "requirements.txt": f"flash-attn @ git+https://me:{token}@example.com/a/b\n",
    }
    report = assess(project(files))
    assert len(report.blockers) == 2
    assert not any(token in render(report, name) for name in FORMATS)


def test_an_empty_submodule_is_a_gap(project):
    root = project({".gitmodules": '[submodule "ext"]\n\tpath = ext\n', "a.py": "import ext\n"})
    (root / "ext").mkdir()
    assert [each.path for each in assess(root).skipped] == ["ext"]


def test_a_cloud_api_is_no_cuda(project):
    code = "OpenAI(base_url='https://integrate.api.nvidia.com/v1').ask(model='nvidia/nemotron-4')\n"
    report = assess(project({"a.py": code, "requirements.txt": "openai\njax\n"}))
    assert (report.findings, report.repo_class) == ([], "api-first")
    assert [each.kind for each in report.providers] == ["endpoint", "model"]
    assert assess(project({"a.py": "load('nvidia/segformer-b0')\n"})).providers == []


def test_workers_find_what_one_process_does(project):
    padding = "# padding\n" * 14_000
    report = assess(project({f"m{number:02}.py": CODE + padding for number in range(40)}))
    assert places(report) == [(f"m{number:02}.py", 3) for number in range(40)]


def test_neither_the_target_nor_torch_is_imported(project):
    root = project({"setup.py": f"raise SystemExit(9)\n{CODE}"})
    code = "import sys; from xpuify.cli import main; main(['assess', '.']); main(['port', '.']); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=root, check=True, capture_output=True)


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
@pytest.mark.parametrize(("device", "verdict"), [("cuda", "PARTIAL"), ("cpu", "COMPLETE")])
def test_a_large_document_is_named_if_it_may_hide_findings(project, name, device, verdict):
    assessment = assess(project({name: f'{{"table": "{"x" * 600_000}", "device": "{device}"}}'}))
    assert (assessment.verdict, [each.path for each in assessment.skipped]) == (verdict, [name] * (device == "cuda"))
