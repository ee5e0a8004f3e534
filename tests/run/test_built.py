from xpuify.run.redirect.rewrite import rewritten

GUARDED = """
import torch
import torch_cluster

if torch.ones(1, device="cuda").is_cuda:
    print(torch_cluster.knn())
"""


def test_the_guard_of_a_cuda_only_package_opens_once_it_is_built(rehearse, tmp_path):
    site = tmp_path / "site"
    files = {
        "torch_cluster/__init__.py": "def knn(): return 'kernels'",
        "torch_cluster-1.dist-info/RECORD": "torch_cluster/__init__.py,,\n",
    }
    for name, text in files.items():
        (site / name).parent.mkdir(parents=True)
        (site / name).write_text(text)
    (tmp_path / "guarded.py").write_text(GUARDED)

    def printed():
        return rehearse(tmp_path / "guarded.py", env={"PYTHONPATH": str(site)}).stdout

    assert printed() == ""
    (site / "torch_cluster-1.dist-info/xpuify-build.json").write_text("{}")
    assert printed() == "kernels\n"


def test_a_package_that_imports_itself_by_name_takes_its_kernels(project):
    source = "import torch\nfrom sru.ops import on_gpu\ndef step(x):\n    return on_gpu(x) if x.is_cuda else x\n"
    root = project({"sru/__init__.py": "", "other/__init__.py": ""})
    for package, expected in (("sru", "redirected"), ("other", "left")):
        assert [note.kind for note in rewritten(source.encode(), f"{root}/{package}/cell.py").notes] == [expected]
