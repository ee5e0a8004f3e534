"""Comparing a port's trace with the reference's, in the reference's order, so that the first fault comes first."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import takewhile

from xpuify.verify import tolerance
from xpuify.verify.divergence import Comparison, Divergence, Measure, culprit, occasion, percent, subject
from xpuify.verify.tolerance import distance
from xpuify.verify.trace import EXACT, Event, Key, Kind, Summary, Trace, coarsest

_COUNTED_AS = {Kind.INPUT: Kind.OUTPUT, Kind.GRADIENTS: Kind.LOSS, Kind.WEIGHTS: Kind.STEP}
_BACKWARD = (Kind.INPUT_GRADIENT, Kind.OUTPUT_GRADIENT)
_INCIDENTAL = (Kind.SETTING, Kind.VARIABLES)  # If they are optional, a port may have fewer of them.
_ALL_LABELS = (Kind.OUTPUT, Kind.GRADIENTS, Kind.WEIGHTS, *_BACKWARD)  # Of the rest, those on both sides are compared.


def compare(reference: Trace, port: Trace, probes: Sequence[Trace] = (), ignore: Sequence[str] = ()) -> Comparison:
    """`probes` are runs of the port with added noise."""
    return _Comparer(reference, port, probes, ignore).result()


def counted_as(key: Key) -> tuple[Kind, str]:
    return Kind.OUTPUT if key.kind in _BACKWARD else _COUNTED_AS.get(key.kind, key.kind), key.name


class _Comparer:
    def __init__(self, reference: Trace, port: Trace, probes: Sequence[Trace], ignore: Sequence[str]) -> None:
        self.reference, self.port, self.ignore = reference, port, ignore
        self.expected, self.found = reference.by_key(), port.by_key()
        self.probes = [(probe, probe.by_key()) for probe in probes]
        self.target = port.environment.get("device")
        self.comparison = Comparison()
        self.spreads: defaultdict[tuple[Kind, str, str], float] = defaultdict(float)  # Error only accumulates.
        ties = {key: turn for probe in probes for key, turn in probe.ties.items()}
        # From this turn on, the reference may have settled a near tie otherwise than the port.
        self.parting = min((turn for key, turn in ties.items() if not self._chose_alike(key)), default=math.inf)
        self.input_errors: dict[Key, float] = {}
        self.bad_inputs: dict[Key, list[Divergence]] = {}
        self.first_weights: defaultdict[tuple[str, str], list[Summary]] = defaultdict(list)
        for event in reference.events:
            for label, summary in event.tensors.items() if event.key.kind is Kind.WEIGHTS else ():
                self.first_weights[event.key.name, label].append(summary)

    def result(self) -> Comparison:
        extras = self._extras()
        divergences = list(extras[None])
        for key, event in self.expected.items():
            if not self._is_left_aside(event):
                divergences += self._event(event, self.found.get(key))
            divergences += extras.get(key, ())
        self.comparison.divergences = self._traced_back(divergences) + list(self._counts())
        comparison = self.comparison
        for names in comparison.replaced, comparison.restated, comparison.excused, comparison.ignored:
            names[:] = dict.fromkeys(names)
        return comparison

    def _chose_alike(self, key: Key) -> bool:
        if key not in self.expected or key not in self.found:
            return False
        found = self.found[key].tensors
        integers = (each for each in self.expected[key].tensors.items() if each[1].precision == EXACT)
        return all(label in found and distance(summary, found[label]) == 0 for label, summary in integers)

    def _traced_back(self, divergences: list[Divergence]) -> list[Divergence]:
        """Coarse arithmetic magnifies the probes' noise, and so can pass where it is done and fail further on."""
        first = divergences[0] if divergences else None
        if first is None or first.key is None or first.kind != "value":
            return divergences
        largest = 0.0
        for key, label, turn, error, *_ in takewhile(lambda each: each.key != first.key, self.comparison.measures):
            floor = tolerance.floor(key.kind, self.expected[key].tensors[label])
            is_near = key.kind is Kind.OUTPUT and turn == self.expected[first.key].turn
            if is_near and max(floor, tolerance.JUMP * largest) < error < math.inf:
                event = self.found[key]
                message = f"{subject(event, label)} differs by {percent(error)}, and all before it by far less"
                return [Divergence("value", key.name, event.site, message, key, label, error, floor), *divergences]
            largest = max(largest, error)
        return divergences

    def _is_left_aside(self, event: Event) -> bool:
        counted = counted_as(event.key)
        if self._is_ignored(event.key.name):
            return True
        if event.optional and not (self.reference.counts.get(counted) and self.port.counts.get(counted)):
            if counted[0] is Kind.OUTPUT and not self.port.is_partial:
                self.comparison.replaced.append(event.key.name)
            return True
        return False

    def _is_ignored(self, name: str) -> bool:
        is_ignored = any(fnmatchcase(name, pattern) for pattern in self.ignore)
        self.comparison.ignored += [name] * is_ignored
        return is_ignored

    def _is_unsettled(self, key: Key) -> bool:
        """Whether noise alone changes when, or whether, this event happens."""
        own = self.found.get(key)
        if (own or self.expected[key]).turn >= self.parting:
            self.comparison.excused.append(key.name)
            return True
        for probe, events in self.probes:
            other = events.get(key)
            if (other and other.turn) != (own and own.turn) and (other or not probe.is_partial):
                self.comparison.excused.append(key.name)
                return True
        return False

    def _extras(self) -> defaultdict[Key | None, list[Divergence]]:
        """Calls that only the port makes, each under the last event that both had before it."""
        extras: defaultdict[Key | None, list[Divergence]] = defaultdict(list)
        last = None
        for key, event in self.found.items():
            if key in self.expected and not self._is_early(event):
                last = key
            elif key.kind in (Kind.INPUT, Kind.LOSS, Kind.STEP, Kind.SETTING) and not self._is_left_aside(event):
                if (event.optional and key.kind is Kind.SETTING) or self._is_count_unsettled(
                    counted_as(key), event.turn
                ):
                    continue
                message = f"{occasion(event)} is extra: the reference makes no such call here"
                extras[last].append(Divergence("extra", key.name, event.site, message, key))
        return extras

    def _is_early(self, event: Event) -> bool:
        """Whether it is one call too many in a turn that began as the reference's did."""
        entry = event.parent and event.parent._replace(kind=Kind.INPUT)
        is_in_step = entry in self.expected and self.expected[entry].turn == event.turn
        return is_in_step and event.turn < self.expected[event.key].turn and not self._is_unsettled(event.key)

    def _is_count_unsettled(self, counted: tuple[Kind, str], turn: float = sys.maxsize) -> bool:
        whole = (probe for probe, _ in self.probes if not probe.is_partial)
        is_unsettled = any(probe.counts.get(counted) != self.port.counts.get(counted) for probe in whole)
        is_unsettled |= turn >= self.parting
        self.comparison.excused += [counted[1]] * is_unsettled
        return is_unsettled

    def _counts(self) -> Iterator[Divergence]:
        """Calls that are missing where the recording holds no sample."""
        last = {counted_as(event.key): event for event in self.reference.events}
        for counted, count in self.reference.counts.items():
            made, event = self.port.counts.get(counted, 0), last.get(counted)
            if made >= count or self.port.is_partial or event is None or self._is_left_aside(event):
                continue
            if not (event.optional and counted[0] in _INCIDENTAL) and not self._is_count_unsettled(counted):
                message = f"calls of `{counted[1]}` are missing: the port makes {made:,} and the reference {count:,}"
                yield Divergence("missing", counted[1], event.site, message)

    def _event(self, expected: Event, found: Event | None) -> list[Divergence]:
        key = expected.key
        if found is None or found.turn != expected.turn:
            is_excused = expected.optional and key.kind in _INCIDENTAL
            is_excused |= key.kind is Kind.OUTPUT and key._replace(kind=Kind.INPUT) not in self.found  # Said already.
            if is_excused or (found is None and self.port.is_partial) or self._is_unsettled(key):
                return []
            return [self._out_of_step(expected, found)]

        divergences = list(self._settings(expected, found))
        for label, summary in expected.tensors.items():
            if self._is_ignored(label) or self._is_restated_mask(found, label, summary):
                continue
            if label in found.tensors:
                divergences += self._tensor(found, label, summary, found.tensors[label])
            elif key.kind in _ALL_LABELS and not self._is_label_unsettled(key, label):
                message = f"{subject(found, label)} is missing"
                divergences.append(Divergence("missing", culprit(found, label), found.site, message, key, label))
        if key.kind is Kind.GRADIENTS:
            for label in found.tensors.keys() - expected.tensors.keys():
                if not (self._is_ignored(label) or self._is_label_unsettled(key, label)):
                    message = f"{subject(found, label)} is extra: the reference computes none"
                    divergences.append(Divergence("extra", culprit(found, label), found.site, message, key, label))
        return self._through_foreign_calls(found, divergences)

    def _is_restated_mask(self, event: Event, label: str, expected: Summary) -> bool:
        """Each implementation of attention wants its own form of mask. The results show whether it says the same."""
        found = event.tensors.get(label)
        if found is None or event.key.kind is not Kind.INPUT or not event.parent:
            return False
        is_mask = "bool" in (expected.dtype, found.dtype)
        is_restated = is_mask and (expected.dtype, expected.shape) != (found.dtype, found.shape)
        self.comparison.restated += [event.key.name] * is_restated
        return is_restated

    def _is_label_unsettled(self, key: Key, label: str) -> bool:
        own = label in self.found[key].tensors
        return any(key in events and (label in events[key].tensors) != own for _, events in self.probes)

    def _through_foreign_calls(self, event: Event, divergences: list[Divergence]) -> list[Divergence]:
        """The inputs of foreign code matter only if its results are wrong."""
        if event.may_hold_buffers:
            self.bad_inputs[event.key._replace(kind=Kind.OUTPUT)] = divergences
            return []
        earlier = self.bad_inputs.get(event.key, []) if divergences else []
        return [each for each in earlier if each.label not in event.tensors] + divergences

    def _out_of_step(self, expected: Event, found: Event | None) -> Divergence:
        key = expected.key
        operation = culprit(expected) if key.kind in (Kind.SETTING, Kind.OUTPUT_GRADIENT) else key.name
        if found is None:
            return Divergence("missing", operation, expected.site, f"{occasion(expected)} is missing", key)
        is_late = found.turn > expected.turn
        cause = "a call of it is missing, or another is extra" if is_late else "it is extra, or another is missing"
        message = (
            f"{occasion(found)} comes after {found.turn:,} calls of outermost modules, and after {expected.turn:,} in "
            f"the reference: {cause}"
        )
        return Divergence("missing" if is_late else "extra", operation, found.site, message, key)

    def _settings(self, expected: Event, found: Event) -> Iterator[Divergence]:
        for name in expected.settings.keys() & found.settings.keys():
            wanted, given = expected.settings[name], found.settings[name]
            are_floats = isinstance(wanted, float) and isinstance(given, float)
            if wanted == given or (are_floats and math.isclose(wanted, given, rel_tol=1e-6)):  # type: ignore[arg-type]
                continue
            others = (events[found.key] for _, events in self.probes if found.key in events)
            if all(other.settings.get(name) == given for other in others):  # A schedule may follow the loss.
                message = f"{occasion(found)} has `{name}` {given}, and the reference has {wanted}"
                yield Divergence("setting", culprit(found), found.site, message, found.key)

    def _tensor(self, event: Event, label: str, expected: Summary, found: Summary) -> Iterator[Divergence]:
        key = event.key
        least_size = float(key.kind is Kind.VARIABLES)  # One may well be a difference that should be zero.
        error = distance(expected, found, least_size)
        allowed = self._allowed(event, label, error, least_size)
        precision = coarsest(expected.precision, found.precision)

        def fault(kind: str, what: str) -> Divergence:
            message = f"{subject(event, label)} {what}{self._hint(key)}"
            return Divergence(kind, culprit(event, label), event.site, message, key, label, error, allowed)

        is_result = key.kind in (Kind.OUTPUT, Kind.LOSS, Kind.WEIGHTS)
        overflowed = not is_result and all(each.has_nan() or any(each.infinities()) for each in (expected, found))
        overflowed &= key.kind is not Kind.INPUT or expected.has_nan()  # A mask holds infinities by design.
        if expected.dtype != found.dtype:
            yield fault("dtype", f"is {found.dtype}, and {expected.dtype} in the reference")
        elif key.kind is Kind.OUTPUT and found.device == "cpu" not in (expected.device, self.target):
            yield fault("device", f"is on the CPU, and on {expected.device} in the reference")
        elif is_result and found.has_nan():
            both = ", as in the reference, so nothing can be shown" if expected.has_nan() else ""
            yield fault("nan", f"holds NaN{both}")
        elif overflowed or allowed > tolerance.CHAOS:
            self.comparison.measures.append(Measure(key, label, event.turn, error, allowed, False))
        elif expected.shape != found.shape:
            yield fault("shape", f"has shape {list(found.shape)}, and {list(expected.shape)} in the reference")
        else:
            is_judged = allowed <= tolerance.CEILINGS[precision] if error <= allowed else not event.may_hold_buffers
            self.comparison.measures.append(Measure(key, label, event.turn, error, allowed, is_judged))
            if error <= allowed:
                if key.kind is Kind.INPUT:
                    self.input_errors[key] = max(error, self.input_errors.get(key, 0.0))
            elif precision == EXACT or found.precision == EXACT:
                yield fault("value", "holds other integers than in the reference")
            elif error == math.inf:
                side = "the reference" if expected.has_nan() or any(expected.infinities()) else "the port"
                yield fault("nan", f"holds NaN or infinity in {side} alone")
            else:
                yield fault("value", f"differs by {percent(error)}, where rounding explains {percent(allowed)}")

    def _allowed(self, event: Event, label: str, error: float, least_size: float) -> float:
        key = event.key
        expected, found = self.expected[key].tensors[label], event.tensors[label]
        history = key.kind, key.name, label
        for _, events in self.probes:
            if (other := events.get(key)) and label in other.tensors:
                self.spreads[history] = max(self.spreads[history], distance(found, other.tensors[label], least_size))
        moved = 1.0
        if len(first := self.first_weights.get((key.name, label), [])) > 1:
            moved = distance(first[0], first[1]) + distance(first[0], expected)
        inherited = self.input_errors.get(key._replace(kind=Kind.INPUT), 0.0) if key.kind is Kind.OUTPUT else 0.0
        # The reference's precision decides: a port cannot earn a wider tolerance by computing more coarsely.
        floor = tolerance.floor(key.kind, expected, moved)
        allowed = max(floor, tolerance.MARGIN * self.spreads[history], min(2 * inherited, tolerance.CHAOS))
        allowed = math.inf if event.turn >= self.parting else allowed
        # Agreement within the floor is a match, however far rounding might have moved it.
        return floor if error <= floor and allowed > tolerance.CEILINGS[expected.precision] else allowed

    def _hint(self, key: Key) -> str:
        entry = key._replace(kind=Kind.INPUT)
        if key.kind is not Kind.OUTPUT or entry not in self.expected or entry not in self.found:
            return ""
        wanted, given = self.expected[entry].arguments, self.found[entry].arguments
        # Release 0.1 recorded no tuples, which are kept as text.
        given = {name: value for name, value in given.items() if name in wanted or not isinstance(value, str)}
        changed = [name for name in wanted | given if wanted.get(name) != given.get(name)]
        return "".join(
            f"; `{name}` is {given.get(name, 'not given')}, and {wanted.get(name, 'not given')} in the reference"
            for name in changed[:2]
        )
