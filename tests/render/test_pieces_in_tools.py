"""Pieces as people meet them: on the table, in the log, in typed moves, in reports and on paper."""

import re

import numpy as np
import pytest

from rulewright import render
from rulewright.check.lints.leaks import certain_leaks
from rulewright.graph.types import kind_of
from rulewright.publish.print.inventory import stocks
from rulewright.render.drawing.markup import to_html
from rulewright.render.drawing.table import TableDrawing
from rulewright.render.look.components import components_of
from rulewright.repl.entry import Mistyped, Reader
from rulewright.runtime.compiled import NativeSimulator
from rulewright.runtime.interpreted import InterpreterSimulator
from support import game_of, played

ZOO = """
    game "Zoo" for 2 players
    kind Card:
        | name    | cost | health |
        | ox      | 2    | 4      |
        | ox_cart | 3    | 1      |
    kind Beast: up to 3 of each card in Card
    kind Stray: up to 1 of each card in Card
    board Pen: grid 2 by 2
    each Pen has beast: Beast?
    each Beast has
        wounds: count
        plan: 0..3 seen by p1
    each Player has
        hand: set of Card = Card
        herd: set of Beast
    phase main:
        repeat 6:
            ask p1:
                action buy(card in p1.hand):
                    require count(Beast) < 3
                    p1.herd += make(Beast, card)
                action hurt(at: Beast):
                    at.wounds += 1
                    say "{at} is hurt"
                action sell(at: Beast): destroy(at)
                action pen(at: Beast): a1.beast = at
                action find(card: Card):
                    require not Stray
                    let stray = make(Stray, card)
                action pass
    measure oldest = first(Beast)
"""


@pytest.fixture(scope="module")
def zoo():
    return game_of(ZOO)


def drawn(match, viewer="p1"):
    scene = render.scene(match, viewer)
    drawing = TableDrawing(components_of(match.game), scene)
    parts = [*drawing.middle(), *(part for player in scene.players for part in drawing.mat(player))]
    return "".join(map(to_html, parts))


def test_the_table_has_the_pieces_that_exist_with_a_number_only_where_two_do(zoo):
    match = played(zoo, "buy ox", "buy ox_cart", "buy ox", "hurt ox_2")
    (table,) = (each for each in render.scene(match, "p2").tables if each.kind == "Beast")
    assert table.columns == ("cost", "health", "wounds", "plan")
    assert [(row.token.label, *(value.text for value in row.values)) for row in table.rows] == [
        ("ox_1", "2", "4", "0", "?"),
        ("ox_2", "2", "4", "1", "?"),
        ("ox_cart", "3", "1", "0", "?"),
    ]


def test_the_log_calls_a_piece_by_its_card_and_has_no_bookkeeping(zoo):
    match = played(zoo, "buy ox", "hurt ox_1", "buy ox", "hurt ox_1", "sell ox_1", "find ox")
    assert [(each.text, each.summary, *each.said) for each in render.event_log(match, "p2")[1:]] == [
        ("p1 buys ox.", "p1\u2019s herd gains ox."),
        ("p1 hurts ox.", "Ox gains 1 wound (now 1).", "ox is hurt"),
        ("p1 buys ox.", "p1\u2019s herd gains ox 2."),
        ("p1 hurts ox 1.", "Ox 1 gains 1 wound (now 2).", "ox 1 is hurt"),
        ("p1 sells ox 1.", "p1\u2019s herd loses ox 1."),
        ("p1 finds ox.", "Ox enters play."),
    ]


def test_a_piece_is_drawn_as_its_card_with_its_fields_wherever_it_is(zoo):
    html = drawn(played(zoo, "buy ox_cart", "hurt ox_cart", "pen ox_cart", "find ox"))
    assert len(re.findall(r'<dl class="state"><div><dt>wounds</dt>', html)) == 2
    assert "Stray:ox_1" in html and "Beast:ox_2" not in html


def test_a_piece_can_be_chosen_wherever_it_is_drawn(zoo):
    (at,) = next(each for each in render.scene(played(zoo, "buy ox"), "p1").offers if each.action == "hurt").parameters
    assert at.anywhere and at.from_boards and not at.zones


def test_a_typed_move_takes_a_cards_name(zoo):
    def read(match, text):
        return Reader(render.PlayerView(zoo, match.position, "p1")).read(text)[1]

    assert read(played(zoo, "buy ox", "buy ox_cart"), "hurt OX") == ["ox_1"]
    with pytest.raises(Mistyped, match="`ox` could be ox 1 or ox 2"):
        read(played(zoo, "buy ox", "buy ox"), "hurt ox")


def test_reports_count_a_piece_as_its_card(zoo):
    native, reference = NativeSimulator(zoo.graph), InterpreterSimulator(zoo.graph)
    topics = native.codebook.topics
    assert [topic.member for topic in topics if topic.action == "hurt"] == [None, "ox", "ox_cart"]
    assert kind_of(zoo.graph.measures[0].result).name == "Card"
    for seed in range(8):
        steps = native.record(seed).steps
        ours, theirs = native.review(steps), reference.review(steps)
        assert np.array_equal(ours.taken, theirs.taken) and np.array_equal(ours.offered, theirs.offered)


def test_print_leaves_pieces_out(zoo):
    assert [stock.name for stock in stocks(components_of(zoo))] == ["Card"]


TRAPS = """
    kind Card: pit, net, blank
    kind Trap: up to 2 of each card in Card
    each Trap has real: Card? seen by p1
    state traps: set of Trap seen by p1
    phase main:
        ask p1:
            secret action lay(card: Card):
                let trap = make(Trap, {card})
                trap.real = card
                traps += trap
"""


@pytest.mark.parametrize(("card", "leaks"), [("card", 1), ("blank", 0)])
def test_a_hidden_piece_of_a_secret_card_is_a_leak(card, leaks):
    found = list(certain_leaks(game_of(TRAPS.format(card=card)).graph))
    assert [problem.span.text for problem in found] == ["make(Trap, card)"] * leaks
