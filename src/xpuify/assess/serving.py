"""Which model a deployment serves, and with which engine."""

import re
from typing import NamedTuple

from xpuify.assess.layout import is_aside
from xpuify.assess.readme import PLACEHOLDER
from xpuify.assess.texts import Texts
from xpuify.catalog.terms import Area
from xpuify.scan.findings import Finding

_MOST_FILES = 50
# A hub's `owner/name`, after what introduces a model in a command, a list of arguments, a variable or a setting.
_MODEL = re.compile(
    r"""^(?![ \t]*\#)[^\n]{0,2000}?
        (?: \bserve | \bmodel (?:[-_]?(?:name(?:_or_path)?|id|path|url))? )
        (?: [\s"'=:,\\]{1,80} | \s{1,80}-\s["']? ) (?: \$\{\w+:- )?
        (?P<name> [a-z\d][\w.-]{0,95} / [a-z\d][\w.-]{0,95} ) (?![\w/.$:-])""",
    re.MULTILINE | re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_LOCAL = re.compile(r"(?i)^(?:models?|data|checkpoints?|outputs?|weights|org|user|my[_-].*)/|\.(?:gguf|json|ya?ml)$")


class Serving(NamedTuple):
    engine: str
    model: str  # Its name on the hub; empty if the project gives none.


def serving(findings: list[Finding], texts: Texts) -> Serving | None:
    found = [each for each in findings if each.rule.area == Area.SERVING]
    if not found:
        return None
    engine = max(("vllm", "sglang"), key=" ".join(each.subject.lower() for each in found).count)
    paths = sorted({each.path for each in found}, key=lambda path: (path.count("/"), path))[:_MOST_FILES]
    main, asides = ([texts.of(path) for path in paths if is_aside(path) == aside] for aside in (False, True))
    names = (match["name"].rstrip(".") for text in [*main, texts.readme, *asides] for match in _MODEL.finditer(text))
    return Serving(engine, next((name for name in names if _is_on_hub(name, texts)), ""))


def _is_on_hub(name: str, texts: Texts) -> bool:
    return not (PLACEHOLDER.search(name) or _LOCAL.search(name) or texts.has(name.partition("/")[0]))
