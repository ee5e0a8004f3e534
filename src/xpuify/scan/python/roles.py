"""What a string is for, judged by where its value goes: "cuda" may be a device, a folder or a key."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from tree_sitter import Node

from xpuify.scan.python.module import Module
from xpuify.scan.python.syntax import SCOPES, SEQUENCES, Call, children, field, holds, last_name, literal, text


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
    r"|lang|language|languages|extensions?|libraries|packages|topics|aliases|names?|titles?|keys?|markers?|__all__)"
)
_UNRELATED_CALLS = re.compile(
    r"join|joinpath|\w*Path|open|r?glob|exists|isdir|isfile|listdir|makedirs|mkdir|(has|get|set)attr|import_module"
    r"|find_spec|find_library|CDLL|which|add_argument|option|split|endswith|compile|search|match"
)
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
    beside = text(value) + text(call.keywords.get("choices") if call else None)
    return Role.SURE if found == Role.UNSURE and meaning.peers.search(beside) else found


def receiving_call(module: Module, value: Node) -> Call | None:
    outer = [each for each in module.ancestors(value)[:3] if each.type != "keyword_argument"]
    return Call.of(outer[1]) if outer[0].type == "argument_list" and outer[1].type == "call" else None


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
            if meaning.names.search(text(other)) or meaning.functions.fullmatch(last_name(other)):
                return Role.SURE
            if last_name(other) == "type" and meaning.functions.fullmatch("device"):
                return Role.SURE
            searched = value.type == "string" and outer.children[0] == value and outer.children[1].type.endswith("in")
            return Role.UNRELATED if searched else _as_variable(module, other, meaning)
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
    if function in ("append", "add", "insert", "extend", "startswith", "replace"):
        found = _by_name(text(field(call.function, "object")), meaning)
        return Role.UNRELATED if found == Role.UNSURE and function in ("startswith", "replace") else found
    if not keyword and (parameter := _parameter(module, call, value)):
        return _by_name(parameter, meaning)
    is_key = function in _KEY_FIRST and not named
    return Role.UNRELATED if is_key or (not keyword and _UNRELATED_CALLS.fullmatch(function)) else Role.UNSURE


def _parameter(module: Module, call: Call, value: Node) -> str:
    """The name that a function of this file has for a positional argument."""
    definitions = (module.ancestors(name)[0] for name in module.occurrences(last_name(call.function)))
    function = next((each for each in definitions if each.type == "function_definition"), None)
    declared = (
        [re.split("[:=]", text(each))[0].strip() for each in children(field(function, "parameters"))]
        if function
        else []
    )
    names = [name for name in declared if name not in ("self", "cls")]
    return next((name for name, argument in zip(names, call.positional, strict=False) if argument == value), "")


def _as_variable(module: Module, variable: Node, meaning: Meaning) -> Role:
    by_name = _by_name(last_name(variable) or text(variable), meaning)
    if by_name == Role.SURE or variable.type != "identifier":
        return by_name
    used = any(_by_use(module, use, meaning) for use in uses_of(module, variable))
    return Role.SURE if used else by_name


def uses_of(module: Module, variable: Node) -> list[Node]:
    scope = module.enclosing(variable, *SCOPES) or module.root
    return [use for use in module.occurrences(last_name(variable)) if use != variable and holds(scope, use)]


def _by_use(module: Module, use: Node, meaning: Meaning) -> bool:
    call = receiving_call(module, use)
    return call is not None and _as_argument(module, call, use, meaning) == Role.SURE


def _by_name(name: str, meaning: Meaning) -> Role:
    if meaning.names.search(name):
        return Role.SURE
    return Role.UNRELATED if _UNRELATED_NAMES.fullmatch(name) else Role.UNSURE
