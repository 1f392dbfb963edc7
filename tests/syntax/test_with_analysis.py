"""What the parser and the formatter promise to the later stages."""

import re
import shutil

import pytest

import rulewright
from rulewright.graph.export import graph_to_json
from rulewright.resources import GAMES
from rulewright.syntax import format_source, limits
from syntax.helpers import EXAMPLES, source


def without_places(value):
    if isinstance(value, dict):
        return {key: without_places(part) for key, part in value.items() if key not in ("line", "column")}
    return list(map(without_places, value)) if isinstance(value, list) else value


@pytest.mark.parametrize(
    "path", [EXAMPLES / "tour_variant.rules", GAMES / "amyitis" / "amyitis.rules"], ids=["tour", "amyitis"]
)
def test_formatting_leaves_the_graph_unchanged(path, tmp_path):
    folder = shutil.copytree(path.parent, tmp_path / "game")

    def graph_after(change):
        for file in folder.glob("*.rules"):
            file.write_text(change(file.read_text(encoding="utf-8")), encoding="utf-8")
        return without_places(graph_to_json(rulewright.load(folder / path.name).graph))

    def untidy(text):
        return re.sub(r" +\|", "|", text.replace("\n\n", "\n\n\n").replace("    ", "\t")).replace(" += ", "+=")

    def tidy(text):
        formatted = format_source(source(text))
        assert formatted != text
        return formatted

    assert graph_after(untidy) == graph_after(tidy)


def problems_on_loading(text, tmp_path):
    path = tmp_path / "a.rules"
    path.write_text(f'game "A" for 2 players\n{text}\n', encoding="utf-8")
    with pytest.raises(rulewright.RulesError) as raised:
        rulewright.load(path)
    return raised.value.problems


@pytest.mark.parametrize(
    "text",
    [
        "stat pot: int\nphase main: pot += 1",
        "kind Suit: clubs hearts\nstate trump: Suit = hearts\nphase main: trump = clubs",
        "each Player has\n    coins int\nphase main: p1.coins += 1",
        "phase main:\n    let half = 1 / 2\n    if half > 0: end",
        "phase main\n    end",
    ],
)
def test_a_syntax_error_causes_no_further_problem(text, tmp_path):
    assert len(problems_on_loading(text, tmp_path)) == 1


def test_pythons_true_gets_its_fix(tmp_path):
    [problem] = problems_on_loading("phase main:\n    if True: end", tmp_path)
    assert "`true`" in problem.hint


@pytest.mark.parametrize("nest", ["abs({})", "1 + {}", "(1 if n < 0 else {})"])
def test_the_deepest_nesting_allowed_can_be_played(nest, tmp_path):
    value = "n"
    for _ in range(limits.MAX_EXPRESSION_DEPTH - 5):
        value = nest.format(value)
    lines = ["phase main:", *["if n > 0:"] * (limits.MAX_BLOCK_DEPTH - 1), f"n = {value}"]
    blocks = "\n".join(" " * depth + line for depth, line in enumerate(lines))
    path = tmp_path / "a.rules"
    path.write_text(f'game "A" for 2 players\nstate n: int = 1\n{blocks}')
    assert rulewright.load(path).start().over
