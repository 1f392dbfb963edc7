"""Randomised trials, named guides, and the streams of chance that pair two versions."""

from collections import Counter

import pytest

from native.stepping import Stepper
from rulewright import RulesError, bots
from rulewright.bots.arena import play
from rulewright.bots.registry import parse_bot
from rulewright.bots.trials import BANNED, EVENTS, FORCED, TAKEN
from rulewright.lab.subjects import Catalogue
from rulewright.runtime.simulator import simulator
from support import game_of

SHOP = """
    kind Card: every (n: 1..4)
    each Player has
        cards: bag of Card
        luck: count
    rank p by sum(c.n for c in p.cards)
    guide low p by -sum(c.n for c in p.cards) then p.luck
    phase main:
        repeat 3:
            for me in Player:
                me.luck += random(1..6)
                ask me:
                    action take(card: Card): me.cards += card
        repeat 40:
            ask p1:
                action wait
"""


@pytest.mark.parametrize("engine", ["native", "interpreter"])
@pytest.mark.parametrize("bot", ["random", "greedy", "mcts:5"])
def test_a_forced_move_is_made_at_once_and_a_banned_one_never(engine, bot):
    game = simulator(game_of(SHOP.replace("repeat 40", "repeat 1")).graph, engine)
    catalogue, arms = Catalogue(game.codebook), Counter()
    design, topics = catalogue.design(dict.fromkeys(catalogue.route_of, 1), 100)
    for seed in range(15):
        record = play(game, [parse_bot(bot)] * 2, seed, design=design)
        moves = [text for text in map(game.codebook.text, record.steps) if text.startswith("take")]
        log = [(*divmod(entry // EVENTS, 2), entry % EVENTS) for entry in record.trials if entry % EVENTS != TAKEN]
        assert len(log) == 8  # Each seat is offered each card; neither action is ever a choice.
        for topic, seat, status in log:
            arms[status] += 1
            if status == FORCED:
                assert moves[seat] == f"take {topics[topic].member}"
            elif status == BANNED:
                assert f"take {topics[topic].member}" not in moves[seat::2]
    assert arms[FORCED] + arms[BANNED] == 30 and min(arms[FORCED], arms[BANNED]) > 5


@pytest.mark.parametrize(("bot", "move"), [("greedy", "4"), ("greedy@low", "1"), ("mcts:2000@low", "1")])
def test_a_bot_judges_by_the_guide_that_it_names(bot, move):
    assert bots.choose(game_of(SHOP).start(1), bot) == f"take card_{move}"


def test_a_changed_guide_is_not_taken_from_the_cache():
    changed = game_of(SHOP.replace("by -sum", "by 2 * sum"))
    assert [bots.choose(game.start(1), "greedy@low") for game in (game_of(SHOP), changed)] == [
        "take card_1",
        "take card_4",
    ]


@pytest.mark.parametrize(
    ("bot", "says"),
    [("greedy@lo", "did you mean `low`"), ("random@low", "takes no guide"), ("mcts:5@", "name a guide")],
)
def test_a_wrong_guide_is_explained(bot, says):
    with pytest.raises(RulesError, match=says):
        bots.choose(game_of(SHOP).start(1), bot)


def test_an_added_draw_leaves_the_other_draws_as_they_were():
    def luck(*variants):
        game = Stepper(simulator(game_of(SHOP, *variants).graph))
        return game.fields(game.after(play(game.simulator, [parse_bot("greedy")] * 2, 3).steps))["Player.luck"]

    assert luck() == luck("state die: 0..6\neffect roll: die = random(1..6)\nafter main.take: roll()")
