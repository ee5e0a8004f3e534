"""Python imports this at start-up in every process of a run, because `xpuify run` puts its folder on PYTHONPATH.

Any Python on the machine may come here, so this file asks little of it.
"""

import importlib.machinery
import importlib.util
import os
import sys


class RefuseTorch:
    """Stands in where xpuify is missing: a helper may run there, but PyTorch code would not be redirected."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "torch":
            sys.exit(
                f"xpuify run: {sys.executable} has no xpuify; install it with: {sys.executable} -m pip install xpuify"
            )


def run_the_one_that_this_hides() -> None:
    here = os.path.dirname(__file__)  # noqa: PTH120
    sys.path[:] = [each for each in sys.path if each != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


def join_the_run() -> None:
    if importlib.util.find_spec("xpuify") is None:
        sys.meta_path.insert(0, RefuseTorch())
    else:
        from xpuify.run import program

        program.boot()


try:
    run_the_one_that_this_hides()
finally:
    if "XPUIFY_RUN" in os.environ:
        join_the_run()
