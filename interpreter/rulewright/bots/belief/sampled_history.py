"""One history that fits a seat's observations, and trial changes to the steps in it that the seat has not seen."""

from typing import NamedTuple

from rulewright.bots.belief.recall import UNSEEN, Recall
from rulewright.bots.numbers import Rng
from rulewright.runtime.model import CHANCE, NO_STEP, ForwardModel, GameState, kernel, scratch

KEEP, RENAME, REDRAW, FORCE = range(4)
"""What a proposal does to one unseen step."""

_MIN_STRIDE = 4
_BYTES_A_STEP = 1024
"""Checkpoints lie so far apart that they take no more than this."""
_MAX_CHECKPOINTS = 2048


@kernel
class Proposal:
    """A change to some unseen steps, from `first` to `last`. To `RENAME` is to exchange the names `one` and `other`.

    If it `substitutes`, the two names are those of the first step as it was, and as it is drawn again.
    """

    first: int = 0
    last: int = 0
    one: int = 0
    other: int = 0
    substitutes: bool = False
    _forced: int = 0
    _edits: list[int]
    _places: list[int]

    def __init__(self) -> None:
        self._edits, self._places = [], []

    def begin(self, length: int) -> None:
        """Makes it no change to a history of some length."""
        while self._places:
            self._edits[self._places.pop()] = KEEP
        while len(self._edits) < length:
            self._edits.append(KEEP)
        self.first, self.last, self.one, self.other, self.substitutes = length, -1, 0, 0, False

    def add(self, at: int, edit: int) -> None:
        self._edits[at] = edit
        self._places.append(at)
        self.first, self.last = min(self.first, at), max(self.last, at)

    def force(self, at: int, step: int) -> None:
        self.add(at, FORCE)
        self._forced = step

    def edit(self, at: int) -> int:
        return self._edits[at]

    def step(self, state: GameState, at: int, text: int, lenient: bool) -> int:
        """What becomes of the step at a place, which had a text. It is `NO_STEP` if illegal, or to be drawn again.

        Steps are found by their texts, as a secret may decide which line of the rules asks. If `lenient`, one that
        is no longer legal is renamed.
        """
        if self._edits[at] == KEEP:
            step = state.find(text, 0, 0)
            return state.find(text, self.one, self.other) if step == NO_STEP and lenient else step
        if self._edits[at] == RENAME:
            return state.find(text, self.one, self.other)
        return self._forced if self._edits[at] == FORCE else NO_STEP


class Taken(NamedTuple):
    """A step of a history, with its text and its `SampledHistory.likelihood`."""

    step: int
    text: int
    odds: float


@kernel
class SampledHistory:
    """Steps that agree with the start of a `Recall`, and the `state` that they lead to.

    `replay` tries a proposal from the checkpoint before its first change, and leaves the outcome in `trial`.
    """

    taken: list[Taken]
    state: GameState
    trial: GameState
    ratio: float = 0.0
    """The Metropolis ratio of the trial: new odds over old, but for the steps that were drawn by their odds."""
    rejoined: bool = False
    """Whether the trial came to a state that the history has too, so that it changes nothing from there on."""
    replayed: int
    """The steps tried so far. Effort is measured by these, as the model's count of work is shared with the truth."""
    _model: ForwardModel
    _recall: Recall
    _random: Rng
    _tried: list[tuple[int, float]]  # each step of the trial, and its odds
    _trial_start: int = 0
    _trial_stop: int = 0
    _stride: int
    _checkpoints: list[GameState]  # before every `_stride`th step
    _trial_checkpoints: list[GameState]

    def __init__(self, model: ForwardModel, recall: Recall, random: Rng) -> None:
        self._model, self._recall, self._random = model, recall, random
        self.taken, self._tried = [], []
        self.state, self.replayed = model.start(), 0
        self.trial, self._stride = self.state.clone(), max(_MIN_STRIDE, model.state_bytes // _BYTES_A_STEP)
        self._checkpoints, self._trial_checkpoints = [self.state.clone()], [self.state.clone()]

    def step_for(self, state: GameState, at: int) -> int:
        """The step that the seat saw at a place, or `NO_STEP` if a state has none such; a random one for an unseen."""
        if state.asked < CHANCE:
            return NO_STEP
        text = self._recall.texts[at]
        return state.draw(self._random.bits()) if text == UNSEEN else state.find(text, 0, 0)

    def step_again(self, state: GameState, at: int) -> int:
        """As `step_for`, but an unseen step is the history's own, if it has come so far and a state allows it."""
        step = state.find(self.taken[at].text, 0, 0) if at < len(self.taken) else NO_STEP
        return self.step_for(state, at) if step == NO_STEP else step

    def rewind(self, state: GameState, place: int) -> None:
        """Makes a state the one before the step at a place."""
        state.copy_from(self._checkpoints[place // self._stride])
        for at in range(place - place % self._stride, place):
            state.play(self.taken[at].step)

    def likelihood(self, state: GameState, step: int, at: int) -> float:
        """The odds of a step. A secret move is taken to be random, and an open one to tell only that it was legal."""
        return state.odds(step) if state.asked == CHANCE or self._recall.texts[at] == UNSEEN else 1.0

    def take(self, state: GameState, step: int, at: int) -> bool:
        """Plays a step in some state. Says whether it looked as the one at a place did: not if the rules fail."""
        self.replayed += 1
        state.play_watched(step)
        return self._recall.agrees(at, state)

    def append(self, step: int, following: GameState) -> None:
        """Adds a step that fits, with the state that it leads to."""
        odds = self.likelihood(self.state, step, len(self.taken))
        self.taken.append(Taken(step, self._model.text(step), odds))
        self._tried.append((step, odds))
        self.state.copy_from(following)
        if len(self.taken) == self._stride * len(self._checkpoints):
            self._add_checkpoint()
        elif len(self.taken) % self._stride == 0:
            self._checkpoints[len(self.taken) // self._stride].copy_from(following)

    def truncate(self, place: int) -> None:
        """Drops the steps from a place on, if it has come so far."""
        if place < len(self.taken):
            self.rewind(self.state, place)
            del self.taken[place:]
            del self._tried[place:]

    def replay(self, proposal: Proposal, lenient: bool) -> bool:
        """Whether a proposal fits. If `lenient`, an unseen step that it makes illegal is renamed or redrawn."""
        if proposal.last < 0:
            return False
        state, stride, changed = self.trial, self._stride, False
        self.rewind(state, proposal.first)
        self.ratio, self.rejoined, self._trial_start = 1.0, False, proposal.first
        checkpoint = proposal.first - proposal.first % stride + stride
        for at in range(proposal.first, len(self.taken)):
            if at == checkpoint:
                checkpoint += stride
                if at > proposal.last and state.same_as(self._checkpoints[at // stride]):
                    self.rejoined, self._trial_stop = True, at
                    return True
                self._trial_checkpoints[at // stride].copy_from(state)
            edit, yields = proposal.edit(at), bool(lenient and self._recall.texts[at] == UNSEEN)
            old = self.taken[at]
            step = proposal.step(state, at, old.text, yields)
            if step == NO_STEP:
                if edit != REDRAW and not yields:
                    return False
                step = state.draw(self._random.bits())
            if proposal.substitutes and at == proposal.first and not self._name_substitute(proposal, step):
                return False
            changed = changed or step != old.step
            if not changed and at >= proposal.last:
                return False
            odds = self.likelihood(state, step, at)
            self._tried[at] = step, odds
            if edit != REDRAW:
                self.ratio *= odds / old.odds
            if not self.take(state, step, at):
                return False
        self._trial_stop = len(self.taken)
        if len(self.taken) % stride == 0:
            self._trial_checkpoints[len(self.taken) // stride].copy_from(state)
        self.rejoined = state.same_as(self.state)
        return True

    def adopt(self) -> None:
        """Makes the last trial, which has fitted, the history."""
        for at in range(self._trial_start, self._trial_stop):
            (step, odds), old = self._tried[at], self.taken[at]
            self.taken[at] = Taken(step, old.text if step == old.step else self._model.text(step), odds)
        whole = self._trial_stop == len(self.taken)
        kept, tried = self._checkpoints, self._trial_checkpoints
        for at in range(self._trial_start // self._stride + 1, self._trial_stop // self._stride + whole):
            kept[at], tried[at] = tried[at], kept[at]
        if whole:
            self.state, self.trial = self.trial, self.state

    def _name_substitute(self, proposal: Proposal, step: int) -> bool:
        with scratch():
            old, new = self._model.names(self.taken[proposal.first].step), self._model.names(step)
            if len(old) == 1 and len(new) == 1:
                proposal.one, proposal.other = old[0], new[0]
        return step != self.taken[proposal.first].step

    def _add_checkpoint(self) -> None:
        self._checkpoints.append(self.state.clone())
        self._trial_checkpoints.append(self.state.clone())
        if len(self._checkpoints) > _MAX_CHECKPOINTS:
            self._stride *= 2
            for at in range(_MAX_CHECKPOINTS // 2 + 1):
                self._checkpoints[at] = self._checkpoints[2 * at]
            del self._checkpoints[_MAX_CHECKPOINTS // 2 + 1 :]
            del self._trial_checkpoints[_MAX_CHECKPOINTS // 2 + 1 :]
