"""Shows that parsing is linear: the CPU time for a large input, and its ratio to that for a tenth of it."""

import time

from rulewright.sheets.tables import read_table
from rulewright.syntax import format_source, normalise, parse, tree


def parse_csv(source):
    return read_table(source, tree.Spreadsheet("a.csv", span=source.whole), "Card", (), ())


def table(rows):
    cells = (f'    | card_{n} | {{wood: {n % 5}, clay: 2}} | {n} | gold | "Draw {n} cards" |\n' for n in range(rows))
    return "kind Card:\n    | name | cost | points | colour | text |\n" + "".join(cells)


def sheet(rows):
    cells = (f'Card {n},"{{wood: {n % 5}, clay: 2}}",{n},gold,Draw {n} cards\n' for n in range(rows))
    return "name,cost,points,colour,text\n" + "".join(cells)


def rules(lines):
    return "".join(f"rule r{n}(p: Player) = count(c for c in p.hand if c.rank > {n}) + 1\n" for n in range(lines))


def seconds(read, text):
    source = normalise(text, "benchmark")
    start = time.process_time()
    read(source)
    return time.process_time() - start


if __name__ == "__main__":
    seconds(parse, rules(1))
    for what, read, make in (
        ("parse a table of 5,000 cards", parse, table),
        ("parse a CSV file of 5,000 cards", parse_csv, sheet),
        ("parse 5,000 rules", parse, rules),
        ("format a table of 5,000 cards", format_source, table),
    ):
        small, large = (min(seconds(read, make(size)) for _ in range(3)) for size in (500, 5000))
        print(f"{what}: {large:.2f} s, {large / small:.1f} times as long as a tenth of it")
