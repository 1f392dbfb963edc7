"""Writes a match as a scenario, and runs it to be sure that it passes."""

from pathlib import Path
from tempfile import NamedTemporaryFile

from attrs import evolve

from rulewright import storage
from rulewright.analysis import Unreadable
from rulewright.diagnostics import RulesError
from rulewright.repl.entry import Mistyped
from rulewright.session import files
from rulewright.session.match import Match
from rulewright.session.recipe import Recipe, read_recipe
from rulewright.session.reloading import Origin
from rulewright.session.scenarios import scenario_of
from rulewright.syntax import quoted_text, tree


def passing(match: Match, title: str) -> str:
    """A scenario to put in the game's last file."""
    text = _scenario(match, title)
    recipe = match.game.recipe
    last = (recipe.game, *recipe.variants)[-1]
    _verify(evolve(recipe, texts={**recipe.texts, last: f"{recipe.texts[last]}\n{text}\n"}), None)
    return text


def write(match: Match, path: Path, origin: Origin) -> None:
    """Makes a new file of tests, or adds to one that is there. Unless the scenario passes, the file is as it was."""
    try:
        earlier = files.read_file(path).text if path.exists() else None
    except Unreadable as error:
        raise Mistyped(error.message) from None
    title = next(
        title for number in range(1, 10**6) if f'"{(title := f"Played game {number}")}"' not in (earlier or "")
    )
    addition = "\n" * (earlier is not None and not earlier.endswith("\n")) + f"\n{_scenario(match, title)}\n"
    start = _header(origin, path.absolute().parent) if earlier is None else earlier
    try:
        # A draft beside it finds its base as the file itself will.
        with NamedTemporaryFile(prefix=storage.DRAFT_PREFIX, dir=path.parent, delete=False) as draft:
            draft.write((start + addition).encode())
        try:
            _verify(read_recipe(draft.name)[0], path)
        finally:
            Path(draft.name).unlink()
        if earlier is not None and b"\0" in path.read_bytes():
            raise Mistyped(f"{path} is not in UTF-8, so nothing can be added to it; name a new file")
        with path.open("a", encoding="utf-8") as file:
            file.write(start + addition if earlier is None else addition)
    except (OSError, ValueError) as error:
        raise Mistyped(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None


def _verify(recipe: Recipe, path: Path | None) -> None:
    from rulewright.check.scenarios import errors_of_last_scenario

    if errors := errors_of_last_scenario(recipe.rules()):
        advice = "; if the rules have changed since the game began, :reload first" if path else ""
        raise Mistyped(f"the scenario would not pass{f' in {path}' if path else ''}: {errors[0].message}{advice}")


def _header(origin: Origin, folder: Path) -> str:
    """The start of a new file. Variants that were combined only on the command line are copied into it."""
    recipe, rules = read_recipe(origin.game, origin.variants)
    if not (layers := rules.layers):
        raise RulesError(rules.problems)
    links = {(name, says): to for name, says, to in recipe.links}
    chained = 1
    while chained < len(layers):
        layer = layers[chained]
        if links.get((layer.sources[0].name, layer.header.base or "")) != layers[chained - 1].sources[0].name:
            break
        chained += 1
    # A file of tests can be no base.
    last = next(each for each in layers[chained - 1 :: -1] if each.header.role != "tests")
    base = quoted_text(files.reference(last.sources[0], folder))
    if chained == len(layers):
        return f"tests of {base}\n"
    kept = (each for layer in layers[chained:] for each in layer.declarations if not isinstance(each, tree.Scenario))
    fewest, most = rules.player_range
    copied = "\n\n".join(dict.fromkeys(each.span.text.rstrip() for each in kept))
    return f'variant "As played" of {base} for {fewest}..{most} players\n\n{copied}\n'


def _scenario(match: Match, title: str) -> str:
    # A scenario settles pending chance by itself before it expects anything.
    entry = next((each for each in reversed(match.entries) if not each.position.at_chance), None)
    if entry is None:
        raise Mistyped("chance is still setting up, so there is nothing to expect yet")
    return scenario_of(match.at(entry), title)
