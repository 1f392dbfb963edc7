"""Each library's own tests, on every game."""

import os

import pytest

import rulewright
from rulewright.adapters import openspiel_game, pettingzoo_env
from rulewright.session.recipe import read_recipe
from support import BUNDLED, EXAMPLES, LARGER, VARIANTS, game_of

pyspiel = pytest.importorskip("pyspiel")
zoo = pytest.importorskip("pettingzoo.test")

pytestmark = pytest.mark.filterwarnings("ignore:We recommend agents", "ignore:.*all zeros")

STEPS = int(os.environ.get("RULEWRIGHT_TEST_STEPS", 70))
"""Where games are cut short: past the longest deal. Raise it to play every game to its end."""

WRITTEN = {
    "solo": """
        game "Solo" for 1 player
        state total: int
        rank p by total
        phase main:
            repeat 3:
                let roll = random(-2..3)
                ask p1:
                    action keep: total += roll
                    action skip
        """,
    "solo_unranked": """
        game "Solo" for 1 player
        phase main:
            ask p1:
                action guess(n: 1..2):
                    let answer = random(1..2)
                    if n == answer: win p1
        """,
    "endless": """
        phase main:
            repeat:
                ask p1:
                    action wait
        """,
    "every_type": """
        kind Gem:
            | name | label |
            | ruby | "red" |
            | jade | "a b" |
        state flag: bool?
        state debt: int? = -5
        state order: list of Gem? max 3 = [none, jade]
        state numbers: list of int max 4 = [0, -7] seen by p1
        state far: set of 1..3 = {2}
        state grid[1..2]: bag of Gem = {ruby: 2} seen by p2
        each Player has piles[Gem]: set of Gem seen by self
        phase main:
            for me in Player:
                ask me:
                    action choose(g: Gem?, b: bool, part in picks(grid[1], 0..count(numbers))):
                        flag = b
                        order += g if count(order) < 3 else none
                        order = order[1..2]
                        me.piles[jade] += g
        """,
}


def cases():
    for name in [*BUNDLED, EXAMPLES / "tour.rules"]:
        marks = [pytest.mark.slow] * (name in VARIANTS)
        yield pytest.param(name, None, None, id=str(getattr(name, "stem", name)), marks=marks)
        fewest, most = read_recipe(name)[1].player_range
        if most > fewest and name not in LARGER:
            yield pytest.param(name, most, "score", id=f"{getattr(name, 'stem', name)}-most")
    yield from (pytest.param(name, None, None, id=name) for name in WRITTEN)


@pytest.mark.parametrize(("name", "players", "reward"), list(cases()))
def test_both_libraries_accept_the_game(name, players, reward):
    game = game_of(WRITTEN[name]) if name in WRITTEN else rulewright.load(name, players=players)
    settings = {"reward": reward, "max_steps": STEPS}
    zoo.api_test(pettingzoo_env(game, **settings), num_cycles=STEPS)
    zoo.seed_test(lambda: pettingzoo_env(game, **settings), num_cycles=10)
    pyspiel.random_sim_test(openspiel_game(game, **settings), num_sims=1, serialize=True, verbose=False)
