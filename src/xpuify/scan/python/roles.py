"""What a string is for, judged by where its value goes: "cuda" may be a device, a folder or a key."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from tree_sitter import Node

from xpuify.scan.python.module import Module
from xpuify.scan.python.syntax import SCOPES, SEQUENCES, Call, children, field, last_name, literal, text


class Role(Enum):
    SURE = auto()
    UNSURE = auto()
    UNRELATED = auto()


@dataclass(frozen=True)
class Meaning:
    """The signs that a string means one thing, such as a device."""

    names: re.Pattern[str]  # Of variables, parameters, keys and options that hold one.
    functions: re.Pattern[str]  # That take one by position.
    peers: re.Pattern[str]  # Other values of the kind, which it stands beside.


_UNRELATED_NAMES = re.compile(
    r"(?i)(.*[_-])?(dirs?|directory|folders?|paths?|files?|filename|keywords|tags?|labels?|ids?|prefix|suffix|extras?"
    r"|images?|versions?|lang|language|languages|extensions?|libraries|packages|topics|aliases|names?|titles?|keys?|markers?|__all__)"
)
_UNRELATED_CALLS = re.compile(
    r"join|joinpath|\w*Path|open|r?glob|exists|isdir|isfile|listdir|makedirs|mkdir|(has|get|set)attr|import_module"
    r"|find_spec|find_library|CDLL|which|add_argument|option|endswith|compile|search|match"
)
_STRING_METHODS = ("startswith", "replace", "split", "rsplit", "partition", "removeprefix")
_KEY_FIRST = ("get", "pop", "setdefault", "getenv")
_PASSES_ON = ("parenthesized_expression", "conditional_expression", "boolean_operator", *SEQUENCES)


def value_of(module: Module, string: Node) -> Node:
    """The largest expression that the string's value may become the value, or an item, of."""
    value = string
    for outer in module.ancestors(string):
        formats = outer.type == "binary_operator" and text(field(outer, "operator")) in "%+"
        method = outer.type == "attribute" and last_name(outer) == "format"
        called = outer.type == "call" and value.type == "attribute"
        if not (outer.type in _PASSES_ON or method or called or (formats and field(outer, "left") == value)):
            break
        value = outer
    return value


def role(module: Module, string: Node, meaning: Meaning) -> Role:
    value = value_of(module, string)
    found = _by_destination(module, value, meaning)
    # An option's default stands beside its choices.
    call = receiving_call(module, value)
    beside = text(call.keywords.get("choices") if call else None)
    # A value that is returned or assigned stands beside the test that led to it.
    outer = module.ancestors(value)
    if outer[0].type in ("return_statement", "assignment"):
        branch = module.enclosing(value, "if_statement", "elif_clause", *SCOPES)
        beside += text(branch.child_by_field_name("condition") if branch else None)
    has_peers = module.remembered(_holds_peers, value, meaning) or meaning.peers.search(beside)
    return Role.SURE if found == Role.UNSURE and has_peers else found


def _holds_peers(module: Module, value: Node, meaning: Meaning) -> bool:
    return bool(meaning.peers.search(text(value)))


def receiving_call(module: Module, value: Node) -> Call | None:
    outer = [each for each in module.ancestors(value)[:3] if each.type != "keyword_argument"]
    return Call.of(outer[1]) if [each.type for each in outer[:2]] == ["argument_list", "call"] else None


def _by_destination(module: Module, value: Node, meaning: Meaning) -> Role:
    outer = module.ancestors(value)[0]
    match outer.type:
        case "keyword_argument" | "argument_list" if call := receiving_call(module, value):
            return _as_argument(module, call, value, meaning)
        case "assignment" | "augmented_assignment" | "for_statement" | "for_in_clause":
            return _as_variable(module, field(outer, "left"), meaning)
        case "default_parameter" | "typed_default_parameter" | "named_expression":
            return _as_variable(module, field(outer, "name"), meaning)
        case "comparison_operator":
            other = next((each for each in children(outer) if each != value), value)
            if other.type == "subscript" and field(other, "subscript").type == "slice":
                return Role.UNSURE  # Its length was chosen for this very word.
            if meaning.names.search(text(other)) or meaning.functions.fullmatch(last_name(other)):
                return Role.SURE
            if last_name(other) == "type" and meaning.functions.fullmatch("device"):
                return Role.SURE
            searched = value.type == "string" and outer.children[0] == value and outer.children[1].type.endswith("in")
            return (
                Role.UNRELATED if searched and "torch" not in module.packages else _as_variable(module, other, meaning)
            )
        case "pair" if field(outer, "key") == value:
            keys = " ".join(text(field(pair, "key")) for pair in children(module.ancestors(outer)[0])[:12])
            return Role.UNSURE if meaning.peers.search(keys) else Role.UNRELATED
        case "pair":
            key = literal(field(outer, "key"))
            return Role.SURE if key == "" else _by_name(key or "", meaning)
        case "return_statement":
            function = module.enclosing(value, *SCOPES) or outer
            return _by_name(text(function.child_by_field_name("name")), meaning)
        case "case_pattern":
            choice = module.enclosing(value, "match_statement") or outer
            return _by_name(text(field(choice, "subject")), meaning)
        case "subscript" | "type":
            return Role.UNSURE if module.literal_type(value) else Role.UNRELATED
    return Role.UNRELATED


def _as_argument(module: Module, call: Call, value: Node, meaning: Meaning) -> Role:
    function, outer = last_name(call.function), module.ancestors(value)[0]
    keyword = text(field(outer, "name")) if outer.type == "keyword_argument" else ""
    # An option, a variable or a test parameter is named by the strings that come before its value.
    named = " ".join(literal(each) or "" for each in call.positional[:3] if each.end_byte <= value.start_byte)
    if keyword and keyword not in ("default", "choices", "const", "params"):
        return _by_name(keyword, meaning)
    if meaning.names.search(named) or (not keyword and meaning.functions.fullmatch(function)):
        return Role.SURE
    if function in ("append", "add", "insert", "extend", *_STRING_METHODS):
        found = _by_name(text(field(call.function, "object")), meaning)
        return Role.UNRELATED if found == Role.UNSURE and function in _STRING_METHODS else found
    if not keyword and (parameter := _parameter(module, call, value)):
        return _by_name(parameter, meaning)
    is_key = function in _KEY_FIRST and not named
    return Role.UNRELATED if is_key or (not keyword and _UNRELATED_CALLS.fullmatch(function)) else Role.UNSURE


def _parameter(module: Module, call: Call, value: Node) -> str:
    """The name that a function of this file has for a positional argument."""
    names = module.remembered(_parameters, last_name(call.function))
    return next((name for name, argument in zip(names, call.positional, strict=False) if argument == value), "")


def _parameters(module: Module, function: str) -> list[str]:
    definitions = (module.ancestors(name)[0] for name in module.occurrences(function))
    definition = next((each for each in definitions if each.type == "function_definition"), None)
    declared = children(field(definition, "parameters")) if definition else []
    names = (re.split("[:=]", text(each))[0].strip() for each in declared)
    return [name for name in names if name not in ("self", "cls")]


def _as_variable(module: Module, variable: Node, meaning: Meaning) -> Role:
    by_name = _by_name(last_name(variable) or text(variable), meaning)
    if by_name == Role.SURE or variable.type not in ("identifier", "attribute"):
        return by_name
    is_used = module.remembered(_is_used_as, _scope_of(module, variable), text(variable), meaning)
    return Role.SURE if is_used else by_name


def uses_of(module: Module, variable: Node) -> list[Node]:
    return [use for use in _mentions(module, _scope_of(module, variable), text(variable)) if use != variable]


def _scope_of(module: Module, variable: Node) -> Node:
    return (module.enclosing(variable, *SCOPES) if variable.type == "identifier" else None) or module.root


def _mentions(module: Module, scope: Node, variable: str) -> list[Node]:
    named = module.occurrences_in(scope, variable.rpartition(".")[2])
    wholes = (module.ancestors(name)[0] for name in named) if "." in variable else named
    return [each for each in wholes if text(each) == variable]


def _is_used_as(module: Module, scope: Node, variable: str, meaning: Meaning) -> bool:
    return any(_by_use(module, use, meaning) for use in _mentions(module, scope, variable))


def _by_use(module: Module, use: Node, meaning: Meaning) -> bool:
    call = receiving_call(module, use)
    return call is not None and _as_argument(module, call, use, meaning) == Role.SURE


def _by_name(name: str, meaning: Meaning) -> Role:
    if meaning.names.search(name):
        return Role.SURE
    return Role.UNRELATED if _UNRELATED_NAMES.fullmatch(name) else Role.UNSURE
