"""Commands that install packages."""

import re
from collections.abc import Callable, Iterator

from xpuify.scan.dependencies import declared, system
from xpuify.scan.facts import Edit, Fact
from xpuify.scan.parsing.words import Command, Word, names

_TAKES_VALUE = names("""
    -r --requirement -c --constraint --channel -i --index-url --extra-index-url --index -f --find-links -t --target
    -n --name -p --prefix --python --group --extra --file --no-binary --only-binary --trusted-host --source
    --no-build-isolation-package --exclude -C --config-settings --torch-backend -o
""")
_ENDS_OPTION = re.compile(r"[^-].*|.*=.*|-[Uqyve]+|--(?:no-.*|upgrade|user|pre|system|yes|quiet|force-reinstall)")


def _operands(command: Command) -> list[int]:
    """The indices of the packages, in a command that starts at its verb."""
    words = command.words
    return [
        index
        for index in range(1, len(words))
        if not words[index].text.startswith("-") and words[index - 1].text not in _TAKES_VALUE
    ]


def _removals(command: Command, goes: Callable[[Word], bool]) -> Iterator[tuple[Word, Edit | None]]:
    """Each package, and the edit that removes it. An installer left with no package fails, so one must surely stay."""
    words, operands = command.words, _operands(command)
    certain = [index for index in operands if _ENDS_OPTION.fullmatch(words[index - 1].text)]
    one_stays = command.named("-r", "--requirement") or any(not goes(words[index]) for index in certain)
    return ((words[index], command.removing(index, index) if one_stays else None) for index in operands)


def pip(command: Command) -> Iterator[Fact]:
    """A script's installs are not the project's requirements, so their group is the script."""
    for word, removal in _removals(command, declared.is_superfluous):
        yield from declared.requirement(command.source, word, str(command.source.path), removal)


def conda(command: Command) -> Iterator[Fact]:
    for word, removal in _removals(command, system.is_needless):
        yield from system.conda_package(word, str(command.source.path), removal)
    for option in command.options:
        if option.name in ("-c", "--channel") and option.value:
            yield from system.conda_channel(option.value)


def apt(command: Command) -> Iterator[Fact]:
    """apt accepts an empty list of packages, so all of them may go."""
    for index in _operands(command):
        yield from system.package(command.words[index], command.removing(index, index))


def dnf(command: Command) -> Iterator[Fact]:
    for word, removal in _removals(command, system.is_needless):
        yield from system.package(word, removal)


def clone(command: Command) -> Iterator[Fact]:
    for word in command.words:
        if word.text.startswith(("https://", "git@")):
            yield from declared.repository(word, str(command.source.path))
