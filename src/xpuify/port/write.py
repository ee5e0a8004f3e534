"""Carrying out a plan, so that nothing is lost."""

import hashlib
import tempfile
import time
from pathlib import Path

from xpuify.errors import XpuifyError
from xpuify.files import write_atomically
from xpuify.port.plan import Change, Plan
from xpuify.scan import git

_HOME = ".xpuify"


def write(plan: Plan) -> Path | None:
    """Apply the changes. Returns the folder that holds the originals which git could not restore, if there are any."""
    for change in plan.changes:
        _check_unchanged(plan.root, change, "Nothing was written")
    try:
        backup = _back_up(plan)
    except OSError as error:
        raise XpuifyError(
            f"cannot keep the originals in {plan.root / _HOME}: {error.strerror}. No file was changed."
        ) from None
    for done, change in enumerate(plan.changes):
        progress = f"{done} of {len(plan.changes)} files were ported"
        _check_unchanged(plan.root, change, progress)
        try:
            write_atomically(plan.root / change.path, change.after, change.mode)
        except OSError as error:
            kept = f" Their originals are in {backup}." if backup and done else ""
            raise XpuifyError(f"cannot write {change.path}: {error.strerror}. {progress}, each whole.{kept}") from None
    return backup


def _check_unchanged(root: Path, change: Change, outcome: str) -> None:
    location = root / change.path
    if location.resolve() != location or (location.read_bytes() if location.exists() else None) != change.before:
        raise XpuifyError(f"{change.path} has changed since it was read. {outcome}; run the port again.")


def _back_up(plan: Plan) -> Path | None:
    stored = git.stored_blobs(plan.root)
    unsaved = [(each, each.before) for each in plan.changes if each.before is not None]
    unsaved = [(change, before) for change, before in unsaved if stored.get(change.path) != _blob_id(before)]
    if not unsaved:
        return None
    home = plan.root / _HOME
    if home.is_symlink():
        raise XpuifyError(f"{home} is a link, so originals cannot be kept there. Remove it, or commit the files first.")
    home.mkdir(exist_ok=True)
    write_atomically(home / ".gitignore", b"*\n")
    backup = Path(tempfile.mkdtemp(prefix=time.strftime("backup-%Y%m%d-%H%M%S-"), dir=home))
    for change, before in unsaved:
        (backup / change.path).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(backup / change.path, before, change.mode)
    return backup


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
