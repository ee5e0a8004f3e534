"""Asking git about a repository that is not trusted: nothing that the repository configures is ever run."""

import os
import subprocess
from pathlib import Path

from xpuify.errors import InputError
from xpuify.scan.secrets import masked

CLONE_SECONDS = 600
QUERY_SECONDS = 5

# Inside a git hook these point at the user's own repository, which a checkout would then overwrite.
_OTHER_REPOSITORY = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_SUBMODULE_MODE = "160000"


def revision(path: Path) -> str:
    """The commit that is checked out, if `path` is a part of it. Edits since then are not looked for."""
    folder, name = (path, "") if path.is_dir() else (path.parent, path.name)
    try:
        return _git(folder, "rev-parse", "HEAD", f"HEAD:./{name}").split()[0]
    except (OSError, subprocess.SubprocessError):
        return ""


def prefix(folder: Path) -> str:
    """The folder's path within its repository, ending in a slash; empty at the top, or outside one."""
    try:
        return _git(folder, "rev-parse", "--show-prefix").removesuffix("\n")
    except (OSError, subprocess.SubprocessError):
        return ""


def stored_blobs(folder: Path) -> dict[str, str]:
    """The id of what git's index holds for each file in the folder."""
    try:
        entries = _git(folder, "ls-files", "--stage", "-z", seconds=CLONE_SECONDS).split("\0")
    except (OSError, subprocess.SubprocessError):
        return {}
    return {path: details.split()[1] for details, _, path in (entry.partition("\t") for entry in entries if entry)}


def clone(url: str, folder: Path) -> None:
    """Check out the newest commit of `url` into the empty `folder`."""
    options = ["--quiet", "--depth=1", "--no-checkout", "--no-recurse-submodules", "--template="]
    try:
        _git(folder, "clone", *options, "--", url, ".", protocols="file:git:http:https:ssh", seconds=CLONE_SECONDS)
        # This outranks the project's .gitattributes, which could call any filter that the user has installed.
        (folder / ".git/info").mkdir(exist_ok=True)
        (folder / ".git/info/attributes").write_text("* -filter -text -ident -working-tree-encoding\n")
        _git(folder, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD", seconds=CLONE_SECONDS)
    except FileNotFoundError:
        raise InputError(
            "Assessing a URL needs git. Install it, or download the project and name its folder."
        ) from None
    except subprocess.TimeoutExpired:
        raise InputError(_advice(url, f"it took over {CLONE_SECONDS} seconds")) from None
    except subprocess.CalledProcessError as error:
        raise InputError(_advice(url, error.stderr.strip().partition("\n")[0].removeprefix("fatal: "))) from None


def submodules(clone: Path) -> list[str]:
    entries = _git(clone, "ls-files", "--stage", "-z", seconds=CLONE_SECONDS).split("\0")
    return [entry.partition("\t")[2] for entry in entries if entry.startswith(_SUBMODULE_MODE)]


def _advice(url: str, cause: str) -> str:
    return f"Cannot clone {masked(url)}: {masked(cause).rstrip('.')}. Check the URL, or clone it and name the folder."


def _git(folder: Path, *arguments: str, protocols: str = "none", seconds: int = QUERY_SECONDS) -> str:
    """With no protocol allowed, even a partial clone cannot start the transport that its settings name."""
    if os.name == "nt":
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"  # Or a git.exe in the project would be the one to run.
    inherited = {name: value for name, value in os.environ.items() if name not in _OTHER_REPOSITORY}
    return subprocess.run(
        ["git", "-C", folder, "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", *arguments],
        env={**inherited, **_NO_PROMPTS, "GIT_ALLOW_PROTOCOL": protocols, "GIT_NO_LAZY_FETCH": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,  # Without a terminal, ssh cannot ask for a password.
        timeout=seconds,
        check=True,
    ).stdout
