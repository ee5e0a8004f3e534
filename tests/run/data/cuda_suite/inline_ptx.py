"""Inline PTX and its inputs. Run beside an NVIDIA GPU, this records what the real instructions give."""

from pathlib import Path

import numpy as np
import torch
import triton
import triton.language as tl

RECORDED = Path(__file__).with_suffix(".npz")
SIZE = 64
TYPES = {"f": "float32", "d": "float64", "h": "float16", "b": "bfloat16", "i": "int32", "l": "int64", "c": "int8"}
REGISTERS = {"f": "f", "d": "d", "h": "h", "b": "h", "i": "r", "l": "l", "c": "r"}

SOFTPLUS = """{{
    .reg .pred big;
    setp.gt.f32 big, ${x}, 20.;
    @big mov.f32 ${y}, ${x};
    @!big ex2.approx.ftz.f32 ${y}, ${x};  // In base two.
    @!big add.f32 ${y}, ${y}, 1.0;
    @!big lg2.approx.ftz.f32 ${y}, ${y};
}}"""


def each(signature, names, *options):
    operands = ", ".join(f"${number}" for number in range(len(signature) - 1))
    return [(f"{name} {operands};", signature, *options) for name in names.split()]


def chosen_by(comparison, signature):
    return f"{{ .reg .pred p; setp.{comparison} p, $1, $2; selp.b32 $0, 7, -1, p; }}", signature


# The assembly, the types of the result and the inputs, and then any `pack` and constraints.
CASES = [
    *each("f=f", "cos.approx.f32 sin.approx.ftz.f32 tanh.approx.f32 ex2.approx.ftz.f32 lg2.approx.f32 rcp.approx.f32"),
    *each("f=f", "rsqrt.approx.f32 sqrt.approx.f32 sqrt.rn.f32 rcp.rn.f32 abs.f32 neg.f32 neg.ftz.f32 mov.b32"),
    *each("f=ff", "add.rn.f32 sub.f32 mul.ftz.f32 add.sat.f32 div.rn.f32 div.full.f32 min.f32 max.f32 max.NaN.f32"),
    *each("f=fff", "fma.rn.f32"),
    *each("d=dd", "add.f64 div.rn.f64 min.f64"),
    *each("h=hh", "add.f16 mul.rn.f16"),
    *each("b=b", "tanh.approx.bf16"),
    *each("h=hh", "sub.f16x2 max.f16x2", 2, "=r,r,r"),
    *each("b=bbb", "fma.rn.bf16x2", 2, "=r,r,r,r"),
    *each("f=f", "tanh.approx.f32", 1, "=r,r"),
    *each("i=ii", "add.s32 sub.s32 mul.lo.s32 mul.hi.s32 mul.hi.u32 min.s32 max.u32 and.b32 or.b32 xor.b32"),
    *each("i=ii", "shl.b32 shr.u32 shr.s32"),
    *each("i=i", "not.b32 neg.s32 abs.s32"),
    *each("l=ii", "mul.wide.s32 mul.wide.u32"),
    *each("i=iii", "mad.lo.s32 prmt.b32"),
    *each("c=cc", "xor.b32", 4),
    *each("i=f", "cvt.rni.s32.f32 cvt.rzi.s32.f32 cvt.rmi.u32.f32 cvt.rpi.s32.f32 cvt.rni.sat.s8.f32"),
    *each("f=f", "cvt.rni.f32.f32 cvt.sat.f32.f32"),
    *each("f=f", "cvt.rna.tf32.f32", 1, "=r,f"),
    *each("f=i", "cvt.rn.f32.s32 cvt.rn.f32.u32"),
    *each("l=i", "cvt.s64.s32 cvt.u64.u32"),
    *each("h=f", "cvt.rn.f16.f32"),
    *each("b=f", "cvt.rn.bf16.f32"),
    *each("f=h", "cvt.f32.f16"),
    *(chosen_by(f"{relation}.f32", "i=ff") for relation in ("lt", "geu", "ne", "neu", "eq", "nan")),
    *(chosen_by(comparison, "i=ii") for comparison in ("lt.s32", "hi.u32")),
    ("add.rn.f32 $0, $1, 0f3FC00000;", "f=f"),
    ("div.full.f32 $0, $2, $1;", "f=ff"),
    ("lop3.b32 $0, $1, $2, $3, 0xEA;", "i=iii"),
    ("lop3.b32 $0, $1, 0x000F000F, $2, 0x4D;", "i=ii"),
    ("mov.b64 $0, {$1, $2};", "l=ii"),
    ("{ .reg .b16 low, high; mov.b32 {low, high}, $1; mov.b32 $0, {high, low}; }", "i=i"),
    ("cvt.rn.bf16x2.f32 $0, $2, $1;", "b=f", 2, "=r,f,f"),
    ("{ .reg .b8 c<4>; mov.b32 {c0, c1, c2, c3}, $4;" + "".join(f"cvt.s32.s8 ${n}, c{n};" for n in range(4)) + "}",
     "i=c", 4, "=r,=r,=r,=r,r"),
    (SOFTPLUS.format(y=0, x=1), "f=f"),
    (SOFTPLUS.format(y=0, x=2) + SOFTPLUS.format(y=1, x=3), "f=f", 2, "=r,=r,r,r"),
]  # fmt: skip


@triton.jit
def kernel(out, a, b, c, count: tl.constexpr, assembly: tl.constexpr, constraints: tl.constexpr, pack: tl.constexpr):
    at = tl.arange(0, 64)
    x, y, z = tl.load(a + at), tl.load(b + at), tl.load(c + at)
    if count == 1:
        result = tl.inline_asm_elementwise(assembly, constraints, [x], out.dtype.element_ty, True, pack)
    elif count == 2:
        result = tl.inline_asm_elementwise(assembly, constraints, [x, y], out.dtype.element_ty, True, pack)
    else:
        result = tl.inline_asm_elementwise(assembly, constraints, [x, y, z], out.dtype.element_ty, True, pack)
    tl.store(out + at, result)


def operand(letter, position):
    random = np.random.RandomState(position)
    if letter in "ilc":
        values = np.r_[
            0, -1, 31, 32, 2**31 - 1, -(2**31), random.randint(0, 40, 20), random.randint(-(2**31), 2**31, 38)
        ]
    else:
        edges = [0, -0.0, np.inf, -np.inf, np.nan, 1e-40, 1e-6, 0.009, -0.011, 0.5, 1.5, 2.5, -2.5, 25, -200, 300, 3e9]
        values = np.r_[edges, 2 * random.randn(SIZE - len(edges))]
    return torch.from_numpy(np.roll(values, 3 * position)).to(getattr(torch, TYPES[letter])).cuda()


def name_of(assembly, signature, *options):
    return " ".join([*assembly.split(), signature, *map(str, options)]).replace("/", "")


def constraints_of(signature):
    return "=" + ",".join(REGISTERS[letter] for letter in signature.replace("=", ""))


def result_of(assembly, signature, pack=1, constraints=None):
    constraints = constraints or constraints_of(signature)
    inputs = [operand(letter, position) for position, letter in enumerate(signature[2:])]
    out = torch.empty_like(operand(signature[0], 0))
    kernel[(1,)](out, *(inputs * 3)[:3], len(inputs), assembly, constraints, pack, num_warps=1)
    return (out.float() if out.dtype == torch.bfloat16 else out).cpu().numpy()


def assert_agree(ours, theirs, assembly, signature, *options):
    """Exactly, unless the instruction approximates, or is one that Triton's interpreter would round twice."""
    if not any(word in assembly for word in ("approx", "full", "fma")):
        return np.testing.assert_array_equal(ours, theirs)
    usable = np.ones(SIZE, bool)
    if assembly.startswith(("sin", "cos")):  # PTX bounds their error only near zero.
        usable = operand("f", 0).abs().cpu().numpy() < 10
    relative = 2**-7 if signature[0] == "b" else 2**-10 if "tanh" in assembly else 1e-6
    return np.testing.assert_allclose(ours[usable], theirs[usable], relative, 0 if "tanh" in assembly else 2e-6)


if __name__ == "__main__":
    np.savez_compressed(RECORDED, **{name_of(*case): result_of(*case) for case in CASES})
