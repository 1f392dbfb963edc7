"""Who may see a screen that several seats are played at, in a game with secrets."""

from collections import Counter

from attrs import Factory, define, evolve

from rulewright.graph.traits import has_secrets
from rulewright.graph.types import CollectionType
from rulewright.graph.values import each_copy, show
from rulewright.interpreter import EvalError, Position, views
from rulewright.session.game import Game
from rulewright.session.match import Entry, Match


@define
class Screen:
    """A screen, which shows the secrets of its `holder` and of nobody else.

    `seats` are played at it now, and `users` ever were. Once it has had two users, only `take` makes anyone its holder.
    `unread` says that the holder has learnt something in private since their last move, and so keeps it until `cover`.
    """

    users: set[str]
    seats: list[str] = Factory(list)
    holder: str | None = None
    unread: bool = False
    _asked: list[str] = Factory(list)
    _guarded: bool = False

    def follow(self, match: Match, seats: list[str], asked: list[str]) -> None:
        """Takes in a change of position or of seats. `asked` are the players who may move now."""
        self.users.update(seats)
        self.seats, self._asked = seats, asked
        self._guarded = has_secrets(match.game.graph) and len(self.users) > 1
        if not self._guarded:
            self.holder, self.unread = seats[0] if len(seats) == 1 else None, False
        elif self.holder not in seats or (self._is_wanted and not self.unread):
            self.cover()

    def notice(self, game: Game, entry: Entry) -> None:
        """Takes in an entry that has just been played."""
        if self.holder and self._guarded and len(self.seats) > 1 and entry.before:
            self.unread = (self.unread and entry.mover != self.holder) or _tells_a_secret(game, entry, self.holder)

    @property
    def awaited(self) -> list[str]:
        """The players of whom one must take the screen, which is covered until then."""
        if self.holder or not self._guarded:
            return []
        return self.seats if len(self.seats) == 1 else [player for player in self._asked if player in self.seats]

    @property
    def lingers(self) -> bool:
        """Whether the holder has the screen only to read, while others wait for it."""
        return self.holder is not None and self._is_wanted

    def take(self, player: str) -> bool:
        """Gives the screen to a player who is awaited. Says whether this is one."""
        if taken := player in self.awaited:
            self.holder = player
        return taken

    def cover(self) -> None:
        if self._guarded:
            self.holder, self.unread = None, False

    def covered(self) -> "Screen":
        """A copy that nobody has taken."""
        twin = evolve(self)
        twin.cover()
        return twin

    @property
    def _is_wanted(self) -> bool:
        """Whether others must look: one of them to move, or all of them at the result or at manual chance."""
        wanted = not self._asked or (self.holder not in self._asked and not set(self._asked).isdisjoint(self.seats))
        return wanted and self._guarded and len(self.seats) > 1


def _tells_a_secret(game: Game, entry: Entry, player: str) -> bool:
    """Whether an entry shows a player something that an onlooker does not see, other than their own choice."""
    seat = game.seat_of(player)
    if any(event.kind != "move" and event.seen_by(seat) and not event.seen_by(None) for event in entry.events):
        return True
    assert entry.before
    chosen = entry.steps[0].replace("+", " ").split() if entry.mover == player else []
    try:
        gained = _secrets(game, entry.position, seat) - _secrets(game, entry.before.position, seat)
    except EvalError:
        return True
    return any(word not in chosen for _, _, word in gained)


def _secrets(game: Game, position: Position, seat: int) -> Counter[tuple[object, object, str]]:
    """The items that a seat sees and an onlooker does not, each with its field and keys."""
    machine, found = game.machine, Counter[tuple[object, object, str]]()
    for field in game.graph.hidden_fields:
        type = field.type
        for keys, value in views.entries(machine, position, field):
            sees, public = (views.sees(machine, position, who, field, *keys[:1]) for who in (seat, None))
            if sees and not public and isinstance(type, CollectionType):
                found.update((field, keys, show(item, type.item)) for item in each_copy(value))
            elif sees and not public and value is not None:
                found[field, keys, show(value, type)] += 1
    return found
