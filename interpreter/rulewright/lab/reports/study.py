"""All that a report is made from, and the remarks that every report makes."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from attrs import evolve, frozen

from rulewright import storage
from rulewright.bots.sides import can_lose
from rulewright.diagnostics import Error, counted, series
from rulewright.lab.comparison import Difference, differences
from rulewright.lab.competence import Competence
from rulewright.lab.experiment import Experiment
from rulewright.lab.intervals import Estimate
from rulewright.lab.plan import Plan, Version
from rulewright.lab.reports.competence import closing, doubt
from rulewright.lab.reports.formatting import change_with_bounds, with_bounds
from rulewright.lab.reports.report import Report, ReportSection, shortened
from rulewright.lab.statistics import Results
from rulewright.lab.thresholds import Threshold, ThresholdResult, judge
from rulewright.lab.tournament import Failure
from rulewright.runtime.simulator import STEP_LIMIT, GameRecord
from rulewright.session import autosave
from rulewright.session.match import Match


@frozen(slots=False)
class Study:
    """A finished experiment, analysed. `panel` has the versions as each bot played them; the first is reported.

    `command` repeats it, and `save_command` gives the one that saves a game of one of the experiment's own versions.
    """

    experiment: Experiment
    panel: Sequence[Sequence[Results]]
    thresholds: Sequence[Threshold]
    command: str
    save_command: Callable[[Plan, int], str]
    competence: Competence
    extra: Sequence[tuple[Results, str]] = ()
    """Further games that are accounted for, with the words that tell them from the others."""

    @cached_property
    def differences(self) -> list[Difference]:
        return differences(*self.panel)

    @cached_property
    def verdicts(self) -> list[ThresholdResult]:
        return [judge(each, self.panel, self.differences) for each in self.thresholds]

    @property
    def tournament_failure(self) -> Failure | None:
        """The first error in the games that chose the bots, or that measured them."""
        return (self.experiment.standings.failure if self.experiment.standings else None) or self.competence.failure

    @property
    def is_sure(self) -> bool:
        """Whether anything may be called sure."""
        return self.competence.is_shown

    @property
    def surely(self) -> str:
        return "surely " if self.is_sure else ""

    def summary(self, findings: Iterable[str]) -> list[str]:
        """Some findings, after any doubt of the bots and how often one side wins, and before how good the bots are."""
        lead = " ".join(filter(None, [doubt(self.competence), self._wins_together()]))
        return list(filter(None, [lead, *findings, closing(self.competence, self.panel)]))

    def _wins_together(self) -> str:
        rates = [
            f"{with_bounds(Estimate(1 - lost.value, 1 - lost.high, 1 - lost.low), True)} of games{self._where(at)}"
            for at, each in enumerate(self.versions)
            if each.won_together and can_lose(each.graph) and (lost := each["draws"])
        ]
        who = "The player wins" if len(self.versions[0].seats) == 1 else "The players all win together in"
        return f"{who} {series(rates, most=4)}." if rates else ""

    def report(self, subtitle: str, findings: Iterable[str], sections: Iterable[ReportSection], *method: str) -> Report:
        """A report under the first version's name, with the remarks that every report makes."""
        warnings, failures, remarks = [*self.warnings()], [*self.failures()], [*method, *self._method()]
        title = self.experiment.versions[0].label
        cut = [evolve(each, parts=list(map(shortened, each.parts))) for each in sections]
        return Report(title, subtitle, warnings, self.summary(findings), cut, failures, remarks, self.command)

    @property
    def versions(self) -> Sequence[Results]:
        return self.panel[0]

    @property
    def failed(self) -> bool:
        """Whether the rules failed in a game that is accounted for, or a threshold did."""
        errors = any(version.tally.errors for version, _ in self._each_played())
        return errors or bool(self.tournament_failure) or any(each.outcome != "passed" for each in self.verdicts)

    @property
    def bots(self) -> list[str]:
        """What to call each bot of the panel."""
        return [", ".join(versions[0].plan.bot_names) for versions in self.panel]

    def _each_played(self) -> Iterator[tuple[Results, str]]:
        """Each version with each bot, and the words that tell it from the others."""
        for bot, versions in zip(self.bots, self.panel, strict=True):
            for at, version in enumerate(versions):
                yield version, self._where(at) + f" with {bot}" * (len(self.panel) > 1)
        yield from self.extra

    @property
    def labels(self) -> list[str]:
        return [version.plan.version.label for version in self.versions]

    def _where(self, at: int) -> str:
        return f" of {self.labels[at]}" if len(self.versions) > 1 else ""

    def warnings(self) -> Iterator[str]:
        if (run := self.experiment.run).stopped:
            played, planned = sum(each.games for each in run.tallies), sum(each.games for each in run.plans)
            yield f"The run was stopped after {played:,} of its {counted(planned, 'game')}."
        if self.tournament_failure:
            yield "The rules failed in a game that tried the bots; the error is below."
        if self.experiment.lone:
            yield f"This rests on {self.bots[0]}: no unlike bot was competent and quick enough (see --confirm-with)."
        for version, where in self._each_played():
            tally, games = version.tally, counted(version.tally.games, "game") + where
            if tally.errors:
                yield f"The rules failed in {tally.errors:,} of {games}; the errors are below."
            if long := tally.unfinished - tally.hit_chance_limit:
                limit = counted(version.plan.limit, "decision")
                yield f"{long:,} of {games} had not finished after {limit} (see --max-decisions)."
            if endless := tally.hit_chance_limit:
                yield f"{endless:,} of {games} had not finished after at least {STEP_LIMIT:,} chance steps."
            if tally.blind_moves:
                yield (
                    f"In {tally.blind_games:,} of {games}, a bot could not think of hidden information that fits what"
                    f" it had seen, and made {counted(tally.blind_moves, 'move')} in all at random."
                )
            if tally.games > tally.finished > 0 and not version.plan.design:
                source = f"the {tally.finished:,}{where} that finished"
                yield f"The figures are from {source}, which may not be typical."
        for verdict in self.verdicts:
            if verdict.outcome != "passed":
                yield self.verdict(verdict)

    def verdict(self, verdict: ThresholdResult) -> str:
        text = verdict.threshold.text
        if verdict.outcome == "passed":
            return f"The threshold `{text}` is not surely met."
        if verdict.outcome == "unjudged":
            return f"The threshold `{text}` cannot be judged from these games."
        shown = [
            f"{statistic.name}{self._where(at)} "
            + (
                f"changes by {change_with_bounds(estimate, statistic.is_share)}"
                if verdict.threshold.of_change
                else f"is {with_bounds(estimate, statistic.is_share)}"
            )
            for at, statistic, estimate in verdict.breaches
        ]
        return f"The threshold `{text}` is met: {series(shown, most=4)}."

    def failures(self) -> Iterator[str]:
        """The first error at each place among the first few, and the first unfinished game."""
        for version, where in self._each_played():
            seen = set()
            for failed in version.tally.first_failures:
                if (place := failed.error and failed.error.problem.span) not in seen:
                    seen.add(place)
                    yield f"Game {failed.number}{where}: {failed.error}{self._advice(version.plan, failed.number)}"
            for number in version.tally.first_unfinished[:1]:
                yield f"Game {number}{where} did not finish.{self._advice(version.plan, number)}"
        if failure := self.tournament_failure:
            kept = _kept(self.experiment.versions[failure.version], failure.record)
            yield f"A game{self._where(failure.version)} in the tournament: {failure.record.error}{kept}"

    def _advice(self, plan: Plan, number: int) -> str:
        """How to see a game, in a line that may be empty."""
        if plan.design or plan.version not in self.experiment.versions:  # No `simulate` plays those games.
            return _kept(plan.version, plan.record(number))
        return f"\nTo save it: {self.save_command(plan, number)}"

    @property
    def opening(self) -> int:
        """How many of its first choices a bot made at random."""
        return max((plan.opening for plan in self.experiment.run.plans), default=0)

    def openings(self) -> Iterator[str]:
        if self.opening:
            why = "As the game has no luck, the" if self.experiment.opening is None else "The"
            choices = "choice" if self.opening == 1 else f"{self.opening} choices"
            yield f"{why} openings are varied: each bot made its first {choices} at random (see --opening)."

    def _method(self) -> Iterator[str]:
        yield "Figures in brackets are 95% intervals. A shared win is split among the winners."
        yield from self.openings()
        if standings := self.versions[0].plan.standings:
            first = self.experiment.panel[0][0]
            yield str(standings) + f" The bot {first} played most, as it is far quicker." * (first != standings.winner)
        samples = {version.tally.reviewed for version in self.versions}
        if any(0 < version.tally.reviewed < version.tally.finished for version in self.versions):
            sample = series(f"{each:,}" for each in sorted(samples))
            yield f"Half-time, points and moves are from the first {sample} finished games (see --sample)."
        yield from (self.verdict(verdict) for verdict in self.verdicts if verdict.outcome == "passed")


def _kept(version: Version, record: GameRecord) -> str:
    """Keeps a game that has failed in the user's state folder, and tells how to see it."""
    if record.error:
        digest = zlib.crc32(ascii((version.label, record.steps)).encode())
        path = storage.state_folder() / "failures" / f"{autosave.file_stem(version.game.title)}.{digest:08x}.json"
        with suppress(Error, OSError):  # The error itself is still reported.
            path.parent.mkdir(parents=True, exist_ok=True)
            (match := version.match(record, 0)).save(path)
            return f"\nTo see it{place_of_failure(match, record)}: {autosave.resume_command(path)}"
    return ""


def place_of_failure(match: Match, record: GameRecord) -> str:
    """Where the match that was made of a record stands, if the rules fail in it."""
    if not record.error:
        return ""
    failing = record.error.moves[len(match.steps) :]
    return f", just before `{failing[0]}` makes the rules fail" if failing else ", at the point where the rules fail"


def players_of(plan: Plan) -> str:
    """Who played, such as "greedy bots"."""
    names = plan.bot_names
    if len(names) > 1:
        return f"the bots {series(names)}, taking turns in each seat"
    return f"{names[0]} bots" if len(plan.bots) > 1 else f"the {names[0]} bot"


def played_by(games: int, results: Results) -> str:
    """A report's subtitle."""
    return f"{counted(games, 'game')} for {counted(len(results.seats), 'player')}, played by {players_of(results.plan)}"


def agreement(bots: Sequence[str]) -> str:
    """The sentence that follows a sure finding, if several bots played."""
    return {1: "", 2: " Both bots agree."}.get(len(bots), f" All {len(bots)} bots agree.")
