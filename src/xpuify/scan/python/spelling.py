"""How ported code names the device, in each style, and what a file needs before it can."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tree_sitter import Node

from xpuify.scan.facts import Edit, Guard
from xpuify.scan.python import imports
from xpuify.scan.python.imports import Binding
from xpuify.scan.python.module import Module
from xpuify.scan.python.syntax import SCOPES, children, field, following, holds, text
from xpuify.scan.source import Style

# Importing one of these imports torch, so `import torch` beside it adds no dependency.
BUILT_ON_TORCH = frozenset(
    {"torch", "torchvision", "torchaudio", "diffusers", "accelerate", "timm", "peft", "sentence_transformers"}
)

# On a build with no accelerator this is "cuda", so that such a build behaves as it did before the port.
_DEFINITION = "{constant} = ({torch}.accelerator.current_accelerator() or {torch}.device({cuda})).type"
_DEFINED = re.compile(rb"(\w+) = \(\w+\.accelerator\.current_accelerator\(\) or ")
_TOUCHES_DEVICE = re.compile(r"cuda|nccl|autocast|GradScaler|cudnn|matmul_precision", re.IGNORECASE)


@dataclass
class Spelling:
    """Plain XPU spellings. What only device-neutral code needs is in `NeutralSpelling`."""

    module: Module
    node: Node
    neutral = False

    @property
    def torch(self) -> str:
        return self._torch_import.local if self._torch_import else "torch"

    @property
    def device_type(self) -> str:
        return self.quoted("xpu")

    @property
    def backend(self) -> str:
        return self.quoted("xccl")

    def either(self, xpu: str, cuda: str) -> str:
        """An expression that is `xpu` on an Intel GPU, and `cuda` wherever else the code is meant to run."""
        return xpu

    def code(self, template: str) -> str:
        """A catalog's spelling, in this file's own names."""
        return re.sub(r"\btorch\b", self.torch, template).replace("ACCELERATOR", self.device_type)

    def quoted(self, value: str) -> str:
        outer = self.module.enclosing(self.node, "string")
        quote = "\"'"[text(outer).endswith('"')] if outer else _habit(self.module).quote
        return f"{quote}{value}{quote}"

    def obstacle(self, edits: Iterable[Edit]) -> str:
        """Why these edits cannot be made here, if they cannot."""
        if not self._needs_torch(edits):
            return ""
        if not self._torch_import:
            lazy = any(binding.module.partition(".")[0] == "torch" for binding in self.module.imports)
            eager = any(self._is_eager(binding) for binding in self.module.imports)
            if self.module.is_variable("torch", self.node):
                return "`torch` is a variable here."
            return "This file imports torch only on demand, and not here." if lazy and not eager else ""
        statement = self._torch_import.statement
        function = self.module.enclosing(self.node, *SCOPES)
        runs_later = function is not None and holds(field(function, "body"), self.node)
        if self.node.start_byte < statement.end_byte and not (runs_later and not holds(function, statement)):
            return "This runs before torch is imported."
        optional = self.module.guard(statement)[0] in (Guard.TRY, Guard.CONDITION)
        near = function if runs_later else self.module.enclosing(self.node, "expression_statement", "if_statement")
        if optional and not holds(self.module.ancestors(statement)[0], self.node) and self.torch not in text(near):
            return "torch is optional in this file, and this code may run without it."
        return ""

    def preamble(self, edits: Iterable[Edit]) -> list[Edit]:
        """What must come first. Edits that need the same get equal ones, which are then applied once."""
        return [_habit(self.module).torch_import] if self._needs_torch(edits) and not self._torch_import else []

    def _needs_torch(self, edits: Iterable[Edit]) -> bool:
        return any(f"{self.torch}." in edit.text for edit in edits)

    def _is_eager(self, binding: Binding) -> bool:
        return binding.module.partition(".")[0] in BUILT_ON_TORCH and binding.statement.parent == self.module.root

    @cached_property
    def _torch_import(self) -> Binding | None:
        names = dict.fromkeys(binding.local for binding in self.module.imports if binding.target == "torch")
        visible = (binding for name in names for binding in self.module.visible(name, self.node))
        usable = [each for each in visible if self.module.guard(each.statement)[0] != Guard.TYPING]
        around = [each for each in usable if holds(self.module.ancestors(each.statement)[0], self.node)]
        return next(iter(around or usable), None)


class NeutralSpelling(Spelling):
    """Code that names the device through one constant, which is "cuda" wherever it used to say so."""

    neutral = True

    @property
    def device_type(self) -> str:
        return _habit(self.module).constant

    @property
    def backend(self) -> str:
        return self.code("torch.distributed.get_default_backend_for_device(ACCELERATOR)")

    def either(self, xpu: str, cuda: str) -> str:
        return f"({xpu} if {self.device_type} == {self.quoted('xpu')} else {cuda})"

    def obstacle(self, edits: Iterable[Edit]) -> str:
        decorated = (outer for outer in self.module.ancestors(self.node) if outer.type == "decorated_definition")
        decorators = (each for outer in decorated for each in outer.named_children if each.type == "decorator")
        if self._needs_torch(edits) and any(re.search(r"\bscript(_method)?\b", text(each)) for each in decorators):
            return "TorchScript cannot read a module's constants: take the device from a tensor."
        return super().obstacle(edits)

    def preamble(self, edits: Iterable[Edit]) -> list[Edit]:
        needed = super().preamble(edits)
        if not any(self.device_type in edit.text for edit in edits):
            return needed
        habit = _habit(self.module)
        last = _end_of_imports(self._torch_import.statement) if self._torch_import else habit.last_import
        if last is not None and any(_DEFINED.match(each.text or b"") for each in _next_statement(last)):
            return needed
        definition = _DEFINITION.format(
            constant=habit.constant, torch=self.torch, cuda=f"{habit.quote}cuda{habit.quote}"
        )
        if last is None:
            return [*needed, habit.torch_import._replace(text=f"{definition}\n\n")]
        return [*needed, line_after(self.module, last, definition, blank=last.parent == self.module.root)]

    def _needs_torch(self, edits: Iterable[Edit]) -> bool:
        return super()._needs_torch(edits) or any(self.device_type in edit.text for edit in edits)


class RedirectSpelling(Spelling):
    """Code that is only ever run, under `xpuify run`, which provides torch as a builtin."""

    @property
    def torch(self) -> str:
        imported = self._torch_import
        if (
            imported
            and imported.statement.parent == self.module.root
            and imported.statement.end_byte < self.node.start_byte
        ):
            return imported.local
        return "__xpuify_torch__"

    def obstacle(self, edits: Iterable[Edit]) -> str:
        return ""

    def preamble(self, edits: Iterable[Edit]) -> list[Edit]:
        return []


def spelling_at(module: Module, node: Node) -> Spelling:
    spellings = {Style.NEUTRAL: NeutralSpelling, Style.XPU: Spelling, Style.REDIRECT: RedirectSpelling}
    return spellings[module.source.context.style](module, node)


def indentation(module: Module, statement: Node) -> str | None:
    """What precedes a statement on its line, or None if it shares the line with other code."""
    source = module.source.text
    before = source[source.rfind(b"\n", 0, statement.start_byte) + 1 : statement.start_byte]
    alone = not before.strip() and re.match(rb"[ \t]*(#|\r?\n|$)", source[statement.end_byte :][:200])
    return before.decode() if alone else None


def line_after(module: Module, statement: Node, code: str, blank: bool = False) -> Edit:
    """Insert a statement after another one, and after its comment."""
    indent = indentation(module, statement)
    if indent is None or module.source.context.style == Style.REDIRECT:
        return Edit(statement.end_byte, statement.end_byte, f"; {code}")
    end = _END_OF_LINE.search(module.source.text, statement.end_byte)
    offset = end.start() if end else len(module.source.text)
    return Edit(offset, offset, "\n" * blank + f"\n{code}".replace("\n", f"\n{indent}"))


_END_OF_LINE = re.compile(rb"\r?\n")


@dataclass(frozen=True)
class _Habit:
    """What holds for a whole file."""

    quote: str
    constant: str
    torch_import: Edit
    last_import: Node | None


@lru_cache(maxsize=1)
def _habit(module: Module) -> _Habit:
    source = module.source.text
    quote = "'" if source.count(b"'") > source.count(b'"') - 3 * source.count(b'"""') else '"'
    defined = _DEFINED.search(source)
    constant = defined[1].decode() if defined else "ACCELERATOR"
    while not defined and re.search(rb"\b%b\b" % constant.encode(), source):
        constant = f"TORCH_{constant}"

    statements = children(module.root)
    docstring = statements and statements[0].type == "expression_statement" and text(statements[0])[-1] in "'\""
    first = statements[1 if docstring else 0 :][:1]
    if not first or first[0].type not in (*imports.STATEMENTS, "future_import_statement"):
        offset = first[0].start_byte if first else 0
        return _Habit(quote, constant, Edit(offset, offset, "import torch\n\n"), None)
    last = _end_of_imports(first[0])
    own = (each.statement for each in module.imports if _is_own(module, each) and each.statement.parent == module.root)
    before = next((each for each in own if each.start_byte <= last.start_byte), None)
    edit = Edit(before.start_byte, before.start_byte, "import torch\n\n") if before else None
    return _Habit(quote, constant, edit or line_after(module, last, "import torch"), last)


def _is_own(module: Module, binding: Binding) -> bool:
    return binding.module.partition(".")[0] in ("", *module.source.context.own_modules)


def _next_statement(statement: Node) -> list[Node]:
    return [each for each, _ in zip(following(statement), range(1), strict=False)]


@lru_cache(maxsize=8)
def _end_of_imports(first: Node) -> Node:
    """The last import, from this one on, that comes before any definition or use of the device."""
    last = first
    for statement in following(first):
        if statement.type in imports.STATEMENTS:
            last = statement
        elif statement.type.endswith("definition") or _TOUCHES_DEVICE.search(text(statement)):
            break
    return last
