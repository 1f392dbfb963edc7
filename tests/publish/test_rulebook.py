import re
from html.parser import HTMLParser
from textwrap import dedent

import pytest
from click.testing import CliRunner
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import rulewright
from rulewright.cli import rulewright as command_line
from rulewright.publish.rulebook.book import rulebook, rulebook_of_changes
from rulewright.publish.rulebook.html import to_html
from rulewright.publish.rulebook.markdown import to_markdown
from rulewright.render.text.document import (
    Article,
    BulletList,
    Document,
    Line,
    Paragraph,
    Section,
    TextTable,
    links,
    texts,
)
from rulewright.render.text.english import ALIAS, CODE, code, one_line, plain, runs
from support import BUNDLED, EXAMPLES, game_of

FARM = """
    game "Farm" for 2..3 players
    option rounds: 1..9 = 3
    kind Crop:
        | name  | price | copies |
        | wheat | 1     | 2      |
        | vine  | 2     |        |
    board Plot: grid 2 by 1
    each Plot has crop: Crop?
    each Player has coins: count = self.index seen by self
    rule cost(c: Crop) = c.price + tax
    rule tax = 1
    rule hunch(p: Player) = p.coins
    guide p by hunch(p)
    rank p by p.coins
    phase main:
        prepare()
        repeat rounds:
            for me in Player: turn(me)
        reckon()
    phase prepare: a1.crop = vine
    phase reckon: p1.coins += 1
    phase turn(me: Player):
        ask me:
            ## Sow a crop.
            action sow(c: Crop, at: Plot):
                require not at.crop else "{at} is taken"
                pay cost(c) from me.coins
                at.crop = c
            action rest
"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.ids, self.links, self.texts = [], [], [], []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.ids += [value for name, value in attributes if name == "id"]
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.texts += [data.strip()] if data.strip() and self.tags[-1] != "style" else []


def rendered(markdown):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))


def written(text):
    return "".join(f"`{run}`" if key in (CODE, ALIAS) else run for run, key in runs(text))


def said(entry):
    return [written(text) for text in texts(*entry.blocks)]


def test_abilities_read_as_fields_and_rules_do():
    rules = """
        kind Card: hut, boat
        rule Card.is_ship = self == boat
        rule Card.beats(other: Card) = self > other
        rule Player.enemy = self.next
        phase main:
            ask p1:
                action play(card: Card):
                    require not card.is_ship
                    require card.beats(hut)
                    say "{p1.enemy} would sink it"
    """
    book = rulebook(game_of(rules))
    told = " ".join(text for section in book.sections for entry in section.parts for text in said(entry))
    assert (
        "`not card.is_ship` (see is ship)" in told
        and "`card.beats(hut)`" in told
        and "enemy\u203a would sink it" in told
    )


def test_a_phase_that_calls_the_one_it_replaces_is_listed_once_at_a_glance():
    book = rulebook(game_of(FARM, "replace phase turn(me: Player):\n    me.coins += 1\n    turn(me)"))
    (glance,) = (entry for section in book.sections for entry in section.parts if entry.title == "At a glance")
    assert " ".join(said(glance)).count("Turn") == 1


def test_a_rulebook_goes_from_components_to_scoring_and_leaves_out_what_only_bots_use():
    document = rulebook(game_of(FARM))
    assert {section.title: [entry.title for entry in section.parts] for section in document.sections} == {
        "Components": ["Crops", "Plots"],
        "Options": ["Rounds"],
        "Set-up": ["What to keep track of", "Prepare"],
        "The course of play": ["At a glance", "From start to finish", "Turn", "Sow", "Rest"],
        "The end of the game": ["Reckon", "Who wins"],
        "Terms": ["Cost", "Tax"],
    }
    markdown = to_markdown(document)
    assert "| wheat | 1     | 2      |" in markdown and "a1  b1" in markdown
    assert re.search(r"\| each player.s coins \| 1 for player 1; 2 for player 2 \| that player \|", markdown)
    assert said(document.entries["action:turn.sow"]) == [
        "Sow a crop.",
        "Choose a crop and a plot.",
        "Only if the plot has no crop.",
        "Cost: the crop\u2019s cost, from your coins.",
        "Set the plot\u2019s crop to the crop.",
    ]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("not (me.coins < 2 or at.crop)", "your coins are at least 2 and the plot has no crop"),
        ("at.crop is none", "the plot has no crop"),
        ("c not in {vine, wheat_1}", "the crop is not vine or wheat 1"),
        ("me.coins - 1 > c.price", "your coins \u2212 1 is more than the crop's price"),
        ("me.next != p1", "the player after you is not player 1"),
        ("at.crop and (c == vine or players == 3)", "`at.crop and (c == vine or players == 3)`"),
        ("not any(p.coins > 3 for p in Player)", "`not any(p.coins > 3 for p in Player)`"),
        ("me.coins == 2 * (rounds + 1)", "`me.coins == 2 * (rounds + 1)` (see the option 'rounds' (3))"),
        ("c < vine", "`c < vine`"),
        ("(c < vine  # the cheap ones\n    or at.row > 1)", "`c < vine or at.row > 1`"),
    ],
)
def test_conditions_in_words(source, words):
    entry = rulebook(game_of(FARM.replace("not at.crop else", f"{source} else"))).entries["action:turn.sow"]
    assert re.sub("[\u2019\u201c\u201d]", "'", said(entry)[2]) == f"Only if {words}."


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("sure = false", "`sure = false`"),
        ("maybe = false", "Set the maybe to no."),
        ("maybe = none", "Clear the maybe."),
        ("me.coins -= 1", "Take 1 from your coins."),
        ("win {me} if sure else {}", "The game ends, won by `{me} if sure else {}`."),
        ("win me.next", "The game ends, won by the player after you."),
    ],
)
def test_steps_in_words(source, words):
    game = game_of(FARM.replace("at.crop = c", source) + "    state sure: bool\n    state maybe: bool?\n")
    assert said(rulebook(game).entries["action:turn.sow"])[-1] == words


@pytest.mark.parametrize(
    ("rule", "source", "words"),
    [
        ("vacant = {q for q in Plot if not q.crop}", "at in vacant", "the plot is among the vacant plots"),
        ("owned(p: Player) = {q.crop for q in Plot}", "owned(me)", "you have some owned crops"),
        ("pouch(p: Player) = {q.crop for q in Plot}", "pouch(me)", "there is something in your pouch"),
        ("ripe(c: Crop) = c == vine", "not ripe(c)", "the crop is not ripe"),
        ("has_water(q: Plot) = q.row == 1", "not has_water(at)", "the plot does not have water"),
        ("can_sow(p: Player) = p.coins > 0", "not can_sow(me)", "you cannot sow"),
        ("earned(p: Player) = p.coins - 1", "earned(me) > 1", "`earned(me) > 1` (see earned)"),
        ("grain_at(q: Plot) = q.crop", "grain_at(at)", "`grain_at(at)` (see grain at)"),
        ("next_to(q: Plot, r: Plot) = r in q.neighbours", "next_to(at, a1)", "`next_to(at, a1)` (see next to)"),
        ("get_worth(p: Player) = p.coins", "get_worth(me) > 1", "`get_worth(me) > 1` (see get worth)"),
    ],
)
def test_a_rule_whose_name_is_no_noun(rule, source, words):
    game = game_of(FARM.replace("not at.crop else", f"{source} else") + f"    rule {rule}\n")
    assert (
        re.sub("[\u2019\u201c\u201d]", "'", said(rulebook(game).entries["action:turn.sow"])[2]) == f"Only if {words}."
    )


def test_fields_have_the_same_names_in_the_table_as_in_the_steps():
    fields = "    state leading: Player = p1\n    each Crop has at: Plot?\n    each Plot has carries: Crop?\n"
    text = to_markdown(
        rulebook(game_of(FARM.replace("at.crop = c", "c.at = at\n" + " " * 16 + "leading = me") + fields))
    )
    for phrase in (
        "| leading player ",
        "Set the leading player to",
        "| each crop\u2019s `at` ",
        "`c.at = at`",
        "Choose a crop (`c`) and a plot (`at`).",
    ):
        assert phrase in text


def test_a_step_that_would_go_round_in_circles_is_shown_as_it_is_written():
    game = game_of("""
        each Player has lines[1..5]: bag of Player
        phase main:
            for r in 1..5 if count(p1.lines[r]) == r: p1.lines[r] = {}
            for q in Player: q.lines[1] += q
    """)
    assert said(rulebook(game).entries["phase:main"]) == [
        "For each number `r` from 1 to 5, if `count(p1.lines[r]) == r`: `p1.lines[r] = {}`",
        "For each player (`q`): `q.lines[1] += q`",
    ]


def test_what_is_shown_nowhere_is_left_out_but_a_step_that_play_depends_on_stays():
    more = "    state tally: count\n    state toll: count\n    kind Helper: aide\n    rule levy = toll + 1\n"
    steps = "tally += 1; toll += 1; me.coins += levy".replace("; ", "\n" + " " * 16)
    hidden = "    show tally, toll, levy, Helper, Crop.price nowhere\n"
    book = rulebook(game_of(FARM.replace("at.crop = c", steps) + more + hidden))
    text = to_markdown(book)
    assert not re.search(r"tally|aide|\| Price|\| toll", text) and "term:levy" not in book.entries
    assert said(book.entries["action:turn.sow"])[-2:] == ["Add 1 to the toll.", "Add the levy to your coins."]


def test_what_has_no_words_is_listed_with_its_place(tmp_path):
    (path := tmp_path / "farm.rules").write_text(dedent(FARM).replace("\nrule tax", "\n## The tax.\nrule tax"))
    lines = CliRunner().invoke(command_line, ["rulebook", str(path), "--undocumented"]).stdout.splitlines()
    assert lines[1] == f"{path}:3:8: option rounds"
    assert [line.rpartition(": ")[2] for line in lines] == [
        *("the game", "option rounds", "kind Crop", "kind Plot", "field Plot.crop", "field Player.coins", "rule cost"),
        *("rank", "phase main", "phase prepare", "phase reckon", "phase turn", "action turn.rest"),
    ]


def test_a_player_aid_has_each_action_in_the_authors_words_and_who_wins():
    text = CliRunner().invoke(command_line, ["rulebook", "amyitis", "--aid"]).stdout
    assert "- **Pass**: Sit out the rest" in text and "Most prestige wins" in text and "| Court level" in text
    assert "`" not in text and "<details>" not in text


@pytest.mark.parametrize(
    ("variant", "marks", "phrase"),
    [
        ("set rounds = 5", {"option:rounds": "Changed"}, "> It is 3."),
        ("## Dearer.\nset vine.price = 4", {"kind:Crop": "Changed"}, "**4 (was 2)**"),
        ("set wheat_2.price = 4", {"kind:Crop": "Changed"}, "| **wheat 2** | **4 (was 1)** |"),
        ("extend Crop: rye", {"kind:Crop": "Changed"}, "**rye (new)**"),
        ("replace board Plot: grid 3 by 1", {"kind:Plot": "Changed"}, "a1  b1  c1"),
        ("replace rule tax = tax + 2", {"term:tax": "Changed"}, "It is the earlier tax + 2."),
        ("replace rank p by -p.coins", {"winning": "Changed"}, "> - The highest wins: the player\u2019s coins."),
        ("before turn.sow: require c != vine", {"action:turn.sow": "Changed"}, "is not vine. **(changed)**"),
        ("## A tip.\nafter turn: me.coins += 1", {"phase:turn": "Changed"}, "A tip. **(changed)**"),
        ("action beg beside turn.sow", {"phase:turn": "Changed", "action:turn.beg": "New"}, "Turn: Beg (new)"),
        ("## No rest.\nremove action turn.rest", {"phase:turn": "Changed", "action:turn.rest": "Removed"}, "No rest."),
        ("replace guide p by 1", {}, "Nothing that a player needs to know differs from Farm."),
    ],
)
def test_each_kind_of_change_is_marked_and_can_be_printed_alone(variant, marks, phrase):
    game = game_of(FARM, variant)
    assert {key: entry.mark for key, entry in rulebook(game).entries.items() if entry.mark} == marks
    alone = rulebook_of_changes(game)
    assert alone.entries.keys() == marks.keys() and phrase in to_markdown(alone)


def test_an_action_points_to_a_changed_rule_that_it_relies_on_indirectly():
    game = game_of(FARM, "replace rule tax = 0")
    entries = rulebook(game).entries
    assert "This bears on Sow (in Turn)." in said(rulebook_of_changes(game).entries["term:tax"])
    assert [key for key, entry in entries.items() if entry.affected_by] == ["action:turn.sow", "term:cost"]


@pytest.mark.parametrize("name", [*BUNDLED, EXAMPLES / "tour_variant.rules"], ids=str)
def test_every_action_is_told_and_every_link_leads_somewhere(name):
    game = rulewright.load(name)
    document = rulebook(game)
    asks = [(each.name, node) for each in game.graph.routines for node in each.nodes if hasattr(node, "actions")]
    assert {f"action:{phase}.{action.name}" for phase, ask in asks for action in ask.actions} <= document.entries.keys()
    assert {key for entry in document.entries.values() for key in links(*entry.blocks)} <= document.entries.keys()
    page = Page(to_html(document))
    assert len(page.ids) == len(set(page.ids)) and {f"#{each}" for each in page.ids} >= set(page.links)
    assert not re.search("[\x00-\x08]|==", re.sub("`.*`", "", to_markdown(document)))


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from([*"\\`*_[]()<>#|&~!-+=.:1a \x01", "<b>", "&lt;", "1. ", "---"]), max_size=8).map("".join)
)
@example("<script>alert(1)</script> [a](b) ![c](d)")
def test_what_an_author_wrote_stays_text(wrote):
    text = one_line(wrote) or "x"
    blocks = [Paragraph(text), BulletList("", [Line(text), Line(code(text))]), TextTable.of_texts(["x"], [[text]])]
    document = Document(text, [], [Section("x", [Article("key", "x", blocks)])])
    markdown = rendered(to_markdown(document))
    assert markdown.texts == [text, "x", "x", text, text, text, "x", text] and not markdown.links
    assert Page(to_html(document)).texts == [text, "x", text, "x", "x", text, text, text, "x", text]


def test_markdown_links_tell_headings_of_one_name_apart():
    markdown = to_markdown(rulebook(game_of(FARM.replace("action rest", "action turn"))))
    assert "[Turn](#turn)" in markdown and "[Sow](#sow) or [Turn](#turn-1)" in markdown


def test_a_colour_cannot_fetch_anything():
    table = 'kind G:\n    | name | colour |\n    | a | "url(x.svg)" |\n    | b | "tan" |\n'
    html = to_html(rulebook(game_of(table + "board B: map of g: G\n    | a b |\n")))
    assert "--fill:tan" in html and "url(" not in html


def test_the_command_takes_its_format_from_the_file_and_marks_settings(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(command_line, ["rulebook", "pig", *map(str, arguments)])

    assert run("-o", tmp_path / "pig.HTML").exit_code == 0
    assert (tmp_path / "pig.HTML").read_text(encoding="utf-8").startswith("<!DOCTYPE html>")
    assert re.findall("(?m)^###.*", run("--set", "target=50", "--changes").output) == ["### Target (changed)"]
    assert run("-o", "-").stdout.startswith("# Pig")
    assert run("-o", tmp_path / "pig.rules").exit_code == 2 and not (tmp_path / "pig.rules").exists()


def test_choices_at_the_same_time_and_phases_that_call_themselves():
    text = to_markdown(rulebook(rulewright.load(EXAMPLES / "orchard.rules")))
    assert "At the same time and in secret, each player (\u201cyou\u201d) chooses one of: [Keep](#keep) or" in text
    assert "reveal the choices (but not [Sell](#sell)), pay any costs" in text
    assert "Take the card from your hand." in text
    assert "Play [Cash](#cash) with the other card." in text


def test_an_authors_words_stand_alone_in_both_formats():
    document = rulebook(game_of(FARM))
    for text in (to_markdown(document), to_html(document)):
        unfolded = re.sub(r"(?s)<details>.*?</details>", "", text)
        assert "Sow a crop." in unfolded and "Play " in unfolded
        assert all(step in text and step not in unfolded for step in ("Only if the plot", "Cost: ", "Set the plot"))


@pytest.mark.parametrize(("doc", "folded"), [("", False), ("## Never a vine.\n", True)])
def test_a_change_is_unfolded_unless_words_tell_of_it(doc, folded):
    entry = rulebook_of_changes(game_of(FARM, f"{doc}before turn.sow: require c != vine")).entries["action:turn.sow"]
    assert {block.folded for block in entry.blocks if isinstance(block, BulletList)} == {folded}


def test_the_page_draws_faces_and_boards_and_of_changes_only_the_changed_face():
    page = to_html(rulebook(game_of(FARM)))
    assert re.findall(r'<div title="(\w+)[^>]*class="face', page) == ["wheat", "vine"] and 'data-spot="b1"' in page
    changed = to_html(rulebook_of_changes(game_of(FARM, "set vine.price = 4")))
    assert re.findall(r'<div title="([^"]*)[^>]*class="face', changed) == ["vine: cost 4."]


@pytest.mark.parametrize(("look", "is_folded"), [("", True), ("show Card.cost nowhere", False)])
def test_a_table_is_folded_only_if_the_faces_show_all_of_it(look, is_folded):
    cards = "kind Card:\n    | name | cost |\n    | hut  | 1    |\nstate deck: set of Card = {hut}\n"
    game = game_of(f"{cards}{look}\nphase main: deck -= hut\n")
    assert ("As a table" in to_html(rulebook(game))) == is_folded


def test_a_phase_that_gives_a_value_is_played_and_then_its_result_is_used():
    lines = map(plain, to_markdown(rulebook(rulewright.load("pangea_haggling"))).splitlines())
    text = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", "\n".join(lines))
    assert re.search(r"Play Haggling .*\n.*to its result\.", text) and "Stop here; the result is no." in text
