"""Routines, as nodes joined by edges. An edge is the position of a node in the same routine."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from rulewright.diagnostics import Span
from rulewright.graph.expressions import Constant, Expression, Message, Op, Operation, Place, Read, Variable
from rulewright.graph.types import RARE, IntType, Type

Role = Literal["rule", "effect", "phase"]

MAX_PASSES = 1_000_000
"""Passes of loops (a `Pass`, or an `Advance` into its body) allowed between two steps of a game."""
MAX_MOVES = 200_000
"""Legal moves at a decision, or outcomes of a chance step."""
MAX_ITEMS = 1_000_000
"""Items in a collection that an expression makes."""
MAX_CALLS: dict[Role, int] = {"rule": 100, "effect": 32, "phase": 32}
"""Calls of one routine that may be in progress at once."""


@frozen
class Placed:
    """The base of all that stands at a place in the source."""

    span: Span = field(kw_only=True, eq=False, repr=False)


@frozen
class Assign(Placed):
    """Puts a value, which is within its type, in a place. `x += y` has the place as its value's first operand.

    `action` names the innermost action of this routine that it is part of, by its body or by a hook.
    """

    place: Place
    value: Expression
    next: int
    action: str | None = None


@frozen
class Branch(Placed):
    condition: Expression
    then: int
    otherwise: int


@frozen
class Pass(Placed):
    """The top of a `while` or endless `repeat`."""

    next: int


@frozen
class Iterate(Placed):
    """Evaluates a loop's source once. In `cursor`, an executor keeps the items still to come, in any form it likes.

    The cursor has the source's type, and no capacity if the source is a `RANGE` or `PICKS` operation.
    """

    cursor: Variable
    source: Expression
    next: int


@frozen
class Advance(Placed):
    """Puts the cursor's next item in `variable` and goes to `body`, or goes to `done`."""

    cursor: Variable
    variable: Variable
    body: int
    done: int


@frozen
class Call(Placed):
    """Runs an effect or phase. `scope` holds the variables that have values here, as in `Chance` and `Ask`.

    `action` is as for `Assign`. If the routine gives a value, that goes in `result`, which nothing but a call sets.
    """

    routine: Routine
    arguments: tuple[Expression, ...]
    next: int
    scope: tuple[Variable, ...] = field(repr=False)
    action: str | None = field(default=None, metadata=RARE)
    result: Variable | None = field(default=None, metadata=RARE)


@frozen
class Return(Placed):
    """Leaves the routine, with a value if it has a `result`. The game is over when the first phase returns."""

    value: Expression | None


@frozen
class Chance(Placed):
    """A step of the game: one item of `source`, each copy equally likely, goes in `variable`. Empty is an error.

    Plain assignments follow, and then a `Reveal`.
    """

    variable: Variable
    source: Expression
    next: int
    scope: tuple[Variable, ...] = field(repr=False)

    @property
    def is_die(self) -> bool:
        """Whether it picks a number from 1 up to a given one. A draw does not, as its source is a place."""
        match self.source:
            case Operation(Op.RANGE, (Constant(1), highest)):
                return not isinstance(highest, Operation)
            case Constant(faces) if isinstance(self.variable.type, IntType):
                return sorted(faces) == list(range(1, len(faces) + 1))
        return False


@frozen
class Reveal(Placed):
    """Makes the last chance outcome known to those who see `place`, or to all if it went into a local."""

    place: Read | None
    next: int


@frozen
class Say(Placed):
    """Tells a message to the `audience`: a set of players, or None for all.

    An `announcement` tells a move of an `ask each`, so its values are spelt as in a move.
    """

    message: Message
    audience: Expression | None
    next: int
    announcement: bool = field(default=False, kw_only=True, metadata=RARE)


@frozen
class End(Placed):
    """Ends the game. `winners` is a set of players, or None to let `rank` decide."""

    winners: Expression | None


@frozen
class Choose(Placed):
    """A parameter, which takes each distinct item of `source`: in member order, none first; picks in their order."""

    variable: Variable
    source: Expression
    reason: Message = ()


@frozen
class Bind(Placed):
    variable: Variable
    value: Expression


@frozen
class Require(Placed):
    """A condition on a move. `reason` is evaluated only to explain a refusal. That of a `pay` is a `payment`."""

    condition: Expression
    reason: Message
    payment: bool = field(default=False, kw_only=True, metadata=RARE)


HeadLine = Choose | Bind | Require


@frozen
class Action(Placed):
    """A kind of move. One is legal when the `head` holds, and the body sees the head's variables.

    A `pay` is a `Bind` of its amount, a `Require` that the place holds it, and an `Assign` at the top of the body.

    Every move of an `ask each` is `secret` as it is made. Once all have chosen, a `Say` tells the `announced`.
    """

    name: str
    secret: bool
    head: tuple[HeadLine, ...]
    body: int
    doc: str = field(default="", repr=False)
    announced: bool = field(default=False, kw_only=True, metadata=RARE)

    @property
    def parameters(self) -> tuple[Variable, ...]:
        return tuple(line.variable for line in self.head if isinstance(line, Choose))

    @property
    def variables(self) -> list[Variable]:
        """All that the head gives values: the parameters, and its other locals."""
        return [line.variable for line in self.head if not isinstance(line, Require)]


@frozen
class Ask(Placed):
    """A decision, where the invariants are checked. With no legal move there is none: `otherwise`, or an error.

    That of an `ask each` stands in a loop over the players, whose cursor is `waiting` and whose variable is `player`.
    Its bodies only note the move in variables, so every player of the loop is asked in the same position.

    `action` is as for `Assign`.
    """

    player: Expression
    actions: tuple[Action, ...]
    otherwise: int | None
    scope: tuple[Variable, ...] = field(repr=False)
    waiting: Variable | None = field(default=None, kw_only=True, metadata=RARE)
    action: str | None = field(default=None, kw_only=True, metadata=RARE)


Node = Assign | Branch | Pass | Iterate | Advance | Call | Return | Chance | Reveal | Say | End | Ask


@frozen(eq=False)
class Routine:
    """A rule, effect or phase, which starts at its first node. It may call itself, directly or through others.

    Its parameters are its first variables. A definition that a variant replaced has the same name as its successor.

    Calls in progress are held to `MAX_CALLS` if it is `counted`. For several routines to count together, as the
    versions of an ability do, none of them is counted, and one that is chooses among them. A call straight from one
    version to another then does not count. Every circle of calls passes through a routine that is counted.
    """

    name: str
    role: Role
    parameters: tuple[Variable, ...] = field(repr=False)
    variables: tuple[Variable, ...] = field(repr=False)
    nodes: tuple[Node, ...] = field(repr=False)
    result: Type | None = field(repr=False)
    span: Span = field(repr=False)
    doc: str = field(default="", repr=False)
    counted: bool = field(default=True, kw_only=True, repr=False, metadata=RARE)

    def define(self, variables: tuple[Variable, ...], nodes: tuple[Node, ...]) -> None:
        """Gives a body to a routine that was made with no nodes, so that calls in a circle could refer to it."""
        assert not self.nodes
        self.rewrite(variables, nodes)

    def rewrite(self, variables: tuple[Variable, ...], nodes: tuple[Node, ...]) -> None:
        """Gives it another body, before the graph is handed out."""
        object.__setattr__(self, "variables", variables)
        object.__setattr__(self, "nodes", nodes)

    def replace(self, at: int, node: Node) -> None:
        """Exchanges a node for one that does the same, before the graph is handed out."""
        object.__setattr__(self, "nodes", (*self.nodes[:at], node, *self.nodes[at + 1 :]))

    @property
    def short_name(self) -> str:
        """The name without an ability's kind: that of `Card.played` is `played`."""
        return self.name.rpartition(".")[2]

    @property
    def actions(self) -> list[Action]:
        return [action for node in self.nodes if isinstance(node, Ask) for action in node.actions]

    @property
    def formula(self) -> Expression | None:
        """The expression of a rule that is nothing more."""
        first = self.nodes[0]
        return first.value if isinstance(first, Return) else None
