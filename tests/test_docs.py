"""The manual agrees with the product. `system/test_docs.py` runs its shell examples."""

import importlib
import re
import shlex
from pathlib import Path

import pytest

from xpuify import cli

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/*/README.md")]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\((docs/[^)#]+)", (ROOT / "README.md").read_text()))
    assert linked == {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_the_examples_in_help_are_well_formed(command):
    module = importlib.import_module(f"xpuify.cli.{command}")
    examples = re.findall(rf"xpuify {command}\b[^|#)\"\n]*", module.__doc__.partition("examples:")[2])
    assert examples
    parser = cli.overview(detailed=[command])
    for example in examples:
        # What is left over belongs to another program.
        _, rest = parser.parse_known_args(shlex.split(example)[1:])
        assert not rest or hasattr(module, "pass_through")


def test_the_python_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text())[1], {})
    assert "cuda-extension True translate" in capsys.readouterr().out
