"""A game, ready to be played."""

import secrets
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache, partial
from typing import Literal

from attrs import evolve

from rulewright import syntax
from rulewright.analysis import SETTING, Query, Rules, analyse
from rulewright.diagnostics import RulesError, SettingsError, player_counts, wrong_call
from rulewright.graph import schemas
from rulewright.graph.game import Graph, bases
from rulewright.graph.values import Json, to_json
from rulewright.interpreter import Machine
from rulewright.runtime.tiers import Tiers
from rulewright.session.files import Location
from rulewright.session.match import Match
from rulewright.session.recipe import Recipe, parse_setting, read_recipe, written

_SEED_BITS = 32  # Short enough to read out, and exact in any JSON reader.


def load(
    game: Location,
    players: int | None = None,
    options: Mapping[str, object] | None = None,
    variants: Sequence[Location] = (),
) -> "Game":
    """Loads a `.rules` file, or a bundled game by name, for the fewest players unless told otherwise.

    `options` sets options and table cells, and `variants` are applied on top of the game, in order.
    """
    recipe, rules = read_recipe(game, [variants] if isinstance(variants, str) else variants)
    settings = tuple((name, written(value)) for name, value in (options or {}).items())
    return Game(evolve(recipe, players=players, settings=settings), rules)


class Game:
    """A game for one player count and one set of options. Make one with `load`."""

    def __init__(self, recipe: Recipe, rules: Rules | None = None) -> None:
        self.rules = rules or recipe.rules()
        if not self.rules.layers:
            raise RulesError(self.rules.problems)
        players = _checked_players(recipe.players, self.rules)
        analysis = analyse(self.rules, players, [parse_setting(*setting) for setting in recipe.settings])
        if analysis.graph is None:
            callers = all(problem.file == SETTING for problem in analysis.problems)
            raise (SettingsError if callers else RulesError)(analysis.problems)
        self.recipe = evolve(recipe, players=players)
        self.graph = analysis.graph
        self.outline = analysis.outline
        self.scope = analysis.scope
        self.index = analysis.index
        self.display = analysis.display
        if len(self.rules.layers) > 1 or recipe.settings:
            bases[self.graph] = partial(_base_graph, self.recipe, self.rules)
        self.query = lru_cache(maxsize=1024)(self._query)

    def __repr__(self) -> str:
        return f"<Game {self.title!r} for {self.players}>"

    def __reduce__(self) -> tuple[type["Game"], tuple[Recipe]]:
        return Game, (self.recipe,)

    @property
    def title(self) -> str:
        return self.graph.title

    @property
    def players(self) -> int:
        return self.graph.players

    @property
    def options(self) -> dict[str, Json]:
        return {option.name: to_json(option.value, option.type) for option in self.graph.options}

    @cached_property
    def machine(self) -> Machine:
        return Machine(self.graph)

    @cached_property
    def tiers(self) -> Tiers:
        return Tiers(self.machine)

    def seat_of(self, player: str) -> int:
        """A player's number, counted from 1."""
        seats = self.graph.seats
        if player not in seats.members:
            raise wrong_call(f"there is no player {player!r}", f"the players are {', '.join(seats.members)}")
        return seats.indexes[player]

    def start(self, seed: int | None = None, chance: Literal["auto", "manual"] = "auto") -> Match:
        """A new match. Chance settles itself from `seed`, or waits for `play` at each step if it is "manual"."""
        if chance not in ("auto", "manual"):
            raise wrong_call(f'chance is "auto" or "manual", not {chance!r}')
        return Match(self, secrets.randbits(_SEED_BITS) if seed is None else seed, manual=chance == "manual")

    def state_schema(self) -> Json:
        """The JSON Schema of `match.state()`."""
        return schemas.state_schema(self.graph)

    def view_schema(self) -> Json:
        """The JSON Schema of `match.view(player)`."""
        return schemas.view_schema(self.graph)

    def _query(self, expression: str) -> Query:
        return self.scope.query(syntax.parse_expression(syntax.normalise(expression, "expression")))


def base_of(game: Game) -> Game:
    """The game without its variants and settings, for the nearest number of players that it allows.

    Raises `RulesError` if it has a mistake that only a variant mends.
    """
    return _base(game.recipe, game.rules)


def _base(recipe: Recipe, rules: Rules) -> Game:
    rules = Rules(rules.layers[:1], (), is_saved=rules.is_saved)
    fewest, most = rules.player_range
    return Game(evolve(recipe, players=min(max(recipe.players or fewest, fewest), most), settings=()), rules)


def _base_graph(recipe: Recipe, rules: Rules) -> Graph:
    return _base(recipe, rules).graph


def _checked_players(players: int | None, rules: Rules) -> int:
    fewest, most = rules.player_range
    if players is None:
        return fewest
    if isinstance(players, bool) or not isinstance(players, int) or not fewest <= players <= most:
        raise wrong_call(f"{rules.layers[0].header.title} is for {player_counts(fewest, most)}, not {players!r}")
    return players
