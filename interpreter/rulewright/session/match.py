"""A match: one playing of a game."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import repeat
from typing import TYPE_CHECKING

from rulewright import syntax
from rulewright.diagnostics import IllegalMove, wrong_call
from rulewright.graph.values import Json, to_json
from rulewright.interpreter import Event, Position, views
from rulewright.interpreter.queries import answer
from rulewright.runtime.history import History, Point, checked_seed, tidied

if TYPE_CHECKING:
    from rulewright.session.files import Location
    from rulewright.session.game import Game


class Entry:
    """What one `undo` takes back: a move or an edit, and the chance outcomes that followed. Entry 0 is the start."""

    __slots__ = ("__weakref__", "before", "number", "point")

    def __init__(self, before: Entry | None, point: Point) -> None:
        self.before, self.point = before, point
        self.number: int = before.number + 1 if before else 0

    @property
    def history(self) -> History:
        return self.point.history

    def back_to(self, first: int) -> tuple[Entry, ...]:
        """The entries from number `first` up to this one, in order."""
        entries: list[Entry] = []
        entry: Entry | None = self
        while entry and entry.number >= first:
            entries.append(entry)
            entry = entry.before
        return tuple(reversed(entries))

    @property
    def points(self) -> list[History]:
        """The history after each of its steps."""
        return self.history.since(self.before.history if self.before else None)

    @property
    def position(self) -> Position:
        return self.history.position

    @property
    def edit(self) -> str | None:
        return self.points[0].edit

    @property
    def steps(self) -> list[str]:
        return [point.step for point in self.points if point.step is not None]

    @property
    def events(self) -> list[Event]:
        return [event for point in self.points for event in point.position.events]

    @property
    def mover(self) -> str | None:
        """The player whose move begins it; None for the start, an edit or chance."""
        seat = self.before.point.seat if self.before and self.edit is None else None
        return f"p{seat}" if seat else None


class Match:
    """One playing of a game. Make one with `game.start`.

    The public members use only its `point`, which may be on native code. `latest`, and all that is reached through it,
    is for the front ends, and needs the interpreter.
    """

    def __init__(self, game: Game, seed: int, manual: bool) -> None:
        self.game = game
        self.seed = checked_seed(seed)
        self.manual = manual
        self._latest = Entry(None, game.tiers.start(None if manual else self.seed))

    @classmethod
    def from_entries(
        cls, game: Game, seed: int, manual: bool, entries: Iterable[tuple[str | None, Sequence[str]]]
    ) -> Match:
        """A recorded match, from each entry's edit and steps. Only the outcomes to come are drawn from `seed`."""
        match = cls(game, seed, manual=True)
        for number, (edit, steps) in enumerate(entries):
            before = match._latest if number else None
            if edit is not None:
                match.edit(edit)
            if edit is not None or steps:
                match._latest = Entry(before, match.history.replay(steps))
        match.manual = manual
        return match

    @classmethod
    def from_steps(cls, game: Game, steps: Iterable[str], seed: int = 0) -> Match:
        """The match that some moves and chance outcomes lead to. Its chance is manual if they stop at a chance step."""
        match = cls(game, seed, manual=True)
        for step in steps:
            play = match.extend if match.position.at_chance else match.play
            play(step)
        match.manual = match.position.at_chance
        return match

    def __repr__(self) -> str:
        return f"<Match of {self.game.title!r}, {f'asking {self.asked}' if self.asked else 'over'}>"

    @property
    def latest(self) -> Entry:
        self.game.tiers.watched = True
        return self._latest

    @property
    def entries(self) -> tuple[Entry, ...]:
        """Every entry, from the start."""
        return self.latest.back_to(0)

    @property
    def point(self) -> Point:
        return self._latest.point

    @property
    def history(self) -> History:
        return self.latest.history

    @property
    def position(self) -> Position:
        return self.history.position

    @property
    def steps(self) -> list[str]:
        """Every move and chance outcome so far, as a manual match would play them."""
        return self.point.steps

    @property
    def asked(self) -> str | None:
        """Who is to play: a player, "chance", or None once the game is over."""
        point = self._latest.point
        return f"p{point.seat}" if point.seat else None if point.over else "chance"

    @property
    def over(self) -> bool:
        """Whether the game has ended."""
        return self._latest.point.over

    @property
    def winners(self) -> list[str]:
        """The players who have won; nobody until the game is over."""
        return [f"p{seat}" for seat in self.point.standings().winners] if self.over else []

    @property
    def places(self) -> dict[str, int]:
        """Each player's place; until the game is over, as `rank` stands now."""
        return dict(zip(self.game.graph.seats.members, self.point.standings().places, strict=True))

    @property
    def scores(self) -> dict[str, int]:
        """Each player's score; until the game is over, as `rank` stands now."""
        return dict(zip(self.game.graph.seats.members, self.point.standings().scores, strict=True))

    def moves(self) -> list[str]:
        """The legal moves, or a chance step's distinct outcomes."""
        return self._latest.point.moves()

    def chances(self) -> dict[str, Fraction]:
        """How likely each outcome of the pending chance step is; empty if there is none."""
        if not (weights := self.point.weights()):
            return {}
        return dict(zip(self.moves(), map(_fraction, weights, repeat(sum(weights))), strict=False))

    def play(self, move: str) -> None:
        """Plays a move or a chance outcome, and then any chance that follows, unless chance is manual.

        Raises `IllegalMove` or `PlayError`, and then the match is as it was.
        """
        latest, seed = self._latest, None if self.manual else self.seed
        point, move = latest.point, move if isinstance(move, str) else str(move)
        if type(point) is History:
            latest.point = self.game.tiers.fastest(point)  # In the entry, so that copies need not move it again.
            if latest.point is point:
                self._latest = Entry(latest, self.game.tiers.after(point, move, seed))
                return
        self._latest = Entry(latest, latest.point.after(move, seed))

    def why_not(self, move: str) -> str | None:
        """The reason that a move cannot be played, or None if it can."""
        return None if tidied(move) in self.moves() else self.point.history.why_not(tidied(move))

    def edit(self, statements: str) -> None:
        """Changes fields, as a scenario's `given` does. If that raises an error, the match is as it was."""
        source = syntax.normalise(statements, "edit")
        routine = self.game.scope.statements(syntax.parse_statements(source), source.whole)
        history = self.history.edited(routine, source.text)
        if any(event.kind == "chance" for event in history.position.events):
            raise wrong_call("an edit cannot use chance", "name the value that you want")
        self._latest = Entry(self._latest, history.after(None, None if self.manual else self.seed))

    def extend(self, outcome: str) -> None:
        """Plays a chance outcome as part of the last entry."""
        self._latest = Entry(self._latest.before, self.history.play(outcome))

    def settle(self) -> None:
        """Lets pending chance run up to the next decision, as part of the last entry, even if chance is manual."""
        if self.position.at_chance:
            self._latest = Entry(self._latest.before, self.history.settle(self.seed))

    def save(self, path: Location) -> None:
        """Writes the match and its rules to a file, for `rulewright.resume`. Only a sound save is ever replaced."""
        from rulewright.session import saves

        saves.write(self, path)

    def undo(self) -> None:
        """Goes back to before the last `play`."""
        if self._latest.before is None:
            raise IllegalMove("undo", "nothing has been played yet")
        self._latest = self._latest.before

    def at(self, entry: Entry) -> Match:
        """A copy of the match as it stood after an entry, which may have been undone since."""
        twin = self.copy()
        twin._latest = entry
        return twin

    def copy(self, seed: int | None = None) -> Match:
        """An independent match in the same position, with the same future draws unless it is given a seed."""
        twin = object.__new__(type(self))
        twin.game, twin.manual, twin._latest = self.game, self.manual, self._latest
        twin.seed = self.seed if seed is None else checked_seed(seed)
        return twin

    def __deepcopy__(self, memo: object) -> Match:
        return self.copy()

    def value(self, expression: str) -> Json:
        """An expression's value as JSON data. It sees everything."""
        query = self.game.query(expression)
        assert query.rule.result is not None
        return to_json(self.point.read(answer, query.rule, query.needs), query.rule.result)

    def state(self) -> Json:
        """The whole position as JSON data."""
        return views.state_json(self.game.machine, self.position)

    def view(self, player: str) -> Json:
        """What a player may see of the position, as JSON data."""
        return self.point.view(self.game.seat_of(player))


_fraction = lru_cache(maxsize=1024)(Fraction)
