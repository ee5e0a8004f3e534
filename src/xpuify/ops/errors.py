"""Errors raised inside the user's program, so each is also the built-in kind that its callers would catch."""

from xpuify.errors import InputError, XpuifyError


class ContractError(InputError, ValueError):
    """The arguments break the operation's contract."""


class UnsupportedError(XpuifyError, NotImplementedError):
    """The original accepts this argument, and its substitute cannot honour it."""


def refuse(function: str, advice: str, /, **given: object) -> None:
    """Raise if any argument in `given` is neither None nor False."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise UnsupportedError(f"xpuify's {function} cannot honour `{name}`; {advice}")
