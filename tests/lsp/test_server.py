"""The server as an editor meets it: another process, spoken to by a real client."""

import asyncio
import json
import sys

import pytest
from click.testing import CliRunner

from rulewright.cli import rulewright as command_line
from rulewright.session import files

pytest_lsp = pytest.importorskip("pytest_lsp")
types = pytest.importorskip("lsprotocol.types")

pytestmark = pytest.mark.asyncio(loop_scope="module")

GAME = """\
game "Harvest" for 2..3 players

## The coins that win.
option goal: 1..9 = 3
kind Crop:
    | name  | price |
    | wheat | 1     |
    | vine  | 2     |
each Player has
    ## Money in <b>hand</b>.
    coins: count

## What a crop sells for.
rule worth(crop: Crop) = crop.price

phase main:
    repeat:
        for me in Player: turn(me)

phase turn(me: Player):
    ask me:
        ## Sell one crop.
        action sell(crop: Crop):
            me.coins += worth(crop)
            if me.coins >= goal: win me
"""
VARIANT = 'variant "Rich" of "harvest"\n\nafter turn.sell: me.coins += worth(vine)\n'


@pytest_lsp.fixture(
    scope="module", config=pytest_lsp.ClientServerConfig(server_command=[sys.executable, "-m", "rulewright", "lsp"])
)
async def client(lsp_client: pytest_lsp.LanguageClient):
    lsp_client.registered = []

    @lsp_client.feature(types.CLIENT_REGISTER_CAPABILITY)
    def register(params):
        lsp_client.registered += params.registrations

    await lsp_client.initialize_session(types.InitializeParams(pytest_lsp.client_capabilities("visual-studio-code")))
    yield
    await lsp_client.shutdown_session()


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder, self.texts = client, folder, {}

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def type(self, name, text):
        uri = self.uri(name)
        self.client.diagnostics.clear()
        if name in self.texts:
            change = types.TextDocumentContentChangeWholeDocument(text)
            document = types.VersionedTextDocumentIdentifier(2, uri)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            item = types.TextDocumentItem(uri, "rules", 1, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[name] = text

    def close(self, name):
        del self.texts[name]
        self.client.diagnostics.clear()
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    async def problems(self, name):
        async with asyncio.timeout(60):
            while self.uri(name) not in self.client.diagnostics:
                await asyncio.sleep(0.01)
        return list(self.client.diagnostics[self.uri(name)])

    def at(self, name, start):
        """The place just after the last line that has this text."""
        lines = self.texts[name][: self.texts[name].rindex(start) + len(start)].split("\n")
        position = types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)
        return {"text_document": self.document(name), "position": position}

    async def hover(self, name, start):
        found = await self.client.text_document_hover_async(types.HoverParams(**self.at(name, start)))
        return found and found.contents.value

    async def definition(self, name, start):
        found = await self.client.text_document_definition_async(types.DefinitionParams(**self.at(name, start)))
        return found.uri, found.range.start.line, found.range.start.character

    async def completion(self, name, start):
        found = await self.client.text_document_completion_async(types.CompletionParams(**self.at(name, start)))
        return [item.label for item in found.items]

    async def formatting(self, name):
        params = types.DocumentFormattingParams(self.document(name), types.FormattingOptions(4, True))
        return list(await self.client.text_document_formatting_async(params))


@pytest.fixture
def editor(client, tmp_path):
    folder = tmp_path / "my gämes"
    folder.mkdir()
    editor = Editor(client, folder)
    yield editor
    for name in list(editor.texts):
        editor.close(name)


async def test_problems_come_and_go_as_you_type_and_are_those_of_check(editor):
    broken = GAME.replace("me.coins +=", "me.coin +=") + "\nrule spare(p: Player) = p.coins +\n"
    editor.type("harvest.rules", broken)
    found = await editor.problems("harvest.rules")
    (editor.folder / "harvest.rules").write_text(broken, encoding="utf-8")
    checked = CliRunner().invoke(command_line, ["check", str(editor.folder), "--format", "json"])
    expected = [(each["code"], each["line"], each["column"]) for each in json.loads(checked.stdout)["problems"]]
    assert [(each.code, each.range.start.line + 1, each.range.start.character + 1) for each in found] == expected
    assert len(found) == 2 and "did you mean `coins`?" in found[0].message

    editor.type("harvest.rules", GAME + "\nrule spare = 1\n")
    (warning,) = await editor.problems("harvest.rules")
    assert (warning.code, warning.severity) == ("unused", types.DiagnosticSeverity.Warning)

    editor.close("harvest.rules")
    assert await editor.problems("harvest.rules") == []


async def test_columns_are_in_utf16_and_count_what_reading_drops(editor):
    line = '    say "\N{GAME DIE}e\N{COMBINING ACUTE ACCENT}\N{ZERO WIDTH SPACE} {goal} {gold}"'
    editor.type("untitled:One", GAME.replace("phase main:\n", f"phase main:\n{line}\n").replace("\n", "\r\n"))
    (problem,) = await editor.problems("untitled:One")
    start = line.index("gold") + 1
    assert problem.range == types.Range(types.Position(16, start), types.Position(16, start + 4))
    assert "option goal" in await editor.hover("untitled:One", " {goal")


async def test_a_hover_has_the_type_and_the_docs_as_text(editor):
    editor.type("harvest.rules", GAME)
    assert await editor.hover("harvest.rules", "+= wor") == (
        "```rules\nrule worth(crop: Crop): int\n```\n\nWhat a crop sells for."
    )
    assert await editor.hover("harvest.rules", "if me.co") == (
        "```rules\neach Player has coins: count\n```\n\nMoney in \\<b>hand\\</b>."
    )
    assert await editor.hover("harvest.rules", "## Sell one cr") is None


async def test_a_variant_follows_its_base_saved_or_not(editor):
    (editor.folder / "harvest.rules").write_text(GAME, encoding="utf-8")
    editor.type("rich.rules", VARIANT)
    assert await editor.problems("rich.rules") == []
    assert await editor.definition("rich.rules", "+= wor") == (editor.uri("harvest.rules"), 13, 5)
    assert await editor.definition("rich.rules", "turn.se") == (editor.uri("harvest.rules"), 22, 15)
    assert await editor.definition("rich.rules", 'of "har') == (editor.uri("harvest.rules"), 0, 0)

    editor.type("harvest.rules", "\n" + GAME.replace("vine ", "grape"))
    (problem,) = await editor.problems("rich.rules")
    assert "`vine`" in problem.message
    assert await editor.definition("rich.rules", "+= wor") == (editor.uri("harvest.rules"), 14, 5)

    editor.close("harvest.rules")
    assert await editor.problems("rich.rules") == []


async def test_an_error_that_a_variant_causes_in_its_base_is_shown_at_the_cause(editor):
    editor.type("harvest.rules", GAME)
    editor.type("odd.rules", 'variant "Odd" of "harvest"\n\nreplace rule worth(crop: Crop) = crop\n')
    (problem,) = await editor.problems("odd.rules")
    assert problem.range.start.line == 2 and problem.message.startswith("harvest.rules:24: ")
    assert problem.related_information[0].location.uri == editor.uri("harvest.rules")


async def test_a_definition_may_be_in_a_bundled_game(editor):
    editor.type("quick.rules", 'variant "Quick" of "pig"\nset target = 20\n')
    uri, line, column = await editor.definition("quick.rules", "set tar")
    assert uri == files.bundled()["pig"].as_uri()
    assert files.bundled()["pig"].read_text().split("\n")[line][column:].startswith("target:")


async def test_a_file_with_no_header_is_read_through_the_game_that_includes_it(editor):
    rule = "rule worth(crop: Crop) = crop.price\n"
    (editor.folder / "harvest.rules").write_text(GAME.replace(rule, 'include "parts/prices.rules"\n'), encoding="utf-8")
    editor.type("parts/prices.rules", rule.replace("price", "prize"))
    (problem,) = await editor.problems("parts/prices.rules")
    assert "`prize`" in problem.message
    assert (await editor.completion("parts/prices.rules", "crop."))[0] == "price"


async def test_a_stray_part_is_checked_again_when_a_game_comes_to_include_it(editor):
    editor.type("prices.rules", "rule worth(crop: Crop) = crop.price\n")
    assert [each.code for each in await editor.problems("prices.rules")] == ["bad-header"]
    editor.type("harvest.rules", GAME.replace("rule worth(crop: Crop) = crop.price", 'include "prices.rules"'))
    assert await editor.problems("prices.rules") == []


async def test_a_broken_file_still_has_completion_hovers_and_an_outline(editor):
    editor.type("harvest.rules", GAME.replace("me.coins += worth(crop)", "pay worth(crop) from me."))
    assert await editor.completion("harvest.rules", "from me.") == ["coins", "next", "previous", "index"]
    assert "What a crop sells for." in await editor.hover("harvest.rules", "pay wor")
    params = types.DocumentSymbolParams(editor.document("harvest.rules"))
    symbols = await editor.client.text_document_document_symbol_async(params)
    assert [each.name for each in symbols] == ["goal", "Crop", "Player.coins", "worth", "main", "turn"]
    assert [each.name for each in symbols[-1].children] == ["sell"]
    assert await editor.formatting("harvest.rules") == []


async def test_the_uses_of_a_name(editor):
    editor.type("harvest.rules", GAME)
    params = types.ReferenceParams(types.ReferenceContext(True), **editor.at("harvest.rules", "if me.co"))
    assert [each.range.start.line for each in await editor.client.text_document_references_async(params)] == [
        10,
        23,
        24,
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
async def test_formatting_replaces_the_whole_text_and_keeps_its_line_ends(editor, line_end):
    tidy = GAME.replace("\n", line_end)
    editor.type("harvest.rules", tidy.replace(" += ", "+=").replace("| vine  |", "|vine|"))
    (edit,) = await editor.formatting("harvest.rules")
    assert edit.new_text == tidy
    assert edit.range == types.Range(types.Position(0, 0), types.Position(GAME.count("\n"), 0))
    editor.type("harvest.rules", tidy)
    assert await editor.formatting("harvest.rules") == []


async def test_a_sheet_that_another_program_changes_is_read_again(editor):
    (sheet := editor.folder / "crops.csv").write_text("name,price\nwheat,1\n")
    rules = 'game "Farm" for 2 players\nkind Crop from "crops.csv"\nphase main:\n    say "{wheat.price}"\n'
    editor.type("farm.rules", rules)
    assert "unknown-name" not in [each.code for each in await editor.problems("farm.rules")]
    (watching,) = editor.client.registered
    assert {"globPattern": "**/*.csv"} in watching.register_options["watchers"]
    sheet.write_text("name,price\nrye,1\n")
    editor.client.diagnostics.clear()
    change = types.FileEvent(sheet.as_uri(), types.FileChangeType.Changed)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([change]))
    assert "unknown-name" in [each.code for each in await editor.problems("farm.rules")]
