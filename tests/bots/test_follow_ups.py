"""`greedy` finishes what it has begun, without peeking, and without taking what comes anyway for a move's doing."""

import pytest

import rulewright
from rulewright import bots
from rulewright.bots.arena import play
from rulewright.bots.registry import parse_bot
from rulewright.runtime.simulator import simulator
from support import game_of, played

SCORED = """
    state owed: bool
    each Player has points: int = 5
    rank p by p.points
    phase laying(me: Player):
        ask me:
            action lay(at: 1..3): me.points += 10 if at == 2 else -10
            action discard
"""
ROUNDS = "    phase main:\n        repeat 3:\n            for me in Player: turn(me)\n"
TURNS = {
    "within the action": """
        ask me:
            action buy:
                me.points -= 1
                laying(me)
            action wait""",
    "after chance, and two deep": """
        ask me:
            action buy:
                me.points -= 1
                let die = random(1..6)
                ask me:
                    action take(n: 1..2): laying(me)
            action wait""",
    "before a break": """
        repeat:
            ask me:
                action buy:
                    me.points -= 1
                    laying(me)
                    break
                action think: me.points -= 1
                action wait: break""",
    "under a later if": """
        let bought = false
        ask me:
            action buy:
                me.points -= 1
                bought = true
            action wait
        if bought: laying(me)""",
    "by a result": """
        let bought = offer(me)
        if bought: laying(me)
    phase offer(me: Player) -> bool:
        ask me:
            action buy:
                me.points -= 1
                return true
            action wait: return false""",
    "forced, in another phase": """
        offer(me)
        ask me:
            action collect:
                require owed
                me.points += 10
                owed = false
            action shrug: require not owed
    phase offer(me: Player):
        ask me:
            action buy:
                me.points -= 1
                owed = true
            action wait""",
}


def game_with(turn):
    return game_of(f"{SCORED}{ROUNDS}    phase turn(me: Player):{turn}\n")


@pytest.mark.parametrize("name", TURNS)
def test_it_pays_for_what_the_next_step_brings(name):
    games = simulator(game_with(TURNS[name]).graph, "native" if "chance" in name else "interpreter")
    assert [each.score for each in play(games, [parse_bot("greedy")] * 2, 1).results] == [32, 32]


def test_stopping_gets_no_credit_for_what_comes_after_the_loop():
    game = game_with("""
        repeat 3:
            ask me:
                action work: me.points += 1
                action done: break
        ask me:
            action harvest: me.points += 10""")
    games = simulator(game.graph, "interpreter")
    assert [each.score for each in play(games, [parse_bot("greedy")] * 2, 1).results] == [44, 44]


def test_a_follow_up_is_not_chosen_with_the_hidden_cards_face_up():
    game = game_of("""
        each Player has
            card: 1..50 = 1 seen by self
            points: int
        rank p by p.points
        phase main:
            p2.card = random(1..50)
            ask p1:
                action gamble:
                    ask p1:
                        action guess(n: 1..50): p1.points += 9 if n == p2.card else -9
                action wait: p1.points += 1
    """)
    assert {bots.choose(played(game, "7"), "greedy", seed) for seed in range(20)} == {"wait"}


@pytest.mark.parametrize("engine", ["native", "interpreter"])
def test_an_error_in_a_follow_up_comes_with_the_steps_to_it(engine):
    game = game_with("""
        ask me:
            action buy:
                let die = random(1..6)
                ask me:
                    action split(n: 0..1): me.points = die // n
            action wait: me.points += 99""")
    error = play(simulator(game.graph, engine), [parse_bot("greedy")] * 2, 1).error
    assert error.problem.code == "division-by-zero" and error.moves[::2] == ["buy", "split 0"]
    with pytest.raises(rulewright.PlayError):
        played(game, *error.moves)
