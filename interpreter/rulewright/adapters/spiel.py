"""The OpenSpiel game. Its players count from 0, and seats from 1."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyspiel

from rulewright.adapters import information
from rulewright.adapters.episode import Episode
from rulewright.adapters.setup import Setup, from_token
from rulewright.diagnostics import wrong_call
from rulewright.graph import call_graph, flow, traits

_Type = pyspiel.GameType
_listed: Callable[[Any], list[Any]] = memoryview.tolist
_TERMINAL, _CHANCE = int(pyspiel.PlayerId.TERMINAL), int(pyspiel.PlayerId.CHANCE)


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, setup: Setup) -> None:
        graph, total = setup.game.graph, setup.reward_sum
        chance = any(isinstance(node, flow.Chance) for node in call_graph.nodes_in_play(graph))
        low, high = setup.reward_range
        info = pyspiel.GameInfo(
            num_distinct_actions=setup.moves.size,
            max_chance_outcomes=len(setup.outcomes.texts),
            num_players=graph.players,
            min_utility=low,
            max_utility=high,
            utility_sum=total,
            max_game_length=setup.settings.max_steps,
        )
        players, hidden = (graph.players, graph.players), traits.has_secrets(graph)
        type = _game_type(graph.title, players, chance, hidden, total, setup.pays_changes)
        super().__init__(type, info, {"rules": setup.token})
        self._start = Episode.start(setup)

    def __repr__(self) -> str:
        return f"<OpenSpiel game of {self._start.setup.game!r}>"

    def __reduce__(self) -> tuple[type[SpielGame], tuple[Setup]]:
        return SpielGame, (self._start.setup,)

    def new_initial_state(self) -> SpielState:
        return SpielState(self, self._start)

    def make_py_observer(self, iig_obs_type: Any = None, params: Mapping[str, object] | None = None) -> Observer:
        wanted = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if params or not wanted.public_info or wanted.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise wrong_call("an observer sees what one player sees, public and private, and takes no parameters")
        return Observer(self._start.setup, wanted.perfect_recall)


class SpielState(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel clones and serialises a state through its `__dict__`.

    `legal_actions`, `observation_tensor` and `is_chance_node` answer Python at once, where OpenSpiel's own would go to
    C++ and back. `apply_action` must go there, as C++ keeps the history.
    """

    def __init__(self, game: SpielGame, episode: Episode) -> None:
        super().__init__(game)
        self._episode = episode

    def __str__(self) -> str:
        return ", ".join(self._episode.point.steps)

    def current_player(self) -> int:
        if asked := self._episode.asked:
            return asked - 1
        return _TERMINAL if self._episode.ended else _CHANCE

    def is_chance_node(self) -> bool:
        return self._episode.at_chance

    def is_terminal(self) -> bool:
        return self._episode.ended

    def returns(self) -> list[float]:
        return self._episode.returns().copy()

    def rewards(self) -> list[float]:
        return self._episode.rewards()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        episode = self._episode
        if not episode.at_chance:
            return []
        copies = episode.point.weights()
        total = sum(copies)
        return sorted(zip(episode.actions(), (each / total for each in copies), strict=True))

    def legal_actions(self, player: int | None = None) -> list[int]:
        if player is None or (type(player) is int and player == self.current_player()):
            return sorted(self._episode.actions())
        return super().legal_actions(player)  # type: ignore[no-any-return]

    def _legal_actions(self, player: int) -> list[int]:
        return sorted(self._episode.actions())

    def observation_tensor(self, player: int | None = None) -> list[float]:
        episode = self._episode
        if player is None and episode.asked:
            return episode.row(episode.asked, _listed)
        if type(player) is int and 0 <= player < episode.setup.game.players:
            return episode.row(player + 1, _listed)
        return super().observation_tensor(*[player] * (player is not None))  # type: ignore[no-any-return]

    def _apply_action(self, action: int) -> None:
        self._episode = self._episode.after_action(action)

    def _action_to_string(self, player: int, action: int) -> str:
        setup = self._episode.setup
        texts = (setup.outcomes if player == _CHANCE else setup.moves).texts
        if not 0 <= action < len(texts):
            raise wrong_call(f"there is no action {action}")
        return texts[action]


class Observer:
    """OpenSpiel's observer. With perfect recall it has only a string, as no fixed tensor holds every history."""

    def __init__(self, setup: Setup, recall: bool) -> None:
        self._seats = setup.game.machine.seats
        self._describe = information.information_state if recall else information.observation
        self.tensor = None if recall else np.zeros(setup.encoder.size, np.float32)
        self.dict = {}
        if self.tensor is not None:
            self.dict = {
                name: self.tensor[part.cells].reshape(part.shape) for name, part in setup.encoder.parts.items()
            }

    def set_from(self, state: SpielState, player: int) -> None:
        if self.tensor is not None:
            self.tensor[:] = state._episode.row(self._seat(player), np.array)

    def string_from(self, state: SpielState, player: int) -> str:
        return self._describe(state._episode, self._seat(player))

    def _seat(self, player: int) -> int:
        if player + 1 not in self._seats:
            raise wrong_call(f"there is no player {player}", f"players count from 0 to {len(self._seats) - 1}")
        return player + 1


def _game_type(
    title: str, players: tuple[int, int], chance: bool, hidden: bool, total: int | None, pays_changes: bool
) -> pyspiel.GameType:
    utilities = {None: _Type.Utility.GENERAL_SUM, 0: _Type.Utility.ZERO_SUM}
    return _Type(
        short_name="rulewright",
        long_name=title,
        dynamics=_Type.Dynamics.SEQUENTIAL,
        chance_mode=_Type.ChanceMode.EXPLICIT_STOCHASTIC if chance else _Type.ChanceMode.DETERMINISTIC,
        information=_Type.Information.IMPERFECT_INFORMATION if hidden else _Type.Information.PERFECT_INFORMATION,
        utility=utilities.get(total, _Type.Utility.CONSTANT_SUM),
        reward_model=_Type.RewardModel.REWARDS if pays_changes else _Type.RewardModel.TERMINAL,
        min_num_players=players[0],
        max_num_players=players[1],
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification={"rules": ""},
        default_loadable=False,
    )


class _Loader:
    """OpenSpiel drops its loaders after Python has shut down. Freeing a function then aborts; a class lives on."""

    def __new__(cls, params: Mapping[str, str]) -> Any:
        return SpielGame(from_token(params.get("rules", "")))


# OpenSpiel reads a serialised game back by its name and parameters.
pyspiel.register_game(_game_type("A rulewright game", (1, 100), True, True, None, False), _Loader)
