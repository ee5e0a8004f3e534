"""GPU requests in Compose files."""

import re
from collections.abc import Iterator
from dataclasses import replace

from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.scan.facts import Edit, Hit
from xpuify.scan.launch.containers import BY_PATH, MASKS, NVIDIA_DEVICE
from xpuify.scan.parsing.tree import Kind, Node, indent_of, removing
from xpuify.scan.parsing.words import line_start
from xpuify.scan.rule import Rule
from xpuify.scan.source import Source

COMPOSE_GPUS = Rule(
    name="compose-gpus",
    title="Compose service that asks for NVIDIA GPUs",
    area=Area.CONTAINER,
    risk=Risk.SAFE,
    tier=2,
    rung=1,
    route=Route.CONFIGURE,
    why="The request goes to NVIDIA's container runtime, so the service fails to start.",
    fix=(
        "Remove the request. List `/dev/dri` under `devices`, `/dev/dri/by-path` under `volumes`, and the host's "
        "numeric `render` group under `group_add`. Choose cards with `ZE_AFFINITY_MASK`."
    ),
    example="services:\n  trainer:\n    image: trainer\n    runtime: nvidia\n",
    example_path="compose.yaml",
)

_GROUP = "${RENDER_GID:-video}"
_NOTE = "Unless the service runs as root, set `RENDER_GID` to the output of `stat -c %g /dev/dri/renderD128`."


def read(source: Source, document: Node) -> Iterator[Hit]:
    extensions = [child for child in document.children if child.name.startswith("x-")]
    seen: set[Node] = set()
    for service in (*document.select("services", "*"), *extensions):
        requests = _requests(service)
        seen.update(requests)
        edits = _rewrite(source, service, requests) if requests else None
        for request in requests:
            hit = Hit(request.start, request.end, COMPOSE_GPUS, request.name or "devices")
            own = edits if request is requests[0] else ()
            yield replace(hit, handling=Handling.PORT, edits=tuple(own or ()), note=_NOTE) if edits else hit
    for node in document.walk():
        if node not in seen and _is_reservation(node) and node.parent and node.parent.name != "gpus":
            yield Hit(node.start, node.end, COMPOSE_GPUS, "devices")


def _is_reservation(node: Node) -> bool:
    if node.kind is not Kind.MAP or not node.get("capabilities"):
        return False
    driver, ids = node.value("driver"), [each.text for each in node.select("device_ids", "*")]
    wants_gpu = any(each.text == "gpu" for each in node.select("capabilities", "*"))
    return "nvidia" in driver or (not driver and wants_gpu) or any(map(NVIDIA_DEVICE.match, ids))


def _requests(service: Node) -> list[Node]:
    found = [node for node in service.select("runtime") if "nvidia" in node.text]
    found += service.select("gpus")
    found += [node for node in service.select("devices", "*") if NVIDIA_DEVICE.match(node.text)]
    found += filter(_is_reservation, service.select("deploy", "resources", "reservations", "devices", "*"))
    return sorted(found, key=lambda node: node.start)


def _rewrite(source: Source, service: Node, requests: list[Node]) -> list[Edit] | None:
    gone = _emptied(service, requests)
    removals = [removing(source, node) for node in gone]
    wanted = {"devices": "/dev/dri:/dev/dri", "group_add": _GROUP, "volumes": BY_PATH}
    if ids := [each.text for request in requests for each in _card_ids(request)]:
        cards = ",".join(each.removeprefix("nvidia.com/gpu=") for each in ids)
        masked_twice = cards != "all" and any(_mentions(service, name) for name in MASKS)
        if not re.fullmatch(r"all|[\d,]+|\$\{\w+(?::-\d+)?\}", cards) or masked_twice:
            return None
        wanted |= {} if cards == "all" else {"environment": f"ZE_AFFINITY_MASK={cards}"}
    if service.inline or None in removals:
        return None
    edits = [edit for edit in removals if edit]
    indent, new_lines = indent_of(source, service.children[0]), ""
    step = " " * max(len(indent) - len(indent_of(source, service)), 2)
    for key, item in wanted.items():
        present = service.get(key)
        if present is None and key in _inherited(service):
            return None
        if present is None or present in gone:
            new_lines += f'{indent}{key}:\n{indent}{step}- "{item}"\n'
        elif key == "group_add" or not _mentions(present, item.split(":")[0]):
            edit = _adding(source, present, item, gone)
            if edit is None:
                return None
            edits.append(edit)
    entry = next(node for node in (gone[0], *gone[0].ancestors()) if node.parent is service)
    at = line_start(source, entry.start)
    if entry is gone[0]:
        return [edits[0]._replace(text=new_lines), *edits[1:]]
    return [Edit(at, at, new_lines), *edits] if new_lines else edits


def _emptied(service: Node, requests: list[Node]) -> list[Node]:
    """The requests, or the outermost entries that hold nothing else."""
    gone = list(requests)
    for request in requests:
        for parent in request.ancestors():
            if parent is service or not all(child in gone for child in parent.children):
                break
            gone = [node for node in gone if node.parent is not parent] + [parent]
    return sorted(gone, key=lambda node: node.start)


def _card_ids(request: Node) -> list[Node]:
    if request.text.startswith("nvidia.com/gpu="):
        return [request]
    return [each for node in request.walk() if node.name == "device_ids" for each in node.scalars()]


def _mentions(node: Node, text: str) -> bool:
    return any(each.name == text or re.split("[:=]", each.text)[0] == text for each in node.walk())


def _inherited(service: Node) -> set[str]:
    """The keys that a YAML merge may bring in, and that a key written here would hide."""
    if not service.get("<<"):
        return set()
    document = [*service.ancestors()][-2]
    return {child.name for node in document.walk() if node.shared and node is not service for child in node.children}


def _adding(source: Source, holder: Node, item: str, gone: list[Node]) -> Edit | None:
    kept = [child for child in holder.children if child not in gone]
    if holder.shared or holder.kind is Kind.SCALAR or not kept:
        return None
    entry = f'"{item}"' if holder.kind is Kind.LIST else '{}: "{}"'.format(*item.split("=", 1))
    if holder.inline:
        return Edit(kept[-1].end, kept[-1].end, f", {entry}")
    prefix, at = indent_of(source, kept[0]), line_start(source, kept[0].start)
    return Edit(at, at, f"{prefix}{entry}\n") if prefix.strip() == ("-" if holder.kind is Kind.LIST else "") else None
