"""Shell: whole scripts, scripts inside other files, and strings that may or may not be commands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import tree_sitter
import tree_sitter_bash
from packaging.version import Version

from xpuify.scan.facts import Fact
from xpuify.scan.launch import commands, containers, relevance, scheduler, settings, settle, toolkit, variables
from xpuify.scan.parsing.words import Command, Word, masked, names, opaque, without_templates
from xpuify.scan.source import Source, Unreadable

FRAGMENT_WORDS: tuple[str, ...] = relevance.COMMAND_WORDS
MAX_BYTES = 2_000_000

_MAX_NESTING = 4
_PLACEHOLDER = re.compile(r"(?<!\$)\{[^{}\n]{0,200}\}|%(?:\(\w+\))?[sd]\b")
_PROSE = re.compile(
    r"[A-Z][a-z']+[.,:!]?|[a-z]+[.,:!?]|=|a|an|the|is|are|was|be|not|no|to|of|or|and|with|without|you|your|this|that|it"
    r"|has|have|must|should|cannot|can|will|requires?|required|failed|found|missing|returned|exited|from|when|but"
)
_ARGUMENTS = names("""
    word string raw_string concatenation number simple_expansion expansion command_substitution command_name
    ansi_c_string arithmetic_expansion brace_expression
""")
_BRANCHING = frozenset({"if_statement", "case_statement"})
_BRANCHES = frozenset({"elif_clause", "else_clause", "case_item"})


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


@settle.reader
def read(source: Source) -> Iterator[Fact]:
    if len(source.text) > MAX_BYTES:
        raise Unreadable(f"a script of more than {MAX_BYTES // 1_000_000} MB")
    return Shell(source).read(Word(0, without_templates(masked(source.text))))


@settle.reader
def read_fragment(source: Source) -> Iterator[Fact]:
    text = _PLACEHOLDER.sub(opaque, without_templates(masked(source.text)))
    return Shell(source, whole=False).read_if_code(Word(0, text))


@dataclass(frozen=True)
class Shell:
    source: Source
    whole: bool = True  # If not, its commands may go on elsewhere.
    release: Version | None = None  # Of the serving engine in the container that runs it.
    nesting: int = 0

    def read(self, code: Word) -> Iterator[Fact]:
        if self.nesting <= _MAX_NESTING and relevance.is_relevant(code.text.encode()):
            yield from _Script(self, code).facts()

    def read_if_code(self, text: Word) -> Iterator[Fact]:
        if self.nesting <= _MAX_NESTING and relevance.is_relevant(text.text.encode()):
            script = _Script(self, text)
            yield from script.facts() if script.is_code() else ()

    def command(self, command: Command, *, output_used: bool = False) -> Iterator[Fact]:
        if command.words and command.words[0].text.startswith("-"):
            yield from _loose_flags(command)
        yield from commands.read(command, commands.Reading(self._quoted, output_used, self.release))

    def inner(self, *, whole: bool) -> "Shell":
        return replace(self, whole=self.whole and whole, nesting=self.nesting + 1)

    def _quoted(self, code: Word) -> Iterator[Fact]:
        text = code.text.replace('\\"', '" ') if code.quote == '"' else code.text
        return self.inner(whole=text == code.text).read(Word(code.start, text))


def _loose_flags(command: Command) -> Iterator[Fact]:
    """Flags that are kept in a variable or a list count if only a container runner could take them."""
    options = [
        option
        for option in command.options
        if option.name != "--gpus" or option.setting.strip("\"'\\").startswith(("all", "device="))
    ]
    yield from containers.docker(command, options)
    yield from containers.apptainer(command, options)


class _Script:
    def __init__(self, shell: Shell, code: Word) -> None:
        self.shell, self.source, self.code = shell, shell.source, code
        # The grammar wants a command after a last backslash, and takes a carriage return for part of a word.
        text = re.sub(r"\\(\s*)\Z", r" \1", code.text.replace("\\\r\n", " \\\n").replace("\r", " "))
        self.root = _parser().parse(text.encode() + b"\n").root_node

    def facts(self) -> Iterator[Fact]:
        yield from scheduler.directives(self.code)
        pending = [(self.root, False, False)]
        while pending:
            node, in_message, beside_xpu = pending.pop()
            found = self._facts_of(node, in_message)
            yield from map(settle.has_xpu_branch, found) if beside_xpu else found
            in_message = node.type != "command_substitution" and (in_message or self._is_message(node))
            xpu_branch = self._xpu_branch(node) if node.type in _BRANCHING else None
            for child in reversed(node.named_children):
                pending.append((child, in_message, beside_xpu or (xpu_branch is not None and child not in xpu_branch)))

    def is_code(self) -> bool:
        """Prose parses as shell too. It gives itself away by its words, and code by how it starts."""
        if self.code.text.lstrip().startswith("#!"):
            return True
        found = False
        pending = [self.root]
        while pending:
            node = pending.pop()
            if node.type == "command" and (words := self._words(node)):
                if not commands.is_message(words[0]) and _is_prose(words):
                    return False
                found |= commands.is_program(words[0]) or words[0].text.startswith(("-", "$", "./", "sglang.", "vllm."))
            elif node.type == "variable_assignment":
                found |= self._word(node.named_children[0]).text.isupper()
            found |= node.type in ("unset_command", "comment")
            pending.extend(node.named_children)
        return found

    def _word(self, node: tree_sitter.Node) -> Word:
        return self.code.part(node.start_byte, node.end_byte)

    def _words(self, node: tree_sitter.Node) -> list[Word]:
        return [self._word(child) for child in node.named_children if child.type in _ARGUMENTS and child.text]

    def _is_message(self, node: tree_sitter.Node) -> bool:
        name = node.child_by_field_name("name") if node.type == "command" else None
        prints = name is not None and commands.is_message(self._word(name)) and not _is_output_used(node)
        return prints or node.type == "heredoc_body"

    def _xpu_branch(self, statement: tree_sitter.Node) -> set[tree_sitter.Node] | None:
        children = statement.named_children
        branches = [[child] for child in children if child.type in _BRANCHES]
        if statement.type == "if_statement":
            branches.append([child for child in children if child.type not in _BRANCHES])
        for branch in branches:
            code = "\n".join(self._word(node).text for node in branch)
            if settle.MENTIONS_XPU.search(re.sub(r"(?<![$\w{])#.*", "", code)):
                return set(branch)
        return None

    def _facts_of(self, node: tree_sitter.Node, in_message: bool) -> Iterator[Fact]:
        match node.type:
            case "command":
                command = Command(self.source, self._words(node), whole=self.shell.whole and not node.has_error)
                yield from self.shell.command(command, output_used=_is_output_used(node))
            case "variable_assignment":
                yield from self._assignment(node)
            case "variable_name":
                yield from variables.referenced(self._word(node), in_message=in_message)
            case "declaration_command":
                for word in self._words(node):
                    yield from settings.read(self.source, *pair) if (pair := word.assignment()) else ()
            case "binary_expression" | "case_statement" | "for_statement":
                yield from self._device_test(node)
            case "heredoc_body":
                yield from self._here_document(node)

    def _assignment(self, node: tree_sitter.Node) -> Iterator[Fact]:
        name, written = self._word(node.named_children[0]), node.child_by_field_name("value")
        value = self._word(written) if written else Word(name.end + 1, "")
        if written and written.type == "array":
            yield from self.shell.command(Command(self.source, self._words(written), whole=False))
            return
        yield from settings.read(self.source, name, value)
        if value.quote and (" " in value.text or value.text.startswith("-")):
            yield from self.shell.inner(whole=False).read_if_code(value)

    def _device_test(self, node: tree_sitter.Node) -> Iterator[Fact]:
        """`[ "$DEVICE" = cuda ]` must follow `DEVICE=cuda`, and so must a `case` on it."""
        subject, *rest = node.named_children or [node]
        name = self._word(subject).text.strip("${}")
        if name.isidentifier() and settings.is_device(name):
            for child in rest:
                for value in child.children_by_field_name("value") if child.type == "case_item" else [child]:
                    if value.type != "do_group":
                        word = self._word(value)
                        yield from settings.of_value(self.source, name, word.part(0, len(word.text.rstrip("*"))))

    def _here_document(self, node: tree_sitter.Node) -> Iterator[Fact]:
        body = Word(self.code.start + node.start_byte, self.code.text[node.start_byte : node.end_byte])
        statement = node.parent.parent if node.parent else None
        opening = self.code.text[statement.start_byte if statement else 0 : node.start_byte]
        if re.search(r"python|\.py\b", opening, re.I):
            yield from toolkit.inline_python(body)
        elif body.text.lstrip().startswith("#!") or re.search(r"\b(?:ba)?sh\b|\bssh\b|\bread\b|sbatch|qsub", opening):
            yield from self.shell.inner(whole=False).read(body)


def _is_prose(words: list[Word]) -> bool:
    """An option's value may be any word, as in `--mixed_precision no`."""
    free = [words[0], *(word for before, word in pairwise(words) if not before.text.startswith("-"))]
    free += words[1:2] if words[0].text.startswith("-") else []
    return any(not word.quote and _PROSE.fullmatch(word.text) for word in free)


def _is_output_used(command: tree_sitter.Node) -> bool:
    node = command.parent
    while node and node.type in ("redirected_statement", "list", "negated_command"):
        node = node.parent
    if node and node.type == "pipeline" and re.fullmatch(rb"[^|]*\|\s*tee\b[^|]*", node.text or b""):
        node = node.parent
    return node is not None and node.type in ("pipeline", "command_substitution", "process_substitution")
