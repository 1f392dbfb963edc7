"""A balance report as CSV: a row for each card, to paste beside the sheet that it came from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from rulewright.graph.types import Kind
from rulewright.lab.reports.balance import figures_of, how_it_comes, unjudged, why_not_judged
from rulewright.lab.reports.formatting import possible
from rulewright.lab.spreadsheet import as_text, written
from rulewright.lab.strength import Balance, effects_in
from rulewright.session.game import Game
from rulewright.syntax import tree

_COLUMNS = ("verdict", "effect", "low", "high", "reach %", "strength", "taken %", "judged by", "kind")

Line = tuple[str, str | None]
"""A row's name as its table writes it, and its subject's, if it has members."""


def balance_csv(balance: Balance, is_sure: bool) -> str:
    version, kinds = balance.panel[0].plan.version, [group.route.kind for group in balance.groups if group.route.kind]
    kinds = sorted(dict.fromkeys(kinds or balance.request.all_kinds), key=lambda kind: not _sheets(version.game, kind))
    rows: list[Sequence[object]] = []
    for kind in kinds:
        cells, missing = _cells(balance, kind, is_sure), "" if kind in balance.request.kinds else "not asked for"
        if all(group.route.kind is not kind for group in balance.groups):
            missing = why_not_judged(kind, balance)
        for name, subject in _lines(version.game, kind, version.catalogue.names(kind)):
            own = cells.get(subject or "") or [f"not judged: {missing if subject else 'no copies'}", *[""] * 7]
            rows.append([as_text(name), *own, kind.name] if name else [""] * (1 + len(_COLUMNS)))
    sheets = _sheets(version.game, kinds[0]) if kinds else []
    heading = sheets[0].columns[0].heading if sheets else None
    return written([[as_text(heading or "name"), *_COLUMNS], *rows])


def _cells(balance: Balance, kind: Kind, is_sure: bool) -> dict[str | None, list[object]]:
    """The cells of each of a kind's subjects, on the first route that has it."""
    results, reasons, found = balance.panel[0], unjudged(balance), {each.topic: each for each in balance.findings}
    cells: dict[str | None, list[object]] = {}
    for group in (each for each in balance.groups if each.route.kind is kind):
        effects, how = effects_in(results, group.shown), how_it_comes(group.route).replace("`", "")
        for topic in group.shown:
            fate = "dud" if topic in balance.unaffordable else "not judged"
            verdict = f"{fate}: {reasons[topic]}".replace("`", "") if topic in reasons else ""
            if finding := found.get(topic):
                verdict = finding.verdict + ("" if is_sure and finding.agreed else "?")
            reach, strength, taken = figures_of(balance, topic)
            others = (each and each.value for each in (reach, strength, taken if group.route.is_forced else None))
            numbers = (*possible(effects[topic]), *others) if topic in effects else (None,) * 6
            cells.setdefault(topic.member, [verdict, *("" if x is None else f"{100 * x:z.1f}" for x in numbers), how])
    return cells


def _listings(game: Game, kind: Kind) -> list[tree.Members | tree.Table]:
    declared = game.outline.names.get(kind.name)
    return game.outline.listings(declared) if isinstance(declared, tree.Kind) else []


def _sheets(game: Game, kind: Kind) -> list[tree.Table]:
    return [each for each in _listings(game, kind) if isinstance(each, tree.Table) and each.origin]


def _lines(game: Game, kind: Kind, subjects: Sequence[str]) -> Iterator[Line]:
    """A line for each row that lists a kind's members, and a blank one where a sheet has some other row."""
    rows = [row for listing in _listings(game, kind) for row in _rows(listing)]
    by_row = {row: list(dict.fromkeys(subjects[at - 1] for at in own)) for row, own in kind.members_by_row().items()}
    counts, seen = Counter(row for _, row in rows), Counter[str]()
    for text, row in rows or [(member, member) for member in kind.members]:
        own = by_row.get(row, [])
        if len(own) == counts[row] > 1:  # Rows of one name that differ are each a card.
            own, seen[row] = [own[seen[row]]], seen[row] + 1
        yield from [(text, own[0] if own else None)] if len(own) < 2 else ((each, each) for each in own)


def _rows(listing: tree.Members | tree.Table) -> Iterator[tuple[str, str]]:
    """Each row's name as it is written, and as the rules know it. Both are empty for a row that is no member."""
    if isinstance(listing, tree.Members):
        yield from ((each.name, each.name) for each in listing.names)
        return
    at, origin = [column.name.name for column in listing.columns].index("name"), listing.origin
    last = origin.header if origin else 0
    numbers = origin.starts if origin else range(1, 1 + len(listing.rows))
    for number, cells in zip(numbers, listing.rows, strict=True):
        name = cells[at].value
        assert isinstance(name, tree.Name)
        yield from [("", "")] * (number - last - 1)
        yield cells[at].text, name.name
        last = number
    if origin:  # Such as a row of totals, beside which no later card must come to stand.
        yield from [("", "")] * (max((last, *origin.rows, *origin.left_out)) - last)
