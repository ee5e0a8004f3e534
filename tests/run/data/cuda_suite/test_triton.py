"""CUDA-only code, run by `xpuify run -m pytest`: NVIDIA's dialect of Triton."""

import inline_ptx
import numpy as np
import pytest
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


@pytest.mark.parametrize("case", inline_ptx.CASES, ids=lambda case: inline_ptx.name_of(*case)[:60])
def test_inline_ptx_gives_what_it_gave_on_an_nvidia_h200(case):
    inline_ptx.assert_agree(inline_ptx.result_of(*case), np.load(inline_ptx.RECORDED)[inline_ptx.name_of(*case)], *case)


@pytest.mark.parametrize(
    ("assembly", "named"),
    [
        ("ld.global.b32 $0, [$1];", "`ld.global.b32`"),
        ("add.rz.f32 $0, $1, $1;", "`add.rz.f32`"),
        ("cvt.rz.f16.f32 $0, $1;", "`cvt.rz.f16.f32`"),
        ("cvt.sat.s8.s32 $0, $1;", "`cvt.sat.s8.s32`"),
        ("shfl.sync.bfly.b32 $0, $1, 1, 31, -1;", "`shfl.sync.bfly.b32`"),
        ("mov.u32 $0, %laneid;", "the register `%laneid`"),
        ("add.f32 $0, $1, $3;", r"the register `\$3`"),
        ("again: bra again;", "a label"),
        ("add.f32 $0 $1", "the inline assembly `add.f32"),
    ],
)
def test_other_ptx_is_refused_by_name(assembly, named):
    with pytest.raises(triton.TritonError, match=f"{named}.* has no portable form"):
        inline_ptx.result_of(assembly, "f=f")


@triton.jit
def two_results(source):
    at = tl.arange(0, 2)[:, None] * 4 + tl.arange(0, 4)
    assembly: tl.constexpr = "add.s32 $0, $4, $6; add.s32 $1, $5, $7; neg.s32 $2, $4; neg.s32 $3, $5;"
    operands = [tl.load(source + at), 10]
    total, negated = tl.inline_asm_elementwise(assembly, "=r,=r,=r,=r,r,r,r,r", operands, (tl.int32, tl.int32), True, 2)
    tl.store(source + at, 100 * total + negated)


def test_ptx_with_two_results_of_a_matrix_and_a_scalar():
    x = torch.arange(8, dtype=torch.int32).cuda()
    two_results[(1,)](x)
    assert x.tolist() == [100 * (n + 10) - n for n in range(8)]


@triton.autotune([triton.Config({}, maxnreg=limit) for limit in (128, None)], key=[])
@triton.jit
def tuned_for_nvidia(out):
    tl.store(out, 1)


def test_hints_for_nvidia_are_dropped():
    out = torch.zeros(1).cuda()
    tuned_for_nvidia[(1,)](out, launch_pdl=True)
    assert out.item() == 1
