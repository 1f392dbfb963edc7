import base64
import re
import textwrap

import pytest
from click.testing import CliRunner

import rulewright
from rulewright.cli import rulewright as command_line
from rulewright.publish.print.imposition import PAPERS, impose
from rulewright.publish.print.inventory import stocks
from rulewright.publish.print.prototype import CARD_SIZES, prototype
from rulewright.publish.rulebook.book import rulebook
from rulewright.publish.rulebook.html import to_html
from rulewright.render.look.components import components_of
from support import game_of

A4, POKER = PAPERS["a4"], CARD_SIZES["poker"]
MARKET = """
    game "Market" for 2..3 players
    kind Card:
        | name   | cost | stock | text    |
        | copper | 0    | 0     | ""      |
        | smith  | 3    | 4     | "Draw." |
        | mill   | 2    | 2     | ""      |
        | curse  | 0    | 0     | ""      |
        | cut    | 9    | 0     | ""      |
    state supply: bag of Card = {c: c.stock for c in Card} seen by nobody
    each Player has deck: bag of Card seen by nobody
    phase main:
        for p in Player: p.deck = {copper: 7}
        ask p1:
            action hex: p2.deck += curse
"""


def counts(game):
    found = stocks(components_of(game))
    return {(each.form, item.face.title): item.copies for each in found for item in each.items}


def titles(made):
    return [re.search(r"'title': '(\w+)", repr(front))[1] for deck in made.decks for front in deck.fronts]


def run(*arguments):
    return CliRunner().invoke(command_line, ["print", *map(str, arguments)])


def test_copies_come_from_supplies_and_set_up():
    game = game_of(MARKET, players=3)
    assert {name: n for (_, name), n in counts(game).items()} == {
        "copper": 21,
        "smith": 4,
        "mill": 2,
        "curse": 1,
        "cut": 0,
    }
    assert not prototype(game, A4, POKER).notes
    chosen = prototype(game, A4, POKER, copies={"Card": 0, "curse": 2, "Card.mill": 1})
    assert titles(chosen) == ["mill", "curse", "curse"] and not chosen.notes


AGES = """\
game "Ages" for 2 players
kind Card:
    | name   | age | stock |
    | hut    | 1   | 5     |
    | tower  | 2   | 9     |
    | wonder | 3   | 1     |
state era: count
state deck: bag of Card
each Player has hand: bag of Card
rule cards_of(age: int) = {c: c.stock for c in Card if c.age == age}
effect stock(age: int): deck += cards_of(age)
effect gain(p: Player, card: Card): p.hand += card
phase play:
    repeat 300:
        for me in Player:
            ask me:
                action take(card in deck):
                    deck -= card
                    gain(me, card)
                action dig: me.hand += draw(deck)
                action swap(card in me.hand):
                    pay card from me.hand
                    deck += card
phase main:
"""


def ages(main, *more):
    return game_of(AGES + textwrap.indent(main, "    ") + "\n" + "\n".join(more))


@pytest.mark.parametrize(
    ("main", "copies"),
    [
        ("for age in 1..2:\n    deck = cards_of(age)\n    play()", (5, 9, 0)),
        ("deck = {hut: 4}\nplay()\ndeck += {tower: 12}", (4, 12, 0)),
        ("for age in 1..3:\n    stock(age)\n    play()", (5, 9, 1)),
        ("for age in 1..3:\n    if age != 2: stock(age)\n    play()", (5, 0, 1)),
        ("while era < 9:\n    deck = {hut: 3}\n    play()", (3, 0, 0)),
        ("while era < 9:\n    deck = {c: c.stock for c in Card if c.age == era}\n    play()", (5, 9, 1)),
        ("repeat 3: deck += {hut: 2}\nplay()", (6, 0, 0)),
        ("for p in Player: p.hand = {hut: 7, wonder: p.index}\nplay()", (14, 0, 3)),
        ("for c in Card: deck[c] = c.stock\nplay()", (5, 9, 1)),
        ("for c in Card: deck[c] += players\nplay()", (2, 2, 2)),
        ("let pile = {tower: 3}\nfor p in Player: p.hand += draw(pile)", (0, 3, 0)),
        ("deck = {hut: 4}\nplay()\ndeck = p1.hand + p2.hand\nfor p in Player: p.hand = {}", (4, 0, 0)),
        ("deck += {hut: 3}\nplay()\nif hut in deck: deck -= hut", (3, 0, 0)),
        ("for p in Player:\n    p.hand += {hut: 3}\n    ask p:\n        action drop: pay hut from p.hand", (6, 0, 0)),
        ("deck = {hut: 2}\nwhile hut in deck:\n    deck -= hut\n    p1.hand += hut", (2, 0, 0)),
        ("repeat 3:\n    deck = {}\n    repeat 2: deck += {hut: 2}\n    play()", (4, 0, 0)),
        ("while era < 9:\n    deck = {}\n    deck += {hut: 2}\n    play()", (2, 0, 0)),
        ("if era > 0: deck += {wonder: 2}\nplay()", (0, 0, 2)),
    ],
)
def test_copies_are_counted_from_the_rules(main, copies):
    game = ages(main)
    assert tuple(counts(game).values()) == copies
    assert not prototype(game, A4, POKER).notes


@pytest.mark.parametrize(
    "more",
    [
        "while era < 9: deck += {tower: 12}",
        "repeat 9:\n    if era > 0: deck += {tower: 12}",
        "repeat 9:\n    ask p1:\n        action build: deck[tower] += 12\n        action rest",
    ],
)
def test_copies_that_the_rules_do_not_settle_are_named_with_the_line_to_add(more):
    main = f"deck = {{hut: 4}}\nplay()\n{more}"
    (note,) = prototype(ages(main), A4, POKER).notes
    words, line = note.split("\n")
    assert "there are 12 \u00d7 tower." in words and line == "box {hut: 4, tower: 12}"
    settled = ages(main, line, "box {tower: 8}")
    assert tuple(counts(settled).values()) == (4, 20, 0)
    assert not prototype(settled, A4, POKER).notes


@pytest.mark.parametrize(
    ("rules", "line"),
    [
        ("repeat 3:\n    for p in Player: p.hand = {ant: 2}\n    for p in Player: p.kept += draw(p.hand)", "ant: 12"),
        (
            "ask p1:\n    action buy(c: Card):\n        pay 1 from c.left\n        p1.hand += c",
            "ant: 6, Card.market: 6",
        ),
    ],
)
def test_cards_that_are_kept_or_counted_in_a_field_are_not_settled(rules, line):
    text = "kind Card: ant, market\nstate market: count\neach Card has left: count = 9\n"
    text += "each Player has\n    hand: bag of Card seen by self\n    kept: bag of Card\n"
    text += "phase main:\n" + textwrap.indent(rules, "    ")
    (note,) = prototype(game_of(text), A4, POKER).notes
    assert note.endswith(f"\nbox {{{line}}}")
    assert not prototype(game_of(f"{text}\nbox {{{line}}}\n"), A4, POKER).notes


def test_the_box_decides_and_what_it_lacks_is_told():
    game = ages("deck = {hut: 4, tower: 1}\nplay()", "box {hut: 2, wonder: 3}")
    assert tuple(counts(game).values()) == (2, 0, 3)
    assert prototype(game, A4, POKER).notes == ("The `box` has no tower, which the rules bring into play.",)


@pytest.mark.parametrize(
    ("name", "some"),
    [
        ("amyitis", {("card", "peasant"): 6, ("tile", "reed"): 3, ("tile", "rose"): 1, ("mat", "Ishtar"): 1}),
        ("pangea", {("tile", "moor 2"): 1, ("token", "blue 8"): 1, ("token", "moor"): 2}),
        ("island", {("mat", "road"): 1, ("card", "brick"): 19, ("tile", "forest"): 4}),
        ("goofspiel", {("card", "13"): 3}),
    ],
)
def test_the_parts_of_bundled_games(name, some):
    assert counts(rulewright.load(name)).items() >= some.items()


@pytest.mark.parametrize(
    ("variant", "printed", "gone"),
    [
        ("set smith.cost = 4", ["smith"] * 4, "4 \u00d7 smith"),
        ("set mill.stock = 3", ["mill"], None),
        ("set mill.stock = 1", [], "1 \u00d7 mill"),
        ('extend Card:\n    | name | cost | stock | text |\n    | inn | 1 | 2 | "" |', ["inn"] * 2, None),
        ("rank p by 1", [], None),
    ],
)
def test_changes_are_the_cards_that_the_base_game_lacks(variant, printed, gone):
    made = prototype(game_of(MARKET, variant), A4, POKER, changes=True)
    assert titles(made) == printed
    assert made.notes == ((f"Take out of the base game's cards: {gone}.",) if gone else ())


def test_secret_roles_are_cards_and_are_counted_although_the_set_up_fails():
    game = game_of("""
        kind Role: wolf, lamb
        each Player has role: Role? seen by self
        phase main:
            let roles = {wolf: 1, lamb: 3}
            repeat 5: p1.role = draw(roles)
    """)
    assert counts(game) == {("card", "wolf"): 1, ("card", "lamb"): 3}


def test_a_spreadsheets_card_keeps_its_spelling_and_lines_and_its_copies_one_colour():
    sheet = 'name,copies,text: text\n"Drake\'s Egg, Cracked",2,"One.\nTwo."\nmoon_dust,1,\n'
    game = game_of('kind Card from "cards.csv"\nstate deck: set of Card = Card\n', cards_csv=sheet)
    (stock,) = stocks(components_of(game))
    found = [(item.face.title, item.face.text, item.copies) for item in stock.items]
    assert found == [("Drake's Egg, Cracked", ("One.\nTwo.",), 2), ("moon dust", (), 1)]


def test_a_board_shrinks_a_little_to_save_a_sheet_unless_its_size_is_given():
    game = game_of("board B: grid 8 by 8\n")
    assert [len(impose(prototype(game, A4, POKER, cell), A4, backs=False)) for cell in (None, 25)] == [1, 2]


def test_changes_have_a_board_only_if_it_looks_different():
    for variant, boards in (("rank p by 1", 0), ("replace board B: grid 3 by 2", 1)):
        assert len(prototype(game_of("board B: grid 2 by 2\n", variant), A4, POKER, changes=True).boards) == boards


@pytest.mark.parametrize("paper", PAPERS.values())
def test_the_parts_of_a_board_cover_it_once_and_stay_on_the_paper(paper):
    made = prototype(game_of("board B: grid 19 by 9\n"), A4, POKER, cell=30)
    pages, (board,) = impose(made, paper, backs=False), made.boards
    assert 19 * 30 < board.size.width < 21 * 30 and len({(page.window.x, page.window.y) for page in pages}) == len(
        pages
    )
    area = sum((page.xs[1] - page.xs[0]) * (page.ys[1] - page.ys[0]) for page in pages)
    assert area == pytest.approx(board.size.width * board.size.height, rel=1e-4)
    assert all(min(page.xs[0], page.ys[0]) >= 7 for page in pages)


def test_text_stays_text_and_only_the_games_own_pictures_are_embedded_once(tmp_path):
    folder, svg = tmp_path / "game", b"<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>"
    folder.mkdir()
    (folder / "a.svg").write_bytes(svg)
    (tmp_path / "private.png").write_bytes(b"private")
    (folder / "link.png").symlink_to(tmp_path / "private.png")
    rows = ("a.svg", "../private.png", "link.png", "g.rules", "gone.png")
    (folder / "g.rules").write_text(
        'game "</title><script>x</script>" for 2 players\nkind Card:\n    | name | text | image | copies |\n'
        + "".join(f'    | c{at}x | "</style><script>y</script>" | "{name}" | 3 |\n' for at, name in enumerate(rows))
        + "state deck: set of Card = Card\nphase main:\n    ask p1:\n        action wait\n"
    )
    result = run(folder / "g.rules", "--backs", "-o", tmp_path / "out.html")
    assert result.exit_code == 0 and "../private.png, link.png, g.rules and gone.png" in result.stderr
    for page in ((tmp_path / "out.html").read_text("utf-8"), to_html(rulebook(rulewright.load(folder / "g.rules")))):
        assert "<script" not in page and "&lt;script&gt;y" in page
        assert re.findall(r"base64,([^)]*)", page) == [base64.b64encode(svg).decode()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("kuhn_poker -o x.png", "name a .html or .pdf file"),
        ("kuhn_poker -o nowhere/x.html", "there is no folder"),
        ("kuhn_poker -o x.html --card 300x20", "do not fit on the paper"),
        ("kuhn_poker -o x.html --card big", "or a size such as"),
        ("kuhn_poker -o x.html --copies joker=2", "no card, tile or token called `joker`"),
        ("kuhn_poker -o x.html --copies Card=999", "333 sheets"),
        ("hex -o x.html --cell 200", "give a smaller --cell"),
    ],
)
def test_a_wrong_call_is_explained_and_leaves_the_file_alone(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.html").write_text("earlier")
    result = run(*arguments.split())
    assert result.exit_code == 2 and message in result.stderr and (tmp_path / "x.html").read_text() == "earlier"


def test_what_an_effect_gives_is_counted_if_it_is_new_and_not_if_it_is_moved():
    game = game_of("""
        kind Card: hut, tower
        state deck: bag of Card seen by nobody
        each Player has hand: bag of Card seen by self
        effect cards_of(age: 1..2) -> bag of Card: return {hut: 4, tower: age}
        effect top -> Card:
            let card = draw(deck)
            return card
        phase main:
            for age in 1..2: deck += cards_of(age)
            repeat: p1.hand += top()
    """)
    assert tuple(counts(game).values()) == (8, 3) and not prototype(game, A4, POKER).notes
