"""Who has won a finished game, and why: the keys of `rank`, and where each score came from."""

from collections import Counter
from functools import lru_cache

from rulewright.graph.call_graph import summary
from rulewright.graph.points import ScoreSource
from rulewright.render.look.styles import prose
from rulewright.render.model import Standing, Verdict, Viewer
from rulewright.render.text.english import words
from rulewright.render.view.causes import cause_name, secret_sources
from rulewright.render.view.player_view import PlayerView
from rulewright.runtime.account import account_of
from rulewright.session.game import Game
from rulewright.session.match import Match

_account_of = lru_cache(maxsize=4)(account_of)


def verdict_of(match: Match, viewer: Viewer) -> Verdict | None:
    """None until the game is over. What the viewer still cannot see has no share in it."""
    game, result = match.game, match.position.result
    if result is None:
        return None
    view, ranking, keys = PlayerView(game, match.position, viewer), game.outline.rankings.get("rank"), game.graph.rank
    standings = []
    for seat, player in enumerate(view.styles.tokens(game.graph.seats), 1):
        values = [(value.text if (value := view.rule(key, seat)) else "?") for key in keys]
        sources = _sources(match, view, seat, result.scores[seat - 1]) if keys and values[0] != "?" else ()
        values[:1] = [str(result.scores[seat - 1])] * bool(keys)
        standings.append(Standing(player, result.places[seat - 1], seat in result.winners, tuple(values), sources))
    headings = (
        view.components.label(name) if name else "tie-break" if at else "score"
        for at, name in enumerate(game.graph.headings)
    )
    return Verdict(
        prose(ranking.doc) if ranking else "",
        tuple(headings),
        match.position.named_winners is not None,
        tuple(sorted(standings, key=lambda each: each.place)),
    )


def _sources(match: Match, view: PlayerView, seat: int, score: int) -> tuple[tuple[str, int], ...]:
    """The parts of a score that the viewer sees, the largest first."""
    graph, label = match.game.graph, view.components.label
    # What a hidden field holds at the end does not tell how it came about.
    if not (graph.terms or view.sees_all) and summary(graph.rank[0]).reads & graph.hidden_fields:
        return ()
    account, edits = _account_of(match.history)
    secret = frozenset() if view.sees_all else secret_sources(graph)
    names = [label(term.name) for term in graph.terms] or [
        "in secret" if each in secret else _source_name(match.game, each) for each in account.sources
    ]
    found = Counter(edit=edits[seat - 1])
    for name, gain in zip(names, account.gains[seat - 1], strict=True):
        found[name] += gain
    found["start"] += score - found.total()
    return tuple((name, amount) for name, amount in found.most_common() if amount)


def _source_name(game: Game, source: ScoreSource) -> str:
    if source.action and not game.display[source.name].label:
        return words(source.action)
    return "play" if source == ("main", None) and not game.display["main"].label else cause_name(game, source.name)
