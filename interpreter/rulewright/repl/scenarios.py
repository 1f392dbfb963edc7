"""Writes a match as a scenario, and runs it to be sure that it passes."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from textwrap import indent

from attrs import evolve

from rulewright import syntax
from rulewright.analysis import Unreadable
from rulewright.diagnostics import RulesError, Source, printable
from rulewright.graph.expressions import Field
from rulewright.graph.types import BoolType
from rulewright.graph.values import show
from rulewright.interpreter import EvalError
from rulewright.interpreter.queries import answer
from rulewright.render import ALL, PlayerView
from rulewright.render.events import named
from rulewright.render.player_view import FieldEntry
from rulewright.repl.entry import Mistyped
from rulewright.repl.sitting import Origin
from rulewright.session import files
from rulewright.session.match import Match, Moment
from rulewright.session.recipe import Recipe, read_recipe
from rulewright.syntax import tree

_WIDTH = 120
_MAX_EXPECTED = 60
_MAX_WORK = 10**15  # No limit in effect: this game has just been played.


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
    # A draft beside it finds its base as the file itself will.
    draft = path.with_name(f".{os.getpid()}-{path.name}.rules")
    try:
        try:
            draft.write_text(start + addition, encoding="utf-8")
            _verify(read_recipe(draft)[0], path)
        finally:
            draft.unlink(missing_ok=True)
        if earlier is not None and b"\0" in path.read_bytes():
            raise Mistyped(f"{path} is not in UTF-8, so nothing can be added to it; name a new file")
        with path.open("a", encoding="utf-8") as file:
            file.write(start + addition if earlier is None else addition)
    except (OSError, ValueError) as error:
        raise Mistyped(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None


def _verify(recipe: Recipe, path: Path | None) -> None:
    from rulewright.check.budget import Budget
    from rulewright.check.builds import Builds
    from rulewright.check.scenarios import Scenarios

    rules = recipe.rules()
    problems = list(rules.problems)
    if rules.layers and rules.scenarios:
        runner = Scenarios(Builds(rules, Budget(_MAX_WORK)))
        script = runner.compile(rules.scenarios[-1])
        problems += script.problems
        problems += filter(None, [runner.run(script)] if script.is_whole else [])
    if errors := [problem for problem in problems if problem.severity == "error"]:
        advice = "; if the rules have changed since the game began, :reload first" if path else ""
        raise Mistyped(f"the scenario would not pass{f' in {path}' if path else ''}: {errors[0].message}{advice}")


def _header(origin: Origin, folder: Path) -> str:
    """Variants that were combined only on the command line have no file in common, so they are copied into this one."""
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
    base = _reference(
        next(each for each in layers[chained - 1 :: -1] if each.header.role != "tests").sources[0], folder
    )
    if chained == len(layers):
        return f'tests of "{base}"\n'
    kept = (each for layer in layers[chained:] for each in layer.declarations if not isinstance(each, tree.Scenario))
    fewest, most = rules.player_range
    copied = "\n\n".join(dict.fromkeys(each.span.text.rstrip() for each in kept))
    return f'variant "As played" of "{base}" for {fewest}..{most} players\n\n{copied}\n'


def _reference(source: Source, folder: Path) -> str:
    path = Path(source.name)
    bundled = files.bundled().get(path.stem)
    if bundled and bundled.resolve() == path.resolve():
        return path.stem
    return Path(os.path.relpath(path, folder)).as_posix().replace("\\", "\\\\").replace('"', '\\"')


def _scenario(match: Match, title: str) -> str:
    match = match.copy()
    # A scenario settles pending chance by itself before it expects anything.
    while match.asked == "chance" and len(match.history) > 1:
        match.undo()
    if match.asked == "chance":
        raise Mistyped("chance is still setting up, so there is nothing to expect yet")
    game = match.game
    settings = [("players", game.players)] * (len(set(game.graph.player_range)) > 1) + list(game.recipe.settings)
    lines = [f"with {', '.join(f'{name} = {value}' for name, value in settings)}"] * bool(settings)
    lines += [*_steps(match.history), *_packed("expect", " and ", _expectations(match))]
    return printable(f'scenario "{title}":\n' + indent("\n".join(lines), "    "))


def _steps(history: list[Moment]) -> Iterator[str]:
    steps: list[tuple[str, str]] = []
    for moment in history:
        if moment.edit is not None:
            # A `given` that came first would run before the game's own setting up.
            steps += [("expect", "not over")] * (not steps) + [("given", moment.edit)]
        steps += [
            ("play" if each.kind == "move" else "chance", f'"{each.text}"')
            for each in moment.events
            if each.kind != "say"
        ]
    for word, group in groupby(steps, key=lambda step: step[0]):
        texts = [text for _, text in group]
        if word == "given":
            yield from (f"given:\n{indent(text, '    ')}" for text in texts)
        else:
            yield from _packed(word, ", ", texts)


def _packed(word: str, joint: str, parts: list[str]) -> list[str]:
    lines: list[str] = []
    for part in parts:
        if lines and len(lines[-1] + joint + part) <= _WIDTH - 4:
            lines[-1] += joint + part
        else:
            lines.append(f"{word} {part}")
    return lines


def _expectations(match: Match) -> list[str]:
    """The result, and the fields that have changed since the start, the players' first."""
    graph, sight = match.game.graph, PlayerView(match.game, match.position, ALL)
    first = PlayerView(match.game, match.game.machine.blank(), ALL)
    expected = [f"asked == {match.asked}"]
    if match.over:
        expected = ["over", f"winners == {{{', '.join(match.winners)}}}" if match.winners else "not winners"]
        expected += [f"score({player}) == {score}" for player, score in match.scores.items() if graph.rank]
    fields = sorted(graph.fields, key=lambda field: (field.owner is not graph.seats, field.owner is not None))
    pairs = (
        (field, *pair) for field in fields for pair in zip(first.entries(field), sight.entries(field), strict=True)
    )
    stated = (_stated(match, field, now) for field, was, now in pairs if was != now)
    return [*expected, *islice(filter(None, stated), _MAX_EXPECTED)]


def _stated(match: Match, field: Field, entry: FieldEntry) -> str | None:
    """That an entry has its value. None if the game's own names hide those that it takes to say so."""
    member, place = named(field, entry)
    for holder in (f"{member}.", f"{field.owner.name}.{member}.") if field.owner else ("",):
        text = f"{holder}{place} == {show(entry.value, field.type)}"
        if entry.value is None:
            text = f"{holder}{place} is none"
        elif isinstance(field.type, BoolType) or entry.value in ((), {}):
            text = f"{'' if entry.value else 'not '}{holder}{place}"
        with suppress(RulesError, EvalError):
            node = syntax.parse_expression(Source("expectation", text))
            query = match.game.scope.query(node, in_scenario=True, as_condition=True)
            if answer(match.game.machine, match.position, query.rule, query.needs):
                return text
    return None
