"""How `auto` chooses its bot."""

import pytest

import rulewright
from lab.helpers import PRIZES, call, report
from rulewright.bots.registry import BotSpec
from rulewright.lab import budget
from rulewright.lab.budget import GREEDY, RANDOM
from rulewright.lab.tournament import Entrant, Pairing, Standings, tournament
from rulewright.runtime.simulator import simulator
from rulewright.runtime.work import SECOND

# A short search cannot even try each of so many moves.
MANY_PICKS = """
game "Picks" for 1..2 players
each Player has points: int
rank p by p.points
phase main:
    repeat 20:
        for player in Player:
            ask player:
                action take(n: 1..40): player.points += n
"""


def costs_of(game, **settings):
    return [budget.Cost(simulator(rulewright.load(game, **settings).graph))]


def test_a_search_wins_where_looking_ahead_pays():
    standings = tournament(costs_of("connect_four"), 0.005)
    assert [each.bot.name for each in standings.entrants] == ["mcts", "greedy", "random"]
    assert [bot.name for bot in standings.panel()] == ["mcts", "greedy"]
    assert standings.entrants[0].seconds <= 0.005
    assert standings == tournament(costs_of("connect_four"), 0.005)


@pytest.mark.parametrize("players", [1, 2])
def test_greedy_wins_where_a_search_is_too_thin(tmp_path, players):
    (path := tmp_path / "picks.rules").write_text(MANY_PICKS)
    standings = tournament(costs_of(path, players=players), 0.002)
    assert standings.winner == GREEDY
    assert [each.against(GREEDY).share for each in standings.entrants if each.bot.name == "mcts"] == [0]


def test_greedy_enters_whatever_it_costs():
    assert [each.bot for each in tournament(costs_of("connect_four"), 1e-9).entrants] == [GREEDY, RANDOM]


def test_a_tournament_keeps_to_its_time():
    (cost,) = costs = costs_of("pig")
    tournament(costs, 0.05, seconds=0)
    before = cost.simulator.work.spent
    assert tournament(costs, 0.05, seconds=0.1).entrants[0].pairings
    assert 0.05 < (cost.simulator.work.spent - before) / SECOND < 0.11


def test_unlike_bots_are_competent_and_of_different_families():
    def entrant(bot, wins):
        return Entrant(bot, 0, (Pairing(RANDOM, (1,) * wins + (0,) * (10 - wins)),))

    deep, shallow = BotSpec("mcts", 100), BotSpec("mcts", 10)
    assert Standings((entrant(deep, 10), entrant(shallow, 10), entrant(GREEDY, 6))).panel() == [deep]
    assert Standings((entrant(deep, 10), entrant(shallow, 10), entrant(GREEDY, 9))).panel() == [deep, GREEDY]


def test_the_report_says_what_won():
    data = report("compare", PRIZES, PRIZES, "--games", 2, "--seed", 1)
    winner = data["tournament"][0]["bot"]
    assert winner != "random" and [version["bots"][0]["bot"] for version in data["versions"]] == [winner] * 2
    assert report("simulate", PRIZES, "--games", 2)["tournament"] == []
    text = " ".join(call("simulate", PRIZES, "--bots", "auto", "--games", 4).stdout.split())
    assert f"The bot {winner} was chosen in a short tournament" in text
