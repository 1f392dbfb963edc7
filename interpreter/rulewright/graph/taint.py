"""Taint analysis: where secrets flow, and what a player who is asked may not know.

Each node of a phase or effect is read as flows, from an expression into a variable or a sink. Followed forward from
the hidden fields and secret moves, the flows tell which secrets a variable may depend on. Followed from a variable,
they tell which sinks its value may end in. With `deck` and `hand` hidden:

    let top = deck[1]       deck[1] -> top        `top` depends on `deck`
    if top == 9: high = 1   top -> high           and so does `high`, through the condition,
    keep(p1, top)           top -> card           and the parameter `card` of `keep`,
    me.hand += card         card -> a hidden sink which is where the value of `top` ends

The order of the nodes is ignored, and all calls of a routine share its parameters, so what a value depends on is a
"may". Only the value that a call gives depends on that call's own arguments, and on no other's.
What a player has been told is a "must": it was said on every path of the routine, and has not changed since.
The size of a collection is no secret, nor is a public field, a chance outcome in a local, or a parameter of an open
move: to put a secret there is to reveal it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property, lru_cache
from typing import Literal, NamedTuple, assert_never, cast

from rulewright.diagnostics import Span
from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.call_graph import all_routines, reachable, summary
from rulewright.graph.control_flow import ControlFlow, defined_by, on_every_path
from rulewright.graph.dependence import control_dependence
from rulewright.graph.game import Graph
from rulewright.graph.search import reached
from rulewright.graph.types import COUNT, CollectionType, MemberType
from rulewright.graph.walk import children, descendants, expressions_of, free_variables, returned, successors

_COPYING = (ex.Op.FIT, ex.Op.UNWRAP, ex.Op.ITEMS, ex.Op.CONVERT, ex.Op.JOIN, ex.Op.STACK, ex.Op.OR_ELSE)

_ARGUMENT = cast(ex.Field, object())
"""Stands for the secrets that a caller may pass, as the field of an origin whose key is the parameter's slot."""

RoutineVariable = tuple[flow.Routine, ex.Variable]


class Origin(NamedTuple):
    """A secret: a hidden field and its first key, or with no field a secret move and its player.

    The key is an expression of the routine at hand, or None if there is none or it is not known.
    """

    field: ex.Field | None
    key: ex.Expression | None


Origins = dict[Origin, Span]
"""Secrets, each with the first place at which it comes in."""

_Solution = tuple[dict[RoutineVariable, Origins], dict[tuple[flow.Routine, int | None], Origins]]
"""The secrets in each variable, and those that decide whether a node runs, or with None a whole routine."""


class Sink(NamedTuple):
    """A node that puts a value in a field or says it, where all see it or not, or else acts on it in plain sight."""

    kind: Literal["hidden", "public", "acted on"]
    node: flow.Node


class Telling(NamedTuple):
    """A value that was said to a player, or with None to all."""

    value: ex.Expression
    player: ex.Expression | None


class Taint:
    """The flows of one graph, and what follows from them. Each part is worked out when it is first asked for."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.hidden = graph.hidden_fields
        self._viewers = {secret.field: secret.viewers.formula for secret in graph.secrets}
        self._routines = [routine for routine in all_routines(graph) if routine.role != "rule"]
        self._control_flow = cache(ControlFlow)
        self._tellings = cache(_tellings)

    # What a value depends on

    def secrets(self, routine: flow.Routine, *roots: ex.Expression, known: Collection[ex.Expression] = ()) -> Origins:
        """The secrets that some expressions of a phase or effect may depend on, but for their `known` parts."""
        return self._origins(routine, roots, self._solved[0], known)

    def deciding(self, routine: flow.Routine, at: int) -> Origins:
        """The secrets that may decide whether a node runs, there or in the callers of its routine."""
        control = self._solved[1]
        return control.get((routine, None), {}) | control.get((routine, at), {})

    def told(self, routine: flow.Routine, at: int, to_all: bool = False) -> list[ex.Expression]:
        """What the player who is asked at a node, or everyone, is sure to know: who is asked, and what was said."""
        player = _ask(routine, at).player
        said, hearers = self._tellings(routine).get(at, ()), (None,) if to_all else (None, bare(player))
        return [player, bare(player), *(each.value for each in said if each.player in hearers)]

    def unknown(self, routine: flow.Routine, at: int, *roots: ex.Expression) -> Origins:
        """The secrets in expressions of an ask's heads that its player may neither see nor have been told."""
        player, found = _ask(routine, at).player, self.secrets(routine, *roots, known=self.told(routine, at))
        return {origin: span for origin, span in found.items() if not self.sees(player, origin)}

    def sees(self, player: ex.Expression, origin: Origin) -> bool | None:
        """Whether a player sees a secret; None if only playing can tell."""
        player, viewers = bare(player), self._viewers[origin.field] if origin.field else None
        if isinstance(viewers, ex.Constant):
            if isinstance(player, ex.Constant):
                return player.value in viewers.value
            return None if viewers.value else False
        if origin.key == player and origin.field and origin.field.owner is self.graph.seats and _has_self(viewers):
            return True
        if origin.key is None or (origin.field and not is_self(viewers, origin.field, self.graph)):
            return None
        if origin.key == player:
            return True
        both_named = isinstance(origin.key, ex.Constant) and isinstance(player, ex.Constant)
        return False if both_named or (self.graph.players > 1 and _is_neighbour(origin.key, player)) else None

    def carried(self, routine: flow.Routine, at: int, seat: int, lines: Iterable[flow.HeadLine]) -> bool:
        """Whether some lines of an ask's heads name a variable that may hold what the asked seat cannot know.

        Fields are left out, and so is what the heads themselves read from them: who sees those is known while playing.
        """
        ask = routine.nodes[at]
        own, named = defined_by(ask), ex.Constant(seat, type=MemberType(self.graph.seats), span=ask.span)
        parts = _inputs((root for line in lines for root in expressions_of(line)), self.told(routine, at))
        outer = [part for part in parts if isinstance(part, ex.Local) and part.variable not in own]
        return any(not self.sees(named, origin) for origin in self.unknown(routine, at, *outer))

    def taints_refusal(self, routine: flow.Routine, at: int, seat: int, failed: flow.HeadLine) -> bool:
        """Whether a secret is `carried` into a head, up to the line that failed."""
        head = next(each.head for each in _ask(routine, at).actions if any(line is failed for line in each.head))
        last = next(at for at, line in enumerate(head) if line is failed)
        return self.carried(routine, at, seat, head[: last + 1])

    @cached_property
    def disclosed(self) -> set[ex.Field | None]:
        """The hidden fields of which the rules may let something be known, other than by a list of legal moves."""
        found: set[ex.Field | None] = set()
        for routine in (each for each in reachable([self.graph.main]) if each.role != "rule"):
            for at, node in enumerate(routine.nodes):
                origins, kept_in = Origins(), None
                if isinstance(node, flow.Ask):
                    # An open move shows that its player could make it.
                    tests = [tested(line) for action in node.actions if is_open(action) for line in action.head]
                    read = self.secrets(routine, *tests)
                    origins = {each: span for each, span in read.items() if self.sees(node.player, each) is not False}
                    origins |= self.secrets(routine, node.player) | self.deciding(routine, at)
                elif isinstance(node, flow.Say | flow.Chance):
                    origins = self.secrets(routine, *expressions_of(node)) | self.deciding(routine, at)
                elif isinstance(node, flow.Assign) and isinstance(node.place, ex.Read):
                    kept_in = node.place.field
                    origins = self.secrets(routine, node.value, *node.place.keys) | self.deciding(routine, at)
                    # What all saw going in, or what came from another's hand, may be known.
                    if _copied(node.value) and not _is_drawn(routine, node):
                        found.add(kept_in)
                elif isinstance(node, flow.Branch):
                    origins = self.secrets(routine, node.condition)
                found.update(each.field for each in origins if each.field is not kept_in or kept_in is None)
                found.update(kept_in for each in origins if each.field is not kept_in)
        return found

    def _origins(
        self,
        routine: flow.Routine,
        roots: Iterable[ex.Expression],
        held: dict[RoutineVariable, Origins],
        known: Collection[ex.Expression] = (),
        rules: dict[flow.Routine, Origins] | None = None,
    ) -> Origins:
        found: Origins = {}
        for part in _inputs(roots, known):
            origins: Iterable[Origin] = ()
            if isinstance(part, ex.Local):
                origins = held.get((routine, part.variable), ())
            elif isinstance(part, ex.Apply):
                passed = dict(zip(part.rule.parameters, map(bare, part.arguments), strict=True))
                origins = [
                    Origin(field, passed[key.variable] if isinstance(key, ex.Local) else key)
                    for field, key in (self._rules if rules is None else rules).get(part.rule, ())
                ]
            elif part.field in self.hidden:
                origins = [Origin(part.field, bare(part.keys[0]) if part.keys else None)]
            for origin in origins:
                found.setdefault(origin, part.span)
        return found

    @cached_property
    def _rules(self) -> dict[flow.Routine, Origins]:
        """All that each rule can read. A key is one of its parameters, or a constant."""
        rules = [each for each in all_routines(self.graph) if each.role == "rule" and summary(each).reads & self.hidden]
        found: dict[flow.Routine, Origins] = {rule: {} for rule in rules}
        growing = True
        while growing:
            growing = False
            for rule in rules:
                assigned = {variable for node in rule.nodes for variable in defined_by(node)}
                fixed: dict[ex.Expression, ex.Variable]
                fixed = {each.at(rule.span): each for each in rule.parameters if each not in assigned}
                read = self._origins(
                    rule, (root for node in rule.nodes for root in expressions_of(node)), {}, (), found
                )
                growing |= _add(found[rule], _rekeyed(read, fixed))
        return found

    @cached_property
    def _solved(self) -> _Solution:
        given: dict[flow.Routine, Origins] = {routine: {} for routine in self._routines if routine.result}
        if given:
            type(self)(self.graph)._solve(given, summarizing=True)
        return self._solve(given, summarizing=False)

    def _solve(self, given: dict[flow.Routine, Origins], summarizing: bool) -> _Solution:
        """Follows the flows. `given` has the secrets in each routine's value, whoever calls it.

        `summarizing` fills it in: nothing then flows into a call, and each parameter is a secret of its own.
        """
        held: dict[RoutineVariable, Origins] = defaultdict(dict)
        control: dict[tuple[flow.Routine, int | None], Origins] = defaultdict(dict)
        routines = list(given) if summarizing else self._routines
        for giver in given if summarizing else ():
            for each in giver.parameters:
                held[giver, each][Origin(_ARGUMENT, ex.Constant(each.slot, type=COUNT, span=giver.span))] = giver.span
        forks = {routine: control_dependence(routine) for routine in routines}
        calls = Counter(node.routine for each in self._routines for node in each.nodes if isinstance(node, flow.Call))

        def assign(routine: flow.Routine, at: int, variable: ex.Variable, origins: Origins) -> bool:
            definitions = self._control_flow(routine).definitions
            if definitions[variable.slot] > 1:
                return _add(held[routine, variable], _rekeyed(origins | control[routine, at], _fixed(routine)))
            # A key means the same for as long as the variable lasts only if nothing in it can change.
            return _add(held[routine, variable], {_steady(each, definitions): span for each, span in origins.items()})

        def taken(routine: flow.Routine, at: int, call: flow.Call) -> Origins:
            found = Origins()
            for field, key in given[call.routine]:
                if field is _ARGUMENT and isinstance(key, ex.Constant):
                    _add(found, self._read(routine, at, call.arguments[key.value], held))
                else:
                    outer = bare(call.arguments[key.variable.slot]) if isinstance(key, ex.Local) else key
                    found.setdefault(Origin(field, outer), call.span)
            return found

        def spread(routine: flow.Routine, at: int) -> Iterator[bool]:
            node, choice = routine.nodes[at], Origins()
            if isinstance(node, flow.Call) and node.result:
                yield assign(routine, at, node.result, taken(routine, at, node))
            match node:
                case flow.Return(value) if value and summarizing:
                    yield _add(given[routine], _rekeyed(self._read(routine, at, value, held), _fixed(routine)))
                case flow.Assign(ex.Local(variable), value) | flow.Iterate(variable, value):
                    yield assign(routine, at, variable, self._read(routine, at, value, held))
                case flow.Advance(cursor, variable):
                    yield assign(routine, at, variable, choice := dict(held[routine, cursor]))
                case flow.Branch(condition):
                    choice = self._read(routine, at, condition, held)
                case flow.Call(callee, arguments) if not summarizing:
                    definitions = self._control_flow(callee).definitions
                    pairs = list(zip(map(bare, arguments), callee.parameters, strict=True))
                    fixed = {argument: each for argument, each in pairs if definitions[each.slot] == 1}
                    reached = _rekeyed(control[routine, None] | control[routine, at], fixed, callee)
                    yield _add(control[callee, None], reached)
                    for argument, parameter in pairs:
                        origins = _rekeyed(self._read(routine, at, argument, held), fixed, callee)
                        yield _add(held[callee, parameter], origins | (reached if calls[callee] > 1 else {}))
                case flow.Ask(player, actions):
                    for action in actions:
                        move = {Origin(None, bare(player)): action.span} if not is_open(action) else {}
                        choice |= move if sum(not is_open(each) for each in actions) > 1 else {}
                        for line in action.head:
                            read = self._read(routine, at, tested(line), held)
                            choice |= read if node.otherwise is not None else {}
                            if isinstance(line, flow.Bind):
                                yield assign(routine, at, line.variable, read)
                            elif isinstance(line, flow.Choose):
                                yield assign(routine, at, line.variable, move and move | read)
            if choice and (dependents := forks[routine].get(at)):
                choice = self._deciding_at(routine, at, choice, dependents)
                yield from (_add(control[routine, dependent], choice) for dependent in dependents)

        places = [(routine, at) for routine in routines[::-1] for at in self._control_flow(routine).order]
        while sum(grew for place in places for grew in spread(*place)):
            pass
        return held, control

    def _read(
        self, routine: flow.Routine, at: int, root: ex.Expression, held: dict[RoutineVariable, Origins]
    ) -> Origins:
        """The secrets that a node takes in with one of its expressions."""
        return self._origins(routine, [root], held)

    def _deciding_at(self, routine: flow.Routine, at: int, origins: Origins, dependents: list[int]) -> Origins:
        """Of the secrets that a fork reads, those that it passes on to the nodes that depend on it."""
        return origins

    # Where a value ends

    def sinks(self, routine: flow.Routine, variable: ex.Variable) -> list[Sink]:
        """Where the value of a variable may end, itself or as a copy in other variables."""
        targets = (target for holder in self._copies(routine, variable) for target in self._targets.get(holder, ()))
        return [target for target in targets if isinstance(target, Sink)]

    def is_put_to_others(self, routine: flow.Routine, variable: ex.Variable, owner: ex.Expression | None) -> bool:
        """Whether anyone but `owner` may be asked while a value waits to be used, as an offer or a lot does."""
        owners = {routine: [bare(owner)] if owner else []}
        for holder, copy in self._copies(routine, variable):
            control_flow, own = self._control_flow(holder), owners.get(holder, [])
            for at in control_flow.order:
                node = holder.nodes[at]
                if isinstance(node, flow.Call):
                    pairs = zip(node.arguments, node.routine.parameters, strict=True)
                    passed = [each.at(node.span) for argument, each in pairs if bare(argument) in own]
                    owners.setdefault(node.routine, []).extend(passed)
                    asks = any(isinstance(each, flow.Ask) for each in node.routine.nodes)
                else:
                    asks = isinstance(node, flow.Ask) and bare(node.player) not in own
                if asks and copy.slot in control_flow.live_at_pause(at):
                    return True
        return False

    def _copies(self, routine: flow.Routine, variable: ex.Variable) -> Iterator[RoutineVariable]:
        def copies(holder: RoutineVariable) -> list[RoutineVariable]:
            return [target for target in self._targets.get(holder, ()) if not isinstance(target, Sink)]

        return reached([(routine, variable)], copies)

    @cached_property
    def _targets(self) -> dict[RoutineVariable, list[RoutineVariable | Sink]]:
        targets: dict[RoutineVariable, list[RoutineVariable | Sink]] = defaultdict(list)
        for routine in self._routines:
            for source, target in (pair for node in routine.nodes for pair in self._flows_of(routine, node)):
                # A value is stored only if it is copied, but to name it is enough to say it or to act on it.
                named = isinstance(target, Sink) and (target.kind == "acted on" or isinstance(target.node, flow.Say))
                for variable in free_variables(source) if named else _copied(source):
                    targets[routine, variable].append(target)
            for call in (node for node in routine.nodes if isinstance(node, flow.Call)):
                for variable in (each for value in returned(call.routine) for each in _copied(value)):
                    targets[call.routine, variable] += [(routine, call.result)] if call.result else []
        return targets

    def _flows_of(
        self, routine: flow.Routine, node: flow.Node
    ) -> Iterator[tuple[ex.Expression, RoutineVariable | Sink]]:
        acted_on = Sink("acted on", node)
        match node:
            case flow.Assign(place, value):
                if isinstance(place, ex.Local):
                    yield value, (routine, place.variable)
                elif place.field in self.hidden:
                    yield value, Sink("hidden", node)
                else:
                    yield from ((value, Sink("public", node)), (value, acted_on), (place, acted_on))
            case flow.Branch(condition):
                yield condition, acted_on
            case flow.Iterate(cursor, source):
                yield from ((source, (routine, cursor)), (source, acted_on))
            case flow.Advance(cursor, variable):
                yield cursor.at(node.span), (routine, variable)
            case flow.Call(callee, arguments):
                for parameter, argument in zip(callee.parameters, arguments, strict=True):
                    yield argument, (callee, parameter)
                    if not _copied(argument):
                        yield argument, acted_on
            case flow.Say(message, audience):
                told = Sink("hidden" if audience else "public", node)
                yield from ((part, told) for part in message if not isinstance(part, str))
            case flow.Pass() | flow.Return() | flow.Chance() | flow.Reveal() | flow.End() | flow.Ask():
                pass
            case _:
                assert_never(node)


@lru_cache(maxsize=8)
def taint_of(graph: Graph) -> Taint:
    return Taint(graph)


def is_open(action: flow.Action) -> bool:
    """Whether all learn an action's moves: at once, or in an `ask each` when all have chosen."""
    return action.announced or not action.secret


def tested(line: flow.HeadLine) -> ex.Expression:
    """The expression of a head's line that bears on what is legal. Any others are its reason."""
    return expressions_of(line)[0]


def size_of_field(expression: ex.Expression) -> ex.Read | None:
    """The read of a field's collection, if the expression asks only how large that is, which all may know."""
    match expression:
        case ex.Operation(ex.Op.COUNT | ex.Op.PRESENT, (ex.Read(type=CollectionType()) as whole,)):
            return whole
    return None


def _inputs(
    roots: Iterable[ex.Expression], known: Collection[ex.Expression]
) -> Iterator[ex.Read | ex.Apply | ex.Local]:
    """The reads, calls and variables in some expressions, from left to right, but for sizes and `known` parts."""
    pending = list(roots)[::-1]
    while pending:
        if (part := pending.pop()) not in known:
            if isinstance(part, ex.Read | ex.Apply | ex.Local):
                yield part
            pending += reversed(children(size_of_field(part) or part))


def _tellings(routine: flow.Routine) -> dict[int, frozenset[Telling]]:
    """For each node, what was said on every path to it and still holds."""

    def beyond(node: flow.Node, before: frozenset[Telling]) -> list[tuple[int, frozenset[Telling]]]:
        after = frozenset(each for each in before if not changes(node, each))
        if isinstance(node, flow.Say):
            values = [part for part in node.message if not isinstance(part, str)]
            after |= {Telling(value, player) for value in values for player in _listeners(node.audience)}
        return [(to, after) for to in successors(node)]

    return on_every_path(routine, frozenset(), beyond)


def changes(node: flow.Node, telling: Telling) -> bool:
    return any(
        summary(part).reads & summary(node).writes or not free_variables(part).isdisjoint(defined_by(node))
        for part in telling
        if part is not None
    )


def _listeners(audience: ex.Expression | None) -> list[ex.Expression | None]:
    """The players who are sure to be in an audience; None stands for all."""
    match audience:
        case None:
            return [None]
        case ex.Constant(seats, type=CollectionType(item=item)):
            return [ex.Constant(seat, type=item, span=audience.span) for seat in seats]
        case ex.Operation(ex.Op.ITEMS, players):
            return [*map(bare, players)]
    return []


def _ask(routine: flow.Routine, at: int) -> flow.Ask:
    ask = routine.nodes[at]
    assert isinstance(ask, flow.Ask)
    return ask


def is_self(viewers: ex.Expression | None, field: ex.Field, graph: Graph) -> bool:
    """Whether a `seen by` is `self`, for a field that each player has."""
    match viewers:
        case ex.Operation(ex.Op.ITEMS, (ex.Local(),)):
            return field.owner is graph.seats
    return False


def _has_self(viewers: ex.Expression | None) -> bool:
    """Whether a `seen by` always takes in the player who has the field, as `Player if shown else {self}` does."""
    match viewers:
        case ex.Operation(ex.Op.ITEMS, players):
            return any(isinstance(each, ex.Local) for each in players)
        case ex.Operation(ex.Op.IF, (_, then, otherwise)):
            return _has_self(then) and _has_self(otherwise)
        case ex.Constant(seats, type=CollectionType(item=MemberType(kind))):
            return len(seats) == len(kind.members)
    return False


def _is_neighbour(key: ex.Expression, player: ex.Expression) -> bool:
    """Whether a key is a column of the player, such as `next`, that never gives that player."""
    if not isinstance(key, ex.Lookup) or tuple(map(bare, key.keys)) != (player,):
        return False
    return all(other != seat for seat, other in enumerate(key.table.values, 1))


def _is_drawn(routine: flow.Routine, store: flow.Assign) -> bool:
    """Whether an assignment stores nothing but a chance outcome that goes straight into its field."""
    drawn = {node.variable for node in routine.nodes if isinstance(node, flow.Chance) and not node.variable.name}
    return drawn.issuperset(_copied(store.value))


def bare(expression: ex.Expression) -> ex.Expression:
    """An expression without the checks that leave its value as it is."""
    while isinstance(expression, ex.Operation) and expression.op in (ex.Op.UNWRAP, ex.Op.FIT):
        expression = expression.operands[0]
    return expression


def _fixed(routine: flow.Routine) -> dict[ex.Expression, ex.Variable]:
    """The parameters of an effect or phase, which never change, as the keys that `_rekeyed` keeps."""
    return {each.at(routine.span): each for each in routine.parameters}


def _steady(origin: Origin, definitions: Counter[int]) -> Origin:
    """The origin, without its key if that reads state or a variable that is assigned again."""
    if origin.key is None:
        return origin
    for part in descendants(origin.key):
        if isinstance(part, ex.Read | ex.Apply) or (
            isinstance(part, ex.Local) and definitions[part.variable.slot] != 1
        ):
            return Origin(origin.field, None)
    return origin


def _rekeyed(
    origins: Origins, variables: dict[ex.Expression, ex.Variable], callee: flow.Routine | None = None
) -> Origins:
    """The origins where only some keys can still be named.

    Those are constants, the expressions that these variables hold, and state that the `callee` leaves alone.
    """
    found: Origins = {}
    for (field, key), span in origins.items():
        if key is not None and not isinstance(key, ex.Constant):
            if key in variables:
                key = variables[key].at(span)
            elif not callee or free_variables(key) or summary(key).reads & summary(callee).writes:
                key = None
        found.setdefault(Origin(field, key), span)
    return found


def _add(origins: Origins, more: Origins) -> bool:
    """Adds some origins, and tells whether any was new."""
    new = {origin: span for origin, span in more.items() if origin not in origins}
    origins.update(new)
    return bool(new)


def _copied(expression: ex.Expression) -> list[ex.Variable]:
    """The variables whose values are themselves the result, or items of it."""
    match expression:
        case ex.Local(variable):
            return [variable]
        case ex.Operation(op, operands):
            return [variable for each in operands for variable in _copied(each)] if op in _COPYING else []
        case ex.Constant() | ex.Read() | ex.Lookup() | ex.Apply() | ex.Comprehension() | ex.Region() | ex.Failure():
            return []
        case _:
            assert_never(expression)
