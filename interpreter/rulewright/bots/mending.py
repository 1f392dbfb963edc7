"""Following new observations with a sampled history, and mending it wherever it stops fitting.

Mending is a local search. It changes unseen steps, keeps every change that still fits the past and does no worse at
the next step, and takes its hints from the names in that step, in the moves that were on offer instead, and in the
parts of the view that came out wrong.
"""

from rulewright.bots.numbers import Rng
from rulewright.bots.recall import UNSEEN, Recall
from rulewright.bots.sampled_history import REDRAW, RENAME, Proposal, SampledHistory
from rulewright.runtime.model import FAILED, NO_STEP, ForwardModel, GameState, kernel, scratch

_ILLEGAL = 1 << 30
_UPHILL_RATE = 0.02
_TRIES_BEFORE_SWEEP = 64


@kernel
class Mender:
    """Extends a history to the end of its recall. `tries` counts the proposals that this has taken."""

    tries: int
    _model: ForwardModel
    _recall: Recall
    _history: SampledHistory
    _random: Rng
    _proposal: Proposal
    _following: GameState
    _before: GameState
    _step: int
    _observed: list[int]  # the sketch of the seat's view after `_sketched` steps
    _sketched: int
    _sketch: list[int]
    _misplaced: list[int]  # the names in which the history's next view is wrong
    _trial_misplaced: list[int]

    def __init__(self, model: ForwardModel, recall: Recall, history: SampledHistory, random: Rng) -> None:
        self._model, self._recall, self._history, self._random = model, recall, history, random
        self._proposal, self._following, self._before = Proposal(), history.state.clone(), history.state.clone()
        self._observed, self._sketch, self._sketched = [0] * model.buckets, [0] * model.buckets, 0
        self._misplaced, self._trial_misplaced, self.tries = [], [], 0

    def catch_up(self, effort: int) -> bool:
        """Says whether it has reached the end. It gives up at a step that takes more than so many replayed ones."""
        history = self._history
        while len(history.steps) < len(self._recall.texts):
            if (misfit := self._misfit(history.state)) and not self._mend(misfit, history.replayed + effort):
                return False
            history.append(self._step, self._following)
        return True

    def _misfit(self, state: GameState) -> int:
        """How badly the next step fits after a state. With 0, `_step` leads to `_following`."""
        history, at = self._history, len(self._history.steps)
        self._trial_misplaced.clear()
        self._step = history.step_for(state, at)
        if self._step == NO_STEP:
            return _ILLEGAL
        self._following.copy_from(state)
        if history.take(self._following, self._step, at):
            return 0
        if self._following.asked == FAILED or self._following.view(self._recall.seat) == FAILED:
            return _ILLEGAL
        self._recall.advance_sketch(self._observed, self._sketched, at + 1)
        self._sketched = at + 1
        self._following.sketch(self._recall.seat, self._sketch)
        for name, value in enumerate(self._sketch):
            if value != self._observed[name]:
                self._trial_misplaced.append(name)
        return 1 + len(self._trial_misplaced)

    def _mend(self, misfit: int, limit: int) -> bool:
        history, random, at = self._history, self._random, len(self._history.steps)
        earlier = self._unseen_before(at)
        unseen, sweep, tries = self._recall.texts[at] == UNSEEN, _TRIES_BEFORE_SWEEP, 0
        self._misplaced, self._trial_misplaced = self._trial_misplaced, self._misplaced
        while history.replayed < limit:
            tries, self.tries, history.replayed = tries + 1, self.tries + 1, history.replayed + 1
            if unseen and (tries == 1 or random.below(8) == 0) and self._sweep_next():
                return True
            if not earlier:
                return False
            with scratch():
                if tries >= sweep:
                    sweep *= 2
                    self._sweep(self._recent(earlier))
                else:
                    self._propose(earlier, misfit == _ILLEGAL)
            if history.replay(self._proposal, lenient=True) and not history.rejoined:
                found = self._misfit(history.trial)
                if found <= misfit or random.uniform() < _UPHILL_RATE:
                    history.adopt()
                    misfit, self._misplaced, self._trial_misplaced = found, self._trial_misplaced, self._misplaced
                if not misfit:
                    return True
        return False

    def _unseen_before(self, at: int) -> int:
        count = len(self._recall.unseen)
        while count and self._recall.unseen[count - 1] >= at:
            count -= 1
        return count

    # Where one draw must be found, its outcomes are tried in turn.

    def _shuffled_moves(self, state: GameState) -> list[int]:
        moves = state.moves()
        for at in range(1, len(moves)):
            other = self._random.below(at + 1)
            moves[at], moves[other] = moves[other], moves[at]
        return moves

    def _sweep_next(self) -> bool:
        """Tries every outcome of the next step, which is unseen."""
        history = self._history
        with scratch():
            for step in self._shuffled_moves(history.state):
                self._following.copy_from(history.state)
                if history.take(self._following, step, len(history.steps)):
                    self._step = step
                    return True
        return False

    def _sweep(self, place: int) -> None:
        """Tries every outcome of an earlier step, and proposes the first with which all fits."""
        history, state = self._history, self._following
        self._proposal.begin(len(history.steps))
        history.rewind(self._before, place)
        for first in self._shuffled_moves(self._before):
            state.copy_from(self._before)
            at, step = place, first
            while step != NO_STEP and history.take(state, step, at):
                if (at := at + 1) > len(history.steps):
                    self._proposal.force(place, first)
                    return
                step = history.step_again(state, at)

    # Proposals

    def _recent(self, earlier: int) -> int:
        """The place of one of the first so many unseen steps. Each order of magnitude of age is as likely."""
        span = 2
        while span < earlier and self._random.below(4):
            span *= 2
        return self._recall.unseen[earlier - 1 - self._random.below(min(span, earlier))]

    def _propose(self, earlier: int, illegal: bool) -> None:
        proposal, history, random = self._proposal, self._history, self._random
        proposal.begin(len(history.steps))
        hints = self._recall.names(len(history.steps)) if illegal or not self._misplaced else self._misplaced
        kind = random.below(16)
        if kind < 3:
            self._redraw(earlier)
            return
        unseen = self._model.names(history.steps[self._recent(earlier)])
        if kind < 11 and illegal:
            # What the player could have played instead is in their hand: it makes room, or it stood in the way.
            offered = self._model.names(history.state.draw(random.bits()))
            self._exchange(earlier, hints if kind < 8 else unseen, offered)
        elif kind < 10:
            self._exchange(earlier, hints, hints)
        else:
            self._exchange(earlier, hints, unseen)
        if proposal.last < 0:
            self._redraw(earlier)

    def _redraw(self, earlier: int) -> None:
        """Draws one step again, or a few, or the latest."""
        random, kind = self._random, self._random.below(3)
        if kind == 0:
            for at in range(max(0, earlier - 1 - random.below(8)), earlier):
                self._proposal.add(self._recall.unseen[at], REDRAW)
        else:
            for _ in range(kind):
                self._proposal.add(self._recent(earlier), REDRAW)

    def _exchange(self, earlier: int, ones: list[int], others: list[int]) -> None:
        """Exchanges two names: in one step, in one step for each, or in all the steps from one of those on."""
        proposal, random = self._proposal, self._random
        if not (ones and others):
            return
        proposal.one, proposal.other = ones[random.below(len(ones))], others[random.below(len(others))]
        if proposal.one == proposal.other:
            return
        kind = random.below(4)
        one, other = self._naming(earlier, proposal.one), self._naming(earlier, proposal.other)
        if other < earlier:
            proposal.add(self._recall.unseen[other], RENAME)
        if one < earlier and (kind or other == earlier):
            proposal.add(self._recall.unseen[one], RENAME)
        if kind >= 2:
            for at in range(min(one, other), earlier):
                proposal.add(self._recall.unseen[at], RENAME)

    def _naming(self, earlier: int, name: int) -> int:
        """The index of one of the latest unseen steps that have a name in them; `earlier` if none has."""
        found = earlier
        for at in range(earlier - 1, -1, -1):
            with scratch():
                if any(each == name for each in self._model.names(self._history.steps[self._recall.unseen[at]])):
                    found = at
                    if self._random.below(2):
                        break
        return found
