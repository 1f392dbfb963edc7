"""The statistics, against the same games replayed through `Match` and counted one by one."""

from collections import defaultdict
from fractions import Fraction

import pytest

from lab.helpers import FAULTY, PRIZES, plan_of, results_of, version_of
from rulewright.lab.batches import Batch, play_batch
from rulewright.lab.tally import Tally


def observe(plan, number):
    """Each statistic's name, with something for its numerator and its denominator."""
    match, halves, moves = plan.version.game.start(chance="manual"), [], {}
    for text in map(plan.version.simulator.codebook.text, plan.record(number).steps):
        if match.asked != "chance":
            halves.append(match.places)
            moves[match.asked] = text
        match.play(text)
    scores, winners, bots = match.scores, match.winners, list(map(str, plan.lineup(number)))
    shares = {seat: Fraction(seat in winners, len(winners)) for seat in scores}
    leaders = [seat for seat, place in halves[len(halves) // 2].items() if place == 1]
    best, second, *_ = sorted(scores.values(), reverse=True)
    yield from (("decisions", len(halves), 1), ("margin", best - second, 1), ("draws", 0, 1))
    yield from (("shared_wins", len(winners) > 1, 1), ("measure.total", sum(scores.values()), 1))
    if len(leaders) == 1:
        yield "halftime", shares[leaders[0]], 1
    for bot in set(bots):
        yield f"bot.{bot}", sum(share for share, own in zip(shares.values(), bots, strict=True) if own == bot), 1
    for action, member in (("gamble", ""), ("take", ""), ("take", "gold")):
        name = f"turn.{action}" + f".Prize.{member}" * bool(member)
        takers = [seat for seat, move in moves.items() if move.startswith(action) and move.endswith(member)]
        yield from ((f"offered.{name}", len(scores), 1), (f"taken.{name}", len(takers), 1))
        yield f"take_rate.{name}", len(takers), len(scores)
        yield f"takers_win.{name}", sum(shares[seat] for seat in takers), len(takers)
    for (seat, score), bot in zip(scores.items(), bots, strict=True):
        prize, won = match.value(f"{seat}.prize"), shares[seat]
        yield from ((f"seat.{seat}", shares[seat], 1), (f"bot_score.{bot}", score, 1))
        yield from ((f"measure.chosen.{each or 'none'}", prize == each, 1) for each in (None, "gold", "relic"))
        for name, value, known in (
            ("score", score, 1),
            ("measure.rich", score > 4, 1),
            ("measure.worth", score - 2, bool(prize)),
        ):
            yield from ((name, value * known, known), (f"{name}.{seat}", value * known, known))
            yield f"{name}.winners", value * known * won, known * won
        for source, points in (
            ("(start)", 2),
            ("turn.take", (score - 2) * bool(prize)),
            ("turn.gamble", (score - 2) * (not prize)),
        ):
            yield from ((f"points.{source}", points, 1), (f"winners_points.{source}", points * won, won))


@pytest.mark.parametrize(
    ("players", "engine", "bots", "games"),
    [(3, "native", "random", 120), (3, "interpreter", "greedy,random,random", 60), (30, "interpreter", "random", 15)],
)
def test_every_statistic_is_what_the_games_show(players, engine, bots, games):
    results = results_of(version_of(PRIZES, players, engine), games, bots=bots)
    above, below = defaultdict(int), defaultdict(int)
    for number in range(1, games + 1):
        for name, x, y in observe(results.plan, number):
            above[name] += x
            below[name] += y
    expected = {name: float(Fraction(above[name], below[name])) if below[name] else None for name in above}
    assert {name: results[name] and results[name].value for name in expected} == expected


def test_intervals_hold_the_values_worked_out_by_hand():
    # A random turn adds 0 or 2 with a chance of 1/12 each, and 1 or 3 with 5/12 each.
    results = results_of(version_of(PRIZES), 200_000, sample=500)
    truths = {"seat.p1": 1 / 2, "shared_wins": 52 / 144, "score": 2 + 22 / 12, "take_rate.turn.gamble": 1 / 3}
    for name, truth in truths.items():
        assert not results.statistics[name].estimate(0.001).excludes(truth), name
    assert results["seat.p1"].high - results["seat.p1"].low < 0.004
    assert results.tally.reviewed == 500


def test_a_game_with_no_rank_scores_its_winners_one():
    results = results_of(version_of(FAULTY), 400)
    assert results["score.p1"].value == results["seat.p1"].value == pytest.approx(1 - results["draws"].value)
    assert results["score.p2"].value == 0
    assert results["halftime"] is None


@pytest.mark.parametrize(("game", "bots"), [(PRIZES, "random"), (PRIZES, "greedy,random"), (FAULTY, "random")])
def test_a_tally_does_not_depend_on_the_batches(game, bots):
    plan = plan_of(version_of(game), 90, bots=bots, sample=40)

    def tally(*cuts):
        batches = (Batch(0, range(start, stop)) for start, stop in zip((1, *cuts), (*cuts, 91), strict=True))
        return sum((play_batch([plan], batch).tally for batch in batches), Tally())

    assert tally() == tally(2, 3, 40, 41, 42, 77)
    assert tally().games == 90


def test_neighbouring_seeds_share_no_games():
    first, second = (set(plan_of(version_of(PRIZES), 1, seed=seed).seeds(range(1, 10_001)).tolist()) for seed in (1, 2))
    assert len(first | second) == 20_000
