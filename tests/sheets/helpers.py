"""Games round a spreadsheet, written in the working folder."""

from pathlib import Path

import rulewright
from rulewright.check.checker import static_problems
from rulewright.session import files

GOODS = "kind Good: wood, clay, iron_ore  # allow: unused\n"


def write(sheet, lines="", rules="", file="cards.csv", tab=""):
    if sheet is not None:
        Path(file).write_bytes(sheet.encode() if isinstance(sheet, str) else sheet)
    block = "".join(f"\n    {line}" for line in lines.splitlines())
    kind = f'kind Card from "{file}" {tab}{":" * bool(block)}{block}'
    text = f'game "T" for 2 players\n{kind}\n{GOODS}{rules}\nphase main:\n    ask p1:\n        action take(c: Card)\n'
    Path("game.rules").write_text(text, encoding="utf-8")


def value(expression, *arguments, **options):
    write(*arguments, **options)
    return rulewright.load("game.rules").start().value(expression)


def problems(*arguments, **options):
    write(*arguments, **options)
    return [each for each in static_problems(files.open_game("game.rules"), files.read) if each.code != "unused"]


def members(*arguments, **options):
    return " ".join(value("[c for c in Card]", *arguments, **options))
