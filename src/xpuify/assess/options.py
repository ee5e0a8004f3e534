"""A script's command line, as its calls to argparse or click declare it."""

import ast
import contextlib
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_FLAG = re.compile(r"-{0,2}[A-Za-z][\w-]*")
_DEVICE = re.compile(r"--?(?:device(?:[-_](?:type|name))?|accelerator)")
_WITH_GPU = re.compile(r"--?(?:(?:use|with|enable)[-_])?(?:cuda|gpu|accel)")
_WITHOUT_GPU = re.compile(r"--?(?:(?:no|disable)[-_](?:cuda|gpu|accel)|(?:use[-_])?(?:cpu|mps))")
_OTHER_DEVICES = ("cpu", "mps")
_COMPUTED = object()


class Option(NamedTuple):
    flags: list[str]
    keywords: dict[str, object]

    def named(self, pattern: re.Pattern[str]) -> str | None:
        return next(filter(pattern.fullmatch, self.flags), None)

    @property
    def is_switch(self) -> bool:
        is_flag = self.keywords.get("action") == "store_true" or self.keywords.get("is_flag") is True
        return is_flag and not self.keywords.get("default")

    @property
    def is_required(self) -> bool:
        if self.flags[0].startswith("-"):
            return self.keywords.get("required") is True
        return self.keywords.get("nargs", 1) in (1, "+") and "default" not in self.keywords


def declared(source: str) -> list[Option]:
    """None are known of a script with subcommands, since it matters where each is written."""
    if not re.search(r"add_argument|click\.option", source) or re.search(r"add_subparsers|click\.group", source):
        return []
    try:
        with warnings.catch_warnings(action="ignore"):  # Such as a project's invalid escapes.
            return list(_options(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _options(tree: ast.Module) -> Iterator[Option]:
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(attr="add_argument") | ast.Attribute(ast.Name("click"), "option")):
                flags = [each for each in map(_literal, node.args) if isinstance(each, str) and _FLAG.fullmatch(each)]
                if flags:
                    yield Option(flags, {each.arg: _literal(each.value) for each in node.keywords if each.arg})


def _literal(node: ast.expr) -> object:
    with contextlib.suppress(ValueError, TypeError):
        return ast.literal_eval(node)
    return _COMPUTED


def on_gpu(arguments: Sequence[str], options: list[Option]) -> list[str]:
    """The arguments, changed or added to where they would leave the script on the CPU."""
    refusals = {flag for each in options if each.is_switch and each.named(_WITHOUT_GPU) for flag in each.flags}
    words = [word for word in arguments if word not in refusals]
    for option in options:
        if (flag := option.named(_WITH_GPU)) and option.is_switch and not {*option.flags} & {*words}:
            words.append(flag)
        elif flag := option.named(_DEVICE):
            words = _with_device(words, flag, option)
    return words


def _with_device(words: list[str], flag: str, option: Option) -> list[str]:
    choices = option.keywords.get("choices")
    offered = [name for name in ("cuda", "cuda:0", "gpu") if not isinstance(choices, list | tuple) or name in choices]
    if not offered:
        return words
    for index, word in enumerate(words):
        given, equals, attached = word.partition("=")
        if given in option.flags:
            end = index + (1 if equals else 2)
            value = attached if equals else "".join(words[index + 1 : end])
            return [*words[:index], given, offered[0], *words[end:]] if value in _OTHER_DEVICES else words
    is_needed = option.keywords.get("default") in _OTHER_DEVICES or option.is_required
    return [*words, flag, offered[0]] if is_needed else words


def lacking(options: list[Option]) -> list[str]:
    """What the script cannot start without, other than its device."""
    required = [each for each in options if each.is_required and not each.named(_DEVICE)]
    return list(dict.fromkeys(max(each.flags, key=len) for each in required))
