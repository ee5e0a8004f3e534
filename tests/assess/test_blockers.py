import subprocess
import sys

import pytest

from xpuify.assess import assess
from xpuify.errors import InputError

KERNEL = "__global__ void add(float* x) { x[threadIdx.x] += 1; }\n"
SETUP = "from torch.utils.cpp_extension import CUDAExtension\n"
LIBRARY = {"pyproject.toml": "[project]\nname = 'lib'\n"}


def blockers(report):
    return {blocker.name: blocker for blocker in report.blockers}


@pytest.mark.parametrize(
    ("files", "required", "switch"),
    [
        ({"train.py": "import pycuda"}, True, ""),
        ({"train.py": "def cli():\n    import pycuda"}, True, ""),
        ({"train.py": "try:\n    import pycuda\nexcept KeyError:\n    pass"}, True, ""),
        ({"train.py": "if sys.platform == 'linux':\n    import pycuda"}, True, ""),
        ({"train.py": "class Fast:\n    def __init__(self):\n        import pycuda"}, False, "Fast.__init__()"),
        ({"train.py": "try:\n    import cupy\nexcept ImportError:\n    import pycuda"}, True, ""),
        ({"lib-1.dist-info/METADATA": "Name: lib\nRequires-Dist: pycuda>=1; extra == 'gpu'\n"}, False, "gpu"),
        ({"train.py": "def main():\n    import pycuda"}, True, ""),
        ({"train.py": "try:\n    import pycuda\nexcept ImportError:\n    raise SystemExit('no')"}, True, ""),
        ({"train.py": "try:\n    import pycuda\nexcept ImportError:\n    pass"}, False, "uninstalled"),
        ({"train.py": "if args.fast:\n    import pycuda"}, False, "args.fast"),
        (
            {"train.py": "def fast():\n    from lib import a", "lib/a.py": "import pycuda", "lib/__init__.py": ""},
            False,
            "fast()",
        ),
        ({"train.py": "if TYPE_CHECKING:\n    import pycuda"}, False, ""),
        ({"train.py": "import os", "tests/test_a.py": "import pycuda"}, False, "tests/test_a.py"),
        ({"pyproject.toml": "[project.optional-dependencies]\ngpu = ['pycuda']"}, False, "gpu"),
        ({**LIBRARY, "src/lib/__init__.py": "from . import a", "src/lib/a.py": "import pycuda"}, True, ""),
        (
            {**LIBRARY, "lib/__init__.py": "from .b import x", "lib/a.py": "import pycuda", "lib/b.py": ""},
            False,
            "lib/a.py",
        ),
        ({**LIBRARY, "lib/__init__.py": "", "lib/a.py": "import pycuda"}, True, ""),
        ({**LIBRARY, "lib/__init__.py": "", "lib/a.py": "import pycuda", "lib/b.py": ""}, False, "lib/a.py"),
    ],
)
def test_required_or_optional(project, files, required, switch):
    report = assess(project(files))
    assert blockers(report)["pycuda"].required is required
    assert switch in blockers(report)["pycuda"].switch
    assert report.verdict == ("BLOCKED" if required else "PARTIAL")


def test_a_blocker_has_its_chain_version_and_uses(project):
    files = {
        "train.py": "import os\nimport net.model",
        "net/__init__.py": "",
        "net/model.py": "\n\nfrom .layers import Attention",
        "net/layers.py": "import flash_attn as fa\nfa.flash_attn_func(q, k, v)",
        "requirements.txt": "flash_attn>=2.5",
    }
    blocker = blockers(assess(project(files)))["flash-attn"]
    assert blocker.chain == ("train.py:2", "net/model.py:3", "net/layers.py:1", "flash_attn")
    assert (blocker.version, blocker.uses) == (">=2.5", ("flash_attn.flash_attn_func",))


@pytest.mark.parametrize(("name", "route"), [("flash_attn_func", "substitute"), ("no_such_kernel", "boundary")])
def test_a_substitute_must_cover_every_name(project, name, route):
    report = assess(project({"train.py": f"from flash_attn import flash_attn_varlen_func, {name}"}))
    assert {each.route for each in [*report.blockers, *report.findings]} == {route}


@pytest.mark.parametrize(
    ("files", "required"),
    [
        ({"main.cu": KERNEL}, True),
        ({"setup.py": f"{SETUP}CUDAExtension('lib._C', [])", "lib/__init__.py": "from lib import _C"}, True),
        ({"setup.py": f"{SETUP}kind = CUDAExtension\nkind('Fast', [])", "lib/__init__.py": "import Fast"}, True),
        (
            {
                "setup.py": f"{SETUP}if on:\n    CUDAExtension('lib._C', [])",
                "lib/__init__.py": "def f():\n    from . import _C",
            },
            False,
        ),
        ({"train.py": "from torch.utils.cpp_extension import load\nload('add', ['add.cu'])"}, True),
    ],
)
def test_the_projects_own_kernels(project, files, required):
    report = assess(project({"add.cu": KERNEL, **files}))
    assert [(each.name, each.required, each.route) for each in report.blockers] == [
        ("cuda-extension", required, "translate")
    ]


def test_a_refused_library_blocks_unless_the_build_can_leave_it_out(project):
    assert assess(project({"main.cu": f"#include <cudnn.h>\n{KERNEL}"})).verdict == "BLOCKED"
    assert assess(project({"main.cu": f"#ifdef FAST\n#include <cudnn.h>\n#endif\n{KERNEL}"})).verdict == "PARTIAL"


def test_a_project_does_not_block_itself(project):
    assert assess(project({"apex/__init__.py": "", "train.py": "import apex"})).blockers == []


def test_an_environment_is_followed_but_not_run(project, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    site = next((tmp_path / "env").glob("lib/*/site-packages"))
    trap = f"import pathlib; pathlib.Path({str(tmp_path / 'ran')!r}).touch()\n"
    installed = {
        "trap.pth": f"{trap}editable\n",
        "editable/other.py": "import cupy\n",
        "helper/__init__.py": f"{trap}from .fast import go\n",
        "helper/fast.py": "import pycuda.driver\n",
        "pycuda-2025.1.dist-info/METADATA": "Name: pycuda\nVersion: 2025.1\n",
    }
    for name, text in installed.items():
        (site / name).parent.mkdir(exist_ok=True)
        (site / name).write_text(text)
    root = project({"train.py": "import helper"})

    assert assess(root).blockers == []
    [blocker] = assess(root, environment=str(tmp_path / "env/bin/python")).blockers
    assert (blocker.required, blocker.version) == (True, "==2025.1")
    assert blocker.chain[:3] == ("train.py:1", "site-packages/helper/__init__.py:2", "site-packages/helper/fast.py:1")
    project({"train.py": "import other"})
    assert list(blockers(assess(root, environment=str(tmp_path / "env/bin/python")))) == ["cupy"]
    assert not (tmp_path / "ran").exists()
    with pytest.raises(InputError, match="Python interpreter"):
        assess(root, environment=str(root))
