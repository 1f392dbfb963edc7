"""Exports, as Chromium draws them. Small cards keep them quick."""

import csv
import json
import re
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

import pytest
from click.testing import CliRunner

import rulewright
from rulewright.cli import rulewright as command_line
from rulewright.publish.export.folders import ExportFolder, Names
from rulewright.publish.print.stamps import stamp_of
from support import game_of

KEYS = json.loads(Path(__file__).with_name("tts_keys.json").read_text())
TYPES = {"text": (str,), "bool": (bool,), "int": (int,), "float": (float, int)}
RULES = """\
game "Con" for 2 players
kind Boss:
    | name | power | text      |
    | nul  | 9     | "[b]Roar" |
board Plot: hex grid 2 by 2
kind Tile:
    | name   | food | copies |
    | forest | 2    | 3      |
    | hill   | 1    | 1      |
board Square: grid 3 by 2
kind Patch:
    | name | outline: shape |
    | ell  | "XX/X."        |
kind Good: wood, ore
state bosses: set of Boss = Boss seen by nobody
state tiles: set of Tile = Tile seen by nobody
state patches: set of Patch = Patch
state goods: bag of Good = {wood: 3, ore: 2}
state deck: bag of Card = {card: 2 if card.red == 0 else 1 for card in Card} seen by nobody
each Player has coins: count = 7
state dice: list of 1..6 max 3
each Plot has owner: Player?
each Plot has tile: Tile?
each Player has quilt: set of Square
phase main:
    ask p1:
        action throw: dice += random(1..6)
        action lay(at: Plot): at.tile = draw(tiles)
        action sew(patch in patches, cells in placements(patch.outline, Square - p1.quilt)): p1.quilt += cells
show Card by "card.html"
show Player.quilt as boards
kind Card:
    | name | red |
""" + "".join(f"    | card_{n} | {3 * n} |\n" for n in range(71))
TEMPLATE = """<style>@page { size: 10mm 14mm } p { height: 2mm; margin: 1mm; background: url("the art.svg") }</style>
<body style='background: rgb({{ red }} 0 200)'><p></p><img src="the art.svg" style="display: block; margin: auto">"""
ART = '<svg xmlns="http://www.w3.org/2000/svg" width="8mm" height="1mm"><rect width="99" height="9" fill="lime"/></svg>'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    (folder / "con.rules").write_text(RULES)
    (folder / "card.html").write_text(TEMPLATE)
    (folder / "the art.svg").write_text(ART)
    return folder


@pytest.fixture(scope="module")
def run(folder):
    """Runs a command on the game, with one browser for them all."""
    pytest.importorskip("PIL")
    pytest.importorskip("playwright")
    from rulewright.publish.export import renderer

    def run(command, *options, game=folder / "con.rules"):
        browser.cut_off.clear()
        result = CliRunner().invoke(command_line, [command, str(game), *map(str, options)])
        assert result.exit_code == 0, result.output
        return result.output

    opened = renderer.renderer(rulewright.load(folder / "con.rules"))
    try:
        browser = opened.__enter__()
    except rulewright.Error as error:
        pytest.skip(str(error))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(renderer, "renderer", lambda game: nullcontext(browser))
        yield run
    opened.__exit__(None, None, None)


@pytest.fixture(scope="module")
def saved(run, folder):
    run("export", "--format", "tts", "-o", folder / "my table", "--cell", 10)
    (path,) = (folder / "my table").glob("*.json")
    return json.loads(path.read_text(encoding="ascii"))


def picture(url):
    from PIL import Image

    with Image.open(url.removeprefix("file:///") if isinstance(url, str) else url) as image:
        return image.copy()


def everything(states):
    for state in states:
        yield state
        yield from everything(state.get("ContainedObjects", ()))


def conforms(value, form):
    if isinstance(form, str):
        return type(value) in TYPES[form] if form in TYPES else conforms(value, KEYS[form])
    if isinstance(form, list):
        return all(conforms(each, form[0]) for each in value)
    if "by number" in form:
        return all(key.isdigit() and conforms(each, form["by number"]) for key, each in value.items())
    return all(key in form and conforms(each, form[key]) for key, each in value.items())


def test_a_saved_object_has_the_keys_and_types_of_the_format(saved):
    assert conforms(saved, "save") and not conforms({"ObjectStates": [{"CardID": "100"}]}, "save")
    assert {state["Name"] for state in everything(saved["ObjectStates"])} <= set(KEYS["names"])
    guids = [state["GUID"] for state in everything(saved["ObjectStates"])]
    assert len(set(guids)) == len(guids) and all(re.fullmatch("[0-9a-f]{6}", guid) for guid in guids)


def test_each_part_is_there_in_its_number(saved):
    found = {
        each["Nickname"]: (each["Name"], dict(Counter(inner["Name"] for inner in each.get("ContainedObjects", ()))))
        for each in saved["ObjectStates"]
    }
    assert found == {
        "Nul": ("Card", {}),
        "Cards": ("Deck", {"Card": 72}),
        "Tiles": ("Bag", {"Custom_Token": 4}),
        "Wood": ("Bag", {"Custom_Tile": 3}),
        "Ore": ("Bag", {"Custom_Tile": 2}),
        "Ell": ("Custom_Token", {}),
        "Plot": ("Custom_Token", {}),
        "Square of p1": ("Custom_Token", {}),
        "Square of p2": ("Custom_Token", {}),
        "Markers of p1": ("Bag", {"BlockSquare": 4}),
        "Markers of p2": ("Bag", {"BlockSquare": 4}),
        "Dice": ("Bag", {"Die_6": 3}),
        "Coins of p1": ("Counter", {}),
        "Coins of p2": ("Counter", {}),
    }
    assert [each["Counter"] for each in saved["ObjectStates"] if "Counter" in each] == [{"value": 7}] * 2
    assert len({(each["Transform"]["posX"], each["Transform"]["posZ"]) for each in saved["ObjectStates"]}) == len(found)
    assert "(b)Roar" in json.dumps(saved) and "[b]" not in json.dumps(saved)


def test_each_card_s_id_leads_to_its_own_face(saved):
    """As the game cuts a sheet: the hundreds are its key, and the rest is a place in rows from the top."""
    deck = next(each for each in saved["ObjectStates"] if each["Name"] == "Deck")
    images = {key: picture(sheet["FaceURL"]) for key, sheet in deck["CustomDeck"].items()}
    assert deck["DeckIDs"] == [card["CardID"] for card in deck["ContainedObjects"]] and len(set(deck["DeckIDs"])) == 71
    assert [(sheet["NumWidth"], sheet["NumHeight"]) for sheet in deck["CustomDeck"].values()] == [(10, 7), (3, 2)]
    for card in deck["ContainedObjects"]:
        key, place = divmod(card["CardID"], 100)
        sheet, image = deck["CustomDeck"][str(key)], images[str(key)]
        assert card["CustomDeck"] == {str(key): sheet} and place < sheet["NumWidth"] * sheet["NumHeight"] - 1
        row, column = divmod(place, sheet["NumWidth"])
        middle = (column + 0.5) * image.width / sheet["NumWidth"], (row + 0.5) * image.height / sheet["NumHeight"]
        assert image.getpixel(middle) == pytest.approx((3 * int(card["Nickname"].split()[1]), 0, 200), abs=2)


def test_every_image_is_there_and_no_larger_than_a_texture(saved, folder):
    urls = {json.loads(url) for url in re.findall(r'URL": ("[^"]+")', json.dumps(saved))}
    assert {Path(url).name for url in urls} == {path.name for path in (folder / "my table").glob("*.*g")}
    assert all(max(picture(url).size) <= 4096 and picture(url).mode in ("RGB", "RGBA") for url in urls)


def test_a_shape_and_its_board_have_one_scale(saved):
    def units(name):
        state = next(each for each in saved["ObjectStates"] if each["Nickname"] == name)
        image = picture(state["CustomImage"]["ImageURL"])
        assert image.width == image.height and image.getpixel((0, 0))[3] == 0
        return state["Transform"]["scaleX"] / image.width

    # Both were drawn at 300 dpi.
    assert units("Ell") == pytest.approx(units("Square of p1"), rel=0.01)


def test_images_have_their_true_size_a_bleed_and_a_stamp(run, folder):
    only = ["--copies=Card=0", "--copies=card_10=4", "--copies=Good=0", "--copies=Boss=0", "--cell=10"]
    run("export", "--format", "png", "--bleed", 3, "--card", "poker", "-o", folder / "png", *only)
    (table,) = (folder / "png").glob("*.csv")
    rows = {row["file"]: row for row in csv.DictReader(table.read_text("utf-8-sig").splitlines())}
    assert list(rows["card-card-10.png"].values()) == ["card-card-10.png", "4", "back-card.png", "63", "88"]
    assert {*rows, *(row["back"] for row in rows.values())} - {""} == {each.name for each in table.parent.glob("*.png")}
    card, tile = picture(folder / "png" / "card-card-10.png"), picture(folder / "png" / "tile-forest.png")
    assert card.size == (744 + 70, 1039 + 70) and card.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert [card.getpixel((x, card.height // 2)) for x in (0, 35, card.width - 1)] == [(30, 0, 200)] * 3
    assert card.getpixel((0, 0)) == card.getpixel((card.width - 1, card.height - 1)) == (30, 0, 200)
    assert [card.getpixel((400, y)) for y in (140, 365)] == [(0, 255, 0)] * 2
    assert len(card.crop((380, 1040, 430, 1060)).getcolors()) > 2
    assert (tile.getpixel((0, 0))[3], tile.getpixel((1, tile.height // 2))[3]) == (0, 255)


def test_a_pdf_has_the_pages_of_the_prototype(run, folder):
    run("print", "-o", folder / "con.pdf", "--paper", "letter", "--cell", 10)
    run("print", "-o", folder / "con.html", "--paper", "letter", "--cell", 10)
    html, pdf = (folder / "con.html").read_text(encoding="utf-8"), (folder / "con.pdf").read_bytes()
    assert pdf.count(b"/MediaBox [0 0 612 792]") == html.count('<section class="page') + 1
    assert html.count(f'class="stamp">{stamp_of(rulewright.load(folder / "con.rules"))}<') == 72 + 1 + 4


@pytest.mark.parametrize(
    ("command", "style", "named"),
    [
        ("print -o cards.pdf", "", "Saga"),
        ("print -o cards.pdf", "height: 5mm; overflow: hidden", "Tale and Saga"),
        ("rulebook -o rules.pdf", "", "Saga"),
        ("export --format png -o cards", "", "Saga"),
        ("export --format tts -o cards", "white-space: nowrap", "Tale and Saga"),
        ("export --format png -o cards", "font-size: {{ text | fit(12) }}em", None),
    ],
)
def test_a_card_whose_text_is_cut_off_is_named(run, tmp_path, monkeypatch, command, style, named):
    monkeypatch.chdir(tmp_path)
    Path("cards.csv").write_text(f"name,text\nWord,word\nTale,{'word ' * 6}\nSaga,{'word ' * 40}\n")
    Path("card.html").write_text(f'<style>@page {{ size: 20mm 20mm }}</style><div style="{style}">{{{{ text }}}}</div>')
    Path("long.rules").write_text(
        'game "Long" for 2 players\nkind Card from "cards.csv"\nstate deck: set of Card = Card\n'
        'phase main:\n    ask p1:\n        action take(card in deck): deck -= card\nshow Card by "card.html"\n'
    )
    said = run(*command.split(), game="long.rules")
    assert re.findall(r"Text is cut off on (.*?)\.", said) == ([named] if named else [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("hearts --format tts --bleed 3", "--bleed goes with --format png"),
        ("hearts --format png --bleed nan", "from 0 to 10"),
        ("hearts --format tts --url my.site", "starts with https://"),
        ("pig --format png", "nothing to export"),
    ],
)
def test_a_wrong_call_writes_nothing(run, options, message, tmp_path):
    result = CliRunner().invoke(command_line, ["export", *options.split(), "-o", str(tmp_path / "out")])
    assert result.exit_code == 2 and message in result.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["export hearts --format png -o out", "print hearts -o out.pdf"])
def test_without_the_extra_the_error_says_how_to_install_it(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    result = CliRunner().invoke(command_line, command.split())
    assert result.exit_code == 1 and 'pip install ".[export]"' in result.stderr


def held(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if not path.name.endswith(".sha256")}


def exported(folder, title="Game", format="png", **files):
    return ExportFolder(folder, format, title).write((name, text.encode()) for name, text in files.items())


def test_an_export_replaces_only_what_an_export_wrote(tmp_path):
    (tmp_path / "notes").write_text("mine")
    exported(tmp_path, a="1", b="1", c="1")
    exported(tmp_path, format="tts", t="1")
    (tmp_path / "c").write_text("retouched")
    assert exported(tmp_path, a="2", d="2") == (["b"], ["c"])
    before = held(tmp_path)
    assert before == {"notes": "mine", "a": "2", "c": "retouched", "d": "2", "t": "1"}
    for files, message in [
        ({"notes": "3"}, "overwrite notes"),
        ({"c": "3"}, "overwrite c"),
        ({"title": "Other"}, "another"),
    ]:
        with pytest.raises(rulewright.RulesError, match=message):
            exported(tmp_path, a="3", **files)
        assert held(tmp_path) == before


def test_an_export_that_fails_halfway_changes_nothing(tmp_path):
    def files():
        yield "a", b"2"
        raise KeyboardInterrupt

    exported(tmp_path, a="1")
    with pytest.raises(KeyboardInterrupt):
        ExportFolder(tmp_path, "png", "Game").write(files())
    assert held(tmp_path) == {"a": "1"}


def test_names_are_safe_on_windows_and_differ_in_more_than_case():
    names = Names()
    titles = ["CON", "a/b\\c:d?", "..", "Fire", "FIRE", "fire 2", "fire. ", "", "*", "\U00020000" * 200, "nul.txt"]
    found = [names.new(title, title, ".png") for title in titles] + [names.new("fire", "fire-2", ".png")]
    assert len({name.casefold() for name in found}) == len(found)
    assert all(re.fullmatch(r"\w+(-\w+)+\.png", name) and len(name.encode()) < 140 for name in found)


STAMPED = """
    ## Take a card.
    option goal: 1..9 = 5
    kind Card:
        | name | cost | text    |
        | hut  | 1 +1 | "Draw." |
    phase main:
        ask p1:
            action wait: require players == 3
"""


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("1 +1", "3", True),
        ("Draw.", "Draw one.", True),
        ("a card", "two cards", True),
        ("== 3", "== 2", True),
        ("1 +1 |", "1 + 1   |", False),
        ("    phase main", '\n    # A comment.\n    show hut in "red"\n    guide p by 1\n    phase main', False),
    ],
)
def test_the_stamp_changes_with_what_players_read_or_do(old, new, changes):
    assert (stamp_of(game_of(STAMPED.replace(old, new), players=3)) != stamp_of(game_of(STAMPED))) == changes


def test_the_stamp_follows_settings_and_not_folders(tmp_path):
    sheet, stamps = "Name,Cost\nHut,1\nMill,2\n", set()
    for name, text in {"a": sheet, "b": "My cards\r\n\r\n" + sheet.replace("\n", "\r\n")}.items():
        (tmp_path / f"{name}.csv").write_text(text, newline="")
        (tmp_path / f"{name}.rules").write_text(
            f'game "S" for 2 players\nkind Card from "{name}.csv"\nphase main: end\n'
        )
        stamps.add(stamp_of(rulewright.load(tmp_path / f"{name}.rules")))
    assert len(stamps) == 1 and stamp_of(rulewright.load(tmp_path / "a.rules", options={"hut.cost": 5})) not in stamps
