import textwrap

import pytest

GAME = """
option purse: 1..9 = 3
rule most = 3
kind Good: wood, clay
each Player has
    coins: count = purse
    goods: bag of Good
state rolled: 0..6
always p1.coins < 50
rank p by p.coins
phase main:
    rolled = random(1..6)
    for me in Player: turn(me)
phase turn(me: Player):
    ask me:
        action buy(good: Good):
            pay 2 from me.coins else "too poor"
            me.goods += good
        action pass
"""


def scenario(steps):
    return 'scenario "S":\n' + textwrap.indent(steps.replace("; ", "\n"), "    ") + "\n"


def errors(desk, steps):
    problems = desk.problems(GAME + scenario(steps), playouts=0)
    return [(each["code"], each["message"]) for each in problems if each["severity"] == "error"]


@pytest.mark.parametrize(
    "steps",
    [
        "expect players == 2 and p1.coins == 3",
        "with players = most, purse = 2 * 4; expect players == 3 and p3.coins == 8",
        'chance "4"; expect rolled == 4 and asked == p1',
        'play "buy  wood"; expect rolled > 0 and p1.goods == {wood}',
        "given: rolled = 0; expect rolled > 0",
        'given: p2.coins = 1; start turn(p2); refuse "buy clay" because "poor"; play "pass"; expect rolled == 0',
        'play "pass"; given: p2.coins = 0; refuse "buy wood"; given: p2.coins = 2; play "buy wood"; expect over',
        'given: p1.coins = 99; play "pass", "pass"; expect winners == {p1} and place(p2) == 2 and score(p1) == 99',
        "given: p1.coins = random(7..8); expect p1.coins > 6",
        'refuse "buy p3"; refuse "buy 7"; refuse "buy wood+clay"',
    ],
)
def test_scenarios_that_pass(desk, steps):
    assert errors(desk, steps) == []


@pytest.mark.parametrize(
    ("steps", "code", "words"),
    [
        ('play "pass"', "bad-scenario", "expects and refuses nothing"),
        ("with players = 4; expect true", "bad-scenario", "for 2 to 3 players, not 4"),
        ("with players = rolled; expect true", "not-constant", "rolled"),
        ("with players = 2, players = 3; expect true", "duplicate", "set twice"),
        ("with purse = 10; expect true", "outside-type", "10"),
        ("with pruse = 1; expect true", "unknown-name", "pruse"),
        ('play "pass"; start main; expect true', "misplaced", "already started"),
        ("start main; start main; expect true", "misplaced", "already started"),
        ("given: turn(p1); expect true", "misplaced", "needs a decision"),
        ('refuse "by wood"', "unknown-name", "no action `by`"),
        ('refuse "buy wood+gold"', "unknown-name", "no member `gold`"),
        ('refuse "buy p4"', "unknown-name", "no member `p4`"),
        ('refuse " "', "bad-scenario", "empty"),
        ('refuse "pass"', "scenario-failed", "p1 may play it"),
        ('given: p1.coins = 0; refuse "buy wood" because "rich"', "scenario-failed", "the reason is: too poor"),
        ('given: p1.coins = 0; play "buy wood"; expect true', "scenario-failed", "p1 cannot play `buy wood`: too poor"),
        ('play "pass", "pass", "pass"; expect true', "scenario-failed", "the game is over"),
        ('chance "7"; expect true', "scenario-failed", "`7` cannot come up"),
        ('chance "1", "1"; expect true', "scenario-failed", "p1 is to decide"),
        ('play "4"; expect true', "unknown-name", "no action `4`"),
        ("expect 1 // (p1.coins - 3) == 0", "division-by-zero", 'scenario "S"'),
    ],
)
def test_scenarios_that_fail(desk, steps, code, words):
    ((found, message),) = errors(desk, steps)
    assert found == code and words in message
    assert desk.report("game.rules", "--playouts", "0")["scenarios"] == {"passed": 0, "failed": 1}


@pytest.mark.parametrize(
    ("condition", "explanation"),
    [
        ("p1.coins == p2.coins + 1", "`p1.coins == p2.coins + 1`, but `p1.coins` is 3 and `p2.coins + 1` is 4"),
        ("true and p1.coins > 5 and 1 // 0 == 1", "`p1.coins > 5`, but `p1.coins` is 3"),
        ("none == asked", "`none == asked`, but `asked` is p1"),
        ("wood in p1.goods", "`wood in p1.goods`, but `p1.goods` is {}"),
        ("over or asked is none", "`over or asked is none`, but `over` is false and `asked` is p1"),
        ("not asked", "`not asked`, but `asked` is p1"),
        ("all(p.index < 2 for p in Player)", "but `p.index < 2` is false for p = p2"),
        ("not any(g == clay for g in Good)", "but `g == clay` is true for g = clay"),
        ("set(1..9) == set(2..9)", "and only the left has 1"),
        ("false", "`false`, but that does not hold"),
    ],
)
def test_a_failed_expect_shows_its_values(desk, condition, explanation):
    ((_, message),) = errors(desk, f"expect {condition}")
    assert message.endswith(explanation)


def test_names_are_checked_after_a_step_that_fails(desk):
    found = errors(desk, 'expect over; expect p1.coin == 1; given: rolld = 1; refuse "sell"')
    assert [code for code, _ in found] == ["scenario-failed", *["unknown-name"] * 3]


def test_the_same_wrong_setting_is_shown_in_each_scenario(desk):
    problems = desk.problems(GAME + scenario("with purse = 0; expect true") * 2, playouts=0)
    assert len({each["line"] for each in problems if each["code"] == "outside-type"}) == 2


def test_a_variant_may_refuse_what_only_its_base_has(desk):
    desk.write_game(GAME)
    changes = 'variant "V" of "game"\nremove action turn.pass\nreplace kind Good: wood\n'
    desk.write("v.rules", changes + scenario('refuse "pass"; refuse "buy clay"'))
    assert desk.report("v.rules", "--playouts", "0")["scenarios"] == {"passed": 1, "failed": 0}


def test_a_game_with_a_mistake_runs_no_scenario_but_checks_their_names(desk):
    desk.write_game(GAME + "rule wrong = nothing_at_all\n" + scenario("expect over") + scenario("expect p1.coin == 1"))
    report = desk.report("game.rules")
    assert [each["code"] for each in report["problems"]] == ["unknown-name"] * 2
    assert report["scenarios"] == {"passed": 0, "failed": 1}


def test_coverage_lists_the_lines_that_no_scenario_reaches(desk):
    desk.write_game("""
        state n: int = start_at
        rule start_at = 1
        rule double = 2 * n
        rule never = n - 1
        measure m = n
        phase main:
            repeat:
                for k in 1..2 if k > n + 5:
                    break
                ask p1:
                    action up:
                        require n < 5
                        n = double
                        if n > 9:
                            n = never
                        elif n > 1:
                            break
                        else:
                            return
                    action down
            say "done"
        scenario "S":
            play "up"
            expect over
    """)
    (file,) = desk.report("game.rules", "--coverage")["coverage"]
    lines = (desk.folder / "game.rules").read_text().splitlines()
    missed = [lines[number - 1].strip() for number in file["unreached"]]
    assert missed == ["rule never = n - 1", "break", "n = never", "return", "action down"]
    assert file["lines"] == 16
