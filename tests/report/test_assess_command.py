import contextlib
import json
import os
import pty
import re
import subprocess
import sys

import pytest

from xpuify.cli import main
from xpuify.report.grouping import NON_NAMESPACE_SKILLS
from xpuify.scan import rules

PORTABLE = {"train.py": "import torch\nmodel = torch.nn.Linear(2, 2).cuda()\n"}
PARTIAL = {**PORTABLE, "broken.ipynb": '{"cells": [ "cuda'}
BLOCKED = {"main.py": "import tensorrt_llm\nimport nvdiffrast\n", "requirements.txt": "nvdiffrast\n"}


@pytest.fixture
def assess(capsys):
    return lambda *arguments: (main(["assess", *map(str, arguments)]), *capsys.readouterr())


def test_a_pipe_gets_markdown_and_nothing_slow_is_imported(project):
    script = "import sys; from xpuify.cli import main; main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", script, "assess"], cwd=project(PORTABLE), capture_output=True, text=True
    )
    assert done.stdout.startswith("Migration result: COMPLETE\n")
    assert not {"torch", "rich", "jinja2"} & set(done.stderr.split())


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_a_terminal_gets_colour_and_a_progress_bar(project, encoding):
    screen, program = pty.openpty()
    command = [sys.executable, "-m", "xpuify", "assess", project(PORTABLE)]
    with subprocess.Popen(
        command, stdout=program, stderr=program, env={"TERM": "xterm", "PYTHONIOENCODING": encoding}
    ) as process:
        os.close(program)
        shown = b""
        with contextlib.suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert re.search(rb"Reading .* of 1 files.*\r\x1b\[K\x1b\[[\d;]+mMigration result: COMPLETE", shown, re.S)


@pytest.mark.parametrize(
    ("name", "arguments", "start"),
    [
        ("out.txt", [], "Migration result: COMPLETE\n"),
        ("out.HTML", [], "<!doctype html>"),
        ("out.sarif", [], '{"$schema"'),
        ("out.html", ["--format", "json"], '{\n  "schema": 1'),
    ],
)
def test_a_file_gets_the_report_and_stdout_the_verdict(assess, project, tmp_path, name, arguments, start):
    assert assess(project(PORTABLE), "-o", tmp_path / name, *arguments) == (0, "Migration result: COMPLETE\n", "")
    assert (tmp_path / name).read_text(encoding="utf-8").startswith(start)
    assert {path.name for path in tmp_path.iterdir()} == {name, "project"}


def test_a_link_or_a_pipe_is_written_through(assess, project, tmp_path):
    (tmp_path / "link.md").symlink_to("real.md")
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        for name in ("link.md", "pipe"):
            assess(project(PORTABLE), "-o", tmp_path / name)
        assert pipe.read() == (tmp_path / "real.md").read_bytes()
    assert (tmp_path / "link.md").is_symlink() and (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize(("output", "cause"), [(".", "is a folder"), ("absent/out.md", "there is no folder")])
def test_a_bad_output_is_refused(assess, project, tmp_path, output, cause):
    status, out, err = assess(project(PORTABLE), "-o", tmp_path / output)
    assert (status, out) == (2, "") and cause in err


def test_a_failed_assessment_keeps_the_old_report(assess, tmp_path):
    (tmp_path / "out.md").write_text("old")
    assert assess(tmp_path / "absent", "-o", tmp_path / "out.md")[0] == 2
    assert (tmp_path / "out.md").read_text() == "old"


@pytest.mark.parametrize(("files", "statuses"), [(PORTABLE, [0, 0, 0]), (PARTIAL, [0, 1, 0]), (BLOCKED, [0, 1, 1])])
def test_fail_on(assess, project, files, statuses):
    choices = ([], ["--fail-on", "partial"], ["--fail-on", "blocked"])
    assert [assess(project(files), *choice)[0] for choice in choices] == statuses


def test_what_every_rule_finds_follows_both_schemas(assess, project, schemas):
    root = project({f"{rule.name}/{rule.example_path}": rule.example for rule in rules().values()} | BLOCKED)
    for format_name, validator in schemas.items():
        validator.validate(json.loads(assess(root, "--format", format_name)[1]))


def test_the_non_namespace_section_names_real_rules():
    assert NON_NAMESPACE_SKILLS.keys() <= rules().keys()
