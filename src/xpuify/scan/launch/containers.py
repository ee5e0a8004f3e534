"""Giving a container the GPU on a command line: Docker, Podman, Apptainer and Singularity."""

import re
from collections.abc import Iterator, Sequence

from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.scan.facts import Edit, Hit
from xpuify.scan.parsing.words import Command, Option
from xpuify.scan.rule import Rule

GPU_FLAG = Rule(
    name="container-gpus",
    title="Container that asks for NVIDIA GPUs",
    area=Area.CONTAINER,
    risk=Risk.SAFE,
    tier=2,
    rung=1,
    route=Route.CONFIGURE,
    why="The request goes to NVIDIA's container runtime, so the container fails to start or sees no GPU.",
    fix=(
        "Pass the device `/dev/dri`, mount `/dev/dri/by-path` (oneCCL scans it), and add the host's numeric "
        "`render` group. Choose cards with `ZE_AFFINITY_MASK`."
    ),
    example="docker run --rm --gpus all trainer\n",
    example_path="run.sh",
)

BY_PATH = "/dev/dri/by-path:/dev/dri/by-path:ro"
MASKS = ("CUDA_VISIBLE_DEVICES", "ZE_AFFINITY_MASK")  # Within a choice of cards, these count from the first chosen.
NVIDIA_DEVICE = re.compile(r"nvidia\.com/gpu|/dev/nvidia")

_RENDER_GROUP = "$(stat -c %g /dev/dri/renderD128)"
_SWITCHES = re.compile(
    r"-[dithPq]+|--(?:rm|init|privileged|detach|interactive|tty|read-only|publish-all|no-healthcheck|quiet|replace"
    r"|oom-kill-disable|sig-proxy|env-host|nv|nvccli|rocm|contain|containall|cleanenv|writable|writable-tmpfs"
    r"|no-home|fakeroot|userns|compat|service-ports|no-deps)"
)
_SELECTION = re.compile(r"""[\\"']*(?:device=|nvidia\.com/gpu=(?!all))([^\\"']*)[\\"']*""")
_CARDS = re.compile(r"\d+(?:,\d+)*|\$\w+|\$\{\w+(?::-[\d,]+)?\}")


def own_options(command: Command, first: int, switches: str = "") -> tuple[list[Option], int]:
    """A runner's options from `first` on, and the index of its image. A variable may be either, so it is passed."""
    options, index = [], first
    while index < len(command.words):
        word = command.words[index]
        if _SWITCHES.fullmatch(word.text) or word.text in switches.split():
            options.append(Option(word, None, index, index))
        elif word.text.startswith("-"):
            options.append(command.option(index))
            index = options[-1].last
        elif not word.text.startswith("$") or ":" in word.text or "/" in word.text:
            break
        index += 1
    return options, index


def is_request(option: Option) -> bool:
    if option.name == "--device":
        return bool(NVIDIA_DEVICE.match(option.setting))
    return option.name == "--gpus" or (option.name == "--runtime" and option.setting == "nvidia")


def docker(command: Command, options: Sequence[Option], runner: str = "") -> Iterator[Hit]:
    """The first request becomes Intel's flags, and the others go. Without a `runner`, no shell is known to run it."""
    requests = [option for option in options if is_request(option)]
    flags, note = _intel_flags(command, options, requests, runner)
    for option in requests:
        edit: Edit | None = None
        if flags is not None:
            first = flags and option is requests[0]
            places = option.first, option.last
            edit = command.replacing(*places, flags) if first else command.removing(*places)
        handling, edits = (Handling.PORT, (edit,)) if edit else (Handling.MANUAL, ())
        yield Hit(*command.span(option.first, option.last), GPU_FLAG, option.name, handling, edits, note)


def nvidia_docker(command: Command, options: Sequence[Option]) -> Iterator[Hit]:
    """`nvidia-docker run`, which is its own request."""
    edits = [command.words[0].becomes("docker")]
    if not any(map(is_request, options)):
        flags, _ = _intel_flags(command, options, [], "docker")
        edits += [command.inserting_after(1, flags)] if flags else []
    yield Hit(*command.span(0, 0), GPU_FLAG, "nvidia-docker", Handling.PORT, tuple(edits))


def apptainer(command: Command, options: Sequence[Option]) -> Iterator[Hit]:
    for option in options:
        if option.name in ("--nv", "--nvccli"):
            edit = command.replacing(option.first, option.first, ["--bind", "/dev/dri"])
            note = "The image must hold Intel's GPU driver: Apptainer does not lend it the host's."
            yield Hit(*command.span(option.first, option.first), GPU_FLAG, option.name, Handling.PORT, (edit,), note)


def _intel_flags(
    command: Command, options: Sequence[Option], requests: Sequence[Option], runner: str
) -> tuple[list[str] | None, str]:
    settings = [option.setting for option in options]
    flags, notes = [], []
    if not any(each.startswith("/dev/dri") and "by-path" not in each for each in settings):
        flags += ["--device", "/dev/dri"]
    if not any("/dev/dri/by-path" in each for each in settings):
        flags += ["-v", BY_PATH]
    if runner == "podman":
        flags += [] if command.named("--group-add") else ["--group-add", "keep-groups"]
    elif runner and command.whole and command.separator == " ":
        flags += ["--group-add", _RENDER_GROUP]
    else:
        notes.append("Unless the container runs as root, also pass `--group-add` with the host's `render` GID.")
    chosen = [option for option in requests if option.name != "--runtime" and option.setting.strip("\"'") != "all"]
    selections = [_SELECTION.fullmatch(option.setting) for option in chosen]
    if any(selections):
        cards = ",".join(selection[1] for selection in selections if selection)
        masked_twice = any(each.startswith(MASKS) for each in settings)
        if masked_twice or not _CARDS.fullmatch(cards) or cards.encode() not in command.source.text:
            return None, "Name the same cards in `ZE_AFFINITY_MASK`, by their indices on the host."
        flags += ["-e", f"ZE_AFFINITY_MASK={cards}"]
    elif any("$" in option.setting for option in chosen):
        return None, "A variable chooses the cards. Name them in `ZE_AFFINITY_MASK`, by their indices on the host."
    elif chosen:
        notes.append("The container now sees every card. Narrow that with `ZE_AFFINITY_MASK`.")
    return flags, " ".join(notes)
