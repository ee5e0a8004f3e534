"""The errors that users see: one message, which names the cause and the next step."""


class XpuifyError(Exception):
    """A check or a build failed."""

    exit_status = 1


class InputError(XpuifyError):
    """The command line, or something that it names, is wrong."""

    exit_status = 2
