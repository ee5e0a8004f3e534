"""Compares torch's OpInfo operators on the rehearsal device with the CPU: values, gradients, and where results live."""

import itertools
import warnings

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map

# The jiterator operators claim CPU dtypes, and run only on CUDA.
OPERATORS = {
    info.full_name: info for info in op_db if info.supported_dtypes("cpu") and not info.name.startswith("jiterator")
}


DTYPES = torch.float32, torch.float64, torch.float16, torch.bfloat16, torch.complex64, torch.int64, torch.bool


class Disagreement(AssertionError):
    """A wrong result, as opposed to an error."""


def dtypes_of(info):
    supported = info.supported_dtypes("cpu")
    return [dtype for dtype in DTYPES if dtype in supported] or sorted(supported, key=str)


def to_cpu(value):
    """The same tensor on the CPU, gaps and offset included."""
    if isinstance(value, str | torch.device) and str(value).startswith("xpu"):
        return "cpu"
    if not isinstance(value, torch.Tensor) or not value.is_xpu:
        return value
    if value.layout != torch.strided or value.is_conj() or value.is_neg() or value._is_zerotensor():
        copy = value.detach().cpu()
    else:
        storage = value.untyped_storage().cpu()
        copy = torch.empty(0, dtype=value.dtype).set_(storage, value.storage_offset(), value.shape, value.stride())
    return copy.requires_grad_(value.requires_grad)


def tensors(values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def run(info, arguments, options):
    torch.manual_seed(0)
    results = tree_leaves(info(*arguments, **options))
    inputs = [tensor for tensor in tensors([arguments, options]) if tensor.requires_grad]
    outputs = [tensor for tensor in tensors(results) if tensor.requires_grad and tensor.layout == torch.strided]
    if not (inputs and outputs):
        return results, []
    weights = [torch.ones_like(output) for output in outputs]
    return results, torch.autograd.grad(outputs, inputs, weights, allow_unused=True)


def check(info, dtype, samples=None):
    """Return how many samples were compared. Raise if one fails or disagrees."""
    differentiable = dtype in info.supported_backward_dtypes("cpu") and dtype.is_floating_point
    compared = 0
    with warnings.catch_warnings(action="ignore"):
        torch.manual_seed(0)
        for sample in itertools.islice(info.sample_inputs("xpu", dtype, requires_grad=differentiable), samples):
            call = (sample.input, *sample.args), sample.kwargs
            is_on_device = any(tensor.is_xpu for tensor in tensors(call)) and "cpu" not in str(
                sample.kwargs.get("device")
            )
            try:
                expected = run(info, *tree_map(to_cpu, call))
            except (RuntimeError, TypeError):
                continue  # A sample that only accelerators take, so there is nothing to compare with.
            actual = run(info, *call)
            if is_on_device and info.name != "to" and not all(tensor.is_xpu for tensor in tensors(actual[0])):
                raise Disagreement("a result is not on the device")
            compare(info, tree_map(to_cpu, actual), expected)
            compared += 1
    return compared


def compare(info, actual, expected):
    if "empty" in info.name or info.name.startswith("resize"):  # Their elements are not defined.
        actual, expected = ([(tensor.shape, tensor.stride()) for tensor in tensors(x)] for x in (actual, expected))
    try:
        torch.testing.assert_close(actual, expected, equal_nan=True)
    except AssertionError as error:
        raise Disagreement(str(error)) from None
