from pathlib import PurePosixPath

import pytest

from xpuify.scan import dependencies
from xpuify.scan.facts import EntryPoint, ProviderUse, Requirement
from xpuify.scan.source import Source


def declared(scanned):
    return [(fact.name, fact.version, fact.group) for fact in scanned.facts if isinstance(fact, Requirement)]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "requirements.txt",
            "# apex\nnumpy\nFlash_Attn >= 2.5 ; os_name == 'posix'  # a",
            [("flash-attn", ">= 2.5", "")],
        ),
        ("requirements/base.txt", "cupy-cuda12x==13.0 \\\n  --hash=sha256:0", [("cupy", "==13.0", "")]),
        ("requirements-dev.txt", "-e git+https://github.com/NVIDIA/apex.git@a", [("apex", "", "dev")]),
        ("docs/requirements.txt", "transformers", [("transformers", "", "docs")]),
        ("pyproject.toml", '[project]\ndependencies = ["xformers"]', [("xformers", "", "")]),
        ("pyproject.toml", '[project.optional-dependencies]\nfast = ["apex"]', [("apex", "", "fast")]),
        ("pyproject.toml", '[dependency-groups]\na = [{include-group = "b"}, "apex"]', [("apex", "", "a")]),
        ("pyproject.toml", '[tool.poetry.group.gpu.dependencies]\napex = "^1"', [("apex", "^1", "gpu")]),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\napex = {version = "1", optional = true}\n[tool.poetry.extras]\na = ["apex"]',
            [("apex", "1", "a")],
        ),
        ("Pipfile", '[dev-packages]\npycuda = "*"', [("pycuda", "*", "dev")]),
        (
            "setup.cfg",
            "[options]\ninstall_requires =\n  # a\n  apex\n[options.extras_require]\ngpu = pycuda>1",
            [("apex", "", ""), ("pycuda", ">1", "gpu")],
        ),
        (
            "environment.yml",
            "dependencies:\n- conda-forge::cupy=13\n- pip:\n  - apex",
            [("cupy", "=13", ""), ("apex", "", "")],
        ),
        ("install.sh", "pip install 'apex>1'", [("apex", ">1", "install.sh")]),
    ],
)
def test_declarations(scan, path, text, expected):
    assert declared(scan(path, text)) == expected


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (
            "requirements.txt",
            "--extra-index-url https://download.pytorch.org/whl/cu126\ntorch==2.8.0+cu126  # a\n",
            "--extra-index-url https://download.pytorch.org/whl/xpu\ntorch==2.8.0+xpu  # a\n",
        ),
        (
            "requirements.txt",
            "a\nnvidia-nccl-cu12==2 \\\n  --hash=a:0\n    # via torch\ntriton\n# b\nb\n",
            "a\n# b\nb\n",
        ),
        (
            "pyproject.toml",
            '[project]\ndependencies = ["triton", "a", "nvidia-cublas-cu12"]\n',
            '[project]\ndependencies = ["a", ]\n',
        ),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\ntriton = "*"\ntorch = {version = "2.8.0+cu126"}\n',
            '[tool.poetry.dependencies]\ntorch = {version = "2.8.0+xpu"}\n',
        ),
        (
            "pyproject.toml",
            '[[tool.uv.index]]\nurl = "https://download.pytorch.org/whl/cu128"\n',
            '[[tool.uv.index]]\nurl = "https://download.pytorch.org/whl/xpu"\n',
        ),
        ("setup.cfg", "[options]\ninstall_requires =\n  triton\n  a\n", "[options]\ninstall_requires =\n  a\n"),
        ("environment.yml", "dependencies:\n  - cudatoolkit=11.8\n  - a\n", "dependencies:\n  - a\n"),
    ],
)
def test_ports(check_port, path, before, after):
    check_port(path, before, after)


@pytest.mark.parametrize(
    ("path", "text", "found"),
    [
        ("requirements.txt", "torch\ntorchaudio\ntransformers\nbarracuda\n", []),
        ("requirements.txt", "torch==2.1.0+cu118", ["cuda-wheel manual torch==2.1.0+cu118"]),
        ("requirements.txt", "mamba-ssm", ["requirement-cuda-only build mamba-ssm"]),
        ("requirements.txt", "spacy[cuda12x]", ["requirement-conditional manual spacy[cuda12x]"]),
        ("env.yaml", "dependencies:\n- pytorch-cuda=12.1", ["cuda-wheel manual pytorch-cuda=12.1"]),
        ("env.yaml", "dependencies:\n- pip:\n  - triton", ["requirement-superfluous manual triton"]),
        ("Chart.yaml", "dependencies:\n- name: apex\n", []),
    ],
)
def test_reports_without_rewriting(scan, path, text, found):
    scanned = scan(path, text)
    assert (scanned.found, scanned.ported) == (found, text)


def test_a_lock_file_gives_one_finding(scan):
    names = ["numpy", "nvidia-cublas-cu12", "nvidia-cudnn-cu12", "xformers"]
    scanned = scan("uv.lock", "".join(f'[[package]]\nname = "{name}"\n' for name in names))
    assert scanned.found == ["lock-file manual nvidia-cublas-cu12"]
    assert "xformers" in scanned.hits[0].note
    assert not declared(scanned)


def test_entry_points(scan):
    project = scan("pyproject.toml", '[project.scripts]\na = "pkg.cli:main"\n')
    setup = scan("setup.cfg", "[options.entry_points]\nconsole_scripts =\n  a = pkg.b:main\n")
    assert [fact.module for fact in project.facts + setup.facts if isinstance(fact, EntryPoint)] == ["pkg.cli", "pkg.b"]


def test_a_cloud_client_is_a_provider(scan):
    assert [type(fact) for fact in scan("requirements.txt", "llama-index-llms-nvidia").facts] == [ProviderUse]


def test_one_requirement_in_another_file():
    requirement, hit = dependencies.requirement(Source(PurePosixPath("setup.py"), b'["apex>1"]'), 2, 8, "gpu")
    assert (requirement, hit.start, hit.end) == (Requirement(2, 8, "apex", ">1", "gpu"), 2, 8)
