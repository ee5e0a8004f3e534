"""The words in which every finding and every catalog entry is classified."""

from enum import StrEnum


class Route(StrEnum):
    """How an operation reaches an Intel GPU."""

    NATIVE = "native"
    CONFIGURE = "configure"
    SUBSTITUTE = "substitute"
    TRANSLATE = "translate"
    PROVIDER_SWAP = "provider-swap"
    BOUNDARY = "boundary"


class Handling(StrEnum):
    """Who does the work."""

    NONE = "none"  # It needs no change.
    PORT = "port"  # `xpuify port` rewrites it.
    RUN = "run"  # The source stays, and `xpuify run` supplies what it asks for.
    BUILD = "build"  # `xpuify build` or `xpuify cc` compiles it.
    MANUAL = "manual"


class Risk(StrEnum):
    """What can go wrong. Reports call it a finding's class."""

    SAFE = "safe"  # It has a twin that behaves the same.
    RUNTIME = "runtime"  # It behaves differently, and only running it shows how.
    VERSION_SENSITIVE = "version-sensitive"  # It depends on the release of torch, an engine or a driver.
    BLOCKER = "blocker"  # It cannot run as it is.


class Area(StrEnum):
    FRAMEWORK = "framework"
    DEPENDENCY = "dependency"
    KERNEL = "kernel"
    BUILD = "build"
    CONTAINER = "container"
    LAUNCH = "launch"
    SERVING = "serving"
    BINARY = "binary"


TIERS = {
    1: "PyTorch, Transformers and Diffusers code",
    2: "Docker, shell and benchmark scripts",
    3: "vLLM and SGLang launches",
    4: "Triton kernels",
    5: "CUDA-native libraries and custom operations",
}

RUNGS = {1: "API calls", 2: "Libraries", 3: "Warp and hardware assumptions", 4: "Tuning"}
