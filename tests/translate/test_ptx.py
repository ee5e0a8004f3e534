"""Inline PTX gives valid IR or a refusal, whatever it says. test_generated.py checks what it computes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xpuify.translate import llvm, ptx
from xpuify.translate.ir.module import Module
from xpuify.translate.ir.types import FLOAT, I32, PTR
from xpuify.translate.ptx.machine import FLOAT_INSTRUCTIONS, INSTRUCTIONS, KINDS
from xpuify.translate.ptx.syntax import Address, Declaration, Label, Name, Pair, Statement, parse


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("add.s32 $0, ${1}, -0x10U; // sum", [Statement("add", ["s32"], [Name("$0"), Name("$1"), -16])]),
        ("{ .reg.b32 t<2>, u; L${:uid}: }", ["{", Declaration("b32", ["t0", "t1", "u"]), Label("L"), "}"]),
        ("@!p mov .f32 a, 0f3F800000", [Statement("mov", ["f32"], [Name("a"), 1.0], Name("p", negated=True))]),
        ("ld.L1::x {a, b}, [c+-4];", [Statement("ld", ["L1::x"], [(Name("a"), Name("b")), Address(Name("c"), (-4,))])]),
        ("setp p|q, 010;", [Statement("setp", [], [Pair(Name("p"), Name("q")), 8])]),
    ],
)
def test_syntax(text, items):
    assert parse(text) == items


MODIFIERS = (
    "rn rz rzi sat ftz lo hi wide cc sync approx global shared v2 add cas lt to clamp l any idx volatile acquire"
)
OPERANDS = ["$0", "$1", "$2", "$3", "p", "!p", "7", "1.5", "[$3]", "[$3+4]", "{$0, $1}", "$0|p", "_", "%laneid", "x"]
STATEMENTS = st.builds(
    lambda opcode, modifiers, kinds, operands: f"{'.'.join([opcode, *modifiers, *kinds])} {', '.join(operands)};",
    st.sampled_from(sorted({*INSTRUCTIONS, *FLOAT_INSTRUCTIONS, "bra"})),
    st.lists(st.sampled_from(MODIFIERS.split()), max_size=2),
    st.lists(st.sampled_from(sorted(KINDS)), min_size=1, max_size=2),
    st.lists(st.sampled_from(OPERANDS[:4] * 6 + OPERANDS), min_size=1, max_size=4),
)


@settings(max_examples=600)
@given(STATEMENTS)
def test_any_statement_is_translated_or_refused(statement):
    module = Module()
    snippet = ptx.Snippet(f"{{ .reg .pred p; {statement} }}", ("=r", "r", "f", "l"), I32, (I32, FLOAT, PTR))
    name = ptx.Translator(module).function(snippet)
    assert name in llvm.run([module], name, [])


def test_a_register_may_be_declared_in_an_earlier_statement():
    declare, use = (ptx.Snippet(text, ("=r",), I32, ()) for text in ("{ .reg .b32 kept;", "mov.b32 $0, kept; }"))
    assert ptx.Translator(Module(), [declare, use]).accepts(use)
    assert not ptx.Translator(Module(), [use]).accepts(use)


@pytest.mark.parametrize(
    ("text", "accepted"),
    [
        ("{ bra L; L: } { bra L; L: } { bra END; } END:", True),
        ("bra L; { L: }", False),
        ("L: L:", False),
        ('.reg .b32 "a b"; mov.b32 "a b", 1;', False),
        (".reg .b32 r<99999999999>;", False),
        ("mov.f32 $0, 0f12;", False),
        ("mov.b32 $0, " + "{" * 5000, False),
    ],
    ids=lambda each: str(each)[:20],
)
def test_odd_text_is_translated_or_refused(text, accepted):
    module, snippet = Module(), ptx.Snippet(text, ("=r",), I32, ())
    translator = ptx.Translator(module, [snippet])
    assert translator.accepts(snippet) == accepted
    assert llvm.run([module], translator.function(snippet), []).definitions()
