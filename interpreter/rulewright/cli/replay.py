"""The command `rulewright replay`."""

from pathlib import Path

import click
from rich.text import Text

from rulewright import render
from rulewright.diagnostics import counted
from rulewright.graph.traits import has_secrets
from rulewright.render.view.events import log_of
from rulewright.repl import screen
from rulewright.repl.layout import wrapped
from rulewright.repl.terminal import Terminal
from rulewright.session import saves
from rulewright.session.record import Record, shared_length
from rulewright.session.session import HUMAN, saved_seats


@click.command()
@click.argument("save", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--view", metavar="SEAT", help="Shows what a seat such as p2 saw, or `all`; by default, what everyone saw."
)
@click.option("--to", "last", type=click.IntRange(0), metavar="N", help="Stops after step N.")
@click.option(
    "--line", type=click.IntRange(0), default=0, metavar="N", help="Shows a line of play that was taken back."
)
def command(save: Path, view: str | None, last: int | None, line: int) -> None:
    """Show a saved game: every step, the players' notes, and the position that they lead to."""
    opened, terminal = saves.read(save), Terminal()
    record = Record.of_save(opened)
    lines = record.lines(opened.match)
    if line >= len(lines):
        raise click.BadParameter(f"this game has {counted(len(lines) - 1, 'line')} taken back", param_hint="--line")
    match = lines[line]
    if last is not None:
        match = match.at(match.entries[: last + 1][-1])
    scene, width = render.scene(match, view), terminal.width
    seats = ["" if seat == HUMAN else seat for seat in saved_seats(opened)]
    players = [player.token for player in scene.players]
    notes = record.notes_on(match)
    is_open = opened.match.over or view == render.ALL or not has_secrets(match.game.graph)
    for entry in match.entries:
        terminal.show(screen.log_lines(log_of(match.game, entry, view), players, width, whole=True))
        for note in (note for note in notes if note.entry is entry):
            text = (
                note.text if is_open or note.author == view else "private until the game is over; --view all shows it"
            )
            terminal.show(wrapped(Text(text, "yellow"), width, f"    note by {note.author}: "))
    terminal.show([Text()])
    terminal.show(screen.position(scene, seats, width))
    asked = Text(f"{match.asked} is to move. {scene.question}".strip())
    terminal.show(screen.result(match, view, seats, width) if match.over else wrapped(asked, width))
    for number, other in enumerate(lines[1:], 1):
        shared = shared_length(opened.match, other)
        lost = counted(other.latest.number + 1 - shared, "step")
        if noted := sum(note.entry.number >= shared for note in record.notes_on(other)):
            lost += f" with {counted(noted, 'note')}"
        terminal.say(f"Taken back from step {shared} on: {lost}. To see that line, add --line {number}.")
