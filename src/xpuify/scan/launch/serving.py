"""Launches of vLLM and SGLang."""

import re
from collections.abc import Iterator
from functools import lru_cache

from packaging.version import Version

from xpuify.catalog.engines import Addition, Engine, EngineOption, engines
from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.scan.facts import Edit, Hit
from xpuify.scan.parsing.words import Command, Word
from xpuify.scan.rule import Rule

LAUNCH = Rule(
    name="serving-launch",
    title="Launch of a serving engine",
    area=Area.SERVING,
    risk=Risk.VERSION_SENSITIVE,
    tier=3,
    rung=2,
    route=Route.CONFIGURE,
    why="vLLM and SGLang run on Intel GPUs, but only in their XPU builds, and SGLang only if it is told to.",
    fix="Install the XPU build. Give SGLang `--device xpu --attention-backend intel_xpu`.",
    example="python -m sglang.launch_server --model-path Qwen/Qwen3-8B\n",
    example_path="serve.sh",
)

OPTION = Rule(
    name="serving-option",
    title="Serving option that needs CUDA",
    area=Area.SERVING,
    risk=Risk.VERSION_SENSITIVE,
    tier=3,
    rung=2,
    route=Route.CONFIGURE,
    why="It selects kernels that the engine's XPU build lacks, so the server refuses to start.",
    fix="Choose an attention back end or a quantisation that the XPU build lists.",
    example="vllm serve Qwen/Qwen3-8B --attention-backend FLASHINFER\n",
    example_path="serve.sh",
)


def find(command: Command) -> tuple[Engine, int, int] | None:
    """The engine that a command starts, and the indices of the first and last words that name it."""
    texts = [command.words[0].text.rpartition("/")[2], *(word.text for word in command.words[1:])]
    module = texts.index("-m") + 1 if "-m" in texts[:-1] else 0
    if not all(text.startswith("-") for text in texts[1:module]):
        module = 0
    for engine in engines():
        if texts[module] in engine.modules:
            return engine, module, module
        for spelling in map(str.split, engine.commands):
            if texts[: len(spelling)] == spelling:
                return engine, 0, len(spelling) - 1
    return None


def launch(command: Command, engine: Engine, first: int, last: int, release: Version | None = None) -> Iterator[Hit]:
    """`command` holds the engine's arguments; the words from `first` to `last` stand for the launch itself."""
    for option in command.options:
        known = next((each for each in engine.options if option.name in each.flags), None)
        if known and option.value:
            removal = command.removing(option.first, option.last)
            yield from _option(known, option.flag, option.value, removal)
    start, end = command.words[first].start, command.words[last].end
    release = release or _pinned(command.source.text, engine.name)
    missing = [word for each in engine.additions if _is_due(each, command, engine, release) for word in each.words]
    device = command.named("--device")
    if not missing or (device and device.setting not in ("cuda", "xpu") and "$" not in device.setting):
        yield Hit(start, end, LAUNCH, engine.title, Handling.NONE, note=engine.advice)
    elif command.whole:
        yield Hit(start, end, LAUNCH, engine.title, Handling.PORT, (_adding(command, last, missing),), engine.advice)
    else:
        yield Hit(start, end, LAUNCH, engine.title, note=f"Add `{' '.join(missing)}`. {engine.advice}")


def variable(name: Word, value: Word) -> Iterator[Hit]:
    for engine in engines():
        for known in engine.options:
            if name.text in known.flags and not name.text.startswith("-"):
                yield from _option(known, name, value, None)


def _option(known: EngineOption, flag: Word, value: Word, removal: Edit | None) -> Iterator[Hit]:
    setting = value.text.lower()
    if setting in known.accepted or not re.fullmatch(r"[\w-]+", setting):
        return
    replacement = known.renamed.get(setting, known.otherwise)
    edit = value.becomes(replacement) if replacement else removal if replacement == "" else None
    handling, edits = (Handling.PORT, (edit,)) if edit else (Handling.MANUAL, ())
    yield Hit(flag.start, value.end, OPTION, f"{flag.text} {value.text}", handling, edits, known.advice)


def _is_due(addition: Addition, command: Command, engine: Engine, release: Version | None) -> bool:
    if command.named(addition.words[0], *addition.unless):
        return False
    if addition.before and not (release and release < Version(addition.before)):
        return False
    shards = command.named(*engine.shard_flags)
    return not addition.sharded or (shards is not None and shards.setting != "1")


def _adding(command: Command, after: int, words: list[str]) -> Edit:
    """New flags go last, where they cannot come between the server and its model."""
    return command.inserting_after(max(after, len(command.words) - 1), words)


@lru_cache(maxsize=2)
def _pinned(text: bytes, name: str) -> Version | None:
    """The release that the same file installs, or whose image it uses."""
    pin = re.search(
        rb"(?m)^[^#\n]*\b%b(?:(?:\[[\w,]+\])?==|(?:-openai(?:-xpu)?)?:v)(\d+(?:\.\d+)+)" % name.encode(), text
    )
    return Version(pin[1].decode()) if pin else None
