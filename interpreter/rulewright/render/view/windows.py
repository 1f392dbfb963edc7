"""The part of a large board that is in use."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from random import Random

from attrs import evolve

from rulewright.graph import flow
from rulewright.graph.topology import COLUMN_WIDTH
from rulewright.graph.types import kind_named
from rulewright.interpreter import EvalError
from rulewright.render.model import ALL, Board, Spot
from rulewright.render.view.boards import boards
from rulewright.render.view.player_view import PlayerView
from rulewright.session.game import Game

_MOST_CELLS = 144
"""On a board that is always shown whole."""
_LEAST_REACH = 2.5
"""From the middle of the part to its rim, in cells."""
_TRIED_STEPS, _TRIED_CHOICES = 400, 4


def in_use(view: PlayerView, board: Board) -> Board:
    """A board, or if play spreads outwards on it, the part with what is there and what the viewer may choose."""
    if len(board.cells) <= _MOST_CELLS or board.shape == "map" or not _spreads(view.game, board.kind):
        return board
    return _part(board, _targets(view, board) if view.may_move else ())


@lru_cache(maxsize=16)
def _spreads(game: Game, kind: str) -> bool:
    """Whether the first moves of a trial game keep to a small part of a bare board.

    Where any cell may be chosen, the board would otherwise shrink while a player waits, and grow when they move.
    """
    machine, random, choices = game.machine, Random(0), 0
    with suppress(EvalError):
        position = machine.start()
        for _ in range(_TRIED_STEPS):
            if position.over:
                break
            if position.seat:
                view = PlayerView(game, position, ALL)
                board = next(each for each in boards(view) if each.kind == kind)
                if board.links or board.edges or len({cell.ground for cell in board.cells if not cell.things}) > 8:
                    break
                targets = _targets(view, board)
                choices += bool(targets)
                if choices == _TRIED_CHOICES:
                    return 2 * len(_part(board, targets).cells) < len(board.cells)
            position = machine.play(position, random.choice(list(machine.steps(position))))
    return False


def _targets(view: PlayerView, board: Board) -> set[tuple[str, str]]:
    """The kind and name of each of a board's spots that a legal move names."""
    ask, kinds, found = view.position.stack[-1].node, {spot.kind for spot in board.spots}, set[tuple[str, str]]()
    assert isinstance(ask, flow.Ask)
    takes = {action.name: [kind_named(each.type) for each in action.parameters] for action in ask.actions}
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
