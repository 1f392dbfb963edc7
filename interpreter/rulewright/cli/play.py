"""`rulewright play`."""

from pathlib import Path
from typing import Literal

import click

from rulewright.bots.lineup import HUMAN, OPPONENT, checked_seats, saved_seats
from rulewright.cli.common import Setup, seed_option, setup_options, split_list
from rulewright.diagnostics import Error
from rulewright.repl import autosaves
from rulewright.repl.loop import Loop
from rulewright.repl.sitting import Origin, Sitting
from rulewright.repl.terminal import Terminal
from rulewright.session import saves
from rulewright.session.recipe import Recipe, read_recipe


@click.command()
@click.argument("game", required=False)
@click.option(
    "--bots", metavar="LIST", help="Who sits in each seat: human, random, greedy, mcts, mcts:500 or my_bot.py:Bot."
)
@click.option(
    "--resume",
    "save",
    type=click.Path(path_type=Path, readable=False),
    metavar="SAVE",
    help="Goes on with a saved game.",
)
@click.option("--chance", type=click.Choice(["auto", "manual"]), help="With manual, you choose every outcome.")
@click.option("--auto/--no-auto", default=None, help="Whether a lone legal move plays itself; it does at a terminal.")
@seed_option
@setup_options
def command(
    game: str | None,
    bots: str | None,
    save: Path | None,
    chance: Literal["auto", "manual"] | None,
    auto: bool | None,
    seed: int | None,
    setup: Setup,
) -> None:
    """Play GAME at the terminal, or from a pipe with a move or a command on each line.

    At a terminal you play p1 against bots, unless --bots says otherwise; --bots human seats only people. A pipe gives
    every player's moves. Type :help in a game for the commands.
    """
    terminal, seats = Terminal(), None
    if save:
        opened = saves.read(save)
        match, seats, origin = (
            opened.match,
            saved_seats(opened.notes, opened.match.game.players),
            Origin.of_save(opened, save),
        )
        settings, counts = dict(match.game.recipe.settings), (None, match.game.players)
        if (
            not setup.settings.items() <= settings.items()
            or setup.players not in counts
            or (setup.variants and not game)
        ):
            raise click.UsageError("a save holds its own players, settings and variants")
        if game:
            origin = Origin(game, setup.variants or origin.variants)
        if seed is not None:
            match = match.copy(seed)
        if chance:
            match.manual = chance == "manual"
    elif game:
        match, origin = setup.load(game).start(seed, chance or "auto"), Origin(game, setup.variants)
    else:
        waiting = autosaves.unfinished()
        advice = f"\nYou have an unfinished game. To resume it: {autosaves.resume_command(waiting)}" if waiting else ""
        raise click.UsageError(
            f"name a GAME, or a save with --resume; `rulewright games` lists the bundled ones{advice}"
        )
    players = match.game.players
    if bots is not None:
        seats = checked_seats(split_list(bots), players)
    others = OPPONENT if terminal.interactive else HUMAN
    sitting = Sitting(terminal, match, seats or [HUMAN, *[others] * (players - 1)], origin, save)
    if auto is not None:
        sitting.plays_forced = auto
    if save and _have_changed(origin, match.game.recipe):
        sitting.remark("This game goes on under the rules in its save. The files differ now; :reload takes them up.")
    raise SystemExit(Loop(sitting).run())


def _have_changed(origin: Origin, saved: Recipe) -> bool:
    try:
        return set(read_recipe(origin.game, origin.variants)[0].texts.values()) != set(saved.texts.values())
    except Error:
        return False
