"""Everything that starts a program: containers, scripts, schedulers, CI and settings."""

import re
from pathlib import PurePosixPath

from xpuify.scan.launch import assignments, bake, dockerfile, documents, shell
from xpuify.scan.launch.settle import Reader

_BY_SUFFIX: dict[str, Reader] = {
    **dict.fromkeys(
        (".sh", ".bash", ".zsh", ".ksh", ".slurm", ".sbatch", ".sb", ".pbs", ".qsub", ".lsf", ".bsub"), shell.read
    ),
    **dict.fromkeys((".bat", ".cmd", ".ps1"), assignments.read_windows),
    **dict.fromkeys((".yaml", ".yml"), documents.read_yaml),
    **dict.fromkeys((".json", ".jsonc"), documents.read_json),
    **dict.fromkeys((".ini", ".cfg"), documents.read_ini),
    ".toml": documents.read_toml,
    ".env": assignments.read_dotenv,
    ".service": assignments.read_unit,
    ".dockerfile": dockerfile.read,
    ".containerfile": dockerfile.read,
    ".def": dockerfile.read_definition,
}
_TEMPLATE_SUFFIXES = (".j2", ".jinja", ".jinja2", ".tmpl", ".template", ".tpl", ".in", ".example", ".sample")
_OTHER_LANGUAGES = (".py", ".md", ".rst", ".txt", ".dockerignore", ".go", ".js", ".ts", ".html")
_GENERATED = re.compile(r"(?:.*[.-]lock|pylock|tokenizer|vocab|added_tokens|mkdocs)\.(?:json|ya?ml|toml)")
# What a past run wrote down, which nothing will read as settings.
_RECORD = re.compile(
    r"(?:^|/)(?:(?:wandb|lightning_logs|mlruns|\.hydra)/.*\.(?:json|ya?ml)"
    r"|(?:\w+[-_])?(?:results?|outputs?|logs|reports?)(?:[-_][\w-]+)?(?:/.*)?\.json)$"
)
_DOCKERFILE = re.compile(r"(?:docker|container)file(?:[._-].*)?|.*[._-]dockerfile(?:\..*)?")
_SHEBANG = re.compile(rb"#!\s*\S*/(?:env\s+(?:-S\s+)?)?(?:ba|z|k|da)?sh\b")


def reader_for(path: PurePosixPath, head: bytes) -> Reader | None:
    name = PurePosixPath(path.name.lower())
    if name.suffix in _TEMPLATE_SUFFIXES:
        name = name.with_suffix("")
    if _GENERATED.fullmatch(name.name) or _RECORD.search(str(path).lower()):
        return None
    if reader := _BY_SUFFIX.get(name.suffix):
        return reader
    if name.suffix == ".hcl" and "bake" in name.stem:
        return bake.read
    if _SHEBANG.match(head) or name.name in (".envrc", ".bashrc", ".zshrc", ".profile"):
        return shell.read
    if name.suffix in _OTHER_LANGUAGES:
        return None
    if _DOCKERFILE.fullmatch(name.name):
        return dockerfile.read
    if name.name == ".env" or name.name.startswith(".env."):
        return assignments.read_dotenv
    return dockerfile.read_definition if name.stem == "singularity" else None
