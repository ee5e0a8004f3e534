"""CUDA-only code, run by `xpuify run -m pytest`: NVIDIA's dialect of Triton."""

import torch
import triton
import triton.language as tl
from triton.language.extra.cuda import libdevice


@triton.jit
def fast_tanh(x):
    return tl.inline_asm_elementwise(
        "tanh.approx.f32 $0, $1;",
        constraints="=f,f",
        args=[x],
        dtype=tl.float32,
        is_pure=True,
        pack=1,
    )


@triton.jit
def kernel(source, tanh, quotient, erf):
    at = tl.arange(0, 8)
    x = tl.load(source + at)
    tl.store(tanh + at, fast_tanh(x))
    tl.store(
        quotient + at, tl.inline_asm_elementwise("div.full.f32 $0, $2, $1;", "=f,f,f", [x, x + 1], tl.float32, True, 1)
    )
    tl.store(erf + at, libdevice.erf(x))


def test_inline_ptx_and_libdevice():
    x = torch.tensor([-30, -1, -0.011, 1e-6, 0.009, 0.02, 2, 30]).cuda()
    tanh, quotient, erf = (torch.empty_like(x) for _ in range(3))
    kernel[(1,)](x, tanh, quotient, erf)
    torch.testing.assert_close(tanh, x.tanh(), rtol=2**-11, atol=0)
    torch.testing.assert_close([quotient, erf], [(x + 1) / x, x.erf()])
