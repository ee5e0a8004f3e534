"""The script or notebook to try first, and the arguments with which it uses the GPU."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise

from xpuify.assess import options, readme
from xpuify.assess.graph import Graph
from xpuify.assess.layout import is_aside
from xpuify.assess.texts import Texts
from xpuify.catalog.terms import Area
from xpuify.scan.facts import EntryPoint
from xpuify.scan.findings import Inventory

_PREPARES = re.compile(r"(?i)(?:^|[/_])(?:prepare|preprocess|download|fetch)[^/]*$")
_SETTINGS_MODULE = re.compile(r"(?i)(?:^|/)\w*(?:args|arguments|opts?|options|params|config|parser)\.py$")
_PATH = re.compile(r"(?:\./)?[\w-][\w./-]{0,200}(?:/[\w.-]{0,200}|\.[a-z][a-z\d]{1,10})|\./[\w.-]+")
_NO_INPUT = re.compile(r"(?i)^-o$|out|save|log|work|result|dest|model|cache")  # A model may well be the hub's.


@dataclass(frozen=True)
class Program:
    command: readme.Command
    remark: str  # On its arguments.
    preparation: readme.Command | None  # What the README runs first, to get the data.


def likeliest(inventory: Inventory, graph: Graph, texts: Texts) -> Program | None:
    with_cuda = {each.path for each in inventory.findings if each.rule.area == Area.FRAMEWORK}
    if not with_cuda:
        return None

    @cache
    def reaches_cuda(script: str) -> bool:
        """Unlike one that only fetches data."""
        return script != "setup.py" and not with_cuda.isdisjoint(graph.reached_from(script))

    documented = list(readme.commands(texts.readme, set(inventory.files)))
    ranked = sorted(documented, key=lambda each: (is_aside(each.script), each.has_gaps))
    command = next((each for each in ranked if reaches_cuda(each.script)), None)
    earlier = documented[: documented.index(command)] if command else []
    command = command or next(map(readme.Command, _undocumented(inventory, graph, with_cuda, reaches_cuda)), None)
    if command is None:
        return None

    preparation = next((each for each in reversed(earlier) if _PREPARES.search(each.script)), None)
    preparation = None if preparation and preparation.has_gaps else preparation
    declared = _options_of(command.script, inventory, graph, texts)
    arguments = options.on_gpu(command.arguments, declared)
    remark = " ".join(_remarks(command, arguments, declared, [] if preparation else _absent_inputs(command, texts)))
    return Program(command._replace(arguments=tuple(arguments)), remark, preparation)


def _mains(inventory: Inventory) -> set[str]:
    return {each.path for each in inventory.of(EntryPoint) if not each.fact.module}


def _undocumented(
    inventory: Inventory, graph: Graph, with_cuda: set[str], reaches_cuda: Callable[[str], bool]
) -> Iterator[str]:
    mains = _mains(inventory)
    scripts = [path for path in chain(*graph.entry_points) if path.endswith(".py") and not path.endswith("__.py")]
    scripts = [path for path in scripts if "/" not in path or (path in mains and path.count("/") == 1)]
    scripts.sort(key=lambda path: (path not in mains, "train" not in path, "main" not in path, path))
    notebooks = sorted((path for path in with_cuda if path.endswith(".ipynb")), key=lambda path: (is_aside(path), path))
    examples = sorted((path for path in mains if "/" not in path), key=lambda path: (is_aside(path), path))
    return chain(filter(reaches_cuda, scripts), notebooks, filter(reaches_cuda, examples), scripts)


def _options_of(script: str, inventory: Inventory, graph: Graph, texts: Texts) -> list[options.Option]:
    """Its own, or those of a module such as `opts.py` that it imports."""
    modules = sorted(set(filter(_SETTINGS_MODULE.search, graph.reached_from(script))) - _mains(inventory))
    return next(filter(None, (options.declared(texts.of(path)) for path in (script, *modules))), [])


def _absent_inputs(command: readme.Command, texts: Texts) -> list[str]:
    words = ["", *(part for word in command.arguments for part in word.split("=", 1))]
    named = [word for flag, word in pairwise(words) if not (flag.startswith("-") and _NO_INPUT.search(flag))]
    return [word for word in named if _PATH.fullmatch(word) and not texts.has(command.folder + word)]


def _remarks(
    command: readme.Command, arguments: list[str], declared: list[options.Option], absent: list[str]
) -> Iterator[str]:
    if command.arguments:
        is_changed = tuple(arguments) != command.arguments
        yield f"The arguments are the README's{', with the GPU chosen' * is_changed}."
    elif needed := options.lacking(declared):
        yield f"Add what it requires: {_listed(needed)}."
    elif command.has_gaps:
        yield "Add your own arguments, as the README shows."
    if absent:
        yield f"The project does not hold {_listed(absent)}."


def _listed(words: list[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)
