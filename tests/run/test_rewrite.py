"""Rewriting changes nothing but the spelling of a device."""

import ast
import sysconfig
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xpuify.run.redirect.rewrite import compiled, rewritten

CUDA_NAMES = st.sampled_from(["cuda", "cuda:0", "cuda:12"])
OTHER_VALUES = st.one_of(st.sampled_from(["cpu", "mps", "barracuda", "/usr/cuda", "", None, 0]), st.text("cuda:0"))
TESTS = [
    "device == 'cuda'",
    "'cuda:0' != device",
    "device in ('cpu', 'cuda')",
    "device not in {'cuda', 'cuda:0'}",
    "'cuda' in device",
    "device.startswith('cuda')",
    "{'cuda': 1, 'cpu': 2}[device]",
    "{'cuda': 1, 'cpu': 2}.get(device, 3)",
    "device == other_device",
]


def outcome(code, **values):
    try:
        exec(code, values)
    except Exception as error:
        return type(error)
    return values["answer"]


@pytest.mark.parametrize("test", TESTS)
def test_a_test_gives_the_answer_that_it_gave_on_cuda(test):
    source = f"answer = {test}\n"
    code = compiled(source.encode(), "sample.py")[0]

    @given(CUDA_NAMES | OTHER_VALUES, CUDA_NAMES)
    def check(device, other):
        expected = outcome(source, device=device, other_device=other)
        assert outcome(code, device=device, other_device=other) == expected
        if device in ("cuda", "cuda:0", "cuda:12"):
            assert outcome(code, device=device.replace("cuda", "xpu"), other_device=other) == expected

    check()


@pytest.mark.parametrize(
    "source",
    [
        "import torch\nx = torch.zeros(3, device='cpu').to(torch.half)\n",
        "from __future__ import annotations\ndef f(device: list[Device]) -> dict[device]: ...\n",
        "import torch\nif torch.cuda.is_available():\n    a = 1\nelif torch.xpu.is_available():\n    a = 2\n",
        "def broken(device:\n",
    ],
)
def test_code_that_needs_nothing_is_left_to_python(source):
    assert rewritten(source.encode(), "sample.py").tree is None


def test_known_devices_cost_no_call():
    source = b"import torch\ndevice = 'cuda'\ny = torch.ones(1, device=device).to(device).cuda().is_cuda\n"
    assert "__xpuify__" not in ast.unparse(rewritten(source, "sample.py").tree)


@pytest.mark.parametrize(
    "name", ["amp/grad_scaler.py", "nn/parallel/distributed.py", "utils/checkpoint.py", "serialization.py"]
)
def test_real_files_compile_with_every_statement_in_its_line(name):
    source = (Path(sysconfig.get_path("purelib")) / "torch" / name).read_bytes()
    tree = rewritten(source, name).tree
    compile(tree, name, "exec")

    def lines(tree):
        return {node.lineno for node in ast.walk(tree) if isinstance(node, ast.stmt)}

    assert lines(tree) == lines(ast.parse(source))


@pytest.mark.parametrize(
    ("body", "moved"),
    [
        ("for _ in 'ab': x.to(device)", ["xpu", "xpu"]),
        ("for device in device, 'cpu': x.to(device)", ["xpu", "cpu"]),
        ("for _ in 'ab': x.to(device); device = 'cpu'", ["xpu", "cpu"]),
        ("for _ in '': x.to(other_device)\n    other_device = x.kind", []),
        ("for _ in 'a': later = lambda: x.to(device)\n    device = 'cpu'; later()", ["cpu"]),
        (
            "def change():\n        nonlocal device; device = 'cpu'\n    for _ in 'ab': x.to(device); change()",
            ["xpu", "cpu"],
        ),
    ],
)
def test_a_loop_sees_the_current_value_of_its_device(body, moved):
    seen, namespace = [], {}
    exec(compiled(f"def f(x, device):\n    {body}\n".encode(), "sample.py")[0], namespace)
    namespace["f"](SimpleNamespace(to=seen.append, kind="cuda"), "cuda")
    assert seen == moved
