"""The command line of `run` and `tune`: xpuify's options, and then a program, with arguments that are its own."""

import argparse
from itertools import pairwise

from xpuify.run.settings import DEVICES, Settings


class ProgramParser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(
            prog=f"xpuify {command}",
            usage="%(prog)s [OPTIONS] (SCRIPT | -m MODULE | -- COMMAND) [ARGS]",
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    def split(self, arguments: list[str]) -> tuple[argparse.Namespace, list[str]]:
        """The options, and the program's words."""
        take_a_value = {flag for action in self._actions if action.nargs != 0 for flag in action.option_strings}
        for index, (before, word) in enumerate(pairwise(["", *arguments])):
            if word in ("--", "-m") or not (word.startswith("-") or before in take_a_value):
                return self.parse_args(arguments[:index]), arguments[index:]
        return self.parse_args(arguments), []

    def require_program(self, words: list[str]) -> None:
        if words in ([], ["--"], ["-m"]):
            self.error("name a script, a module after -m, or a command after --")


def add_device_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--device", choices=DEVICES, help="default: XPUIFY_DEVICE, or else xpu")
    add("--no-redirect", action="store_true", help="supply the device only, for code that is already ported")
    add("--leave", metavar="PACKAGE", action="append", default=[], help="do not redirect a package that supports XPU")
    add("--gpu", metavar="CARD", help="the card whose limits the rehearsal applies (default: b70)")
    add("--devices", metavar="N", type=int, help="how many devices to rehearse on (default: one for each rank)")


def device_settings(options: argparse.Namespace) -> Settings:
    return Settings(options.device, not options.no_redirect, options.gpu, options.devices, leave=options.leave)
