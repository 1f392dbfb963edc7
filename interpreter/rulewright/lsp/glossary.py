"""What the language itself provides, for hovers and completion."""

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
