"""The portable form of inline PTX must also suit Triton's compiler, which is stricter than its interpreter."""

import inline_ptx
import pytest
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend

POINTERS = {"f": "*fp32", "d": "*fp64", "h": "*fp16", "b": "*bf16", "i": "*i32", "l": "*i64", "c": "*i8"}


def traced(assembly, signature, pack=1, constraints=None):
    """Triton's IR before any back end has had its say. This build of Triton has none for Intel."""
    constants = {"count": len(signature) - 2, "assembly": assembly, "pack": pack}
    constants["constraints"] = constraints or inline_ptx.constraints_of(signature)
    pointers = dict(zip(["out", "a", "b", "c"], map(POINTERS.get, signature[0] + signature[2:] * 3), strict=False))
    source = ASTSource(inline_ptx.kernel, pointers | dict.fromkeys(constants, "constexpr"), constants)
    target, context = GPUTarget("hip", "gfx942", 64), ir.context()
    backend = make_backend(target)
    ir.load_dialects(context)
    options = backend.parse_options({})
    hooks = backend.get_codegen_implementation(options), backend.get_module_map()
    return str(source.make_ir(target, options, *hooks, context))


@pytest.mark.parametrize("case", inline_ptx.CASES, ids=lambda case: inline_ptx.name_of(*case)[:60])
def test_no_assembly_is_left(case):
    code = traced(*case)
    assert "tt.store" in code and "inline_asm" not in code


def test_intels_own_assembly_is_left():
    assert "inline_asm" in traced("mov (M1_NM, 32) $0(0,0)<1> $1(0,0)<1;1,0>", "i=i", 1, "=rw,rw")
