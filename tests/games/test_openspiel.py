"""The classic games in lockstep with OpenSpiel: the same player to act, legal moves, chance and results."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass

import pytest

import rulewright

pyspiel = pytest.importorskip("pyspiel")


@dataclass(frozen=True)
class Mapping:
    """How one of OpenSpiel's games reads in our words."""

    # Our move for an action, given OpenSpiel's state, the action's number and its name.
    move: Callable[..., str]
    games: int
    # Whether OpenSpiel's returns are our scores. Otherwise they only tell who won.
    returns_are_scores: bool = False
    # How many steps at the end, each with no choice, OpenSpiel takes by itself.
    implied_steps: int = 0


def square(column, row):
    """The name of a cell, counting from 0 at the bottom left."""
    return f"{'abcdefghijk'[column]}{row + 1}"


def breakthrough(state, action, name):
    # OpenSpiel's first player starts at the top.
    origin, to = (f"{name[at]}{9 - int(name[at + 1])}" for at in (0, 2))
    return f"move {origin} {to}"


def mancala(state, action, name):
    # Pits are numbered as seeds go round, from the second player's store.
    return f"sow {square(action, 0) if action < 7 else square(14 - action, 1)}"


def oware(state, action, name):
    return f"sow {square(action, 0) if state.current_player() == 0 else square(5 - action, 1)}"


def kuhn_poker(state, action, name):
    # OpenSpiel has one "pass" for check and fold, and one "bet" for bet and call.
    if state.is_chance_node():
        return ["jack", "queen", "king"][action]
    facing_a_bet = 1 in state.history()[2:]
    return (["fold", "call"] if facing_a_bet else ["check", "bet"])[action]


def leduc_poker(state, action, name):
    if state.is_chance_node():
        return f"{['jack', 'queen', 'king'][action // 2]}_{['hearts', 'spades'][action % 2]}"
    return name.lower()


def goofspiel(state, action, name):
    return str(action + 1) if state.is_chance_node() else f"bid {action + 1}"


def liars_dice(state, action, name):
    if state.is_chance_node():
        return str(action + 1)
    return "liar" if name == "Liar" else f"bid {name.replace('-', ' ')}"


def hearts(state, action, name):
    history = state.history()
    if not history:
        return ["hold", "left", "across", "right"][action]
    card = f"{['clubs', 'diamonds', 'hearts', 'spades'][action % 4]}_{action // 4 + 2}"
    if state.is_chance_node():
        return card
    passing = history[0] != 0 and len(history) < 1 + 52 + 12
    return f"{'pass' if passing else 'play'} {card}"


MORRIS_COLUMNS = ["adg", "bdf", "cde", "abcefg", "cde", "bdf", "adg"]
MORRIS_POINTS = [f"{column}{7 - line}" for line, columns in enumerate(MORRIS_COLUMNS) for column in columns]


def nine_mens_morris(state, action, name):
    # OpenSpiel has one action for a point, whether a man is placed on it or removed from it.
    points = [MORRIS_POINTS[int(word)] for word in name.split() if word.isdigit()]
    verb = "move" if len(points) == 2 else "remove" if "capture" in str(state).lower() else "place"
    return " ".join([verb, *points])


MAPPINGS = {
    "tic_tac_toe": Mapping(lambda state, action, name: f"mark {square(action % 3, 2 - action // 3)}", games=40),
    "connect_four": Mapping(lambda state, action, name: f"drop {action + 1}", games=20),
    "breakthrough": Mapping(breakthrough, games=6),
    "othello": Mapping(lambda state, action, name: name if name == "pass" else f"place {name}", games=10),
    # OpenSpiel numbers the rows from the top.
    "hex": Mapping(lambda state, action, name: f"place {square(action % 11, 10 - action // 11)}", games=3),
    # OpenSpiel calls a draw after 1,000 moves, where ours plays on. These games are far shorter.
    "pig": Mapping(lambda state, action, name: name.removeprefix("Roll "), games=6),
    "mancala": Mapping(mancala, games=20),
    "kuhn_poker": Mapping(kuhn_poker, games=40, returns_are_scores=True),
    "leduc_poker": Mapping(leduc_poker, games=100, returns_are_scores=True),
    # OpenSpiel joins the bids into one simultaneous move, which its turn-based wrapper splits as we do. It deals the
    # last prize and plays the last two cards without asking.
    "goofspiel": Mapping(goofspiel, games=20, implied_steps=3),
    "liars_dice": Mapping(liars_dice, games=100),
    "hearts": Mapping(hearts, games=12, returns_are_scores=True),
    # Ours also ends after 300 turns with no capture, a limit that these games stay within.
    "oware": Mapping(oware, games=15),
    "nine_mens_morris": Mapping(nine_mens_morris, games=6),
}


def start_both(name):
    return rulewright.load(name).start(chance="manual"), pyspiel.load_game_as_turn_based(name).new_initial_state()


def agreed_moves(mapping, match, state):
    """Our move for each of OpenSpiel's actions, once both are seen to offer the same."""
    player = state.current_player()
    moves = {
        action: mapping.move(state, action, state.action_to_string(player, action)) for action in state.legal_actions()
    }
    assert match.asked == ("chance" if state.is_chance_node() else f"p{player + 1}"), state
    assert sorted(match.moves()) == sorted(moves.values()), state
    if state.is_chance_node():
        ours = {move: float(chance) for move, chance in match.chances().items()}
        assert ours == pytest.approx({moves[action]: chance for action, chance in state.chance_outcomes()})
    return moves


def assert_same_result(mapping, match, state):
    for _ in range(mapping.implied_steps):
        [only] = match.moves()
        match.play(only)
    assert match.over, state
    returns = {f"p{seat}": value for seat, value in enumerate(state.returns(), 1)}
    if mapping.returns_are_scores:
        assert match.scores == returns, state
    else:
        assert match.places == {seat: 1 if value >= 0 else 2 for seat, value in returns.items()}, state


def play_in_lockstep(mapping, match, state, rng):
    while not state.is_terminal():
        moves = agreed_moves(mapping, match, state)
        action = rng.choice(list(moves))
        match.play(moves[action])
        state.apply_action(action)
    assert_same_result(mapping, match, state)


@pytest.mark.parametrize("name", MAPPINGS)
def test_random_games_agree(name):
    match, state = start_both(name)
    rng = random.Random(name)
    for _ in range(MAPPINGS[name].games):
        play_in_lockstep(MAPPINGS[name], match.copy(), state.clone(), rng)


@pytest.mark.parametrize(("name", "expected"), [("kuhn_poker", 12), ("leduc_poker", 936)])
def test_the_whole_tree_agrees_and_players_know_just_as_much(name, expected):
    mapping = MAPPINGS[name]
    pairs = set()

    def explore(match, state, decisions):
        if state.is_terminal():
            assert_same_result(mapping, match, state)
            return
        deciding = not state.is_chance_node()
        if deciding:
            pairs.add((state.information_state_string(), (json.dumps(match.view(match.asked)), decisions)))
        for action, move in agreed_moves(mapping, match, state).items():
            match.play(move)
            explore(match, state.child(action), (*decisions, move) if deciding else decisions)
            match.undo()

    explore(*start_both(name), ())
    theirs, ours = zip(*pairs, strict=True)
    assert len(pairs) == len(set(theirs)) == len(set(ours)) == expected
