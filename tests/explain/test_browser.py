"""The page, in a real Chromium."""

import shutil

import pytest
from samples import CANDS, REFS

pytestmark = pytest.mark.extras


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "These tests need Chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("dialog", lambda dialog: (events.append("dialog"), dialog.dismiss()))

    def load(alignment):
        alignment.to_html(tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield load
    assert events == [(tmp_path / "page.html").as_uri()]


def style(element, name, part=None):
    return element.evaluate("(e, [name, part]) => getComputedStyle(e, part)[name]", [name, part])


def test_hovering_shows_the_partner_and_outlines_it(show, scorer):
    alignment = scorer.align(CANDS[1], REFS[1])
    word, page = alignment.candidate_words[-2], show(alignment)
    ours, partner = page.locator(".candidate .unit").last, page.locator(f".r{word.match}")
    assert (style(ours, "content", "::after"), style(partner, "outlineStyle")) == ("none", "none")
    ours.hover()
    assert word.match_text in style(ours, "content", "::after")
    assert (partner.inner_text(), style(partner, "outlineStyle")) == (word.match_text, "dashed")


def test_markup_in_a_text_is_only_text(show, scorer):
    texts = '<script>alert(1)</script>"><b>', "</style><img src=x onerror=alert(1)>"
    page = show(scorer.align(*texts))
    assert tuple(page.locator(".text").all_inner_texts()) == texts
    assert page.locator("script, img, .text b").count() == 0


def test_right_to_left_text_runs_right_to_left(show, scorer):
    page = show(scorer.align("ירד גשם היום", "Rain fell today"))
    for side, order in [("candidate", True), ("reference", False)]:
        lefts = [unit.bounding_box()["x"] for unit in page.locator(f".{side} .unit").all()]
        assert len(lefts) >= 3
        assert lefts == sorted(lefts, reverse=order)
