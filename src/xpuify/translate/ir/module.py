"""A module, held as the text of each definition. Only what a pass asks for is parsed, so big files stay cheap."""

import re
from collections.abc import Iterable, Iterator, Mapping

from xpuify.translate.ir.parser import Variable, parse_function, parse_variable
from xpuify.translate.ir.printer import print_function
from xpuify.translate.ir.syntax import Tokens
from xpuify.translate.ir.types import Type
from xpuify.translate.ir.values import Argument, Function, Instruction

_SYMBOL = re.compile(r'@("[^"]*"|[-\w.$]+)')
_SYMBOL_OUTSIDE_STRINGS = re.compile(r'"[^"]*"|' + _SYMBOL.pattern)
_LINKAGE = re.compile(r" = ((private|internal|linkonce|weak|common)(_odr)? )?(dso_local )?(hidden |protected )?")


class Module:
    def __init__(self, text: str = "") -> None:
        self.preamble: list[str] = []  # The target, comdats, attribute groups and metadata.
        self._texts: dict[str, str] = {}
        self._type_texts: dict[str, str] = {}
        self._types: dict[str, Type] = {}
        self._edited: dict[str, Function] = {}
        self.add(text)

    def add(self, text: str) -> None:
        """Add definitions, in place of any of the same names."""
        for statement in _statements(text):
            if statement.startswith(("define", "declare", "@")):
                name = _SYMBOL.search(statement)[1]  # type: ignore[index]
                self._texts[name] = statement
                self._edited.pop(name, None)
            elif statement.startswith("%"):
                name, _, self._type_texts[name] = statement.partition(" = type ")
            elif statement and not statement.startswith(";"):
                self.preamble.append(statement)

    def put(self, function: Function) -> None:
        self._texts[function.name] = "define" if function.blocks else "declare"
        self._edited[function.name] = function

    def __contains__(self, name: str) -> bool:
        return name in self._texts

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._texts))

    def __str__(self) -> str:
        self._declare_callees()
        types = (f"{name} = type {body}" for name, body in self._type_texts.items())
        return "\n".join([*self.preamble, *types, *map(self.text, self._texts), ""])

    def text(self, name: str) -> str:
        return print_function(self._edited[name]) if name in self._edited else self._texts[name]

    def header(self, name: str) -> str:
        return self.text(name).partition("\n")[0]

    def definitions(self) -> list[str]:
        return [name for name, text in self._texts.items() if text.startswith("define")]

    def declarations(self) -> list[str]:
        self._declare_callees()
        return [name for name, text in self._texts.items() if text.startswith("declare")]

    def kernels(self) -> list[str]:
        return [name for name in self.definitions() if " ptx_kernel " in self.header(name)]

    def is_function(self, name: str) -> bool:
        return self._texts[name].startswith("de")

    def function(self, name: str) -> Function:
        """A function to edit in place."""
        if name not in self._edited:
            self._edited[name] = parse_function(self._texts[name], self.named_type)
        return self._edited[name]

    def signature(self, name: str) -> Function:
        return parse_function(self.header(name), self.named_type)

    def functions_with(self, *fragments: str) -> list[Function]:
        """The functions in whose text one of `fragments` appears."""
        texts = ((name, self.text(name)) for name in self.definitions())
        return [self.function(name) for name, text in texts if any(each in text for each in fragments)]

    def instructions_with(self, name: str, fragment: str) -> list[Instruction]:
        """Some instructions of a function, out of context, which is quicker than reading all of it."""
        lines = [line for line in self.text(name).split("\n") if fragment in line]
        return list(parse_function("\n".join(["define void @part() {", *lines]), self.named_type).instructions())

    def variable(self, name: str) -> Variable:
        return parse_variable(self._texts[name], self.named_type)

    def variables(self) -> list[Variable]:
        names = (name for name, text in self._texts.items() if text.startswith("@") and not name.startswith("llvm."))
        return [self.variable(name) for name in names if not self.is_alias(name)]

    def is_alias(self, name: str) -> bool:
        return re.match(r"@\S+ = (\w+ )*alias ", self._texts[name]) is not None

    def named_type(self, name: str) -> Type:
        if name not in self._types:
            self._types[name] = self.type(self._type_texts[name])._replace(name=name)
        return self._types[name]

    def type(self, text: str) -> Type:
        tokens = Tokens(self.named_type)
        tokens.start(text)
        return tokens.type()

    def attributes(self, name: str) -> str:
        groups = tuple(f"attributes {group} =" for group in re.findall(r"#\d+", self.header(name)))
        return " ".join(line for line in self.preamble if line.startswith(groups))

    def drop_attributes(self, *names: str) -> None:
        pattern = re.compile(rf" ({'|'.join(names)})\b")
        self.preamble = [pattern.sub(" nounwind", line) if line[0] == "a" else line for line in self.preamble]

    def drop_parameter_attribute(self, attribute: str) -> None:
        for name in self.definitions():
            if name in self._edited:
                for argument in self._edited[name].arguments:
                    argument.attributes = [word for word in argument.attributes if word != attribute]
            else:
                header, newline, body = self._texts[name].partition("\n")
                self._texts[name] = header.replace(f" {attribute} ", " ") + newline + body

    def set_linkage(self, variable: str, linkage: str) -> None:
        text = _LINKAGE.sub(f" = {linkage} ", self._texts[variable], count=1)
        self._texts[variable] = re.sub(r", comdat(\(\S+\))?(?=, align)", "", text)

    def references(self, name: str) -> list[str]:
        """The symbols that a definition mentions, once for each mention."""
        return [each for each in _SYMBOL.findall(self.text(name))[1:] if each in self._texts]

    def reachable(self, roots: Iterable[str]) -> set[str]:
        found = set(roots)
        pending = list(found)
        while pending:
            new = set(self.references(pending.pop())) - found
            found |= new
            pending += new
        return found

    def subset(self, names: set[str]) -> "Module":
        part = Module()
        part.preamble = [line for line in self.preamble if line[0] != "$" or line[1:].partition(" = ")[0] in names]
        part._type_texts, part._types = self._type_texts, self._types
        part._texts = {name: self.text(name) for name in self._texts if name in names}
        return part

    def substitute(self, replacements: Mapping[str, str], within: Iterable[str]) -> None:
        """In some definitions, write other text wherever a symbol is used as an operand."""

        def replacement(match: re.Match[str]) -> str:
            is_called = match.string.startswith("(", match.end())
            return match[0] if is_called else replacements.get(match[1], match[0])

        for name in within:
            head, symbol, body = self.text(name).partition(f"@{name}")
            self.add(head + symbol + _SYMBOL_OUTSIDE_STRINGS.sub(replacement, body))

    def _declare_callees(self) -> None:
        """A pass may call a function that the module has not heard of, such as one of the device library."""
        for function in list(self._edited.values()):
            for call in function.instructions():
                if call.callee and call.callee not in self._texts:
                    arguments = [Argument(each.type) for each in call.arguments]
                    self._texts[call.callee] = print_function(Function(call.callee, call.type, arguments))


def _statements(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = text.find("\n}", start) + 2 if text.startswith("define", start) else text.find("\n", start)
        end = len(text) if end < 0 else end
        yield text[start:end]
        start = end + 1
