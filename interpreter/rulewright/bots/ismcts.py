"""Information-set MCTS, for games with unseen steps: a seat's decisions differ only by what that seat has observed.

So the bot cannot plan on what it will not know, and nobody in its search answers a secret move as if it were open.
"""

from __future__ import annotations

from rulewright.bots.agent import Ranking
from rulewright.bots.numbers import Rng, mix
from rulewright.bots.rollouts import LeafEvaluator
from rulewright.bots.ucb import Bandit
from rulewright.runtime.model import ForwardModel, GameState, Trace, kernel, scratch
from rulewright.runtime.simulator import CHANCE

_MAX_CHANCE_STEPS = 8
"""In one descent. Beyond that the same observations would hardly ever come again."""
_MAX_DEPTH = 256
_NODE_NANOSECONDS = 50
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


@kernel
class InformationSetTree:
    """The search for one move. Once it has used its `room`, in bytes, it goes on without growing."""

    root: Bandit
    _model: ForwardModel
    _evaluator: LeafEvaluator
    _worlds: list[GameState]
    _random: Rng
    _room: int
    _table: list[InformationSet | None]
    _state: GameState
    _trace: Trace
    _keys: list[int]
    _path: list[Bandit]
    _choices: list[int]
    _seats: list[int]
    _judged: list[float]  # the worth where the path first strayed from the best moves, for its first `_strayed` steps
    _strayed: int

    def __init__(
        self, model: ForwardModel, evaluator: LeafEvaluator, worlds: list[GameState], room: int, random: Rng
    ) -> None:
        self._model, self._evaluator, self._worlds, self._room, self._random = model, evaluator, worlds, room, random
        self.root = Bandit(len(worlds[0].moves()), evaluator.exploration, random)
        self._state, self._trace, self._keys = worlds[0].clone(), Trace(model.players), [0] * model.players
        self._path, self._choices, self._seats = [self.root] * _MAX_DEPTH, [0] * _MAX_DEPTH, [0] * _MAX_DEPTH
        self._judged, self._strayed = [0.0] * model.players, 0

    def search(self, iterations: int) -> None:
        self._table = [None] * iterations
        worth, luck, seed = [0.0] * self._model.players, Rng(0), self._random.bits()
        for _ in range(iterations):
            # Each move meets the same worlds and the same luck in the same order, so they differ by little else.
            move = self.root.pick()
            visit = self.root.visits[move]
            self._state.copy_from(self._worlds[visit % len(self._worlds)])
            luck.seed(mix(seed, visit))
            self._descend(move, luck)
            self._evaluator.evaluate(self._state, worth, luck)
            for at, bandit in enumerate(self._path):
                bandit.learn(self._choices[at], (self._judged if at < self._strayed else worth)[self._seats[at]])
            self._model.spend(_NODE_NANOSECONDS * len(self._path))

    def rank(self, ranking: Ranking) -> None:
        """Puts the moves in the order of their visits."""
        root = self.root
        for move, visits in enumerate(root.visits):
            ranking.visits[move], ranking.prospects[move] = visits, root.mean(move)
            ranking.merit[move] = visits + root.mean(move) / 2

    def _descend(self, first: int, luck: Rng) -> None:
        """Plays on in `_state` from a move of the root, until it has taken one that is new."""
        state, chances, self._strayed = self._state, 0, 0
        self._path.clear()
        self._choices.clear()
        self._seats.clear()
        for seat in range(len(self._keys)):
            self._keys[seat] = seat
        known = self._take(self.root, first)
        while known and len(self._path) < _MAX_DEPTH:
            if state.asked == CHANCE and chances < _MAX_CHANCE_STEPS:
                self._play(state.draw(luck.bits()))
                chances += 1
            elif state.asked >= 0 and (bandit := self._bandit()):
                move = bandit.pick()
                if self._evaluator.steady and not self._strayed and move != bandit.leader():
                    # A move that is only being tried out must not count against those that led to it.
                    self._evaluator.evaluate(state, self._judged, luck)
                    self._strayed = len(self._path)
                known = self._take(bandit, move)
            else:
                return

    def _take(self, bandit: Bandit, move: int) -> bool:
        """Plays a move. Says whether it has been tried before."""
        self._path.append(bandit)
        self._choices.append(move)
        self._seats.append(self._state.asked)
        with scratch():
            step = self._state.moves()[move]
        self._play(step)
        return bandit.visits[move] > 0

    def _play(self, step: int) -> None:
        text, trace = self._model.text(step), self._trace
        self._state.play_watched(step, trace)
        for seat, key in enumerate(self._keys):
            self._keys[seat] = mix(key, (text if trace.seen[seat] else 0) + trace.heard[seat] & _MASK)

    def _bandit(self) -> Bandit | None:
        """The statistics of the asked seat's information set; None if that is new and there is no room."""
        state = self._state
        key = self._keys[state.asked] = mix(mix(self._keys[state.asked], state.view(state.asked)), state.options())
        slot = key % len(self._table)
        found = self._table[slot]
        while found and found.key != key:
            found = found.collision
        if not found and self._room > 0:
            with scratch():
                moves = len(state.moves())
            self._room -= _NODE_BYTES + _MOVE_BYTES * moves
            bandit = Bandit(moves, self._evaluator.exploration, self._random)
            found = self._table[slot] = InformationSet(key, bandit, self._table[slot])
        return found.bandit if found else None
