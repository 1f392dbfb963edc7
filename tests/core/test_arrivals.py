"""How members come to players, as the graph tells it and as both executors find it."""

import pytest

from native.stepping import Stepper
from rulewright.graph.arrivals import Way, arrivals_of
from rulewright.runtime.simulator import simulator
from support import game_of

PARTS = """
    kind Card: every (cost: 1..4)
    state deck: bag of Card = bag(Card) * 9
    state row[1..2]: Card?
    state shelf: list of Card = [card_1, card_2]
    state top: Card = card_3
    each Card has owner: Player?
    each Player has
        hand: bag of Card
        table: bag of Card
        points: int
    effect gain(p: Player, slot: 1..2):
        let card = row[slot]
        p.table += card
    effect lift(slot: 1..2) -> Card:
        let card = row[slot]
        row[slot] = none
        return card
    effect next_card(p: Player) -> Card:
        let card = draw(deck)
        say "{p} draws"
        return card
    phase main:
        row[1] = card_4
        for p in Player: p.hand = {card_1: 2, card_2: 2}
        repeat 2:
            for me in Player: turn(me)
    phase turn(me: Player):
        {}
"""
ASK = "ask me:\n            action go{}\n            action pass"
STEPS = [
    (ASK.format("(card in deck): me.table += card"), Way.TAKEN, {1, 2, 3, 4}),
    (ASK.format("(slot: 1..2): gain(me, slot)"), Way.TAKEN, {4}),
    (ASK.format("(slot: 1..2): me.table += lift(slot)"), Way.TAKEN, {4}),
    ("let rival = me.next\n        rival.hand += next_card(rival)", Way.DEALT, {1, 2, 3, 4}),
    (ASK.format("(at: 1..3): me.table += shelf[at]"), Way.TAKEN, {1, 2}),
    (ASK.format("(card: Card): card.owner = me"), Way.TAKEN, {1, 2, 3, 4}),
    (ASK.format(": me.table += top"), Way.TAKEN, {3}),
    (ASK.format("(cards in picks(shelf & {card_1}, 1)): me.table += cards").replace("shelf", "deck"), Way.TAKEN, {1}),
    (ASK.format("(slot: 1..2): me.points += row[slot].cost"), Way.CHOSEN, {4}),
    (ASK.format("(card in me.hand): me.table += card"), Way.PLAYED, {1, 2}),
    (
        ASK.format("(card: Card):\n                pay card from me.hand\n                me.table += card"),
        Way.PLAYED,
        {1, 2},
    ),
    (ASK.format("(card in me.hand): me.table += card") + "\n        me.hand = me.next.hand", Way.DRAFTED, {1, 2}),
    (ASK.format("(card in me.hand): me.hand -= card"), Way.NAMED, {1, 2}),
    ("me.next.hand += draw(deck)", Way.DEALT, {1, 2, 3, 4}),
    ("let card = draw(deck)\n        if card.cost > 1: me.next.hand += card", Way.DEALT, {1, 2, 3, 4}),
]


@pytest.mark.parametrize(("step", "way", "cards"), STEPS)
def test_a_card_is_followed_to_the_player(step, way, cards):
    graph = game_of(PARTS.replace("{}", step)).graph
    [arrival] = arrivals_of(graph)
    assert (arrival.way, arrival.in_set_up) == (way, False)
    for engine in ("native", "interpreter"):
        game = Stepper(simulator(graph, engine))
        state, first = game.after([]), len(game.simulator.codebook.sites)
        brought = [state.brings(each) for each in state.moves()]
        assert {each.seat for each in brought} == {int(way is Way.DEALT)}
        assert {number - first + 1 for each in brought for number in each.numbers[1:]} == cards


def test_a_choice_is_followed_to_the_caller():
    step = "me.table += choose(me)\n    phase choose(me: Player) -> Card:\n        " + ASK.format("(slot: 1..2):")
    step = step.replace("action pass", "    let card = lift(slot)\n                return card")
    assert [each.way for each in arrivals_of(game_of(PARTS.replace("{}", step)).graph)] == [Way.TAKEN]


@pytest.mark.parametrize(("place", "ways"), [("row[1]", [Way.CHOSEN]), ("top", [Way.CHOSEN, Way.TURNED_UP])])
def test_a_draw_that_stocks_a_market_comes_to_nobody(place, ways):
    step = f"{place} = draw(deck)\n        " + ASK.format("(slot: 1..2): me.points += row[slot].cost")
    rules = "\n".join(line for line in PARTS.splitlines() if "hand" not in line and "table" not in line)
    assert [each.way for each in arrivals_of(game_of(rules.replace("{}", step)).graph)] == ways


def test_only_what_comes_once_before_the_turns_is_set_up():
    choice = "for me in Player:\n            ask me:\n                action {}(card: Card): me.table += card\n        "
    rules = PARTS.replace("{}", ASK.format("")).replace("repeat 2:", choice.format("early") + "repeat 2:")
    rules = rules.replace("turn(me)\n", f"turn(me)\n        {choice.format('late')}\n")
    assert {each.action.name: each.in_set_up for each in arrivals_of(game_of(rules).graph)} == {
        "early": True,
        "late": False,
    }
