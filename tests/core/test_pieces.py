"""Pieces: what `make` and `destroy` do, on both executors, and the mistakes that can be made with them."""

import json
import textwrap

import jsonschema
import pytest

import rulewright
from native.lockstep import Pair
from rulewright.graph.export import graph_to_json
from rulewright.graph.printer import graph_to_text
from rulewright.graph.verify import verify
from rulewright.runtime.observation import observe
from support import ROOT, game_of, played, problems_of

CARDS = """
kind Card:
    | name | health | copies |
    | imp  | 1      |        |
    | ox   | 4      |        |
    | bolt | 0      |        |
    | rat  | 2      | 2      |
option most: 0..9 = 3
kind Unit: up to most of each card in Card if card.health > 0
each Unit has
    left: int = self.health
    tired: bool = true
each Player has army: list of Unit max 9
state log: list of Unit max 9
state notes: list of int max 9
"""
WAIT = "\nask p1:\n    action wait\n"


def game_with(main, more="", *variants):
    body = textwrap.indent(textwrap.dedent(main).strip("\n") + WAIT, "    ")
    game = game_of(f"{CARDS}{textwrap.dedent(more)}\nphase main:\n{body}", *variants)
    assert verify(game.graph) == []
    return game


def agreeing(main, more="", *variants):
    game = game_with(main, more, *variants)
    pair = Pair(game.graph)
    for seed in range(4):
        pair.play(seed, most_steps=40)
        pair.replay(seed, limit=40)
    return game


def test_a_kind_has_so_many_of_each_card_that_its_condition_lets_through():
    kinds = {
        kind.name: kind
        for kind in game_with("", "kind Echo: up to card.health of each card in {rat_2, imp}").graph.kinds
    }
    assert kinds["Unit"].members[:4] == ("imp_1", "imp_2", "imp_3", "ox_1") and len(kinds["Unit"].members) == 12
    assert kinds["Echo"].members == ("imp_1", "rat_2_1", "rat_2_2")


def test_make_gives_the_piece_that_has_been_out_longest_with_its_starting_values():
    match = agreeing(
        """
        repeat 2: p1.army += make(Unit, ox)
        ox_2.left = 0
        ox_2.tired = false
        marks[ox_2] = 5
        destroy(ox_2)
        destroy(ox_1)
        destroy(ox_2)
        repeat 3: log += make(Unit, ox)
        """,
        "state marks[Unit]: int = 1",
    ).start()
    assert match.value("log") == ["ox_3", "ox_2", "ox_1"] and match.value("p1.army") == []
    assert match.value("[ox_2.left, marks[ox_2]]") == [4, 1] and match.value("ox_2.tired")


def test_destroy_takes_a_piece_out_of_every_sort_of_field():
    match = agreeing(
        """
        let a = make(Unit, imp)
        let b = make(Unit, ox)
        crowd = {a, b}
        heap = {a: 2, b: 1}
        log = [a, b, a]
        lanes = [a, b, a]
        deck.top += a
        deck.top += {a, b}
        deck.bottom += a
        chosen = a
        p2.hidden[2] = a
        p1.hidden[1] = b
        b.friend = a
        a.friend = b
        b.crew += a
        destroy(a)
        """,
        """
        state crowd: set of Unit
        state heap: bag of Unit
        state lanes: list of Unit? max 3
        state deck: pile of Unit
        state chosen: Unit?
        each Player has hidden[1..2]: Unit? seen by self
        each Unit has
            friend: Unit?
            crew: set of Unit
        """,
    ).start()
    state = match.state()
    assert "imp_1" not in json.dumps({name: value for name, value in state.items() if name != "control"})
    assert (state["crowd"], state["heap"], state["log"]) == (["ox_1"], {"ox_1": 1}, ["ox_1"])
    assert (state["lanes"], state["deck"]) == ([None, "ox_1", None], [{"ox_1": 1}])
    assert state["Player"]["p1"]["hidden"]["1"] == "ox_1" == match.value("imp_1.friend")


def test_a_field_that_is_given_a_destroyed_piece_never_comes_to_mean_a_new_one():
    main = "let a = make(Unit, imp)\ndestroy(a)\nlog += a\nnotes += count(log)\nrepeat 3: p1.army += make(Unit, imp)"
    match = game_with(main).start()
    assert match.value("notes") == [1] and match.value("log") == []


REFILL = """
    effect refill:
        for u in Unit: destroy(u)
        repeat 2:
            let u = make(Unit, imp)
            notes += u.index
            destroy(u)
    effect keep(u: Unit):
        refill()
        log += u
    effect fresh -> Unit:
        let u = make(Unit, imp)
        return u
    phase deep(n: int):
        let u = make(Unit, imp)
        notes += u.index
        destroy(u)
        if n > 0: deep(n - 1)
        ask p1:
            action go: u.left = n
"""
TWO = "set most = 2"


@pytest.mark.parametrize(
    ("main", "made"),
    [
        ("let a = make(Unit, imp)\nrefill()", [2, 1]),
        ("let a = make(Unit, imp)\nrefill()\na.left = 0", [2, 2]),
        ("let a = make(Unit, imp)\nkeep(a)", [2, 2]),
        ("let a: Unit? = make(Unit, imp)\nrefill()\nif a: a.left = 0", [2, 2]),
        ("p1.army += make(Unit, imp)\nlet all = p1.army\nrefill()\nlog = all", [2, 2]),
        ("let a = make(Unit, imp)\nrefill()\na = make(Unit, ox)\na.left = 0", [2, 1]),
        ("let a = make(Unit, imp)\nrefill()\na.left = 0\nrefill()", [2, 2, 1, 2]),
        ("p1.army += make(Unit, imp)\nfor u in p1.army: refill()", [2, 1]),
        ("p1.army += make(Unit, ox)\np1.army += make(Unit, imp)\nfor u in p1.army: refill()", [2, 2, 1, 2]),
        ("p1.army += make(Unit, imp)\nfor lot in picks(Unit, 1): refill()", [2, 2]),
    ],
)
def test_make_passes_over_just_the_pieces_that_may_still_be_used(main, made):
    assert game_with(main, REFILL, TWO).start().value("notes") == made


def test_a_value_is_held_while_an_after_hook_runs():
    match = agreeing("log += fresh()", REFILL, TWO + "\nafter fresh: refill()").start()
    assert match.value("notes") == [2, 2] and match.value("log") == ["imp_1"]


def test_each_call_of_a_recursion_holds_its_own():
    assert agreeing("deep(2)", REFILL).start().value("notes") == [1, 2, 3]
    with pytest.raises(rulewright.PlayError, match="no Unit of imp is left"):
        game_with("deep(3)", REFILL).start()


def test_a_loop_may_destroy_and_make_its_own_pieces():
    main = """
        for card in {imp, ox}: p1.army += make(Unit, card)
        for u in Unit:
            let card = u.card
            destroy(u)
            log += make(Unit, card)
    """
    assert agreeing(main, "", "set most = 1").start().value("log") == ["imp_1", "ox_1"]


def test_a_destroyed_piece_keeps_its_fields_for_a_local():
    main = "let a = make(Unit, ox)\na.left = 7\ndestroy(a)\nnotes = [a.left, 1 if a.exists else 0, count(Unit)]"
    assert game_with(main).start().value("notes") == [7, 0, 0]


def test_an_ask_each_holds_the_pieces_of_the_moves_that_are_yet_to_be_made():
    main = """
        repeat 2: p1.army += make(Unit, imp)
        ask each me in Player:
            action renew(u: Unit):
                if u.exists:
                    destroy(u)
                    log += make(Unit, imp)
    """
    assert played(agreeing(main, "", TWO), "renew imp_1", "renew imp_2").value("log") == ["imp_1", "imp_2"]
    assert played(game_with(main), "renew imp_1", "renew imp_1").value("log") == ["imp_3"]


def test_an_edit_passes_over_what_the_paused_phase_holds():
    match = game_with("let a = make(Unit, imp)\ndestroy(a)\nask p1:\n    action go: a.left = 0", "", TWO).start()
    match.edit("repeat 2:\n    let u = make(Unit, imp)\n    notes += u.index\n    destroy(u)")
    match.play("go")
    match.edit("log += make(Unit, imp)")
    assert match.value("notes") == [2, 2] and match.value("log") == ["imp_1"]


SECRET = """
    repeat 2: p1.army += make(Unit, imp)
    ask p1:
        secret action mark(u: Unit):
            refill()
            hint = u.left
"""
HINT = REFILL + "    state hint: int seen by p1\n"


def test_which_piece_is_made_does_not_tell_which_a_secret_holds():
    game = agreeing(SECRET, HINT)
    one, other = (played(game, f"mark {piece}") for piece in ("imp_1", "imp_2"))
    assert one.value("notes") == [3, 3] and observe(one.history, 2) == observe(other.history, 2)


def test_rather_than_tell_a_secret_it_is_an_error():
    with pytest.raises(rulewright.PlayError, match="without telling which one a secret names"):
        played(game_with(SECRET, HINT, TWO), "mark imp_1")


def test_a_piece_has_its_cards_columns_and_abilities_and_may_have_its_own():
    more = """
        rule Card.worth = 10 * self.health
        effect Card.dies(me: Player): notes += self.index
        effect Card.cry: notes += 0
        effect Unit.cry: notes += self.left
        Card ox: dies: log += make(Unit, imp)
        Unit rat: cry: notes += 99
    """
    main = """
        for card in [ox, rat_2]: p1.army += make(Unit, card)
        for u in Unit:
            notes += u.worth
            u.cry()
            u.dies(p1)
    """
    match = agreeing(main, more, "after Card.dies: p2.army += make(Unit, self)").start()
    assert match.value("notes") == [40, 4, 20, 99, 5] and match.value("log") == ["imp_1"]
    assert match.value("p2.army") == ["ox_2", "rat_2_2"]


def test_a_parameter_ranges_over_the_pieces_that_exist():
    main = "log += make(Unit, ox)\nask p1:\n    action a(u: Unit)\n    action b(u: Unit?)\n    action c(u in Unit)"
    assert agreeing(main).start().moves() == ["a ox_1", "b none", "b ox_1", "c ox_1"]


def test_variants_change_which_pieces_there_are():
    main = "for card in Card if card.health > 0: log += make(Unit, card)"
    more = "extend Card:\n    | name | health |\n    | elk | 3 |\nset bolt.health = 2\nset rat.copies = 0"
    assert game_with(main, "", more).start().value("log") == ["imp_1", "ox_1", "bolt_1", "elk_1"]
    replaced = "replace kind Card:\n    | name | health |\n    | yak | 5 |"
    assert game_with(main, "", replaced).start().value("yak_1.left") == 5


def test_a_kind_may_have_no_pieces():
    game = agreeing(
        "for u in Unit: destroy(u)\nask p1:\n    action a(u: Unit?)\n    action b: log += make(Unit, ox)",
        "",
        "set most = 0",
    )
    assert game.start().moves() == ["a none", "b"]


def test_a_seen_by_is_not_worked_out_for_a_piece_that_does_not_exist():
    more = "each Unit has\n    owner: Player?\n    plan: int seen by self.owner.next"
    match = agreeing("let u = make(Unit, ox)\nu.owner = p1\nu.plan = random(1..2)", more).start(0)
    assert match.view("p1")["Unit"]["ox_1"]["plan"] == {"hidden": True} and match.view("p2")["Unit"]["ox_1"][
        "plan"
    ] in (1, 2)


def test_a_games_own_make_and_destroy_hide_the_built_in_ones():
    text = "state n: int\nrule make(a: int, b: int) = a + b\neffect destroy(a: int): n += a\n"
    text += "phase main:\n    n = make(1, 2)\n    destroy(4)"
    assert game_of(text + "\nkind Way: up, to").start().value("n") == 7


def test_json_has_only_the_pieces_that_exist_and_fits_its_schemas(tmp_path):
    game = game_with(
        "let a = make(Unit, imp)\ndestroy(a)\nlog += make(Unit, ox)\nask p1:\n    action go: keep(a)", REFILL
    )
    game.start().save(tmp_path / "save.json")
    match = rulewright.resume(tmp_path / "save.json")
    assert match.view("p2")["Unit"] == {"ox_1": {"left": 4, "tired": True}}
    assert set(match.view("p2")) == {"Unit", "Player", "log", "notes"}
    jsonschema.validate(match.state(), game.state_schema())
    jsonschema.validate(match.view("p1"), game.view_schema())
    jsonschema.validate(graph_to_json(game.graph), json.loads((ROOT / "schemas/graph.schema.json").read_text()))
    assert "kind Unit, pieces of Card: imp_1" in graph_to_text(game.graph)


def test_a_cards_name_will_do_in_a_move_if_only_one_of_its_pieces_is_legal():
    main = """
        for card in [imp, imp, ox, ox, rat_1]: p1.army += make(Unit, card)
        imp_2.tired = false
        rat_1_1.left = 0
        ask p1:
            action use(u: Unit):
                require u.card != imp or not u.tired else "{u} is tired"
                require u.left > 0 else "{u} is spent"
    """
    match = game_with(main).start()
    assert match.why_not("use ox") == "it could be `use ox_1` or `use ox_2`"
    assert (match.why_not("use imp_1"), match.why_not("use rat")) == ("imp_1 is tired", "rat_1 is spent")
    assert match.why_not("use rat_2") == "no Unit of rat_2 exists" and match.why_not("use imp") is None
    match.play("use imp")
    assert match.history.steps == ["use imp_2"]


@pytest.mark.parametrize(
    ("main", "message"),
    [
        ("repeat 4: log += make(Unit, ox)", "no Unit of ox is left"),
        ("log += make(Unit, bolt)", "there is no Unit of bolt"),
        ("destroy(first(Unit))", "is none here"),
    ],
)
def test_errors_while_playing(main, message):
    with pytest.raises(rulewright.PlayError, match=message):
        agreeing(main).start()


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("state boss: Unit", "bad-type", "write `Unit?`"),
        ("state boss: Unit? = imp_1", "not-constant", "no Unit exists at the start"),
        ("state all: set of Unit = Unit", "not-constant", "`Unit` changes"),
        ("box Unit", "not-constant", "`Unit` changes"),
        ("kind Odd: up to 2 of each n in 1..3", "wrong-type", "a collection of members"),
        ("kind Odd: up to 2 of each u in {imp_1}", "bad-type", "make them of Card"),
        ("kind Odd: up to 2 of each c in Card if notes", "not-constant", "`notes` changes"),
        ("kind Odd: up to count(notes) of each c in Card", "not-constant", "`notes` changes"),
        ("kind Odd: up to -1 of each c in Card", "outside-type", "-1"),
        ("kind Odd: up to 60000 of each c in Card", "too-large", "too many members"),
        ("kind Odd: up to 2 of each Card", "syntax", "up to 6 of each card in Card"),
        ("kind Odd: up to 2 of Card", "syntax", "up to 6 of each card in Card"),
        ("each Unit has card: Card?", "duplicate", "already has a column"),
        ("effect f: make(Unit, ox)", "misplaced", "let x = make(Unit, ox)"),
        ("effect f: log += [make(Unit, ox)]", "misplaced", "whole right side"),
        ("effect f: log -= make(Unit, ox)", "misplaced", "whole right side"),
        ("effect f: log += make(ox)", "wrong-arguments", "make(Kind, card)"),
        ("effect f: log += make(Card, ox)", "wrong-type", "such as `Unit`"),
        ("effect f: log += make(Unti, ox)", "unknown-name", "`Unit`"),
        ("effect f(u: Unit): log += make(Unit, u)", "wrong-type", "`.card` is its Card"),
        ("effect f: log += ox", "wrong-type", "make(Unit, ...)"),
        ("rule f(u: Unit) = u == ox", "wrong-type", "`.card` is its Card"),
        ("rule f(u: Unit) = u.helth", "unknown-name", "`health`"),
        ("rule Card.f = self.left", "unknown-name", "`self` is the card"),
        ("each Card has sold: int\nrule f(u: Unit) = u.sold", "unknown-name", "`u.card.sold`"),
        ("effect f(u: Unit): u.health = 2", "not-a-place", "constant"),
        ("effect f(u: Unit): u.exists = false", "not-a-place", "`destroy(u)`"),
        ("effect f(u: Unit): Unit -= u", "not-a-place", "`destroy"),
        ("effect f: destroy(ox)", "wrong-type", "a piece is needed"),
        ("effect f: destroy(log)", "wrong-type", "for x in log: destroy(x)"),
        ("effect f(u: Unit): notes += destroy(u)", "wrong-type", "has no value"),
        ("rule f(u: Unit):\n    destroy(u)\n    return 1", "misplaced", "a rule cannot destroy"),
        ("rule f:\n    let u = make(Unit, ox)\n    return u", "misplaced", "a rule cannot make"),
        (
            "phase f:\n    ask p1:\n        action a:\n            let u = make(Unit, ox)\n            require u.tired",
            "misplaced",
            "head",
        ),
    ],
)
def test_mistakes(text, code, words):
    (problem,) = problems_of(CARDS + text)
    assert problem.code == code and words in f"{problem.message} {problem.hint}"


def test_bots_observe_which_pieces_exist_and_nothing_of_the_others():
    main = """
        ask p1:
            secret action plan(n: 1..2, keep: bool):
                let u = make(Unit, imp)
                u.left = n
                if not keep: destroy(u)
    """
    pair = Pair(game_with(main).graph)
    for side in (0, 1):
        views = [pair.after([move])[side].view(1) for move in pair.after()[1].moves()]
        assert views[0] == views[2] and len(set(views)) == 3


def test_a_cards_name_stands_for_a_piece_only_where_one_is_chosen():
    more = "kind Size: small_1, large\nkind Word: small\nkind Tag: up to 1 of each word in Word"
    match = game_with(
        "let tag = make(Tag, small)\nask p1:\n    action pick(size: Size)\n    action use(tag: Tag)", more
    ).start()
    assert "there is no Size `small`" in match.why_not("pick small") and match.why_not("use small") is None
    assert match.why_not("use large") == "there is no Tag `large`; it can be small_1"
