"""The bot `greedy`: one-ply search, with the game's own `guide` as its evaluation function.

    value = (outcome, lead by the guide's first key, lead by its second, ...)

Values are compared in that order. The outcome is the side's share of the win, less that of a draw, and 0 until the game
is over. A lead is the side's key, less that of the best other side.

A move is judged once its player has finished what it begins. At each of those follow-ups the bot tries a few moves,
and goes on with the best. In a sampled world, that would be to choose with the hidden cards face up. So the first world
only makes plans, which the others carry out wherever the player has seen the same.
"""

from functools import lru_cache
from typing import NamedTuple

from rulewright.bots.agent import Belief, Ranking
from rulewright.bots.lines import Guide, Line, World
from rulewright.bots.numbers import Rng, mix
from rulewright.bots.search.one_ply import OnePlyAgent
from rulewright.bots.sides import Sides
from rulewright.graph.follow_ups import follow_ups
from rulewright.runtime.model import CHANCE, OVER, ForwardModel, GameState, kernel, scratch
from rulewright.runtime.simulator import Codebook
from rulewright.runtime.work import Nanoseconds

_PATIENCE = 30
"""Decisions in a row that bring it no value that it has not had before."""
_EXPLORE_RATE = 0.5
_VALUES_REMEMBERED = 256
_FAILURE = -2.0
"""The outcome where the rules fail, which is worse than any loss."""
_MAX_FOLLOW_UPS = 6
_TRIES, _MIN_TRIES = 128, 4
"""The moves that are tried at a follow-up: so many, shared among the moves of the decision, and at least so many."""
_PLANS = 512


class Sequels(NamedTuple):
    """For each site, the sites of its follow-ups, and whether any forced decision after it is looked past too."""

    sites: list[list[int]]
    forced: list[bool]


@lru_cache(maxsize=8)
def sequels_of(codebook: Codebook) -> Sequels:
    sequels = Sequels([[] for _ in codebook.sites], [False] * len(codebook.sites))
    for decision, (later, may_stop) in follow_ups(codebook.graph).items():
        if own := codebook.at.get(decision):
            firsts = (codebook.at[each][0] for each in later if each in codebook.at)
            sequels.sites[own[0].number] = sorted(site.number for site in firsts if not site.simultaneous)
            sequels.forced[own[0].number] = not may_stop
    return sequels


@kernel
class GreedyAgent(OnePlyAgent):
    """Takes a win, and else the best lead by `guide` or `rank`.

    Two such bots can undo each other's moves for ever, so one that has long got nowhere sometimes plays at random.
    """

    _sides: Sides
    _guide: Guide
    _past_values: list[int]  # a hash table
    _stuck: int
    _sequels: Sequels
    _saved: GameState
    _plans: list[tuple[int, int]]  # a hash table: what the player has seen at a follow-up, and the index of its move
    # Of the decision at hand
    _site: int = 0
    _tries: int = 0
    _seed: int = 0
    _is_sampling: bool = False
    _worlds_entered: int = 0

    def __init__(self, model: ForwardModel, sides: Sides, guide: Guide, sequels: Sequels) -> None:
        self._model, self._sides, self._guide, self._sequels = model, sides, guide, sequels
        self._past_values, self._stuck = [0] * _VALUES_REMEMBERED, 0
        self._saved, self._plans = model.start(), [(0, 0)] * (_PLANS if model.hides_steps else 0)

    def choose(self, belief: Belief, line: Line, ranking: Ranking, random: Rng) -> int:
        allowed, width = ranking.allowed(), 1 + self._guide.keys
        self._tries, self._seed = max(_MIN_TRIES, _TRIES // len(ranking.banned)), random.bits()
        self._is_sampling, self._worlds_entered = self._model.hides_steps and not belief.exact, 0
        values = self._values(belief, line, len(ranking.banned), width, random)
        self._model.spend(Nanoseconds.GREEDY_MOVE * len(values) * (1 if belief.exact else self.worlds()))
        best = values[allowed[0]]
        for move in allowed:
            if _order(values[move], best, width) > 0:
                best = values[move]
        # Even at random it takes a win, and shuns a loss.
        compared = 1 if self._is_stuck(best) and random.uniform() < _EXPLORE_RATE else width
        good = [move for move in allowed if _order(values[move], best, compared) == 0]
        return good[random.below(len(good))]

    def forget(self) -> None:
        self._stuck = 0
        for slot in range(_VALUES_REMEMBERED):
            self._past_values[slot] = 0

    def _enter(self, world: World) -> None:
        self._site = world.state.site()
        self._worlds_entered += 1

    def _judge(self, line: Line, seat: int, value: list[float], weight: int, random: Rng) -> None:
        length, sites = len(line.steps), self._sequels.sites[self._site]
        if line.state.asked == seat and (sites or self._sequels.forced[self._site]):
            with scratch():
                self._finish(line, seat, sites)
        only_plans = self._is_sampling and self._worlds_entered == 1 and len(sites) > 0
        self._evaluate(line, seat, value, 0 if only_plans else weight)
        del line.steps[length:]

    def _finish(self, line: Line, seat: int, sites: list[int]) -> None:
        """Plays the seat's follow-ups, and its forced moves."""
        state, seen = line.state, mix(self._seed, line.steps[0])
        for _ in range(_MAX_FOLLOW_UPS):
            if state.asked != seat:
                return
            is_follow_up = any(site == state.site() for site in sites)
            if not is_follow_up and not self._sequels.forced[self._site]:
                return
            moves = state.moves()
            if not is_follow_up and len(moves) > 1:
                return
            line.spell_out()
            luck, index = mix(self._seed, len(line.steps)), 0
            if len(moves) > 1 and self._is_sampling:
                seen = mix(mix(seen, state.view(seat)), state.options())
                if self._plans[seen % _PLANS][0] != seen:
                    self._plans[seen % _PLANS] = seen, self._best(line, seat, moves, luck)
                index = self._plans[seen % _PLANS][1]
            elif len(moves) > 1:
                index = self._best(line, seat, moves, luck)
            line.play(moves[index])
            if state.asked == CHANCE:
                line.play_on(mix(luck, 1), 0)  # Not the luck by which the move was chosen.

    def _best(self, line: Line, seat: int, moves: list[int], luck: int) -> int:
        """The index of the best of some moves that are spread evenly over a follow-up's. The line stays as it is."""
        length, tries, width = len(line.steps), min(len(moves), self._tries), 1 + self._guide.keys
        best, best_value = -1, [0.0] * width
        self._saved.copy_from(line.state)
        self._model.spend(Nanoseconds.GREEDY_MOVE * tries)
        for each in range(tries):
            index, value = (luck % len(moves) + each * len(moves) // tries) % len(moves), [0.0] * width
            line.play(moves[index])
            if line.state.asked == CHANCE:
                line.play_on(luck, 0)
            self._evaluate(line, seat, value, 1)
            if best < 0 or _order(value, best_value, width) > 0:
                best, best_value = index, value
            del line.steps[length:]
            line.resume(self._saved)
        return best

    def _evaluate(self, line: Line, seat: int, value: list[float], weight: int) -> None:
        sides, keys = self._sides, line.keys(self._guide)
        if keys is None:
            value[0] += weight * _FAILURE
            return
        sides.read(line)
        if line.state.asked == OVER and sides.can_lose:
            even = sides.even_share if sides.count > 1 else 0.5
            value[0] += weight * (sides.shares(line.state.results())[sides.side[seat]] - even)
        for key in range(self._guide.keys):
            value[1 + key] += weight * sides.leads(keys, key, self._guide.keys)[sides.side[seat]]

    def _is_stuck(self, value: list[float]) -> bool:
        digest = 0
        for number in value:
            digest = mix(digest, int(number * 64))
        slot = digest % _VALUES_REMEMBERED
        self._stuck = self._stuck + 1 if self._past_values[slot] == digest else 0
        self._past_values[slot] = digest
        return self._stuck > _PATIENCE


def _order(value: list[float], other: list[float], length: int) -> int:
    """1, 0 or -1 as the start of one value is above, equal to or below that of another."""
    for at in range(length):
        if value[at] != other[at]:
            return 1 if value[at] > other[at] else -1
    return 0
