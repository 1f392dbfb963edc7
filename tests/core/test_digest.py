"""The digest of what affects play: what it passes over leaves the generated code alone, and all else changes it."""

import pickle

import pytest

from rulewright.bots.learning import training
from rulewright.graph.digest import play_digest
from rulewright.native import cache, jit
from rulewright.native.codes import Codebook
from rulewright.native.executable import generate
from rulewright.native.layout import Layout
from rulewright.runtime.simulator import simulator
from support import game_of

RICH = "rule rich(p: Player) = p.coins > 3\n"
POOR = "rule poor(p: Player) = count(c for c in p.hand if c.cost * 2 > p.coins)\n"
SOLVENT = 'always p1.coins < 99 else "too rich"\n'
GAME = f"""game "Shop" for 2 players
option spare: 1..3 = 1
kind Card:
    | name | cost | year | text      | flavour | plan: shape |
    | hut  | 1    | 1900 | "A home"  | "Warm"  | "XX"        |
    | keep | 3    | 1200 | "Big one" | "Cold"  | "XX/X."     |
state deck: pile of Card max 9 = [hut, keep, hut] seen by nobody
state sizes: count
each Player has
    coins: count = 4
    hand: bag of Card seen by self
{RICH}{POOR}{SOLVENT}always all(count(p.hand) < 9 for p in Player)
effect Card.bought
Card hut: bought: sizes += 1
phase main:
    for me in Player:
        me.hand += draw(deck)
        ask me:
            action buy(card in me.hand):
                require rich(me) or poor(me) > 0 else "not for you"
                pay card.cost from me.coins
                sizes += count(card.plan) // (me.coins - 1)
                say "It is {{card.text}}" to me
                say "Sold"
            action wait
rank p by p.coins
"""
IDLE = {
    "a card's text that is said": ('"A home" ', '"Zero rent"'),
    "a text that is not read": ('"Warm"', '"Hot"'),
    "a number that is not read": ("1900", "1950"),
    "an option that is not read": ("1..3 = 1", "1..3 = 2"),
    "the title": ("Shop", "Store"),
    "comments": ("phase main:", "# One\n\n## Two\nphase main:  # Three"),
    "a member's text": ("Card hut:", "## Cosy.\nCard hut:"),
    "the words of a say": ("It is", "You have"),
    "a reason": ("not for you", "sorry"),
    "spacing": ("c.cost * 2", "c.cost*2"),
    "spacing in a payment": ("from me.coins", "from me . coins"),
    "looks and the box": ("phase main:", 'show rich\nshow Card in "red"\nbox Card\nphase main:'),
    "a scenario": ("phase main:", 'scenario "S":\n    expect rich(p1)\nphase main:'),
    "the order of rules": (RICH + POOR, POOR + RICH),
    "the order of declarations": (RICH + POOR + SOLVENT, "", SOLVENT + POOR + RICH),
}
TELLING = {
    "a cost": ("| 3    |", "| 2    |"),
    "two texts made one": ('"Big one"', '"A home"'),
    "a text that is a name": ('"Big one"', '"hut"'),
    "two says made alike": ('"Sold"', '"It is "'),
    "a shape": ('"XX"  ', '"XXXX"'),
    "the order of a pile": ("[hut, keep, hut]", "[keep, hut, hut]"),
    "who sees": ("seen by self", "seen by nobody"),
    "an always": ("< 99", "< 98"),
    "a rule": ("> 3", "> 2"),
    "a guide": ("rank p", "guide p by 2 * p.coins\nrank p"),
    "teams": ("rank p", "team p by true\nrank p"),
    "an action's name": ("action wait", "action rest"),
    "a secret move": ("action wait", "secret action wait"),
}


def edited(old, new, added=""):
    assert old in GAME
    return game_of(GAME.replace(old, new) + added).graph


@pytest.fixture(scope="module")
def graph():
    return game_of(GAME).graph


def code(graph):
    return generate(Layout(Codebook(graph)), jit.host()).text


@pytest.mark.parametrize("name", IDLE)
def test_an_edit_that_cannot_affect_play_keeps_the_key_and_the_code(graph, name):
    other = edited(*IDLE[name])
    assert play_digest(other) == play_digest(graph) and cache.key_of(other) == cache.key_of(graph)
    assert name == "the order of declarations" or code(other) == code(graph)  # That one tests in another order.


@pytest.mark.parametrize("name", TELLING)
def test_any_other_edit_changes_it(graph, name):
    assert play_digest(edited(*TELLING[name])) != play_digest(graph)


def test_a_measure_is_compiled_but_is_no_part_of_play(graph):
    other = edited("rank p", "measure total = sizes\nrank p")
    assert play_digest(other) == play_digest(graph) and cache.key_of(other) != cache.key_of(graph)


def test_rewording_gives_the_weights_that_training_afresh_would():
    text = GAME.replace("// (me.coins - 1)", "")
    graphs = (game_of(each).graph for each in (text, text.replace("It is", "See").replace("A home", "Zero")))
    one, other = (pickle.dumps(training.train(simulator(each), 0.05)) for each in graphs)
    assert one == other


def test_an_error_in_kept_code_names_the_place_as_it_now_stands(graph):
    lines = []
    for each in (graph, edited("phase main:", "\n\nphase main:")):
        said = []
        games = simulator(each, notify=said.append)
        lines.append(next(error for seed in range(99) if (error := games.record(seed).error)).problem.line)
    assert not said and lines[1] == lines[0] + 2
