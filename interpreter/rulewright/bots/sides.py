"""Who plays with whom, and what a result is worth to a seat. Every bot plays for its side."""

from rulewright.bots.lines import Line
from rulewright.graph.game import Graph
from rulewright.graph.traits import cooperative, names_winners
from rulewright.runtime.model import Result, kernel

_LOWEST = float(-(2**62))


@kernel
class Sides:
    """The `side` of each seat, numbered from 0, and each side's size. Unless `fixed`, they depend on the state."""

    side: list[int]
    sizes: list[int]
    count: int
    fixed: bool
    together: bool
    """Whether the game is co-operative."""
    ranked: bool
    """Whether the game has a `rank`."""
    can_lose: bool
    _totals: list[int]

    def __init__(self, keys: list[int], fixed: bool, ranked: bool, can_lose: bool) -> None:
        self.side, self.sizes, self._totals = [0] * len(keys), [0] * len(keys), [0] * len(keys)
        self.set(keys)
        self.fixed, self.together, self.ranked, self.can_lose = fixed, bool(fixed and self.count == 1), ranked, can_lose

    def set(self, keys: list[int]) -> None:
        """Puts the seats that have equal keys on one side."""
        self.count = 0
        for seat, key in enumerate(keys):
            partner = 0
            while keys[partner] != key:
                partner += 1
            if partner == seat:
                self.side[seat], self.sizes[self.count] = self.count, 0
                self.count += 1
            self.side[seat] = self.side[partner]
            self.sizes[self.side[seat]] += 1

    def read(self, line: Line) -> None:
        """Takes the sides from a line's state. That lies in a sampled world, so a secret team is not given away."""
        if not self.fixed:
            if keys := line.state.teams():
                self.set(keys)
            else:
                line.fail()

    @property
    def even_share(self) -> float:
        """The `share` of a draw. One side alone cannot draw: it wins or it loses."""
        return 1 / self.count if self.count > 1 else 0.0

    def share(self, seat: int, results: list[Result]) -> float:
        """What a finished game is worth to a seat, from 0 to 1: the sides that have a winner share one win equally."""
        winning = 0
        for side in range(self.count):
            self._totals[side] = 0
        for other, result in enumerate(results):
            if result.won and not self._totals[self.side[other]]:
                self._totals[self.side[other]], winning = 1, winning + 1
        return self._totals[self.side[seat]] / winning if winning else self.even_share

    def portion(self, seat: int, results: list[Result]) -> float:
        """A seat's equal part of its side's `share`. Where there are several sides, those of all seats add up to 1."""
        return self.share(seat, results) / self.sizes[self.side[seat]]

    def lead(self, seat: int, keys: list[int], key: int, width: int) -> float:
        """The mean of one key over a seat's side, less that of the best other side. Each seat has `width` keys."""
        for side in range(self.count):
            self._totals[side] = 0
        for other, side in enumerate(self.side):
            self._totals[side] += keys[other * width + key]
        own, best = self.side[seat], _LOWEST if self.count > 1 else 0.0
        for side in range(self.count):
            if side != own:
                best = max(best, self._totals[side] / self.sizes[side])
        return self._totals[own] / self.sizes[own] - best


def can_lose(graph: Graph) -> bool:
    """False where one side plays for a score, and `rank` lets it win however that turns out."""
    return not cooperative(graph) or not graph.rank or names_winners(graph)


def side_settings(graph: Graph) -> tuple[list[int], bool, bool, bool]:
    """The arguments of a game's `Sides`. Teams that depend on the state begin with each seat alone."""
    fixed = not graph.team or graph.teams is not None
    return list(graph.teams or range(graph.players)), fixed, bool(graph.rank), can_lose(graph)
