"""Conditions that fail a run, such as `seat > 55%`. One is met only when a whole interval lies beyond its bound."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from attrs import frozen

from rulewright.diagnostics import did_you_mean, wrong_call
from rulewright.lab.comparison import Difference
from rulewright.lab.intervals import RISK, Estimate
from rulewright.lab.statistics import Results, Statistic

_FORM = re.compile(r"\s*(change\s+in\s+)?([^\s<>]+)\s*([<>])=?\s*([-+]?(?:\d{1,15}\.?\d{0,15}|\.\d{1,15}))\s*(%?)\s*")
_EXAMPLES = "as in 'seat > 55%', 'draws > 10%' or 'measure.rounds < 8'"


@frozen
class Threshold:
    """A bound on a statistic or, with `of_change`, on the size of a version's difference from the first."""

    text: str
    name: str
    above: bool
    bound: float
    percent: bool
    of_change: bool

    def names(self, known: Collection[str]) -> list[str]:
        """The statistics that it stands for: one by its own name, or all that fit the start of a name or a pattern."""
        if self.name in known:
            return [self.name]
        return [name for name in known if fnmatchcase(name, self.name) or name.startswith(f"{self.name}.")]

    def is_met(self, estimate: Estimate) -> bool:
        if self.of_change:
            return estimate.low > self.bound or estimate.high < -self.bound
        return estimate.low > self.bound if self.above else estimate.high < self.bound


class Breach(NamedTuple):
    version: int
    statistic: Statistic
    estimate: Estimate


class ThresholdResult(NamedTuple):
    """How a threshold fared. It is `unjudged`, which also fails the run, if the games tell nothing about it."""

    threshold: Threshold
    outcome: Literal["passed", "failed", "unjudged"]
    breaches: Sequence[Breach]


def read_threshold(text: str) -> Threshold:
    if not (match := _FORM.fullmatch(text)):
        raise wrong_call(f"`{text}` is not a threshold", f"write a statistic, > or <, and a number, {_EXAMPLES}")
    change, name, sign, number, percent = match.groups()
    bound = float(f"{number}e-2" if percent else number)
    if change and (sign == "<" or bound < 0):
        raise wrong_call(f"`{text}` must bound a change's size from above", "write it as in 'change in seat > 3%'")
    return Threshold(" ".join(text.split()), name, sign == ">", bound, bool(percent), bool(change))


def check_threshold(threshold: Threshold, unplayed: Sequence[Results]) -> None:
    """Refuses, before any game is played, a threshold that could never be met and so would pass for ever."""
    if threshold.of_change and len(unplayed) < 2:
        raise wrong_call(f"`{threshold.text}` needs something to compare with", "use it with `rulewright compare`")
    known = {
        name: statistic
        for version in unplayed
        for name, statistic in version.statistics.items()
        if statistic.group or not threshold.of_change
    }
    if not (names := threshold.names(known)):
        near = did_you_mean(threshold.name, [*known, *(name.partition(".")[0] for name in known)])
        if f"measure.{threshold.name}" in known:
            near = f"did you mean `measure.{threshold.name}`?"
        what = "compared statistic" if threshold.of_change else "statistic"
        raise wrong_call(f"there is no {what} `{threshold.name}`", near or f"name one {_EXAMPLES}")
    for name in names:
        if threshold.percent and not known[name].is_share:
            raise wrong_call(f"`{name}` is an average, not a share", f"leave the % out of `{threshold.text}`")
        reachable = 0 <= threshold.bound < 1 if threshold.above else 0 < threshold.bound <= 1
        if known[name].is_share and not reachable:
            hint = "give a bound between 0% and 100%, such as 55% or 0.55"
            raise wrong_call(f"`{name}` is a share, so `{threshold.text}` says nothing", hint)


def judge(threshold: Threshold, versions: Sequence[Results], differences: Sequence[Difference]) -> ThresholdResult:
    """Tests a threshold, with the risk shared among all the statistics that it stands for."""
    if threshold.of_change:
        names = set(threshold.names({each.statistic.name for each in differences}))
        found = [Breach(d.version, d.statistic, d.change) for d in differences if d.statistic.name in names]
    else:
        found = list(_estimates(threshold, versions))
    breaches = [each for each in found if threshold.is_met(each.estimate)]
    judged = found and all(version.tally.finished for version in versions)
    return ThresholdResult(threshold, "failed" if breaches else "passed" if judged else "unjudged", breaches)


def _estimates(threshold: Threshold, versions: Sequence[Results]) -> Iterator[Breach]:
    named = [
        (at, each.statistics[name]) for at, each in enumerate(versions) for name in threshold.names(each.statistics)
    ]
    for at, statistic in named:
        if estimate := statistic.estimate(RISK / len(named)):
            yield Breach(at, statistic, estimate)
