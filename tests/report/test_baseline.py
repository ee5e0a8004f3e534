import shlex
from pathlib import Path

import yaml

HOOK = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())[0]


def test_the_hook_fails_only_on_new_lock_in(project, xpuify):
    root = project({"a.py": "import torch\nx.cuda()\n"})
    _, *hook = shlex.split(HOOK["entry"])
    assert xpuify(*hook, cwd=root).returncode == 2
    xpuify("assess", "-o", "xpuify-baseline.sarif", cwd=root)

    project({"a.py": "import torch\n\n\nx.cuda()\ntorch.backends.cudnn.benchmark = True\n"})
    assert xpuify(*hook, cwd=root).returncode == 0

    project({"a.py": "import torch\nx.cuda()\ny.cuda()\n"})
    done = xpuify(*hook, cwd=root)
    assert (done.returncode, done.stderr) == (1, "a.py:3: new: .cuda() [cuda-method]\n")
