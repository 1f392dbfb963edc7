"""How each version differs from the first, at a risk that is shared among all the comparisons.

The versions play the same seeds, and the intervals use that pairing. Each bot of a panel plays them all: a change is
sure only if one bot shows it beyond doubt and each of the others shows it too.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from rulewright.lab import intervals
from rulewright.lab.accumulators import Moments
from rulewright.lab.intervals import RISK, Estimate
from rulewright.lab.statistics import Group, Results, Statistic

MAIN_GROUPS: tuple[Group, ...] = ("wins", "sides", "course", "measures")
MAIN_RISK = 0.8 * RISK
"""The risk that the few main questions share. The many details share the rest, so that they do not blunt these."""

ZERO_IF_MISSING: tuple[Group, ...] = ("points", "actions")
NOTHING = Estimate(0, 0, 0)

_MIN_BLOCKS = 16


@frozen
class Difference:
    """A statistic in two versions, with one `bot`. `others` has the same from each other bot of the panel.

    `before`, `after` and `alone`, the change by itself, have 95% intervals; those of every `change` hold at once.
    """

    version: int
    statistic: Statistic
    before: Estimate
    after: Estimate
    change: Estimate
    alone: Estimate
    bot: str
    others: Sequence[Difference | None] = ()

    @property
    def witness(self) -> Difference | None:
        """That of the first bot which shows a change beyond doubt."""
        return next((each for each in (self, *self.others) if each and each.change.excludes(0)), None)

    @property
    def sure(self) -> bool:
        witness = self.witness
        return witness is not None and all(each and agrees(each.alone, witness.change) for each in (self, *self.others))

    @property
    def disputed(self) -> bool:
        """Whether one bot shows a change that another does not."""
        return self.witness is not None and not self.sure

    @property
    def main(self) -> bool:
        return self.statistic.group in MAIN_GROUPS


def agrees(estimate: Estimate, other: Estimate) -> bool:
    """Whether an interval lies wholly on the side of 0 where another's value is."""
    return estimate.excludes(0) and (estimate.value > 0) == (other.value > 0)


def differences(versions: Sequence[Results], *others: Sequence[Results]) -> list[Difference]:
    """Compares each version with the first, by Bonferroni's correction. `others` are the same with other bots."""
    first, *rest = (
        {(each.version, each.statistic.name): each for each in _differences(played, 1 + len(others))}
        for played in (versions, *others)
    )
    return [evolve(each, others=[found.get(key) for found in rest]) for key, each in first.items()]


def _differences(versions: Sequence[Results], bots: int) -> Iterator[Difference]:
    first = versions[0]
    named = [(at, each) for at, other in enumerate(versions) if at for each in _comparable(first, other)]
    counts = Counter(each.group in MAIN_GROUPS for _, each in named)
    for at, statistic in named:
        main, pair = statistic.group in MAIN_GROUPS, (first, versions[at])
        risk = (MAIN_RISK if main else RISK - MAIN_RISK) / counts[main] / bots
        before, after = (each[statistic.name] or NOTHING for each in pair)
        change, alone = _changes(*pair, statistic.name, (risk, RISK))
        yield Difference(at, statistic, before, after, change, alone, ", ".join(first.plan.bot_names))


def _changes(first: Results, other: Results, name: str, risks: Sequence[float]) -> Iterator[Estimate]:
    """A statistic's change at each risk, widened so that the games that did not finish could not overturn it."""
    sides = [(each, each.statistics.get(name)) for each in (first, other)]
    (down, up), (other_down, other_up) = (each.leeway(own) if own else (0, 0) for each, own in sides)
    pairs = _paired_sums(first, other, name) if all(own for _, own in sides) else []
    for risk in risks:
        if pairs:
            change = intervals.paired_difference(pairs, risk)
        else:
            change = intervals.difference(*((own and own.estimate(risk)) or NOTHING for _, own in sides))
        yield change.widened(other_down + up, other_up + down)


def _paired_sums(first: Results, other: Results, name: str) -> list[tuple[Moments, Moments]]:
    """A statistic's sums in each block; none unless the versions played the same games, and enough blocks have it."""
    if (first.plan.seed, first.tally.games) != (other.plan.seed, other.tally.games):
        return []

    def sums(block: Results) -> Moments:
        return block.statistics[name].sums if name in block.statistics else Moments()

    pairs = [(sums(block), sums(other.blocks[number])) for number, block in first.blocks.items()]
    pairs = [(old, new) for old, new in pairs if old.y or new.y]
    whole = all(
        sum(pair[at].y for pair in pairs) == side.statistics[name].sums.y for at, side in enumerate((first, other))
    )
    return pairs if whole and sum(bool(old.y and new.y) for old, new in pairs) >= _MIN_BLOCKS else []


def _comparable(first: Results, other: Results) -> Iterator[Statistic]:
    """The statistics to compare. A version that lacks an action, or a source of points, has exactly none of it."""
    for name, named in (first.statistics | other.statistics).items():
        if named.group and all(_is_comparable(each, each.statistics.get(name), named) for each in (first, other)):
            yield named


def _is_comparable(version: Results, own: Statistic | None, named: Statistic) -> bool:
    if own is None:
        can_have = version.scored or named.group != "points"
        return named.group in ZERO_IF_MISSING and can_have and version.tally.reviewed > 0
    return own.sums.y > 0 and own.is_share == named.is_share
