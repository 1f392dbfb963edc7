"""The command line. Each command is the `command` of the module of its name, imported only when it is called."""

import contextlib
import importlib
import io
import os
import sys

import click

from rulewright.diagnostics import Error, SettingsError, printable

WRONG_CALL = 2
INTERRUPTED = 130

_COMMANDS = {
    "play": "Play a game at the terminal.",
    "serve": "Play a game in a browser.",
    "replay": "Show a saved game.",
    "games": "List the bundled games and variants.",
    "new": "Start a rules file.",
    "check": "Find the mistakes in rules files.",
    "fmt": "Give rules files one layout.",
    "lsp": "Run the language server for an editor.",
    "simulate": "Play many games, and report their statistics.",
    "compare": "Tell what a variant or a setting does to a game.",
    "balance": "Tell which cards and actions are too strong.",
    "tune": "Search for the settings that meet some goals.",
    "rulebook": "Write a game's rules for people.",
    "graph": "Print a game's graph of phases and actions.",
    "schema": "Print the JSON Schema of a game's state.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"rulewright.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except Error as error:
            click.echo(str(error) if str(error).startswith("error") else f"error: {error}", err=True)
            ctx.exit(WRONG_CALL if isinstance(error, SettingsError) else 1)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            # Python would complain again when it flushes at exit.
            with contextlib.suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(1)
        except OSError as error:
            click.echo(
                printable(f"error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}"),
                err=True,
            )
            ctx.exit(1)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="rulewright")
def rulewright() -> None:
    """Write a board game as a short text file; play it, check it, and measure its variants.

    GAME is a path to a .rules file, or the name of a bundled game or variant.
    """


def main() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    rulewright(prog_name="rulewright")
