"""What each term of the catalog means, in the words that every report and `xpuify explain` use."""

from xpuify.assess.model import RepoClass
from xpuify.catalog.terms import Handling, Risk, Route

REPO_CLASSES = {
    RepoClass.TRAINING_SCRIPT: "Python that drives the GPU through PyTorch",
    RepoClass.API_FIRST: "its GPUs are behind an HTTP API",
    RepoClass.SERVING_LAUNCH: "launchers and containers for a model server",
    RepoClass.KERNEL: "CUDA or Triton kernels, or CUDA libraries",
    RepoClass.NO_CUDA: "nothing in it depends on CUDA",
}

ROUTES = {
    Route.NATIVE: "Plain PyTorch on XPU does the job.",
    Route.CONFIGURE: "A launch file, image, variable or setting changes; the code does not.",
    Route.SUBSTITUTE: "A native operation takes its place, and keeps the caller's contract.",
    Route.TRANSLATE: "Its CUDA source is compiled to SPIR-V.",
    Route.PROVIDER_SWAP: "It calls a cloud API, so only the base URL and the model change.",
    Route.BOUNDARY: "It runs on NVIDIA hardware only, so it must be replaced or avoided.",
}

RISKS = {
    Risk.SAFE: "It has a twin that behaves the same.",
    Risk.RUNTIME: "It behaves differently, and only running it shows how.",
    Risk.VERSION_SENSITIVE: "It depends on the release of torch, an engine or a driver.",
    Risk.BLOCKER: "It cannot run as it is.",
}

HANDLINGS = {
    Handling.NONE: "no change",
    Handling.PORT: "xpuify port",
    Handling.RUN: "xpuify run",
    Handling.BUILD: "xpuify build",
    Handling.MANUAL: "by hand",
}

NOT_ASSESSED = (
    "Nothing was executed, validated or timed. "
    "Source, functional and performance portability are all untested: this is an assessment, and no test result."
)
