import json
from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xpuify.assess import assess
from xpuify.scan import python, rules
from xpuify.scan.facts import Hit
from xpuify.scan.python import outline
from xpuify.scan.source import Source, Unreadable


def found(code):
    source = Source(PurePosixPath("model.py"), code.encode())
    return [(source.line_at(fact.start), fact.rule.name) for fact in python.read(source) if isinstance(fact, Hit)]


@pytest.mark.parametrize("rule", rules().values(), ids=list(rules()))
def test_each_rule_finds_its_example(project, rule):
    # The second file makes it a CUDA project, which some rules wait for.
    root = project({rule.example_path: rule.example, "other.py": "import torch\ntorch.cuda.init()\n"})
    assert (rule.example_path, rule) in [(finding.path, finding.rule) for finding in assess(root).findings]


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ("import torch as t\nt.cuda.synchronize()", "cuda-api"),
        ("from torch.cuda import synchronize as wait\nwait()", "cuda-api"),
        ("import torch.backends.cudnn as c\nc.benchmark = True", "backend-flag"),
        ("from torch import autocast as mixed\nmixed(device_type='cuda', enabled=False)", "autocast-island"),
        ("from torch import compile\n@compile\ndef f(): pass", "torch-compile"),
        ("from torch import nn\nnn.DataParallel(m)", "data-parallel"),
        ("import torch.distributed as d\nd.Backend.NCCL", "nccl-backend"),
        ("from numba import cuda\n@cuda.jit\ndef f(): pass", "cuda-package"),
        ("import cupy as cp\ncp.zeros(3)", "cuda-package"),
        ("import importlib\nimportlib.import_module('flash_attn')", "cuda-package"),
        ("x = 1\ncp = __import__('cupy')", "cuda-package"),
        ("import re, torch\nre.fullmatch(r'cpu|cuda(:\\d+)?', name)", "device-test"),
        ("import re, torch\nINDEX = re.compile(r'cuda:(\\d+)')", "device-test"),
        ("import subprocess\nsubprocess.run(['docker', 'run', '--gpus', 'all', 'app'])", "container-gpus"),
        ("import os\nos.system('nvidia-smi')", "nvidia-program"),
        ("import os\nos.environ.setdefault('NCCL_DEBUG', 'INFO')", "variable-unread"),
        ("import ctypes\nctypes.CDLL('libcuda.so.1')", "cuda-handle"),
        ("import subprocess\nsubprocess.run(['nvidia-smi'])", "nvidia-program"),
        ("import torch\nclass Wrapped(torch.nn.DataParallel): pass", "data-parallel"),
        ("import torch\nnet.cuda().share_memory()", "forked-workers"),
        ("import torch\nretry = 'CUDA out of memory' in str(error)", "device-test"),
        ("def place(x, device): pass\nplace(x, 'cuda')", "device-string"),
        ("print 'Python 2'\nprint x.cuda()", "cuda-method"),
        ("type Pair[T] = tuple[T, T]\nf'{x['a'].cuda()}'", "cuda-method"),
        ('s = """\nx.cuda()""" + y.cuda()', "cuda-method"),
    ],
)
def test_found_on_the_second_line(code, rule):
    assert (2, rule) in found(code)


@pytest.mark.parametrize(
    "code",
    [
        "name = 'Barracuda'",
        "logger.info('running on cuda:0 with nccl')",
        "parser.add_argument('--no-cuda', help='disables CUDA')",
        "keywords = ['cuda', 'pytorch']",
        "assert x, 'cuda'",
        "assert 'vllm serve model' in command",
        "import re\nre.compile('a')",
        "import torch\ntorch.autocast('cpu')\nloader(pin_memory=False)",
        "import torch\nx: torch.LongTensor = None",
        'def f():\n    """\n    >>> import cupy\nimport cupy\n    """',
        "re.match(r'(cpu|cuda|xpu)', name)",
        "re.search(r'cuda-(\\d+)', path)",
        "use_cuda = barracuda.cuda",
    ],
)
def test_not_found(code):
    assert found(code) == []


def test_a_syntax_error_near_cuda_is_no_silent_gap(project):
    report = assess(project({"a.py": "import torch\nx.cuda()\ndef f(:\n  [torch.cuda.init( if\n"}))
    assert report.findings[0].line == 2
    assert [each.path for each in report.skipped] == ["a.py"]


def test_a_file_that_is_one_syntax_error_is_skipped(project):
    code = b"imp2r|\xe6\x8b-cch\nprojectoject('a','cuda'ect('a',A'cuda+)\nd\xf1pen`)\ndepende('a','cuda'ect('a',A'cuda')\nd\xf1pen`)oid,'cuda'ect('a',A'cuda')\nd\xf1pen`)\ndepende('a','cuda'ect('a',A'cudoject\xf1pen`)oid r ru"
    assert [each.path for each in assess(project({"a.py": code})).skipped] == ["a.py"]


@pytest.mark.parametrize("name", ["a.py", "requirements.txt", "pyproject.toml", "README.md"])
@pytest.mark.parametrize("rest", [b"more\n", b"\x00\xd8a\x00\n"])
def test_damaged_utf16_is_named(project, name, rest):
    report = assess(project({name: "# cuda\n".encode("utf-16") + rest}))
    assert [each.path for each in report.skipped] == ([] if name == "README.md" else [name])


def test_notebook_findings_have_the_line_and_the_cell(project):
    def code(*lines):
        return {"cell_type": "code", "source": [f"{line}\n" for line in lines]}

    cells = [
        {"cell_type": "markdown", "source": ["x.cuda()"]},
        code("!nvidia-smi", "import torch", "%time x.cuda()"),
        code("def half_written(", ""),
        code("%%bash", "export NCCL_DEBUG=INFO"),
        code("%%writefile add.cu", "__global__ void add() {}"),
        code("# é 😀", "if ready:", "    %pip install flash-attn", "    torch.cuda.synchronize()"),
    ]
    text = json.dumps({"cells": cells}, indent=1)
    findings = assess(project({"n.ipynb": text})).findings
    expected = [
        (2, "nvidia-smi"),
        (2, "x.cuda()"),
        (4, "NCCL_DEBUG"),
        (5, "__global__"),
        (6, "flash"),
        (6, "synchronize"),
    ]
    assert len(findings) == len(expected)
    for finding, (cell, words) in zip(findings, expected, strict=True):
        assert finding.cell == cell
        assert words in text.split("\n")[finding.line - 1]


fragments = st.sampled_from(
    [
        *"()[]{}:,.=@#'\"\\\n\t ",
        '"""',
        "\ndef ",
        "\nclass ",
        "import ",
        "from ",
        "torch",
        "cuda",
        ".cuda(",
        "'cuda'",
        "é",
    ]
)


@given(st.lists(fragments, max_size=40).map("".join))
def test_any_text_is_read_or_refused(code):
    assert b"".join(outline.chunks(code.encode())) == code.encode()
    try:
        lines = [line for line, _ in found(code)]
    except Unreadable:
        return
    assert all(1 <= line <= code.count("\n") + 1 for line in lines)
