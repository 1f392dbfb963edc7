"""Writes small, well-typed games at random, which between them use every construct and every way to hold a value."""

from random import Random
from typing import NamedTuple

SINGLES = ("int", "int", "Colour", "Cell", "Cell", "Player", "Token")
BOARDS = ("grid 3 by 3", "grid 4 by 3", "hex grid 4 by 4", "grid 8 by 8", "grid 9 by 8", "hex grid 12 by 12")
TOKENS = (5, 70, 1100)  # As a vector of counts, as bits, and in memory.

PRELUDE = """\
game "Generated" for {players} players
kind Colour:
    | name  | worth | likes        | after | mix               | label   | form: shape | spare: shape? |
    | red   | 3     | {{blue}}       | green | [red, blue, red]  | "warm"  | "XX/X."     | "X"           |
    | green | -2    | {{}}           |       | []                | "fresh" | "X.X/..X"   |               |
    | blue  | 0     | {{red, green}} | red   | [green]           | "warm"  | "XXXX"      | "X/X"         |
kind Token: every (number: 1..{tokens})
board Cell: {board}
kind Pair: every (colour: Colour, size: 1..3)
rule lit_around(lit: bool, cell: Cell) = {{near for near in cell.touching if near.lit == lit}}
rule doubles(token: Token) = {{token.previous, Token[2 * token.index]}}
rule either(flip: bool, form: shape) = flipped(form) if flip else form
state small: 0..9 = 3
state flag: bool
state maybe: 0..9?
state digits: set of 0..9 = {{1, 4}}
state grid[1..2]: -3..200 = 1
each Cell has
    owner: Player? = p1 if self.index % 3 == 0 else p2 if self.index % 4 == 1 else none
    height: count = self.index % 4
    lit: bool = self.index % 2 == 0
    paint: Colour? = Colour[self.index % 5]
each Player has
    coins: int = 2 * self.index
    seen[Cell]: bool
    hand: bag of Colour = {{red: 2, blue: self.index}}{seen_by}
"""
JUDGING = """\
rank p by p.coins then count(p.hand)
measure favourite(p: Player) = last(p.hand)
measure flagged = flag
"""


class Type(NamedTuple):
    item: str
    shape: str = ""  # Or "?", "set", "bag", "list"

    def __str__(self):
        return self.item + self.shape if self.shape in ("", "?") else f"{self.shape} of {self.item}"


INT, BOOL, CELL, PLAYER, COLOUR = map(Type, ("int", "bool", "Cell", "Player", "Colour"))
SHAPES = ("set", "bag", "list")

MEMBERS = {
    "int": ("-1", "0", "1", "2", "5"),
    "Colour": ("red", "green", "blue"),
    "Cell": ("a1", "b2", "c1", "c3"),
    "Player": ("p1", "p2"),
    "Token": ("token_1", "token_2", "token_5"),
}


def state_of(type):
    return f"{ {'': 'one', '?': 'some'}.get(type.shape, type.shape) }_{type.item.lower()}"


class Writer:
    def __init__(self, random, small):
        self.random = random
        self.small = small
        self.has_secrets = random.random() < (0.1 if small else 0.5)
        self.board = random.choice(BOARDS)
        self.names = 0
        self.locals = []  # Of (name, type, whether it may change)
        self.rules = []  # Of (the start of a call, the types of the other parameters, result type)
        self.effects = []  # Of (the start of a call, the type of its last parameter, role, result type or None)
        self.result = None  # The type that the effect or phase being written gives.

    def pick(self, *choices):
        """One of the choices, calling it if it is a function."""
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def name(self):
        self.names += 1
        return f"x{self.names}"

    def single(self):
        return Type(self.random.choice(SINGLES))

    def any_type(self):
        return self.pick(BOOL, self.single, self.single, lambda: Type(self.single().item, self.pick("?", *SHAPES)))

    def within(self, variables, write):
        """What `write` gives while some more variables are in scope."""
        depth = len(self.locals)
        self.locals += variables
        try:
            return write()
        finally:
            del self.locals[depth:]

    # Expressions

    def expression(self, type, depth):
        named = [name for name, own, _ in self.locals if own == type]
        if depth <= 0 or self.random.random() < 0.15:
            return self.random.choice(named[-2:]) if named and self.random.random() < 0.75 else self.leaf(type)
        rules = [rule for rule in self.rules if rule[2] == type]
        if rules and self.random.random() < 0.2:
            start, parameters, _ = self.random.choice(rules)
            return f"{start}{', '.join(self.expression(each, depth - 1) for each in parameters)})"
        if self.random.random() < 0.08:
            then, otherwise = (self.expression(type, depth - 1) for _ in range(2))
            return f"({then} if {self.expression(BOOL, depth - 1)} else {otherwise})"
        write = {"": self.value, "?": self.optional}.get(type.shape, self.collection)
        return f"({(self.condition if type == BOOL else write)(type, depth - 1)})"

    def leaf(self, type):
        if type == BOOL:
            return self.pick("flag", lambda: f"{self.expression(CELL, 0)}.lit")
        if type == INT:
            return self.pick(
                "small", "one_int", "grid[2]", *MEMBERS["int"], lambda: f"{self.expression(CELL, 0)}.height"
            )
        if type.shape == "bag" and self.random.random() < 0.3:
            return f"pile_{type.item.lower()}"
        return state_of(type) if type.shape else self.pick(state_of(type), state_of(type), *MEMBERS[type.item][:1])

    def source(self, item, depth):
        whole = {"int": ("1..3", "digits", "0..small"), "Token": ("set_token",)}.get(item, (item, item))
        return self.pick(*whole, *[lambda: self.expression(Type(item, self.pick(*SHAPES)), depth)] * 2)

    def comprehension(self, element, depth, keys=0.15, item=None):
        """The inside of a comprehension. `element` writes its element, given the first variable."""
        variables, clauses = [], ""
        for _ in range(self.pick(1, 1, 1, 2)):
            type = Type(item) if item and not variables else self.single()
            source = self.within(variables, lambda type=type: self.source(type.item, depth))
            variables.append((self.name(), type, False))
            clauses += f" for {variables[-1][0]} in {source}"
            if self.random.random() < 0.6:
                clauses += f" if {self.within(variables, lambda: self.test(*variables[-1][:2], depth))}"
        if self.random.random() < keys:
            sort = self.within(variables, lambda: [self.expression(INT, depth) for _ in range(self.pick(1, 2))])
            clauses += " by " + " then ".join(sort)
        return self.within(variables, lambda: element(variables[0][0])) + clauses

    def items(self, type, depth, keys=0.15):
        if self.random.random() < 0.5 and type != BOOL:
            return self.comprehension(lambda first: first, depth, keys, type.item)
        return self.comprehension(lambda first: self.expression(type, depth), depth, keys)

    def spreading(self, element, depth):
        """The inside of a comprehension over the cells around some others."""
        cell, near, cells = self.name(), self.name(), self.source("Cell", depth)
        test, item = self.within([(near, CELL, False)], lambda: (self.test(near, CELL, 1), element(near)))
        return f"{item} for {cell} in {cells} for {near} in {cell}.{self.pick('neighbours', 'touching')} if {test}"

    def test(self, name, type, depth):
        """A condition on a variable, often of a kind that native code applies to a whole set at once."""

        def of(type):
            return self.expression(type, min(depth, 1))

        def again():
            return self.test(name, type, depth - 1)

        tests = [lambda: self.expression(BOOL, depth), lambda: f"{name} {self.pick('==', '!=', '<')} {of(type)}"]
        tests.append(lambda: f"{name} in {of(Type(type.item, self.pick(*SHAPES)))}")
        if depth > 0:
            tests += [lambda: f"({again()} {self.pick('and', 'or')} {again()})", lambda: f"not ({again()})"]
        if type == CELL:
            side, other = self.pick("north", "east", "southwest"), self.name()
            around = self.pick("neighbours", "touching")
            tests += [
                lambda: self.pick(f"{name}.owner", f"not {name}.owner", f"{name}.lit", f"{of(PLAYER)}.seen[{name}]"),
                lambda: f"{name}.owner == {of(Type('Player', self.pick('', '?')))}",
                lambda: f"{name}.{self.pick('height', 'row', 'column')} {self.pick('<', '>=', '==')} {of(INT)}",
                lambda: f"({name}.{side} and {name}.{side}.owner == {of(PLAYER)})",
                lambda: f"{self.pick('any', 'all')}({other}.lit for {other} in {name}.{around})",
                lambda: f"any({other} == {name} for {other} in list_cell)",
                lambda: f"{name}.neighbours & {of(Type('Cell', 'set'))}",
                lambda: f"{of(CELL)} in {name}.touching",
                lambda: f"({name}.paint and {name}.paint.worth < {of(INT)})",
                lambda: f"{name}.paint in {of(Type('Colour', 'set'))}",
                lambda: f"longest_line({name}, {of(Type('Cell', 'set'))}) {self.pick('>=', '>')} {self.pick(1, 2, 3)}",
                lambda: f"{name}.{side}.lit",
            ]
        if type == INT:
            tests.append(lambda: f"not Cell[{self.pick('1', '(small % 3 + 1)')}, {name} % 3 + 1].owner")
        return self.pick(*tests)

    def condition(self, _, depth):
        def of(type):
            return self.expression(type, depth)

        single, some = self.single(), self.any_type()
        lots = Type(single.item, self.pick("set", "bag"))
        many, others = (Type(single.item, self.pick(*SHAPES)) for _ in range(2))
        return self.pick(
            lambda: f"{of(BOOL)} {self.pick('and', 'or')} {of(BOOL)}",
            lambda: f"not {of(Type(single.item, self.pick('?', *SHAPES)))}",
            lambda: f"{of(single)} {self.pick('<', '<=', '>', '>=')} {of(single)}",
            lambda: f"{of(some)} {self.pick('==', '!=')} {of(some)}",
            lambda: f"{of(Type(single.item, self.pick('', '?')))} in {of(many)}",
            lambda: f"{of(many)} {self.pick('<=', '>=')} {of(others)}",
            lambda: f"{self.pick('any', 'all')}({self.items(BOOL, depth)})",
            lambda: f"{self.pick('any', 'all')}({self.spreading(lambda near: f'{near}.lit', depth)})",
            lambda: f"{of(COLOUR)}.label == {of(COLOUR)}.label",
            lambda: f"{of(INT)} in {of(INT)}..{of(INT)}",
            lambda: f"any(lot == {of(lots)} for lot in [each for each in {self.picks(lots, depth)}])",
        )

    def polyomino(self, depth):
        def inner():
            return self.polyomino(depth - 1)

        colour = self.expression(COLOUR, 0)
        plain = ('"XX"', '"X../XXX"', f"{colour}.form", f"{colour}.form", f'({colour}.spare or "X")', f"{colour}.spare")
        if depth <= 0:
            return self.pick(*plain)
        return self.pick(
            inner,
            lambda: f"{self.pick('turned', 'flipped')}({inner()})",
            lambda: f"either({self.leaf(BOOL)}, {inner()})",
            lambda: f"({inner()} if {self.leaf(BOOL)} else {inner()})",
        )

    def picks(self, type, depth):
        """Picks, or placements where they are of the same type."""
        if type == Type("Cell", "set") and "hex" not in self.board and self.random.random() < 0.8:
            cells = self.pick("Cell", "Cell - set_cell", lambda: self.expression(type, depth))
            return f"placements({self.polyomino(2)}, {cells})"
        return f"picks({self.leaf(type)}, {self.pick('1', '2', '0..2', lambda: f'{self.expression(INT, depth)} % 3')})"

    def value(self, type, depth):
        def of(type):
            return self.expression(type, depth)

        ways = [
            lambda: f"{self.pick('min', 'max')}({of(type)}, {of(type)})",
            lambda: f"{of(Type(type.item, '?'))} or {of(type)}",
            lambda: f"({of(Type(type.item, 'list'))} + {of(type)})[{self.pick('1', '1', '2', lambda: of(INT))}]",
        ]
        if type != INT:
            return self.pick(*ways, lambda: f"{of(type)}.{self.pick('next', 'previous')}")
        single = self.single()
        return self.pick(
            *ways,
            *[lambda: f"{of(INT)} {self.pick('+', '-', '*')} {of(INT)}"] * 2,
            lambda: f"{of(INT)} {self.pick('//', '%')} {self.pick('3', '-2', lambda: of(INT))}",
            lambda: self.pick(f"abs({of(INT)})", f"-{of(INT)}", f"{of(INT)} * 1000000000"),
            lambda: self.pick(f"{of(COLOUR)}.worth", f"{of(CELL)}.index", f"{of(PLAYER)}.coins", f"grid[{of(INT)}]"),
            lambda: f"{of(Type('Player', '?'))}.coins",
            lambda: f"count({of(Type(single.item, self.pick(*SHAPES)))})",
            lambda: f"count({self.items(single, depth)})",
            lambda: f"sum({self.items(INT, depth)})",
            lambda: f"{of(Type(single.item, 'bag'))}[{of(single)}]",
            lambda: f"longest_line({of(CELL)}, {of(Type('Cell', 'set'))})",
            lambda: f"sum(count(lot) for lot in {self.picks(Type(single.item, self.pick('set', 'bag')), depth)})",
            lambda: f"count({self.pick(lambda: self.polyomino(2), lambda: self.picks(Type('Cell', 'set'), depth))})",
        )

    def optional(self, type, depth):
        single, many = Type(type.item), Type(type.item, self.pick(*SHAPES))
        ways = [
            lambda: f"{self.pick('min', 'max', 'first', 'last')}({self.items(single, depth)})",
            lambda: f"{self.pick('min', 'max', 'first', 'last')}({self.expression(many, depth)})",
            lambda: f"leader({self.items(single, depth, keys=1)})",
        ]
        ways += {
            "int": ["maybe", *[lambda: self.distance(depth)] * 2],
            "Colour": [
                lambda: f"{self.expression(COLOUR, depth)}.after",
                lambda: f"Colour[{self.expression(INT, depth)}]",
                lambda: f"Colour[(Pair[{self.expression(COLOUR, depth)}, {self.leaf(INT)}] or blue_3).index % 4]",
            ],
            "Cell": [lambda: f"{self.expression(CELL, depth)}.{self.pick('north', 'west')}"],
            "Player": [lambda: f"{self.expression(CELL, depth)}.owner"],
        }.get(type.item, [])
        return self.pick(*ways)

    def distance(self, depth):
        item = self.pick("Cell", "Cell", "Token")
        ends = ", ".join(self.expression(Type(item), depth) for _ in range(2))
        links = self.pick("", f", lit_around({self.expression(BOOL, 0)})") if item == "Cell" else ", doubles"
        return f"distance({ends}, {self.pick(item, lambda: self.expression(Type(item, 'set'), depth))}{links})"

    def collection(self, type, depth):
        def of(type):
            return self.expression(type, depth)

        single, other = Type(type.item), Type(type.item, self.pick("", *SHAPES))
        ways = [lambda: f"{of(type)} {self.pick('+', '-', '&')} {of(other)}"] * 3
        many = Type(type.item, self.pick(*SHAPES))
        if type.shape == "set":
            ways += [
                lambda: f"{{{of(single)}, {of(Type(type.item, '?'))}}}",
                *[lambda: f"{{{self.items(single, depth, keys=0)}}}"] * 3,
                lambda: f"set({of(many)})",
                lambda: f"leaders({self.items(single, depth, keys=1)})",
                lambda: f"last({self.picks(type, depth)})",
            ]
            ways += {
                "int": [lambda: f"{of(INT)} % 9..{of(INT)} % 20"],
                "Colour": [lambda: f"{of(COLOUR)}.likes"],
                "Cell": [
                    lambda: f"{of(CELL)}.neighbours",
                    lambda: f"{{cell.{self.pick('east', 'south', 'next')} for cell in {of(type)}}}",
                    lambda: f"{{{self.spreading(lambda near: near, depth)}}}",
                    *[lambda: f"region({of(CELL)}, {of(type)})"] * 2,
                ],
            }.get(type.item, [])
        elif type.shape == "bag":
            ways += [
                lambda: f"{{{of(single)}: {of(INT)} % 3, {of(single)}: 2}}",
                lambda: f"{{{self.comprehension(lambda first: f'{first}: {of(INT)} % 3', depth, 0, type.item)}}}",
                lambda: f"bag({of(many)})",
                lambda: f"sum({self.comprehension(lambda _: of(Type(type.item, self.pick('set', 'bag'))), depth)})",
                lambda: f"{of(type)} * ({of(INT)} % 4 - 1)",
            ]
        else:
            ways += [
                lambda: f"[{of(single)}, {of(single)}]",
                *[lambda: f"[{self.items(single, depth, keys=0.5)}]"] * 2,
                lambda: f"reversed({of(type)})",
                lambda: f"{of(type)}[{of(INT)}..{of(INT)}]",
            ]
            ways += {
                "Colour": [lambda: f"{of(COLOUR)}.mix"],
                "Cell": [lambda: f"ray({of(CELL)}, {self.pick('north', 'west')})"],
                "Player": [lambda: f"starting({of(PLAYER)})"],
            }.get(type.item, [])
        return self.pick(*ways)

    # Statements

    def block(self, role, depth, in_loop=False):
        mark, lines = len(self.locals), []
        for _ in range(self.random.randint(1, 3)):
            lines += self.statement(role, depth, in_loop)
        del self.locals[mark:]
        return ["    " + line for line in lines]

    def statement(self, role, depth, in_loop):
        ways = [self.let, *[lambda: self.assignment(role)] * 4]
        if in_loop:
            ways.append(lambda: [f"if {self.expression(BOOL, 1)}: {self.pick('break', 'continue')}"])
        if self.result:
            ways.append(lambda: [f"if {self.expression(BOOL, 1)}: return {self.expression(self.result, 1)}"])
        if role != "rule":
            ways += [
                self.pile,
                self.chance,
                lambda: [f'say "{{{self.leaf(INT)} // small}}" to {self.expression(PLAYER, 1)}'],
            ]
            if callees := [each for each in self.effects if each[2] in ("effect", role)]:
                ways += [lambda: self.call(*self.random.choice(callees))] * len(callees)
        if depth > 0:
            ways += [lambda: self.branch(role, depth - 1, in_loop), *[lambda: self.loop(role, depth - 1)] * 2]
            ways += [lambda: self.ask(depth - 1, 2, in_loop)] * (role == "phase")
        return self.pick(*ways)

    def call(self, start, type, _, result):
        return self.taking(f"{start}{self.expression(type, 2)})", result)

    def taking(self, call, result):
        """The lines that make a call of an effect or phase, and that mostly keep its value."""
        if not result or self.random.random() < 0.15:
            return [call]
        place = "flag" if result == BOOL else state_of(result)
        if self.random.random() < 0.4:
            return [f"{place} {self.pick('=', '+=') if result == INT or result.shape in SHAPES else '='} {call}"]
        self.locals.append((name := self.name(), result, False))
        return [f"let {name} = {call}", f"{place} = {name}"]

    def giving(self):
        """Settles whether the routine that is begun gives a value. Gives the end of its heading."""
        self.result = self.pick(None, self.any_type, self.any_type)
        return f" -> {self.result}" if self.result else ""

    def last_return(self):
        return [f"    return {self.expression(self.result, 1)}"] if self.result else []

    def let(self, depth=2):
        type, name = self.any_type(), self.name()
        line = f"let {name}: {type} = {self.expression(type, depth)}"
        self.locals.append((name, type, True))
        return [line]

    def assignment(self, role):
        places = [(name, type) for name, type, changes in self.locals if changes]
        if role != "rule":
            cell, player, some = self.expression(CELL, 1), self.expression(PLAYER, 1), self.any_type()
            places += [(state_of(some), some)] * 4 if some != BOOL else [("flag", BOOL)]
            places += [(f"{cell}.owner", Type("Player", "?")), (f"{cell}.lit", BOOL), (f"{player}.seen[{cell}]", BOOL)]
            places += [(f"{cell}.paint", Type("Colour", "?")), (f"{cell}.height", INT)]
            places += [(f"{player}.coins", INT), (f"{player}.hand", Type("Colour", "bag"))]
            places += [self.pick(("small", INT), ("maybe", Type("int", "?")), ("digits", Type("int", "set")))]
        if not places:
            return self.let()
        place, type = self.random.choice(places)
        if type.shape in ("bag", "list") and self.random.random() < 0.25:
            key, value = (Type(type.item), INT) if type.shape == "bag" else (INT, Type(type.item))
            return [f"{place}[{self.expression(key, 1)}] = {self.expression(value, 1)}"]
        if (type.shape in SHAPES or type == INT) and self.random.random() < 0.4:
            return [f"{place} {self.pick('+=', '+=', '-=')} {self.expression(self.pick(type, Type(type.item)), 2)}"]
        return [f"{place} = {self.expression(type, 3)}"]

    def chance(self):
        single, name = self.single(), self.name()
        many = Type(single.item, self.pick(*SHAPES))
        if self.random.random() < 0.2:
            return [f"{self.expression(PLAYER, 0)}.hand += random(Colour)"]
        line = f"let {name} = {self.pick(f'draw({state_of(many)})', lambda: f'random({self.source(single.item, 1)})')}"
        self.locals.append((name, single, False))
        return [line, f"{state_of(single)} = {name}"]

    def pile(self):
        item = self.single().item
        deck, other = (self.pick(f"pile_{item.lower()}", f"piles_{item.lower()}[small % 2 + 1]") for _ in range(2))
        end, other_end = (self.pick("top", "bottom") for _ in range(2))
        some = self.expression(Type(item, self.pick("", "?", *SHAPES)), 1)
        lines = [
            f"{deck}.{end} += {some}",
            f"{deck}.{end} += {other}",
            f"{deck}.{end} += draw({other}.{other_end})",
            f"{deck} = {self.pick(some, other)}",
            f"{deck} -= {deck} & {some}",
            f"{deck} -= {some}",
            f"shuffle({deck})",
            f"if {deck}: {state_of(Type(item))} = {self.pick('draw', 'random')}({deck})",
        ]
        return self.random.sample(lines, 2)

    def branch(self, role, depth, in_loop):
        lines = [f"if {self.expression(BOOL, 2)}:", *self.block(role, depth, in_loop)]
        return [*lines, "else:", *self.block(role, depth, in_loop)] if self.random.random() < 0.5 else lines

    def loop(self, role, depth):
        name, type = self.name(), self.single()
        if self.random.random() < 0.2:
            counting = [f"let {name} = 0", f"while {name} < {self.expression(INT, 1)} % 4:", f"    {name} += 1"]
            return counting + self.within([(name, INT, False)], lambda: self.block(role, depth, True))
        if self.random.random() < 0.3 and role != "rule":
            test = self.within([(name, CELL, False)], lambda: self.test(name, CELL, 1))
            target = self.pick(name, name, f"{name}.next")
            change = self.pick(f"owner = {self.leaf(PLAYER)}", f"lit = not {name}.lit", "paint = some_colour")
            return [f"for {name} in Cell if {test}: {target}.{change}"]
        if self.random.random() < 0.3:
            return self.slide(role, name)
        source = self.source(type.item, 2) if type != CELL else self.expression(Type("Cell", self.pick(*SHAPES)), 2)
        if self.random.random() < 0.15:
            type = Type(type.item, self.pick("set", "bag"))
            source = self.picks(type, 1)
        return [f"for {name} in {source}:", *self.within([(name, type, False)], lambda: self.block(role, depth, True))]

    def slide(self, role, cell):
        run, start = self.name(), self.expression(CELL, 1)
        way = self.pick("north", "southwest", "west", "northeast")
        tests = self.within([(cell, CELL, False)], lambda: [self.test(cell, CELL, 0) for _ in range(2)])
        lines = [f"let {run}: set of Cell = {{}}", f"for {cell} in ray({start}, {way}):", f"    if {tests[0]}: break"]
        if role != "rule" and self.random.random() < 0.5:
            lines += [f"    if {tests[1]}:", f"        one_cell = {cell}", "        break"]
        self.locals.append((run, Type("Cell", "set"), True))
        return [*lines, f"    {run} += {cell}", *[f"set_cell += {run}"] * (role != "rule")]

    def action(self, depth, in_loop):
        mark, parameters, head = len(self.locals), [], []
        for _ in range(self.pick(0, 1, 1, 2)):
            name, type = self.name(), self.single()
            if self.random.random() < 0.15:
                type = Type(type.item, self.pick("set", "set", "bag"))
            parameters.append(f"{name} in {self.picks(type, 1) if type.shape else self.source(type.item, 1)}")
            self.locals.append((name, type, False))
            head += [f"require {self.test(name, type, 1)}" for _ in range(self.pick(0, 1, 1, 2) * (not type.shape))]
        head += self.pick([], [], lambda: [f"require {self.expression(BOOL, 1)}"], self.let, ["pay 1 from small"])
        secret = self.pick("", "", "secret ") if self.has_secrets else ""
        title = f"{secret}action {self.name()}" + f"({', '.join(parameters)})" * bool(parameters)
        lines = [title + ":", *("    " + line for line in head), *self.block("phase", depth, in_loop)]
        del self.locals[mark:]
        return lines

    def ask(self, depth, actions, in_loop):
        if self.has_secrets and self.random.random() < 0.5:
            return self.ask_each(depth, actions)
        lines = [line for _ in range(actions) for line in self.action(depth, in_loop)] + ["otherwise"]
        return [f"ask {self.expression(PLAYER, 1)}:", *("    " + line for line in lines)]

    def ask_each(self, depth, actions):
        me, players = self.name(), self.pick("Player", "starting(one_player)", lambda: self.source("Player", 1))
        self.locals.append((me, PLAYER, False))
        only = self.pick("", "", lambda: f" if {self.test(me, PLAYER, 1)}")
        result, self.result = self.result, None  # No `return` may leave it.
        lines = [line for _ in range(actions) for line in self.action(depth, in_loop=False)]
        lines += self.pick([], lambda: ["otherwise:", *self.block("phase", 0)])
        self.result = result
        self.locals.pop()
        return [f"ask each {me} in {players}{only}:", *("    " + line for line in lines)]

    # Declarations

    def states(self):
        for item, members in MEMBERS.items():
            first, *_, last = members
            yield f"state one_{item.lower()}: {item} = {members[1]}"
            yield f"state some_{item.lower()}: {item}?"
            stored = self.pick("-20..20", "-20..2000") if item == "int" else item
            yield f"state set_{item.lower()}: set of {stored} = {{{', '.join(members)}}}"
            yield f"state bag_{item.lower()}: bag of {stored} = {{{first}: 2, {last}: 1}}"
            yield f"state list_{item.lower()}: list of {item} max 40 = [{last}, {first}, {last}]"
            yield f"state pile_{item.lower()}: pile of {stored} max 20 = [{last}, {first}, {last}]"
            yield f"state piles_{item.lower()}[1..2]: pile of {stored} = {{{first}: 3, {members[1]}: 1, {last}: 2}}"

    def rule(self):
        name, result = self.name(), self.any_type()
        parameters = [(self.name(), self.any_type(), False) for _ in range(self.pick(1, 2))]
        title = f"rule {name}({', '.join(f'{each}: {type}' for each, type, _ in parameters)})"
        self.locals = list(parameters)
        if self.random.random() < 0.5:
            lines = [f"{title} = {self.expression(result, 2)}"]
        else:
            lines = [title + ":", f"    let {(kept := self.name())}: {result} = {self.leaf(result)}"]
            self.locals.append((kept, result, True))
            lines += [*self.block("rule", 2), f"    return {kept}"]
        self.locals = []
        self.rules.append((f"{name}(", [type for _, type, _ in parameters], result))
        return lines

    def effect(self):
        name, parameter, type = self.name(), self.name(), self.any_type()
        role = self.pick("effect", "effect", "phase")
        lines = [f"{role} {name}({parameter}: {type}){self.giving()}:"]
        self.locals = [(parameter, type, False)]
        lines += self.block(role, 1) + self.last_return()
        if self.random.random() < 0.3:
            lines += [f"{self.pick('before', 'after', 'after')} {name}:", *self.block(role, 1)]
        self.effects += [(f"{name}(", type, role, self.result)] * 2
        self.locals, self.result = [], None
        return lines

    def circle(self):
        """One or two rules, effects or phases that call one another. The first argument counts the calls down."""
        role, type, result = self.pick("rule", "effect", "phase", "phase"), self.any_type(), self.any_type()
        names, lines = [self.name() for _ in range(self.pick(1, 2))], []
        gives = self.giving() if role != "rule" else ""
        known, rest = (self.rules, ([type], result)) if role == "rule" else (self.effects, (type, role, self.result))
        for name, callee in zip(names, reversed(names), strict=True):
            self.locals = [(parameter := self.name(), type, False)]
            call = f"{callee}(left - 1, {self.expression(type, 1)})"
            if role == "rule":
                lines += [f"rule {name}(left: int, {parameter}: {type}) -> {result}:"]
                lines += [f"    if left <= 0: return {self.expression(result, 1)}", "    " + self.let()[0]]
                lines += [f"    let {(inner := self.name())}: {result} = {call}"]
                self.locals.append((inner, result, True))
                lines += [*self.block("rule", 1), f"    return {self.expression(result, 1)}"]
            else:
                lines += [f"{role} {name}(left: int, {parameter}: {type}){gives}:"]
                lines += [f"    if left <= 0: return {self.leaf(self.result) if gives else ''}"]
                lines += ["    " + self.let()[0], *self.block(role, 1), "    repeat left % 2 + 1:"]
                lines += [
                    "        " + line for line in self.within([], lambda call=call: self.taking(call, self.result))
                ]
                lines += ["    " + line for line in self.ask(0, 1, False)] if role == "phase" else self.block(role, 0)
                lines += [f"    {state_of(type) if type != BOOL else 'flag'} = {parameter}", *self.last_return()]
        self.locals, self.result = [], None
        known += [(f"{names[0]}(small % 4, ", *rest)] * 3
        return lines

    def ability(self):
        """An ability of a kind, with a default and a few versions or many. Some build on the default."""
        kind, role = self.pick("Colour", "Cell", "Token"), self.pick("rule", "effect", "phase")
        name, parameter, type, result = self.name(), self.name(), self.any_type(), self.any_type()
        members = [f"{column}{row}" for column in "abc" for row in "123"] if kind == "Cell" else list(MEMBERS[kind])
        members = members[: self.pick(1, 2, 9)]
        self.locals = [("self", Type(kind), False), (parameter, type, False)]
        heading = f"{role} {kind}.{name}({parameter}: {type})"
        if role == "rule":
            lines = [f"{heading} -> {result} = {self.expression(result, 1)}"]
            for member in members:
                value = f"{self.expression(result, 1)} if {self.expression(BOOL, 0)} else {name}({parameter})"
                lines += [f"{kind} {member}: {name} = {value}"]
        else:
            heading += self.giving()
            lines = self.pick([heading], *[lambda: [heading + ":", *self.block(role, 0), *self.last_return()]] * 3)
            for member in members:
                earlier = self.within([], lambda: self.pick([], self.taking(f"{name}({parameter})", self.result)))
                body = [*self.block(role, int(len(members) < 3)), *("    " + line for line in earlier)]
                body += self.last_return()
                lines += [f"{kind} {member}:", f"    {name}:", *("    " + line for line in body)]
        self.locals, self.result, given = [], None, self.result
        for owner in (state_of(Type(kind)), members[0]):
            known, rest = (self.rules, ([type], result)) if role == "rule" else (self.effects, (type, role, given))
            known.append((f"{owner}.{name}(", *rest))
        return lines

    def game(self):
        sizes = {"players": self.pick(2, 3), "tokens": self.pick(*TOKENS), "board": self.board}
        lines = [PRELUDE.format(**sizes, seen_by=" seen by self" * self.has_secrets), JUDGING * (not self.small)]
        lines += [*self.states(), *self.rule(), *self.rule(), *self.effect()]
        lines += self.circle() if self.random.random() < 0.3 else []
        lines += self.ability() if self.random.random() < 0.3 else []
        lines += ["phase main:", "    " + self.let(depth=0)[0], "    repeat 12:"]
        lines += ["        " + line for line in self.ask(1, 1 if self.small else 3, True)]
        return "\n".join([*lines, self.pick("", "    win one_player", "    win set_player"), ""])


def random_game(seed, small=False):
    """A game's text. A small one has one action and no ranking, and seldom has secrets, so LLVM is quick with it."""
    return Writer(Random(seed), small).game()
