"""The command `rulewright replay`."""

from pathlib import Path

import click
from rich.text import Text

from rulewright import render
from rulewright.repl import screen
from rulewright.repl.terminal import Terminal
from rulewright.session import saves
from rulewright.session.session import HUMAN, saved_seats


@click.command()
@click.argument("save", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--view", metavar="SEAT", help="Shows what a seat such as p2 saw, or `all`; by default, what everyone saw."
)
@click.option("--to", "last", type=click.IntRange(0), metavar="N", help="Stops after step N.")
def command(save: Path, view: str | None, last: int | None) -> None:
    """Show a saved game: every step, and the position that they lead to."""
    opened, terminal = saves.read(save), Terminal()
    match = opened.match
    if last is not None:
        match = match.at(match.entries[: last + 1][-1])
    scene, width = render.scene(match, view), terminal.width
    seats = ["" if seat == HUMAN else seat for seat in saved_seats(opened)]
    players = [player.token for player in scene.players]
    terminal.show([*screen.log_lines(render.event_log(match, view), players, width, whole=True), Text()])
    terminal.show(screen.position(scene, seats, width))
    terminal.show(screen.result(scene, seats, width) if match.over else [Text(f"{match.asked} is to move.")])
