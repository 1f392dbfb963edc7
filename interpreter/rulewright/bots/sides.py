"""Who plays with whom, and what a result is worth to a seat. Every bot plays for its side."""

from rulewright.bots.lines import Line
from rulewright.graph.game import Graph
from rulewright.graph.traits import cooperative, names_winners
from rulewright.runtime.model import Result, kernel, unchecked

_LOWEST = float(-(2**62))


@kernel
class Sides:
    """The `side` of each seat, numbered from 0, and each side's size. Unless `fixed`, they depend on the state.

    `shares` and `leads` each give a number for every side, in a list that the next call overwrites.
    """

    side: list[int]
    sizes: list[int]
    count: int
    fixed: bool
    together: bool
    """Whether the game is co-operative."""
    ranked: bool
    """Whether the game has a `rank`."""
    can_lose: bool
    _shares: list[float]
    _totals: list[int]
    _leads: list[float]

    def __init__(self, keys: list[int], fixed: bool, ranked: bool, can_lose: bool) -> None:
        self.side, self.sizes, self._totals = [0] * len(keys), [0] * len(keys), [0] * len(keys)
        self._shares, self._leads = [0.0] * len(keys), [0.0] * len(keys)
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
        """A side's share of a draw. One side alone cannot draw: it wins or it loses."""
        return 1 / self.count if self.count > 1 else 0.0

    @unchecked
    def shares(self, results: list[Result]) -> list[float]:
        """What a finished game is worth, from 0 to 1: the sides that have a winner share one win equally."""
        shares, winning = self._shares, 0
        for side in range(self.count):
            shares[side] = 0.0
        for seat, side in enumerate(self.side):
            if results[seat].won and not shares[side]:
                shares[side], winning = 1.0, winning + 1
        if winning != 1:
            for side in range(self.count):
                shares[side] = shares[side] / winning if winning else self.even_share
        return shares

    @unchecked
    def leads(self, keys: list[int], key: int, width: int) -> list[float]:
        """The mean of one key over a side, less that of the best other side. Each seat has `width` keys."""
        totals, leads = self._totals, self._leads
        for side in range(self.count):
            totals[side] = 0
        for seat, side in enumerate(self.side):
            totals[side] += keys[seat * width + key]
        best, second = _LOWEST, _LOWEST
        for side in range(self.count):
            leads[side] = mean = totals[side] / self.sizes[side]
            best, second = max(best, mean), max(second, min(best, mean))
        if self.count > 1:
            for side in range(self.count):
                leads[side] -= second if leads[side] == best else best
        return leads


def can_lose(graph: Graph) -> bool:
    """False where one side plays for a score, and `rank` lets it win however that turns out."""
    return not cooperative(graph) or not graph.rank or names_winners(graph)


def side_settings(graph: Graph) -> tuple[list[int], bool, bool, bool]:
    """The arguments of a game's `Sides`. Teams that depend on the state begin with each seat alone."""
    fixed = not graph.team or graph.teams is not None
    return list(graph.teams or range(graph.players)), fixed, bool(graph.rank), can_lose(graph)
