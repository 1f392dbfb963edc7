"""The command line. Each command is the `command` of the module of its name, imported only when it is called."""

import contextlib
import gc
import glob
import importlib
import io
import os
import re
import sys

import click

from rulewright.diagnostics import Error, PlayError, RulesError, SettingsError, printable
from rulewright.diagnostics.shell import STOP_PARSING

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
    "print": "Make a paper prototype to cut out.",
    "export": "Write the parts for Tabletop Simulator, or as images.",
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

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        return name, command, _expanded(command, words) if command and sys.platform == "win32" else words

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except Error as error:
            click.echo(error if isinstance(error, RulesError | PlayError) else f"error: {error}", err=True)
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


def _expanded(command: click.Command, words: list[str]) -> list[str]:
    """Expands `~` and wildcards, which Windows' shells leave to the program. Click would also spoil options' values."""
    options = (each for each in command.params if isinstance(each, click.Option) and not each.is_flag)
    take_values = {name for option in options for name in option.opts}
    expanded: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        word = os.path.expanduser(word) if re.match(r"~([\\/]|$)", word) else word  # noqa: PTH111
        is_pattern = before not in take_values and not word.startswith("-") and re.search(r"[*?]", word)
        matches = glob.glob(word.replace("[", "[[]"), recursive=True) if is_pattern else []  # noqa: PTH207
        expanded += sorted(matches) or [word]
    return expanded


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="rulewright")
def rulewright() -> None:
    """Write a board game as a short text file; play it, check it, and measure its variants.

    GAME is a path to a .rules file, or the name of a bundled game or variant.
    """


def main() -> None:
    # Most of what a command makes lives until it ends, so searching it for garbage only slows the start and the exit.
    gc.freeze()
    gc.set_threshold(20_000)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Python would give a pipe or a file the locale's encoding, which on Windows lacks most letters.
            is_settled = stream.isatty() or os.environ.get("PYTHONIOENCODING", "").partition(":")[0]
            stream.reconfigure(encoding=None if is_settled else "utf-8", errors="replace")
    arguments = sys.argv[2:] if sys.argv[1:2] == [STOP_PARSING] else sys.argv[1:]
    rulewright(arguments, prog_name="rulewright")
