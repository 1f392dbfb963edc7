"""The part of a large board that is in use."""

from collections.abc import Collection, Iterable
from itertools import chain, islice

from attrs import evolve

from rulewright.graph import flow
from rulewright.graph.topology import COLUMN_WIDTH
from rulewright.graph.types import kind_named
from rulewright.render.model import Board, Spot
from rulewright.render.view.player_view import PlayerView
from rulewright.session.match import Entry

_MOST_CELLS = 144
"""On a board that is always shown whole."""
_LEAST_REACH = 2.5
"""From the middle of the part to its rim, in cells."""
_RECENT_CHOICES, _RECENT_ENTRIES = 3, 60


def in_use(view: PlayerView, board: Board, latest: Entry) -> Board:
    """A board, or of a large one the part with what is there and what the viewer knows could lately be chosen.

    Earlier choices count so that, where any cell may be chosen, the board does not shrink while a player waits.
    """
    if len(board.cells) <= _MOST_CELLS or board.shape == "map" or board.links or board.edges:
        return board
    entries = reversed(latest.back_to(latest.number - _RECENT_ENTRIES))
    views = (PlayerView(view.game, entry.position, view.viewer) for entry in entries)
    choices = filter(None, (_targets(each, board) for each in views if each.may_move))
    return _part(board, set(chain.from_iterable(islice(choices, _RECENT_CHOICES))))


def _targets(view: PlayerView, board: Board) -> set[tuple[str, str]]:
    """The kind and name of each of a board's spots that a legal move names."""
    ask, kinds, found = view.position.stack[-1].node, {spot.kind for spot in board.spots}, set[tuple[str, str]]()
    assert isinstance(ask, flow.Ask)
    takes = {action.name: [kind_named(each.type) for each in action.parameters] for action in ask.actions}
    if not any(kind and kind.name in kinds for kind in chain(*takes.values())):
        return found
    for action, *words in map(str.split, view.game.machine.steps(view.position)):
        for kind, word in zip(takes[action], words, strict=True):
            if kind and kind.name in kinds:
                found.update((kind.name, item) for item in word.split("+"))
    return found


def _part(board: Board, targets: Collection[tuple[str, str]]) -> Board:
    """The spots within a cell of anything on the board, and as far as the targets."""
    grounds = [cell.ground for cell in board.cells]
    bare = max(set(grounds), key=grounds.count)
    used = [
        spot.centre
        for spot in board.spots
        if any(thing.amount != 0 for thing in spot.things) or (spot.kind == board.kind and spot.ground != bare)
    ]
    if not used and not targets:
        return board
    chosen = [spot.centre for spot in board.spots if (spot.kind, spot.name) in targets]
    bounds = []
    for axis, step in enumerate((COLUMN_WIDTH, board.row_step[1])):
        ends = [point[axis] + by for point in used for by in (-step, step)] + [point[axis] for point in chosen]
        middle, reach = (min(ends) + max(ends)) / 2, _LEAST_REACH * step
        bounds.append((min(*ends, middle - reach), max(*ends, middle + reach)))

    def within(spots: Iterable[Spot], margin: int = 0) -> tuple[Spot, ...]:
        return tuple(
            spot
            for spot in spots
            if all(low - margin <= at <= high + margin for at, (low, high) in zip(spot.centre, bounds, strict=True))
        )

    cells = within(board.cells, 1)
    borders, corners, routes = (within(spots, 1) for spots in (board.borders, board.corners, board.routes))
    return evolve(
        board, cells=cells, borders=borders, corners=corners, routes=routes, part=len(cells) < len(board.cells)
    )
