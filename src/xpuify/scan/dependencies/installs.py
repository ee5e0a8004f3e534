"""Commands that install packages."""

from collections.abc import Iterator

from xpuify.scan.dependencies import declared, system
from xpuify.scan.facts import Fact
from xpuify.scan.parsing.words import Command, names

_TAKES_VALUE = names("""
    -r --requirement -c --constraint --channel -i --index-url --extra-index-url --index -f --find-links -t --target
    -n --name -p --prefix --python --group --extra --file --no-binary --only-binary --trusted-host --source
    --no-build-isolation-package --exclude -C --config-settings --torch-backend -o
""")


def _operands(command: Command) -> list[int]:
    """The indices of the packages, in a command that starts at its verb."""
    words = command.words
    return [
        index
        for index in range(1, len(words))
        if not words[index].text.startswith("-") and words[index - 1].text not in _TAKES_VALUE
    ]


def pip(command: Command) -> Iterator[Fact]:
    """A script's installs are not the project's requirements, so their group is the script."""
    operands = _operands(command)
    others_remain = any(not declared.is_superfluous(command.words[index]) for index in operands)
    for index in operands:
        removal = command.removing(index, index) if others_remain else None
        yield from declared.requirement(command.source, command.words[index], str(command.source.path), removal)


def conda(command: Command) -> Iterator[Fact]:
    operands = _operands(command)
    words = [command.words[index] for index in operands]
    others_remain = any(not system.is_nvidia(word) and not declared.is_superfluous(word) for word in words)
    for index, word in zip(operands, words, strict=True):
        removal = command.removing(index, index) if others_remain else None
        yield from system.conda_package(word, str(command.source.path), removal)
    for option in command.options:
        if option.name in ("-c", "--channel") and option.value:
            yield from system.conda_channel(option.value)


def apt(command: Command) -> Iterator[Fact]:
    """apt accepts an empty list of packages, so all of them may go."""
    for index in _operands(command):
        yield from system.package(command.words[index], command.removing(index, index))


def dnf(command: Command) -> Iterator[Fact]:
    operands = _operands(command)
    others_remain = any(not system.is_nvidia(command.words[index]) for index in operands)
    for index in operands:
        yield from system.package(command.words[index], command.removing(index, index) if others_remain else None)


def clone(command: Command) -> Iterator[Fact]:
    for word in command.words:
        if word.text.startswith(("https://", "git@")):
            yield from declared.repository(word, str(command.source.path))
