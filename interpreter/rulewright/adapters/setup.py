"""A game with the settings that every adapter needs, and all that follows from them before play."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, get_args

from attrs import asdict, frozen

from rulewright.adapters.numbering import Numbering
from rulewright.diagnostics import wrong_call
from rulewright.graph.traits import cooperative, names_winners, tells_all_from_nobody
from rulewright.graph.types import INT, IntType
from rulewright.interpreter import Standings
from rulewright.runtime.history import History, Point
from rulewright.runtime.model import Result
from rulewright.runtime.native_points import Labels, NativeGame, native_game
from rulewright.runtime.tensors import Encoder
from rulewright.session.game import Game
from rulewright.session.recipe import Recipe

Reward = Literal["win", "score", "score_change"]

MAX_STEPS = 10_000
MAX_NUMBER = 100
MAX_PICK = 8

_MAX = 10**9  # OpenSpiel doubles the length of a game in 32 bits.
_TOKEN = "v1"


@frozen
class Settings:
    reward: Reward | None
    max_steps: int
    max_number: int
    max_pick: int
    score_range: tuple[int, int] | None = None
    score_sum: int | None = None

    def __attrs_post_init__(self) -> None:
        if self.reward not in (None, *get_args(Reward)):
            raise wrong_call(f'reward is "win", "score" or "score_change", not {self.reward!r}')
        for name in ("max_steps", "max_number", "max_pick"):
            if type(value := getattr(self, name)) is not int or not 1 <= value <= _MAX:
                raise wrong_call(f"{name} is a whole number from 1 to {_MAX:,}, not {value!r}")
        if self.score_sum is not None and type(self.score_sum) is not int:
            raise wrong_call(f"score_sum is a whole number, not {self.score_sum!r}")
        match self.score_range:
            case None:
                pass
            case [int(low), int(high)] if low < high:
                pass
            case other:
                raise wrong_call(f"score_range is two whole numbers, the lower first, not {other!r}")


class Payment(NamedTuple):
    """How results become rewards. Kernels run this too."""

    by_score: bool
    all_can_win: bool

    def pay(self, results: list[Result], teams: list[int], paid: list[float], first: int) -> None:
        """Puts each seat's reward in `paid`, from the index `first` on. Partners get the same."""
        seats, winners, one_team = len(teams), 0, True
        for seat in range(seats):
            partners, score, won = 0, 0, False
            for other in range(seats):
                if teams[other] == teams[seat]:
                    partners, score, won = partners + 1, score + results[other].score, won or results[other].won
            paid[first + seat] = score / partners if self.by_score else 1.0 if won else 0.0
            winners, one_team = winners + won, one_team and partners == seats
        if not (self.by_score or winners == 0 or (winners == seats and (self.all_can_win or one_team))):
            for at in range(first, first + seats):  # A share of the win, less an even share: 1 for a sole winner.
                paid[at] = (paid[at] * seats / winners - 1) / (seats - 1)


class Setup:
    """A game with its numbering, encoder and rewards. It never changes, so copies share it."""

    def __init__(self, game: Game, settings: Settings) -> None:
        if not isinstance(game, Game):
            raise wrong_call(f"{game!r} is not a loaded game", "pass what rulewright.load(...) returns")
        self.game = game
        self.settings = settings
        graph = game.graph
        # Whoever has no rival is always first by `rank`, so winning would teach nothing.
        plays_for_score = bool(graph.rank) and cooperative(graph) and not names_winners(graph)
        self.by_score = settings.reward != "win" if settings.reward else plays_for_score
        self.all_can_win = cooperative(graph) or tells_all_from_nobody(graph)
        self.pays_changes, self.payment = settings.reward == "score_change", Payment(self.by_score, self.all_can_win)
        if not self.by_score and (settings.score_range, settings.score_sum) != (None, None):
            raise wrong_call('score_range and score_sum need reward="score"')
        self.moves = Numbering(game.graph, settings.max_number, settings.max_pick)
        self.encoder = Encoder(game.machine)

    def __deepcopy__(self, memo: object) -> Setup:
        return self

    def __reduce__(self) -> tuple[Callable[[str], Setup], tuple[str]]:
        return from_token, (self.token,)

    @cached_property
    def outcomes(self) -> Numbering:
        return Numbering(self.game.graph, self.settings.max_number, self.settings.max_pick, chance=True)

    @cached_property
    def origin(self) -> Point:
        """The first point of every game, on native code if that can serve. Raises `PlayError`."""
        return (self._native and self._native.origin) or History.start(self.game.machine)

    @cached_property
    def _native(self) -> NativeGame | None:
        return native_game(self.game.machine, encodes=True, branching=True)

    @cached_property
    def actions(self) -> tuple[Labels[int], Labels[int]]:
        """The numbers of native code's moves, and those of its chance outcomes."""
        assert self._native
        codebook = self._native.codebook
        return Labels(codebook, self.moves.number_of), Labels(codebook, lambda text: self.outcomes.number_of(text))

    @cached_property
    def token(self) -> str:
        """The rules and settings as one word that OpenSpiel accepts as a parameter, for any process to load."""
        packed = zlib.compress(json.dumps([asdict(self.game.recipe), asdict(self.settings)]).encode())
        return _TOKEN + base64.urlsafe_b64encode(packed).decode().rstrip("=")

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        players, rank = self.game.players, self.game.graph.rank
        if not self.by_score:
            return (0 if cooperative(self.game.graph) else -1 / (players - 1), 1)
        if self.settings.score_range or not rank:
            return self.settings.score_range or (0, 1)
        type = rank[0].result if isinstance(rank[0].result, IntType) else INT
        return type.low, max(type.high, type.low + 1)

    @property
    def reward_sum(self) -> int | None:
        if self.by_score:
            return self.settings.score_sum
        return None if self.all_can_win or self.game.graph.teams is None else 0

    def rewards(self, standings: Standings, teams: tuple[int, ...], is_final: bool = True) -> list[float]:
        """All that each seat has been paid: at the end of a game, where it was cut short, or else so far."""
        if self.by_score and is_final:
            self._check_claims(standings.scores)
        won, paid = (seat in standings.winners for seat in self.game.machine.seats), [0.0] * len(teams)
        self.payment.pay(list(map(Result, standings.places, won, standings.scores)), list(teams), paid, 0)
        return paid

    def _check_claims(self, scores: tuple[int, ...]) -> None:
        bounds, total = self.settings.score_range, self.settings.score_sum
        if bounds and not bounds[0] <= min(scores) <= max(scores) <= bounds[1]:
            raise wrong_call(f"a game ended with the scores {list(scores)}, outside score_range {tuple(bounds)}")
        if total is not None and sum(scores) != total:
            raise wrong_call(f"a game ended with the scores {list(scores)}, which do not add up to score_sum {total}")


@lru_cache(maxsize=8)
def from_token(token: str) -> Setup:
    try:
        packed = base64.urlsafe_b64decode(token.removeprefix(_TOKEN) + "==")
        recipe, settings = json.loads(zlib.decompress(packed))
        recipe["variants"] = tuple(recipe["variants"])
        recipe |= {name: tuple(map(tuple, recipe[name])) for name in ("links", "settings")}
        parts = Recipe(**recipe), Settings(**settings)
    except (ValueError, TypeError, KeyError, zlib.error):
        raise wrong_call("this is not a serialised game", "make one with rulewright.adapters.openspiel_game") from None
    return Setup(Game(parts[0]), parts[1])
