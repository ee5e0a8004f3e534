"""What xpuify knows about one name: a rule, an API, a package, a variable, an image or a term."""

import difflib
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from xpuify.catalog import cuda_parts, fallbacks
from xpuify.catalog.engines import engines
from xpuify.catalog.globs import stem
from xpuify.catalog.images import image, images
from xpuify.catalog.packages import Status, by_distribution, by_import, packages
from xpuify.catalog.substitutes import covers, substitutes
from xpuify.catalog.terms import RUNGS, TIERS, Risk, Route
from xpuify.catalog.torch_api import api, apis
from xpuify.catalog.variables import variables
from xpuify.errors import InputError
from xpuify.report import terms
from xpuify.report.outline import Explanation, Line, code, joined, labelled, line, listed
from xpuify.report.text import printable
from xpuify.scan import cuda, providers, python, rules
from xpuify.scan.facts import Hit
from xpuify.scan.launch import variables as variable_rules
from xpuify.scan.rule import Rule
from xpuify.scan.source import Source

LONGEST_NAME = 200

_NEAR_MATCHES = 6
_NAMES_SHOWN = 12
_MOST_MENTIONS = 4  # A word that more rules than this use is no name.
_STATUSES = {
    Status.NATIVE: "It supports XPU as it is.",
    Status.CONDITIONAL: "It supports XPU in another build, or with settings.",
    Status.CPU_FALLBACK: "It has no XPU support, but installs and runs on the CPU.",
    Status.CUDA_ONLY: "It needs CUDA, so it is a blocker.",
    Status.RUNTIME_WHEEL: "It is one of NVIDIA's libraries, in a wheel.",
    Status.OBSOLETE: "It is obsolete.",
}


def explain(name: str) -> list[Explanation]:
    """One for each thing that goes by this name."""
    name = name.strip().removesuffix("()")
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"give a name of 1 to {LONGEST_NAME} characters, such as torch.cuda.Stream")
    look_ups = (_rule, _term, _package, _engine, _torch_name, _fallback, _variable, _image, _cuda_name, _provider)
    if found := [explanation for look_up in look_ups for explanation in look_up(name)] or _mentions(name):
        return found
    near = _near_matches(name)
    hint = f"did you mean {', '.join(near)}?" if near else "run `xpuify assess` on its source, or on code that uses it"
    raise InputError(f"no rule or catalog entry covers {printable(name)}; {hint}")


def _near_matches(name: str) -> list[str]:
    """The names that hold it, then those that are spelled nearly like it."""
    globs = [
        *(glob for each in variables() for glob in each.names),
        *(glob for each in images() for glob in each.names),
        *(glob for part in cuda_parts.parts().values() for glob in part.names + part.common_names + part.headers),
    ]
    names = [*rules(), *packages(), *apis(), *cuda_parts.parts(), *Route, *Risk]
    known = {each.lower(): each for each in names + [glob for glob in globs if stem(glob) == glob]}
    wanted = name.lower()
    holding = sorted((each for each in known if wanted in each), key=len)
    alike = difflib.get_close_matches(wanted, known, _NEAR_MATCHES, cutoff=0.75)
    return [known[each] for each in dict.fromkeys(holding + alike)][:_NEAR_MATCHES]


def _route(route: Route) -> str:
    return f"{route}. {terms.ROUTES[route]}"


def _class(risk: Risk) -> str:
    return f"{risk}. {terms.RISKS[risk]}"


def _rule_fields(rule: Rule) -> dict[str, str | Line]:
    return {
        "Route": _route(rule.route),
        "Class": _class(rule.risk),
        "Tier": f"{rule.tier} ({TIERS[rule.tier]})",
        "Rung": f"{rule.rung} ({RUNGS[rule.rung]})",
        "Why": rule.why,
        "Fix": rule.fix,
    }


def _under_rule(name: str, kind: str, rule: Rule, **particulars: str | Line) -> Explanation:
    fields = {**_rule_fields(rule), **particulars, "Rule": line(code(rule.name), ", ", rule.title)}
    return Explanation(line(code(name), f", {kind}"), labelled(fields))


def _as_scanned(name: str, kind: str, hit: Hit) -> Explanation:
    route, risk = _route(hit.route or hit.rule.route), _class(hit.risk or hit.rule.risk)
    return _under_rule(name, kind, hit.rule, Route=route, Class=risk, Note=hit.note)


def _rule(name: str) -> Iterator[Explanation]:
    if rule := rules().get(name):
        fields = {
            **_rule_fields(rule),
            "Silence a line": code(f"# xpuify: ignore[{name}]"),
            "Example": code(rule.example_path),
        }
        yield Explanation(line(code(name), ", a rule: ", rule.title), labelled(fields), rule.example)


def _term(name: str) -> Iterator[Explanation]:
    for kind, meanings in (("route", terms.ROUTES.items()), ("class", terms.RISKS.items())):
        for term, meaning in meanings:
            if term == name:
                names = [code(rule.name) for rule in rules().values() if term in (rule.route, rule.risk)]
                fields = labelled({"Meaning": meaning, "Rules": listed(names, _NAMES_SHOWN)})
                yield Explanation(line(code(name), f", a {kind}"), fields)


def _package(name: str) -> Iterator[Explanation]:
    imported = by_import(name)
    package = by_distribution(name) or imported
    if package is None:
        return
    fields: dict[str, str | Line] = {
        "Route": _route(package.route),
        "Status": f"{package.status}. {_STATUSES[package.status]}",
        "On Intel": package.advice,
        "Imported as": joined(map(code, package.imports)),
    }
    if substitute := substitutes().get(package.name):
        names = sorted({each for members in substitute.modules.values() for each in members if each[0] != "_"})
        fields["Route"] = _route(Route.SUBSTITUTE)
        fields["Stand-in"] = line("`xpuify run` supplies one. ", substitute.note)
        fields["It covers"] = listed([code(each) for each in names], len(names))
        if package is imported and "." in name:
            fields["This name"] = line(code(name), " is covered." if covers(package.name, name) else " is not covered.")
    title = line(code(package.name), ", a package: ", package.operation)
    yield Explanation(title, labelled({**fields, "Source": package.source}))


def _engine(name: str) -> Iterator[Explanation]:
    for engine in engines():
        fields: dict[str, str | Line] = {"Route": _route(Route.CONFIGURE)}
        if name.lower() in (engine.name, *engine.commands, *engine.modules) or name.partition(":")[0] == engine.image:
            xpu_image = code(engine.xpu_image.format(tag="VERSION"))
            fields |= {"On Intel": engine.advice, "XPU image": xpu_image, "Source": engine.source}
            yield Explanation(line(f"Launching {engine.title}"), labelled(fields))
        for option in engine.options:
            if name in option.flags:
                fields |= {"On Intel": option.advice, "Accepted": joined(map(code, option.accepted))}
                yield Explanation(line(code(name), f", an option of {engine.title}"), labelled(fields))


def _torch_name(name: str) -> Iterator[Explanation]:
    if known := api(name) or api(f"torch.{name}") or api(f"torch.cuda.{name}"):
        neutral = known.neutral.replace("ACCELERATOR", "device")
        spellings: dict[str, str | Line] = {"On XPU": code(known.xpu), "On any GPU": code(neutral), "Note": known.note}
        yield _under_rule(known.name, "a PyTorch API", rules()[known.rule], **spellings)
    elif (hit := _scanned_as_python(name)) and not _is_misspelt(name, hit):
        yield _as_scanned(name, "in PyTorch code", hit)


def _is_misspelt(name: str, hit: Hit) -> bool:
    """The scanner takes any unlisted name under `torch.cuda` to have no twin, but at a prompt a slip is likelier."""
    return hit.rule.name == "cuda-only-api" and bool(difflib.get_close_matches(name, apis(), cutoff=0.9))


def _scanned_as_python(name: str) -> Hit | None:
    """The scanner's own answer for a line that uses the name, so `explain` cannot disagree with `assess`."""
    if not re.fullmatch(r"\.?\w+(\.\w+)*", name):
        return None
    if method := re.fullmatch(r"(?:(?:torch\.)?Tensor)?\.?(\w+)", name):
        uses = [f"tensor.{method[1]}()", f"tensor.{method[1]}", f"torch.{method[1]}('cuda')", f"backend = {name!r}"]
    else:
        shapes = ("('cuda')", " = True", "('name', ['kernel.cu'], cuda_sources=source)")
        uses = [f"{name}{shape}" for shape in shapes if name.startswith("torch.")]
    for use in uses:
        source = Source(PurePosixPath("example.py"), f"import torch\n{use}\n".encode())
        hits = (fact for fact in python.read(source) if isinstance(fact, Hit))
        if hit := next((hit for hit in hits if source.slice(hit.start, hit.end) != "'cuda'"), None):
            return hit
    return None


def _fallback(name: str) -> Iterator[Explanation]:
    operator = re.sub(r"^(torch\.ops\.aten\.|torch\.|aten::)", "", name).replace(".", "_")
    spellings = {f"aten::{prefix}{operator}{suffix}" for prefix in ("", "_") for suffix in ("", "_ex")}
    tables = {
        "On the CPU in": fallbacks.cpu_fallbacks,
        "For a single matrix, on the CPU in": fallbacks.unbatched_cpu_fallbacks,
    }
    fields: dict[str, str | Line] = {
        label: joined(f"torch {release}" for release in fallbacks.releases() if spellings & operators(release))
        for label, operators in tables.items()
    }
    if any(fields.values()):
        why = "PyTorch has no XPU kernel for it, so it copies the inputs to the CPU and the result back."
        fields = {"Route": _route(Route.NATIVE), "Why it is slow": why, **fields}
        yield Explanation(line(code(name), ", an operator that falls back to the CPU"), labelled(fields))


def _variable(name: str) -> Iterator[Explanation]:
    if hit := variable_rules.hit(name, 0, len(name)):
        yield _as_scanned(name, "an environment variable", hit)


def _image(name: str) -> Iterator[Explanation]:
    repository, _, tag = name.partition(":")
    if ("/" in name or re.fullmatch(r"[^:]+:[^:]+", name)) and (known := image(repository, tag)):
        fields = labelled(
            {"Route": _route(Route.BOUNDARY if known.closed else Route.CONFIGURE), "On Intel": known.advice}
        )
        yield Explanation(line(code(name), ", a container image"), fields)


def _cuda_name(name: str) -> Iterator[Explanation]:
    by_title = {title.lower(): part for title, part in cuda_parts.parts().items()}
    if part := by_title.get(name.lower()) or cuda_parts.by_link(name.removeprefix("-l")):
        fields = labelled(
            {"Route": _route(Route.BOUNDARY if part.instead else Route.TRANSLATE), "Instead": part.instead}
        )
        yield Explanation(line(code(part.name), ", in CUDA C++"), fields)
        return
    uses = {
        r"[\w:]+": f"{name}();",
        r"[\w/.]+\.\w+|\w+/[\w/]+": f"#include <{name}>",
        r"[a-z]+(\.[\w:]+)+": f'asm("{name};");' if cuda_parts.by_opcode(name) else "",
    }
    text = "\n".join(use for shape, use in uses.items() if re.fullmatch(shape, name))
    facts = cuda.read(Source(PurePosixPath("example.cu"), text.encode()))
    if hit := next((fact for fact in facts if isinstance(fact, Hit)), None):
        yield _as_scanned(name, "in CUDA C++", hit)


def _provider(name: str) -> Iterator[Explanation]:
    source = Source(PurePosixPath("example.txt"), printable(name).encode())
    in_text = (use for use in providers.in_text(source, 0, len(source.text)) if use.kind != "model")
    if use := providers.in_import(name.replace("-", "_"), 0, 0) or next(in_text, None):
        fields = {"Route": _route(Route.PROVIDER_SWAP), "Change it to": providers.change(use.kind, use.value)}
        yield Explanation(line(code(name), f", the {use.kind} of an NVIDIA cloud API"), labelled(fields))


def _mentions(name: str) -> list[Explanation]:
    """The last resort, for a name that no table lists: the rules whose examples, or else whose advice, show it."""
    last_part = name.rpartition(".")[2] if name.startswith(("torch.", "triton.", "tl.")) else name
    word = re.compile(rf"(?<![\w-]){re.escape(last_part)}(?![\w-])")
    in_examples = [rule for rule in rules().values() if word.search(rule.example)]
    in_advice = [rule for rule in rules().values() if word.search(" ".join(f"{rule.why} {rule.fix}".split("`")[1::2]))]
    found = in_examples or in_advice
    if len(found) > _MOST_MENTIONS or re.fullmatch(r"[a-z]*|\W*|\d*", last_part):  # A plain word could be anything.
        return []
    return [_under_rule(name, "as a rule mentions it", rule) for rule in found]
