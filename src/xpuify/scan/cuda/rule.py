"""What the rules for CUDA C++ have in common."""

from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.scan.facts import Hit
from xpuify.scan.rule import Rule


def kernel_rule(*, name: str, title: str, risk: Risk, rung: int, why: str, fix: str, example: str) -> Rule:
    """A blocker is what the translator refuses, and it translates the rest."""
    return Rule(
        name=name,
        title=title,
        area=Area.KERNEL,
        risk=risk,
        tier=5,
        rung=rung,
        route=Route.BOUNDARY if risk is Risk.BLOCKER else Route.TRANSLATE,
        why=why,
        fix=fix,
        example=example,
        example_path="kernel.cu",
    )


def hit(span: tuple[int, int], rule: Rule, subject: str | bytes, note: str = "") -> Hit:
    subject = subject if isinstance(subject, str) else " ".join(subject.decode(errors="replace").split())
    handling = Handling.BUILD if rule.route is Route.TRANSLATE else Handling.MANUAL
    return Hit(*span, rule, subject, handling, note=note)
