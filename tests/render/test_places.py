"""Where a secret picks the decision, nothing that its player is told may say which one it is."""

import json

import pytest
from click.testing import CliRunner

import rulewright
from rulewright import render
from rulewright.cli import rulewright as cli
from rulewright.graph.places import places_of
from rulewright.render.view.explanations import cost, why_not_start
from rulewright.render.view.player_view import failure_in_brief
from rulewright.session import files
from support import played

# The two versions offer the same moves, and differ in all else.
TRAP = """\
game "Trap" for 2 players
kind Trap: bomb, dud
state trap: Trap? seen by nobody
state shown: bool
each Player has coins: count = 3
phase Trap.sprung(me: Player)
Trap bomb:
    sprung: ticking(me)
Trap dud:
    sprung: silent(me)
## It ticks.
phase ticking(me: Player):
    ask me:
        ## Lift the lid, and lose.
        action open(force: 1..3):
            require force < 3 else "it would go off"
            pay force from me.coins
        ## Walk away.
        action leave
        action defuse: require me.coins > 9 else "you have no pliers"
## It is silent.
phase silent(me: Player):
    ask me:
        ## Walk away.
        action leave
        ## Lift the lid, and win.
        secret action open(way: 1..2)
phase pause(me: Player):
    ask me:
        action wait
phase main:
    trap = random(Trap)
    trap.sprung(p1)
"""
SECRET_WAYS = {
    "ability": "trap.sprung(p1)",
    "if": "if trap == bomb: ticking(p1); else: silent(p1)",
    "local": "let n = 1; if trap == bomb: n = 2; if n == 2: ticking(p1); else: silent(p1)",
    "extra decision": "if trap == bomb: ticking(p1); silent(p1)",
    "loop": "for n in 2..trap.index: silent(p1); ticking(p1)",
    "count": "let n = 0; while n < trap.index: n += 1; if n == 1: ticking(p1); else: silent(p1)",
    "search": "for each in Trap:;     if each == trap: each.sprung(p1)",
    "early return": "if trap == dud:;     silent(p1);     return; ticking(p1)",
    "later": "if trap == bomb:;     pause(p2);     ticking(p1); else:;     pause(p2);     silent(p1)",
    "otherwise": "ask p2:;     action wait: require false;     otherwise: trap.sprung(p1)",
    "told to another": 'say "{trap}" to p2; trap.sprung(p1)',
}


def rules(main, text=TRAP):
    return text.replace("    trap.sprung(p1)\n", "".join(f"    {line}\n" for line in main.split("; ")))


@pytest.fixture
def worlds(tmp_path):
    def start(text):
        (path := tmp_path / "trap.rules").write_text(text)
        game = rulewright.load(path)
        matches = [game.start(seed) for seed in range(8)]
        pair = [next(each for each in matches if each.value("trap") == trap) for trap in ("bomb", "dud")]
        for match in pair:
            while match.asked == "p2":
                match.play(match.moves()[0])
        return pair

    return start


def told(match):
    view = render.PlayerView(match.game, match.position, "p1")
    tried = ["open", "open 3", "open x", "open 1 1", "defuse", "leave", "nonsense"]
    reasons = [(view.why_not(move), why_not_start(view, move)) for move in tried]
    return render.scene(match, "p1"), reasons, cost(view, "open 2"), match.moves()


@pytest.mark.parametrize("main", SECRET_WAYS.values(), ids=SECRET_WAYS)
def test_two_games_that_differ_only_in_the_secret_look_the_same(worlds, main):
    bomb, dud = worlds(rules(main))
    assert bomb.position.stack[-1].routine is not dud.position.stack[-1].routine
    assert told(bomb) == told(dud)
    assert {each.action: each.doc for each in told(bomb)[0].offers} == {"open": "", "leave": "Walk away."}


@pytest.mark.parametrize(
    "main",
    [
        "let old = trap; trap = dud; shown = true; old.sprung(p1)",
        "if trap == bomb:;     trap = dud;     shown = true;     ticking(p1); else:;     shown = true;     silent(p1)",
    ],
)
def test_a_field_that_is_changed_and_then_shown_does_not_tell_what_it_held(tmp_path, main):
    text = rules(main, TRAP.replace("seen by nobody", "seen by p1 if shown else nobody"))
    (path := tmp_path / "trap.rules").write_text(text)
    game = rulewright.load(path)
    bomb, dud = (played(game, trap) for trap in ("bomb", "dud"))
    assert bomb.position.stack[-1].routine is not dud.position.stack[-1].routine
    assert told(bomb) == told(dud)


def test_a_secret_move_picks_the_place_as_a_field_does(worlds):
    main = "pause(p1); ask p2:;     secret action arm: ticking(p1);     secret action bluff: silent(p1)"
    pair = worlds(rules(main))
    for match, move in zip(pair, ["arm", "bluff"], strict=True):
        match.play("wait")
        match.play(move)
    assert told(pair[0]) == told(pair[1])


@pytest.mark.parametrize(
    ("viewers", "main"),
    [
        ("p1", "trap.sprung(p1)"),
        ("(Player if shown else {})", "shown = true; trap.sprung(p1)"),
        ("nobody", 'say "it is a {trap}"; trap.sprung(p1)'),
        ("nobody", 'say "it is a {trap}" to p1; trap.sprung(p1)'),
        ("nobody", "if trap == bomb:;     pause(p2);     ticking(p1); else: silent(p1)"),
    ],
)
def test_a_player_who_knows_is_told_the_place(worlds, viewers, main):
    pair = worlds(rules(main, TRAP.replace("seen by nobody", f"seen by {viewers}")))
    assert [told(each)[0].phases[0].doc for each in pair] == ["It ticks.", "It is silent."]
    assert told(pair[0])[1][1][0] == "it would go off"


@pytest.mark.parametrize(
    "main",
    ["for me in Player: me.role.sprung(me)", "for me in Player:;     if me.role == bomb: ticking(me);     silent(me)"],
)
def test_a_players_own_secret_may_pick_their_phase(worlds, main):
    text = TRAP.replace("state shown: bool", "each Player has role: Trap = bomb seen by self")
    assert told(worlds(rules(main, text))[0])[0].phases[0].name == "ticking"


def test_no_bundled_game_hides_a_place():
    assert [name for name in files.bundled() if places_of(rulewright.load(name).graph).are_secret] == []


def test_versions_of_an_ability_go_by_its_name_and_an_error_has_no_line(worlds):
    version = "\n        ask me:\n            action open: me.coins -= 9"
    pair = worlds(TRAP.replace(" ticking(me)\n", version + "\n").replace(" silent(me)\n", version + "\n"))
    for match in pair:
        assert [phase.name for phase in render.scene(match, "p1").phases] == ["sprung"]
        with pytest.raises(rulewright.PlayError) as failure:
            match.play("open")
        assert failure_in_brief(match.game, failure.value) == "the rules fail"


def test_the_zone_of_a_choice_does_not_name_a_secret_player(worlds):
    main = "let owner = p1 if trap == bomb else p2; ask p1:;     action take(each in owner.kit)"
    pair = worlds(rules(main, TRAP.replace("state shown: bool", "each Player has kit: set of Trap = Trap")))
    assert render.scene(pair[0], "p1") == render.scene(pair[1], "p1")


def test_the_terminal_and_a_replay_look_the_same(worlds, tmp_path):
    def shown(match):
        match.save(save := tmp_path / "save.json")
        lines = [":show", ":moves", ":help", ":why open", ":why open 3", ":why defuse", ":hint", ":log", "open 3"]
        played = CliRunner().invoke(
            cli, ["play", "--resume", str(save), "--seed", "1", "--bots", "human,random"], "\n".join(lines)
        )
        return played.stdout, CliRunner().invoke(cli, ["replay", str(save), "--view", "p1"]).stdout

    bomb, dud = map(shown, worlds(TRAP))
    assert bomb == dud and "open 2" in bomb[0] and "p1 is to move" in bomb[1]


def test_both_adapters_observe_the_same(worlds):
    pytest.importorskip("pettingzoo"), pytest.importorskip("pyspiel")
    from rulewright.adapters import openspiel_game, pettingzoo_env

    def observed(match):
        env, state = pettingzoo_env(match.game), openspiel_game(match.game).new_initial_state()
        env.reset(match.seed)
        state.apply_action(state.string_to_action(match.steps[0]))
        arrays = {name: each.tolist() for name, each in env.observe("p1").items()}
        strings = state.observation_string(0), state.information_state_string(0)
        return arrays, strings, state.observation_tensor(0), state.legal_actions()

    bomb, dud = map(observed, worlds(TRAP))
    assert bomb == dud and json.loads(bomb[1][0])["asked"] == "p1"
