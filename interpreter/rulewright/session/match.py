"""One playing of a game."""

from __future__ import annotations

import operator
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from rulewright import syntax
from rulewright.diagnostics import IllegalMove, PlayError, wrong_call
from rulewright.graph.values import Json, to_json
from rulewright.interpreter import EvalError, Event, Position, Standings, refusals, views
from rulewright.interpreter.queries import answer

if TYPE_CHECKING:
    from rulewright.session.files import Location
    from rulewright.session.game import Game


class Entry(NamedTuple):
    """What one `undo` takes back: a move or an edit, and the chance outcomes that followed. The first is the start."""

    steps: tuple[str, ...]
    edit: str | None = None


class Moment(NamedTuple):
    """Where the match stood after an entry, what happened on the way, and the chance steps so far."""

    position: Position
    events: tuple[Event, ...]
    rolled: int
    edit: str | None = None

    @property
    def entry(self) -> Entry:
        return Entry(tuple(event.text for event in self.events if event.kind != "say"), self.edit)


class Match:
    """Make one with `game.start`."""

    def __init__(self, game: Game, seed: int, manual: bool) -> None:
        self.game = game
        self.seed = _checked_seed(seed)
        self.manual = manual
        self.history: list[Moment] = []
        self._advance(None, 0)

    @classmethod
    def from_entries(cls, game: Game, seed: int, manual: bool, entries: Iterable[Entry]) -> Match:
        """A recorded match. Its past outcomes are the recorded ones, and only those to come are drawn from `seed`."""
        match = cls(game, seed, manual=True)
        for number, (steps, edit) in enumerate(entries):
            first = len(match.history) if number else 0
            if edit is not None:
                match.edit(edit)
            for step in steps:
                match.play(step)
            match.join(first)
        match.manual = manual
        return match

    def __repr__(self) -> str:
        return f"<Match of {self.game.title!r}, {f'asking {self.asked}' if self.asked else 'over'}>"

    @property
    def position(self) -> Position:
        return self.history[-1].position

    @property
    def steps(self) -> list[str]:
        """Every move and chance outcome so far, as a manual match would play them."""
        return [event.text for moment in self.history for event in moment.events if event.kind != "say"]

    @property
    def edited(self) -> bool:
        """Whether fields were changed from outside the rules, so that `steps` alone do not lead to this position."""
        return any(moment.edit is not None for moment in self.history)

    @property
    def asked(self) -> str | None:
        """A player, "chance", or None once the game is over."""
        position = self.position
        return f"p{position.seat}" if position.seat else None if position.over else "chance"

    @property
    def over(self) -> bool:
        return self.history[-1].position.result is not None

    @property
    def winners(self) -> list[str]:
        result = self.position.result
        return [f"p{seat}" for seat in result.winners] if result else []

    @property
    def places(self) -> dict[str, int]:
        return dict(zip(self.game.graph.seats.members, self._standings().places, strict=True))

    @property
    def scores(self) -> dict[str, int]:
        return dict(zip(self.game.graph.seats.members, self._standings().scores, strict=True))

    def moves(self) -> list[str]:
        """The legal moves, or a chance step's distinct outcomes."""
        return list(self.game.machine.steps(self.history[-1].position))

    def chances(self) -> dict[str, Fraction]:
        """How likely each outcome of the pending chance step is; empty if there is none."""
        outcomes = self.game.machine.outcomes(self.position)
        total = sum(outcome.copies for outcome in outcomes.values())
        return {text: Fraction(outcome.copies, total) for text, outcome in outcomes.items()}

    def play(self, move: str) -> None:
        """Raises `IllegalMove` or `PlayError`, and then the match is as it was."""
        position, _, rolled, _ = self.history[-1]
        if not isinstance(move, str) or move not in self.game.machine.steps(position):
            move = _tidied(move)
            if reason := self.why_not(move):
                raise IllegalMove(move, reason)
        self._advance(move, rolled + position.at_chance)
        position.steps = None  # Kept for every past position, the lists of moves would take most of the memory.

    def why_not(self, move: str) -> str | None:
        """The reason that a move cannot be played, or None if it can."""
        with self._playing():
            refusal = refusals.why_not(self.game.machine, self.position, _tidied(move))
        return refusal.reason if refusal else None

    def edit(self, statements: str) -> None:
        """Changes fields, as a scenario's `given` does. If that raises an error, the match is as it was."""
        source = syntax.normalise(statements, "edit")
        routine = self.game.scope.statements(syntax.parse_statements(source), source.whole)
        with self._playing():
            position = self.game.machine.edit(self.position, routine)
        if any(event.kind == "chance" for event in position.events):
            raise wrong_call("an edit cannot use chance", "name the value that you want")
        self.history.append(Moment(position, position.events, self.history[-1].rolled, source.text))
        if not self.manual:
            try:
                self.settle()
            except PlayError:
                self.history.pop()
                raise

    def settle(self) -> None:
        """Lets pending chance run up to the next decision, as part of the last entry, even if chance is manual."""
        position, _, rolled, _ = self.history[-1]
        if position.at_chance:
            manual, self.manual = self.manual, False
            try:
                with self._playing():
                    self.play(self.game.machine.roll(position, self.seed, rolled))
            finally:
                self.manual = manual
            self.join(len(self.history) - 2)

    def join(self, first: int) -> None:
        """Makes one entry of those from `first` on."""
        if len(moments := self.history[first:]) > 1:
            events = tuple(event for moment in moments for event in moment.events)
            self.history[first:] = [moments[-1]._replace(events=events, edit=moments[0].edit)]

    def save(self, path: Location) -> None:
        """Writes the match and its rules to a file, for `rulewright.resume`. Only a sound save is ever replaced."""
        from rulewright.session import saves

        saves.write(self, path)

    def undo(self) -> None:
        """Goes back to before the last `play`."""
        if len(self.history) == 1:
            raise IllegalMove("undo", "nothing has been played yet")
        self.history.pop()

    def copy(self, seed: int | None = None) -> Match:
        """An independent match in the same position, with the same future draws unless it is given a seed."""
        twin = object.__new__(Match)
        vars(twin).update(
            vars(self), history=self.history.copy(), seed=self.seed if seed is None else _checked_seed(seed)
        )
        return twin

    def __copy__(self) -> Match:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Match:
        return self.copy()

    def value(self, expression: str) -> Json:
        """An expression's value as JSON data. It sees everything."""
        query = self.game.query(expression)
        assert query.rule.result is not None
        with self._playing():
            return to_json(answer(self.game.machine, self.position, query.rule, query.needs), query.rule.result)

    def state(self) -> Json:
        """The whole position as JSON data."""
        return views.state_json(self.game.machine, self.position)

    def view(self, player: str) -> Json:
        """What a player may see of the position."""
        seats = self.game.graph.seats
        if player not in seats.members:
            raise wrong_call(f"there is no player {player!r}", f"the players are {', '.join(seats.members)}")
        with self._playing():
            return views.view_json(self.game.machine, self.position, seats.indexes[player])

    def _standings(self) -> Standings:
        with self._playing():
            return self.game.machine.standings(self.position)

    def _advance(self, move: str | None, rolled: int) -> None:
        machine = self.game.machine
        events: list[Event] = []
        attempted, first = move, rolled
        try:
            position = machine.start() if move is None else machine.play(self.history[-1].position, move)
            events += position.events
            while position.at_chance and not self.manual:
                attempted = None
                attempted = machine.roll(position, self.seed, rolled, rolled - first)
                position = machine.play(position, attempted)
                events += position.events
                rolled += 1
        except EvalError as fault:
            steps = [event.text for event in events if event.kind != "say"]
            raise PlayError(fault.problem, [*self.steps, *steps, *filter(None, [attempted])]) from None
        self.history.append(Moment(position, tuple(events), rolled))

    @contextmanager
    def _playing(self) -> Iterator[None]:
        try:
            yield
        except EvalError as fault:
            raise PlayError(fault.problem, self.steps) from None


def _tidied(move: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(move)).split())


def _checked_seed(seed: int) -> int:
    try:
        return operator.index(seed)
    except TypeError:
        raise wrong_call(f"a seed is a whole number, not {seed!r}") from None
