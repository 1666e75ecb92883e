"""The report in real Chromium, and the summaries that it shows."""

import shutil

import pytest
from conftest import AWKWARD
from playwright.sync_api import expect


@pytest.fixture
def page(browser, archive, tmp_path):
    moved = shutil.copytree(archive.out, tmp_path / "moved #1")
    page, troubles = browser.new_page(offline=True), []
    for event in ("pageerror", "dialog", "requestfailed"):
        page.on(event, lambda trouble: troubles.append(trouble))
    page.goto((moved / "report.html").as_uri())
    yield page
    page.close()
    assert troubles == []


def test_a_summary_says_what_was_found_and_doubts_as_doubts(archive):
    assert [sentence["text"] for sentence in archive.results()["day1/both.png"]["summary"]] == [
        "The plan shows 1 task: guard. It may also show main attack.",
        "Guard at the top left. Its letter reads G.",
        "Possibly main attack at the bottom right, pointing right. It could also be attack.",
    ]
    summary = (archive.out / "summary.md").read_text()
    assert "63 overlays read, showing 2 tasks: guard (2)." in summary
    assert "fix" not in summary


def test_names_stay_text(archive, page):
    assert "Failed: [bold]broken.jpg: the file is empty" in archive.output
    assert r"\<img src=x onerror=alert(1)\>" in (archive.out / "summary.md").read_text()
    expect(page.locator("article h2").first).to_have_text(AWKWARD)
    expect(page.locator("article").first).to_contain_text("<b>bold</b>")
    expect(page.locator("#failed")).to_contain_text("[bold]broken.jpgthe file is empty")


def test_boxes_and_sentences_are_tied_and_work_by_keyboard(page):
    card = page.locator("article", has_text="both.png")
    card.locator(".box").last.hover()
    expect(card.locator(".task.lit")).to_contain_text("Possibly main attack")
    card.locator(".task").first.press("Enter")
    expect(card.locator(".box").first).to_have_class("box lit")
    expect(card.locator(".sheet")).to_have_attribute("viewBox", "0 0 180 135")


def test_filters(page):
    count = page.locator("#count")
    page.locator("#chart button", has_text="guard").click()
    expect(count).to_have_text("2 of 63")
    page.select_option("[name=doubt]", "some")
    expect(page.locator("article h2")).to_have_text(["day1/both.png"])
    page.get_by_role("button", name="Clear").click()
    expect(count).to_have_text("63 of 63")
    page.select_option("[name=folder]", "day2/")
    expect(count).to_have_text("1 of 63")
    page.fill("[name=to]", "2001-01-01")
    expect(count).to_have_text("0 of 63")


def test_it_fits_a_phone_and_prints_every_overlay(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("article").count() < 63
    page.pdf()
    assert page.locator("article").count() == 63
