"""Inline PTX in Triton kernels, where it is one float32 instruction that portable Triton has too."""

import ast
import re
from collections.abc import Iterator

from xpuify.run.redirect.syntax import last_name

_INSTRUCTION = re.compile(r"\s*\{?\s*(\w+)(?:\.(?:approx|full|rn|ftz))*\.f32\s+\$0((?:\s*,\s*\$\d)+)\s*;?\s*\}?\s*")
_PORTABLE = {
    **{name: f"{{tl}}.{name}({{0}})" for name in ("abs", "cos", "sin", "sqrt", "rsqrt")},
    "ex2": "{tl}.exp2({0})",
    "lg2": "{tl}.log2({0})",
    "rcp": "1.0 / {0}",
    "neg": "-{0}",
    # Near zero the difference would lose the 11 bits that the instruction promises.
    "tanh": "{tl}.where({tl}.abs({0}) < 0.01, {0}, 2.0 * {tl}.sigmoid(2.0 * {0}) - 1.0)",
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "div": "{0} / {1}",
    "min": "{tl}.minimum({0}, {1})",
    "max": "{tl}.maximum({0}, {1})",
    "fma": "{tl}.fma({0}, {1}, {2})",
}
_PARAMETERS = ("asm", "constraints", "args", "dtype", "is_pure", "pack")


def portable(text: str) -> tuple[str, list[tuple[int, bool]]]:
    """The source with every line in its place, and for each piece of PTX its line and whether it was replaced."""
    if "inline_asm_elementwise" not in text:
        return text, []
    lines, outcomes = text.encode().splitlines(keepends=True), []
    for call in sorted(_calls(ast.parse(text)), key=lambda call: (call.lineno, call.col_offset), reverse=True):
        first, last = call.lineno - 1, (call.end_lineno or call.lineno) - 1
        expression = _expression(call)
        if expression:
            before, after = lines[first][: call.col_offset], lines[last][call.end_col_offset :]
            replaced = (
                before + f"({expression}".encode() + b"\n" * (last - first) + b" " * (last > first) * call.col_offset
            )
            lines[first : last + 1] = (replaced + b")" + after).splitlines(keepends=True)
        outcomes.append((call.lineno, bool(expression)))
    return b"".join(lines).decode(), outcomes


def _calls(node: ast.AST) -> Iterator[ast.Call]:
    """The outermost ones."""
    if isinstance(node, ast.Call) and last_name(node.func) == "inline_asm_elementwise":
        yield node
    else:
        for child in ast.iter_child_nodes(node):
            yield from _calls(child)


def _expression(call: ast.Call) -> str | None:
    given = dict(zip(_PARAMETERS, call.args, strict=False)) | {each.arg or "": each.value for each in call.keywords}
    match [call.func, *map(given.get, _PARAMETERS)]:
        case [
            ast.Attribute(value=language),
            ast.Constant(value=str(assembly)),
            _,
            ast.List(elts=inputs) | ast.Tuple(elts=inputs),
            ast.Attribute(attr="float32"),
            _,
            ast.Constant(value=1),
        ] if (found := _INSTRUCTION.fullmatch(assembly)) and found[1] in _PORTABLE:
            tl = ast.unparse(language).removesuffix(".core")
            numbered = {str(number): each for number, each in enumerate(inputs, start=1)}
            operands = [numbered.get(number) for number in re.findall(r"\d", found[2])]
            template = _PORTABLE[found[1]]
            if all(operands) and len(operands) == len(set(re.findall(r"\{\d\}", template))):
                values = [f"{tl}.cast({ast.unparse(each)}, {tl}.float32)" for each in operands if each]
                return template.format(*values, tl=tl)
    return None
