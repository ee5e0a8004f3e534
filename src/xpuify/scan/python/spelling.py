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

# It is "cuda" in every other build, a Mac's too, so that there the port changes nothing. It starts no driver.
_DEFINITION = '{constant} = "xpu" if str({torch}.accelerator.current_accelerator()) == "xpu" else "cuda"'
_DEFINED = re.compile(rb"(\w+) = .xpu. if str\(\w+\.accelerator\.current_accelerator\(\)\)")
_SCRIPTED = re.compile(r"\bscript(_method)?\b")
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
            if self.module.is_variable("torch", self.node):
                return "`torch` is a variable here."
            is_lazy = self.module.remembered(_imports_torch_on_demand)
            return "This file imports torch only on demand, and not here." if is_lazy else ""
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

    @property
    def _torch_import(self) -> Binding | None:
        return next(iter(self._torch_imports), None)

    @cached_property
    def _torch_imports(self) -> list[Binding]:
        """The import that is sure to have run, or else each of those that may have."""
        names = self.module.remembered(_names_for_torch)
        visible = (binding for name in names for binding in self.module.visible(name, self.node))
        usable = [each for each in visible if self.module.guard(each.statement)[0] != Guard.TYPING]
        around = [each for each in usable if holds(self.module.ancestors(each.statement)[0], self.node)]
        return around[:1] or [each for each in usable if each.local == usable[0].local]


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
        if any(self.device_type in edit.text for edit in edits) and self._is_scripted():
            return "TorchScript cannot read a module's constants: take the device from a tensor."
        return super().obstacle(edits)

    def preamble(self, edits: Iterable[Edit]) -> list[Edit]:
        needed = super().preamble(edits)
        if not any(self.device_type in edit.text for edit in edits):
            return needed
        habit = _habit(self.module)
        definition = _DEFINITION.format(constant=habit.constant, torch=self.torch).replace('"', habit.quote)
        places: list[Node | None] = [_end_of_imports(each.statement) for each in self._torch_imports]
        for last in places or [habit.last_import]:
            if last is None:
                needed.append(habit.torch_import._replace(text=f"{definition}\n\n"))
            elif not _DEFINED.match(text(next(following(last), None)).encode(errors="replace")):
                needed.append(line_after(self.module, last, definition, blank=last.parent == self.module.root))
        return needed

    def _is_scripted(self) -> bool:
        """By a decorator, or by a call in this file."""
        passed = self.module.remembered(_passed_to_script)
        for outer in self.module.ancestors(self.node):
            name = text(outer.child_by_field_name("name")) if outer.type == "function_definition" else ""
            if name and passed and name in ("forward", *passed):
                return True
            if outer.type == "decorated_definition" and any(
                _SCRIPTED.search(text(each)) for each in children(outer)[:-1]
            ):
                return True
        return False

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


def _imports_torch_on_demand(module: Module) -> bool:
    at_the_top = {each.module.partition(".")[0] for each in module.imports if each.statement.parent == module.root}
    return "torch" in module.packages and not at_the_top & BUILT_ON_TORCH


def _names_for_torch(module: Module) -> list[str]:
    return list(dict.fromkeys(binding.local for binding in module.imports if binding.target == "torch"))


def _passed_to_script(module: Module) -> list[str]:
    return [name.decode() for name in re.findall(rb"jit\.script\((\w*)", module.source.text)]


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
    if not defined and b"import *" in source:
        constant = f"_{constant}"  # The star may bring the plain name.
    while not defined and re.search(rb"\b%b\b" % constant.encode(), source):
        constant = f"TORCH_{constant}"

    # What comes before, such as a docstring or a notebook's `pip install`, stays before.
    code = (
        each
        for each in children(module.root)
        if each.type != "expression_statement" or each.children[0].type != "string"
    )
    first = next((each for each in code if "import" in each.type or _needs_device(each)), None)
    if first is None or "import" not in first.type:
        offset = first.start_byte if first else 0
        return _Habit(quote, constant, Edit(offset, offset, "import torch\n\n"), None)
    last = _end_of_imports(first)
    own = (each.statement for each in module.imports if _is_own(module, each) and each.statement.parent == module.root)
    before = next((each for each in own if each.start_byte <= last.start_byte), None)
    edit = Edit(before.start_byte, before.start_byte, "import torch\n\n") if before else None
    return _Habit(quote, constant, edit or line_after(module, last, "import torch"), last)


def _is_own(module: Module, binding: Binding) -> bool:
    return binding.module.partition(".")[0] in ("", *module.source.context.own_modules)


def _needs_device(statement: Node) -> bool:
    return statement.type.endswith("definition") or bool(_TOUCHES_DEVICE.search(text(statement)))


@lru_cache(maxsize=8)
def _end_of_imports(first: Node) -> Node:
    """The last import, from this one on, that comes before any definition or use of the device."""
    last = first
    for statement in following(first):
        if statement.type in imports.STATEMENTS:
            last = statement
        elif _needs_device(statement):
            break
    return last
