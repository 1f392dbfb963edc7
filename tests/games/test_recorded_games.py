"""Amyitis and Pangea against 24 games recorded from an independent implementation of their rules.

Each line of recorded_games.jsonl is one game, cut into stretches. A stretch holds the moves played and a hash of what
the other implementation showed: before each move, who was asked, the legal moves and the chance weights; after the
last, the values of the game's `facts`. The hashes come from those records, so never refresh them from this engine.
"""

import hashlib
import json
from functools import cache
from pathlib import Path

import pytest

import rulewright

LINES = Path(__file__).with_name("recorded_games.jsonl").read_text(encoding="utf-8").splitlines()
RECORDS = [json.loads(line) for line in LINES]

load = cache(rulewright.load)


def offered(match):
    moves = sorted(match.moves())
    chances = match.chances() if match.asked == "chance" else {}
    return [match.asked, moves, [str(chances[move]) for move in moves if chances]]


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: f"{record['game']}-{record['players']}p")
def test_a_recorded_game_replays(record):
    match = load(record["game"], players=record["players"]).start(chance="manual")
    for number, (moves, recorded) in enumerate(record["stretches"], 1):
        shown = []
        for move in moves.split(","):
            shown.append(offered(match))
            match.play(move)
        facts = [match.value(fact) for fact in record["facts"]]
        digest = hashlib.sha256(json.dumps([shown, facts]).encode()).hexdigest()
        assert digest[: len(recorded)] == recorded, f"stretch {number} differs: {moves}"
    assert match.over
    assert (match.places, match.scores) == (record["places"], record["scores"])
