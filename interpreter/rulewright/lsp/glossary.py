"""What the language itself provides, for hovers and completion."""

FUNCTIONS = {
    "count": ("count(collection)", "How many items there are."),
    "sum": ("sum(collection)", "The total of some numbers."),
    "any": ("any(collection)", "Whether some item is true."),
    "all": ("all(collection)", "Whether every item is true."),
    "abs": ("abs(number)", "The number without its sign."),
    "min": ("min(a, b, ...)", "The lowest of several values, or of one collection; none if that is empty."),
    "max": ("max(a, b, ...)", "The highest of several values, or of one collection; none if that is empty."),
    "first": ("first(collection)", "The first item, or none."),
    "last": ("last(collection)", "The last item, or none."),
    "reversed": ("reversed(collection)", "The items as a list, backwards."),
    "set": ("set(collection)", "The same items as a set."),
    "bag": ("bag(collection)", "The same items as a bag."),
    "leaders": ("leaders(x for x in collection by key)", "The set of those that tie for highest."),
    "leader": ("leader(x for x in collection by key)", "The sole highest; none in a tie."),
    "starting": ("starting(member)", "The list of the member's kind, from that member once round."),
    "picks": ("picks(collection, size)", "Every distinct part of a set or bag that has this size, or range of sizes."),
    "step": ("step(cell, direction)", "The next cell in that direction, or none."),
    "ray": ("ray(cell, direction)", "The list of cells after this one, up to an edge or a hole."),
    "longest_line": (
        "longest_line(cell, cells)",
        "The length of the longest straight line through a cell within a set.",
    ),
    "region": (
        "region(start, within)",
        "All of a set that a member reaches by neighbours, or by a third argument's rule.",
    ),
    "random": ("random(collection)", "One item, by chance. It must be the whole right side of a let, = or +=."),
    "draw": ("draw(place)", "One item, by chance, which is taken out of the place."),
}

NAMES = {
    "Player": ("kind Player", "The seats: p1, p2 and so on."),
    "players": ("players: int", "How many play."),
    "Direction": ("kind Direction", "The eight compass points, from north clockwise."),
}

# fmt: off
DECLARATIONS = (
    "game", "variant", "tests", "option", "kind", "board", "state", "each", "rule", "effect", "phase", "always", "rank",
    "guide", "measure", "include", "set", "replace", "extend", "action", "remove", "before", "after", "scenario",
)
STATEMENTS = (
    "let", "if", "elif", "else", "for", "while", "repeat", "break", "continue", "return", "say", "end", "win", "ask",
    "action", "secret", "otherwise", "require", "pay",
)
STEPS = ("with", "given", "start", "play", "chance", "refuse", "expect")
WORDS = (
    "and", "or", "not", "in", "is", "if", "else", "for", "by", "then", "from", "none", "nobody", "true", "false",
    "bool", "int", "list", "of", "seen", "self",
)
# fmt: on
