"""Two matches that differ only in what is hidden from a viewer must look the same to that viewer."""

from itertools import product

import pytest

from rulewright import render
from rulewright.render.view.player_view import Hidden
from support import game_of, played, replayed_under

SPIES = """
kind Card:
    | name  | worth |
    | ace   | 3     |
    | king  | 2     |
    | queen | 1     |
    | jack  | 0     |
    | ten   | 0     |
board Room: grid 2 by 1
state deck: set of Card = Card seen by nobody
each Room has trap: bool seen by p2
each Player has
    card: Card? seen by self
    hideout: Room? seen by self
    coins: count
rank p by p.card.worth
phase main:
    for p in Player: p.card = draw(deck)
    ask p2:
        secret action hide(at: Room):
            p2.hideout = at
            at.trap = true
            say "you are in {at}" to p2
    if p2.hideout == a1: left()
    else: right()
phase left: guessing(p2.card)
phase right: guessing(p2.card)
phase guessing(theirs: Card):
    ask p1:
        action wait
        action buy: require p1.coins > 0 else "you have no coins"
        action mine: require p1.card == ten else "you hold {p1.card}"
        action tell: require p1.coins > 0 else "p2 holds {p2.card}"
        action local: require p1.coins > 0 else "p2 holds {theirs}"
        action which:
            require p2.card != king else "a king"
            require p1.coins > 0 else "no king"
        action size: require count(deck) > 9 else "only {count(deck)} are left"
        action name(card in {p2.card}): require p1.coins > 0
"""


@pytest.fixture(scope="module")
def worlds():
    game = game_of(SPIES)
    return [played(game, "ace", card, f"hide {room}") for card, room in product(["king", "jack"], ["a1", "b1"])]


def everything(match, viewer):
    sight = render.PlayerView(match.game, match.position, viewer)
    moves = ["buy", "mine", "tell", "local", "which", "size", "name ten", "name king", "nonsense"]
    return (
        render.scene(match, viewer),
        render.event_log(match, viewer),
        [sight.why_not(move) for move in moves],
        render.preview(match, "wait"),
    )


@pytest.mark.parametrize("viewer", ["p1", None])
def test_nothing_hidden_shows(worlds, viewer):
    first, *others = (everything(match, viewer) for match in worlds)
    assert others == [first] * 3


@pytest.mark.parametrize("viewer", ["p2", render.ALL])
def test_those_who_may_know_do(worlds, viewer):
    assert len({render.scene(match, viewer) for match in worlds}) == 4
    assert render.event_log(worlds[0], viewer)[-1].said == ("you are in a1",)


def test_a_reason_that_tells_no_secret_is_the_rules_own(worlds):
    sight = render.PlayerView(worlds[0].game, worlds[0].position, "p1")
    reasons = [sight.why_not(move) for move in ("buy", "mine", "size", "wait")]
    assert reasons == ["you have no coins", "you hold ace", "only 3 are left", None]


@pytest.mark.parametrize(
    ("before", "value", "reason"),
    [
        ("let x = 1; if p2.card == 2: x = 2", "x", None),
        ("let x = 1; for n in 1..p2.card: x = n", "x", None),
        ("let x = 1; ask p2:;     secret action pick(n: 2..2): x = n", "x", None),
        ("let x = 1; let who = p2; x = who.card; who = p1", "x", None),
        ('let x = p2.card; say "{x}" to p2', "x", None),
        ('let x = p2.card; if p1.card == 2: say "{x}" to p1', "x", None),
        ('say "{p2.card}" to p1; p2.card = random(2..2)', "p2.card", "a rule forbids it now (line 9)"),
        ('let x = p2.card; say "{x}" to p1', "x", "it is 2"),
        ('say "{p2.card}"', "p2.card", "it is 2"),
        ("let x = 1; if p1.card == 1: x = 2", "x", "it is 2"),
        ("let x = 1; if p2.card == 1: win p2; x = 2", "x", "it is 2"),
    ],
)
def test_a_reason_holds_only_what_the_player_sees_or_was_told(before, value, reason):
    lines = ["p2.card = random(2..2)", *before.split("; "), "ask p1:", "    action wait"]
    lines.append(f'    action pry: require false else "it is {{{value}}}"')
    match = game_of("each Player has card: 1..2 = 1 seen by self\nphase main:\n    " + "\n    ".join(lines)).start()
    if match.asked == "p2":
        match.play("pick 2")
    sight = render.PlayerView(match.game, match.position, "p1")
    assert sight.why_not("pry") == (reason or "it is not one of your legal moves")


def test_an_expression_reads_only_what_the_viewer_sees(worlds):
    sight = render.PlayerView(worlds[0].game, worlds[0].position, "p1")
    assert (sight.value("p1.card"), sight.value("count(deck)")) == ("ace", "3")
    for prying in ("p2.card", "king in deck", "count(deck - king)", "score(p2)", "a1.trap"):
        with pytest.raises(Hidden):
            sight.value(prying)


def test_a_replay_under_other_rules_tells_no_secret(worlds):
    changed = game_of(SPIES, "after main.hide: p2.card = ten\nbefore main.hide: require at != b1")
    told = [replayed_under(match, changed, "p1") for match in worlds]
    assert {each.difference for each in told} == {None}
    assert told[1].stop == "The replay stops before step 3 (p2 secret): it can no longer be played"
    assert "`hide b1` is no longer legal" in replayed_under(worlds[0], changed, "p2").difference
