import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulewright
from native.lockstep import Pair
from rulewright.bots.arena import play
from rulewright.bots.registry import parse_bot
from rulewright.check.lints.order import random_draws
from rulewright.diagnostics import Source
from rulewright.graph.schemas import state_schema, view_schema
from rulewright.graph.verify import verify
from rulewright.lsp.completion import completions
from rulewright.lsp.cursor import cursor_at
from rulewright.lsp.workspace import Workspace
from rulewright.publish.print.inventory import stocks
from rulewright.publish.rulebook.book import rulebook
from rulewright.publish.rulebook.markdown import to_markdown
from rulewright.render.look.components import components_of
from rulewright.render.view.scenes import scene
from rulewright.runtime.simulator import simulator
from rulewright.runtime.tensors import Encoder
from support import game_of, played, problems_of

CARDS = """
kind Card: a, b, c, d
state deck: pile of Card = [a, b]
state other: pile of Card = {c: 2, d: 1}
state row: list of Card? max 9 = [d, none, c]
state got: Card?
each Player has own: pile of Card = Card[self.index] seen by self
"""


def after(lines):
    game = game_of(f"{CARDS}phase main:\n    " + "\n    ".join(lines.split("; ")))
    assert verify(game.graph) == []
    Pair(game.graph).play(0)
    return game.start(chance="manual")


def layers(match, field="deck"):
    return " ".join("".join(card * copies for card, copies in each.items()) for each in match.state()[field])


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("deck.top += d", "d a b"),
        ("deck.bottom += d", "a b d"),
        ("deck.top += {d, c}", "cd a b"),
        ("deck.bottom += {d: 2, a: 1}", "a b add"),
        ("deck.top += row", "d c a b"),
        ("deck.bottom += row", "a b d c"),
        ("deck.top += got; deck.top += {}; deck.bottom += []", "a b"),
        ("other.top += a; deck.top += other", "a ccd a b"),
        ("other.top += a; deck.bottom += other", "a b a ccd"),
        ("deck.bottom += deck", "a b a b"),
        ("deck = deck", "a b"),
        ("deck = other; deck.top += b", "b ccd"),
        ("deck = [c, c, a]", "c c a"),
        ("deck = c", "c"),
        ("deck = {}", ""),
        ("deck.bottom += {a, c}; deck -= a", "b ac"),
        ("deck.bottom += {a, c}; deck -= [a, a]", "b c"),
        ("deck.bottom += {a, c}; deck[a] -= 2", "b c"),
        ("deck.top += b; shuffle(deck)", "abb"),
        ("let copy = deck; deck.top += copy", "ab a b"),
        ("deck.top += bag(deck)", "ab a b"),
        ("deck.top += p2.own", "b a b"),
    ],
)
def test_each_form_leaves_these_layers(lines, expected):
    assert layers(after(lines)) == expected


@pytest.mark.parametrize(
    ("draw", "outcomes", "left"),
    [
        ("draw(deck)", ["c", "d"], "cd a b bd"),
        ("draw(deck.top)", ["c", "d"], "cd a b bd"),
        ("draw(deck.bottom)", ["b", "d"], "ccd a b d"),
        ("random(deck)", ["a", "b", "c", "d"], "ccd a b bd"),
    ],
)
def test_a_draw_is_from_the_layer_at_its_end(draw, outcomes, left):
    match = after(f"deck.top += other; deck.bottom += {{b, d}}; got = {draw}")
    assert match.moves() == outcomes
    match.play(outcomes[0])
    assert layers(match) == left


def test_anywhere_else_it_is_a_bag():
    match = after("other = [b, a]")
    assert match.value("deck") == {"a": 1, "b": 1}
    assert match.value("[deck == other, a in deck, c in deck, not deck, deck <= Card]") == [1, 1, 0, 0, 1]
    assert match.value("[x for x in other] + (deck - a)") == ["a", "b", "b"]


def test_a_payment_takes_the_uppermost():
    game = game_of(f"""{CARDS}
phase main:
    deck.bottom += {{a, c}}
    ask each me in Player:
        action burn(card: Card):
            pay card from deck
""")
    Pair(game.graph).play(1)
    assert game.start().moves() == ["burn a", "burn b", "burn c"]
    assert layers(played(game, "burn a", "burn c")) == "b a"


def test_a_hidden_pile_shows_its_count_alone():
    match = after("p1.own.top += {c, d}")
    assert match.view("p1")["Player"]["p1"]["own"] == [{"c": 1, "d": 1}, {"a": 1}]
    assert match.view("p2")["Player"]["p1"]["own"] == {"hidden": True, "count": 3}
    jsonschema.validate(match.state(), state_schema(match.game.graph))
    jsonschema.validate(match.view("p2"), view_schema(match.game.graph))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(match.state() | {"deck": [{}]}, state_schema(match.game.graph))


@pytest.mark.parametrize(
    ("declared", "most"),
    [("Card", 256), ("1..300", 300), ("Card = {a: 400}", 400), ("Card max 5", 5)],
)
def test_the_room_of_a_pile(declared, most):
    assert game_of(f"kind Card: a, b\nstate deck: pile of {declared}").graph.fields[0].type.capacity == most


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("deck -= c", "cannot take {c: 1} from {a: 1, b: 1}"),
        ("deck = {}; got = draw(deck.bottom)", "`deck` is empty"),
        ("deck.top += {a: 255}", "257 items do not fit in a pile that takes at most 256"),
    ],
)
def test_errors_while_playing(lines, words):
    with pytest.raises(rulewright.PlayError) as raised:
        after(lines)
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("effect e: deck += a", "`deck.top += a` or `deck.bottom += a`"),
        ("effect e: deck += draw(other)", "`deck.top += draw(other)`"),
        ("effect e: deck[a] += 1", "say at which end"),
        ("effect e: deck.top = a", "`deck.top += x`"),
        ("effect e: deck.top -= a", "can only be drawn from or added to"),
        ("rule r = deck.top", "`let x = draw(deck.top)`"),
        ("effect e: got = random(deck.bottom)", "can only be drawn from or added to"),
        ("rule r = deck[1]", "`let x = draw(deck)`"),
        ("effect e: deck.top += p1", "a Card or a collection of them"),
        ("effect e(from: pile of Card): got = a", "write `bag of Card`"),
        ("state s: pile of Card?", "a pile never holds none"),
        ("state s: pile of count", "`pile of 0..99`"),
        ("state s: pile of Card max 2 = Card", "4 items do not fit in a pile"),
        ("effect e: shuffle(row)", "declare `row` as a `pile of Card`"),
        ("effect e: shuffle(deck, other)", "takes one pile"),
        ("effect e: deck = shuffle(deck)", "on a line of its own"),
        ("effect e: row.top += a", "declare `row` as a `pile of Card`"),
        ("effect e: row = [draw(other)] + row", "`row.top += draw(other)`"),
        ("rule r:\n    shuffle(deck)\n    return 1", "a rule cannot change the state"),
    ],
)
def test_a_mistake_is_told_with_what_to_write(text, words):
    (problem,) = problems_of(CARDS + text)
    assert words in str(problem)


def test_a_game_keeps_its_own_uses_of_the_words():
    game = game_of("""
        kind Side: top, bottom
        state pile: list of Side = [Side.top]
        each Player has top: count
        effect shuffle(n: int): p1.top += n
        phase main: shuffle(count(pile))
    """)
    assert game.start().value("p1.top") == 1


STEPS = [f"{verb} {card}" for verb in ("over", "under", "take") for card in "abc"] + ["mix", "lay", "pull", "dig"]


@pytest.fixture(scope="module")
def workshop():
    return game_of("""
        kind Card: a, b, c
        state deck: pile of Card
        phase main:
            repeat:
                ask p1:
                    action over(card: Card): deck.top += card
                    action under(card: Card): deck.bottom += card
                    action take(card in deck): deck -= card
                    action mix: shuffle(deck)
                    action lay: deck.bottom += Card
                    action pull:
                        if deck: let x = draw(deck)
                    action dig:
                        if deck: let x = draw(deck.bottom)
    """)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(steps=st.lists(st.sampled_from(STEPS), max_size=25))
def test_a_pile_behaves_as_a_list_of_lists(workshop, steps):
    match, model = workshop.start(chance="manual"), []
    for step in filter(lambda step: step in match.moves(), steps):
        match.play(step)
        match step.split():
            case "over", card:
                model.insert(0, [card])
            case "under", card:
                model.append([card])
            case "take", card:
                next(layer for layer in model if card in layer).remove(card)
            case ["mix"]:
                model = [sorted(card for layer in model for card in layer)]
            case ["lay"]:
                model.append(list("abc"))
            case [verb] if model:
                layer = model[0 if verb == "pull" else -1]
                assert match.moves() == sorted(set(layer))
                match.play(layer.pop())
        model = [layer for layer in model if layer]
        assert layers(match) == " ".join(map("".join, model))


def test_native_code_agrees_on_long_games(workshop):
    pair = Pair(workshop.graph)
    for seed in range(3):
        assert len(pair.play(seed, most_steps=200)) == 200
        pair.replay(seed, limit=200)


def test_the_table_shows_an_open_pile_from_its_top():
    facts = {fact.name: fact.value.text for fact in scene(after("deck.top += {d, c}"), "p1").facts}
    assert facts["deck"] == "c d / a / b"


def test_an_observation_has_each_cards_copies_and_depth():
    match = after("deck.top += {b, d}")
    encoder = Encoder(match.game.machine)
    row = encoder.encode(match.position, 1, None)
    assert row[encoder.parts["deck"].cells].tolist() == [1, 2, 0, 1, 2, 1, 0, 1]
    assert row[encoder.parts["Player.own"].cells].tolist() == [1, 0, 0, 0] * 2 + [0] * 8


def test_the_rulebook_says_where_cards_go():
    lines = "deck.top += Card; deck.bottom += row; got = draw(deck.bottom); shuffle(deck); deck = other"
    text = to_markdown(rulebook(after(lines).game))
    for words in (
        "Put all the cards, shuffled, on top of the deck.",
        "Put the row, in order, under the deck.",
        "the bottom one of the deck",
        "Shuffle the deck.",
        "Make the deck of the other cards, in order.",
        "from the top: a; b",
    ):
        assert words in text


def test_print_counts_what_is_stacked_and_not_what_is_moved():
    game = game_of("""
        kind Omen: calm, storm
        state omens: pile of Omen seen by nobody
        state seen: bag of Omen
        phase main:
            repeat 3: omens.bottom += {calm: 4, storm: 1}
            repeat:
                seen += draw(omens)
                if not omens:
                    omens = seen
                    seen = {}
                    shuffle(omens)
    """)
    (stock,) = stocks(components_of(game))
    assert (stock.form, [(item.copies, item.is_guess) for item in stock.items]) == ("card", [(12, False), (3, False)])


def test_an_editor_offers_the_two_ends():
    source = Source("game.rules", f'game "G" for 2 players{CARDS}phase main: deck.')
    found = completions(Workspace({source.name: source}), cursor_at(source, len(source.text)))
    assert [symbol.name for symbol in found] == ["top", "bottom"]


@pytest.mark.parametrize(
    ("lines", "warnings"),
    [
        ("row = [a] + row; got = draw(row)", 1),
        ("row += a; got = draw(row)", 0),
        ("row = [a] + row; got = random(row)", 0),
    ],
)
def test_a_draw_that_ignores_what_was_put_first_is_warned_of(lines, warnings):
    assert len(list(random_draws(after(lines).game.graph))) == warnings


@pytest.mark.parametrize("engine", ["native", "interpreter"])
def test_bots_follow_secret_looks_at_a_pile(engine):
    game = game_of("""
        kind Card: every (n: 1..12)
        state deck: pile of Card = Card seen by nobody
        each Player has
            peek: list of Card max 2 seen by self
            points: count
        phase main:
            repeat 3:
                for me in Player:
                    repeat 2: me.peek += draw(deck)
                    ask me:
                        secret action bury(card in me.peek):
                            deck.bottom += card
                            deck.top += me.peek - card
                            me.peek = []
                    let won = draw(deck)
                    me.points += won.n
        rank p by p.points
    """)
    record = play(simulator(game.graph, engine), [parse_bot("greedy")] * 2, 0, 100)
    assert (record.error, record.blind_moves, len(record.steps)) == (None, 0, 24)
