"""Finds what a variant changes by comparing its rulebook with its base's, so that no kind of change is missed."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from rulewright.diagnostics import series
from rulewright.render.text.document import (
    EARLIER,
    Article,
    Block,
    BoardDiagram,
    BulletList,
    Document,
    Gallery,
    Line,
    Paragraph,
    Section,
    TableCell,
    TextTable,
    links,
    prose,
    texts,
)
from rulewright.render.text.english import link, without_figures

_DERIVED = "glance"
_SAME = "Nothing that a player needs to know differs from {}."

_Record = Mapping[str, str]
"""A row of a table: the text under each heading."""


def marked(document: Document, base: Document, reasons: Mapping[str, str]) -> Document:
    """A rulebook with its differences from the base marked. `reasons` are the docs of removals."""
    old, new = base.entries, document.entries
    sections = {
        each.title: [_compared(entry, old.get(entry.key)) for entry in each.parts] for each in document.sections
    }
    for section in base.sections:
        for entry in section.parts:
            # A term that is no longer used was not removed by anyone.
            if entry.key in new or entry.key.startswith(("term:", _DERIVED)):
                continue
            entries = next((each for each in sections.values() if any(e.key == entry.within for e in each)), None)
            entries = sections.setdefault(section.title, []) if entries is None else entries
            siblings = [
                at for at, each in enumerate(entries) if entry.within and entry.within in (each.key, each.within)
            ]
            removed = evolve(entry, mark="Removed", blocks=prose(reasons.get(entry.key, "")))
            entries.insert(siblings[-1] + 1 if siblings else len(entries), removed)
    changed = {entry.key: entry.title for entries in sections.values() for entry in entries if entry.mark == "Changed"}
    differs = changed or old.keys() != new.keys()
    legend = Paragraph(f"What differs from {base.title} is marked." if differs else _SAME.format(base.title))
    parts = [Section(title, [_affected(each, changed, new) for each in entries]) for title, entries in sections.items()]
    return Document(document.title, [*document.opening, legend], parts, document.game)


def only_marked(document: Document, base_title: str, opening: Sequence[Block]) -> Document:
    """Only the marked entries of a marked rulebook. An action keeps the name of its phase."""
    everything, sections = document.entries, []
    for section in document.sections:
        entries = [
            evolve(
                entry,
                title=f"{everything[entry.within].title}: {entry.title}" if entry.within else entry.title,
                within=None,
                blocks=[*_shortened(entry), *_affected_entries(entry, everything)],
            )
            for entry in section.parts
            if entry.mark
        ]
        sections += [Section(section.title, entries)] * bool(entries)
    verdict = f"What differs from {base_title}:" if sections else _SAME.format(base_title)
    return Document(document.title, [*opening, Paragraph(verdict)], sections, document.game)


def _affected_entries(changed: Article, everything: Mapping[str, Article]) -> Iterator[Block]:
    """A paragraph on where in the game a changed term or option is felt."""
    pointer = link(changed.title, changed.key)
    users = [each for each in everything.values() if pointer in each.affected_by and not each.key.startswith("term:")]
    if users:
        names = (each.title + (f" (in {everything[each.within].title})" if each.within else "") for each in users)
        yield Paragraph(f"This bears on {series(names)}.")


def _shortened(entry: Article) -> Iterator[Block]:
    for block in entry.blocks:
        if isinstance(block, TextTable) and entry.mark == "Changed":
            rows = [row for row in block.rows if row[0].marked]
            yield from [evolve(block, rows=rows)] * bool(rows)
        elif isinstance(block, Gallery) and entry.mark == "Changed":
            figures = [figure for figure in block.figures if figure.changed]
            yield from [Gallery(figures)] * bool(figures)
        else:
            yield block


def _affected(entry: Article, changed: Mapping[str, str], entries: Mapping[str, Article]) -> Article:
    """Points an entry to the changed terms that it relies on, however indirectly, as its doc may now be untrue."""
    keys = [key for key in links(*entry.blocks) if key.startswith(("term:", "option:"))]
    for key in keys:
        if key in entries and key not in changed:
            keys += [each for each in links(*entries[key].blocks) if each not in keys]
    found = (link(changed[key], key) for key in keys if key in changed and key != entry.key)
    return entry if entry.key == _DERIVED else evolve(entry, affected_by=tuple(found))


def _compared(entry: Article, old: Article | None) -> Article:
    if entry.key == _DERIVED or (old and _content(entry) == _content(old)):
        return entry
    if old is None:
        return evolve(entry, mark="New")
    known, kept = (set(map(without_figures, texts(*each.blocks))) for each in (old, entry))
    blocks = [_marked_block(block, old, known) for block in entry.blocks]
    former = list(_former(old, entry, kept))
    # Steps stay folded only if new words tell of the change.
    if not any(isinstance(block, Paragraph) and block.changed for block in blocks):
        blocks, former = _unfolded(blocks), _unfolded(former)
    return evolve(entry, mark="Changed", blocks=blocks, former=tuple(former))


def _unfolded(blocks: Sequence[Block]) -> list[Block]:
    return [evolve(block, folded=False) if isinstance(block, BulletList) else block for block in blocks]


def _content(entry: Article) -> list[object]:
    return [_said(block.lines) if isinstance(block, BulletList) else block for block in entry.blocks]


def _said(lines: Sequence[Line]) -> list[object]:
    return [(without_figures(line.text), line.remark, _said(line.inner)) for line in lines]


def _marked_block(block: Block, old: Article, known: set[str]) -> Block:
    match block:
        case Paragraph(text):
            return Paragraph(text, without_figures(text).removeprefix(EARLIER).strip() not in {*known, ""})
        case BulletList(_, lines):
            return evolve(block, lines=_marked_lines(lines, known))
        case TextTable(headings, rows):
            old_rows = next((_records(each) for each in old.blocks if isinstance(each, TextTable)), {})
            return evolve(block, rows=[_marked_row(headings, row, _same_row(row[0], old_rows)) for row in rows])
        case Gallery(figures):
            drawn = [figure for each in old.blocks if isinstance(each, Gallery) for figure in each.figures]
            return evolve(block, figures=[evolve(figure, changed=figure not in drawn) for figure in figures])
    return block


def _marked_lines(lines: Sequence[Line], known: set[str]) -> list[Line]:
    return [evolve(line, inner=_marked_lines(line.inner, known), changed=_is_new(line, known)) for line in lines]


def _records(table: TextTable) -> dict[str, _Record]:
    return {row[0].text: dict(zip(table.headings, (cell.text for cell in row), strict=True)) for row in table.rows}


def _same_row(name: TableCell, old: Mapping[str, _Record]) -> _Record | None:
    """The base's row for a thing, which it may have shared with its copies."""
    row, number = name.copy_of or ("", 0)
    if name.text in old or row not in old or number > int(old[row].get("Copies", "0")):
        return old.get(name.text)
    return {**old[row], next(iter(old[row])): name.text, "Copies": "1"}


def _marked_row(headings: Sequence[str], row: Sequence[TableCell], old: _Record | None) -> list[TableCell]:
    now = [cell.text for cell in row]
    if old is None:
        return [TableCell(text, marked=True) for text in (f"{now[0]} (new)", *now[1:])]
    before = [old.get(heading, "1" if heading == "Copies" else None) for heading in headings]
    return [
        TableCell(text if was in (text, None, "") or not text else f"{text} (was {was})", marked=now != before)
        for text, was in zip(now, before, strict=True)
    ]


def _former(old: Article, entry: Article, kept: set[str]) -> Iterator[Block]:
    """What the base says that the variant does not."""
    for block in old.blocks:
        match block:
            case Paragraph(text) if not any(text in each for each in kept):
                yield block
            case BulletList(caption, lines, folded) if gone := _gone(lines, kept):
                yield BulletList(caption if folded else "", gone, folded)
            case TextTable(_, rows):
                names = {row[0].text for each in entry.blocks if isinstance(each, TextTable) for row in each.rows}
                if missing := [row for row in rows if row[0].text not in names]:
                    yield evolve(block, rows=missing)
            case BoardDiagram() if block not in entry.blocks:
                yield block


def _gone(lines: Sequence[Line], kept: set[str]) -> list[Line]:
    found = (evolve(line, inner=_gone(line.inner, kept)) for line in lines)
    return [line for line in found if line.inner or _is_new(line, kept)]


def _is_new(line: Line, known: set[str]) -> bool:
    return without_figures(line.text) not in known
