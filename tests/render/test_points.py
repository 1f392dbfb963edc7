"""The log, the end screen and `simulate` put points down to the same sources."""

import pytest

import rulewright
from lab.helpers import report
from rulewright.render.view.events import event_log
from rulewright.render.view.verdict import verdict_of
from support import game_of, play_at_random, played

FARM = """\
game "Farm" for 2 players
kind Card:
    | name | worth | copies |
    | hut  | 1     | 2      |
    | mill | 5     | 1      |
each Player has
    points: count = 1
    coins: count = 7
    cards: set of Card
    plan: bool seen by self
rule wealth(p: Player) = p.coins // 3 + 2 * count(p.cards)
rule estate(p: Player) = sum(card.worth for card in p.cards)
effect harvest:
    for p in Player: p.points += 4
phase main:
    for me in Player:
        ask me:
            action work:
                me.points += 2
                me.cards = Card
    harvest()
rank p by {score}
"""


@pytest.mark.parametrize("engine", ["native", "interpreter"])
@pytest.mark.parametrize(
    ("score", "heading", "at_the_end", "in_reports"),
    [
        ("p.points", "points", {"harvest": 4, "work": 2, "start": 1}, {"harvest": 4, "main.work": 2, "(start)": 1}),
        (
            "9 - p.points",
            "score",
            {"start": 8, "work": -2, "harvest": -4},
            {"(start)": 8, "main.work": -2, "harvest": -4},
        ),
        ("count(p.cards)", "cards", {"work": 3}, {"main.work": 3}),
        (
            "p.points + wealth(p) - 1",
            "score",
            {"points": 7, "cards": 6, "coins": 2, "start": -1},
            {"points": 7, "cards": 6, "coins": 2, "(start)": -1},
        ),
        ("p.points - estate(p) // 2", "score", {"points": 7, "estate": -3}, {"points": 7, "estate": -3}),
        ("estate(p) - 1", "score", {"mill": 5, "hut": 2, "start": -1}, {"mill": 5, "hut": 2, "(start)": -1}),
        (
            "p.coins + (3 if p.coins > 6 else 0)",
            "score",
            {"coins": 7, "coins bonus": 3},
            {"coins": 7, "coins_bonus": 3},
        ),
        ("estate(p)", "estate", {"mill": 5, "hut": 2}, {"mill": 5, "hut": 2}),
    ],
)
def test_the_end_screen_and_reports_agree(tmp_path, engine, score, heading, at_the_end, in_reports):
    (path := tmp_path / "farm.rules").write_text(FARM.replace("{score}", score))
    verdict = verdict_of(played(rulewright.load(path), "work", "work"), "p1")
    assert verdict.keys == (heading,)
    assert [each.sources for each in verdict.standings] == [tuple(at_the_end.items())] * 2
    statistics = report("simulate", path, "--games", 4, "--bots", "random", "--engine", engine)["statistics"]
    points = {name[7:]: each["value"] for name, each in statistics.items() if name.startswith("points.")}
    assert points == in_reports


def test_the_log_names_the_source_of_points_in_a_game_with_secrets():
    first, last = event_log(played(game_of(FARM.replace("{score}", "p.points")), "work", "work"), "p1")[1:]
    assert (first.summary, first.later) == ("p1 gains hut \u00d72 and mill, and 2 points (now 3).", ())
    assert [(each.phase, each.summary) for each in last.later] == [("harvest", "p1 and p2 each gain 4 points (now 7).")]


def test_an_edit_has_its_own_line():
    match = played(game_of(FARM.replace("{score}", "p.points")), "work")
    match.edit("p1.points += 10")
    match.play("work")
    assert verdict_of(match, "p1").standings[0].sources == (("edit", 10), ("harvest", 4), ("work", 2), ("start", 1))


def test_a_source_that_would_give_a_secret_away_is_not_named():
    game = game_of("""
        each Player has points: count
        rank p by p.points
        phase main:
            ask p1:
                secret action hoard: p1.points += 1
                secret action bribe: p1.points += 1
    """)
    told = [(event_log(match := played(game, move), "p2"), verdict_of(match, "p2")) for move in ("hoard", "bribe")]
    assert told[0] == told[1]
    assert verdict_of(played(game, "bribe"), "all").standings[0].sources == (("bribe", 1),)


@pytest.mark.parametrize(
    ("name", "heading", "sources"),
    [
        ("tickets", "points", {"claim", "tickets and longest trail"}),
        ("banquet", "points", {"dishes", "cakes"}),
        ("mancala", "seeds", {"start", "sow"}),
    ],
)
def test_bundled_games_name_their_sources(name, heading, sources):
    verdict = verdict_of(play_at_random(rulewright.load(name).start(seed=1), 3000, seed=1), "p1")
    assert (verdict.keys[0], set(dict(verdict.standings[0].sources))) == (heading, sources)
