"""Bots know only what their player has observed.

Each test of two distributions is seeded, and fails at a level that a fair bot passes for 999 seeds in 1,000.
"""

from collections import Counter
from itertools import product
from random import Random
from statistics import fmean

import pytest
from rulewright.bots.legacy.determinization import Sampler
from scipy.stats import chi2_contingency, chisquare

import rulewright
from rulewright import bots
from rulewright.bots.registry import parse_bot
from rulewright.graph.traits import hides_steps
from rulewright.runtime.simulator import simulator
from support import game_of, played

LEVEL = 0.001

TRICKS = """
    game "Tricks" for 3 players
    kind Suit: red, black
    kind Card: every (suit: Suit, rank: 1..6)
    state deck: set of Card = Card seen by nobody
    state trick: list of Card max 3
    each Player has
        hand: set of Card seen by self
        passed: Card? seen by self
        tricks: count
    rank p by p.tricks
    phase main:
        repeat 4:
            for p in Player: p.hand += draw(deck)
        for me in Player:
            ask me:
                secret action pass(card in me.hand):
                    me.hand -= card
                    me.passed = card
        for p in Player: p.next.hand += p.passed
        let taker = p1
        while taker.hand:
            let order = starting(taker)
            for me in order:
                ask me:
                    action play(card in me.hand):
                        require not trick or card.suit == trick[1].suit or all(c.suit != trick[1].suit for c in me.hand)
                        me.hand -= card
                        trick += card
            taker = order[leader(i for i in 1..3 if trick[i].suit == trick[1].suit by trick[i].rank)]
            taker.tricks += 1
            trick = []
"""


def observations(game, steps, player):
    """All that a player has been shown, by the public interface and the match's events."""
    match, seen = game.start(chance="manual"), []
    for step in steps:
        match.play(step)
        events = [event.text if event.seen_by(int(player[1])) else event.kind for event in match.entries[-1].events]
        seen.append((events, match.asked, match.view(player), match.asked == player and match.moves()))
    return seen


def exchanged(steps, one, other):
    words = {one: other, other: one}
    return [" ".join(words.get(word, word) for word in step.split()) for step in steps]


def sample(game, steps, count, describe):
    """The first world of each of many runs: it is the one with least time to forget the truth."""
    native = simulator(game.graph)
    state = native.replay(steps)
    found = (Sampler(native).worlds(state, 1, Random(repr((steps, seed))))[0] for seed in range(count))
    return Counter(describe(native.fields(world)) for world in found)


def choices(game, steps, bot, count):
    native = simulator(game.graph)
    state = native.replay(steps)
    players = [parse_bot(bot).python_agent(native) for _ in range(count)]
    return Counter(each.rank_moves(state, Random(repr((steps, seed))))[0].move for seed, each in enumerate(players))


def alike(one, other):
    return chi2_contingency([[each[key] for key in one | other] for each in (one, other)]).pvalue > LEVEL


def assert_fair(game, histories, bot, count, monkeypatch):
    """The bot chooses alike in both histories, and the test has the power to catch one that peeks."""
    assert observations(game, histories[0], asked := played(game, *histories[0]).asked) == observations(
        game, histories[1], asked
    )
    assert alike(*(choices(game, steps, bot, count) for steps in histories))
    monkeypatch.setattr(Sampler, "worlds", lambda self, state, *_: [state])
    assert not alike(*(choices(game, steps, bot, count) for steps in histories))


DEAL = "red_3 black_3 red_6 black_6 red_1 black_1 black_2 black_4 red_2 red_4 red_5 black_5"


def test_card_play_does_not_depend_on_the_others_hands(monkeypatch):
    steps = [
        *DEAL.split(),
        "pass red_3",
        "pass black_4",
        "pass black_5",
        "play black_2",
        "play black_3",
        "play black_1",
    ]
    assert_fair(game_of(TRICKS), [steps, exchanged(steps, "red_2", "black_6")], "mcts:40", 30, monkeypatch)


@pytest.mark.parametrize("bot", ["greedy", "mcts:40"])
def test_a_bid_does_not_depend_on_the_others_secret_bid(bot, monkeypatch):
    game = rulewright.load("goofspiel", options={"cards": 5})
    histories = [["2", "bid 3", "bid 2", "1", "bid 2", "bid 3", "5", f"bid {card}"] for card in (1, 4)]
    assert_fair(game, histories, bot, 40, monkeypatch)


@pytest.mark.parametrize("left", [44, 12])
def test_worlds_of_hearts_agree_with_the_player_and_forget_the_truth(left):
    game = rulewright.load("hearts")
    native = simulator(game.graph)
    record = next(steps for seed in range(9) if len(steps := native.record(seed).steps) == 117)  # Cards are passed.
    state = native.after(native.start(), record[:-left])
    seat, player = state.asked, f"p{state.asked + 1}"

    def holders(world):
        hands = enumerate(native.fields(world)["Player.hand"])
        return {(holder, card) for holder, hand in hands if holder != seat for card in hand}

    def observed(world):
        return observations(game, map(native.codebook.text, native.steps(world)), player)

    # Neighbouring worlds are much alike, so only some are taken.
    runs = [Sampler(native).worlds(state, 150, Random(seed))[::10] for seed in range(2)]
    assert observed(runs[0][0]) == observed(runs[1][-1]) == observed(state)

    def likeness(pairs):
        return fmean(len(holders(one) & holders(other)) / len(holders(state)) for one, other in pairs)

    to_truth = likeness((world, state) for run in runs for world in run)
    to_each_other = likeness(product(*runs))
    assert to_truth < to_each_other + 0.12 < 0.75


def test_worlds_carried_from_turn_to_turn_agree_with_the_player():
    game = game_of(TRICKS)
    native = simulator(game.graph)
    for seed in range(3):
        state, sampler, others = native.start(), Sampler(native), 0
        for step in native.record(seed).steps:
            if state.asked == seed:
                [world] = sampler.worlds(state, 1, Random(step))
                real, sampled = (list(map(native.codebook.text, native.steps(each))) for each in (state, world))
                assert observations(game, sampled, f"p{seed + 1}") == observations(game, real, f"p{seed + 1}")
                others += sampled != real
            state = native.after(state, [step])
        assert others >= 4


def test_worlds_are_as_likely_as_chance_makes_them():
    rules = """
        state first: count seen by nobody
        state second: count seen by nobody
        phase main:
            first = random({1: 1, 2: 2, 3: 5})
            second = random(1..first + 1)
            say "{first + second > 3}"
            ask p1:
                action guess(n: 1..2)
    """
    found = sample(game_of(rules), ["3", "4"], 400, lambda fields: (fields["first"], fields["second"]))
    odds = {(2, 2): 2 / 3, (2, 3): 2 / 3, (3, 1): 5 / 4, (3, 2): 5 / 4, (3, 3): 5 / 4, (3, 4): 5 / 4}
    assert found.keys() == odds.keys()
    expected = [400 * each / sum(odds.values()) for each in odds.values()]
    assert chisquare([found[key] for key in odds], expected).pvalue > LEVEL


def test_a_public_total_does_not_give_away_its_parts():
    rules = """
        state dice[1..3]: count seen by nobody
        phase main:
            for i in 1..3: dice[i] = random(1..12)
            say "{dice[1] + dice[2] + dice[3]}"
            ask p1:
                action guess(n: 1..2)
    """
    assert alike(
        *(sample(game_of(rules), steps.split(), 30, lambda f: f["dice"][0] > 3) for steps in ("1 1 7", "7 1 1"))
    )


@pytest.mark.parametrize(
    ("clue", "possible"),
    [
        ("", {1, 2, 3, 4}),
        ('say "{secret_card > 2}" to p1', {3, 4}),
        ('say "{secret_card > 2}" to p2', {1, 2, 3, 4}),
        ("shown = secret_card % 2", {1, 3}),
        ("pile = 1..secret_card", {3}),
        ("peeking = {p1}; let pause = random({1}); peeking = {}", {3}),
        ("peeking = {p2}; let pause = random({1}); peeking = {}", {1, 2, 3, 4}),
        ("limit = min(secret_card, 3)", {3, 4}),
    ],
)
def test_each_way_of_learning_is_heeded_and_no_more(clue, possible):
    lines = clue.replace("; ", "\n            ")
    rules = f"""
        state peeking: set of Player
        state secret_card: count seen by peeking
        state shown: count
        state pile: set of 1..4 seen by nobody
        state limit: count = 2 seen by nobody
        phase main:
            secret_card = random(1..4)
            {lines}
            ask p1:
                action guess(n in 1..limit)
    """
    steps = ["3", "1"] if "pause" in clue else ["3"]
    assert sample(game_of(rules), steps, 30, lambda fields: fields["secret_card"]).keys() == possible


def test_the_line_of_the_rules_that_asks_gives_nothing_away():
    rules = """
        state spy: bool seen by p2
        phase vote:
            ask p2:
                action vote(yes: bool)
        phase sham:
            ask p2:
                action vote(yes: bool)
        phase main:
            ask p2:
                secret action side(traitor: bool): spy = traitor
            if spy: sham()
            else: vote()
            ask p1:
                action accuse(yes: bool)
    """
    assert sample(game_of(rules), ["side true", "vote true"], 20, lambda f: f["spy"]).keys() == {False, True}


def test_a_deck_that_is_only_drawn_from_needs_no_sampling():
    rules = """
        state deck: set of 1..40 = 1..40 seen by nobody
        each Player has points: count
        rank p by p.points
        phase main:
            for me in Player:
                let top = draw(deck)
                ask me:
                    action keep: me.points += top
                    action swap: me.points = draw(deck)
    """
    assert not hides_steps(game_of(rules).graph)
    for top, best in (("2", "swap"), ("39", "keep")):
        assert bots.choose(played(game_of(rules), top), "mcts:300", 1) == best


def test_nobody_in_the_search_answers_a_secret_move_as_if_it_were_open():
    """Hiding wins three times in four, but would always lose to a seeker who saw where."""
    rules = """
        state spot: count seen by p1
        phase main:
            ask p1:
                action settle: win nobody
                secret action hide(at: 1..4): spot = at
            ask p2:
                action seek(at: 1..4): win p2 if at == spot else p1
    """
    native = simulator((game := game_of(rules)).graph)
    assert "settle" not in map(native.codebook.text, choices(game, [], "mcts:300", 10))


def test_a_seen_by_that_fails_is_an_error_in_the_rules():
    rules = """
        state order: list of Player
        state card: count seen by order[1]
        phase main:
            ask p2:
                secret action hide(n: 1..2): card = n
            ask p1:
                action guess(n: 1..2)
    """
    with pytest.raises(rulewright.PlayError, match="order"):
        bots.choose(played(game_of(rules), "hide 1"), "greedy")


def test_a_code_is_not_known_before_the_clues_fix_it():
    """Few codes fit, and they differ in several pegs: hard for a chain that starts from the truth."""
    rules = """
        state pegs[1..4]: 1..6 seen by nobody
        phase main:
            for i in 1..4: pegs[i] = random(1..6)
            repeat:
                ask p1:
                    action guess(a: 1..6, b: 1..6, c: 1..6, d: 1..6):
                        let row = [a, b, c, d]
                        let code = [pegs[i] for i in 1..4]
                        say "{count(i for i in 1..4 if row[i] == code[i])} black of {count(bag(row) & bag(code))}"
    """
    steps = ["3", "6", "1", "4", "guess 1 1 2 2", "guess 1 3 4 4"]
    found = sample(game_of(rules), steps, 16, lambda fields: fields["pegs"])
    assert len(found) >= 6
    assert found[3, 6, 1, 4] <= 4
