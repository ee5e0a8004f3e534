"""Which file imports which, and so what a run of the project cannot avoid."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator

from xpuify.assess.entry_points import EntryPoints, find_entry_points
from xpuify.assess.layout import Layout
from xpuify.scan.facts import Guard, Import
from xpuify.scan.findings import Inventory, Placed

Trail = tuple[Placed[Import], ...]
_Search = dict[str, Placed[Import] | None]  # Each file that was reached, with the import that led there.


class Graph:
    def __init__(self, inventory: Inventory, entry_points: EntryPoints | None = None) -> None:
        layout = Layout(inventory.files)
        self._edges: defaultdict[str, list[tuple[str, Placed[Import]]]] = defaultdict(list)
        for placed in inventory.of(Import):
            self._edges[placed.path] += [(target, placed) for target in layout.files_run_by(placed.fact, placed.path)]

        imported = {path: {target for target, _ in edges} - {path} for path, edges in self._edges.items()}
        self.entry_points = entry_points or find_entry_points(inventory, layout, imported)
        main, choices = self.entry_points
        self._unguarded = self._search([*main, *choices], {Guard.NONE})
        self._guarded = self._search([*main, *choices], set(Guard) - {Guard.TYPING})
        votes = Counter(self._reached_by_each(choices))
        self._certain = {*self._search(main, {Guard.NONE}), *(path for path in votes if votes[path] * 2 > len(choices))}

    def is_unavoidable(self, path: str) -> bool:
        """Whether a main entry point always runs the file, or most of those that users choose between do."""
        return path in self._certain

    def trail(self, path: str) -> Trail | None:
        """The imports that lead to a file from an entry point: unguarded ones, if there is such a way."""
        came_by = self._unguarded if path in self._unguarded else self._guarded
        if path not in came_by:
            return None
        steps: list[Placed[Import]] = []
        while step := came_by[path]:
            steps.append(step)
            path = step.path
        return tuple(reversed(steps))

    def reached_from(self, path: str) -> Iterable[str]:
        """The files that running one may import."""
        return self._search([path], set(Guard) - {Guard.TYPING})

    def _reached_by_each(self, starts: list[str]) -> Iterator[str]:
        for start in starts:
            yield from self._search([start], {Guard.NONE})

    def _search(self, starts: Iterable[str], guards: set[Guard]) -> _Search:
        came_by: _Search = dict.fromkeys(starts)
        pending = deque(came_by)
        while pending:
            for target, step in self._edges.get(pending.popleft(), ()):
                if target not in came_by and step.fact.guard in guards:
                    came_by[target] = step
                    pending.append(target)
        return came_by
