import json
import re
import shlex
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema
import pytest

from rulewright.check.formats import FORMATS
from rulewright.check.report import CheckReport
from rulewright.diagnostics import Problem, Source
from support import ROOT

SPECIFICATIONS = Path(__file__).parent / "specifications"
NAME = "a, b: 50% <é>#.rules"
TITLE = "<b>&]]> %0A ::error::x [link](1) {0} \x1b[31m \u202e é"
SHOWN = TITLE.replace("\x1b", "\ufffd").replace("\u202e", "\ufffd")


@pytest.fixture
def output(desk):
    title = TITLE.replace("{", "\\{").replace("}", "\\}")
    desk.write_game(
        f"""
        rule spare = 1
        state n: count
        phase main:
            ask p1:
                action take: n -= 1
                action wait
        scenario "{title}":
            expect n == 1
        scenario "Fine":
            refuse "wait 1"
        """,
        NAME,
    )

    def run(format):
        result = desk.run(".", "--format", format, "--coverage", "--playouts", "2")
        assert result.exit_code == 1 and not re.search("[\x1b\u202e]|u001b|u202e|&#8238", result.stdout)
        return result.stdout

    return run


def test_text(output):
    text = output("text")
    assert f'error[scenario-failed]: scenario "{SHOWN}": expected `n == 1`, but `n` is 0\n  --> {NAME}:9:12\n' in text
    assert "9 |     expect n == 1\n  |            ^^^^^^\n" in text
    assert f"{NAME}:7: action wait\n" in text
    assert text.endswith("2 errors and 1 warning in 1 file; 1 scenario passed, 1 failed; 4 random games\n")


def test_json(output):
    report = json.loads(output("json"))
    jsonschema.validate(report, json.loads((ROOT / "schemas" / "check.schema.json").read_text()))
    places = [
        (each["severity"], each["code"], each["file"], each["line"], each["column"]) for each in report["problems"]
    ]
    assert places == [
        ("warning", "unused", NAME, 2, 6),
        ("error", "outside-type", NAME, 6, 22),
        ("error", "scenario-failed", NAME, 9, 12),
    ]
    assert report["scenarios"] == {"passed": 1, "failed": 1} and SHOWN in report["problems"][2]["message"]


def test_github(output):
    *lines, summary = output("github").splitlines()
    commands = []
    for line in lines:
        name, properties, message = re.fullmatch("::([a-z]+) ([^:]*)::(.*)", line).groups()
        properties = {key: unquote(value) for key, value in (each.split("=") for each in properties.split(","))}
        commands.append((name, properties, unquote(message)))
    assert [name for name, _, _ in commands] == ["warning", "error", "error", "notice", "notice"]
    place = {"file": NAME, "line": "9", "endLine": "9", "col": "12", "endColumn": "17", "title": "scenario-failed"}
    assert commands[2][1] == place and SHOWN in commands[2][2]
    assert '\n    play "take"\n' in commands[1][2] and "::" not in summary


def test_sarif(output):
    log = json.loads(output("sarif"))
    jsonschema.Draft4Validator(json.loads((SPECIFICATIONS / "sarif-2.1.0.json").read_text())).validate(log)
    (run,) = log["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert [(rules[each["ruleIndex"]]["id"], each["level"]) for each in run["results"]] == [
        ("unused", "warning"),
        ("outside-type", "error"),
        ("scenario-failed", "error"),
    ]
    assert "\\[link\\](1) {{0}}" in run["results"][2]["message"]["text"]
    place = run["results"][2]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "a%2C%20b%3A%2050%25%20%3C%C3%A9%3E%23.rules"
    assert place["region"] == {"startLine": 9, "startColumn": 12, "endLine": 9, "endColumn": 18}


def test_junit(output):
    xmlschema = pytest.importorskip("xmlschema")
    root = ElementTree.fromstring(output("junit"))
    xmlschema.validate(root, str(SPECIFICATIONS / "junit-10.xsd"))
    (suite,) = root
    assert suite.attrib == {"name": NAME, "tests": "3", "failures": "2", "errors": "0", "skipped": "0"}
    cases = [(case.get("name"), [each.get("type") for each in case.iter("failure")]) for case in suite.iter("testcase")]
    assert cases == [("rules", ["outside-type"]), (SHOWN, ["scenario-failed"]), ("Fine", [])]


@pytest.mark.parametrize(
    ("call", "code", "status"),
    [
        ("missing.rules", "bad-setting", 2),
        ("game.rules --players 9", "bad-setting", 2),
        ("game.rules --set nope=1", "unknown-name", 2),
        ("game.rules --with garbled.rules", "bad-encoding", 1),
    ],
)
def test_a_check_that_cannot_begin_still_writes_its_report(desk, call, code, status):
    desk.write_game("")
    (desk.folder / "garbled.rules").write_bytes("\u00e9".encode() + b"\x81")
    results = {format: desk.run(*call.split(), "--format", format) for format in FORMATS}
    assert {(each.exit_code, each.stderr.partition(":")[0]) for each in results.values()} == {
        (status, f"error[{code}]")
    }
    report = json.loads(results["json"].stdout)
    jsonschema.validate(report, json.loads((ROOT / "schemas" / "check.schema.json").read_text()))
    assert [each["code"] for each in report["problems"]] == [code]
    (result,) = json.loads(results["sarif"].stdout)["runs"][0]["results"]
    (location,) = result["locations"]
    assert location["physicalLocation"]["artifactLocation"]["uri"] == call.split()[-1 if status == 1 else 0]
    assert ("file=" in results["github"].stdout) == (status == 1)
    assert ElementTree.fromstring(results["junit"].stdout).get("failures") == "1"


def test_every_code_has_what_github_requires_of_a_rule():
    codes = re.findall("^### `(.*)`", (ROOT / "docs" / "codes.md").read_text(encoding="utf-8"), re.MULTILINE)
    problems = [Problem(code, "wrong", Source("", "").whole) for code in codes]
    log = json.loads(FORMATS["sarif"](CheckReport.of_wrong_call(["game.rules"], problems)))
    rules = {rule["id"]: rule for rule in log["runs"][0]["tool"]["driver"]["rules"]}
    assert rules.keys() == set(codes)
    for rule in rules.values():
        assert 0 < len(rule["shortDescription"]["text"]) <= len(rule["fullDescription"]["text"]) <= 1024
        assert rule["help"]["text"] and ".md" not in rule["help"]["markdown"]
    assert rules["too-large"]["shortDescription"]["text"] == "The game is past one of the limits."
    assert "board Square: grid 1000 by 1000" in rules["too-large"]["help"]["text"]


@pytest.mark.parametrize(
    ("base", "changes", "line"),
    [
        ("tic_tac_toe", "replace each Square has owner: bool", 2),
        ("tic_tac_toe", "each Square has dust: bool\nreplace each Square has owner: bool", 3),
        ("pig", "set target = 20\nreplace state pot: 0..3", 3),
    ],
)
def test_a_problem_in_a_bundled_base_stands_on_each_variant_s_line(desk, base, changes, line):
    names = ["a.rules", "b.rules"]
    for name in names:
        desk.write(name, f'variant "Bad" of "{base}"\n{changes}\n')
    text = {format: desk.run(".", "--format", format, "--playouts", "5").stdout for format in FORMATS}
    assert any(each["file"].endswith(f"{base}.rules") for each in json.loads(text["json"])["problems"])
    wanted = {(name, line) for name in names}
    assert {(file, int(at)) for file, at in re.findall(r"::error file=(.*?),line=(\d+)", text["github"])} == wanted
    errors = [each for each in json.loads(text["sarif"])["runs"][0]["results"] if each["level"] == "error"]
    places = [each["locations"][0]["physicalLocation"] for each in errors]
    assert {(each["artifactLocation"]["uri"], each["region"]["startLine"]) for each in places} == wanted
    assert any(f"{base}.rules:" in each["message"]["text"] for each in errors)
    suites = ElementTree.fromstring(text["junit"])
    assert [(each.get("name"), each.get("failures")) for each in suites] == [(name, "1") for name in names]
    assert f"--> a.rules:{line}:" in suites.find(".//failure").text


def test_junit_names_are_unique(desk):
    titles = ["Twice", "Twice", "Twice (2)", "rules"]
    desk.write_game("".join(f'scenario "{title}":\n    expect players == 2\n' for title in titles))
    root = ElementTree.fromstring(desk.run(".", "--format", "junit", "--playouts", "0").stdout)
    names = [case.get("name") for case in root.iter("testcase")]
    assert names == ["rules", "Twice", "Twice (3)", "Twice (2)", "rules (2)"]


def test_a_file_s_name_cannot_start_a_line(desk):
    desk.write_game("rank p by nope", "x\n::error::y.rules")
    for format in ("text", "github"):
        assert "\n::error::" not in desk.run(".", "--format", format).stdout


def test_the_hook_and_the_workflow_run(desk):
    yaml = pytest.importorskip("yaml")
    hooks = {hook["id"]: hook for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())}
    page, tutorial = ((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("check.md", "tutorial.md"))
    workflow, config = map(yaml.safe_load, re.findall(r"```yaml.*\n([^`]*)```", page))
    assert [workflow] == list(map(yaml.safe_load, re.findall(r"```yaml.*\n([^`]*)```", tutorial)))
    for step in workflow["jobs"]["check"]["steps"][-2:]:
        assert f"$ {step['run'].removesuffix(' --format github')}\n" in tutorial
    used = {hook["id"]: hook for hook in config["repos"][0]["hooks"]}
    assert used.keys() == hooks.keys() and re.search(hooks["rulewright-check"]["files"], "cards/Deck.CSV")
    hook = [*shlex.split(hooks["rulewright-check"]["entry"]), *used["rulewright-check"]["args"]]
    for command in (hook, shlex.split(workflow["jobs"]["check"]["steps"][-1]["run"])):
        assert command[:2] == ["rulewright", "check"]
        for text, status in (("", 0), ("rule spare = 1", 1)):
            desk.write_game(text)
            assert desk.run(*command[2:]).exit_code == status
