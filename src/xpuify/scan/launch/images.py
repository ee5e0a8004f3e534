"""Names of container images."""

import re
from collections.abc import Iterator

from packaging.version import Version

from xpuify.catalog.engines import Engine, engines
from xpuify.catalog.images import drivers, image
from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.scan.dependencies.builds import XPU_INDEX
from xpuify.scan.facts import Edit, Hit
from xpuify.scan.parsing.words import Word
from xpuify.scan.rule import Rule

CUDA_IMAGE = Rule(
    name="cuda-image",
    title="CUDA container image",
    area=Area.CONTAINER,
    risk=Risk.RUNTIME,
    tier=2,
    rung=2,
    route=Route.CONFIGURE,
    why="The image holds NVIDIA's libraries and no driver for an Intel GPU, so the card is not found in it.",
    fix="Start from Ubuntu 24.04, install `libze1` and `libze-intel-gpu1`, and take torch from the XPU index.",
    example="FROM nvidia/cuda:12.8.1-runtime-ubuntu24.04\n",
    example_path="Dockerfile",
)

ENGINE_IMAGE = Rule(
    name="serving-image",
    title="CUDA image of a serving engine",
    area=Area.SERVING,
    risk=Risk.VERSION_SENSITIVE,
    tier=3,
    rung=2,
    route=Route.CONFIGURE,
    why="The engine's usual image holds its CUDA build. Its XPU build is another image, for recent releases only.",
    fix="Use `vllm/vllm-openai-xpu`, or an `lmsysorg/sglang` tag that ends in `-xpu`.",
    example="FROM vllm/vllm-openai:v0.31.0\n",
    example_path="Dockerfile",
)

_REFERENCE = re.compile(
    r"(?:docker:(?://)?)?(?:(?:index\.)?docker\.io/)?(?P<name>[\w${}.#/-]+(?::\d+/[\w./-]+)?)"
    r"(?::(?P<tag>[^\s@]+))?(?P<digest>@\S+)?"
)
_OTHER_VENDOR = re.compile(r"xpu|rocm|cpu|xeon|cann|tpu")
_WHEELS = f"ENV PIP_EXTRA_INDEX_URL={XPU_INDEX} UV_TORCH_BACKEND=xpu"


def engine_of(reference: str, tag: str = "") -> tuple[Engine, Version | None] | None:
    """The engine in an image, for CUDA or for XPU, and its release if the tag gives one."""
    match = _REFERENCE.fullmatch(reference)
    if match is None:
        return None
    release = re.match(r"v(\d+(?:\.\d+)+)", match["tag"] or tag)
    found = next((each for each in engines() if each.image == match["name"].removesuffix("-xpu")), None)
    return (found, Version(release[1]) if release else None) if found else None


def named(word: Word, tag: Word | None = None, *, driver_at: int | None = None) -> Iterator[Hit]:
    """`tag` is for Helm, which keeps it apart. A Dockerfile gives `driver_at`, the end of the line."""
    match = _REFERENCE.fullmatch(word.text)
    if match is None:
        return
    name, tag_text = match["name"].replace("#", "/"), match["tag"] or (tag.text if tag else "")
    if name.endswith("-xpu") or name.startswith("intel/") or _OTHER_VENDOR.search(tag_text):
        return
    if served := engine_of(word.text, tag_text):
        yield _engine_image(word, match, tag, *served)
    elif known := image(name, tag_text):
        release = re.search(r"ubuntu(\d\d\.\d\d)$", tag_text)
        if known.plain_system and driver_at is not None and release and release[1] in drivers():
            lines = f"\n{drivers()[release[1]]}{_WHEELS}"
            edits = (word.becomes(f"ubuntu:{release[1]}"), Edit(driver_at, driver_at, lines))
            note = "A driver that is too new for the host's kernel finds no device."
            yield Hit(word.start, word.end, CUDA_IMAGE, name, Handling.PORT, edits, note)
        elif known.closed:
            yield Hit(word.start, word.end, CUDA_IMAGE, name, note=known.advice, route=Route.BOUNDARY)
        else:
            yield Hit(word.start, word.end, CUDA_IMAGE, name, note=known.advice)


def _engine_image(word: Word, match: re.Match[str], tag: Word | None, engine: Engine, release: Version | None) -> Hit:
    written = match["tag"] or (tag.text if tag else "latest")
    if release and release >= Version(engine.xpu_image_since):
        twin = engine.xpu_image.format(tag=f"v{release}")
    elif written.startswith("latest"):
        twin = engine.xpu_image.format(tag=engine.xpu_image_latest)
    else:
        twin = ""
    if not twin or match["digest"]:
        example = engine.xpu_image.format(tag=engine.xpu_image_latest)
        note = f"XPU images are known from {engine.xpu_image_since} on. Choose a release, such as `{example}`."
        return Hit(word.start, word.end, ENGINE_IMAGE, engine.image, note=note)
    name, _, twin_tag = twin.partition(":")
    place = word.part(match.start("name"))
    edits = [(place, name), (tag, twin_tag)] if tag else [(place, twin)]
    changes = tuple(old.becomes(new) for old, new in edits if old.text != new)
    return Hit(word.start, word.end, ENGINE_IMAGE, engine.image, Handling.PORT, changes)
