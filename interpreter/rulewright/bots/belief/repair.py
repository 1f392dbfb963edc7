"""Following new observations with a sampled history, and repairing it wherever it stops fitting.

Repair is a local search, which minimises

    misfit = how far the names that the seat would meet in the next step are from those that it did meet

It changes unseen steps, and keeps every change that still fits the past and does not raise the misfit, and by lot a few
that do. It takes its hints from the names in that step, in the moves that were on offer instead, and in the parts of
the view that came out wrong. Where that leads nowhere, it goes back some way and follows the game afresh.

The idea is that of Minton, Johnston, Philips and Laird, "Minimizing conflicts: a heuristic repair method for constraint
satisfaction and scheduling problems" (1992).
"""

from rulewright.bots.belief.recall import UNSEEN, Recall
from rulewright.bots.belief.sampled_history import REDRAW, RENAME, Proposal, SampledHistory
from rulewright.bots.numbers import Rng
from rulewright.runtime.model import CHANCE, COPIES, FAILED, NO_STEP, ForwardModel, GameState, kernel, scratch

_ILLEGAL = 1 << 30
_MAX_DIFFERENCE = 16
_UPHILL_RATE = 0.02
_TRIES_BEFORE_SWEEP = 32
_PATIENCE = 400
"""The proposals at one step before it first goes back."""
_FRESH_STARTS = 2_000
_FEW_STEPS, _FEW_UNSEEN = 24, 6
"""So small a history is first drawn afresh again and again, as that has no bias if it succeeds."""


@kernel
class Attempt:
    """The next step, tried after some state. With a `misfit` of 0 it fits."""

    step: int = 0
    state: GameState
    misfit: int = 0
    missing: list[int]
    surplus: list[int]
    """The names that the seat would have met too seldom, and too often. One in the wrong place is in both."""

    def __init__(self, state: GameState) -> None:
        self.state, self.missing, self.surplus = state.clone(), [], []


@kernel
class HistoryRepair:
    """Extends a history to the end of its recall. `tries` counts the proposals that this has taken."""

    tries: int
    _model: ForwardModel
    _recall: Recall
    _history: SampledHistory
    _random: Rng
    _proposal: Proposal
    _best: Attempt  # after the history
    _other: Attempt  # after its trial
    _open: int = 0  # the unseen steps up to the next one, that included
    _observed: list[int]  # the seat's sketch after `_sketched` steps
    _sketched: int
    _sketch: list[int]

    def __init__(self, model: ForwardModel, recall: Recall, history: SampledHistory, random: Rng) -> None:
        self._model, self._recall, self._history, self._random = model, recall, history, random
        self._proposal, self._best, self._other = Proposal(), Attempt(history.state), Attempt(history.state)
        self._observed, self._sketch, self._sketched, self.tries = [0] * model.buckets, [0] * model.buckets, 0, 0

    def catch_up(self, effort: int) -> bool:
        """Says whether it has reached the end. It gives up once it has replayed so many steps without getting on."""
        history, patience = self._history, _PATIENCE
        furthest, limit = len(history.taken), history.replayed + effort
        while (at := len(history.taken)) < len(self._recall.texts):
            if at > furthest:
                furthest, limit, patience = at, history.replayed + effort, _PATIENCE
            self._try(self._best, history.state, history.step_for(history.state, at))
            if not self._best.misfit or self._repair(patience, limit):
                history.append(self._best.step, self._best.state)
            elif history.replayed < limit and self._open:
                history.truncate(min(self._recent(), self._recent()))
                patience += patience // 2
            else:
                return False
        return True

    def _try(self, attempt: Attempt, state: GameState, step: int) -> None:
        at, seat = len(self._history.taken), self._recall.seat
        attempt.step, attempt.misfit = step, _ILLEGAL
        attempt.missing.clear()
        attempt.surplus.clear()
        attempt.state.copy_from(state)
        if step == NO_STEP:
            return
        if self._history.take(attempt.state, step, at):
            attempt.misfit = 0
        elif attempt.state.asked != FAILED and attempt.state.view(seat) != FAILED:
            self._recall.move_sketch(self._observed, self._sketched, at + 1)
            attempt.state.sketch(seat, self._sketch)
            attempt.misfit, self._sketched = 1, at + 1
            for name, value in enumerate(self._sketch):
                if value != self._observed[name]:
                    self._note_difference(attempt, name, value % COPIES - self._observed[name] % COPIES)

    def _note_difference(self, attempt: Attempt, name: int, copies: int) -> None:
        attempt.misfit += min(abs(copies), _MAX_DIFFERENCE) if copies else 2
        if name < self._model.named and copies <= 0:
            attempt.missing.append(name)
        if name < self._model.named and copies >= 0:
            attempt.surplus.append(name)

    def _repair(self, patience: int, limit: int) -> bool:
        history, at = self._history, len(self._history.taken)
        self._open = len(self._recall.unseen)
        while self._open and self._recall.unseen[self._open - 1] > at:
            self._open -= 1
        if not self._open:
            return False
        fresh = _FRESH_STARTS if at <= _FEW_STEPS and self._open > 1 and self._open <= _FEW_UNSEEN else 0
        sweep = _TRIES_BEFORE_SWEEP
        for tries in range(-fresh, patience):
            self.tries, history.replayed = self.tries + 1, history.replayed + 1
            self._proposal.begin(at + 1)
            with scratch():
                if tries < 0:
                    self._redraw_latest(self._open)
                elif tries == sweep:
                    sweep *= 2
                    self._sweep(self._recent())
                else:
                    self._propose()
            self._weigh_proposal()
            if not self._best.misfit or history.replayed >= limit:
                break
        return not self._best.misfit

    def _weigh_proposal(self) -> None:
        history, proposal, at = self._history, self._proposal, len(self._history.taken)
        changes_past = proposal.first < at
        if proposal.last < 0 or (changes_past and (not history.replay(proposal, lenient=True) or history.rejoined)):
            return
        state, step = history.trial if changes_past else history.state, NO_STEP
        if self._recall.texts[at] == UNSEEN and self._best.step != NO_STEP:
            step = proposal.step(state, at, self._model.text(self._best.step), lenient=True)
        self._try(self._other, state, history.step_for(state, at) if step == NO_STEP else step)
        if self._other.misfit <= self._best.misfit or self._random.uniform() < _UPHILL_RATE:
            self._best, self._other = self._other, self._best
            if changes_past:
                history.adopt()

    # Proposals

    def _recent(self) -> int:
        """The place of an unseen step. Older ones are rarer, but none is out of reach."""
        span = 2
        while span < self._open and self._random.below(4):
            span *= 2
        return self._recall.unseen[self._open - 1 - self._random.below(min(span, self._open))]

    def _names_at(self, place: int) -> list[int]:
        step = self._history.taken[place].step if place < len(self._history.taken) else self._best.step
        return [0] * 0 if step == NO_STEP else self._model.names(step)

    def _propose(self) -> None:
        best, random, kind = self._best, self._random, self._random.below(16)
        wanted = best.missing if best.missing else self._recall.names(len(self._history.taken))
        if kind < 2:
            self._redraw()
        elif kind < 4:
            self._exchange(wanted, self._names_at(self._recent()))
        elif best.surplus:
            if kind < 13:
                self._exchange(wanted, best.surplus)
            elif kind < 15:
                self._exchange(self._names_at(self._recent()), best.surplus)
            else:
                self._replace(best.surplus)
        elif best.state.asked >= CHANCE:
            # What could be played instead is in that player's hand: it can make room, or it stands in the way.
            offered = self._model.names(best.state.draw(random.bits()))
            if kind < 10 and best.step == NO_STEP:
                self._exchange(wanted, offered)
            elif kind < 14:
                self._exchange(self._names_at(self._recent()), offered)
            else:
                self._replace(offered)
        if self._proposal.last < 0:
            self._redraw()

    def _sweep(self, place: int) -> None:
        """Tries every outcome of one step, and proposes the first with which all fits."""
        history, state = self._history, self._other.state
        history.rewind(history.trial, place)
        if history.trial.asked < CHANCE:
            return
        outcomes = history.trial.moves()
        while outcomes:
            chosen = self._random.below(len(outcomes))
            first, outcomes[chosen] = outcomes[chosen], outcomes[-1]
            outcomes.pop()
            state.copy_from(history.trial)
            at, step = place, first
            while step != NO_STEP and history.take(state, step, at):
                if (at := at + 1) > len(history.taken):
                    self._proposal.force(place, first)
                    return
                step = history.step_again(state, at)

    def _redraw(self) -> None:
        """Draws one step again, or two, or the latest."""
        random, kind = self._random, self._random.below(4)
        if kind == 0:
            self._redraw_latest(1 + random.below(8))
        else:
            for _ in range((kind + 1) // 2):
                self._proposal.add(self._recent(), REDRAW)

    def _redraw_latest(self, count: int) -> None:
        for at in range(max(0, self._open - count), self._open):
            self._proposal.add(self._recall.unseen[at], REDRAW)

    def _replace(self, names: list[int]) -> None:
        """Draws a step again that has one of some names in it."""
        if names and (found := self._naming(names[self._random.below(len(names))])) < self._open:
            self._proposal.add(self._recall.unseen[found], REDRAW)
            self._proposal.substitutes = True

    def _exchange(self, ones: list[int], others: list[int]) -> None:
        """Exchanges two names: in a step that has the other, and perhaps in one that has the one, or in all later."""
        proposal, random = self._proposal, self._random
        if not (ones and others):
            return
        proposal.one, proposal.other = ones[random.below(len(ones))], others[random.below(len(others))]
        if proposal.one == proposal.other:
            return
        kind, first = random.below(8), self._naming(proposal.other)
        if first < self._open:
            proposal.add(self._recall.unseen[first], RENAME)
        if (kind > 3 or first == self._open) and (second := self._naming(proposal.one)) < self._open:
            proposal.add(self._recall.unseen[second], RENAME)
            first = min(first, second)
        if kind % 4 == 0:
            for at in range(first, self._open):
                proposal.add(self._recall.unseen[at], RENAME)

    def _naming(self, name: int) -> int:
        """The index of one of the latest unseen steps that have a name in them; `_open` if none has."""
        found, met = self._open, 0
        for at in range(self._open - 1, -1, -1):
            with scratch():
                if any(each == name for each in self._names_at(self._recall.unseen[at])):
                    found, met = at, met + 1
                    if self._random.below(met + 2) == 0:
                        break
        return found
