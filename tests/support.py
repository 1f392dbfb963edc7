"""Small games written inside tests."""

import random
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest

import rulewright
from rulewright.render.view.differences import first_difference, why_stopped
from rulewright.session import files
from rulewright.session.recipe import Recipe
from rulewright.session.reloading import replay_under

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "tests" / "examples"
BUNDLED = [name for name in files.bundled() if not name.endswith("_tests")]
VARIANTS = [name for name in BUNDLED if '\nvariant "' in files.bundled()[name].read_text(encoding="utf-8")]
# The larger games and their variants. Their games are long, so the dearest tests of every game do less with them.
LARGER = [name for name in BUNDLED if files.bundled()[name].parent.name != "classics"]

HEADER = 'game "Test" for 2..3 players\n'
IDLE = "\nphase main:\n    ask p1:\n        action wait\n"


def game_of(text, *variants, players=None, **others):
    """A game from its declarations, with variants on top of one another, and other files by name."""
    texts = {name.replace("_csv", ".csv"): textwrap.dedent(content) for name, content in others.items()}
    text = textwrap.dedent(text).lstrip("\n")
    texts["0"] = ("" if text.startswith("game ") else HEADER) + text + ("" if "phase main" in text else IDLE)
    for number, variant in enumerate(variants, 1):
        texts[str(number)] = f'variant "V{number}" of "{number - 1}"\n' + textwrap.dedent(variant).lstrip("\n")
    links = tuple((name, target, target) for name in texts for target in texts)
    return rulewright.Game(Recipe(str(len(variants)), (), texts, links, players))


def problems_of(text, *variants, **others):
    with pytest.raises(rulewright.RulesError) as raised:
        game_of(text, *variants, **others)
    return raised.value.problems


def played(game, *moves):
    match = game.start(seed=0, chance="manual")
    for move in moves:
        match.play(move)
    return match


def play_at_random(match, steps, seed=0):
    choose = random.Random(seed).choice
    for _ in range(steps):
        if not match.over:
            match.play(choose(match.moves()))
    return match


def replayed_under(old, game, viewer):
    """A match played again under other rules, with what a viewer is told of it."""
    replay = replay_under(old, game)
    difference, stop = (tell(old, replay, viewer) for tell in (first_difference, why_stopped))
    return SimpleNamespace(match=replay.match, difference=difference, stop=stop)
