"""Self-play: an actor keeps a few games going, plays each on by the policy, and notes every decision for `ppo`.

Each state's target is its λ-return, and a move's advantage is how far that lies above the critic's value to the mover:

    target(s[t]) = (1 - λ) * value(s[t + 1]) + λ * target(s[t + 1])

This is Schulman et al., "High-Dimensional Continuous Control Using Generalized Advantage Estimation" (2016), with no
discount. A forced move is no decision. A game that goes on too long is cut short, and pays its potential.
"""

from __future__ import annotations

from typing import NamedTuple

from rulewright.bots.learning.network import Critic, Policy
from rulewright.bots.learning.rewards import MEASURES, Rewards
from rulewright.bots.lines import Line, World
from rulewright.bots.numbers import Rng
from rulewright.runtime.features import Observer, Tape
from rulewright.runtime.memory import Memory
from rulewright.runtime.model import CHANCE, FAILED, Floats, ForwardModel, kernel, scratch

GAMES, DECISIONS = 8, 32
"""An actor's games, and the decisions that it makes in each in a round."""
MOST_MOVES = 48
"""At a decision with more, it weighs a sample."""
VIEW, STATE, MOVES, MOVE_COUNT, CHOSEN, ODDS, SEAT, ADVANTAGE, TARGETS = 0, 2, 4, 5, 6, 7, 8, 9, 10
"""The numbers of an example. `VIEW` and `STATE` are the two ends of the policy's and the critic's features on the tape.

From `MOVES` on, the tape has the two ends of each move's features and its offset. `TARGETS` has one for each seat.
"""
TALLY = 2 + 2 * MEASURES
"""The games that have ended, their decisions, and the sums of each measure's leads and of their squares."""
_LAMBDA = 0.88
_MOST_OPENING = 8
_MOST_FORCED = 10_000
"""Of forced moves and chance steps in a row."""


class Experience(NamedTuple):
    """One actor's round: how many examples there are and then each, and the tape that has their features."""

    examples: Floats
    tape: Floats

    def example(self, number: int, players: int) -> Floats:
        return self.examples[1 + number * (TARGETS + players) : 1 + (number + 1) * (TARGETS + players)]

    def features(self, ends: Floats, at: int) -> Floats:
        return self.tape[int(ends[at]) : int(ends[at + 1])]


@kernel
class Practice:
    """One of an actor's games."""

    line: Line
    memories: list[Memory]
    decisions: int
    stretch: float
    """A factor on its length, lest all games be cut at once; or 0 if it must begin anew."""

    def __init__(self, start: World, memories: list[Memory]) -> None:
        self.line, self.memories, self.decisions, self.stretch = Line(start), memories, 0, 0.0


@kernel
class Actor:
    """Plays games against itself. If the rules fail, its `line` raises `RulesFailed`.

    Its `variety` is whether it varies its openings, and which sites are choices of set-up. It makes half of those at
    random, so that it learns to play every faction and not only the best.
    """

    line: Line
    _model: ForwardModel
    _observer: Observer
    _policy: Policy
    _critic: Critic
    _rewards: Rewards
    _tally: Floats
    _random: Rng
    _varies_openings: bool
    _set_up: list[bool]
    _start: World
    _games: list[Practice]
    _turn: int

    def __init__(
        self,
        model: ForwardModel,
        observer: Observer,
        networks: tuple[Policy, Critic],
        rewards: Rewards,
        tally: Floats,
        variety: tuple[bool, list[bool]],
        seed: int,
    ) -> None:
        self._model, self._observer, self._rewards, self._tally = model, observer, rewards, tally
        self._policy, self._critic = networks
        self._varies_openings, self._set_up = variety
        self._random, self._start = Rng(seed), World(model.start())
        seats = model.players if model.hides_steps else 0
        self._games = [
            Practice(self._start, [observer.new_memory(seat) for seat in range(seats)]) for _ in range(GAMES)
        ]
        self.line, self._turn = self._games[0].line, 0

    def play_at_random(self, longest: int) -> None:
        """Plays and tallies a whole game. It leaves another partway, so that its games are not all at one stage."""
        game = self._next_game()
        self._begin(game)
        self._play_randomly(game, longest)
        with scratch():
            self._finish(game, [0.0] * self._model.players)
        length = game.decisions
        self._begin(game)
        self._play_randomly(game, self._random.below(length + 1))

    def play(self, experience: Experience, longest: int, decisions: int) -> None:
        """Fills an experience with so many decisions of each game, which is cut after about `longest`."""
        experience.examples[0] = 0.0
        with scratch():
            tape = Tape(experience.tape)
            for number in range(1, GAMES + 1):
                room = number * len(tape.numbers) // (GAMES + 1)  # The last part is for a decision that runs over.
                self._play_on(self._next_game(), experience, tape, room, longest, decisions)

    def abandon(self) -> None:
        """Leaves the game that native code has given up."""
        self._games[self._turn].stretch = 0.0

    def _next_game(self) -> Practice:
        self._turn = (self._turn + 1) % GAMES
        self.line = self._games[self._turn].line
        return self._games[self._turn]

    def _play_on(self, game: Practice, experience: Experience, tape: Tape, room: int, longest: int, left: int) -> None:
        players, state = self._model.players, game.line.state
        values, returns = [0.0] * (players * left), [0.0] * players
        first = count = int(experience.examples[0])
        for _ in range(left):
            if not game.stretch or state.asked < 0:
                self._begin(game)
                if self._varies_openings and self._random.below(2):
                    self._play_randomly(game, 1 + self._random.below(_MOST_OPENING))
            if state.asked < 0 or tape.length > room:
                continue
            example = experience.example(count, players)
            with scratch():
                self._value(game, example, tape, returns, False)
                for seat in range(players):
                    values[(count - first) * players + seat] = returns[seat]
                self._decide(game, example, tape)
            count += 1
            if state.asked < 0 or game.decisions >= game.stretch * longest:
                self._finish(game, returns)
                first = self._set_targets(experience, first, count, values, returns)
        if first < count:
            self._value(game, Floats(TARGETS + players), tape, returns, True)
            self._set_targets(experience, first, count, values, returns)

    def _value(self, game: Practice, example: Floats, tape: Tape, values: list[float], is_last: bool) -> None:
        """Fills in the critic's values, and notes what it read and the potentials."""
        state, start = game.line.state, tape.length
        self._look(game, bool(is_last or self._model.hides_steps), tape)
        self._rewards.judge(game.line, self._observer, values)
        for seat, potential in enumerate(values):
            example[TARGETS + (seat - state.asked) % len(values)] = -potential
        example[VIEW], example[VIEW + 1] = example[STATE], example[STATE + 1] = float(start), float(tape.length)
        self._critic.add_values(tape.since(start), state.asked, values)

    def _look(self, game: Practice, sees_all: bool, tape: Tape) -> None:
        if not self._observer.look(game.line.state, sees_all):
            game.line.fail()
        self._observer.write_state(tape)

    def _decide(self, game: Practice, example: Floats, tape: Tape) -> None:
        observer, policy, seat = self._observer, self._policy, game.line.state.asked
        if game.memories:
            observer.memory, example[VIEW] = game.memories[seat], float(tape.length)
            self._look(game, False, tape)
            example[VIEW + 1] = float(tape.length)
        policy.read(tape.since(int(example[VIEW])))
        example[MOVES], room = float(tape.length), 3 * (MOST_MOVES + len(self._model.simultaneous))
        index = tape.numbers[tape.length : tape.length + min(room, 3 * len(observer.moves))]
        tape.length += len(index)
        policy.weigh(observer, observer.indexes(), MOST_MOVES, tape, True, self._random)
        policy.set_odds(1.0)
        for at, each in enumerate(policy.candidates):
            index[3 * at], index[3 * at + 1], index[3 * at + 2] = float(each.start), float(each.stop), each.offset
        chosen = self._random.by_odds(policy.odds)
        example[MOVE_COUNT], example[CHOSEN] = float(len(policy.odds)), float(chosen)
        example[ODDS], example[SEAT] = policy.odds[chosen], float(seat)
        self._choose(game, observer.moves[policy.candidates[chosen].move])

    def _set_targets(
        self, experience: Experience, first: int, stop: int, values: list[float], returns: list[float]
    ) -> int:
        """Works back from the `returns` after some examples, and counts those in."""
        players = len(returns)
        for number in range(stop - 1, first - 1, -1):
            example, row = experience.example(number, players), (number - first) * players
            mover = int(example[SEAT])
            example[ADVANTAGE] = returns[mover] - values[row + mover]
            for seat in range(players):
                example[TARGETS + (seat - mover) % players] += returns[seat]
                returns[seat] += (1 - _LAMBDA) * (values[row + seat] - returns[seat])
        experience.examples[0] = float(stop)
        return stop

    # Steps

    def _begin(self, game: Practice) -> None:
        game.line.begin(self._start)
        game.decisions, game.stretch = 0, 0.75 + self._random.uniform() / 2
        for memory in game.memories:
            memory.items.clear()
        if game.line.state.asked == FAILED:
            game.line.fail()
        self._settle(game)

    def _finish(self, game: Practice, rewards: list[float]) -> None:
        self._observer.look(game.line.state, True)
        self._rewards.judge(game.line, self._observer, rewards)
        game.stretch = 0.0
        tally, players = self._tally, len(rewards)
        tally[0] += 1.0
        tally[1] += game.decisions
        for at, lead in enumerate(self._rewards.leads):
            tally[2 + 2 * (at // players)] += lead / players
            tally[3 + 2 * (at // players)] += lead * lead / players

    def _play_randomly(self, game: Practice, decisions: int) -> None:
        while game.line.state.asked >= 0 and game.decisions < decisions:
            with scratch():
                moves = game.line.state.moves()
                self._choose(game, moves[self._random.below(len(moves))])

    def _choose(self, game: Practice, move: int) -> None:
        game.decisions += 1
        self._take(game, move)
        self._settle(game)

    def _settle(self, game: Practice) -> None:
        """Plays on to a decision that is not forced, or to the end. It gives up a game that has neither."""
        state = game.line.state
        for _ in range(_MOST_FORCED):
            if state.asked == CHANCE and not game.memories:
                game.line.play_random(self._random.bits())
            elif state.asked == CHANCE:
                self._take(game, state.draw(self._random.bits()))
            elif state.asked < 0:
                return
            else:
                with scratch():
                    if len(moves := state.moves()) == 1:
                        self._take(game, moves[0])
                    elif self._set_up[state.site()] and self._random.below(2):
                        self._take(game, moves[self._random.below(len(moves))])
                    else:
                        return
        game.stretch = 0.0

    def _take(self, game: Practice, step: int) -> None:
        mover = game.line.state.asked
        game.line.play(step, bool(game.memories))
        for memory in game.memories:
            memory.notice(step, mover, game.line.state)
