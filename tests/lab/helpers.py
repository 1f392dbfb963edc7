import json
from functools import cache
from pathlib import Path

import jsonschema
from click.testing import CliRunner

import rulewright
from rulewright import resources
from rulewright.bots.registry import parse_bot
from rulewright.cli import rulewright as cli
from rulewright.lab.batches import Batch, play_batch
from rulewright.lab.budget import Cost
from rulewright.lab.experiment import Experiment
from rulewright.lab.plan import Plan, Version
from rulewright.lab.running import RunResult
from rulewright.lab.statistics import Results

GAMES = Path(__file__).parent / "games"
PRIZES, FAULTY, OWN_BOTS = (str(GAMES / name) for name in ("prizes.rules", "faulty.rules", "own_bots.py"))
AT_RANDOM = "Nothing below is sure of skilled play: `random` does not try to win."
SCHEMAS = {
    "simulate": ["simulation"],
    "compare": ["comparison"],
    "balance": ["simulation", "balance"],
    "tune": ["tuning"],
}


def call(*arguments, status=0):
    """Runs a command in this process, which forks only if the test asks for --jobs."""
    words = [str(each) for each in arguments]
    words += [] if {"--jobs", "--cluster"} & set(words) else ["--jobs", "1"]
    result = CliRunner().invoke(cli, words, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def report(command, *arguments, status=0):
    """The command's JSON, which must fit its schema."""
    data = json.loads(call(command, *arguments, "--json", status=status).stdout)
    for name in SCHEMAS[command]:
        validator(name).validate(data)
    return data


@cache
def validator(name):
    schema = json.loads((resources.SCHEMAS / f"{name}.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def timeless(data):
    return {key: value for key, value in data.items() if key != "seconds"}


@cache
def version_of(game, players=None, engine="native", **options):
    return Version.of(Path(game).stem, rulewright.load(game, players, options), engine)


def plan_of(version, games, seed=1, bots="random", sample=None, limit=100):
    lineup = tuple(map(parse_bot, bots.split(",")))
    return Plan(
        version, lineup * (version.game.players // len(lineup)), seed, games, games if sample is None else sample, limit
    )


def results_of(version, games, **others):
    plan = plan_of(version, games, **others)
    return Results(plan, play_batch([plan], Batch(0, range(1, games + 1))).tally)


def experiment_of(version, bot, seed, games):
    def execute(plans, task):
        tallies = [play_batch([plan], Batch(0, range(1, plan.games + 1))).tally for plan in plans]
        return RunResult(plans, tallies, 0, 0, None)

    return Experiment([version], [_cost(version)], [(parse_bot(bot),)], seed, execute, games)


@cache
def _cost(version):
    return Cost(version.simulator)
