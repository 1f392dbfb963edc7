"""Bots play for their side, as the graph has it, in whichever world they are looking at."""

import pytest

from rulewright import bots
from rulewright.bots.arena import play
from rulewright.bots.registry import parse_bot
from rulewright.bots.sides import Sides
from rulewright.runtime.model import Result
from rulewright.runtime.simulator import simulator
from support import game_of, played

BOTS = ["greedy", "mcts:200", "learned", "learned:30"]

# p1 can only give points away, and the teams are drawn by lot.
GIFT = """
    game "Gift" for 4 players
    state ally: Player? seen by {viewers}
    each Player has points: int
    team p by p == p1 or p == ally
    rank p by p.points
    phase main:
        ally = random({{p2, p3, p4}})
        ask p1:
            action give(other in {{p2, p3, p4}}): other.points += 5
"""


@pytest.mark.parametrize("engine", ["native", "interpreter"])
@pytest.mark.parametrize("bot", BOTS)
def test_a_team_that_is_drawn_by_lot_is_played_for(bot, engine):
    game = simulator(game_of(GIFT.format(viewers="p1")).graph, engine)
    games = [list(map(game.codebook.text, play(game, [parse_bot(bot)] * 4, seed).steps)) for seed in range(6)]
    assert all(move == f"give {ally}" for ally, move in games) and len({ally for ally, _ in games}) > 1


@pytest.mark.parametrize("bot", BOTS)
def test_a_secret_team_is_not_given_away(bot):
    game = game_of(GIFT.format(viewers="nobody"))
    for seed in range(5):
        assert len({bots.choose(played(game, ally), bot, seed) for ally in ("p2", "p3", "p4")}) == 1


@pytest.mark.parametrize("bot", ["greedy", "mcts:2000"])
def test_partners_are_known_from_a_win_that_random_games_seldom_reach(bot):
    game = game_of("""
        game "Seldom" for 4 players
        each Player has right: count
        guide p by p.right
        phase main:
            ask p1:
                action pass(to: Player): to.right += 10 if to != p1 else 1
            for me in Player:
                ask me:
                    action name(n: 1..9): me.right += 1 if n == 3 else 0
            if p1.right + p3.right >= 11: win {p1, p3}
            if p2.right + p4.right >= 11: win {p2, p4}
    """)
    assert {bots.choose(game.start(1), bot, seed) for seed in range(4)} == {"pass p3"}


@pytest.mark.parametrize(
    ("keys", "winners", "shares"),
    [
        ([0, 1, 2], {1}, [0, 1, 0]),
        ([0, 1, 2], {0, 2}, [1 / 2, 0, 1 / 2]),
        ([0, 1, 2], set(), [1 / 3] * 3),
        ([7, -1, 7], {2}, [1, 0, 1]),
        ([7, -1, 7], {0, 1, 2}, [1 / 2] * 3),
        ([0, 0, 0], {0, 1, 2}, [1] * 3),
        ([0, 0, 0], set(), [0] * 3),
    ],
)
def test_the_sides_that_win_share_one_win(keys, winners, shares):
    results = [Result(1, seat in winners, 0) for seat in range(3)]
    sides = Sides(keys, True, False, True)
    assert [sides.shares(results)[side] for side in sides.side] == shares
