"""The words that players read: the log, questions and refusals, by default and from `show` lines."""

import random
import re

import pytest
from click.testing import CliRunner
from hypothesis import example, given, settings
from hypothesis import strategies as st

import rulewright
from lab.helpers import report
from rulewright import render
from rulewright.cli import rulewright as command_line
from rulewright.diagnostics import Source
from rulewright.graph.digest import play_digest
from rulewright.render.view.explanations import reasons
from rulewright.render.view.verdict import verdict_of
from rulewright.syntax import format_source
from support import BUNDLED, game_of, played, problems_of

FAIR = """\
game "Fair" for 2 players
kind Good: salt, rock_sugar
board Stall: grid 2 by 1
each Stall has owner: Player?
each Player has
    coins: count = 3
    goods: bag of Good = {salt: 2}
    points: count
rule bonus(p: Player, each: int) = each * p.coins
effect tally:
    for p in Player: p.points += bonus(p, 2)
phase haggle(me: Player, wanted: Good):
    ask me:
        action demand(n: 1..2):
            ask me.next:
                action accept: me.points += n
                action decline
phase turn(me: Player):
    ask me:
        action buy(good: Good, amount: 1..2):
            let price = 2 * amount
            pay price from me.coins
            me.goods += {good: amount}
        action give(to in Player - me, good in me.goods):
            me.goods -= good
            to.goods += good
        action booth(at: Stall):
            require not at.owner
            require all(not s.owner for s in Stall)
            at.owner = me
        action swap(old: Good, new: Good): say "{me} has {me.goods}"
        action offer(good: Good): haggle(me.next, good)
phase main:
    for me in Player: turn(me)
    tally()
rank p by p.points
"""


def told(match, viewer="p1"):
    entries = render.event_log(match, viewer, 1)
    return [" ".join(filter(None, [each.text, each.summary, *each.said])).replace("\u2019", "'") for each in entries]


@pytest.mark.parametrize(
    ("move", "words"),
    [
        ("buy rock_sugar 1", "p1 buys 1 rock sugar. p1 gains rock sugar and loses 2 coins (now 1)."),
        ("give p2 salt", "p1 gives salt to p2. p2 gets salt from p1's goods."),
        ("booth a1", "p1 chooses \u201cbooth\u201d at a1. p1 now owns a1."),
        ("swap salt rock_sugar", "p1 swaps (old: salt; new: rock sugar). p1 has 2 salt"),
    ],
)
def test_a_move_reads_as_a_sentence_with_nothing_declared(move, words):
    assert told(played(game_of(FAIR), move)) == [words]


def test_a_refusal_quotes_no_rule_to_a_player_and_is_as_before_in_python():
    match = played(game_of(FAIR), "booth a1")
    moves = ["buy salt 2", "give p1 rock_sugar", "booth a1", "booth b1"]
    assert [render.PlayerView(match.game, match.position, "p2").why_not(move) for move in moves] == [
        "it costs 4 coins, and you have 3",
        "rock sugar is not among your goods",
        "a1 has an owner",
        "a rule forbids it now (line 29)",
    ]
    assert match.why_not("booth a1") == "it requires `not at.owner`"


SHOWN = """\
show turn.buy as "{me} pays {price} of {me.coins} coins for {good}"
show haggle as "What do you ask for {wanted}?"
show haggle as "{me} asks {n}. Do you pay?"
show tally as "savings"
"""


def test_show_lines_word_moves_questions_and_sources_and_leave_play_alone(tmp_path):
    game = game_of(FAIR + SHOWN)
    assert play_digest(game.graph) == play_digest(game_of(FAIR).graph)
    assert format_source(Source("t", FAIR + SHOWN.replace(" as ", "  as "))) == FAIR + SHOWN
    match, questions = played(game, "buy salt 1"), []
    for move in ("offer rock_sugar", "demand 2", "accept"):
        questions.append(render.scene(match, match.asked).question)
        match.play(move)
    assert told(match)[0].startswith("p1 pays 2 of 3 coins for salt. ")
    assert questions == ["", "What do you ask for rock sugar?", "p1 asks 2. Do you pay?"]
    assert [each.phase for each in render.event_log(match, "p1")[-1].later] == ["savings"]
    assert verdict_of(match, "p1").standings[0].sources == (("savings", 6),)
    (path := tmp_path / "fair.rules").write_text(FAIR + SHOWN)
    figures = report("simulate", path, "--games", 2, "--bots", "random", "--engine", "interpreter")["statistics"]
    assert "points.tally" in figures and "points.savings" not in figures


def test_the_terminal_puts_the_question_and_reports_use_the_name(tmp_path):
    (path := tmp_path / "fair.rules").write_text(FAIR + SHOWN)
    assert "What do you ask for salt?" in CliRunner().invoke(command_line, ["play", str(path)], "offer salt\n").output
    options = ["--games", "2", "--bots", "random", "--engine", "interpreter"]
    output = CliRunner().invoke(command_line, ["simulate", str(path), *options]).output
    assert "savings" in output and "tally" not in output


def test_a_rule_of_any_parameters_can_be_named_as_a_source():
    game = game_of(FAIR.replace("by p.points", "by p.points + bonus(p, 3)") + 'show bonus as "thrift"\n')
    match = played(game, "swap salt salt", "swap salt salt")
    assert verdict_of(match, "p1").standings[0].sources == (("thrift", 9), ("points", 6))


@pytest.mark.parametrize(
    ("variant", "move", "start"),
    [
        ('show turn.buy as "{good} is sold"', "buy salt 1", "salt is sold."),
        ("replace action turn.buy(good: Good): let price = 0", "buy salt", "p1 pays 0 of 3"),
        ("replace action turn.buy(item: Good)", "buy salt", "p1 buys salt."),
        ("remove action turn.buy", "booth a1", "p1 chooses"),
        ("replace phase turn(me: Player): turn(me)", "buy salt 1", "p1 pays 2 of 3"),
        ('action beg beside turn.buy\nshow turn.beg as "{me} begs"', "beg", "p1 begs."),
        ('show turn.booth as "{at.owner.coins} coins"', "booth a1", "p1 chooses"),
    ],
)
def test_a_sentence_lasts_as_long_as_it_fits_and_does_not_fail(variant, move, start):
    assert told(played(game_of(FAIR + SHOWN, variant), move))[0].startswith(start)


@pytest.mark.parametrize(
    ("line", "code", "marked", "words"),
    [
        ('show turn.buy as "{amont}"', "unknown-name", "amont", "did you mean `amount`?"),
        ('show turn.biy as "x"', "unknown-name", "biy", "did you mean `buy`?"),
        ('show haggle.buy as "x"', "unknown-name", "buy", "did you mean `turn.buy`?"),
        ('show buy as "x"', "unknown-name", "buy", "did you mean `turn.buy`?"),
        ('show trun.buy as "x"', "unknown-name", "trun", "did you mean `turn`?"),
        ('show haggle as "{price}"', "unknown-name", "price", ""),
        ('show turn.buy as "{good"', "unclosed", "{", "close it"),
        ('show tally as "{p1.coins} coins"', "bad-show", "p1.coins", "name the phase that has the `ask`"),
        ("show turn.buy nowhere", "bad-show", "turn.buy", 'as "..."'),
    ],
)
def test_mistakes(line, code, marked, words):
    (problem,) = problems_of(FAIR + line + "\n")
    assert (problem.code, problem.span.text) == (code, marked) and words in (problem.hint or "")


def test_the_braces_of_a_label_are_still_plain_and_a_blank_one_is_none():
    assert "2 coins" in told(played(game_of(FAIR + 'show Player.coins as " "\n'), "buy salt 1"))[0]
    assert game_of(FAIR + 'show Player.coins as "{coins"\n').display["Player.coins"].label == "{coins"


def test_choices_made_at_the_same_time_are_told_once_each_when_they_are_revealed():
    game = game_of("""
        phase main:
            ask each me in Player:
                action bid(n: 1..3)
                secret action hoard(n: 1..3)
        show main.bid, main.hoard as "{me} puts up {n}"
    """)
    match = played(game, "bid 1", "hoard 2")
    assert told(match, "p1") == ["p1 puts up 1.", "p2 chooses in secret."]
    assert told(match, "p2") == ["p1 chooses in secret.", "p2 puts up 2. p1 puts up 1."]


def test_a_hand_that_is_said_at_the_end_lies_open():
    match = played(rulewright.load("liars_dice"), "3", "6", "bid 1 3")
    assert render.scene(match, "p1").players[1].facts[0].value.hidden
    match.play("liar")
    assert [each.facts[0].value.text for each in render.scene(match, None).players] == ["3", "6"]
    assert told(match)[-1].endswith("p1 shows 3, p2 shows 6")


# p2 has a secret card. Each of these may carry it into the place or the locals of the decisions that follow.
WAYS = [
    "inner(WHO, 1)",
    "inner(WHO, p2.card)",
    "let x = p2.card + 1\n    inner(WHO, x)",
    "let x = 1\n    if p2.card == 2: x = 2\n    inner(WHO, x)",
    "if p2.card == 1: inner(WHO, 1)\n    else: inner(WHO, 2)",
    "if p2.card == 1: inner(WHO, 1)\n    else: twin(WHO, 1)",
    "for x in 1..2 if x == p2.card: inner(WHO, x)",
    'let x = p2.card\n    say "{x}" to p2\n    inner(WHO, x)',
    "ask p2:\n        secret action pick(n in {p2.card}): inner(WHO, n)",
]
VALUES = ["me", "k", "v", "w", "p2.card", "me.card", "peek(p2)", "peek(me)", "v if k == 1 else 0", "p1.card"]
SPY = """
    each Player has card: 1..2 = 1 seen by self
    rule peek(p: Player) = p.card
    phase inner(me: Player, v: int):
        ask me:
            action go(k: 1..2): let w = v + k
    phase twin(me: Player, v: int):
        ask me:
            action go(j: 1..2):
                let k = 3 - j
                let w = v
"""
texts = st.lists(st.sampled_from(VALUES), min_size=1, max_size=2).map(lambda some: " ".join(f"{{{v}}}" for v in some))


def spying(way, asked, lines):
    main = f"phase main:\n    p2.card = random(1..2)\n    {way.replace('WHO', asked)}\n"
    return game_of(re.sub("(?m)^    ", "", SPY) + main + "\n".join(lines) + "\n")


def all_that_is_read(game, card, viewer):
    match = played(game, card)
    if f"pick {card}" in match.moves():
        match.play(f"pick {card}")
    question = render.scene(match, viewer).question
    match.play("go 1")
    return question, render.event_log(match, viewer)


@settings(max_examples=60)
@given(st.sampled_from(WAYS), st.sampled_from(["p1", "p2"]), texts, st.sampled_from([None, "same", "Twin {me}"]), texts)
@example(WAYS[5], "p1", "{me}", "Twin {me}", "{me}")
@example(WAYS[6], "p2", "{v}", None, "{v}")
def test_no_text_tells_a_secret(way, asked, sentence, twin, question):
    lines = [f'show inner.go{", twin.go" * (twin == "same")} as "{sentence}"']
    lines += [f'show twin.go as "{twin}"'] if twin not in (None, "same") else []
    lines += [] if re.search(r"\b[kw]\b", question) else [f'show inner as "{question}"']
    game = spying(way, asked, lines)
    for viewer in ("p1", None):
        assert all_that_is_read(game, "1", viewer) == all_that_is_read(game, "2", viewer)


def test_those_who_know_a_secret_are_told_the_sentence():
    game = spying(WAYS[0], "p2", ['show inner.go as "Holds {me.card}"', 'show inner as "You hold {me.card}"'])
    question, log = all_that_is_read(game, "2", "p2")
    assert (question, log[-1].text) == ("You hold 2", "Holds 2.")
    assert all_that_is_read(game, "2", "p1")[1][-1].text == "p2 goes (1)."


@pytest.mark.parametrize("name", BUNDLED)
def test_no_player_of_a_bundled_game_reads_code_or_an_internal_name(name):
    match, luck, read = rulewright.load(name).start(seed=1), random.Random(1), []
    for step in range(30):
        if match.over:
            break
        move = luck.choice(match.moves())
        if step % 10 == 9:
            view, action = render.PlayerView(match.game, match.position, match.asked), move.split()[0]
            read += [reason for _, reason in reasons(view, action, [])] if " " in move else []
            read.append(render.scene(match, match.asked).question)
        match.play(move)
    for entry in render.event_log(match, "p1"):
        assert entry.kind != "move" or re.fullmatch(r"p\d \w.*\.", entry.text)
        read += [entry.text, entry.summary, *entry.said, *(f"{each.phase} {each.summary}" for each in entry.later)]
    assert [text for text in read if re.search(r"[_`\[\]{}=+\u2192]|\w\.\w|rule forbids", text)] == []


@pytest.mark.parametrize(
    ("move", "told"),
    [
        ("step a1 b1", "p1 steps from a1 to b1. p1\u2019s rook goes from a1 to b1, in place of p2\u2019s pawn."),
        ("lay c1 2", "p1 lays road bend at c1 (turn 2). Road bend is now the tile at c1. The turn at c1 is now 2."),
        ("hire", "p1 hires. Row 1 of the men for hire loses a priest card."),
        ("place_meeple", "p1 places a meeple. The dice show 3 and 5."),
    ],
)
def test_default_sentences_tell_what_became_of_things(move, told):
    game = game_of("""
        kind Man: pawn, rook
        kind Card: priest, monk
        kind Tile: road_bend
        board Square: grid 3 by 1
        state men_for_hire[1..2]: bag of Card = {priest: 2}
        state dice: list of 1..6 max 2
        each Square has
            owner: Player? = Player[self.column]
            man: Man? = Man[3 - self.column]
            tile: Tile?
            turn: 0..3
        phase main:
            let drawn = random(Tile)
            ask p1:
                action step(origin: Square, to: Square):
                    to.owner = origin.owner
                    to.man = origin.man
                    origin.owner = none
                    origin.man = none
                action lay(at: Square, r: 0..3):
                    at.tile = drawn
                    at.turn = r
                action hire: men_for_hire[1] -= priest
                action place_meeple: dice = [3, 5]
    """)
    entry = render.event_log(played(game, "road_bend", move), "p1")[-1]
    assert f"{entry.text} {entry.summary}" == told
