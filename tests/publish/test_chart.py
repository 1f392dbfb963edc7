import re
import shutil
import subprocess

import pytest
from click.testing import CliRunner

import rulewright
from rulewright.cli import rulewright as command_line
from rulewright.graph import flow
from rulewright.publish.chart import flow_chart
from rulewright.publish.diagrams import to_dot, to_mermaid
from support import BUNDLED, game_of

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")

MARKET = """
    state coins: count
    phase main:
        while coins < 5: turn()
        reckon()
    phase reckon: coins += 1
    phase turn:
        ask p1:
            action shop: buy()
            action rest: return
            action quit: win p2
    phase buy:
        repeat:
            ask p1:
                action take
                action done: break
"""


def edges(game):
    return {(each.source.title, each.label, each.target.title) for each in flow_chart(game).edges}


def svg(dot):
    done = subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, encoding="utf-8", check=True)
    assert not done.stderr
    return done.stdout


def test_the_edges_follow_actions_loops_and_jumps():
    test = "As long as the coins are less than 5"
    assert edges(game_of(MARKET)) == {
        ("Start", "", test),
        (test, "", "Turn"),
        ("Turn", "shop", "Buy"),
        ("Turn", "rest", test),
        ("Turn", "quit: won by player 2", "End"),
        ("Buy", "take", "Buy"),
        ("Buy", "done", test),
        (test, "then", "Reckon"),
        ("Reckon", "", "End"),
    }


def test_a_pass_of_a_counted_loop_does_not_look_like_the_end_of_the_game():
    game = game_of(
        "phase main:\n    repeat 3:\n        ask p1:\n            action wait\n            action quit: end\n"
    )
    assert edges(game) >= {("", "wait", "3 times"), ("", "quit", "End"), ("3 times", "then", "End")}


def test_an_after_hook_is_played_although_its_action_returns():
    found = edges(game_of(MARKET, "after turn.rest: reckon()"))
    assert ("Turn", "rest", "Reckon") in found


def test_phases_that_multiply_at_each_level_still_make_a_small_chart():
    levels = "".join(f"phase level{at}:\n    level{at + 1}()\n    level{at + 1}()\n" for at in range(14))
    game = game_of(f"phase main: level0()\n{levels}phase level14:\n    ask p1:\n        action wait\n")
    assert 10 < len(list(flow_chart(game).top.nodes())) <= 32


def outside_abilities(main):
    """The routines that play reaches without an ability, which a chart draws as one box."""
    found = [main]
    for routine in found:
        called = {node.routine for node in routine.nodes if isinstance(node, flow.Call)}
        found += [each for each in called if each not in found and "." not in each.name]
    return found


@pytest.mark.parametrize("name", BUNDLED)
def test_every_action_is_drawn_and_every_box_lies_between_start_and_end(name):
    game = rulewright.load(name)
    chart = flow_chart(game)
    nodes = list(chart.top.nodes())
    asks = [node for each in outside_abilities(game.graph.main) for node in each.nodes if hasattr(node, "actions")]
    drawn = {action for node in nodes for action in node.actions}
    assert drawn == {action.name.replace("_", " ") for ask in asks for action in ask.actions}
    assert {edge.target for edge in chart.edges} == set(nodes[1:])
    assert {edge.source for edge in chart.edges} == set(nodes[:-1])


@needs_graphviz
def test_amyitis_fits_on_one_screen():
    dot = CliRunner().invoke(command_line, ["graph", "amyitis", "--format", "dot"]).output
    width, height = map(int, re.search(r'width="(\d+)pt" height="(\d+)pt"', svg(dot)).groups())
    assert width <= 1440 and height <= 900


@needs_graphviz
def test_text_stays_text():
    odd = r"<b>\\N & \"x\""
    game = game_of(f'game "{odd}" for 2 players\nphase main:\n    if "{odd}" == "x": end\n')
    assert "&lt;b&gt;\\N &amp; &quot;x&quot;" in svg(to_dot(flow_chart(game)))
    assert "#60;b#62;#92;#92;N #38; #92;#34;x#92;#34;" in to_mermaid(flow_chart(game))
