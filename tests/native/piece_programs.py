"""Writes random games that make and destroy pieces among their other statements.

Each piece gets a serial number when it is made. A game sets `wrong` if a local's piece has another number than it had,
or if a field still names a piece just after its `destroy`.
"""

from random import Random

from native.programs import BOOL, COLOUR, INT, PLAYER, Writer

DECLARATIONS = """\
kind Imp: up to {most} of each colour in Colour
kind Orb: up to 2 of each colour in Colour if colour.worth >= 0
each Imp has
    serial: count
    power: int = self.worth
    friend: Imp?
    orbs: set of Orb
    marks[1..2]: 0..9 = self.index % 9
    stack: pile of Colour = self.mix
each Player has
    imps: list of Imp max 30
    pet: Imp? {seen_by}
each Cell has imp: Imp?
state serials: count
state wrong: bool
state imp_set: set of Imp
state imp_bag: bag of Imp
state imp_pile: pile of Imp
state lanes: list of Imp? max 3 = [none, none, none]
state ranks[1..2]: set of Imp
state scars[Imp]: count
rule is_named(x: Imp) = (
    x in imp_set or x in imp_bag or x in imp_pile or x in lanes or x in ranks[1] or x in ranks[2]
    or any(x in p.imps or p.pet == x for p in Player) or any(c.imp == x for c in Cell)
    or any(y.friend == x for y in Imp)
)
effect spawn(colour: Colour) -> Imp:
    if count(x for x in Imp if x.colour == colour) > 1: slay(first(x for x in Imp if x.colour == colour))
    let x = make(Imp, colour)
    if is_named(x) or x.serial != 0 or x.power != colour.worth or scars[x] != 0 or x.friend: wrong = true
    serials += 1
    x.serial = serials
    return x
effect slay(x: Imp):
    let existed = x.exists
    destroy(x)
    if x.exists or (existed and is_named(x)): wrong = true
before main:
    for colour in Colour: imp_set += spawn(colour)
"""


class PieceWriter(Writer):
    def __init__(self, random, small):
        super().__init__(random, small)
        self.has_secrets = random.random() < 0.4

    def states(self):
        yield from super().states()
        yield DECLARATIONS.format(most=self.pick(4, 6, 30), seen_by="seen by self" * self.has_secrets)

    def statement(self, role, depth, in_loop):
        if role == "rule" or self.random.random() < 0.3:
            return super().statement(role, depth, in_loop)
        return self.pick(self.making, self.orb, *[lambda: self.holding(role, depth)] * 3)

    def imps(self):
        player = self.leaf(PLAYER)
        return self.pick("Imp", "Imp", "imp_set", "imp_bag", "imp_pile", f"{player}.imps", f"{{{player}.pet}}")

    def storing(self, value):
        player = self.leaf(PLAYER)
        places = ["imp_set +=", "imp_bag +=", "imp_pile.top +=", "imp_pile.bottom +=", "lanes[small % 3 + 1] ="]
        places += [f"{player}.imps +=", f"{player}.pet =", "one_cell.imp =", "ranks[small % 2 + 1] +="]
        return f"{self.pick(*places)} {value}"

    def making(self):
        return [self.storing(f"spawn({self.leaf(COLOUR)})")]

    def orb(self):
        return [
            "for bearer in Imp if count(Orb) < 2: bearer.orbs += make(Orb, red)",
            f"for orb in Orb if {self.expression(BOOL, 1)}: destroy(orb)",
        ]

    def holding(self, role, depth):
        """Gives a name a piece, does things that may destroy it and make others, and then looks at it again."""
        name, serial = self.name(), self.name()
        steps = [f"slay({name})", f"slay({name})", self.storing(name), f"{name}.friend = first(Imp)"]
        steps += [f"scars[{name}] += 1", f"{name}.power += {self.leaf(INT)}", f"{name}.stack.top += red"]
        lines = [f"let {serial} = {name}.serial", *self.random.sample(steps, 2)]
        lines += [self.storing(f"spawn({name}.colour)")] * self.pick(0, 1, 3)
        lines += [line[4:] for line in self.block(role, depth - 1)] if depth > 0 else []
        body = ["    " + line for line in (*lines, f"if {name}.serial != {serial}: wrong = true")]
        if role == "phase" and self.random.random() < 0.3:
            # No `return` may leave an `ask each`.
            ask = self.pick(f"ask {self.leaf(PLAYER)}:", *[f"ask each {self.name()} in Player:"] * (not self.result))
            action = f"{self.pick('', 'secret ') * self.has_secrets}action {self.name()}({name}: Imp):"
            return [ask, *("    " + line for line in (action, *body, "otherwise"))]
        return self.pick([f"for {name} in {self.imps()}:"], [f"let {name} = last({self.imps()})", f"if {name}:"]) + body


def game_with_pieces(seed, small=False):
    return PieceWriter(Random(seed), small).game()
