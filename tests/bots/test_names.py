"""How a name becomes a bot, and what a user's own bot is given."""

import pickle
import sys
import textwrap

import pytest

import rulewright
from rulewright import bots
from rulewright.bots.arena import play
from rulewright.bots.registry import parse_bot
from rulewright.diagnostics import SettingsError
from rulewright.runtime.simulator import Status, simulator
from support import game_of

BOTS = """
    import sys

    class First:
        def choose(self, turn):
            return turn.moves[0]

    class Spy:
        turns = []

        def __init__(self):
            self.asked = 0

        def choose(self, turn):
            self.asked += 1
            self.turns.append((turn.player, turn.view, list(turn.moves), self.asked))
            return turn.moves.pop(turn.random.randrange(len(turn.moves)))

    class Raises:
        def choose(self, turn):
            return turn.view["nonsense"]

    class Exits:
        def choose(self, turn):
            sys.exit(3)

    class Illegal:
        def choose(self, turn):
            turn.moves.append("resign")
            return "resign"

    class Silent:
        def choose(self, turn):
            pass

    class Needy(First):
        def __init__(self, depth):
            pass

    class Mute:
        pass
"""


@pytest.fixture(autouse=True)
def _folder_of_bots(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(textwrap.dedent(BOTS))
    (tmp_path / "LOUD.PY").write_text(textwrap.dedent(BOTS), encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "broken.py").write_text("x = 1\nimport no_such_helper\n")
    (tmp_path / "garbled.py").write_text("class Bot\n")
    (tmp_path / "folder.py").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


@pytest.fixture(scope="module")
def poker():
    return rulewright.load("kuhn_poker")


@pytest.mark.parametrize(
    "name", ["random", "greedy", "mcts", "mcts:500", "learned", "learned:9", "mine.py:First", "LOUD.PY:First"]
)
def test_a_name_reads_back_and_can_be_sent_to_a_worker(name):
    assert str(pickle.loads(pickle.dumps(parse_bot(f" {name} ")))) == name


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("mtcs", "did you mean `mcts`"),
        ("", "the bots are random, greedy, mcts"),
        ("mcts:0", "from 1 to 1,000,000"),
        ("mcts:2s", "number of iterations"),
        ("mcts:", "number of iterations"),
        ("mcts:" + "9" * 5000, "number of iterations"),
        ("greedy:3", "takes no budget"),
        ("mine.py", "write it as in `mine.py:Bot`"),
        ("absent.py:Bot", "there is no file `absent.py`"),
        ("folder.py:Bot", "there is no file `folder.py`"),
        ("no_such_package.module:Bot", "there is no module `no_such_package.module`"),
        ("a/b:Bot", "neither a .py file nor a module"),
        ("mine.py:Frist", "did you mean `First`"),
        ("mine.py:Bot", "its bots are First, Spy"),
        ("mine.py:Mute", "a method `choose(self, turn)`"),
        ("broken.py:Bot", "broken.py, line 2"),
        ("garbled.py:Bot", "garbled.py, line 1"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_name_is_explained(name, says):
    with pytest.raises(SettingsError) as raised:
        parse_bot(name)
    assert says in str(raised.value)


def test_a_bot_in_a_package_and_one_that_imports_its_neighbour(tmp_path, poker):
    (tmp_path / "club_of_bots").mkdir()
    (tmp_path / "club_of_bots" / "last_helper.py").write_text("def last(moves): return moves[-1]\n")
    (tmp_path / "club_of_bots" / "random.py").write_text(
        "from last_helper import last\nclass Bot:\n    def choose(self, turn): return last(turn.moves)\n"
    )
    assert bots.choose(poker.start(1), "club_of_bots/random.py:Bot") == "bet"
    sys.path.append(str(tmp_path))
    assert bots.choose(poker.start(1), "club_of_bots.random:Bot") == "bet"


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("Raises", r"failed choosing for p1: KeyError: 'nonsense' \(.*mine.py, line 21\)"),
        ("Exits", "failed choosing for p1: SystemExit: 3"),
        ("Illegal", "chose 'resign' for p1, but the legal moves are: check, bet$"),
        ("Silent", "chose None for p1"),
        ("Needy", "failed as it was made: TypeError"),
    ],
)
def test_a_bot_that_goes_wrong_is_named(poker, name, says):
    match = poker.start(1)
    with pytest.raises(bots.BotError, match=f"`mine.py:{name}` {says}"):
        bots.choose(match, f"mine.py:{name}")
    assert match.moves() == ["check", "bet"]
    with pytest.raises(bots.BotError, match=says):
        play(simulator(poker.graph), [parse_bot(f"mine.py:{name}")] * 2, 1)


def test_a_users_bot_gets_its_own_view_and_keeps_its_memory_for_one_game(poker):
    spy = parse_bot("mine.py:Spy")
    game, turns = simulator(poker.graph), bots.plugins.bot_class(spy.name).turns
    for seed in range(12):
        turns.clear()
        record, match, expected = play(game, [spy, spy], seed), poker.start(chance="manual"), []
        for code in record.steps:
            if (player := match.asked) != "chance":
                count = 1 + sum(turn[0] == player for turn in expected)
                expected.append((player, match.view(player), match.moves(), count))
            match.play(game.codebook.text(code))
        assert record.status == Status.FINISHED
        assert turns == expected


def test_a_turn_holds_nothing_but_what_is_documented(poker):
    class Curious:
        def choose(self, turn):
            self.names = [name for name in dir(turn) if not name.startswith("_")]
            self.view = turn.view
            return "bet"

    assert bots.choose(poker.start(1), curious := Curious()) == "bet"
    assert curious.names == ["moves", "player", "random", "view"]
    assert curious.view["Player"]["p2"]["card"] == {"hidden": True}


def test_wrong_calls_are_explained(poker):
    finished = game_of("phase main: end").start()
    for match, bot, seed, says in [
        (finished, "random", None, "the game is over"),
        (poker.start(chance="manual"), "random", None, "a chance step is pending"),
        (poker.start(), "random", "one", "a seed is a whole number"),
        (poker.start(), 3, None, "3 is not a bot"),
        (poker.start(), bots.plugins.bot_class("mine.py:First"), None, "is not a bot"),
    ]:
        with pytest.raises(SettingsError, match=says):
            bots.choose(match, bot, seed)
