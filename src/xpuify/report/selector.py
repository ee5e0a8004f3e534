"""The route selector, as questions at a prompt."""

from collections.abc import Callable

from xpuify.catalog.selector import START, Outcome, Question, selector
from xpuify.errors import InputError
from xpuify.report import terms
from xpuify.report.outline import Explanation, code, item, labelled, line

Show = Callable[[Explanation], None]


def select_route(show: Show) -> Explanation:
    trail = [START]
    while isinstance(node := selector()[trail[-1]], Question):
        if chosen := _ask(node, show, can_go_back=len(trail) > 1):
            trail.append(chosen)
        else:
            trail.pop()
    return _outcome(node)


def _ask(question: Question, show: Show, *, can_go_back: bool) -> str | None:
    """The name of what follows the answer, or None to go back."""
    show(Explanation(line(question.text), [item(answer) for answer in question.answers], numbered=True))
    choices: dict[str, str | None] = {str(number): each for number, each in enumerate(question.answers.values(), 1)}
    if can_go_back:
        choices["b"] = None
    while True:
        try:
            reply = input(f"Choose 1-{len(question.answers)}{', or b to go back' if can_go_back else ''}: ")
        except (EOFError, UnicodeDecodeError):
            print()
            raise InputError(
                "no answer came; answer with a number, or name something: xpuify explain flash-attn"
            ) from None
        if (reply := reply.strip().lower()) in choices:
            print()
            return choices[reply]


def _outcome(outcome: Outcome) -> Explanation:
    route = f"{outcome.route}. {terms.ROUTES[outcome.route]}"
    fields = labelled(
        {"Route": route, "How": outcome.advice, "Command": code(outcome.command), "Intel's skill": outcome.skill}
    )
    return Explanation(line(outcome.title), fields)
