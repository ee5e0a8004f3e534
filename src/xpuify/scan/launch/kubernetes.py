"""GPU requests in Kubernetes manifests, and in the Helm values and templates that become them."""

from collections.abc import Iterator

from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.scan.facts import Edit, Hit
from xpuify.scan.parsing.tree import Node, removing
from xpuify.scan.parsing.words import Word
from xpuify.scan.rule import Rule
from xpuify.scan.source import Source

RESOURCE = Rule(
    name="kubernetes-gpus",
    title="Pod that asks for NVIDIA GPUs",
    area=Area.CONTAINER,
    risk=Risk.SAFE,
    tier=2,
    rung=1,
    route=Route.CONFIGURE,
    why="No node with an Intel GPU offers NVIDIA's resources, labels or runtime, so the pod stays pending.",
    fix="Install Intel's GPU device plugin, and ask for `gpu.intel.com/xe` or `gpu.intel.com/i915`, by kernel driver.",
    example="resources:\n  limits:\n    nvidia.com/gpu: 1\n",
    example_path="values.yaml",
)

_NVIDIA, _INTEL = "nvidia.com/gpu", "gpu.intel.com/xe"
_DRIVER = "Battlemage cards use the `xe` driver. For Arc A and Max, which use `i915`, write `gpu.intel.com/i915`."
_LABELS = "Select nodes by Intel's labels instead, such as `intel.feature.node.kubernetes.io/gpu`."
_SELECTORS = ("nodeSelector", "matchExpressions", "matchLabels")


def read(source: Source, node: Node) -> Iterator[Hit]:
    around = [each.name for each in node.ancestors()][:2]
    if node.key and node.name.startswith("nvidia.com/"):
        yield _resource(node.key, selects=any(name in _SELECTORS for name in around))
    elif node.text.startswith("nvidia.com/") and " " not in node.text and "=" not in node.text:
        if "tolerations" in around:
            yield Hit(node.start, node.end, RESOURCE, "toleration", Handling.NONE)
        else:
            yield _resource(node.word, selects=node.name == "key")
    elif node.name == "deviceClassName" and node.text == "gpu.nvidia.com":
        yield _rewritten(node.word, node.word.becomes("gpu.intel.com"))
    elif node.name == "runtimeClassName" and node.text.startswith("nvidia"):
        # In a chart's values, a missing key would bring the default back.
        in_pod = node.parent is not None and node.parent.get("containers") is not None
        edit = removing(source, node) if in_pod else Edit(*node.word.outer, '""')
        yield _rewritten(node.word, edit) if edit else Hit(node.start, node.end, RESOURCE, node.text)


def _resource(word: Word, *, selects: bool) -> Hit:
    if selects:
        return Hit(word.start, word.end, RESOURCE, word.text, note=_LABELS)
    if word.text == _NVIDIA:
        return _rewritten(word, word.becomes(_INTEL), _DRIVER)
    return Hit(word.start, word.end, RESOURCE, word.text)


def _rewritten(word: Word, edit: Edit, note: str = "") -> Hit:
    return Hit(word.start, word.end, RESOURCE, word.text, Handling.PORT, (edit,), note)
