import io
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xpuify.catalog.cuda_parts import parts
from xpuify.catalog.packages import packages
from xpuify.catalog.selector import START, Outcome, Question, selector
from xpuify.catalog.terms import Risk, Route
from xpuify.catalog.torch_api import apis
from xpuify.cli import COMMANDS, main
from xpuify.errors import InputError
from xpuify.report import markdown, rules_page
from xpuify.report.explain import explain
from xpuify.scan import rules


@pytest.fixture
def command(capsys, monkeypatch):
    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        return main(["explain", *arguments]), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("name", "route", "words"),
    [
        ("torch.cuda.synchronize()", "native", "torch.xpu.synchronize"),
        ("torch.cuda.memory.empty_cache", "native", "torch.xpu.empty_cache"),
        ("torch.cuda.nvtx.range_push", "substitute", "torch.profiler.itt.range_push"),
        ("mem_get_info", "native", "torch.xpu.mem_get_info"),
        ("torch.cuda.amp.autocast", "native", "autocast-device"),
        ("torch.autocast", "native", "autocast-device"),
        ("torch.backends.cuda.matmul.allow_tf32", "native", "tf32"),
        ("torch.compile", "native", "triton-xpu"),
        ("pin_memory", "native", "pin-memory"),
        (".cuda()", "native", "in PyTorch code"),
        ("torch.linalg.svd", "native", "torch 2.13"),
        ("Flash_Attn", "substitute", "flash-attn"),
        ("flash_attn.flash_attn_func", "substitute", "flash-attn"),
        ("cupy-cuda12x", "", "`cupy`, a package"),
        ("CUDA_VISIBLE_DEVICES", "configure", "ZE_AFFINITY_MASK"),
        ("NCCL_DEBUG", "configure", "environment variable"),
        ("nvidia/cuda:12.4.1-devel-ubuntu22.04", "configure", "libze1"),
        ("vllm/vllm-openai:latest", "configure", "vllm-openai-xpu"),
        ("--attention-backend", "configure", "TRITON_ATTN"),
        ("__shfl_down_sync", "translate", "Warp"),
        ("cudaMemcpyAsync", "translate", "cuda-runtime-api"),
        ("cub::BlockScan", "translate", "cuda-library"),
        ("cublas_v2.h", "translate", "cuda-library"),
        ("cuBLAS", "translate", "CUDA C++"),
        ("cutlass", "boundary", "SYCL-TLA"),
        ("torch.utils.cpp_extension.load_inline", "translate", "cuda-extension"),
        ("--gpus", "configure", "/dev/dri"),
        ("GradScaler", "native", "grad-scaler"),
        ("integrate.api.nvidia.com", "provider-swap", "base URL"),
        ("wgmma.mma_async", "boundary", "PTX"),
    ],
)
def test_each_kind_of_name_gets_its_route_and_reason(command, name, route, words):
    status, out, _ = command("--", name)
    assert status == 0
    assert f"**Route:** {route}" in out and words in out


def test_everything_in_the_catalog_is_explained():
    for name in [*rules(), *packages(), *apis(), *parts(), *Route, *Risk]:
        assert any(f"`{name}`" in markdown.explanation(each).splitlines()[0] for each in explain(name)), name


@pytest.mark.parametrize(
    ("name", "meant"),
    [("flash-atn", "flash-attn"), ("torch.cuda.syncronize", "torch.cuda.synchronize"), ("xformer", "xformers")],
)
def test_a_near_miss_is_offered_the_name(command, name, meant):
    status, out, err = command(name)
    assert (status, out) == (2, "") and f"did you mean {meant}" in err


@settings(max_examples=60)
@given(st.text("torch.cuda_:/<>'\"\\\n\x1b\udcffé-[*1 ", max_size=20) | st.text("a.", min_size=190, max_size=210))
def test_any_name_is_explained_or_refused_in_printable_text(name):
    try:
        text = "\n".join(map(markdown.explanation, explain(name)))
    except InputError as error:
        text = str(error)
    assert all(line.isprintable() for line in text.split("\n"))


def test_torch_is_never_imported():
    script = "import sys; from xpuify.cli import main; main(['explain', 'torch.compile']); exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_the_selector_asks_again_and_goes_back(command):
    status, out, _ = command(typed="9\nb\n1\nb\n3\n2\n1\n1\n")
    assert status == 0
    assert out.count(selector()[START].text) == 2
    assert out.endswith("`xpuify build . --install`\n")


def test_the_selector_stops_when_no_answer_comes(command):
    status, _, err = command()
    assert status == 2 and "xpuify explain flash-attn" in err


def test_every_path_of_the_selector_ends_in_a_route_with_a_real_command():
    def reached(name):
        node = selector()[name]
        return {name}.union(*map(reached, node.answers.values())) if isinstance(node, Question) else {name}

    assert reached(START) == selector().keys()
    outcomes = [node for node in selector().values() if isinstance(node, Outcome)]
    assert {outcome.route for outcome in outcomes} == set(Route)
    assert {outcome.command.split()[1] for outcome in outcomes if outcome.command} <= COMMANDS.keys()


def test_the_page_of_rules_is_current():
    page = (Path(__file__).parents[2] / "docs" / "rules.md").read_text(encoding="utf-8")
    assert page == rules_page.render(), "run: python -m xpuify.report.rules_page > docs/rules.md"
