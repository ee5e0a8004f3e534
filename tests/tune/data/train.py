"""A substitute whose default is a needlessly slow implementation, and a translated kernel on torch's memory."""

import ctypes
import sys

import torch
from flash_attn import flash_attn_func

from xpuify.ops.attention import ATTENTION, sdpa

ATTENTION.register("wrong", lambda a: tuple(1.01 * each for each in sdpa.run(a)))
ATTENTION.register("slow", lambda a: [sdpa.run(a) for _ in range(5)][-1])

torch.manual_seed(0)
qkv = torch.randn(1, 30, 3, 2, 16, device="cuda", requires_grad=True)
for _ in range(2):
    flash_attn_func(*qkv.unbind(2), causal=True).square().sum().backward()

values = torch.arange(128.0, device="cuda")
ctypes.CDLL(sys.argv[1]).double_them(ctypes.c_void_p(values[64:].data_ptr()))
print(f"{qkv.grad.norm().item():.3f} {values.sum().item()} {torch.rand(1).item()}")
