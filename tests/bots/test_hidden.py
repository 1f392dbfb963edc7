"""Bots know only what their player has observed.

Each test of two distributions is seeded, and fails at a level that a fair bot passes for 999 seeds in 1,000.
"""

from collections import Counter
from itertools import product
from statistics import fmean
from textwrap import dedent

import pytest
from scipy.stats import chisquare

import rulewright
from bots.eyes import Eyes
from lab.helpers import call, report
from native.stepping import Stepper
from rulewright import bots
from rulewright.bots import arena, seats
from rulewright.bots.referee import Referee
from rulewright.bots.registry import parse_bot
from rulewright.graph.traits import hides_steps
from rulewright.runtime.simulator import simulator
from support import BUNDLED, EXAMPLES, game_of, played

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


class Seat:
    """A seat's belief, as the referee makes it."""

    def __init__(self, game, seat, codes=()):
        self.game, self.kernels = game, game.kernels
        self.kernels.clear()
        agents = [None] * game.simulator.graph.players
        agents[seat] = parse_bot("greedy").agent(game.simulator, self.kernels)
        self.referee = self.kernels.new(Referee, self.kernels.model, agents, 0)
        self.belief = self.referee._beliefs[seat]
        for code in codes:
            self.play(code)

    def play(self, code):
        self.referee.play(self.kernels.step(code))

    def worlds(self, count, seed):
        """The fields of some worlds."""
        assert self.belief.update(count, seed)
        return [self.game.fields(self.belief.sample().state) for _ in range(count)]

    def history(self, seed):
        """The steps that lead to a new world."""
        assert self.belief.update(self.belief._alive + 1, seed)
        return list(map(self.game.text, self.kernels.codes(self.belief._particles[self.belief._alive - 1].steps)))


def sample(game, steps, count, describe):
    """The first world of each of many beliefs: it is the one that has had least time to mix."""
    game = Stepper(simulator(game.graph))
    codes, asked = game.codes(steps), game.after(steps).asked
    return Counter(describe(Seat(game, asked, codes).worlds(1, seed)[0]) for seed in range(count))


def assert_drawn_by(found, odds):
    assert found.keys() == odds.keys()
    expected = [found.total() * each / sum(odds.values()) for each in odds.values()]
    assert chisquare([found[key] for key in odds], expected).pvalue > LEVEL


GAMES = {name: rulewright.load(name) for name in BUNDLED} | {
    path.stem: rulewright.load(path) for path in sorted(EXAMPLES.glob("*.rules"))
}


# In any other game, two histories that look the same are the same.
@pytest.mark.parametrize("name", [name for name, game in GAMES.items() if hides_steps(game.graph)])
def test_histories_that_look_the_same_give_the_same_move(name):
    game = GAMES[name]
    native, pairs, eyes = Stepper(simulator(game.graph)), 0, None
    for seed in range(12):
        codes, state, decisions = native.simulator.record(seed).steps[: 90 * (1 + seed)], native.after(), []
        for at, code in enumerate(codes):
            if state.asked >= 0 and len(native.moves(state)) > 1:
                decisions.append((at, state.asked))
            state.play(native.kernels.step(code))
        length, seat = decisions[-1 - 5 * seed % len(decisions)]
        real, other = list(map(native.text, codes[:length])), Seat(native, seat, codes[:length]).history(seed)
        if other != real:
            assert observations(game, other, f"p{seat + 1}") == observations(game, real, f"p{seat + 1}")
            matches = [played(game, *steps) for steps in (real, other)]
            assert len({bots.choose(match, "greedy", seed) for match in matches}) == 1
            eyes = eyes or Eyes(game)
            assert eyes.restart(*real).read() == eyes.restart(*other).read()  # All that `learned` has to go on.
            # The hint has every move's visits and mean, so any peek at all would show.
            assert len({tuple(seats.Seat("mcts:30").advise(match.history, seed)) for match in matches}) == 1
            if (pairs := pairs + 1) == 2:
                break
    assert pairs


@pytest.mark.parametrize("engine", ["native", "interpreter"])
def test_worlds_carried_from_turn_to_turn_agree_with_the_player(engine):
    game = game_of(TRICKS)
    native = Stepper(simulator(game.graph, engine))
    for seed in range(3 if engine == "native" else 1):
        seat, real, others = Seat(native, seed), [], 0
        for code in native.simulator.record(seed).steps:
            if seat.referee.state.asked == seed:
                sampled = seat.history(len(real))
                assert observations(game, sampled, f"p{seed + 1}") == observations(game, real, f"p{seed + 1}")
                others += sampled != real
                for world in (seat.belief.sample() for _ in range(4)):  # Its steps are what an error is told by.
                    assert native.fields(native.after(native.kernels.codes(world.steps))) == native.fields(world.state)
            seat.play(code)
            real.append(native.text(code))
        assert others >= 4


@pytest.mark.parametrize(("left", "different"), [(44, 36), (12, 4)])
def test_worlds_of_hearts_are_no_more_like_the_truth_than_like_each_other(left, different):
    native = Stepper(simulator(rulewright.load("hearts").graph))
    record = next(
        steps for seed in range(9) if len(steps := native.simulator.record(seed).steps) == 117
    )  # Cards are passed.
    state = native.after(record[:-left])
    asked, truth = state.asked, native.fields(state)

    def holders(fields):
        return {(at, card) for at, hand in enumerate(fields["Player.hand"]) if at != asked for card in hand}

    def likeness(ones, others):
        return fmean(len(one & other) / len(one) for one, other in product(ones, others))

    worlds = [holders(Seat(native, asked, record[:-left]).worlds(1, seed)[0]) for seed in range(40)]
    runs = worlds[:20], worlds[20:]
    assert likeness(runs[0], [holders(truth)]) < likeness(*runs) + 0.12 < 0.75
    # The worlds of one decision come from one chain, which must get about. One that stood still would give 1.
    chains = [list(map(holders, Seat(native, asked, record[:-left]).worlds(40, seed))) for seed in range(6)]
    assert all(len(set(map(frozenset, chain))) >= different for chain in chains)
    assert fmean(likeness(chain[:20], chain[20:]) for chain in chains) < likeness(*runs) + 0.2


def test_the_posterior_of_kuhn_poker():
    found = sample(rulewright.load("kuhn_poker"), ["queen", "king", "check", "bet"], 300, lambda f: f["Player.card"])
    assert_drawn_by(found, {(2, 1): 1, (2, 3): 1})


def test_the_posterior_of_leduc_poker():
    steps = ["jack_hearts", "king_spades", "raise", "call", "king_hearts"]
    found = sample(rulewright.load("leduc_poker"), steps, 400, lambda fields: fields["Player.card"][1])
    assert_drawn_by(found, dict.fromkeys((2, 3, 4, 6), 1))


MASTERMIND = """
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


def test_the_posterior_of_mastermind():
    """Few codes fit, and they differ in several pegs."""

    def answers(code):
        return [(sum(map(int.__eq__, row, code)), (Counter(row) & Counter(code)).total()) for row in guesses]

    guesses, secret = [(1, 1, 2, 2), (1, 3, 4, 4), (3, 5, 2, 6)], (3, 6, 1, 4)
    fitting = [code for code in product(range(1, 7), repeat=4) if answers(code) == answers(secret)]
    steps = [*map(str, secret), *("guess {} {} {} {}".format(*row) for row in guesses)]
    assert_drawn_by(sample(game_of(MASTERMIND), steps, 150, lambda f: f["pegs"]), dict.fromkeys(fitting, 1))


def test_a_card_that_is_drawn_in_the_open_tells_of_those_that_were_not():
    rules = """
        state deck: bag of 1..2 = {1: 2, 2: 4} seen by nobody
        state held: count seen by p2
        phase main:
            held = draw(deck)
            let shown = draw(deck)
            ask p1:
                action guess(n: 1..2)
    """
    assert_drawn_by(sample(game_of(rules), ["2", "1"], 600, lambda fields: fields["held"]), {1: 1, 2: 4})


HIGHER_OR_LOWER = """
    game "Higher or lower" for 1 player
    state number: 1..16384 seen by nobody
    state low: count = 1
    state size: count = 16384
    phase main:
        number = random(1..16384)
        while size > 4:
            size = size // 2
            if number >= low + size: low += size
        ask p1:
            action guess(n in low..low + 3): win p1 if n == number else nobody
"""


def test_one_draw_in_thousands_is_found_without_a_peek():
    native = simulator(game_of(HIGHER_OR_LOWER).graph)
    records = [arena.play(native, [parse_bot("greedy")], seed) for seed in range(300)]
    assert not any(record.blind_moves for record in records)
    assert_drawn_by(Counter(record.results[0].won for record in records), {0: 3, 1: 1})


CHECKSUM = """
    game "Checksum" for 1 player
    state digits[1..4]: 0..99 seen by nobody
    phase main:
        for i in 1..4: digits[i] = random(0..99)
        say "{digits[1] + 100 * (digits[2] + 100 * (digits[3] + 100 * digits[4]))}"
        ask p1:
            action guess(n: 0..99): win p1 if n == digits[1] else nobody
"""


def test_where_no_world_is_found_the_move_is_random_and_the_report_says_so(tmp_path):
    (path := tmp_path / "checksum.rules").write_text(dedent(CHECKSUM).lstrip())
    arguments = [path, "--bots", "greedy", "--games", 3, "--seed", 1]
    found = report("simulate", *arguments)
    assert (found["blind_moves"], found["blind_games"], found["seats"][0]["win_share"]) == (3, 3, 0)
    assert "made 3 moves in all at random" in " ".join(call("simulate", *arguments).output.split())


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
    assert_drawn_by(found, odds)


def test_a_public_total_does_not_give_away_its_parts():
    rules = """
        state dice[1..3]: count seen by nobody
        phase main:
            for i in 1..3: dice[i] = random(1..12)
            say "{dice[1] + dice[2] + dice[3]}"
            ask p1:
                action guess(n: 1..2)
    """
    found = sample(game_of(rules), ["1", "1", "7"], 300, lambda fields: fields["dice"][0])
    assert_drawn_by(found, {first: 8 - first for first in range(1, 8)})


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
    assert "settle" not in {bots.choose(played(game_of(rules)), "mcts:300", seed) for seed in range(10)}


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


@pytest.mark.parametrize("engine", ["native", "interpreter"])
def test_moves_that_an_ask_each_announces_are_known_from_then_on(engine):
    game = game_of("""
        game "Bids" for 4 players
        each Player has bid: count seen by self
        phase main:
            repeat 3:
                ask each me in reversed(Player):
                    action bid(n: 0..99): me.bid = n
                    secret action hide(n: 0..99): me.bid = n
    """)
    native = Stepper(simulator(game.graph, engine))
    moves = ["bid 17", "bid 85", "hide 1", "bid 3", "bid 40", "bid 41", "bid 42", "bid 43"]
    codes, seat = native.codes(moves), Seat(native, 0)
    for code in codes[:3]:
        seat.play(code)
    assert seat.history(0)[:2] != moves[:2]
    seat.play(codes[3])
    own, hidden, *told = map(set, zip(*(world["Player.bid"] for world in seat.worlds(20, 1)), strict=True))
    assert (own, told, len(hidden) > 1) == ({3}, [{85}, {17}], True)
    for code in codes[4:]:
        seat.play(code)
    assert {world["Player.bid"] for world in seat.worlds(2, 2)} == {(43, 42, 41, 40)}


def test_an_edit_tells_what_it_says_and_no_other_secret():
    rules = """
        state card: count seen by nobody
        state lucky: count seen by nobody
        phase main:
            card = random(1..4)
            ask p1:
                action name(n: 1..4): win p1 if n == card else p2
                action wish(n: 1..4): win p1 if n == lucky else p2
    """
    game, advice = game_of(rules), {}
    for card, lucky in product("14", "03"):
        (match := played(game, card)).edit(f"lucky = {lucky}")
        advice[card, lucky] = seats.Seat("mcts:100").advise(match.history, 1)
    assert advice["1", "0"] == advice["4", "0"]
    assert advice["1", "3"][0].move == "wish 3"
