import os
import subprocess
import sys

import pytest


def pytest_ignore_collect(collection_path, config):
    # The device cannot be taken out of a process again, so test_suites.py runs these in processes of their own.
    if collection_path.name == "on_device" and not config.getoption("xpuify", None):
        return True
    return None


@pytest.fixture(scope="session")
def python():
    def run(*arguments, env=None, **options):
        command = [sys.executable, *map(str, arguments)]
        environment = {**os.environ, "OMP_NUM_THREADS": "1", **(env or {})}
        return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=900, **options)

    return run


@pytest.fixture(scope="session")
def run_pytest(python):
    """Run pytest with xpuify's plugin and no other, whether or not its entry point is installed."""

    def run(*arguments, **options):
        plugins = "-p", "xpuify.rehearsal.pytest_plugin", "-p", "no:cacheprovider"
        return python("-m", "pytest", *plugins, *arguments, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, **options)

    return run
