import os

import pytest


@pytest.fixture(scope="session")
def one_thread():
    """An environment for other processes. On tensors this small, more threads only spin."""
    return {name: value for name, value in os.environ.items() if name != "XPUIFY_DEVICE"} | {"OMP_NUM_THREADS": "1"}


@pytest.fixture(autouse=True)
def _one_thread_here(request):
    if "torch" not in vars(request.module):
        yield
        return
    torch = request.module.torch
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
