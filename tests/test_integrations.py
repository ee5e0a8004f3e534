import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from xpuify.cli import COMMANDS

ROOT = Path(__file__).parents[1]
WITH_XPUIFY = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture
def accepted(xpuify, project):
    """A project whose lock-in is all in its baseline. Its `yaml.py` must never be imported."""
    root = project({"train.py": "import torch\ntorch.ones(1).cuda()\n", "yaml.py": "raise SystemExit(9)\n"})
    xpuify("assess", "-o", "xpuify-baseline.sarif", cwd=root)
    return root


def act(root, baseline="xpuify-baseline.sarif", fail_on=""):
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    [script] = [step["run"] for step in steps if step.get("id") == "assess"]
    outputs = root.parent / "outputs"
    outputs.write_text("")
    runner = {"RUNNER_TEMP": root.parent, "GITHUB_OUTPUT": outputs, "GITHUB_STEP_SUMMARY": root.parent / "summary"}
    environment = {**os.environ, **runner, "PYTHON": sys.executable, "BASELINE": baseline, "FAIL_ON": fail_on}
    status = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=root, env=environment).returncode
    return status, dict(line.split("=", 1) for line in outputs.read_text().splitlines())


def test_the_action_fails_on_new_lock_in_and_still_offers_the_report(accepted):
    sarif = str(accepted.parent / "xpuify.sarif")
    assert act(accepted) == (0, {"verdict": "COMPLETE", "sarif": sarif})
    (accepted / "train.py").write_text("import tensorrt\n")
    assert act(accepted) == (1, {"verdict": "BLOCKED", "sarif": sarif})
    assert (act(accepted, baseline="")[0], act(accepted, baseline="", fail_on="blocked")[0]) == (0, 1)


def test_the_actions_inputs_stay_text(accepted):
    assert act(accepted, baseline="a b; touch $(touch made)") == (2, {})
    assert not (accepted / "made").exists()


def test_the_hook_lists_only_what_is_new(accepted):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    (accepted / "new.py").write_text("import cupy\n")
    result = subprocess.run(shlex.split(hook["entry"]), cwd=accepted, env=WITH_XPUIFY, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "new.py:1: new: cupy [cuda-package]\n")
    assert result.stdout.count("\n") == 1


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("xpuify ass", ["assess"]),
        ("xpuify assess --format s", ["sarif"]),
        ("xpuify run --dev", ["--device", "--devices"]),
        ("xpuify run --device r", ["rehearsal"]),
        ("xpuify cc pyproject.t", []),
    ],
)
def test_bash_completes(typed, offered):
    script = """
        eval "$(xpuify completion bash)"; compopt() { :; }
        COMP_LINE=$1 COMP_POINT=${#1}; $(complete -p xpuify | sed 's/.*-F \\([^ ]*\\).*/\\1/') xpuify; echo "${COMPREPLY[@]}"
    """
    result = subprocess.run(
        ["bash", "-c", script, "-", typed], cwd=ROOT, env=WITH_XPUIFY, capture_output=True, text=True
    )
    assert (result.stdout.split(), result.stderr) == (offered, "")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(xpuify, command):
    result = xpuify(command, "--help")
    assert result.returncode == 0
    assert f"xpuify {command}" in result.stdout.partition("examples:")[2]
