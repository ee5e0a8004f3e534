import json
import os
import re
from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import unquote_to_bytes

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from xpuify.assess.model import Provider, RepoClass, Verdict
from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.report import render, terminal
from xpuify.report.text import printable

LABELS = [
    "Repo class:",
    "Portable with existing skill guidance:",
    "Needs version-aware review:",
    "Non-namespace CUDA surfaces:",
    "Blocked / redesign candidates:",
    "Not assessed:",
    "Next steps:",
]
PIECES = [
    *("<b>", "</script>", "<!--", "&amp;", "[a](b)", "![a](b)", "http://a.test", "`", "``", "*", "_", "~~", "|", "\\"),
    *("# ", "\n", "\r", "\t", " ", '"', "{0}", "[red]", ":cat:", "\x1b[2J", "\x9b", "\u202e", "é", "模", "a"),
    os.fsdecode(b"\xff"),
]
odd_text = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)
ALL_PIECES = "".join(PIECES)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        if tag != "code":  # Backticks in prose mark code, which is still only text.
            self.tags.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.text += data


def section(report, label):
    return re.search(rf"^{label}\n-+\n(.*?)(?=^[^\n]*:\n---|\Z)", report, re.M | re.S)[1]


@pytest.mark.parametrize("verdict", Verdict)
def test_markdown_starts_with_the_verdict(empty, verdict):
    assert render(replace(empty, verdict=verdict), "md").splitlines()[0] == f"Migration result: {verdict.value}"


def test_markdown_has_every_section_in_order(empty, large):
    for assessment in (empty, large):
        lines = render(assessment, "md").splitlines()
        assert [label for line in lines for label in LABELS if line.startswith(label)] == LABELS


def test_a_project_without_cuda_gets_a_short_report(empty):
    report = render(empty, "md")
    assert "no CUDA in 12 files" in report and "Effort" not in report
    assert "Nothing was executed, validated or timed." in report


def test_each_finding_goes_to_its_section(empty, finding):
    findings = [finding(kind, f"{kind}.txt") for kind in ("call", "image", "engine", "pin-memory", "ptx")]
    findings += [finding("call", "book.txt", cell=2), finding("engine", "sg.txt", snippet="sglang serve")]
    report = render(replace(empty, findings=findings), "md")
    assert [set(re.findall(r"([\w-]+)\.txt", section(report, label))) for label in LABELS[1:5]] == [
        {"call", "image"},
        {"engine", "sg", "book"},
        {"pin-memory"},
        {"ptx"},
    ]
    assert re.search(r"image\.txt.*Next skill: xpu-container-run", report)
    assert "Next skill: vllm-xpu-run, sglang-xpu-run" in report
    assert "`book.txt:7` (cell 2)" in report


def test_a_blocker_shows_its_chain_switch_and_route(quoting):
    blocked = section(render(quoting("model.py"), "md"), LABELS[4])
    assert "`train.py:1` → `model.py:3` → `flash_attn`" in blocked
    assert "To avoid it: Avoid model.py" in blocked
    assert "Route: substitute. Use SDPA." in blocked


def test_what_one_step_deals_with_is_summed_up(quoting, finding):
    uses = [finding("ptx", f"use{n % 3}.py", n, subject="flash-attn") for n in range(40)]
    compiled = [finding("call", "kernel.cu", n, handling=Handling.BUILD) for n in range(1, 41)]
    models = [Provider("model", f"nvidia/m{n}", "Its new name.", "a.py", n, n) for n in range(1, 41)]
    report = render(replace(quoting("a"), findings=uses + compiled, providers=models), "md")
    assert "(40 findings in 3 files)" in report and "use1.py" not in report
    assert "`flash-attn` (40)" in report
    assert report.count("kernel.cu") == report.count("Its new name.") == 1
    assert "`nvidia/m40`" in report and "`nvidia/m1`" not in report


def test_examples_are_varied_and_come_from_the_main_code(empty, finding):
    findings = [finding("ptx", "tests/test_a.py", n) for n in range(1, 9)]
    findings += [finding("ptx", "z.py", n // 2, note="Same note.") for n in range(2, 18)]
    findings += [finding("ptx", "z.py", 99, subject="rare")]
    report = render(replace(empty, findings=findings), "md")
    assert re.findall(r"`(\S+\.py:\d+)`", report) == ["z.py:1", "z.py:2", "z.py:3", "z.py:4", "z.py:99"]
    assert report.count("Same note.") == 1 and "and 20 more" in report


def test_five_thousand_findings_give_one_screen_and_then_short_groups(large):
    lines = render(large, "md").splitlines()
    assert lines.index(LABELS[1]) <= 24
    assert len(lines) < 160
    assert re.search(r"\| 1 API calls +\| +4,000 \| +1,000 \| +2,000 \| +1,000 \|", "\n".join(lines))
    portable = section("\n".join(lines), LABELS[1])
    assert sum(int(count.replace(",", "")) for count in re.findall(r"([\d,]+) by `xpuify port`", portable)) == 2000


@settings(max_examples=40)
@given(odd_text)
@example(ALL_PIECES)
def test_quoted_text_stays_text_in_markdown(quoting, text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    page, plain = (Page(parser.render(render(quoting(each), "md"))) for each in (text, "plain"))
    assert page.tags == plain.tags
    assert f"{printable(text)}:7" in page.text


@settings(max_examples=5)
@given(odd_text)
@example(ALL_PIECES)
def test_quoted_text_stays_text_in_html(quoting, text):
    page, plain = (Page(render(quoting(each), "html").encode().decode()) for each in (text, "plain"))
    assert page.tags == plain.tags
    assert f"xpuify port {printable(text)}" in page.text


def test_quoted_text_stays_text_on_a_terminal(quoting, capsys, monkeypatch):
    for name, value in {"TTY_COMPATIBLE": "1", "TERM": "xterm", "COLUMNS": "60"}.items():
        monkeypatch.setenv(name, value)
    terminal.show_assessment(quoting(ALL_PIECES))
    coloured = capsys.readouterr().out
    text = re.sub(r"\x1b\[[\d;]*m", "", coloured)
    assert text != coloured
    assert text.startswith("Migration result: PARTIAL\n")
    assert all(line.isprintable() for line in text.split("\n"))
    assert f"xpuify port {printable(ALL_PIECES)}\n" in text  # Whole, and on one line.


def test_unprintable_characters_are_spelled_out():
    assert printable(os.fsdecode(b"caf\xe9\x1b[0m\n") + "\u202eé") == r"caf\xe9\x1b[0m\n\u202eé"


def test_json_follows_its_schema(schemas, empty, quoting, finding):
    notebook = replace(empty, findings=[finding(cell=3)])
    for assessment in (empty, notebook, quoting(ALL_PIECES)):
        schemas["json"].validate(json.loads(render(assessment, "json").encode()))


def test_the_schema_lists_every_field_and_term(schemas, quoting, finding):
    schema = schemas["json"].schema
    report = json.loads(render(replace(quoting("a"), findings=[finding(cell=1)]), "json"))
    assert report.keys() == schema["properties"].keys()
    for name, entries in report.items():
        if isinstance(entries, list):
            kind = schema["properties"][name]["items"]["$ref"].rpartition("/")[2]
            assert entries[0].keys() == schema["$defs"][kind]["properties"].keys()
    described = {**schema["properties"], **schema["$defs"]["finding"]["properties"], **schema["$defs"]}
    terms = {"repo_class": RepoClass, "area": Area, "class": Risk, "route": Route, "handling": Handling}
    assert {name: described[name]["enum"] for name in terms} == {name: list(each) for name, each in terms.items()}


def test_sarif_follows_the_official_schema(schemas, empty, quoting):
    for assessment in (empty, quoting(ALL_PIECES)):
        schemas["sarif"].validate(json.loads(render(assessment, "sarif")))


def test_sarif_names_the_rule_and_the_exact_file(quoting):
    run = json.loads(render(quoting(ALL_PIECES), "sarif"))["runs"][0]
    assert [result["level"] for result in run["results"]] == ["note", "note", "warning", "note", "error"]
    for result in run["results"]:
        uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        assert re.fullmatch(r"[\w%/.~-]+", uri, re.ASCII) and unquote_to_bytes(uri) == os.fsencode(ALL_PIECES)
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        assert r"\[a\](b)" in result["message"]["text"]


def test_fingerprints_are_distinct_and_survive_edits_elsewhere(empty, finding):
    def fingerprints(*findings):
        results = json.loads(render(replace(empty, findings=list(findings)), "sarif"))["runs"][0]["results"]
        return [result["partialFingerprints"]["xpuify/v1"] for result in results]

    before = fingerprints(finding(line=1), finding(line=2), finding(path="b.py"))
    after = fingerprints(finding("ptx"), finding(line=11, snippet="f( x )"), finding(line=12), finding(path="b.py"))
    assert len(set(before)) == 3
    assert after[1:] == before
