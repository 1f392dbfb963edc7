"""The executors agree on random sowing games, which take the tabulated loops, list vectors and vector sums."""

from random import Random

import pytest

import rulewright
from native.lockstep import Pair
from rulewright.runtime.simulator import Status, simulator
from support import game_of

GAME = """
board Pit: grid {width} by 2
each Pit has seeds: {type} = {seeds}
state seen: list of {item} max 400
state tally: int
rank p by sum(h.seeds for h in Pit if h.row == p.index and h.column == 1)
phase main:
    let me = p1
    repeat 12:
        ask me:
            action sow(origin: Pit):
                require {legal}
                let at = origin
                let hand = min(origin.seeds, 40)
                {loop}:
                    at = {step}
                    if {drops}:
                        at.seeds += {gain}
                        {count_down}
                    {extra}
                tally = at.index * 100 + hand + count(h for h in Pit if h.seeds in 2..at.column)
                let position = {position}
                if position == seen[max(count(seen) - count(position), 0) + 1..count(seen)]: tally = -tally
                seen += position
                if at.row == 1: me = me.next
            action refill(h in {{a1, b2}}): h.seeds = {seeds}
            action wait:
                if seen[2..{width} * 2 + 1] == [h.seeds for h in Pit]: tally += 1
"""
LOOPS = {
    "repeat hand": "",
    "for i in 2..hand": "",
    "while hand > 0": "hand -= 1",
    "while 0 < hand": "hand -= 2",
    "while origin.seeds > 0": "origin.seeds -= 1",
}
ROUND = "(at.east or at.north) if at.row == 1 else (at.west or at.south)"


def sowing_game(seed):
    pick, loop = Random(seed).choice, list(LOOPS)[seed % len(LOOPS)]
    return GAME.format(
        width=pick([3, 4, 7, 8]),
        type=pick(["count", "count", "int", "0..35", "-5..300"]),
        seeds=pick([2, 4, 13, 29]),
        item=pick(["int", "count", "0..33", "0..1000"]),
        legal=pick(["origin.seeds >= origin.column", "origin.seeds % 5 < sum(h.seeds for h in Pit if h.row == 1)"]),
        loop=loop,
        step=pick([ROUND, ROUND, "at.next", "at.next if me == p1 else at.previous", "at.east"]),
        drops=pick(["at != origin", "at != origin and at.column != me.index"]),
        gain=pick([1, 1, 2, 50]),
        count_down=LOOPS[loop],
        extra=pick(["", "", "if at == b1: a2.seeds += 1"]),
        position=pick(["[h.seeds for h in Pit]", "[me.index] + [h.seeds for h in Pit if h != b1]"]),
    )


@pytest.mark.parametrize("seed", range(11))
def test_a_random_sowing_game(seed):
    pair = Pair(game_of(sowing_game(seed)).graph)
    for game in range(3):
        pair.play(game, retries=10)
        pair.replay(game)


def test_lists_that_are_alike_only_in_their_low_bytes_differ():
    text = """
        kind Pit: every (number: 1..8)
        each Pit has seeds: count = 1
        state seen: list of 0..9 max 8 = [1, 1, 1, 1, 1, 1, 1, 1]
        state same: bool
        phase main:
            repeat 8:
                ask p1:
                    action set(n in {1, 257}):
                        Pit[8].seeds = n
                        same = seen == [p.seeds for p in Pit]
    """
    assert len(Pair(game_of(text).graph).play(seed=0)) == 8


def test_a_sum_that_overflows_for_one_candidate_is_not_missed():
    text = """
        kind Pit: every (number: 1..8)
        each Pit has seeds: count = 2000000000 if self.number < 3 else 0
        phase main:
            ask p1:
                action take(p: Pit): require p.seeds % 3 < 1 + p.number or sum(q.seeds for q in Pit) > 0
    """
    game = game_of(text)
    with pytest.raises(rulewright.PlayError):
        game.start(0).moves()
    assert (simulator(game.graph).games(range(20)).status == Status.ERROR).all()
