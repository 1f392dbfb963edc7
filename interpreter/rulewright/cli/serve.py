"""The command `rulewright serve`."""

import contextlib
import re
from pathlib import Path

import click

from rulewright import Game, storage
from rulewright.bots.strongest import how_to_get_stronger, strongest
from rulewright.cli.common import Setup, notify, require_extra, seed_option, setup_options, split_list
from rulewright.session import files
from rulewright.session.record import Record
from rulewright.session.reloading import Origin
from rulewright.session.session import HUMAN, SEATS_HELP, checked_seats, filled_seats, saved_seats

_DEFAULT_PORT = 8642
_ORIGIN = re.compile(r"(https?)://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?/?")


def _origin(context: click.Context, parameter: click.Parameter, url: str | None) -> str | None:
    """A --url as the origin that a browser would send."""
    if url is None:
        return None
    if not (parts := _ORIGIN.fullmatch(url.lower())):
        raise click.BadParameter("give a scheme and a host with no path, such as https://games.example.org")
    return parts[0].removesuffix("/").removesuffix(":443" if parts[1] == "https" else ":80")


@click.command()
@click.argument("game")
@click.option("--bots", metavar="LIST", help=SEATS_HELP)
@click.option("--new", is_flag=True, help="Starts a new game with new links, and puts the last one aside.")
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen; by default, on loopback only.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="By default, the one this table had before.")
@click.option("--url", metavar="URL", callback=_origin, help="Where players reach it, through a proxy or a tunnel.")
@seed_option
@setup_options
def command(
    game: str, bots: str | None, new: bool, host: str, port: int | None, url: str | None, seed: int | None, setup: Setup
) -> None:
    """Play GAME in a browser, at one screen or with a link for each seat.

    The same command goes on with the same game, under the same links.
    """
    require_extra("web", ["filelock", "sse_starlette", "starlette", "uvicorn", "watchfiles"])
    from rulewright.web.room import Room
    from rulewright.web.server import Server, listen, site_of
    from rulewright.web.store import Links, Seating, Store
    from rulewright.web.table import HostedTable

    if not host.strip():
        raise click.BadParameter("give an address, such as 127.0.0.1", param_hint="--host")
    paths = [Path(files.open_game(name).name).absolute() for name in (game, *setup.variants)]
    identity = [list(map(str, paths)), setup.players, sorted(setup.settings.items()), seed]
    store = Store(storage.state_folder() / "tables", storage.slug(paths[0].stem), identity)
    with contextlib.closing(store):
        opened, links = None if new else store.read_game(), store.links
        match = opened.match if opened else setup.load(game).start(seed)
        record = Record.of_save(opened) if opened else None
        named = None if bots is None else [checked_seats([name], 1)[0] for name in split_list(bots)]
        if named is not None and not (opened and named == store.seating.named):
            checked_seats(named, match.game.players)
        if not opened:
            store.seating = Seating([HUMAN] * match.game.players, [])
        elif len(store.seating.seats) < match.game.players:
            store.seating = Seating(saved_seats(opened))
        store.seating.resume(named)
        seats = store.seating.seats[: match.game.players]
        with listen(host, port, links.port or _DEFAULT_PORT) as listener:
            if new:
                links = store.links = Links()
                if aside := store.put_aside():
                    notify(f"The last game is kept in {aside}")
            before, links.port = links.port, listener.getsockname()[1]
            if port is None and before not in (None, links.port):
                notify(f"warning: port {before} is taken, so the links now lead to port {links.port}")
            origin = Origin(str(paths[0]), tuple(map(str, paths[1:])))
            table = HostedTable(match, seats, origin, store, notify, record)
            table.players, table.settings = setup.players, tuple(setup.settings.items())
            site, start = site_of(listener, host, url)
            _greet(match.game, table.paths(), start, resumed=opened is not None)
            notify(f"This table's games are kept in {store.folder}")
            if named and seats != filled_seats(named, len(seats)):
                notify(f"The seats stay as the page left them: {', '.join(seats)}. Its Table menu changes them.")
            if not site.private and not start.startswith("https:"):
                notify("warning: plain HTTP can be read on its way, links and all, so use a network that you trust")
            with contextlib.suppress(KeyboardInterrupt):
                Server(Room(table), site).run([listener])
            table.keep(whole=True)
    if not table.unsaved:
        notify("The game is kept. The same command goes on with it.")


def _greet(game: Game, paths: dict[str, str], start: str, resumed: bool) -> None:
    from rulewright.web.table import HOST, ONLOOKER

    state = "goes on where it stood; --new starts again" if resumed else "is ready"
    hints = f"Hints are from {strongest(game.graph)}. {how_to_get_stronger(game.graph, 'name {} in --bots')}"
    notify(f"{game.title} for {game.players} {state}. Ctrl-C stops the server. {hints}")
    uses = {HOST: "open this one: it runs the table, and plays at one screen", ONLOOKER: "only watches"}
    for role, path in paths.items():
        click.echo(f"{role:<8}  {start}{path}  {uses.get(role, '')}".rstrip())
