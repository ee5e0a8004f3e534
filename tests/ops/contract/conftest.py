"""The contract suite. It runs in rehearsal, or on the GPU that OPS_DEVICE names:

OPS_DEVICE=cuda pytest tests/ops/contract/check_*.py
"""

import contextlib
import os

import pytest

# Relative error in the norm, against float64. Triton's interpreter truncates to bfloat16, which doubles the rounding.
TOLERANCES = {"float32": 2e-5, "complex64": 2e-5, "float16": 2e-3, "bfloat16": 1.5e-2}


@pytest.fixture(scope="session")
def device():
    import torch

    if name := os.environ.get("OPS_DEVICE"):
        return torch.device(name)
    from xpuify import rehearsal

    rehearsal.enable()
    torch.set_num_threads(1)
    return torch.device("xpu")


@pytest.fixture
def draw(device):
    """Seeded random tensors on the device. `order` lists the axes as they lie in memory; `gap` leaves holes."""
    import torch

    generator = torch.Generator().manual_seed(0)

    def tensor(*shape, dtype=torch.float32, order=None, gap=0):
        order = order or range(len(shape))
        *outer, inner = (shape[axis] for axis in order)
        whole = torch.randn(*outer, inner + gap, generator=generator, dtype=torch.promote_types(dtype, torch.float32))
        return whole.to(device, dtype)[..., gap:].permute([list(order).index(axis) for axis in range(len(shape))])

    return tensor


@pytest.fixture(scope="session")
def close():
    import torch

    def check(actual, expected, name="", dtype=None):
        tolerance = TOLERANCES[str(dtype or actual.dtype).removeprefix("torch.")]
        assert actual.shape == expected.shape, name
        actual, expected = (t.detach().cpu().to(torch.complex128) for t in (actual, expected))
        finite = expected.isfinite()
        assert torch.equal(actual[~finite], expected[~finite]), name
        error, size = (actual - expected)[finite].norm(), expected[finite].norm()
        assert error <= tolerance * (size + 0.1), f"{name}: off by {error:.3g} in {size:.3g}"

    return check


@pytest.fixture
def conforms(device, draw, close):
    """Check an implementation against the float64 reference, forward and, for the `learned` arguments, backward."""
    import torch

    def widened(tensor):
        return tensor.detach().cpu().to(torch.promote_types(tensor.dtype, torch.float64))

    def check(operation, implementation, arguments, learned=(), side_stream=False, call=None):
        given = {name: getattr(arguments, name) for name in learned if getattr(arguments, name) is not None}
        leaves = {name: tensor.detach().requires_grad_() for name, tensor in given.items()}
        arguments = arguments._replace(**leaves)
        exact = {name: widened(tensor).requires_grad_() for name, tensor in given.items()}
        expected = operation.reference(arguments._replace(**exact))
        gradient = draw(*expected[0].shape, dtype=arguments[0].dtype)

        module = torch.get_device_module(device)
        stream = module.Stream() if side_stream else None
        if side_stream:
            stream.wait_stream(module.current_stream())
        with module.stream(stream), operation.using(implementation) if implementation else contextlib.nullcontext():
            for _ in range(2 if os.environ.get("OPS_DEVICE") else 1):  # On a GPU, a second launch bypasses the JIT.
                outputs = (call or operation)(arguments)
                gradients = torch.autograd.grad(outputs[0], list(leaves.values()), gradient) if leaves else ()
        if side_stream:
            module.current_stream().wait_stream(stream)

        assert outputs[0].dtype == arguments[0].dtype
        for index, output in enumerate(outputs):
            close(output, expected[index], f"output {index}", arguments[0].dtype)
        if leaves:
            ((expected[0] * gradient.cpu()).sum() + torch.zeros((), requires_grad=True)).backward()
            for (name, leaf), actual in zip(exact.items(), gradients, strict=True):
                close(actual, torch.zeros_like(leaf) if leaf.grad is None else leaf.grad, name, arguments[0].dtype)

    return check
