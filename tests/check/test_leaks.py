"""Small games of many genres. In a leaking one, a comment marks the line that leaks."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("short_games")

GAMES = sorted((Path(__file__).parent / "secrets").glob("*.rules"))


def leaks(desk, text, *arguments, playouts=12):
    problems = desk.problems(text, *arguments, playouts=playouts)
    assert [each for each in problems if each["severity"] == "error"] == []
    return [each for each in problems if each["code"] == "leak"]


@pytest.mark.parametrize("path", GAMES, ids=lambda path: path.stem)
def test_just_the_leaks_are_found_each_with_two_deals_that_can_be_played(desk, path):
    text = path.read_text()
    found = leaks(desk, text)
    marked = [number for number, line in enumerate(text.splitlines(), 1) if line.endswith("# leak")]
    assert [each["line"] for each in found] == marked and bool(marked) == path.stem.startswith("leak")
    for _, *deals in (each["notes"] for each in found):
        desk.write("game.rules", "\n".join([text, *deals]))
        assert desk.report("game.rules", "--playouts", "0")["scenarios"] == {"passed": 2, "failed": 0}
        assert len({re.sub("scenario.*", "", deal) for deal in deals}) == 2


def test_what_no_rule_lets_out_is_a_leak_without_playing(desk):
    text = """
        each Player has card: 1..2 = 1 seen by self
        phase main:
            p2.card = random(1..2)
            let theirs = p2.card
            ask p1:
                action guess(n: 1..2): require n == theirs
    """
    (static,), (proved,) = leaks(desk, text, playouts=0), leaks(desk, text)
    assert static["line"] == proved["line"] == 7 and not static["notes"] and proved["notes"]


@pytest.mark.parametrize(("asked", "leaking"), [("p2", False), ("p1", True)])
def test_a_card_that_is_put_to_another_player_is_shown_on_purpose(desk, asked, leaking):
    text = f"""
        each Player has hand: set of 1..3 = 1..3 seen by self
        phase answer(giver: Player, other: Player, card: 1..3):
            ask other:
                action accept: giver.next.hand += card
                action decline
        phase main:
            ask p1:
                action offer(card in p1.hand): answer(p1, {asked}, card)
    """
    assert len(leaks(desk, text)) == leaking


def test_a_card_that_is_returned_into_a_hand_was_announced_when_it_was_drawn(desk):
    text = """
        state deck: set of 1..9 = 1..9 seen by nobody
        each Player has hand: set of 1..9 seen by self
        effect top -> 1..9:
            let card = draw(deck)
            return card
        phase main:
            for p in Player: p.hand += top()
    """
    assert [each["line"] for each in leaks(desk, text, playouts=0)] == [5]
