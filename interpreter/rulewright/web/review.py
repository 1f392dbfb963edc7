"""Looking back: the list of a table's games, and any moment of one, as far as a visitor may see it."""

import json
from collections import defaultdict
from collections.abc import Mapping

from rulewright import render
from rulewright.graph.traits import has_secrets
from rulewright.graph.values import Json
from rulewright.session.match import Match
from rulewright.session.record import Note, shared_length
from rulewright.session.session import HUMAN, filled_seats
from rulewright.web.archive import Summary
from rulewright.web.table import HOST, Refused
from rulewright.web.views import picture
from rulewright.web.visitors import AWAY, Visitor


def games(visitor: Visitor) -> Json:
    """Each game, the one in play first. Sets of rules are numbered in the order in which they were first played."""
    table, archive = visitor.table, visitor.table.storage.archive()
    current = table.summary
    numbers = list(dict.fromkeys(each.rules for each in [*reversed(archive.played), current]))
    by_game: dict[str, list[Summary]] = defaultdict(list)
    for summary in (current, *archive.played):
        by_game[summary.id].append(summary)

    def row(saves: list[Summary], rules: str) -> Json:
        is_current = saves[0] is current and rules == current.rules
        summary = current if is_current else archive.versions(saves[0].id, rules)[0]
        shown = ("id", "rules", "title", "settings", "started", "seats", "winners", "undone_lines")
        ended = (each for each in saves if each.winners is not None)
        others = {json.dumps([each.history, each.winners]): each.winners for each in ended}
        others.pop(json.dumps([summary.history, summary.winners]), None)
        return {name: getattr(summary, name) for name in shown} | {
            "steps": len(summary.history) - 1,
            "notes": len({note for each in saves for note in each.notes}),
            "other_results": list(others.values()),
            "edition": numbers.index(rules) + 1,
            "in_play": is_current,
        }

    is_host = visitor.role == HOST
    return {
        "games": [
            [row(saves, rules) for rules in dict.fromkeys(each.rules for each in saves)] for saves in by_game.values()
        ],
        "damaged": archive.damaged if is_host else [],
        "folder": str(table.storage.folder) if is_host else None,
    }


def moment(visitor: Visitor, words: Mapping[str, str], log_length: int | None) -> Json:
    """A view of one `step` of one `line` of a `game` under some `rules`; by default, of where the game stands."""
    table = visitor.table
    summary, match, record = table.recall(words.get("game", ""), words.get("rules", ""))
    lines = record.lines(match)
    number = _number(words.get("line"), 0, len(lines) - 1)
    line = lines[number]
    step = _number(words.get("step"), line.latest.number, line.latest.number)
    # A game that was dealt as the one in play was would give that one away.
    is_live = match.seed == table.match.seed and not table.match.over
    is_open = (match.over and not is_live) or not has_secrets(match.game.graph)
    seated = visitor.viewer if visitor.viewer in match.game.graph.seats.members else None
    # Whoever has a shared screen may have had another seat in another game.
    seated = None if visitor.role == HOST and len(table.screen.users) > 1 and summary.id != table.record.id else seated
    reads_all = is_open or (visitor.role == HOST and not visitor.seats)

    def noted(note: Note) -> Json:
        text = note.text if reads_all or note.author == (seated or visitor.role) else None
        return {"step": note.entry.number, "by": note.author, "text": text}

    sitters = filled_seats(summary.seats or [HUMAN], match.game.players)
    shown = line.at(line.entries[step])
    return picture(shown, render.ALL if is_open else seated, log_length) | {
        "position": f"{summary.id}.{summary.rules}.{number}.{step}.{is_open}",
        "moment": table.moment(summary.id, shown),
        "viewer": None if is_open else seated,
        "seats": {
            player: {"sitter": AWAY if sitter == HUMAN else sitter, "choices": []}
            for player, sitter in zip(match.game.graph.seats.members, sitters, strict=True)
        },
        "review": {
            "game": summary.id,
            "rules": summary.rules,
            "line": number,
            "step": step,
            "lines": [_line(match, each) for each in lines],
            "notes": list(map(noted, record.notes_on(line))),
            "shows_all": is_open,
            "in_play": match is table.match,
        },
    }


def _line(match: Match, line: Match) -> Json:
    return {"from": shared_length(match, line), "last": line.latest.number, "over": line.over}


def _number(text: str | None, otherwise: int, most: int) -> int:
    if text is not None and not (text.isdecimal() and len(text) < 10):
        raise Refused(400, "A step and a line are numbers.")
    return otherwise if text is None else min(int(text), most)
