"""The command `rulewright play`."""

from pathlib import Path
from typing import Literal

import click

from rulewright.bots.strongest import strongest
from rulewright.cli.common import Setup, seed_option, setup_options, split_list
from rulewright.repl.loop import Repl
from rulewright.repl.session import TerminalSession
from rulewright.repl.terminal import Terminal
from rulewright.session import autosave, saves
from rulewright.session.game import Game
from rulewright.session.record import Record
from rulewright.session.reloading import Origin
from rulewright.session.session import HUMAN, SEATS_HELP, checked_seats, filled_seats, saved_seats


@click.command()
@click.argument("game", required=False)
@click.option("--bots", metavar="LIST", help=SEATS_HELP)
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

    At a terminal you play p1 against the strongest bot that is ready, unless --bots says otherwise; --bots human seats
    only people. A pipe gives every player's moves. Type :help in a game for the commands.
    """
    terminal = Terminal()
    record = None

    def usual_seats(played: Game) -> list[str]:
        return [HUMAN, str(strongest(played.graph)) if terminal.interactive and bots is None else HUMAN]

    if save:
        opened = saves.read(save)
        record = Record.of_save(opened)
        match, origin = opened.match, Origin.of_save(opened, save)
        seats = saved_seats(opened, usual_seats(match.game))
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
        seats = filled_seats(usual_seats(match.game), match.game.players)
    else:
        waiting = autosave.unfinished()
        advice = f"\nYou have an unfinished game. To resume it: {autosave.resume_command(waiting)}" if waiting else ""
        raise click.UsageError(
            f"name a GAME, or a save with --resume; `rulewright games` lists the bundled ones{advice}"
        )
    if bots is not None:
        seats = checked_seats(split_list(bots), match.game.players)
    session = TerminalSession(terminal, match, seats, origin, save, record)
    if auto is not None:
        session.plays_forced = auto
    if save and origin.has_changed(match.game):
        session.remark("This game goes on under the rules in its save. The files differ now; :reload takes them up.")
    raise SystemExit(Repl(session).run())
