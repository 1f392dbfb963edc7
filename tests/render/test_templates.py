"""What a designer's template draws, and what it may not do. tests/web/test_templates.py has it in a browser."""

import re
import shutil

import pytest
from click.testing import CliRunner

import rulewright
from rulewright.cli import rulewright as command_line
from rulewright.render.designs.model import to_css
from rulewright.render.drawing.faces import designs_of, draw_face, faces
from rulewright.render.drawing.markup import to_html
from rulewright.render.look.components import components_of
from support import ROOT, game_of, problems_of

RULES = """\
game "Shop" for 2 players
kind Good:
    | name     | symbol | image      | weight |
    | wood     | "W"    | "wood.svg" | 2      |
    | red_clay | "C"    | ""         | 3      |
    | gem      | ""     | ""         | 0      |
kind Card:
    | name      | cost               | makes    | points | text                                  | plan: shape |
    | town_hall | {wood: 2, gem: 7}  | red_clay | 4      | "Gain {wood}, {red_clay} or a {gem}." | "XX/X."     |
    | hut       | {}                 | none     | 0      | "<b onclick='x()'>&amp; \\{T} \\{\\{ 1 }}" | "X"    |
state deck: set of Card = Card
phase main:
    ask p1:
        action take(card in deck): deck -= card
show Card by "card.html"
"""
SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 1"><rect width="2" height="1" fill="red"/></svg>'


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Gives the designs of one game, with the template and the other files that it is given."""
    folder = tmp_path_factory.mktemp("templates") / "game"
    folder.mkdir()
    for name, text in {"shop.rules": RULES, "wood.svg": SVG, "../out.svg": SVG, "../out.css": "p { top: 0 }"}.items():
        (folder / name).write_text(text)
    components = components_of(rulewright.load(folder / "shop.rules"))

    def designs(template, **others):
        for name, content in {"card_html": template, **others}.items():
            (folder / name.replace("_", ".")).write_bytes(content if isinstance(content, bytes) else content.encode())
        designs_of.cache_clear()
        made = designs_of(components)
        made.drawn = [made.of(face) for face in faces(components, components.kinds["Card"])]
        return made

    designs.folder, designs.components = folder, components
    return designs


def body(design):
    return re.search("<card-body[^>]*>(.*)</card-body>", to_html(design), re.DOTALL)[1]


def words(design):
    return re.sub("<[^>]*>", "", body(design))


def run(*arguments):
    return CliRunner().invoke(command_line, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("template", "first", "second"),
    [
        ("{{ name }}/{{ id }}/{{ game }}/{{ points + 1 }}", "Town hall/town_hall/Shop/5", "Hut/hut/Shop/1"),
        ("{{ cost }}|{{ cost.wood }}|{{ cost['red_clay'] }}", "2 wood, 7 gem|2|0", "|0|0"),
        ("{% for good, n in cost.items() %}{{ good.weight * n }}{{ loop.index }}{% endfor %}", "4102", ""),
        ("{{ makes }}{{ makes.symbol if makes }}{{ '!' if makes == 'red_clay' }}", "red clayC!", ""),
        ("{{ cost | icons }}", "  7\xa0gem", ""),
        ("{{ '%+d' | format(points) }} {{ [1, 2] | join('-') | replace('1', 'a') }}", "+4 a-2", "+0 a-2"),
        ("{% macro m(x) %}<i>{{ x }}{{ caller() }}</i>{% endmacro %}{% call m(points) %}.{% endcall %}", "4.", "0."),
        ("{{ ('x' * 400) | fit(100) }} {{ name | fit(100) }} {{ columns | length }}", "0.5 1.0 5", "0.5 1.0 5"),
        ("{{ nothing | default('-') }}{% if nothing is defined %}?{% endif %}", "-", "-"),
    ],
)
def test_a_template_has_its_card_s_values(shop, template, first, second):
    made = shop(template)
    assert (made.problems, list(map(words, made.drawn))) == ([], [first, second])


@pytest.mark.parametrize("filter", ["", "| string", "| trim | e", "| replace('z', 'y')", "| list | join"])
def test_a_cell_s_text_stays_text(shop, filter):
    drawn = body(shop(f"<p class='{{{{ text }}}}'>{{{{ text {filter} }}}}</p>").drawn[1])
    assert re.fullmatch(r"<p class=\"[^\"]*\">&lt;b onclick=&#x27;x\(\)&#x27;&gt;&amp;amp; {T} {{ 1 }}</p>", drawn)


def test_a_member_in_braces_is_its_picture_its_symbol_or_its_name(shop):
    components = shop.components
    assert 'class="t-squares"' in body(shop("{{ plan }}").drawn[0])
    designed = body(shop("{{ text }}").drawn[0])
    shop("{{ mistake }}")
    plain = to_html(draw_face(components, faces(components, components.kinds["Card"])[0]))
    assert "Gain wood, red clay or a gem." in plain
    for html in (designed, plain):
        assert re.search(r'Gain <img [^>]*src="wood.svg">, <span [^>]*>C</span> or a <span [^>]*>gem</span>\.', html)


@pytest.mark.parametrize("typed", [None, ":help Card", ":help town_hall", ":show"])
def test_where_no_picture_can_be_a_member_in_braces_is_its_symbol_or_its_name(tmp_path, typed):
    ability = "rule Card.worth = 0\n## Pay {gem}{gem}.\nCard town_hall: worth = 1"
    (rules := tmp_path / "shop.rules").write_text(RULES.replace('show Card by "card.html"', ability))
    said = CliRunner().invoke(command_line, ["play" if typed else "rulebook", str(rules)], typed).stdout
    assert "Gain W, C or a " in said and "Pay gem gem." in said and "{T}" in said
    assert not re.search("{wood}|{gem}", said)


@pytest.mark.parametrize("where", ["table", "sheet", "doc", "template", "nowhere"])
def test_a_kind_that_serves_only_as_icons_is_used(tmp_path, where):
    def text(place):
        return "Gain {sun}." if place == where else "Gain sun."

    (tmp_path / "tiles.csv").write_text(f"name,text\nfield,{text('sheet')}\n")
    (tmp_path / "card.html").write_text(f"<p>{text('template')}</p>")
    (rules := tmp_path / "icons.rules").write_text(f"""\
game "Icons" for 2 players
kind Sign: sun, moon
kind Tile from "tiles.csv"
kind Card:
    | name | text |
    | hut  | "{text("table")}" |
rule Card.worth = 0
## {text("doc")}
Card hut: worth = 1
phase main:
    ask p1:
        action take(card: Card, tile: Tile):
            if card.worth > 0: win p1
show Card by "card.html"
""")
    said = CliRunner().invoke(command_line, ["check", str(rules), "--playouts", "0"])
    assert said.exit_code == 0
    assert ("the kind `Sign` is never used" in said.output) == (where == "nowhere")


def test_the_terminal_heads_a_text_column_and_a_card_s_own_lines_differently(tmp_path):
    ability = "rule Card.worth = 0\n## It is grand.\nCard town_hall: worth = 1"
    (rules := tmp_path / "shop.rules").write_text(RULES.replace('show Card by "card.html"', ability))
    said = CliRunner().invoke(command_line, ["play", str(rules)], ":quit", env={"COLUMNS": "200"}).stdout
    assert re.search(r"points +text +plan +notes\n", said) and "It is grand." in said


def test_a_word_in_braces_in_a_table_must_be_a_member():
    table = 'kind Good: wood\nstate pot: count\nkind Card:\n    | name | text |\n    | hut | "A {%s}" |\n'
    assert game_of(table % "Good.wood").start().value("hut.text") == "A {Good.wood}"
    assert [problems_of(table % word)[0].code for word in ("wod", "pot", "1 + 1")] == [
        "unknown-name",
        *["misplaced"] * 2,
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{{ pionts }}", "there is no column `pionts`"),
        ("{{ makes.wieght }}", "has no `wieght`"),
        ("{{ maeks.weight }}", "there is no column `maeks`"),
        ("{{ makes.weight }}", "a cell is empty"),
        ("{% filter replace('x', text) %}x{% endfilter %}", "not on a block"),
        ("{{ 8 // points }}", "by zero"),
        ("{% if %}", "expected an expression"),
        ("{{ name | uper }}", "did you mean `upper`"),
        ("{{ text | safe }}", "always text"),
        ("{% autoescape false %}{{ text }}{% endautoescape %}", "always text"),
        ("{{ [text] | map('safe') | first }}", "no filter named 'safe'"),
        ("{% include '../out.css' %}", "cannot take in another"),
        ("{{ name.__class__.__mro__ }}", "has no `__class__`"),
        ("{{ makes.entries() }}", "has no `entries`"),
        ("{{ name.center(1000000000) }}", "has no `center`"),
        (
            "{% for a in range(999) %}{% for b in range(999) %}{% for c in range(999) %}" + "{% endfor %}" * 3,
            "too much",
        ),
        ("{{ 9 ** (9 ** 9) }}", "too much work"),
        ("{{ 'x' * 10000000000 }}", "too much work"),
        ("{{ ('x' * 50000) | replace('', 'y' * 50000) }}", "too much work"),
        ("{{ '%9999999999d' % 1 }}", "width"),
        ("{% set a = [1, 1] %}" + "{% set a = [a, a] %}" * 60 + "{{ a }}", "too much work"),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "without end"),
        ("{% for a in range(3001) %}<br>{% endfor %}", "at most 3,000 elements"),
        ("<script>alert(1)</script>", "runs no script"),
        ("<svg><g ONLOAD=alert(1)></g></svg>", "runs no script"),
        ("<iframe src=x></iframe>", "cannot have `<iframe>`"),
        ("<svg><use href='wood.svg#a'/></svg>", "only a part of the card"),
        ("<svg><g fill='url(wood.svg)'/></svg>", "only a part of the card"),
        ("<img src='http://localhost/a.png'>", "no picture or font"),
        ("<img src='../out.svg'>", "no picture or font"),
        ("<img src='shop.rules'>", "no picture or font"),
        ("<p style='background: URL( lost.png )'>", "no picture or font"),
        ("<style>p { background: image-set('wood.svg' 1x) }</style>", "cannot have `image-set()`"),
        ("<style>@import '../out.css';</style>", "no stylesheet"),
        ("<link rel=stylesheet href='//localhost/a.css'>", "no stylesheet"),
        ("<style>p { color: red  top: 0 }</style>", "runs on into the next"),
        ("<style>p { color red }</style>", "not CSS that can be read"),
        ("<style>p { top: 0 }} b { top: 0 }</style>", "not matched"),
        ("<style>@keyframes spin { to { top: 0 } }</style>", "cannot have `@keyframes`"),
        ("<style>@page { size: A4 }</style>", "its width and its height"),
        ("<style>p { top: 0 }", "never closed"),
        ("<!-- a note", "never closed"),
    ],
)
def test_a_mistake_is_reported_by_its_line(shop, line, message):
    """The lines above it give more lines than they take, or fewer."""
    made = shop(f"{{% for n in range(3) %}}\n<i>{{{{ n }}}}</i>\n{{% endfor %}}{{# a\nb #}}\n{line}\n\n")
    (problem,) = made.problems
    assert (problem.code, problem.file.rpartition("/")[2], problem.line) == ("bad-template", "card.html", 5)
    assert message in problem.message and made.drawn == [None, None]


def test_a_linked_stylesheet_is_read_watched_and_blamed(shop):
    made = shop("<link rel=stylesheet href=a.css>", a_css="@import 'a.css';\np { background: url(wood.svg) }")
    assert "url(wood.svg)" in to_css(made.drawn[0].rules, str) and made.files == {"wood.svg"}
    assert not made.refresh()
    (shop.folder / "a.css").write_text("p { top: 0 }\n\nb { top }")
    assert made.refresh() and str(made.problems[0].span).endswith("a.css:3:1")


def test_a_missing_picture_is_taken_up_when_it_comes(shop):
    made = shop("<img src=late.svg>")
    (shop.folder / "late.svg").write_text(SVG)
    assert made.problems and made.refresh() and not made.problems


def test_an_empty_template_is_a_mistake(shop):
    assert "card.html is empty" in str(shop("").problems[0])


def test_a_link_cannot_lead_out_of_the_folder(shop):
    (shop.folder / "link.svg").symlink_to(shop.folder.parent / "out.svg")
    assert "no picture or font" in shop("<img src=link.svg>").problems[0].message


def test_art_that_is_yet_to_be_drawn_is_left_out(shop):
    made = shop("<img src='{{ id }}.svg'><img src='{{ image }}'>", hut_svg=SVG)
    assert (list(map(body, made.drawn)), made.left_out) == (["", '<img src="hut.svg">'], ["town_hall.svg"])


def test_no_css_can_end_its_element_or_make_an_address(shop):
    made = shop("<link rel=stylesheet href=a.css>", a_css='p { content: "</style>"; --a: </style>; --b: url/**/(x) }')
    css = to_css(made.drawn[0].rules, str)
    assert "--b:" in css and "</" not in css and "url(" not in css


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_template_as_people_save_it_draws_the_same(shop, encoding):
    style, card = "<style>\nb { color: red }\n</style>", "<b>Café {{ name }}</b>"
    whole = (
        f"<!DOCTYPE html>\n<HTML><head><meta charset=utf-8><title>A</title>{style}</head>\n<body>{card}</body></HTML>"
    )
    clean, saved = shop(style + card).drawn[0], shop(whole.replace("\n", "\r\n").encode(encoding)).drawn[0]
    assert (body(saved).strip(), saved.rules) == (body(clean), clean.rules)


def test_the_commands_stop_at_a_mistake_and_never_overwrite_the_template(shop, monkeypatch):
    monkeypatch.chdir(shop.folder)
    shop("<p>\n{{ pionts }}")
    for command in ("check --playouts 0", "print -o out.html", "rulebook -o out.html"):
        result = run(*command.split(), "shop.rules")
        assert result.exit_code == 1 and "card.html:2:1" in result.output and "did you mean `points`" in result.output
    shop("<style>p { top: 7mm }</style><p>It has {{ points }}")
    for command in ("print", "rulebook"):
        assert run(command, "shop.rules", "-o", "card.html").exit_code == 2
        assert run(command, "shop.rules", "-o", "out.html").exit_code == 0
        page = (shop.folder / "out.html").read_text(encoding="utf-8")
        assert (page.count("top: 7mm"), page.count("It has 4")) == (1, 1)


def test_a_save_opens_when_its_template_is_gone(shop, tmp_path):
    shop("{{ name }}")
    copy = shutil.copytree(shop.folder, tmp_path / "game", symlinks=True)
    rulewright.load(copy / "shop.rules").start().save(tmp_path / "save.json")
    (copy / "card.html").unlink()
    assert "there is no template" in run("check", copy / "shop.rules", "--playouts", 0).output
    shutil.rmtree(copy)
    assert rulewright.resume(tmp_path / "save.json").moves() == ["take town_hall", "take hut"]


def test_the_duel_s_template_shows_a_variant_s_new_column_and_yields_to_one_that_it_cannot_draw(tmp_path):
    sheet = (ROOT / "games" / "duel" / "duel_cards.csv").read_text(encoding="utf-8").splitlines()
    (tmp_path / "new.csv").write_text("\n".join([f"{sheet[0]},Hull armour", *(f"{row},3" for row in sheet[1:])]))
    (tmp_path / "v.rules").write_text('variant "V" of "duel"\nreplace kind Card from "new.csv"\n')
    assert "<b>hull armour</b> 3" in run("print", tmp_path / "v.rules", "-o", "-").stdout
    (tmp_path / "v.rules").write_text('variant "V" of "duel"\nkind Rock: flint\nshow Rock by "duel_card.html"\n')
    assert run("print", tmp_path / "v.rules", "-o", "-").exit_code == 0


def test_new_writes_a_template_with_every_column(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "b.csv").write_text('Name,Cost,Loop,Flies,Text\nTeal,2,7,yes,"Sing, twice."\nRook,1,8,no,Caw.\n')
    (tmp_path / "taken_card.html").write_text("mine")
    assert run("new", "taken", "--sheet", "b.csv", "--template").exit_code == 2 and not list(tmp_path.glob("*.rules"))
    assert run("new", "pond", "--sheet", "b.csv", "--template").exit_code == 0
    components = components_of(rulewright.load("pond.rules"))
    teal = designs_of(components).of(faces(components, components.kinds["Card"])[0])
    assert words(teal).split() == ["Teal", "2", "T", "Loop", "7", "Flies", "✓", "Sing,", "twice."]


def test_a_picture_s_name_may_have_any_marks(tmp_path):
    (tmp_path / "wolf's den (1).svg").write_text(SVG)
    (tmp_path / "card.html").write_text("<img src={{ image }}><p style=\"background: url('{{ image }}')\">")
    rules = RULES.replace("wood.svg", "wolf's den (1).svg").replace("show Card", "show Good")
    (tmp_path / "shop.rules").write_text(rules)
    made = designs_of(components_of(rulewright.load(tmp_path / "shop.rules")))
    assert (made.problems, made.files, made.left_out) == ([], {"wolf's den (1).svg"}, [])


def test_a_member_s_own_template_wins_and_one_copy_stands_for_all(tmp_path):
    table = "kind Card:\n    | name | copies |\n    | ace | 2 |\n    | two | 1 |\n"
    shows = 'show ace_2 by "b.html"\nshow Card by "a.html"\n'
    files = {"g.rules": f'game "G" for 2 players\n{table}phase main: end\n{shows}', "a.html": "A", "b.html": "B"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    components = components_of(rulewright.load(tmp_path / "g.rules"))
    assert [words(designs_of(components).of(face)) for face in faces(components, components.kinds["Card"])] == list(
        "BBA"
    )
