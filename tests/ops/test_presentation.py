"""The catalog of covered names, and the finder that presents them."""

import importlib
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from xpuify.catalog.substitutes import covers, substitutes
from xpuify.ops import packages
from xpuify.ops.packages._finder import SubstituteFinder

HERE = Path(packages.__file__).parent


def test_the_catalog_lists_exactly_what_the_code_has():
    in_code = {}
    for path in HERE.rglob("*.py"):
        name = ".".join(path.relative_to(HERE).with_suffix("").parts).removesuffix(".__init__")
        if not any(part.startswith("_") for part in name.split(".")):
            module = importlib.import_module(f"{packages.__name__}.{name}")
            in_code[name] = {each for each in getattr(module, "__all__", ()) if hasattr(module, each)}
    assert in_code == {module: names for each in substitutes().values() for module, names in each.modules.items()}


def test_versions_agree():
    for substitute in substitutes().values():
        module = importlib.import_module(f"{packages.__name__}.{substitute.imports[0]}")
        assert getattr(module, "__version__", substitute.version) == substitute.version


@pytest.mark.parametrize(
    ("distribution", "name", "covered"),
    [
        ("flash-attn", "flash_attn", True),
        ("flash-attn", "flash_attn.bert_padding.unpad_input", True),
        ("flash-attn", "flash_attn.ops.triton", True),
        ("flash-attn", "flash_attn.ops.fused_dense.FusedDense", True),
        ("flash-attn", "flash_attn.ops.fused_dense.RowParallelLinear", False),
        ("flash-attn", "flash_attn.models.gpt.GPTLMHeadModel", False),
        ("flash-attn", "flash_attn_2_cuda", False),
        ("xformers", "xformers.ops.fmha.BlockDiagonalMask.from_seqlens", True),
        ("xformers", "xformers.ops.fmha.triton_splitk", False),
        ("pynvml", "pynvml.nvmlInit", True),
        ("mamba-ssm", "mamba_ssm.modules.mamba_simple.Mamba", True),
        ("tensorrt", "tensorrt", False),
    ],
)
def test_covers(distribution, name, covered):
    assert covers(distribution, name) is covered


def ask(expression, *paths, **environment):
    program = (
        "import json, sys; from importlib import metadata, util; from xpuify.ops.packages import install; "
        f"install(); install(); sys.path[:0] = {list(map(str, paths))}; print(json.dumps({expression}))"
    )
    return json.loads(subprocess.check_output([sys.executable, "-c", program], env=os.environ | environment))


def test_probes_get_consistent_answers_without_importing_torch():
    answers = ask(
        "[metadata.version('Flash_Attn'), metadata.version('pynvml'), metadata.packages_distributions()['xformers'],"
        "bool(util.find_spec('flash_attn')), list(metadata.distributions(name='mamba-ssm')),"
        "list(metadata.distributions(path=['/nowhere'])), __import__('pynvml').__name__, 'torch' in sys.modules]"
    )
    assert answers == ["2.8.3", substitutes()["pynvml"].version, ["xformers"], True, [], [], "pynvml", False]


def test_a_substitute_can_be_declined():
    probe = "[util.find_spec('apex'), list(metadata.distributions(name='apex')), bool(util.find_spec('nvtx'))]"
    assert ask(probe, XPUIFY_NO_SUBSTITUTE="flash-attn-3, Apex") == [None, [], True]


@pytest.mark.parametrize(
    ("source", "given"),
    [
        ("import flash_attn_interface", True),
        ("try:\n    import absent\nexcept ImportError:\n    import flash_attn_interface", True),
        ("try:\n    import flash_attn_interface\nexcept ImportError:\n    raise RuntimeError('install it')", True),
        ("try:\n    import flash_attn_interface\nexcept KeyboardInterrupt:\n    pass", True),
        ("try:\n    import flash_attn_interface\nexcept ModuleNotFoundError:\n    pass", False),
        ("try:\n    importlib.import_module('flash_attn_interface')\nexcept:\n    pass", False),
        ("with contextlib.suppress(ImportError):\n    from flash_attn_interface import flash_attn_func", False),
        ("if importlib.util.find_spec('flash_attn_interface'):\n    import flash_attn_interface", False),
    ],
)
def test_flash_attn_3_is_given_only_to_code_that_cannot_do_without(tmp_path, monkeypatch, source, given):
    finder = SubstituteFinder(set(), set())
    monkeypatch.setattr(sys, "meta_path", [finder, *sys.meta_path])
    (tmp_path / "user.py").write_text(f"import contextlib, importlib.util\n{source}\n")
    runpy.run_path(tmp_path / "user.py")
    listed = "flash-attn-3" in [each.name for each in finder.find_distributions()]
    assert bool(sys.modules.pop("flash_attn_interface", None)) == listed == given


def test_flash_attn_3_can_be_asked_for():
    assert ask("bool(util.find_spec('flash_attn_interface'))", XPUIFY_SUBSTITUTE="flash-attn-3")


INSTALLED = {
    "causal_conv1d/__init__.py": "",
    "causal_conv1d-1.5.0.dist-info/METADATA": "Name: causal_conv1d\nVersion: 1.5.0\n",
    "causal_conv1d-1.5.0.dist-info/RECORD": "causal_conv1d/__init__.py,,\n",
}


@pytest.mark.parametrize(
    ("files", "substituted", "versions"),
    [
        (INSTALLED, True, ["1.7.0", "1.5.0"]),
        (INSTALLED | {"causal_conv1d-1.5.0.dist-info/xpuify-build.json": "{}"}, False, ["1.5.0"]),
        ({"causal_conv1d.py": ""}, False, []),
        ({"causal_conv1d/setup.py": ""}, True, ["1.7.0"]),
    ],
    ids=["CUDA build", "xpuify's build", "the project's own module", "a checkout of the source"],
)
def test_who_wins(project, files, substituted, versions):
    probe = (
        "[util.find_spec('causal_conv1d').origin, [d.version for d in metadata.distributions(name='causal-conv1d')]]"
    )
    origin, found = ask(probe, project(files))
    assert (Path(origin).is_relative_to(HERE), found) == (substituted, versions)
