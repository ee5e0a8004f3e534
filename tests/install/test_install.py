"""Against a folder of small wheels that stands in for the index, in a new environment that borrows xpuify."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

import xpuify
from xpuify.errors import InputError
from xpuify.install import declared

WHEELS = {
    ("trainer", "1.0"): ["torch==2.1.0", "tokens<2", "flash-attn>=2", "nvidia-cublas-cu12", "pycuda"],
    ("tokens", "1.5"): [],
    ("tokens", "2.0"): [],
    ("torch", "2.1.0"): ["nvidia-cudnn-cu12"],
    ("nvidia-cublas-cu12", "12.0"): ["only-for-cublas"],
    ("only-for-cublas", "1.0"): [],
    ("sympy", "1.0"): [],
    ("cupy-cuda12x", "1.0"): [],
    ("einops", "1.0"): [],
    ("portable", "1.0"): ["pycuda; os_name == 'none'", "xformers; os_name == 'none'", "apex; os_name != 'none'"],
    ("careful", "1.0"): ["pycuda"],
}
SOURCES = {
    "trainer": "import pycuda.driver\n",
    "careful": "try:\n    import pycuda.driver\nexcept ImportError:\n    pass\n",
}


@pytest.fixture
def environment(tmp_path):
    index = tmp_path / "index"
    index.mkdir()
    for (name, version), needs in WHEELS.items():
        module = name.replace("-", "_")
        with zipfile.ZipFile(index / f"{module}-{version}-py3-none-any.whl", "w") as wheel:
            requires = "".join(f"Requires-Dist: {each}\n" for each in needs)
            info = f"{module}-{version}.dist-info"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{module}/__init__.py", SOURCES.get(name, ""))
            wheel.writestr(f"{info}/RECORD", f"{module}/__init__.py,,\n")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    site = next((tmp_path / "env").glob("lib/*/site-packages"))
    (site / "borrowed.pth").write_text(f"{Path(xpuify.__file__).parents[1]}\n{sysconfig.get_path('purelib')}\n")

    def install(root, *options, pip_conf=f"find-links = {index} {tmp_path}/absent"):
        (tmp_path / "pip.conf").write_text(f"[global]\n{pip_conf}\n")
        variables = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "UV_"))}
        variables |= {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf"), "UV_NO_CACHE": "1"}
        command = [tmp_path / "env/bin/python", "-m", "xpuify", "install", root, *options]
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        return done, sorted(path.name.removesuffix(".dist-info") for path in site.glob("*.dist-info"))

    return install


LISTED = "--no-index\n--extra-index-url https://download.pytorch.org/whl/cu121\ntrainer\ntokens\ntorch==2.1.0+cu121\n"


def test_each_dependency_takes_its_route(project, environment):
    done, installed = environment(project({"requirements.txt": LISTED}))
    assert done.returncode == 1
    assert "still needs pycuda;" in done.stderr
    assert installed == ["einops-1.0", "tokens-1.5", "trainer-1.0"]
    sections = dict(re.findall(r"^(\w+):\n((?:  .*\n)+)", done.stdout, re.MULTILINE))
    assert "torch (for flash-attn, trainer)" in sections["Keep"]
    assert "nvidia-cublas-cu12 (for trainer)" in sections["Drop"]
    assert "flash-attn (for trainer)" in sections["Substitute"]
    assert "pycuda (for trainer)" in sections["Remains"]


def test_a_cuda_package_for_another_platform_is_left_out(project, environment):
    done, installed = environment(project({"requirements.txt": "--no-index\nportable\n"}))
    assert (done.returncode, installed) == (0, ["portable-1.0"]), done.stderr
    assert re.findall("pycuda|xformers|numpy|apex", done.stdout) == ["apex"]


@pytest.mark.parametrize(("listed", "status"), [("careful", 0), ("careful\npycuda", 1), ("careful\ntrainer", 1)])
def test_what_remains_fails_unless_its_users_can_do_without(project, environment, listed, status):
    done, installed = environment(project({"requirements.txt": f"--no-index\n{listed}\n", "a.py": "import pycuda"}))
    assert (done.returncode, "careful-1.0" in installed) == (status, True), done.stderr


def test_the_last_line_is_the_command_that_builds_the_projects_kernels(project, environment):
    script = "from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension('k', ['k.cu'])\n"
    root = project({"requirements.txt": "--no-index\n", "ops/setup.py": script, "ops/k.cu": "__global__ void k() {}"})
    assert environment(root, "--dry-run")[0].stdout.endswith(f"xpuify build {root}/ops --install\n")


def test_a_substitute_brings_what_its_original_would(project, environment):
    done, _ = environment(project({"requirements.txt": "--no-index\nflash-attn\n"}), "--dry-run")
    assert (done.returncode, "einops" in done.stdout) == (0, True), done.stderr


def test_what_a_stopped_run_left_half_there_is_installed_again(project, environment, tmp_path):
    root = project({"requirements.txt": "--no-index\ntokens==1.5\n"})
    site = next((tmp_path / "env").glob("lib/*/site-packages"))
    assert environment(root)[0].returncode == 0
    # A file in the way stops uv as it replaces the package. Killed there, it may have written the metadata already.
    shutil.copytree(site / "tokens-1.5.dist-info", tmp_path / "metadata")
    for folder in site.glob("tokens*"):
        shutil.rmtree(folder)
    (site / "tokens").touch()
    assert environment(root)[0].returncode == 1
    (site / "tokens").unlink()
    shutil.copytree(tmp_path / "metadata", site / "tokens-1.5.dist-info", dirs_exist_ok=True)

    done, _ = environment(root)
    assert (done.returncode, (site / "tokens/__init__.py").exists()) == (0, True), done.stderr
    assert "Install:" not in environment(root, "--dry-run")[0].stdout


@pytest.mark.parametrize("remains", ["tokens-1.5", "tokens-2.0"])
def test_what_a_stopped_run_left_of_some_metadata_is_no_obstacle(project, environment, tmp_path, remains):
    site = next((tmp_path / "env").glob("lib/*/site-packages"))
    (site / f"{remains}.dist-info").mkdir()
    (site / ".xpuify-unfinished").write_text("tokens")
    done, installed = environment(project({"requirements.txt": "--no-index\ntokens==1.5\n"}))
    assert (done.returncode, installed, (site / "tokens").exists()) == (0, ["tokens-1.5"], True), done.stderr


def test_paths_and_addresses_are_installed(project, environment, tmp_path):
    wheel = tmp_path / "index/only_for_cublas-1.0-py3-none-any.whl"
    address = f"only-for-cublas @ {wheel.as_uri()}#sha256={hashlib.sha256(wheel.read_bytes()).hexdigest()}"
    paths = (f"{tmp_path}/index/{name}-py3-none-any.whl" for name in ("tokens-2.0", "torch-2.1.0", "cupy_cuda12x-1.0"))
    done, installed = environment(project({"requirements.txt": "\n".join(["--no-index", address, *paths])}))
    assert installed == ["only_for_cublas-1.0", "tokens-2.0"], done.stderr


def test_a_frozen_list_leaves_torch_working(project, environment):
    files = {
        "requirements.txt": "--no-index\n-c more/limits.txt\nsympy==1.0\ntrainer\nmamba-ssm; os_name == 'none'\n",
        "more/limits.txt": "torch==2.1.0+cu121\ntokens==1.5\n",
    }
    done, installed = environment(project(files))
    assert installed == ["einops-1.0", "tokens-1.5", "trainer-1.0"], done.stderr
    assert "stays, since torch needs >=" in done.stdout
    assert "mamba-ssm" not in done.stdout


def test_a_folder_of_wheels_is_found_from_the_file_that_names_it(project, environment, tmp_path):
    root = project({"requirements.txt": "--no-index\n-f wheels\ntokens\n", "wheels/README": ""})
    (tmp_path / "index/tokens-2.0-py3-none-any.whl").rename(root / "wheels/tokens-2.0-py3-none-any.whl")
    done, installed = environment(root)
    assert installed == ["tokens-2.0"], done.stderr


@pytest.mark.parametrize(
    ("settings", "listed", "release"),
    [
        ("index-url = {old}\nextra-index-url =", "", "1.5"),
        ("index-url = {new}\nextra-index-url = {old}", "", "2.0"),
        ("index-url = {new}\nextra-index-url = {new}", "--index-url {old}", "1.5"),
        ("index-url = {new}\nno-index = true\nfind-links = {old}/tokens", "", "1.5"),
    ],
)
def test_packages_come_from_where_pip_would_take_them(project, environment, tmp_path, settings, listed, release):
    for name, version in ("old", "1.5"), ("new", "2.0"):
        (folder := tmp_path / name / "tokens").mkdir(parents=True)
        wheel = shutil.copy(tmp_path / f"index/tokens-{version}-py3-none-any.whl", folder)
        (folder / "index.html").write_text(f'<a href="{Path(wheel).name}">{Path(wheel).name}</a>')
    places = {name: (tmp_path / name).as_uri() for name in ("old", "new")}
    root = project({"requirements.txt": f"{listed.format(**places)}\ntokens\n"})
    done, installed = environment(root, pip_conf=settings.format(**places))
    assert installed == [f"tokens-{release}"], done.stderr


def test_a_folder_with_kernels_is_built_and_then_given_what_it_requires(project, environment):
    script = """from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
setup(name="ops", version="1", install_requires=["tokens<2", "torch==2.1.0"],
      ext_modules=[CUDAExtension("ops", ["k.cu"])], cmdclass={"build_ext": BuildExtension})
"""
    kernel = "__global__ void k() {}\nvoid launch() { k<<<1, 1>>>(); }\n"
    done, installed = environment(
        project({"requirements.txt": "--no-index\n./ops\n", "ops/setup.py": script, "ops/k.cu": kernel})
    )
    assert (done.returncode, installed) == (0, ["ops-1", "tokens-1.5"]), done.stderr


def test_a_dry_run_installs_nothing(project, environment):
    done, installed = environment(project({"requirements.txt": LISTED}), "--dry-run")
    assert (done.returncode, "trainer==1.0" in done.stdout, installed) == (1, True, [])


def test_a_conflict_installs_nothing(project, environment):
    done, installed = environment(project({"requirements.txt": "--no-index\ntrainer\ntokens>=2\n"}))
    assert (done.returncode, installed) == (1, [])
    assert "tokens" in done.stderr


@pytest.mark.parametrize(
    "files",
    [
        {
            "requirements.txt": "-r more/base.txt\r\n".encode("utf-16"),
            "more/base.txt": "a>=1 \\\n --hash=sha256:0 # why",
        },
        {"pyproject.toml": "[project]\ndependencies = ['a>=1']"},
        {"setup.cfg": "[options]\ninstall_requires =\n  a>=1\n"},
        {"setup.cfg": "[options]\ninstall_requires = file: base.in\n", "base.in": "a>=1"},
        {"pyproject.toml": "[tool.setuptools.dynamic]\ndependencies = {file = ['base.in']}", "base.in": "a>=1"},
        {"setup.py": "needs = ['a>=1']\nraise SystemExit\nsetup(install_requires=needs)"},
    ],
)
def test_requirements_are_read_wherever_they_are_declared(project, files):
    assert declared.requirements(project(files)) == ["a>=1"]


@pytest.mark.parametrize(
    ("entry", "line"),
    [
        ("'^0.2.3'", "a>=0.2.3,==0.2.*"),
        ("'^1.2'", "a>=1.2,==1.*"),
        ("'~1.2.3'", "a>=1.2.3,==1.2.*"),
        ("'*'", "a"),
        ("{version = '1.0', extras = ['b']}", "a[b]==1.0"),
    ],
)
def test_poetrys_ranges(project, entry, line):
    root = project({"pyproject.toml": f"[tool.poetry.dependencies]\npython = '^3.11'\na = {entry}\n"})
    assert declared.requirements(root) == [line]


@pytest.mark.parametrize(
    ("script", "computes"),
    [
        ("needs = ['a']\nsetup(install_requires=needs)", False),
        ("needs = ['a']\nneeds.append('b')\nsetup(install_requires=needs)", True),
        ("setup(install_requires=['a', f'b=={version}'])", True),
        ("setup(install_requires=['a'] + more)", True),
    ],
)
def test_requirements_that_go_unread_are_noticed(project, script, computes):
    assert declared.computes_requirements(project({"setup.py": script})) is computes


def test_computed_requirements_are_not_guessed(project):
    with pytest.raises(InputError, match="without running it"):
        declared.requirements(project({"setup.py": "setup(install_requires=load())"}))
