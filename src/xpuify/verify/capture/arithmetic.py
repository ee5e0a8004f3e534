"""Making a dtype mean the same on every device: no TF32, one autocast policy, and the same eager code."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from xpuify.verify.capture.patches import Patches, aten

# CUDA and XPU share these lists (ATen/autocast_mode.h). The CPU has its own, so its dtypes would differ.
_LOWERED = "addmv addr einsum mv lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell"
_RAISED = (
    "acos asin cosh erfinv exp expm1 log log10 log2 log1p reciprocal rsqrt sinh tan pow.Tensor_Scalar "
    "pow.Tensor_Tensor pow.Scalar softplus layer_norm rms_norm group_norm cosine_similarity dist pdist renorm "
    "logsumexp softmax.int log_softmax.int cumprod cumsum sum sum.dim_IntList linalg_vector_norm upsample_nearest1d "
    "upsample_nearest2d upsample_nearest3d upsample_linear1d upsample_bilinear2d upsample_trilinear3d "
    "upsample_bicubic2d"
)
_UNTOUCHED = (
    "adaptive_avg_pool3d adaptive_max_pool3d avg_pool3d max_pool3d max_unpool2d max_unpool3d reflection_pad1d "
    "reflection_pad2d replication_pad1d replication_pad2d replication_pad3d"
)
_PRECISION_SETTERS = (
    "_set_cublas_allow_tf32 _set_cudnn_allow_tf32 _set_onednn_allow_tf32 _set_float32_matmul_precision "
    "_set_fp32_precision_setter"
)


def install(patches: Patches, device_type: str, note: Callable[[str], object]) -> None:
    _hold_tf32_off(patches, device_type)
    if device_type == "cpu":
        _autocast_as_on_a_gpu(patches)

    # This path exists on some devices only, and passes over the layer's submodules.
    patches.callback(torch.backends.mha.set_fastpath_enabled, torch.backends.mha.get_fastpath_enabled())
    torch.backends.mha.set_fastpath_enabled(False)

    def eager(original: object, model: Any = None, **options: Any) -> Any:
        note("`torch.compile` was switched off, so the kernels that it generates were not compared.")
        return (lambda function: function) if model is None else model

    patches.wrap(torch, "compile", eager)
    patches.wrap(torch.nn.Module, "compile", lambda original, module, **options: eager(original, module))


def _hold_tf32_off(patches: Patches, device_type: str) -> None:
    backends: Any = torch.backends
    for switches in {"cuda": [backends.cudnn, backends.cuda.matmul], "xpu": [backends.mkldnn]}.get(device_type, []):
        if switches.allow_tf32:
            switches.allow_tf32 = False
            patches.callback(setattr, switches, "allow_tf32", True)

    def ignored(*args: object) -> None:
        pass

    for name in _PRECISION_SETTERS.split():
        patches.set(torch._C, name, ignored)
    for module in backends.cudnn, backends.mkldnn:  # These took hold of their setters when torch was imported.
        patches.set(vars(type(module))["allow_tf32"], "setter", ignored)


def _autocast_as_on_a_gpu(patches: Patches) -> None:
    kernels: dict[str, Callable[..., Any]] = dict.fromkeys(_UNTOUCHED.split(), torch.library.fallthrough_kernel)
    kernels |= {name: partial(_cast, aten(name), None) for name in _LOWERED.split()}
    kernels |= {name: partial(_cast, aten(name), torch.float32) for name in _RAISED.split()}
    patches.override("AutocastCPU", kernels)


def _cast(operator: Any, dtype: torch.dtype | None, *args: Any, **kwargs: Any) -> Any:
    def cast(tensor: Tensor) -> Tensor:
        is_eligible = tensor.is_floating_point() and tensor.dtype != torch.float64
        return tensor.to(dtype or torch.get_autocast_dtype("cpu")) if is_eligible else tensor

    with torch._C._DisableAutocast():
        args, kwargs = tree_map_only(Tensor, cast, (args, kwargs))
        return operator(*args, **kwargs)
