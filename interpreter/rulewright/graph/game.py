"""The graph of a whole game, for one player count and one set of options."""

from collections.abc import Callable, Mapping
from functools import cached_property
from weakref import WeakKeyDictionary

from attrs import field, frozen

from rulewright.diagnostics import Span
from rulewright.graph.expressions import Constant, Field, Table
from rulewright.graph.flow import Require, Routine
from rulewright.graph.types import Kind, MemberType, Type, Value


@frozen
class Option:
    name: str
    type: Type
    value: Value
    doc: str
    span: Span


@frozen(eq=False)
class Secret:
    """A field's `seen by`: a rule that gives a set of players. It takes the field's first key, if there is one."""

    field: Field
    viewers: Routine


@frozen(eq=False)
class Pool:
    """The fields that keep track of a kind's pieces. Players observe only `existing`, the set of those in play.

    `spare` lists each card's other pieces, the one that has been out of play longest first. `held` is the set that
    calls in progress may still use. Where that is a secret they are `concealed` instead, and all know only that they
    are likely to be among the `suspected`.
    """

    kind: Kind
    existing: Field
    spare: Field
    held: Field
    concealed: Field
    suspected: Field

    @property
    def fields(self) -> tuple[Field, ...]:
        return (self.existing, self.spare, self.held, self.concealed, self.suspected)


@frozen(eq=False)
class Invariant:
    """An `always`, whose comprehensions use `slots` variables."""

    check: Require
    slots: int


@frozen(eq=False)
class Graph:
    """A compiled game. `routines` holds all that are declared and still in force, each after those that it calls,
    unless they call it too.

    `fields` are those that the author declared, and each kind of pieces has more in one of the `pools`.

    `columns` are the tables that the author wrote, named `Kind.column`. A key of `rank` or `guide` is a rule that
    takes a player and gives a number. A measure takes a player or nothing, and gives a number, bool or member, which
    may be optional.

    `headings` has the full name of the field, column or rule that each key of `rank` shows, or an empty text. A score
    that is a sum has `terms`: rules that take a player, each named in that way, which add up to it but for a constant.

    `team` is a rule that takes a player and gives a number, equal for partners; with none, each plays alone. `teams`
    numbers each seat's team from 0, unless that depends on the state. `box` has the value of each `box` line, as a bag.
    """

    title: str
    doc: str
    seats: Kind
    player_range: tuple[int, int]
    options: tuple[Option, ...] = field(repr=False)
    kinds: tuple[Kind, ...] = field(repr=False)
    columns: tuple[Table, ...] = field(repr=False)
    fields: tuple[Field, ...] = field(repr=False)
    secrets: tuple[Secret, ...] = field(repr=False)
    routines: tuple[Routine, ...] = field(repr=False)
    main: Routine = field(repr=False)
    invariants: tuple[Invariant, ...] = field(repr=False)
    rank: tuple[Routine, ...] = field(repr=False)
    guide: tuple[Routine, ...] = field(repr=False)
    measures: tuple[Routine, ...] = field(repr=False)
    headings: tuple[str, ...] = field(repr=False, default=())
    terms: tuple[Routine, ...] = field(repr=False, default=())
    team: Routine | None = field(repr=False, default=None)
    teams: tuple[int, ...] | None = field(repr=False, default=None)
    box: tuple[Constant, ...] = field(repr=False, default=())
    named_guides: Mapping[str, tuple[Routine, ...]] = field(repr=False, factory=dict)
    member_docs: Mapping[Kind, Mapping[str, str]] = field(repr=False, factory=dict)
    pools: tuple[Pool, ...] = field(repr=False, default=())

    @cached_property
    def stored_fields(self) -> tuple[Field, ...]:
        """Every field that a position holds."""
        return (*self.fields, *(each for pool in self.pools for each in pool.fields))

    @cached_property
    def observed_fields(self) -> tuple[Field, ...]:
        """The fields of which a player may observe something."""
        return (*self.fields, *(pool.existing for pool in self.pools))

    def pool_of(self, type: Type) -> Pool | None:
        """The pool of a type's members, if they are pieces."""
        return next((pool for pool in self.pools if type == MemberType(pool.kind)), None)

    def columns_of(self, kind: Kind) -> dict[str, Table]:
        return {each.short_name: each for each in self.columns if each.axes[0] == MemberType(kind)}

    def rules_about(self, kind: Kind) -> dict[str, Routine]:
        """The newest of each rule that takes only a member of a kind, its abilities among them, by its short name."""
        rules = (each for each in self.routines if each.role == "rule" and each.counted)
        return {each.short_name: each for each in rules if [one.type for one in each.parameters] == [MemberType(kind)]}

    def member_doc(self, kind: Kind, member: str) -> str:
        """A member's text: the `##` lines of its blocks, and for a piece those of its card."""
        own = self.member_docs.get(kind, {}).get(member, "")
        if not kind.cards:
            return own
        return "\n".join(
            filter(None, (self.member_doc(kind.cards.kind, kind.counted_as[kind.indexes[member] - 1]), own))
        )

    @property
    def players(self) -> int:
        return len(self.seats.members)

    @property
    def guides(self) -> tuple[tuple[Routine, ...], ...]:
        """The keys of each way to judge an unfinished game: `guide` or else `rank`, and then the named guides."""
        return (self.guide or self.rank, *self.named_guides.values())

    @property
    def guide_keys(self) -> tuple[Routine, ...]:
        """The keys that only bots evaluate in play: those of every guide, named or not, and of the `team`."""
        named = (key for keys in self.named_guides.values() for key in keys)
        return (*self.guide, *named, *filter(None, [self.team]))

    @cached_property
    def hidden_fields(self) -> frozenset[Field]:
        """The fields that have a `seen by`."""
        return frozenset(secret.field for secret in self.secrets)


bases: WeakKeyDictionary[Graph, Callable[[], Graph]] = WeakKeyDictionary()
"""For a game with variants or settings, what makes the graph of the same game without them."""
