"""Print the script that completes xpuify's commands and options in a shell.

examples:
  eval "$(xpuify completion bash)"    # in ~/.bashrc, or with zsh in ~/.zshrc
  xpuify completion fish | source
"""

import argparse
import os

import argcomplete

from xpuify import cli


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "fish", "powershell"])


def main(options: argparse.Namespace) -> int:
    print(argcomplete.shellcode(["xpuify"], shell=options.shell))
    return 0


def complete() -> None:
    """Answer the shell, and exit. Only the command that is being typed is imported."""
    typed = os.environ["COMP_LINE"].split()[1:2]
    argcomplete.autocomplete(cli.overview(detailed=typed), always_complete_options=False)
