"""What the graph tells of a design: teams, rows, the box, payments and dice."""

import pytest

import rulewright
from rulewright.graph import flow
from rulewright.graph.call_graph import nodes_in_play
from rulewright.graph.traits import cooperative
from support import game_of, problems_of

FOUR = """\
game "Four" for 4 players
kind Side: red, blue
each Player has
    n: count
    side: Side?
    wing: Side = red if self.index < 3 else blue
{declarations}
phase main:
    for me in Player:
        ask me:
            action go(k: 0..1): me.n += k
            action join(s: Side): me.side = s
        {ending}
"""
ALONE, PAIRS, TOGETHER = (0, 1, 2, 3), (0, 1, 0, 1), (0, 0, 0, 0)


@pytest.mark.parametrize(
    ("declarations", "ending", "teams"),
    [
        ("", "if me.n > 0: win {p1, p3} if p1.n > 0 else {p2, p4}", PAIRS),
        ("", "if me.n > 0: win {me, me.next.next}", PAIRS),
        ("", "if me.n > 0: win p1 if p1.n > 0 else Player - p1", (0, 1, 1, 1)),
        ("", "if me.n > 0: win {me, me.next}", ALONE),
        ("", "if me.n > 0: win {p for p in Player if p.wing == me.wing}", (0, 0, 1, 1)),
        ("", "if me.n > 0: win me", ALONE),
        ("", "if me.n > 0: win p1", ALONE),
        ("", "if me.n > 0: win {p for p in Player if p.n > 0}", ALONE),
        ("", "if me.n > 0: win Player if p1.n > 0 else nobody", TOGETHER),
        ("rank p by p.n", "if me.n > 0: win Player", ALONE),
        ("rank p by sum(q.n for q in Player)", "if me.n > 0: end", TOGETHER),
        ("team p by p.index % 2", "if me.n > 0: win me", PAIRS),
        ("team p by true", "if me.n > 0: win me", TOGETHER),
        ("team p by p", "if me.n > 0: win Player", ALONE),
        ("team p by p.wing", "if me.n > 0: end", (0, 0, 1, 1)),
        ("team p by p.side", "if me.n > 0: end", None),
    ],
)
def test_teams(declarations, ending, teams):
    graph = game_of(FOUR.replace("{declarations}", declarations).replace("{ending}", ending)).graph
    assert graph.teams == teams
    assert cooperative(graph) == (teams == TOGETHER)
    assert (graph.team is None) == (teams == ALONE and "team" not in declarations)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("team p by p.n then p.index", "`team` has one key"),
        ("team pairs p by p.n", "a game has one `team`"),
        ("team p by {p, p.next}", "a number, a member or a bool"),
        ("team p by 1 // (p.index - 1)", "zero"),
        ("team p by 1\nteam p by 2", "declared twice"),
        ("box {red: p1.n}", "a constant is needed here"),
        ("box 3", "a collection of members or numbers"),
        ("box {red: -1}", "-1"),
    ],
)
def test_mistakes_in_team_and_box(line, message):
    (problem,) = problems_of(FOUR.replace("{declarations}", line).replace("{ending}", "end"))
    assert message in problem.message


def test_team_and_box_are_still_names():
    game = game_of("""\
        game "Names" for 2 players
        kind Thing: box, crate
        each Player has team: count
        team p by p.team
        box {box: 2}
        phase main:
            let box = 1
            p1.team = box
    """)
    assert game.start().value("p1.team") == 1


def test_a_variant_adds_to_the_box_or_replaces_it(tmp_path):
    base = FOUR.replace("{declarations}", "box {red: 2}\nbox Side").replace("{ending}", "end")
    (tmp_path / "base.rules").write_text(base)

    def varied(lines):
        (tmp_path / "v.rules").write_text(f'variant "V" of "base"\n{lines}\n')
        return rulewright.load(tmp_path / "v.rules").graph

    assert [line.value for line in varied("box blue").box] == [{1: 2}, {1: 1, 2: 1}, {2: 1}]
    assert [line.value for line in varied("box red\nreplace box {blue: 3}").box] == [{1: 1}, {2: 3}]
    assert varied("replace team p by p.index % 2").teams == PAIRS


def test_only_a_copy_has_a_row():
    kind = game_of("""\
        game "Rows" for 2 players
        kind Card:
            | name    | cost | copies |
            | hut     | 1    | 2      |
            | level_1 | 2    | 1      |
            | level_2 | 2    | 1      |
        phase main: end
    """).graph.kinds[1]
    assert kind.row_names == ("hut", "hut", "level_1", "level_2")


@pytest.mark.parametrize(
    ("chance", "is_die"),
    [
        ("random(1..6)", True),
        ("random(1..sides)", True),
        ("random(faces)", True),
        ("random({1, 2, 3, 4})", True),
        ("random(0..6)", False),
        ("random(1..count(deck))", False),
        ("draw(deck)", False),
    ],
)
def test_dice(chance, is_die):
    graph = game_of(f"""\
        game "Dice" for 2 players
        option sides: 2..20 = 8
        rule faces = 1..sides
        state deck: set of 1..6 = 1..6
        phase main:
            let r = {chance}
    """).graph
    assert [node.is_die for node in nodes_in_play(graph) if isinstance(node, flow.Chance)] == [is_die]


def test_a_payment_is_told_from_a_requirement():
    graph = game_of("""\
        game "Pay" for 2 players
        state payday: count
        phase main:
            ask p1:
                action buy:
                    require payday >= 0
                    pay 0 from payday
    """).graph
    (ask,) = (node for node in nodes_in_play(graph) if isinstance(node, flow.Ask))
    assert [line.payment for line in ask.actions[0].head if isinstance(line, flow.Require)] == [False, True]
