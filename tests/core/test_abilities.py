"""Abilities: defaults, versions in blocks and cells, members' text, and variants."""

import json

import jsonschema
import pytest

import rulewright
from native.lockstep import Pair
from rulewright.diagnostics import Source
from rulewright.graph.export import graph_to_json
from rulewright.graph.verify import verify
from rulewright.publish.chart import flow_chart
from rulewright.publish.rulebook.book import rulebook
from rulewright.render.text.document import texts
from rulewright.render.text.english import plain
from rulewright.resources import SCHEMAS
from rulewright.syntax import format_source
from support import game_of, played, problems_of

DECK = """
    kind Card:
        | name     | stars | copies | fame     | played                            |
        | plain    | 1     | 1      |          |                                   |
        | monument | 2     | 1      | fame + 3 |                                   |
        | hut      | 0     | 3      |          | log += 1; if self == hut_2: log += 2; log += 3 |
        | encore   | 0     | 1      |          |                                   |
        | drydock  | 0     | 1      |          |                                   |
        | ghost    | 0     | 0      | 9        |                                   |
    state log: list of int max 200
    phase Card.played(me: Player): log += 0
    effect Card.sold(me: Player)
    rule Card.fame = self.stars
    rule Card.discount(ship: Card) = 0

    ## Ships are cheaper.
    Card drydock: discount = 1 + ship.stars
    ## Draw.
    Card drydock, monument:
        played:
            log += 7
            played(me)
    Card encore:
        played:
            ask me:
                action twice(other: Card):
                    repeat 2: other.played(me)
                action pass
    phase main:
        repeat:
            ask p1:
                action play(card: Card): card.played(p1)
                action sell(card: Card): card.sold(p1)
                action done: end
"""


def log_after(game, *moves):
    return played(game, *moves).value("log")


@pytest.fixture(scope="module")
def deck():
    return game_of(DECK)


@pytest.mark.parametrize(
    ("moves", "log"),
    [
        (["play plain", "sell plain"], [0]),
        (["play monument"], [7, 0]),
        (["play hut_1", "play hut_2"], [1, 1, 2, 3]),
        (["play encore", "twice encore", "twice hut_3", "pass"], [1, 1]),
    ],
)
def test_each_member_runs_its_version(deck, moves, log):
    assert list(log_after(deck, *moves)) == log


@pytest.mark.parametrize(
    "claim",
    [
        "[c.fame for c in Card] == [1, 5, 0, 0, 0, 0, 0] and monument.fame() == 5",
        "drydock.discount(monument) == 3 and plain.discount(monument) == 0",
        "hut == {hut_1, hut_2, hut_3} and Card.hut == hut and not ghost",
        "hut_2 in hut and plain in plain and count(plain) == 1 and encore not in hut",
    ],
)
def test_holds(deck, claim):
    assert deck.start().value(claim) is True


def test_the_graph_is_sound_and_both_executors_agree(deck):
    assert verify(deck.graph) == []
    jsonschema.validate(graph_to_json(deck.graph), json.loads((SCHEMAS / "graph.schema.json").read_text()))
    pair = Pair(deck.graph)
    assert sum(len(pair.play(seed, most_steps=40)) for seed in range(8)) > 40


def test_only_an_ability_itself_is_a_rule_about_its_members(deck):
    [kind] = deck.graph.member_docs
    assert {name: rule.name for name, rule in deck.graph.rules_about(kind).items()} == {"fame": "Card.fame"}


def test_many_versions_are_told_apart():
    names = [f"c{number}" for number in range(1, 41)]
    blocks = "".join(f"Card {name}:\n    worth = n + {name[1:]}\n    use: n = {name[1:]}\n" for name in names[3:])
    game = game_of(
        f"kind Card: {', '.join(names)}\nstate n: int\nrule Card.worth = -1\neffect Card.use: n = -1\n{blocks}"
        "state sums: list of int max 80\nphase main:\n    for c in Card:\n        c.use()\n        sums += c.worth\n"
    )
    assert list(game.start().value("sums")) == [-1, -1, -1, *range(8, 81, 2)]
    Pair(game.graph).play(seed=0)


def test_all_versions_count_together_and_the_bare_name_does_not():
    text = """
        kind Card: a, b
        state depth: int
        effect Card.go(n: int):
            depth += 1
            if n > 1: self.next.go(n - 1)
        Card a, b: go: go(n)
        phase main: a.go({})
    """
    assert game_of(text.format(32)).start().value("depth") == 32
    with pytest.raises(rulewright.PlayError, match=r"Card\.go"):
        game_of(text.format(33)).start()


def test_a_version_may_read_its_ability_of_others_without_a_stated_type():
    game = game_of("kind Card: a, b, c\nrule Card.fame = 1\nCard a, b: fame = 2 * self.next.fame")
    assert game.start().value("a.fame") == 4


def test_the_bare_name_hides_a_declaration_and_a_stated_type_holds():
    game = game_of("""
        kind Card: a, b
        state heir: int = 5
        rule Card.heir -> Card? = none
        Card a: heir = heir or b
        rule Player.lucky = heir
        Player p2, p3: lucky = lucky + 1
    """)
    assert game.start().value("a.heir == b and b.heir is none and p1.lucky == 5 and p2.lucky == 6") is True


@pytest.mark.parametrize(
    ("variant", "moves", "log"),
    [
        ("Card plain: played: log += 4", ["play plain"], [4]),
        ("replace Card drydock: played: log += 4", ["play drydock", "play monument"], [4, 7, 0]),
        (
            "replace Card hut_1, drydock:\n played:\n  played(me)\n  log += 9",
            ["play hut_1", "play drydock"],
            [1, 9, 7, 0, 9],
        ),
        ("replace phase Card.played(p: Player):\n played(p)\n log += 5", ["play monument", "play hut_1"], [7, 0, 5, 1]),
        ("before Card.played: log += 10 + self.stars", ["play monument"], [12, 7, 0]),
        ("after Card.played: log += 8", ["play encore", "twice plain"], [0, 8, 0, 8, 8]),
        ("before Card.played: return\nafter Card.played: log += me.index", ["play monument"], [1]),
        ("after Card.sold: log += 6", ["sell hut_1"], [6]),
        ("replace kind Card: drydock, x\nreplace rule Card.fame = 0", ["play drydock"], [0]),
        ("extend Card:\n | name | sold |\n | new | log += 2 |", ["sell new", "play new"], [2, 0]),
    ],
)
def test_variants(variant, moves, log):
    assert list(log_after(game_of(DECK, variant), *moves)) == log


def test_a_replace_keeps_other_abilities_and_set_changes_a_rule():
    match = game_of(DECK, "replace Card drydock: played: end\nset monument.fame = fame * 2\nset hut.fame = 4").start()
    assert match.value("drydock.discount(plain) == 2 and monument.fame == 10 and hut_3.fame == 4") is True


@pytest.mark.parametrize(
    ("variant", "text"),
    [
        ("", "Ships are cheaper.\nDraw."),
        ("## More.\nCard drydock: fame = 1", "Ships are cheaper.\nDraw.\nMore."),
        ("## Instead.\nreplace Card drydock: discount = 1", "Instead."),
        ("replace Card drydock: discount = 1", "Ships are cheaper.\nDraw."),
    ],
)
def test_a_members_text(variant, text):
    graph = game_of(DECK, variant).graph
    [kind] = graph.member_docs
    assert (graph.member_doc(kind, "drydock"), graph.member_doc(kind, "monument")) == (text, "Draw.")


SHEET = """
    kind Card from "cards.csv"
    state log: list of int max 9
    phase Card.played(me: Player)
    rule Card.rare = false
    phase main: gift.played(p1)
"""


@pytest.mark.parametrize(
    ("cell", "moves", "log"),
    [
        ("log += 1; log += 2;", [], [1, 2]),
        ("if false: log += 1; log += 2", [], []),
        ("if false: log += 1; else: log += 2; log += 3", [], [2, 3]),
        ("for n in 1..3: if n != 2: log += n; log += 0", [], [1, 0, 3, 0]),
        ('"let n: int = 4\nrepeat 2:\n    log += n; say ""a; b""\nlog += 1"', [], [4, 4, 1]),
        ('"  log += 1\n  if true:\n    log += 2"', [], [1, 2]),
        ("ask me: action take: log += 1; log += 2; action pass", ["take"], [1, 2]),
    ],
)
def test_statements_in_a_spreadsheets_cell(cell, moves, log):
    game = game_of(SHEET, cards_csv=f"Name,Played,Rare\nGift,{cell},TRUE\nDud,,\n")
    assert list(log_after(game, *moves)) == log
    assert game.start().value("gift.rare and not dud.rare") is True


def test_rows_that_share_a_name_keep_their_own_cells():
    game = game_of(
        'kind Card from "cards.csv"\nrule Card.fame = 0\nrule Card.luck = 0\nCard ox: luck = 1',
        cards_csv="name,fame\nOx,1\nOx,fame + 2\nAnt,\n",
    )
    assert game.start().value("[c.fame + 10 * c.luck for c in Card] == [11, 12, 0] and count(ox) == 2") is True


def test_a_column_of_rows_names_stays_text():
    game = game_of('kind Card from "cards.csv"', cards_csv="name,copies,needs\nhut,2,hut\n")
    assert game.start().value('hut_1.needs == "hut"') is True


@pytest.mark.parametrize(
    ("cell", "marked", "message"),
    [
        ('"say ""hi""; log += mee.index"', "mee", "nothing is called `mee`"),
        ("log += 1; log == 2", "==", "`==` compares"),
        ("Draw a card.", "Draw a card.", "this is prose"),
    ],
)
def test_a_mistake_in_a_cell_is_placed_by_row_and_column(cell, marked, message):
    [problem] = problems_of(SHEET, cards_csv=f"Name,Played\nDud,\nGift,{cell}\n")
    assert (problem.file, problem.span.text) == ("cards.csv", marked)
    assert problem.span.cell.startswith("row 3, column")
    assert message in problem.message


@pytest.mark.parametrize(
    ("line", "marked", "message", "hint"),
    [
        ("Card plain: playd: end", "playd", "Card has no ability `playd`", "`played`"),
        ("Card plian: fame = 1", "plian", "Card has no member `plian`", "`plain`"),
        ("Crad plain: fame = 1", "Crad", "no kind `Crad`", "`Card`"),
        ("Effect reset:\n    log = []", "Effect", "no kind `Effect`", "`effect`"),
        ("Card plain: stars = 1", "stars", "no ability `stars`", "column"),
        ("Card hut: fame = 1\nCard hut_2: fame = 2", "fame", "given two versions", "remove one"),
        ("Card monument: fame = 1", "fame", "already has a version", "`replace Card monument:`"),
        ("Card plain: played = 1", "played", "is a phase, which has no value", "`played:`"),
        ("Card plain: fame = true", "true", "a number is needed", ""),
        ("Card plain:\n    played(me): end", "(", "lists none", "brackets"),
        ("Card plain:\n    log += 1", "log", "holds only versions", "`played:`"),
        ("Card plain: sold: self.played(me)", "self.played(me)", "cannot call the phase", "make `Card.sold` a phase"),
        ("Card plain: fame = stars", "stars", "nothing is called", "`self.stars`"),
        ("Card plain: played: sold(me)", "sold", "no effect or phase", "`self.sold(...)`"),
        ("rule Card.stars = 1\nrule Card.next = 1", "next", "already has a field", "another name"),
        ("effect Card.plain", "plain", "already has a member", "another name"),
        ("rule Card.worth", "worth", "needs a default", "`= 0`"),
        ("rule Card.heir = none", "none", "does not tell the type", "->"),
        ("rule Card.deep = self.next.deep", "deep", "needs itself", "`rule Card.deep -> int`"),
        ("effect Crad.x", "Crad", "`Crad`", "`Card`"),
        ("effect Card.sold(me: Player)", "sold", "already declared", "`replace`"),
        ("effect Card.x\n    end", "", "needs a colon", "`:`"),
        ("effect e: plain.plaid(p1)", "plaid", "no ability `plaid`", "`played`"),
        ("effect e: plain.sold()", "plain.sold()", "takes (me: Player)", ""),
        ("effect e: hut.sold(p1)", "hut", "is a set of Card", "`for`"),
        ("effect e: log.append(1)", "log", "a member with the ability", "`+=`"),
        ("rule r = plain.discount", "plain.discount", "a rule to call", "(...)"),
        ("rule r = plain == hut", "hut", "is a set of Card", "`in`"),
        ("before Card.plaid: end", "plaid", "no ability `plaid`", "`played`"),
        ("before Card.fame: end", "fame", "has no hooks", "`replace rule Card.fame`"),
        ("remove action encore.pass", "encore", "cannot name", "`replace Card x:`"),
        ("before Card.played.twice: end", "twice", "cannot name", "`replace Card x:`"),
        ("set plain.played = 1", "played", "no value to set", "`replace Card plain:`"),
        ("extend Card:\n    | name | plaid |\n    | z | log += 1 |", "log += 1", "no ability `plaid`", "`played`"),
        ("kind Step:\n    | name |\n    | end |", "end", "reserved", "another name"),
    ],
)
def test_mistakes(line, marked, message, hint):
    [problem] = problems_of(DECK, line)
    assert (problem.span.text, message in problem.message, hint in (problem.hint or "")) == (marked, True, True)


def test_the_formatter_spaces_blocks_and_cells():
    text = "kind A:\n    | name | go |\n    | a | x=1 ;y.go( 2 ) |\nA  a ,b :go:go( )\n"
    assert format_source(Source("t", text)) == (
        "kind A:\n    | name | go             |\n    | a    | x = 1; y.go(2) |\nA a, b: go: go()\n"
    )


def test_the_rulebook_tells_each_members_text_and_versions(deck):
    entries = {entry.key: entry for section in rulebook(deck).sections for entry in section.parts}
    told = {
        key: " ".join(plain(text) for block in entry.blocks for text in texts(block)) for key, entry in entries.items()
    }
    assert "Ships are cheaper." in told["member:Card.drydock"]
    assert "Carry out the usual Played." in told["member:Card.drydock"]
    assert "this card is hut 2" in told["member:Card.hut"]
    assert "add 0" in told["phase:Card.played"].lower()
    assert entries["action:encore.played.twice"].within == "member:Card.encore"
    assert "Card: played" in [box.title for box in flow_chart(deck).top.nodes()]
