"""The wording of syntax errors: what each kind of line is called, and the fixes for other languages' habits."""

from rulewright.syntax.keywords import LineKind

BREAK_IN_BRACKETS = "a line may break only inside brackets: put ( ) round the whole expression"

# For the line of an action that a variant adds or replaces.
PIECES = "kind Creature: up to 6 of each card in Card"
ADDED_ACTION = "action rest beside turn.build:"
REPLACED_ACTION = "replace action turn.bid(n: 0..3):"

# What a line is called in each context, and where such a line belongs.
LINES: dict[LineKind, tuple[str, str]] = {
    "declaration": ("a declaration", "start it at the left margin, outside any block"),
    "statement": ("a statement", "indent it under a phase, an effect, an action or a `given`"),
    "choice": ("a choice for a player", "indent it under a line such as `ask me:`"),
    "step": ("a step of a scenario", "indent it directly under a `scenario`"),
    "member": ("a row of a table", "indent it under a line such as `kind Card:`"),
}
MEMBER_BLOCK = "a member's block looks like `Card drydock: discount = 1`, or has lines such as `played: ...` under it"
CONTENTS: dict[LineKind, str] = {
    "declaration": "only declarations start at the left margin",
    "statement": "this block holds statements",
    "choice": "an `ask` holds only actions and an `otherwise`",
    "field": "an `each` holds only fields",
    "step": "a scenario holds only steps",
    "version": "a member's block holds only versions of abilities",
    "member": "a kind holds either names or a table",
}

SYMBOLS = {
    "/": "divide with `//`, which rounds down",
    "&&": "write `and`",
    "||": "write `or`",
    "|": "write `or` between conditions, or `+` to join collections",
    "!": "write `not`",
    "~": "write `not`",
    "===": "write `==`",
    "!==": "write `!=`",
    "<>": "write `!=`",
    "=<": "write `<=`",
    "=>": "write `>=`",
    ":=": "write `=`",
    "++": "write `+= 1`",
    "...": "a range has two dots, as in `1..6`",
    "\u2026": "a range has two dots, as in `1..6`",
    "->": "`->` stands before a rule's type, as in `rule depth(n: int) -> int = ...`",
    ";": "put each statement on a line of its own, and commas between items",
    "\\": "to break a long line, put the expression in brackets",
    "\u00d7": "write `*`",
    "\u00f7": "write `//`",
    "\u2264": "write `<=`",
    "\u2265": "write `>=`",
    "\u2260": "write `!=`",
    "\u2014": "write `-`",
    **dict.fromkeys(("**", "^"), "there are no powers: multiply, or look the value up in a list"),
    **dict.fromkeys("'`\u2018\u2019", 'text stands in double quotes, as in `"text"`'),
    **{f"{sign}=": f"write it out, as in `x = x {sign} y`" for sign in ("*", "//", "%", "&")},
    "/=": "write it out, as in `x = x // y`",
}

FOREIGN_WORDS = {
    **dict.fromkeys(("def", "function", "fn", "func"), "write `rule` for a value, or `effect` or `phase` for steps"),
    **dict.fromkeys(("var", "local", "int"), "write `let` for a local, or `state` for part of the position"),
    **dict.fromkeys(("const", "constant"), "write `rule` for a fixed value, or `option` for one that players set"),
    **dict.fromkeys(("enum", "class", "type"), "write `kind`"),
    **dict.fromkeys(("elseif", "elsif"), "write `elif`"),
    **dict.fromkeys(("endif", "endfor", "endwhile"), "remove it: a block ends where its indentation does"),
    "import": "write `include`",
    "print": "write `say`",
    "assert": "write `require` in an action, `expect` in a scenario, or `always`",
    "pass": "remove it: an action or an `otherwise` needs no body, and other blocks need a real statement",
    "loop": "write `repeat`",
    "foreach": "write `for`",
    "unless": "write `if not`",
    "until": "write `while not`",
}
