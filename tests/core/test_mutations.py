"""Whatever is done to a good file, the result is a game or a problem."""

import random
import re
from functools import cache

from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

import rulewright
from rulewright.graph.export import graph_to_json
from support import BUNDLED, EXAMPLES

TOKEN = re.compile(r'##?.*|"[^"\n]*"|\w+|\n *| +|\.\.|[-+=<>!/]=|//|.')
STRANGERS = ["none", "{}", "[]", "nobody", "0", "-1", "2147483647", "true", "p1", "p4", "Player", "self", '"x"', "1..0"]
WRAPPERS = ["[{}]", "{{{}}}", "count({})", "first({})", "picks({}, 1)", "({} or none)", "{}.next", "{}[1]", "bag({})"]


@cache
def recipe_of(name):
    return rulewright.load(name).recipe


def mutated(text, dice):
    """Mostly swaps one word for another, as that gets past the parser."""
    tokens = TOKEN.findall(text.partition("\nscenario ")[0])
    words = [at for at, token in enumerate(tokens) if token.strip() and token[0] != "#"]
    for _ in range(dice.choice([1, 1, 1, 2, 3])):
        at = dice.choice(words)
        alike = [other for other in words if tokens[other][:1].isalnum() == tokens[at][:1].isalnum()]
        near = min(alike, key=lambda other: abs(other - at - dice.randint(-40, 40)))
        choices = [
            tokens[near],
            tokens[dice.choice(alike)],
            dice.choice(STRANGERS),
            dice.choice(WRAPPERS).format(tokens[at]),
        ]
        tokens[at] = dice.choice([*choices, *choices, ""])
    return "".join(tokens)


def exercise(recipe, dice):
    try:
        game = rulewright.Game(recipe)
    except rulewright.RulesError as error:
        assert error.problems
        assert all(problem.line >= 1 and problem.column >= 1 and str(problem) for problem in error.problems)
        return
    graph_to_json(game.graph)
    try:
        match = game.start(seed=0)
        for _ in range(30):
            if match.over:
                break
            move = dice.choice(match.moves())
            match.why_not(re.sub(r"\d+", str(dice.randint(0, 9)), move))
            match.play(move)
        assert match.state()["control"] and match.view("p1") is not None and match.places
    except rulewright.PlayError as error:
        assert str(error)


def mutant(name, dice):
    recipe = recipe_of(name)
    file = dice.choice(sorted(each for each in recipe.texts if each.endswith(".rules")))
    return evolve(recipe, texts={**recipe.texts, file: mutated(recipe.texts[file], dice)})


NAMES = [*BUNDLED, *[str(EXAMPLES / "tour_variant.rules")] * 6]


@settings(max_examples=80)
@given(st.sampled_from(NAMES), st.integers(0, 2**32))
def test_a_mutated_game_loads_and_plays_or_says_what_is_wrong(name, seed):
    dice = random.Random(seed)
    exercise(mutant(name, dice), dice)
