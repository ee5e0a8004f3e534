"""The passes that remove what SPIR-V lacks keep a function's meaning. LLVM's constant folder is the judge."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xpuify.translate import llvm
from xpuify.translate.ir.module import Module
from xpuify.translate.lower import legalise
from xpuify.translate.lower.kernel import ENTRY, Kernel

OPENCL = {"clz": "ctlz", "ctz": "cttz", "popcount": "ctpop", "s_abs": "abs"}
OPENCL |= {f"{sign}_{op}": sign + op for sign in "su" for op in ("min", "max")}
OPENCL |= {f"{sign}_{op}_sat": f"{sign}{op}.sat" for sign in "su" for op in ("add", "sub")}

OPERATIONS = [f"%r = {op} T %a, %b" for op in ("add", "sub", "mul", "xor")]
OPERATIONS += [f"%n = and T %b, DISTANCES\n  %r = {op} T %a, %n" for op in ("shl", "lshr", "ashr")]
OPERATIONS += [f"%c = icmp {test} T %a, %b\n  %r = sext i1 %c to T" for test in ("eq", "ult", "sle", "sgt")]
OPERATIONS += [f"%r = call T @llvm.{name}(T %a, T %b)" for name in ("smin", "umax", "sadd.sat", "usub.sat", "scmp")]
OPERATIONS += [f"%r = call T @llvm.{name}(T %a, i1 false)" for name in ("abs", "ctlz", "cttz")]
OPERATIONS += [f"%r = call T @llvm.{name}(T %a)" for name in ("ctpop", "bitreverse")]
OPERATIONS += [f"%n = and T %b, 63\n  %r = call T @llvm.{name}(T %a, T %b, T %n)" for name in ("fshl", "fshr")]
OPERATIONS += [
    f"%p = call {{T, i1}} @llvm.{name}.with.overflow(T %a, T %b)\n  %c = extractvalue {{T, i1}} %p, 1\n  %r = zext i1 %c to T"
    for name in ("sadd", "ssub", "usub")
]
OPERATIONS += ["%s = alloca T\n  store T %a, ptr %s\n  %r = load T, ptr %s"]


def function(operation, bits, a, b):
    body = f"""define i64 @{ENTRY}() {{
  %a = add T {a % (1 << bits)}, 0
  %b = add T {b % (1 << bits)}, 0
  {operation}
  %wide = {"zext" if bits < 128 else "freeze"} T %r{" to i128" * (bits < 128)}
  %top = lshr i128 %wide, 61
  %mixed = add i128 %wide, %top
  %result = trunc i128 %mixed to i64
  ret i64 %result
}}"""
    return llvm.run([Module(re.sub(r"\bT\b", f"i{bits}", body).replace("DISTANCES", str(bits - 1)))], ENTRY, [])


def value_of(module):
    for name in module.declarations():
        if match := re.fullmatch(r"__xpuify_ocl_(\w+)_(i\d+)", name):
            module.add(definition(name, *match.groups(), len(module.signature(name).arguments)))
    return re.search(r"ret i64 (-?\d+)", str(llvm.run([module], ENTRY, [], optimise=True)))[1]


def definition(name, instruction, type, count):
    parameters = ", ".join(f"{type} %{letter}" for letter in "ab"[:count])
    if instruction == "u_mul_hi":
        steps = "%x = zext i64 %a to i128\n %y = zext i64 %b to i128\n %p = mul i128 %x, %y\n %h = lshr i128 %p, 64"
        steps += "\n %r = trunc i128 %h to i64"
    else:
        flag = ", i1 false" * (instruction in ("clz", "ctz", "s_abs"))
        steps = f"%r = call {type} @llvm.{OPENCL[instruction]}({parameters}{flag})"
    return f"define {type} @{name}({parameters}) {{\n {steps}\n ret {type} %r\n}}"


NUMBERS = st.one_of(st.integers(-2, 2), st.integers(0, 127).map(lambda n: 1 << n), st.integers(0, 2**128))


@pytest.mark.parametrize("operation", OPERATIONS)
@settings(max_examples=8)
@given(bits=st.sampled_from([7, 24, 32, 33, 65, 128]), a=NUMBERS, b=NUMBERS)
def test_result_is_unchanged(operation, bits, a, b):
    kernel = Kernel(function(operation, bits, a, b), ENTRY)
    expected = value_of(Module(str(kernel.module)))
    legalise.run(kernel)
    assert {it.type.bits for it in kernel.entry.instructions() if it.type.kind == "int"} <= {1, 8, 16, 32, 64}
    assert value_of(kernel.module) == expected
