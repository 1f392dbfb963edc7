"""Who may see a screen that several seats are played at, in a game with secrets."""

from collections import Counter, defaultdict
from functools import lru_cache

from attrs import Factory, define, evolve

from rulewright.graph.call_graph import summary
from rulewright.graph.expressions import Field
from rulewright.graph.flow import Ask, Routine
from rulewright.graph.places import places_of
from rulewright.graph.sight import has_private_knowledge
from rulewright.graph.taint import Origin
from rulewright.graph.traits import has_secrets
from rulewright.graph.types import CollectionType
from rulewright.graph.values import each_copy, show
from rulewright.interpreter import EvalError, Machine, Position, Tracer, views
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
        self._guarded = len(self.users) > 1 and has_private_knowledge(match.game.graph)
        if not self._guarded:
            # What all see alike is seen from the seat that is to move, as only that is shown its moves.
            movers = [player for player in asked if player in seats and has_secrets(match.game.graph)]
            self.holder, self.unread = seats[0] if len(seats) == 1 else next(iter(movers), None), False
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
    """Whether an entry shows a player something that an onlooker does not know, other than their own choice.

    It counts too if a secret decided that it did not, or else the others would learn that secret from the wait.
    """
    seat = game.seat_of(player)
    if any(event.kind != "move" and event.seen_by(seat) and not event.seen_by(None) for event in entry.events):
        return True
    assert entry.before
    places, ran = places_of(game.graph), _nodes_run(game, entry)
    if any(places.may_tell_in_private(*each) for each in ran):
        return True
    informed: dict[Field, list[Origin]] = defaultdict(list)
    for routine, at in ran:
        if news := places.news(routine, at):
            (field,) = summary(routine.nodes[at]).writes
            informed[field] += news
    if entry.mover == player and not entry.before.position.at_ask_each:
        # To peek at a value is to learn it, even if it is the one that stood there before.
        peeked = (field for field, news in informed.items() if any(origin.field for origin in news))
        if not all(isinstance(field.type, CollectionType) for field in peeked):
            return True
    try:
        before, after = (_in_sight(game, each.position, seat) for each in (entry.before, entry))
        public = _in_sight(game, entry.position, None)
    except EvalError:
        return True
    chosen = _own_words(entry, player)
    for (field, keys), items in after.items():
        is_news = entry.edit is not None or field in informed or (field, keys) not in before
        if is_news and (field, keys) not in public and set(items - before.get((field, keys), Counter())) - chosen:
            return True
    return False


def _own_words(entry: Entry, player: str) -> set[str]:
    """The words of the player's move that an entry carries out: its own, or an earlier one at an `ask each`."""
    while entry.mover != player and entry.before and entry.before.position.at_ask_each:
        entry = entry.before
    return set(entry.steps[0].replace("+", " ").split()) if entry.mover == player else set()


def _nodes_run(game: Game, entry: Entry) -> set[tuple[Routine, int]]:
    """The nodes that an entry's steps ran. An ask counts only for a secret move, as all know an open one."""
    machine, ran = _tracer_of(game)
    ran.clear()
    for point in entry.points:
        if point.before and point.step is not None:
            machine.play(point.before.position, point.step)
    found = {(routine, at) for routine, at in ran if not isinstance(routine.nodes[at], Ask)}
    if entry.before and entry.mover and not entry.events[0].seen_by(None) and not entry.before.position.at_ask_each:
        found.add(entry.before.position.stack[-1][:2])
    return found


@lru_cache(maxsize=8)
def _tracer_of(game: Game) -> tuple[Machine, set[tuple[Routine, int]]]:
    """A machine, and the set to which it adds each node that it runs."""
    ran: set[tuple[Routine, int]] = set()
    return Machine(game.graph, Tracer(on_node=lambda routine, at, *_: ran.add((routine, at)))), ran


def _in_sight(game: Game, position: Position, seat: int | None) -> dict[tuple[Field, object], Counter[str]]:
    """The items in each entry of a hidden field that a seat sees, or an onlooker."""
    machine, found = game.machine, dict[tuple[Field, object], Counter[str]]()
    for field in game.graph.hidden_fields:
        for keys, value in views.observed(machine, position, field):
            if not views.sees(machine, position, seat, field, *keys[:1]):
                continue
            if isinstance(field.type, CollectionType):
                found[field, keys] = Counter(show(item, field.type.item) for item in each_copy(value))
            else:
                found[field, keys] = Counter([] if value is None else [show(value, field.type)])
    return found
