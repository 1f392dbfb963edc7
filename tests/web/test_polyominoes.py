"""Placing shapes in Chromium, and printing them."""

import re

import pytest
from click.testing import CliRunner

from rulewright.cli import rulewright as command_line

expect = pytest.importorskip("playwright.sync_api").expect

from web.test_browser import PHONE, click, logged  # noqa: E402

PAVING = """\
game "Paving" for 1 player
board Square: grid 5 by 4
kind Slab:
    | name | outline: shape | two_faced |
    | ell  | "XXX/X.."      | true      |
    | jay  | "XXX/..X"      | false     |
    | rod  | "XXXXXXXXX"    | false     |
state slabs: set of Slab = Slab
state paved: set of Square
rule lying(slab: Slab) = flipped(slab.outline) if slab.two_faced else turned(slab.outline)
phase main:
    repeat 2:
        ask p1:
            action lay(slab in slabs, cells in placements(lying(slab), Square - paved)):
                slabs -= slab
                paved += cells
            action pass
"""


@pytest.fixture
def paving(tmp_path):
    (tmp_path / "paving.rules").write_text(PAVING)
    return tmp_path / "paving.rules"


def cell(page, name):
    return page.locator(f'.cell[data-spot="{name}"]')


def cells(page, marked):
    return " ".join(page.locator(f".cell.{marked}").evaluate_all("all => all.map(each => each.dataset.spot)"))


def holds(page, way):
    expect(page.locator(".held .shape")).to_have_attribute("aria-label", f"the shape {way}")


def test_a_shape_follows_the_pointer_and_is_turned_and_flipped_by_keys(serve, visit, paving):
    page = visit(serve(paving).host)
    expect(page.locator('.face[data-stands-for="Slab:jay"] .shape')).to_have_attribute(
        "aria-label", "the shape XXX/..X"
    )
    click(page, "ell", "#facts")
    cell(page, "c3").hover()
    assert cells(page, "ghost") == "b2 b3 c3 d3"
    page.keyboard.press("t")
    holds(page, "XX/.X/.X")
    assert cells(page, "ghost") == "c2 c3 b4 c4"
    page.keyboard.press("f")
    assert cells(page, "ghost") == "c2 c3 c4 d4"
    cell(page, "a1").hover()
    assert cells(page, "ghost") == "a1 a2 a3 b3"
    cell(page, "a1").click()
    logged(page, "lay ell a1+a2+a3+b3")
    expect(page.locator(".cell .squares")).to_have_count(4)

    click(page, "jay", "#facts")
    expect(page.get_by_role("button", name="Flip")).to_be_disabled()
    cell(page, "b3").click()
    assert cells(page, "misfit") == "c2 a3 b3 c3"
    expect(page.locator("#preview")).to_contain_text("it may not cover a3 or b3")
    page.get_by_role("button", name="Turn").click()
    cell(page, "e2").focus()
    page.keyboard.press("Enter")
    logged(page, "lay jay d1+e1+e2+e3")


def test_on_a_phone_a_shape_is_put_down_and_adjusted_before_it_is_confirmed(serve, visit, paving, context):
    served = serve(paving)
    with context.browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True) as phone:
        page = phone.new_page()
        page.goto(served.host.url)
        page.locator('.lit[data-word="ell"]').first.tap()
        cell(page, "b2").tap()
        assert cells(page, "laid") == "a1 a2 b2 c2"
        cell(page, "c2").tap()
        page.get_by_role("button", name="Flip").tap()
        page.get_by_role("button", name="Turn").tap()
        assert cells(page, "laid") == "b1 c1 c2 c3" and not served.table.match.steps
        page.get_by_role("button", name="Confirm b1, c1, c2, c3").tap()
        logged(page, "lay ell b1+c1+c2+c3")


BOXES = """selector => [...document.querySelectorAll(selector)].map(each => {
    const box = each.getBoundingClientRect(), sheet = each.closest('.page').getBoundingClientRect();
    return [box.x - sheet.x, box.y - sheet.y, box.width, box.height].map(pixels => pixels * 25.4 / 96);
})"""


def test_printed_shapes_fit_the_printed_board_and_have_mirrored_backs(context, paving, tmp_path):
    arguments = ["print", str(paving), "--backs", "-o", str(tmp_path / "paving.html")]
    assert "Slab shapes (3)" in CliRunner().invoke(command_line, arguments).output
    with context.new_page() as page:
        page.emulate_media(media="print")
        page.goto((tmp_path / "paving.html").as_uri())
        fronts, backs = (page.evaluate(BOXES, f".page{side} .polyomino .shape") for side in (":not(.backs)", ".backs"))
        first, second, *_ = page.evaluate(BOXES, ".window .cell .ground")
        drawn = page.locator(".polyomino .shape").evaluate_all("all => all.map(each => each.ariaLabel)")
    pitch = second[0] - first[0]
    assert [[round(side / pitch, 2) for side in box[2:]] for box in fronts] == [[1, 9], [3, 2], [3, 2]]
    for (x, y, width, height), back in zip(fronts, backs, strict=True):
        assert back == pytest.approx([210 - x - width, y, width, height], abs=0.05)
    assert [re.sub("the shape ", "", each) for each in drawn[1:3] + drawn[4:]] == [
        "XXX/X..",
        "XXX/..X",
        "XXX/..X",
        "XXX/X..",
    ]
