"""Imports and uses of the packages that the catalog lists, and of compiled modules."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from xpuify.catalog.packages import Package, Status, by_import
from xpuify.catalog.substitutes import covers, substitutes
from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.scan import providers
from xpuify.scan.facts import Edit, Fact, Hit, Import, Use
from xpuify.scan.python.imports import Binding
from xpuify.scan.python.rules import torch_rule
from xpuify.scan.python.site import Site, inserting, on_name, replacing
from xpuify.scan.python.syntax import field, literal
from xpuify.scan.source import Context

CUDA_PACKAGE = torch_rule(
    name="cuda-package",
    title="CUDA-only package",
    area=Area.DEPENDENCY,
    risk=Risk.BLOCKER,
    tier=5,
    rung=2,
    route=Route.SUBSTITUTE,
    why="It has kernels for NVIDIA GPUs alone.",
    fix="Follow the package's own route, which `xpuify explain PACKAGE` gives.",
    example="from flash_attn import flash_attn_func\n",
)
CONDITIONAL = torch_rule(
    name="conditional-package",
    title="Package that needs another build or setting",
    area=Area.DEPENDENCY,
    risk=Risk.VERSION_SENSITIVE,
    rung=2,
    route=Route.CONFIGURE,
    why="As usually installed it does not use an Intel GPU, and may run on the CPU without saying so.",
    fix="Follow the package's own advice, which `xpuify explain PACKAGE` gives.",
    example="import lightning\nlightning.Trainer(accelerator='auto')\n",
)
ENGINE = torch_rule(
    name="engine-import",
    title="vLLM or SGLang as a library",
    area=Area.SERVING,
    risk=Risk.VERSION_SENSITIVE,
    tier=3,
    rung=2,
    route=Route.CONFIGURE,
    why="The engine's XPU build offers the same public interface, but its internals differ by platform and release.",
    fix="Install the XPU build, and check each internal name against that release's source.",
    example="from vllm import LLM\n",
)
COMPILED = torch_rule(
    name="compiled-module",
    title="Compiled CUDA module",
    area=Area.KERNEL,
    risk=Risk.BLOCKER,
    tier=5,
    rung=2,
    route=Route.TRANSLATE,
    why="The import fails until the module's kernels are built for an Intel GPU.",
    fix="Run `xpuify build` on the source of the module.",
    example="import selective_sum_cuda\n",
)

_SUBSTITUTES = "xpuify.ops.packages"
_ENGINE_INTERNALS = re.compile(
    r"sglang\.srt\.|vllm\.(_|model_executor|attention|v1|worker|executor|core|distributed|platforms|compilation)"
)
_CUDA_MODULE = re.compile(r"(?i)(\w+_)?cuda(_\w+)?")
_PRIVATE_MODULE = re.compile(r"_C(_\w+)?|_?ext|\w+_(ext|kernels?|cpp)")


def package_of(name: str, context: Context) -> Package | None:
    """The catalog's entry for an imported name, unless the name is the project's own."""
    package = by_import(name)
    provided = {each.partition(".")[0] for each in package.imports} if package else set()
    return None if provided & context.own_modules or provided & context.extensions else package


def is_compiled(module: str, member: str, context: Context) -> bool:
    """Whether an import is of a CUDA extension, and not of Python source or of a catalogued package."""
    if {module, f"{module}.{member}"} & context.extensions:
        return True
    top = module.partition(".")[0]
    is_own = not top or top in context.own_modules
    if not is_own and by_import(top):
        return package_of(top, context) is None and context.has_kernels  # The project is that package's source.
    if not is_own and ("." in module or top in sys.stdlib_module_names):
        return False
    last = module.rpartition(".")[2]
    if is_own and context.has_kernels and member not in context.stems:
        declared = {name.rpartition(".")[2] for name in context.extensions}
        if member == "_C" or (member in declared and member != last):
            return True
        last = last or member
    looks_compiled = _CUDA_MODULE.fullmatch(last) or (context.has_kernels and _PRIVATE_MODULE.fullmatch(last))
    return bool(looks_compiled) and last not in context.stems


@lru_cache(maxsize=1 << 15)
def is_known(module: str, member: str, context: Context) -> bool:
    """Whether an import is worth a closer look. A project repeats the same few thousand, so the answer is kept."""
    name = f"{module}.{member}"
    package = package_of(name, context)
    is_catalogued = package is not None and package.status != Status.NATIVE
    return is_catalogued or is_compiled(module, member, context) or providers.in_import(name, 0, 0) is not None


def is_watched(module: str, member: str, context: Context) -> bool:
    """Whether each use of what is imported is a finding too."""
    if not is_known(module, member, context):
        return False
    package = package_of(f"{module}.{member}", context)
    return (package is not None and package.status == Status.CUDA_ONLY) or is_compiled(module, member, context)


def check_import(site: Site, binding: Binding) -> Iterator[Fact]:
    context = site.module.source.context
    start, end = binding.statement.start_byte, binding.statement.end_byte
    if is_compiled(binding.module, binding.member, context):
        last = binding.module.rpartition(".")[2]
        yield _compiled(site.at(site.node, binding.imported if not last or last in context.stems else binding.module))
    elif package := package_of(binding.imported, context):
        edits = _to_substitute(binding, package) if context.substitute else ()
        for fact in _by_status(site, package):
            if edits and isinstance(fact, Hit) and fact.handling == Handling.RUN:
                fact = replace(fact, handling=Handling.PORT, edits=edits)
            yield fact
    elif client := providers.in_import(binding.imported, start, end):
        yield client


def _to_substitute(binding: Binding, package: Package) -> tuple[Edit, ...]:
    substitute, statement = substitutes().get(package.name), binding.statement
    if substitute is None or binding.module not in substitute.modules:
        return ()
    if binding.member:
        return (inserting(field(statement, "module_name").start_byte, f"{_SUBSTITUTES}."),)
    if len(statement.children_by_field_name("name")) > 1:
        return ()
    if binding.target == binding.module:
        return (replacing(statement, f"import {_SUBSTITUTES}.{binding.module} as {binding.local}"),)
    return (
        replacing(statement, f"import {_SUBSTITUTES}.{binding.module}; from {_SUBSTITUTES} import {binding.local}"),
    )


def check_use(site: Site, binding: Binding) -> Iterator[Fact]:
    context = site.module.source.context
    if is_compiled(binding.module, binding.member, context):
        yield _compiled(site)
    elif (package := package_of(site.name, context)) and package.status == Status.CUDA_ONLY:
        yield from _by_status(site, package)


@on_name("importlib.import_module", "__import__")
def check_dynamic_import(site: Site) -> Iterator[Fact]:
    if site.call and (name := literal(site.call.argument(0, "name"))) and re.fullmatch(r"[\w.]+", name):
        yield Import(site.node.start_byte, site.node.end_byte, name, (), *site.module.guard(site.node))
        context, whole = site.module.source.context, site.at(site.call.node, name)
        if is_compiled(name, "", context):
            yield _compiled(whole)
        elif package := package_of(name, context):
            yield from _by_status(whole, package)


@on_name("torch.ops.load_library")
def check_library(site: Site) -> Iterator[Fact]:
    if site.module.source.context.has_kernels:
        yield Import(site.node.start_byte, site.node.end_byte, "torch", (), *site.module.guard(site.node))
        yield _compiled(site)


@on_name("lightning.Trainer", "lightning.pytorch.Trainer", "lightning.Fabric", "pytorch_lightning.Trainer")
def check_trainer(site: Site) -> Iterator[Hit]:
    if site.call and literal(site.call.argument(99, "accelerator")) != "cpu" and (package := by_import(site.name)):
        yield site.hit(CONDITIONAL, note=package.advice)


def _compiled(site: Site) -> Hit:
    return site.hit(COMPILED, Handling.BUILD if site.module.source.context.has_kernels else Handling.MANUAL)


def _by_status(site: Site, package: Package) -> Iterator[Fact]:
    if package.status == Status.CUDA_ONLY:
        yield Use(site.node.start_byte, site.node.end_byte, package.name, site.name)
        # What is finally said of the package depends on all the names that the project uses, which `assess` sees.
        handling = Handling.RUN if covers(package.name, site.name.removesuffix(".*")) else Handling.MANUAL
        yield replace(site.hit(CUDA_PACKAGE, handling), subject=package.name, route=package.route)
    elif package.name in ("vllm", "sglang"):
        internal = _ENGINE_INTERNALS.match(site.name)
        yield site.hit(ENGINE, Handling.MANUAL if internal else Handling.NONE, "It is internal." if internal else "")
    elif package.status == Status.OBSOLETE:
        yield replace(site.hit(CONDITIONAL, note=package.advice), subject=package.name)
