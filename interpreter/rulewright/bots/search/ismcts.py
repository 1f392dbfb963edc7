"""Information-set MCTS, for games with unseen steps.

Each iteration plays down from one sampled world. A decision's statistics belong to its *information set*, which is all
that its seat has observed since the root, and are shared by every world in which the seat would have observed the same.
So the bot cannot plan on what it will not know, and nobody in its search answers a secret move as if it were open.
Moves are selected by a `Bandit`, as in `mcts`.

This is multiple-observer ISMCTS: Cowling, Powley and Whitehouse, "Information Set Monte Carlo Tree Search" (2012).
"""

from __future__ import annotations

from typing import NamedTuple

from rulewright.bots.agent import Ranking
from rulewright.bots.lines import Line, World
from rulewright.bots.numbers import Rng, mix
from rulewright.bots.search.evaluator import SearchSettings
from rulewright.bots.search.ucb import Bandit
from rulewright.runtime.model import CHANCE, FAILED, kernel, scratch, unchecked
from rulewright.runtime.work import Nanoseconds

_MAX_CHANCE_STEPS = 8
"""In one descent. Beyond that the same observations would hardly ever come again."""
_MAX_DEPTH = 256
_NODE_BYTES = 200
_MOVE_BYTES = 24
_MASK = 2**63 - 1


@kernel
class InformationSet:
    """A decision, with a hash of all that its seat has observed since the search's root."""

    key: int
    bandit: Bandit
    collision: InformationSet | None

    def __init__(self, key: int, bandit: Bandit, collision: InformationSet | None) -> None:
        self.key, self.bandit, self.collision = key, bandit, collision


class Choice(NamedTuple):
    """A move on an iteration's path, by its index in a bandit."""

    bandit: Bandit
    move: int
    seat: int


@kernel
class InformationSetTree:
    """The search for one move."""

    root: Bandit
    _settings: SearchSettings
    _worlds: list[World]
    _line: Line
    _random: Rng
    _room: int
    _table: list[InformationSet | None]
    _keys: list[int]
    _path: list[Choice]

    def __init__(self, settings: SearchSettings, worlds: list[World], line: Line, random: Rng) -> None:
        self._settings, self._worlds, self._line, self._random = settings, worlds, line, random
        self.root = settings.bandit(worlds[0].state, len(worlds[0].state.moves()), True, random)
        self._table, self._room = [None] * settings.iterations, settings.room
        self._keys, self._path = [0] * settings.model.players, [Choice(self.root, 0, 0)] * _MAX_DEPTH

    @unchecked
    def search(self) -> None:
        values, luck, seed = [0.0] * self._settings.model.players, Rng(0), self._random.bits()
        for _ in range(self._settings.iterations):
            # Each move meets the same worlds and the same luck in the same order, so they differ by little else.
            move = self.root.pick()
            visit = self.root.visits[move]
            self._line.begin(self._worlds[visit % len(self._worlds)])
            luck.seed(mix(seed, visit))
            self._select(move, luck)
            self._settings.evaluator.evaluate(self._line, values, luck)
            for choice in self._path:
                choice.bandit.update(choice.move, values[choice.seat])
            self._settings.model.spend(Nanoseconds.INFORMATION_SET * len(self._path))

    def rank(self, ranking: Ranking) -> None:
        """Puts the moves in the order of their visits."""
        root = self.root
        for move, visits in enumerate(root.visits):
            ranking.visits[move], ranking.values[move] = visits, root.mean(move)
            ranking.preferences[move] = root.preference(move)

    @unchecked
    def _select(self, first: int, luck: Rng) -> None:
        """Plays the line on from a move of the root, until it has taken one that is new."""
        state, chances = self._line.state, 0
        self._path.clear()
        for seat in range(len(self._keys)):
            self._keys[seat] = seat
        known = self._take(self.root, first)
        while known and len(self._path) < _MAX_DEPTH:
            if state.asked == CHANCE and chances < _MAX_CHANCE_STEPS:
                self._play(state.draw(luck.bits()))
                chances += 1
            elif state.asked >= 0 and (bandit := self._bandit()):
                known = self._take(bandit, bandit.pick())
            else:
                return

    def _take(self, bandit: Bandit, move: int) -> bool:
        """Plays a move. Says whether it has been tried before."""
        self._path.append(Choice(bandit, move, self._line.state.asked))
        with scratch():
            step = self._line.state.moves()[move]
        self._play(step)
        return bandit.visits[move] > 0

    @unchecked
    def _play(self, step: int) -> None:
        state, text = self._line.state, self._settings.model.text(step)
        self._line.play(step, watched=True)
        if state.asked >= CHANCE:
            for seat, key in enumerate(self._keys):
                seen, heard, _ = state.noticed(seat)
                self._keys[seat] = mix(key, (text if seen else 0) + heard & _MASK)

    def _bandit(self) -> Bandit | None:
        """The statistics of the asked seat's information set; None if that is new and there is no room."""
        state = self._line.state
        if (view := state.view(state.asked)) == FAILED:
            self._line.fail()
        key = self._keys[state.asked] = mix(mix(self._keys[state.asked], view), state.options())
        slot = key % len(self._table)
        found = self._table[slot]
        while found and found.key != key:
            found = found.collision
        if not found and self._room > 0:
            with scratch():
                moves = len(state.moves())
            self._room -= _NODE_BYTES + _MOVE_BYTES * moves
            bandit = self._settings.bandit(state, moves, False, self._random)
            found = self._table[slot] = InformationSet(key, bandit, self._table[slot])
        return found.bandit if found else None
