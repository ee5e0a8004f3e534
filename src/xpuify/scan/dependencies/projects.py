"""Project files in TOML: pyproject.toml, with the tables of Poetry, uv, PDM, Hatch and pixi, and Pipfile."""

from collections.abc import Iterator

from xpuify.scan.dependencies import builds, declared, system
from xpuify.scan.facts import EntryPoint, Fact
from xpuify.scan.parsing import toml
from xpuify.scan.parsing.tree import Kind, Node, removing
from xpuify.scan.source import Source

# Paths of keys, and the group that each stands for. "*" in both places means the group that the key names.
_LISTS = {
    "project dependencies": "",
    "project optional-dependencies *": "*",
    "dependency-groups *": "*",
    "build-system requires": "build",
    "tool uv dev-dependencies": "dev",
    "tool uv override-dependencies": "constraints",
    "tool uv constraint-dependencies": "constraints",
    "tool pdm dev-dependencies *": "*",
    "tool hatch envs * dependencies": "*",
    "tool flit metadata requires": "",
}
_TABLES = {
    "tool poetry dependencies": "",
    "tool poetry dev-dependencies": "dev",
    "tool poetry group * dependencies": "*",
    "tool pixi pypi-dependencies": "",
    "tool pixi feature * pypi-dependencies": "*",
    "pypi-dependencies": "",
    "feature * pypi-dependencies": "*",
    "packages": "",
    "dev-packages": "dev",
}
_CONDA_TABLES = {
    "tool pixi dependencies": "",
    "tool pixi feature * dependencies": "*",
    "dependencies": "",
    "feature * dependencies": "*",
}
_SCRIPTS = ("project scripts *", "project gui-scripts *", "tool poetry scripts *")


def read(source: Source) -> Iterator[Fact]:
    root = toml.parse(source)
    for item, group in _entries(root, _LISTS):
        yield from declared.requirement(source, item.word, group, removing(source, item))
    for entry, group in _entries(root, _TABLES):
        yield from _table_entry(source, root, entry, group)
    for entry, group in _entries(root, _CONDA_TABLES):
        if entry.key:
            yield from system.conda_dependency(entry.key, entry.name, entry.word, group, None)
    for path in _SCRIPTS:
        for script in root.select(*path.split()):
            if script.kind is Kind.SCALAR:
                yield EntryPoint(script.word.start, script.word.end, script.text.partition(":")[0].strip())
    for node in root.walk():
        if node.name == "url":
            yield from builds.wheel_addresses(source, node.word)


def _entries(root: Node, places: dict[str, str]) -> Iterator[tuple[Node, str]]:
    for path, group in places.items():
        keys = path.split()
        for holder in root.select(*keys):
            names = [node.name for node in (holder, *holder.ancestors())]
            name = names[keys[::-1].index("*")] if group == "*" else group
            yield from ((entry, name) for entry in holder.children)


def _table_entry(source: Source, root: Node, entry: Node, group: str) -> Iterator[Fact]:
    """`name = "version"`, `name = { version = ... }`, or a list of such tables."""
    if entry.key is None:
        return
    table = entry.children[0] if entry.kind is Kind.LIST and entry.children else entry
    version = table if table.kind is Kind.SCALAR else table.get("version")
    optional = table.value("optional") == "true"
    if optional and not group:
        extras = root.select("tool", "poetry", "extras", "*")
        group = next((extra.name for extra in extras if entry.name in [each.text for each in extra.children]), "extra")
    wanted = " ".join(extra.text for extra in table.select("extras", "*"))
    # An extra refers to an optional entry by name, and a table with a header of its own is more than its lines.
    removal = removing(source, entry) if not optional and (entry.inline or entry.kind is Kind.SCALAR) else None
    yield from declared.dependency(entry.key, entry.name, version.word if version else None, group, removal, wanted)
