"""What several commands share."""

import importlib.util
import json
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar

import click
from attrs import frozen

from rulewright import Game, load
from rulewright.diagnostics import printable

Command = TypeVar("Command", bound=Callable[..., Any])

seed_option = click.option("--seed", type=int, metavar="S", help="Fixes chance, so that a run can be repeated.")


@frozen
class Setup:
    """The options that every command which loads a game takes."""

    players: int | None
    settings: dict[str, str]
    variants: tuple[str, ...]

    def load(self, game: str) -> Game:
        return load(game, self.players, self.settings, self.variants)

    @property
    def arguments(self) -> list[str]:
        settings = option_words("--set", *map("=".join, self.settings.items()))
        return [*option_words("--players", self.players), *settings, *option_words("--with", *self.variants)]


def option_words(option: str, *values: object) -> list[str]:
    """The words of a command line that give an option each of some values, but for None."""
    return [word for value in values if value is not None for word in (option, str(value))]


def setup_options(command: Command) -> Command:
    """Adds --players, --set and --with, and passes them on as `setup`."""

    @click.option("--players", type=int, metavar="N", help="How many play; by default, the fewest that can.")
    @click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Sets an option or a table's cell.")
    @click.option("--with", "variants", multiple=True, metavar="VARIANT", help="Adds a variant; may be repeated.")
    @wraps(command)
    def with_setup(
        players: int | None, settings: tuple[str, ...], variants: tuple[str, ...], **others: object
    ) -> object:
        return command(setup=Setup(players, _settings(settings), variants), **others)

    return with_setup  # type: ignore[return-value]


def _settings(texts: Iterable[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for text in texts:
        name, equals, value = map(str.strip, text.partition("="))
        if not (name and equals and value):
            raise click.BadParameter(f"{text!r} is not of the form NAME=VALUE", param_hint="--set")
        if settings.setdefault(name, value) != value:
            raise click.BadParameter(f"{name!r} is set twice, to different values", param_hint="--set")
    return settings


def split_list(text: str) -> list[str]:
    """Splits at the commas that are outside brackets and quotes."""
    parts, depth, quoted = [""], 0, False
    for letter in text:
        quoted ^= letter == '"'
        depth += 0 if quoted else (letter in "([{") - (letter in ")]}")
        if letter == "," and depth == 0 and not quoted:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts]


def require_extra(extra: str, modules: Iterable[str]) -> None:
    if not all(importlib.util.find_spec(module) for module in modules):
        advice = f'in a checkout of rulewright, run: pip install ".[{extra}]"'
        raise click.ClickException(f"this needs the `{extra}` extra; {advice}")


def print_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2))


def notify(text: str) -> None:
    """Writes to stderr what is no part of a command's results."""
    click.echo(printable(text), err=True)
