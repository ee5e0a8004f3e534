"""NVIDIA's cloud APIs. Their GPUs are someone else's, so the way off them is another provider, not a port."""

import re
from collections.abc import Iterator

from packaging.utils import canonicalize_name

from xpuify.scan.facts import Edit, ProviderUse
from xpuify.scan.source import Source

WORDS = ("nvidia", "ngc_", "nvcf_", "nim_api_key")

_TEXT = re.compile(
    rb"""(?P<endpoint>(?:https?://|(?<![\w.-]))
            (?:(?:integrate|ai|health|climate|optimize)\.api|api\.nvcf|grpc\.nvcf)\.nvidia\.com[\w./:-]*)
       | \b(?P<key>(?:NVIDIA|NVIDIA_NIM|NVIDIA_BUILD|NIM|NGC|NGC_CLI|NVCF)_(?:API|RUN)_KEY)\b
       | \A(?P<model>nvidia(?:_nim)?/[\w.-]+(?:/[\w.-]+)?)\Z""",
    re.VERBOSE,
)
_OPENAI_COMPATIBLE = b"https://integrate.api.nvidia.com/v1"
_IMAGES_AND_CHARTS = re.compile(rb"nvidia/(label/|cuda|cudagl|opengl|dcgm|k8s-|gpu-operator|nvidia-|container-toolkit)")

_CLIENTS = (
    "langchain_nvidia",
    "langchain_nvidia_ai_endpoints",
    "llama_index.llms.nvidia",
    "llama_index.embeddings.nvidia",
    "llama_index.multi_modal_llms.nvidia",
    "llama_index.postprocessor.nvidia_rerank",
    "haystack_integrations.components.generators.nvidia",
    "haystack_integrations.components.embedders.nvidia",
    "haystack_integrations.components.rankers.nvidia",
    "semantic_kernel.connectors.ai.nvidia",
    "livekit.plugins.nvidia",
    "pipecat.services.nvidia",
    "agno.models.nvidia",
)

_DISTRIBUTIONS = {canonicalize_name(client): client for client in _CLIENTS}

_CHANGES = {
    "endpoint": "The base URL of an OpenAI-compatible server, such as vLLM on XPU at `http://localhost:8000/v1`.",
    "key": "The key of the new server. A local vLLM needs none unless it was started with `--api-key`.",
    "model": "The name under which the new server lists the model at `/v1/models`.",
    "client": "An OpenAI-compatible client, or this one with its base URL set to the new server.",
}


def in_text(source: Source, start: int, end: int) -> Iterator[ProviderUse]:
    """The uses in one string value. A model counts only in a project that has one of the other kinds too."""
    for match in _TEXT.finditer(source.text[start:end]):
        kind, at = str(match.lastgroup), start + match.start()
        if kind == "model" and _IMAGES_AND_CHARTS.match(match[0]):
            continue
        edits: tuple[Edit, ...] = ()
        if source.context.endpoint and match[0].startswith(_OPENAI_COMPATIBLE):
            edits = (Edit(at, at + len(_OPENAI_COMPATIBLE), source.context.endpoint.rstrip("/")),)
        yield ProviderUse(at, start + match.end(), kind, match[0].decode(), edits)


def in_import(dotted: str, start: int, end: int) -> ProviderUse | None:
    if "nvidia" not in dotted:
        return None
    client = next((each for each in _CLIENTS if f"{dotted}.".startswith(f"{each}.")), None)
    return ProviderUse(start, end, "client", client) if client else None


def in_requirement(name: str, start: int, end: int) -> ProviderUse | None:
    client = _DISTRIBUTIONS.get(canonicalize_name(name))
    return ProviderUse(start, end, "client", client) if client else None


def change(kind: str, value: str) -> str:
    """What to put in the place of a use."""
    if kind == "endpoint" and "integrate.api" not in value:
        return "A service of your own for this model: this API is NVIDIA's, and is not OpenAI-compatible."
    return _CHANGES[kind]
