"""The bot that looks one move ahead."""

from rulewright.bots.agent import Agent, Belief, Ranking
from rulewright.bots.numbers import Rng, mix
from rulewright.bots.profile import Sides
from rulewright.runtime.model import FAILED, ForwardModel, GameState, Guide, kernel
from rulewright.runtime.simulator import CHANCE, OVER

_SAMPLES_PER_MOVE = 4
"""The worlds, or the runs of chance, by which a move is judged."""
_PATIENCE = 30
"""Decisions in a row that bring it no lead that it has not had before."""
_EXPLORE_RATE = 0.5
_LEADS_REMEMBERED = 256
_MOVE_NANOSECONDS = 40


@kernel
class Prospect:
    """What one move leads to, summed over some samples: a win or a loss, and every seat's keys."""

    outcome: float
    keys: list[int]
    merit: list[float]
    """The outcome, and then the mover's lead by each key."""

    def __init__(self, keys: int) -> None:
        self.outcome, self.keys, self.merit = 0.0, [0] * keys, []


@kernel
class GreedyAgent(Agent):
    """Takes a win, and else the best lead by `guide` or `rank`.

    Two such bots can undo each other's moves for ever, so one that has long got nowhere sometimes plays at random.
    """

    _model: ForwardModel
    _sides: Sides
    _guide: Guide
    _simultaneous: list[bool]
    """Whether each site is in an `ask each`."""
    _keys: list[int]
    _result: list[int]
    _leads: list[int]
    _stuck: int

    def __init__(self, model: ForwardModel, sides: Sides, guide: Guide, simultaneous: list[bool]) -> None:
        self._model, self._sides, self._guide, self._simultaneous = model, sides, guide, simultaneous
        self._keys, self._result = [0] * (model.players * guide.keys), [0] * (3 * model.players)
        self._leads, self._stuck = [0] * _LEADS_REMEMBERED, 0

    def choose(self, belief: Belief, ranking: Ranking, random: Rng) -> int:
        prospects = [Prospect(len(self._keys)) for _ in ranking.merit]
        seat = 0
        for _ in range(1 if belief.exact else _SAMPLES_PER_MOVE):
            world = belief.sample(random)
            seat = world.asked
            self._try_moves(world, prospects, _SAMPLES_PER_MOVE if belief.exact else 1, random.bits())
        sides, best = self._with_partners(seat, prospects), prospects[ranking.best()]
        for move, prospect in enumerate(prospects):
            prospect.merit = [0.0] * (1 + self._guide.keys)
            prospect.merit[0] = prospect.outcome
            for key in range(self._guide.keys):
                prospect.merit[1 + key] = sides.lead(seat, prospect.keys, key, self._guide.keys)
            if not ranking.banned[move] and _order(prospect.merit, best.merit, len(prospect.merit)) > 0:
                best = prospect
        # Even at random it takes a win, and shuns a loss.
        compared = 1 if self._is_stuck(best.merit) and random.uniform() < _EXPLORE_RATE else len(best.merit)
        good = [
            move
            for move, each in enumerate(prospects)
            if not ranking.banned[move] and _order(each.merit, best.merit, compared) == 0
        ]
        return good[random.below(len(good))]

    def _try_moves(self, world: GameState, prospects: list[Prospect], runs: int, seed: int) -> None:
        """Adds so many samples to each move's prospect. Every move meets the same luck."""
        after, settled = world.clone(), world.clone()
        for index, move in enumerate(world.moves()):
            after.copy_from(world)
            after.play(move)
            if self._simultaneous[world.site()]:
                self._let_others_choose(after, world, seed)
            if after.asked != CHANCE:
                self._add(after, world.asked, prospects[index], runs)
                continue
            for run in range(runs):
                settled.copy_from(after)
                settled.play_on(mix(seed, run), 0)
                self._add(settled, world.asked, prospects[index], 1)
        self._model.spend(_MOVE_NANOSECONDS * len(prospects))

    def _let_others_choose(self, state: GameState, before: GameState, seed: int) -> None:
        """Plays the rest of an `ask each` at random, since no choice there has any effect until the last is made."""
        chosen = [False] * self._model.players
        chosen[before.asked] = True
        while state.asked >= 0 and not chosen[state.asked] and state.site() == before.site():
            chosen[state.asked] = True
            state.play_random(mix(seed, -1 - state.asked))

    def _add(self, state: GameState, seat: int, prospect: Prospect, weight: int) -> None:
        if state.asked == FAILED or not state.guide(self._keys, self._guide.number):
            prospect.outcome -= 2 * weight
            return
        for at, key in enumerate(self._keys):
            prospect.keys[at] += weight * key
        if state.asked == OVER and self._sides.can_lose:
            state.result(self._result)
            winning, won = (
                self._sides.winning(self._result, self._model.players),
                self._result[self._model.players + seat],
            )
            if self._sides.count == 1 or 0 < winning < self._sides.count:
                prospect.outcome += weight / winning if won else -weight

    def _with_partners(self, seat: int, prospects: list[Prospect]) -> Sides:
        """The sides, with any seat whose keys follow this one's through every move on its own. Teams may be drawn."""
        sides = self._sides
        if sides.count < 3 or not self._guide.keys:
            return sides
        team = [
            sides.team[seat] if self._shares_keys(seat, other, prospects) else own
            for other, own in enumerate(sides.team)
        ]
        numbers, count = [-1] * sides.count, 0
        for at, own in enumerate(team):
            if numbers[own] < 0:
                numbers[own], count = count, count + 1
            team[at] = numbers[own]
        return Sides(team, count, sides.ranked, sides.can_lose)

    def _shares_keys(self, seat: int, other: int, prospects: list[Prospect]) -> bool:
        width = self._guide.keys
        for prospect in prospects:
            if any(prospect.keys[seat * width + key] != prospect.keys[other * width + key] for key in range(width)):
                return False
        return True

    def _is_stuck(self, merit: list[float]) -> bool:
        digest = 0
        for value in merit:
            digest = mix(digest, int(value * 64))
        slot = digest % _LEADS_REMEMBERED
        self._stuck = self._stuck + 1 if self._leads[slot] == digest else 0
        self._leads[slot] = digest
        return self._stuck > _PATIENCE


def _order(merit: list[float], other: list[float], length: int) -> int:
    """1, 0 or -1 as the start of one merit is above, equal to or below that of another."""
    for at in range(length):
        if merit[at] != other[at]:
            return 1 if merit[at] > other[at] else -1
    return 0
