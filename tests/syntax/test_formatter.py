"""The layout, and the `fmt` command."""

import pytest
from click.testing import CliRunner

from rulewright.cli.fmt import command
from rulewright.syntax import format_source
from syntax.helpers import EXAMPLES, source

LAYOUTS = {
    "spaces": (
        "rule f ( a:int ,b : Card ? )=- a*( b .x [ 1 ]-1 )..{ a:-1 }",
        "rule f(a: int, b: Card?) = -a * (b.x[1] - 1)..{a: -1}\n",
    ),
    "keywords as names": (
        "kind A:every(a:1..2)\nphase a:\n pay(to -1)from(from [1])\n x=every (set -1)\n return-1",
        "kind A: every (a: 1..2)\nphase a:\n    pay (to - 1) from (from[1])\n    x = every(set - 1)\n    return -1\n",
    ),
    "blank lines": ("\n\nrule a = 1  \n\n\n\nrule b = 2\n\n", "rule a = 1\n\nrule b = 2\n"),
    "line breaks in brackets": (
        "rule a = f([\n1,\n # why\n          g(\n2),\n  ])",
        "rule a = f([\n    1,\n    # why\n    g(\n        2),\n])\n",
    ),
    "tables": (
        'kind A:\n |name|cost:int|\n |-|:-:|\n   |大|{a:1}\n |long_name||#why\n |b|"x|y"|',
        "kind A:\n    | name      | cost: int |\n    | --------- | --------- |\n    | 大        | {a: 1}    |\n"
        '    | long_name |           |  #why\n    | b         | "x|y"     |\n',
    ),
    "maps": ("board A: map of g: G\n |. land|\n |sea .|", "board A: map of g: G\n    | .   land |\n    | sea .    |\n"),
    "comments": (
        "phase a:\n# first\n  if b:\n    c = 1 # one\n    long = 2 # two\n    # tail\n  # outer\n# next\nrule d = 1",
        "phase a:\n    # first\n    if b:\n        c = 1     # one\n        long = 2  # two\n"
        "        # tail\n    # outer\n# next\nrule d = 1\n",
    ),
    "word processors": ("rule a = \u201cb\u201d\xa0\u2013 1", 'rule a = "b" - 1\n'),
    "nothing": ("\n", ""),
}


@pytest.mark.parametrize("case", LAYOUTS)
def test_layout(case):
    untidy, tidy = LAYOUTS[case]
    assert format_source(source(untidy)) == tidy
    assert format_source(source(tidy)) == tidy


@pytest.mark.parametrize("name", ["tour.rules", "tour_variant.rules"])
def test_the_examples_have_the_layout(name):
    text = (EXAMPLES / name).read_text(encoding="utf-8")
    assert format_source(source(text)) == text


def fmt(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def test_fmt_rewrites_the_rules_files_of_a_folder(tmp_path):
    names = ("a.rules", "deep/b.rules", ".hidden/c.rules", "d.txt")
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("rule a=1")
    (tmp_path / "a.rules").chmod(0o640)
    checked = fmt(tmp_path, "--check")
    assert (checked.exit_code, checked.stdout.count("would format")) == (1, 2)
    assert (tmp_path / "a.rules").read_text() == "rule a=1"
    assert fmt(tmp_path, tmp_path / "a.rules").exit_code == 0
    assert [(tmp_path / name).read_text() for name in names] == ["rule a = 1\n"] * 2 + ["rule a=1"] * 2
    assert (tmp_path / "a.rules").stat().st_mode & 0o777 == 0o640
    assert fmt(tmp_path, "--check").exit_code == 0
    assert len(list(tmp_path.iterdir())) == 4


def test_fmt_leaves_a_broken_file_alone_and_goes_on(tmp_path):
    (tmp_path / "a.rules").write_text("rule a=1/2")
    (tmp_path / "b.rules").write_text("rule b=1")
    result = fmt(tmp_path)
    assert result.exit_code == 1
    assert "divide with `//`" in result.stderr
    assert [path.read_text() for path in sorted(tmp_path.iterdir())] == ["rule a=1/2", "rule b = 1\n"]


def test_fmt_writes_utf8_and_keeps_windows_line_ends(tmp_path):
    path = tmp_path / "a.rules"
    path.write_bytes("rule é=1\r\n".encode("cp1252"))
    fmt(path)
    assert path.read_bytes() == "rule é = 1\r\n".encode()
    assert fmt(path, "--check").exit_code == 0


def test_a_failed_write_loses_nothing(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "a.rules"
    path.write_text("rule a=1")
    monkeypatch.setattr("os.fsync", full)
    result = fmt(path)
    assert (result.exit_code, path.read_text(), list(tmp_path.iterdir())) == (1, "rule a=1", [path])
    assert "No space left" in result.stderr


def test_fmt_follows_a_link_only_when_it_is_named(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "own.rules").touch()
    outside, link = tmp_path / "out.rules", tmp_path / "in" / "link.rules"
    outside.write_text("rule a=1")
    link.symlink_to(outside)
    fmt(tmp_path / "in")
    assert outside.read_text() == "rule a=1"
    fmt(link)
    assert (outside.read_text(), link.is_symlink()) == ("rule a = 1\n", True)


@pytest.mark.parametrize("name", ["missing.rules", "a.csv", "."])
def test_a_path_with_nothing_to_format_is_a_wrong_call(tmp_path, name):
    (tmp_path / "a.csv").touch()
    assert fmt(tmp_path / name).exit_code == 2
