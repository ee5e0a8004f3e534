"""A launch file cannot serve both vendors, so its XPU version is a file beside it."""

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

# The rest, such as pyproject.toml or a script called `train`, have fixed names or are no word of their own.
_NAMED_BY_CALLERS = re.compile(r"(Docker|Container)file|\.(sh|bash|slurm|sbatch|txt|in|ya?ml|json|env)$")
_COMPOSE_BUILD = re.compile(
    rb"(?m)^(?P<indent> +)build: *(?:(?P<path>[\w./-]+)|(?P<keys>(?:\r?\n(?P=indent) +[^\r\n]+)+))(?= *(?:#|\r?$))"
)


def name_for(path: str) -> str:
    """`Dockerfile.xpu`, `compose.xpu.yaml`: the mark goes where tools still know the file's kind."""
    original = PurePosixPath(path)
    if not original.suffix or original.name.startswith(("Dockerfile.", "Containerfile.", ".env")):
        return f"{path}.xpu"
    return str(original.with_suffix(f".xpu{original.suffix}"))


def referring_to_siblings(path: str, text: bytes, ported: Iterable[str]) -> bytes:
    """Where one ported file names another by its path, from the root or from beside it, name that one's sibling."""
    folder = path.removesuffix(PurePosixPath(path).name)
    others = [other for other in ported if other != path and _NAMED_BY_CALLERS.search(other)]
    spellings = {name for other in others for name in (other, other.removeprefix(folder))}
    names = {os.fsencode(name): os.fsencode(name_for(name)) for name in spellings}
    if "compose" in path:
        text = _COMPOSE_BUILD.sub(lambda build: _with_dockerfile(build, folder, others), text)
    if not names:
        return text
    # Any folder may come first, as in `COPY run.sh /app/run.sh`, so that a copy and its use keep one name.
    mention = re.compile(rb"(?<![\w.-])(?:%b)(?![\w./-])" % b"|".join(map(re.escape, sorted(names, reverse=True))))
    return mention.sub(lambda found: names[found[0]], text)


def _with_dockerfile(build: re.Match[bytes], folder: str, ported: list[str]) -> bytes:
    """Compose builds the file called `Dockerfile` unless it is told another."""
    keys = build["keys"] or b""
    context = re.search(rb"context: *['\"]?([\w./-]+)", keys)
    place = os.fsdecode(build["path"] or (context[1] if context else b"."))
    if b"dockerfile" in keys or posixpath.normpath(f"{folder}{place}/Dockerfile") not in ported:
        return build[0]
    if not keys:
        return b"%bbuild: {context: %b, dockerfile: Dockerfile.xpu}" % (build["indent"], build["path"])
    return b"%b%bdockerfile: Dockerfile.xpu" % (build[0], keys.removesuffix(keys.lstrip()))
