"""The syntax tree: what a file says, with no meaning attached. A `doc` is the `##` lines above, joined by newlines."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from rulewright.diagnostics import Problem, Source, Span


@frozen
class Node:
    span: Span = field(kw_only=True, eq=False, repr=False)


# Expressions


@frozen
class Name(Node):
    """Any name, `self` included."""

    name: str


@frozen
class Number(Node):
    value: int


@frozen
class Keyword(Node):
    word: Literal["true", "false", "none", "nobody"]


@frozen
class Text(Node):
    """A quoted text, with escapes resolved; each `{...}` in it is an expression."""

    parts: tuple[str | Expression, ...]


@frozen
class Unary(Node):
    operator: Literal["-", "not", "is none", "is not none"]
    operand: Expression


@frozen
class Binary(Node):
    """A binary operation: one of `or and == != < <= > >= in .. + - * // % &`, or `not in`."""

    operator: str
    left: Expression
    right: Expression


@frozen
class Conditional(Node):
    condition: Expression
    then: Expression
    otherwise: Expression


@frozen
class Attribute(Node):
    target: Expression
    name: Name


@frozen
class Index(Node):
    target: Expression
    indexes: tuple[Expression, ...]


@frozen
class Call(Node):
    function: Name
    arguments: tuple[Expression, ...]


@frozen
class AbilityCall(Node):
    """A call of a member's ability: `card.played(me)`."""

    target: Expression
    function: Name
    arguments: tuple[Expression, ...]


@frozen
class Items(Node):
    """A collection written out, `{a, b}` or `[a, b]`; it may be empty."""

    bracket: Literal["{", "["]
    items: tuple[Expression, ...]


@frozen
class Counts(Node):
    """A bag written out: `{a: 2, b: 1}`."""

    pairs: tuple[tuple[Expression, Expression], ...]


@frozen
class Clause(Node):
    """A loop's clause: `for variable in source if condition`."""

    variable: Name
    source: Expression
    condition: Expression | None


@frozen
class Comprehension(Node):
    """A comprehension, with no bracket if bare. `copies` is the n of `{x: n for ...}`, and `keys` follow `by`."""

    bracket: Literal["{", "[", ""]
    element: Expression
    copies: Expression | None
    clauses: tuple[Clause, ...]
    keys: tuple[Expression, ...]


Expression = (
    Name
    | Number
    | Keyword
    | Text
    | Unary
    | Binary
    | Conditional
    | Attribute
    | Index
    | Call
    | AbilityCall
    | Items
    | Counts
    | Comprehension
)


# Types. A plain type (`count`, `Card`, `1..6`) is an expression.


@frozen
class OptionalOf(Node):
    item: Type


CollectionWord = Literal["set", "bag", "list", "pile"]


@frozen
class CollectionOf(Node):
    """A collection's type: `list of Player? max 2` has the item `Player?`."""

    shape: CollectionWord
    item: Type
    capacity: Expression | None


Type = Expression | OptionalOf | CollectionOf


@frozen
class Parameter(Node):
    """A parameter: `name: type` or, in an action, `name in source else reason`."""

    name: Name
    type: Type | None
    source: Expression | None = None
    reason: Expression | None = None


# Statements


@frozen
class Let(Node):
    name: Name
    type: Type | None
    value: Expression


@frozen
class Assign(Node):
    place: Expression
    operator: Literal["=", "+=", "-="]
    value: Expression


@frozen
class Perform(Node):
    """A call of an effect or phase."""

    call: Call | AbilityCall


@frozen
class Arm(Node):
    """An `if` or `elif` with its block."""

    condition: Expression
    body: Block


@frozen
class If(Node):
    arms: tuple[Arm, ...]
    otherwise: Block | None


@frozen
class For(Node):
    clause: Clause
    body: Block


@frozen
class While(Node):
    condition: Expression
    body: Block


@frozen
class Repeat(Node):
    times: Expression | None
    body: Block


@frozen
class Jump(Node):
    word: Literal["break", "continue", "end"]


@frozen
class Return(Node):
    value: Expression | None


@frozen
class Win(Node):
    winners: Expression


@frozen
class Say(Node):
    text: Expression
    audience: Expression | None


@frozen
class Require(Node):
    """A condition of an action. Like `Pay`, it parses as any statement; analysis refuses it outside a head."""

    condition: Expression
    reason: Expression | None


@frozen
class Pay(Node):
    amount: Expression
    place: Expression
    reason: Expression | None


@frozen
class Action(Node):
    name: Name
    parameters: tuple[Parameter, ...]
    body: Block
    secret: bool = False
    doc: str = ""


@frozen
class Otherwise(Node):
    body: Block


@frozen
class Ask(Node):
    """An `ask`. An `ask each` has the clause that follows those words, whose variable is its `player`."""

    player: Expression
    actions: tuple[Action, ...]
    otherwise: Otherwise | None
    each: Clause | None = None


@frozen
class Broken(Node):
    """Stands for a statement or declaration with a syntax error, already reported, and the names it may declare."""

    names: tuple[str, ...] = ()


Simple = Let | Assign | Perform | Say | Require | Pay | Broken
Exit = Jump | Return | Win
Loop = For | While | Repeat
Statement = Simple | Exit | Loop | If | Ask
Block = tuple[Statement, ...]


# Tables


@frozen
class Cell(Node):
    """A cell, with its trimmed `text`. `value` is None if it is empty or no expression, as statements are not."""

    text: str
    value: Expression | None


@frozen
class Column(Node):
    """A table's column. `heading` is what a spreadsheet calls it; `doubt` is an error unless the rules read it."""

    name: Name
    type: Type | None
    heading: str | None = field(default=None, eq=False)
    doubt: Problem | None = field(default=None, eq=False)


@frozen
class Extent:
    """Where in a spreadsheet a table is: the sheet, the rows that are read and left out, and the unread headings.

    `header` is the row of the headings, or 0, and `starts` has the first row of each member.
    """

    sheet: str | None
    rows: tuple[int, ...]
    left_out: tuple[int, ...]
    skipped: tuple[str, ...]
    header: int
    starts: tuple[int, ...]


@frozen
class Table(Node):
    """A table with a cell for each row and column. From a spreadsheet, it has an `origin`, and `name` is first."""

    columns: tuple[Column, ...]
    rows: tuple[tuple[Cell, ...], ...]
    origin: Extent | None = None


# What a kind or board is made of


@frozen
class Members(Node):
    names: tuple[Name, ...]


@frozen
class Every(Node):
    parts: tuple[Parameter, ...]


@frozen
class Pieces(Node):
    """`up to 6 of each card in Card if card.health > 0`."""

    limit: Expression
    clause: Clause


@frozen
class Heading(Node):
    """A line such as `points: count = "Victory points"`, which names the column under a spreadsheet's heading."""

    column: Column
    text: str


RowVerb = Literal["skip", "keep", "join"]


@frozen
class RowRange(Node):
    """Rows of a spreadsheet, by number or by name: `7`, `"Total"`, `2..9`, or all `onward`, as in `from 12`."""

    first: int | str
    last: int | str | None
    onward: bool


@frozen
class RowLine(Node):
    """A line such as `skip rows "Weapons", 7`."""

    verb: RowVerb
    ranges: tuple[RowRange, ...]


@frozen
class Spreadsheet(Node):
    """A spreadsheet of any format, with the lines that say how to read it."""

    path: str
    sheet: str | None = None
    headings: tuple[Heading, ...] = ()
    rows: tuple[RowLine, ...] = ()


@frozen
class Grid(Node):
    hex: bool
    columns: Expression
    rows: Expression


@frozen
class Map(Node):
    """A board drawn in words. Its rows go from the top and are equally long; None is a hole."""

    hex: bool
    ground: Parameter
    rows: tuple[tuple[Expression | None, ...], ...]


@frozen
class PartsOf(Node):
    """`borders of Square`, `sides of Square` or `corners of Square`."""

    parts: Literal["borders", "sides", "corners"]
    board: Name


# Declarations


@frozen
class Declared(Node):
    doc: str = field(default="", kw_only=True)
    replaces: bool = field(default=False, kw_only=True)


@frozen
class Option(Declared):
    name: Name
    type: Type
    default: Expression


@frozen
class Kind(Declared):
    """A `kind` or a `board`."""

    name: Name
    content: Members | Every | Pieces | Table | Spreadsheet | Grid | Map | PartsOf


@frozen
class State(Declared):
    """A `state`, or one field of `each Owner has`: the parser gives each such field a declaration of its own."""

    owner: Name | None
    name: Name
    index: Type | None
    type: Type
    initial: Expression | None
    seen_by: Expression | None


@frozen
class Routine(Declared):
    """A rule, effect, phase or measure. The body of `rule x = e` is a single `Return`. `result` follows `->`.

    One with an `owner` declares an ability of that kind, and its body is the default.
    """

    role: Literal["rule", "effect", "phase", "measure"]
    name: Name
    parameters: tuple[Parameter, ...]
    body: Block
    result: Type | None = field(default=None, kw_only=True)
    owner: Name | None = field(default=None, kw_only=True)

    @property
    def full_name(self) -> str:
        return f"{self.owner.name}.{self.name.name}" if self.owner else self.name.name


@frozen
class Version(Node):
    """What some members do for an ability. The body of `name = e`, which `is_formula`, is a single `Return`."""

    name: Name
    body: Block
    is_formula: bool
    doc: str = ""


@frozen
class MemberBlock(Declared):
    """`Card surveyor, flagship:`, with the versions under it."""

    kind: Name
    members: tuple[Name, ...]
    versions: tuple[Version, ...]


@frozen
class Always(Declared):
    condition: Expression
    reason: Expression | None


@frozen
class Ranking(Declared):
    """A `rank`, a `guide` or a `team`. Only a guide may have a `name`, and a team has one key."""

    role: Literal["rank", "guide", "team"]
    variable: Name
    keys: tuple[Expression, ...]
    name: Name | None = None

    @property
    def title(self) -> str:
        return f"{self.role} {self.name.name}" if self.name else self.role


@frozen
class Box(Declared):
    contents: Expression


@frozen
class ShowClause(Node):
    """A part of a `show`, such as `as "Round"` or `linked by adjacent`, with its first `word`."""

    word: str
    names: tuple[Name, ...]
    text: str | None
    number: Number | None = None
    quote: Span | None = field(default=None, kw_only=True, eq=False, repr=False)
    """Where the text stands."""


@frozen
class Show(Declared):
    """How some things are drawn. Each subject is a name, or a kind and a name."""

    subjects: tuple[tuple[Name, ...], ...]
    clauses: tuple[ShowClause, ...]


@frozen
class Include(Declared):
    path: str


@frozen
class Set(Declared):
    """`set option = value` or `set member.column = value`; the member may be `Kind.member`."""

    target: Expression
    value: Expression


@frozen
class Extend(Declared):
    name: Name
    content: Members | Table | Spreadsheet


@frozen
class AddAction(Declared):
    action: Action
    phase: Name
    beside: Name


@frozen
class ReplaceAction(Declared):
    phase: Name
    action: Action


@frozen
class RemoveAction(Declared):
    phase: Name
    name: Name


@frozen
class Hook(Declared):
    when: Literal["before", "after"]
    routine: Name
    action: Name | None
    body: Block


# Scenarios


@frozen
class Given(Node):
    body: Block


@frozen
class Start(Node):
    """The phase that a scenario starts with; `start main` is a call with no arguments."""

    call: Call | AbilityCall


@frozen
class Play(Node):
    """One move or outcome: the parser splits `play "a", "b"` in two, each with the span of its text."""

    word: Literal["play", "chance"]
    move: str


@frozen
class Refuse(Node):
    move: str
    because: str | None


@frozen
class Expect(Node):
    condition: Expression


Step = Given | Start | Play | Refuse | Expect | Broken


@frozen
class Scenario(Declared):
    """A test of the rules. `settings` are those of `with`, `players` among them."""

    title: str
    settings: tuple[Set, ...]
    steps: tuple[Step, ...]


Bodiless = (
    Option | Kind | State | Always | Ranking | Box | Show | Include | Set | Extend | RemoveAction | Scenario | Broken
)
Declaration = Routine | MemberBlock | Hook | AddAction | ReplaceAction | Bodiless


@frozen
class Header(Node):
    """A file's first line. `tests` have no title; `players` is the fewest and the most."""

    role: Literal["game", "variant", "tests"]
    title: str
    base: str | None
    players: tuple[int, int] | None
    doc: str = ""


@frozen
class File:
    source: Source
    header: Header | None
    declarations: tuple[Declaration, ...]
