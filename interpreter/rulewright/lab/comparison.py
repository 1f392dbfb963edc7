"""How each version differs from the first, at a risk that is shared among all the comparisons."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from attrs import frozen

from rulewright.lab import intervals
from rulewright.lab.intervals import RISK, Estimate
from rulewright.lab.statistics import Group, Results, Statistic

MAIN_GROUPS: tuple[Group, ...] = ("wins", "course", "measures")
MAIN_RISK = 0.8 * RISK
"""The risk that the few main questions share. The many details share the rest, so that they do not blunt these."""

ZERO_IF_MISSING: tuple[Group, ...] = ("points", "actions")
NOTHING = Estimate(0, 0, 0)


@frozen
class Difference:
    """A statistic in two versions. `before` and `after` have 95% intervals; those of all changes hold at once."""

    version: int
    statistic: Statistic
    before: Estimate
    after: Estimate
    change: Estimate

    @property
    def sure(self) -> bool:
        return self.change.excludes(0)

    @property
    def main(self) -> bool:
        return self.statistic.group in MAIN_GROUPS


def differences(versions: Sequence[Results]) -> list[Difference]:
    """Compares each version with the first, by Bonferroni's correction. The versions' games must be independent."""
    pairs = [(at, *pair) for at, other in enumerate(versions) if at for pair in _pairs(versions[0], other)]
    counts = Counter(named.group in MAIN_GROUPS for _, named, _, _ in pairs)
    found = []
    for at, named, before, after in pairs:
        main = named.group in MAIN_GROUPS
        risk = (MAIN_RISK if main else RISK - MAIN_RISK) / counts[main]
        change = intervals.difference(_estimate(before, risk), _estimate(after, risk))
        found.append(Difference(at, named, _estimate(before, RISK), _estimate(after, RISK), change))
    return found


def _pairs(first: Results, other: Results) -> Iterator[tuple[Statistic, Statistic | None, Statistic | None]]:
    """The statistics to compare. A version that lacks an action, or a source of points, has exactly none of it."""
    for name, named in (first.statistics | other.statistics).items():
        before, after = first.statistics.get(name), other.statistics.get(name)
        if named.group and all(_is_comparable(*side, named) for side in ((first, before), (other, after))):
            yield named, before, after


def _is_comparable(version: Results, own: Statistic | None, named: Statistic) -> bool:
    if own is None:
        can_have = version.scored or named.group != "points"
        return named.group in ZERO_IF_MISSING and can_have and version.tally.reviewed > 0
    return own.sums.y > 0 and own.is_share == named.is_share


def _estimate(statistic: Statistic | None, risk: float) -> Estimate:
    return (statistic and statistic.estimate(risk)) or NOTHING
