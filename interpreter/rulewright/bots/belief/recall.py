"""All that one seat has observed, which is all that its belief is made from."""

from typing import NamedTuple

from rulewright.bots.numbers import mix
from rulewright.runtime.model import FAILED, ForwardModel, GameState, Noticed, kernel

UNSEEN = -1
"""In place of the text of a step that the seat has not seen."""
_MASK = 2**63 - 1


class _Observation(NamedTuple):
    """What a seat has of one step, besides its text."""

    names: list[int]  # in the step, if it was seen
    mark: int  # a hash of what the seat noticed, and of its view afterwards
    options: int  # a hash of its own moves afterwards, if it was asked


def _mark(noticed: Noticed, view: int) -> int:
    return mix(view, noticed.heard + noticed.seen & _MASK)


@kernel
class Recall:
    """A seat's observations, step by step. It keeps no state and no step, only hashes of what was shown and written."""

    seat: int
    texts: list[int]
    """Each step's text, or `UNSEEN`."""
    unseen: list[int]
    """The places of the unseen steps."""
    revealed: list[int]
    """The places of the steps that were unseen at first, and announced later."""
    _observations: list[_Observation]
    _sketch: list[int]
    _last_sketch: list[int]
    _changes: list[tuple[int, int]]  # a bucket of the sketch and the bits that flip in it
    _starts: list[int]  # where each step's changes begin, and the last one's end

    def __init__(self, model: ForwardModel, seat: int) -> None:
        self.seat, self.texts, self.unseen, self.revealed, self._observations = seat, [], [], [], []
        self._sketch, self._last_sketch = [0] * model.buckets, [0] * model.buckets
        self._changes, self._starts = [], [0]

    def observe(self, text: int, names: list[int], state: GameState) -> bool:
        """Notes the seat's part of a step that has led to a state. Says whether its view could be worked out."""
        if (view := state.view(self.seat)) == FAILED:
            return False
        noticed = state.noticed(self.seat)
        if not noticed.seen:
            self.unseen.append(len(self.texts))
        self.texts.append(text if noticed.seen else UNSEEN)
        options = state.options() if state.asked == self.seat else 0
        self._observations.append(_Observation(names if noticed.seen else [0] * 0, _mark(noticed, view), options))
        if self.unseen:  # Until then, every world is the true one.
            self._note_sketch(state)
        self._starts.append(len(self._changes))
        return True

    def reveal(self, at: int, text: int, names: list[int]) -> None:
        """Notes that the move at a place has been announced."""
        if self.texts[at] == UNSEEN:
            self.texts[at], self._observations[at] = text, self._observations[at]._replace(names=names)
            self.revealed.append(at)
            later = self.unseen.pop()
            index = len(self.unseen)
            while later != at:  # The later ones each move down by one.
                index -= 1
                self.unseen[index], later = later, self.unseen[index]

    def agrees(self, at: int, state: GameState) -> bool:
        """Whether a step in some world, which has led to a state, looked as the one at a place did."""
        if state.asked == FAILED:
            return False
        observed = self._observations[at]
        if _mark(state.noticed(self.seat), state.view(self.seat)) != observed.mark:
            return False
        return state.asked != self.seat or state.options() == observed.options

    def names(self, at: int) -> list[int]:
        """The names in the step at a place; none if it was unseen."""
        return self._observations[at].names

    def move_sketch(self, sketch: list[int], start: int, stop: int) -> None:
        """Turns the seat's sketch after `start` steps into that after `stop`."""
        for at in range(self._starts[min(start, stop)], self._starts[max(start, stop)]):
            bucket, flips = self._changes[at]
            sketch[bucket] ^= flips

    def _note_sketch(self, state: GameState) -> None:
        state.sketch(self.seat, self._sketch)
        for bucket, value in enumerate(self._sketch):
            if value != self._last_sketch[bucket]:
                self._changes.append((bucket, value ^ self._last_sketch[bucket]))
                self._last_sketch[bucket] = value
