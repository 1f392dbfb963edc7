"""A study as JSON data: see schemas/simulation.schema.json and schemas/comparison.schema.json."""

from __future__ import annotations

from collections.abc import Iterable

from rulewright.graph.values import Json
from rulewright.lab.accumulators import Histogram
from rulewright.lab.matchups import matchups_in
from rulewright.lab.reports.changes import comparison_findings
from rulewright.lab.reports.competence import competence_json, pairing_json
from rulewright.lab.reports.findings import findings_of
from rulewright.lab.reports.formatting import estimate_json, possible
from rulewright.lab.reports.matchups import matchups_json
from rulewright.lab.reports.study import Study
from rulewright.lab.statistics import Effect, Results, Statistic
from rulewright.lab.tournament import Entrant


def report_json(study: Study) -> Json:
    first, *others = study.versions
    if not others:
        return version_json(first, study.is_sure) | run_json(study, findings_of(study))
    differences = [
        {
            "version": each.version,
            "statistic": each.statistic.name,
            "before": each.before.value,
            "after": each.after.value,
            **estimate_json(each.change, "change"),
            "significant": each.sure,
            "sure": each.sure and study.is_sure,
            "disputed": each.disputed,
            "by_bot": {own.bot: estimate_json(own.alone, "change") for own in (each, *each.others) if own},
        }
        for each in study.differences
    ]
    return {
        "seed": first.plan.seed,
        **run_json(study, comparison_findings(study)),
        "differences": differences,
        "panel": [
            {"bot": bot, "versions": [version_json(each, False) for each in own]}
            for bot, own in zip(study.bots[1:], study.panel[1:], strict=True)
        ],
        "versions": [version_json(own, study.is_sure, *rest) for own, *rest in zip(*study.panel, strict=True)],
    }


def run_json(study: Study, findings: Iterable[str]) -> dict[str, Json]:
    thresholds = [
        {
            "threshold": verdict.threshold.text,
            "outcome": verdict.outcome,
            "breaches": [
                {"version": at, "statistic": statistic.name, **estimate_json(estimate)}
                for at, statistic, estimate in verdict.breaches
            ],
        }
        for verdict in study.verdicts
    ]
    summary, standings = [*study.warnings(), *study.summary(findings), *study.openings()], study.experiment.standings
    return {
        "seconds": study.experiment.run.seconds,
        "interrupted": study.experiment.stopped is not None,
        "opening": study.opening,
        "summary": summary,
        "competence": competence_json(study.competence),
        "thresholds": thresholds,
        "tournament": [_entrant(each) for each in standings.entrants] if standings else [],
    }


def _entrant(entrant: Entrant) -> Json:
    results = list(map(pairing_json, entrant.pairings))
    return {"bot": str(entrant.bot), "competent": entrant.competent, "results": results}


def version_json(results: Results, is_sure: bool, *others: Results) -> dict[str, Json]:
    plan, tally, named = results.plan, results.tally, results.statistics

    def mean(name: str) -> float | None:
        return estimate_json(results[name])["value"]

    return {
        "game": plan.version.label,
        "players": len(results.seats),
        "engine": plan.version.simulator.engine,
        "seed": plan.seed,
        "games": tally.games,
        "unfinished": tally.unfinished,
        "errors": tally.errors,
        "blind_moves": tally.blind_moves,
        "blind_games": tally.blind_games,
        "sample": tally.reviewed,
        "max_decisions": plan.limit,
        "mean_decisions": mean("decisions"),
        "seats": [
            {"seat": seat, **estimate_json(results[f"seat.{seat}"], "win_share"), "mean_score": mean(f"score.{seat}")}
            for seat in results.seats
        ],
        "bots": [
            {"bot": bot, **estimate_json(results[f"bot.{bot}"], "win_share"), "seats": results.seats_held(bot)}
            for bot in plan.bot_names
        ],
        "first_unfinished": list(tally.first_unfinished),
        "first_errors": [{"game": each.number, "message": str(each.error)} for each in tally.first_failures],
        "never_offered": [
            topic._asdict() for at, topic in enumerate(results.topics) if tally.reviewed and not tally["taken", at].y
        ],
        "matchups": matchups_json(matchups_in(results, *others), is_sure),
        "statistics": {name: _statistic(statistic) for name, statistic in named.items()},
        "histograms": {name: _histogram(histogram) for name, histogram in tally.histograms.items()},
    }


def _statistic(statistic: Statistic) -> Json:
    estimate = statistic.estimate()
    return estimate_json(possible(estimate) if estimate and isinstance(statistic, Effect) else estimate)


def _histogram(histogram: Histogram) -> Json:
    shift = histogram.shift
    return {
        "lowest": histogram.lowest,
        "highest": histogram.highest,
        "start": histogram.lowest >> shift << shift,
        "width": 1 << shift,
        "counts": [
            histogram.counts.get(at, 0) for at in range(histogram.lowest >> shift, (histogram.highest >> shift) + 1)
        ],
    }
