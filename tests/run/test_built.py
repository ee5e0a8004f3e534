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
