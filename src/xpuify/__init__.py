"""Find what stands between a CUDA project and an Intel GPU, and get it running there."""

__version__ = "0.3.0"


def enable(
    device: str | None = None,
    *,
    redirect: bool = True,
    gpu: str | None = None,
    devices: int | None = None,
    strict: bool = False,
    ledger: str | None = None,
) -> None:
    """Do from code what `xpuify run` does, for the rest of this process and for those that it starts.

    Call it before importing the CUDA code. The keywords are those of the command's options.
    """
    import sys

    from xpuify.run import Settings, caller, start

    start(Settings(device, redirect, gpu, devices, strict, ledger=ledger))
    if redirect:
        caller.redirect(sys._getframe(1))


def load_ipython_extension(shell: object) -> None:
    """`%load_ext xpuify`. XPUIFY_DEVICE chooses the device."""
    from xpuify.run import Settings, notebook, start

    start(Settings())
    notebook.attach(shell)
