"""Among very many cards, what is dead is reported, and nothing else is."""

import pytest

GAME = """
game "Cards" for 2 players
kind Card from "cards.csv"
state deck: set of Card = Card seen by nobody
each Card has used: bool
each Player has
    coins: count = 3
    hand: set of Card seen by self
{declarations}
phase main:
    for me in Player:
        repeat 3: me.hand += draw(deck)
    repeat 8:
        for me in Player:
            me.hand += draw(deck)
            ask me:
                action pass: me.coins += 1
                action play(c in me.hand):
                    pay c.cost from me.coins
                    me.hand -= c
                    c.used = true
                    {play}
"""
CARDS, DEAD = 200, 77


def least(card):
    return 999 if card == DEAD else card % 9


@pytest.fixture
def check(desk, short_games):
    def problems(play, declarations="", cell=None):
        rows = [f"card_{n},{n % 7}" + (f",{cell(n)}" if cell else "") for n in range(CARDS)]
        desk.write("cards.csv", "\n".join(["name,cost" + ",played" * bool(cell), *rows]))
        desk.write_game(GAME.format(declarations=declarations, play=play.replace("\n", "\n" + " " * 20)))
        return [each["message"] for each in desk.report("game.rules")["problems"]]

    return problems


def test_abilities_in_a_sheet(check):
    def cell(card):
        return f"me.coins += 2; if self.used and self not in deck and me.coins > {least(card)}: me.coins -= 1"

    (message,) = check("c.played(me)", "effect Card.played(me: Player)", cell)
    assert "never holds" in message


def test_abilities_that_ask_or_are_rules(check):
    blocks = "".join(
        f"Card card_{n}:\n    played:\n        ask me:\n            action keep\n"
        f"            action spend_{n}: require me.coins > {least(n) // 2}\n"
        f"    bonus:\n        if me.coins > {least(n + 1) // 2}: return 1\n        return 2\n"
        for n in range(CARDS)
    )
    declarations = f"phase Card.played(me: Player)\nrule Card.bonus(me: Player) -> int = 0\n{blocks}"
    messages = check("me.coins += c.bonus(me)\nc.played(me)", declarations)
    assert [message.split("`")[1] for message in messages] == ["me.coins > 499", f"spend_{DEAD}"]


def test_a_branch_for_each_card(check):
    chain = "\n".join(f"if c == card_{n}:\n    if me.coins > {least(n) // 2}: me.coins += 1" for n in range(CARDS))
    assert [message.split("`")[1] for message in check(chain)] == ["me.coins > 499"]


def test_a_column_that_one_card_has(check):
    messages = check("if c.played == 150: me.coins += 1\nif c.played == 999: me.coins += 1", cell=str)
    assert [message.split("`")[1] for message in messages] == ["c.played == 999"]


def test_a_search_that_has_not_seen_the_deck_says_only_that_it_was_cut_short(check, desk, monkeypatch):
    monkeypatch.setattr("rulewright.check.playouts._MAX_SEARCH_GAMES", 0)
    check("if c.played == 999: me.coins += 1", cell=str)
    assert "no problems" in (summary := desk.run("game.rules", "--playouts", "1").stdout) and "cut short" in summary


def test_every_ability_is_played_in_search_of_mistakes(check, desk, monkeypatch):
    monkeypatch.setattr("rulewright.check.playouts._MAX_SEARCH_GAMES", 2_000)
    monkeypatch.setattr("rulewright.check.playouts.DEFAULT_GAMES", 1)
    effect = "effect Card.played(me: Player)"
    (message,) = check("c.played(me)", effect, lambda card: f"me.coins += 2 // (me.coins * 0 + {card} - {DEAD}) * 0")
    assert "divides by zero" in message


def test_cards_that_work_only_beside_another(check):
    def cell(card):
        return f"if card_{(card + 3) % CARDS} in me.hand{' & deck' * (card == DEAD)}: me.coins += 1"

    (message,) = check("c.played(me)", "effect Card.played(me: Player)", cell)
    assert message.startswith("`card_80 in me.hand & deck` never holds")
