"""One command: which program it starts, and what its arguments then mean."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass

from packaging.version import Version

from xpuify.scan import providers
from xpuify.scan.dependencies import builds, installs
from xpuify.scan.facts import Fact, Hit
from xpuify.scan.launch import containers, images, serving, settings, toolkit, variables
from xpuify.scan.parsing.words import Command, Word, names

# Yields the facts about one program, and returns the command that it runs in turn.
Peeling = Generator[Fact, None, Command | None]

_MAX_WRAPPERS = 12
_MESSAGE = re.compile(
    r"(?:echo|printf?|log|logger|msg|message|info|warn|warning|err|error|debug|notice|success|say)(?:_\w+)?"
    r"|:|usage|help|die|fail|abort|fatal|Write-\w+"
)
_SEARCHES = names("grep egrep rg sed awk jq yq pkill pgrep killall git gh test [ [[")
_WRAPPERS = names("""
    sudo env exec nohup time timeout nice setsid stdbuf numactl taskset xargs watch eval ssh srun mpirun mpiexec
    aprun jsrun uv uvx poetry pdm pipx pixi conda mamba micromamba command call start then do else if ! CMD
""")
_SHELLS = frozenset({"bash", "sh", "zsh", "dash", "eval", "ssh", "su", "tmux", "screen", "watch", "sbatch"})
_RUNNERS = frozenset({"docker", "podman", "nerdctl", "nvidia-docker"})
_APPTAINERS = frozenset({"apptainer", "singularity"})
_PYTHON = re.compile(r"python[\d.]*|py|torchrun|accelerate|deepspeed")
_INSTALLERS: list[tuple[re.Pattern[str], tuple[str, ...], Callable[[Command], Iterator[Fact]]]] = [
    (re.compile(r"pip[\d.x]*|uv|poetry|pdm|pipenv|mim"), ("install", "add"), installs.pip),
    (re.compile(r"conda|mamba|micromamba"), ("install", "create"), installs.conda),
    (re.compile(r"apt|apt-get"), ("install",), installs.apt),
    (re.compile(r"yum|dnf|microdnf|zypper"), ("install",), installs.dnf),
]


def program_of(word: Word) -> str:
    return word.text.rpartition("/")[2].lstrip("@").removesuffix(".exe")


def is_message(word: Word) -> bool:
    return bool(_MESSAGE.fullmatch(word.text.lstrip("@")))


def is_program(word: Word) -> bool:
    """Whether it is a program that launches are known to be made of."""
    name = program_of(word)
    return _is_special(name) or name in _WRAPPERS or name in ("export", "module", "cmake", "wget", "curl", "which")


def _is_special(name: str) -> bool:
    known = name in _RUNNERS or name in _APPTAINERS or name in _SHELLS or name in toolkit.PROGRAMS
    installer = any(pattern.fullmatch(name) for pattern, _, _ in _INSTALLERS)
    return known or installer or name in ("vllm", "sglang") or bool(_PYTHON.fullmatch(name))


@dataclass(frozen=True)
class Reading:
    """What the place where a command stands says about it."""

    script: Callable[[Word], Iterator[Fact]]  # Reads an argument that is itself shell.
    output_used: bool = False
    release: Version | None = None  # Of the serving engine in the container that runs it.


def read(command: Command, reading: Reading) -> Iterator[Fact]:
    """Wrappers such as `sudo` and `srun` are peeled off, one a turn."""
    rest: Command | None = command
    for _ in range(_MAX_WRAPPERS):
        if not rest or not rest.words:
            return
        rest = yield from _outermost(rest, reading)


def _outermost(command: Command, reading: Reading) -> Peeling:
    words, name = command.words, program_of(command.words[0])
    verbs = [word.text for word in words[1:4]]
    is_variable = words[0].text.startswith("$") or (name.isupper() and not words[0].assignment())
    if name in ("which", "type", "hash", "where") or (name == "command" and "-v" in verbs):
        yield from toolkit.probe(command)
    elif name == "git" and "clone" in verbs:
        yield from installs.clone(command)
    elif is_message(words[0]) or name in _SEARCHES:
        return None
    elif name in ("module", "ml", "spack") and not {"unload", "purge", "rm"} & {*verbs}:
        yield from toolkit.modules(command)
    elif name in toolkit.PROGRAMS:
        yield toolkit.program(command, name, output_used=reading.output_used)
        return (yield from _wrapped(command, reading))
    elif served := serving.find(command):
        yield from serving.launch(command, *served, reading.release)
        yield from _provider_uses(command, len(words))
    elif install := _installer(command):
        yield from install
        yield from _arguments(command, len(words), reading)
    elif name in _APPTAINERS or (is_variable and command.named("--nv")):
        return (yield from _apptainer(command, reading))
    elif (name in _RUNNERS or is_variable) and {"run", "create"} & {*verbs[:2]} and "compose" not in verbs:
        return (yield from _docker(command, name, reading))
    elif name in _RUNNERS and verbs[:1] == ["pull"]:
        yield from images.named(words[-1])
    elif name in _WRAPPERS or name in _RUNNERS or is_variable or words[0].assignment():
        return (yield from _wrapped(command, reading))
    else:
        end = next((index for index in range(1, len(words) - 1) if _is_unmistakable(command, index)), len(words))
        yield from _arguments(command, end, reading)
        return command.tail(end)
    return None


def _is_unmistakable(command: Command, index: int) -> bool:
    """Whether a command starts here even if the program before it, such as `retry`, is not known to run others."""
    verb = command.words[index + 1].text
    return verb in ("serve", "-m", "install", "run") and _is_special(program_of(command.words[index]))


def _wrapped(command: Command, reading: Reading) -> Peeling:
    words = command.words
    inner = (index for index in range(1, len(words)) if _starts_command(words, index))
    end = next(inner, len(words))
    yield from _arguments(command, end, reading)
    return command.tail(end)


def _starts_command(words: Sequence[Word], index: int) -> bool:
    before, word = words[index - 1 : index + 1]
    if word.text.startswith("$") and [each.text for each in words[index + 1 : index + 2]] == ["-m"]:
        return True
    if before.text in ("-n", "--name", "-J", "-p", "--python", "--extra", "--group", "--with"):
        return False
    return " " not in word.text and not word.assignment() and (_is_special(program_of(word)) or word.text == "echo")


def _installer(command: Command) -> Iterator[Fact] | None:
    texts = [word.text for word in command.words]
    name = "pip" if "pip" in texts[1:4] and "-m" in texts[1:3] else program_of(command.words[0])
    name = "pip" if name.startswith("$") and "pip" in name.lower() else name
    for pattern, verbs, read_install in _INSTALLERS:
        verb = next((index for index, text in enumerate(texts[:6]) if text in verbs), 0)
        if verb and pattern.fullmatch(name) and "run" not in texts[:verb]:
            return read_install(command.tail(verb))
    return None


def _docker(command: Command, runner: str, reading: Reading) -> Peeling:
    verb = 1 if command.words[1].text in ("run", "create") else 2
    options, image = containers.own_options(command, verb + 1)
    if runner == "nvidia-docker":
        yield from containers.nvidia_docker(command, options)
    yield from containers.docker(command, options, runner)
    yield from _arguments(command, image, reading)
    if image == len(command.words):
        return None
    yield from images.named(command.words[image])
    served = images.engine_of(command.words[image].text)
    if served and served[0].image_runs_server and not any(option.name == "--entrypoint" for option in options):
        yield from serving.launch(command.tail(image), served[0], 0, 0, served[1])
        return None
    # An image that a variable names has been passed over, and the word here is already the command.
    return command.tail(image if is_program(command.words[image]) else image + 1)


def _apptainer(command: Command, reading: Reading) -> Peeling:
    yield from containers.apptainer(command, command.options)
    for word in command.words:
        if word.text.startswith("docker://"):
            yield from images.named(word)
    return (yield from _wrapped(command, reading))


def _arguments(command: Command, end: int, reading: Reading) -> Iterator[Fact]:
    """What any program's first `end` words may hold: settings, variables, paths, and more code."""
    source, name = command.source, program_of(command.words[0])
    for index, word in enumerate(command.words[:end]):
        before = command.words[index - 1].text if index else ""
        if before == "-c" and (_PYTHON.fullmatch(name) or name.startswith("$")):
            yield from toolkit.inline_python(word)
        elif name in _SHELLS and word.quote and " " in word.text:
            yield from reading.script(word)
        elif word.text.startswith("-"):
            yield from _option(command, index, reading)
        elif pair := word.assignment():
            yield from settings.read(source, *pair)
        elif before in ("-e", "--env", "-x", "-u", "--build-arg"):
            yield from variables.referenced(word)
        elif "://" in word.text:
            yield from builds.wheel_addresses(source, word)
        if not word.assignment() and " " not in word.text:
            yield from toolkit.argument(word)
    yield from _provider_uses(command, end)


def _option(command: Command, index: int, reading: Reading) -> Iterator[Fact]:
    flag, value, _, last = command.option(index)
    if flag.text in ("--cuda", "--use-cuda", "--use_cuda") and not (value and value.text.lower() in ("0", "false")):
        note = "The program decides what this switch does: port that."
        yield Hit(flag.start, flag.end, settings.DEVICE, flag.text, note=note)
    elif value is None:
        return
    elif flag.text == "--wrap":
        yield from reading.script(value)
    elif flag.text in ("--env", "--export", "--build-arg", "--set"):
        for item in value.find(r"[A-Za-z_][\w.]*=.*?(?=,[A-Za-z_][\w.]*=|$)"):
            yield from settings.read(command.source, *pair) if (pair := item.assignment()) else ()
    elif flag.text.startswith("--"):
        yield from settings.of_value(command.source, flag.text, value)
    if value and last == index:
        yield from builds.wheel_addresses(command.source, value)


def _provider_uses(command: Command, end: int) -> Iterator[Fact]:
    for word in command.words[:end]:
        yield from providers.in_text(command.source, word.start, word.end)
