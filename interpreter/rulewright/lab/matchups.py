"""Matchups: how each faction, deck or other choice of set-up fares against each other."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import combinations, permutations

from attrs import evolve, frozen

from rulewright.graph.types import kind_of
from rulewright.lab import intervals
from rulewright.lab.accumulators import Moments
from rulewright.lab.intervals import RISK, Estimate
from rulewright.lab.statistics import Results
from rulewright.lab.tally import MAX_MATCHED, Key


@frozen
class Matchups:
    """The sums of each two `members` that have met, the earlier first, in some games of which a share are `missing`.

    They tell how often the earlier finished ahead or, where all play `together`, how often a team with both won.
    They are `assigned` if the rules or the trials chose them at random, and else the values of a measure.
    """

    name: str
    sums: Mapping[tuple[str, str], Moments]
    members: list[str]
    missing: float
    together: bool
    assigned: bool
    others: Sequence[Matchups | None] = ()
    """The same with each further bot."""

    def share(self, member: str, rival: str, risk: float = RISK) -> Estimate | None:
        if (rival, member) in self.sums and (other := self.share(rival, member, risk)):
            return other if self.together else Estimate(1 - other.value, 1 - other.high, 1 - other.low)
        return intervals.share(self.sums.get((member, rival), Moments()), risk)

    def beats(self, member: str, rival: str) -> bool:
        """Whether it does beyond doubt, with the risk shared among all the pairs."""
        share = None if self.together else self.share(member, rival, RISK / len(self.sums))
        return share is not None and share.low - self.missing * share.value > 0.5

    def agreed(self, member: str, rival: str) -> bool:
        """Whether it beats the rival, and every further bot shows that too."""
        shares = (each and each.share(member, rival) for each in self.others)
        return self.beats(member, rival) and all(share and share.low > 0.5 for share in shares)

    @property
    def leads(self) -> list[tuple[str, str]]:
        return [pair for pair in permutations(self.members, 2) if self.beats(*pair)]


def matchups_in(results: Results, *others: Results) -> list[Matchups]:
    """A table for each choice of set-up in games with trials, and for each other measure of a player's member."""
    further = [{each.name: each for each in _tables(other)} for other in others]
    return [evolve(table, others=[each.get(table.name) for each in further]) for table in _tables(results)]


def _tables(results: Results) -> Iterator[Matchups]:
    routes = results.plan.version.catalogue.set_up if results.plan.scoring else []
    sorts: list[tuple[str, Key, dict[str, Hashable]]] = [
        (route.kind.name, ("matchup",), {topic.member or "": topic for topic in route.numbers})
        for route in routes
        if route.kind
    ]
    for measure in results.graph.measures:
        kind = kind_of(measure.result)
        if kind and measure.parameters and all(route.kind is not kind for route in routes):
            sorts.append((measure.name, ("matchup", measure.name), {member: member for member in kind.members}))
    for name, key, labels in sorts:
        pairs = combinations(labels, 2) if len(labels) <= MAX_MATCHED else ()
        sums = {pair: found for pair in pairs if (found := results.tally[(*key, *map(labels.get, pair))]).y}
        if met := [member for member in labels if any(member in pair for pair in sums)]:
            yield Matchups(name, sums, met, results.tally.missing, results.won_together, len(key) == 1)
