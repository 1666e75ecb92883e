"""The report in real Chromium, from disk, and the summaries that it shows."""

import random
import shutil
import unicodedata
from contextlib import closing

import pytest
from browsing import click_at, make_garden, on_screen, serious_faults, watched
from conftest import AWKWARD
from playwright.sync_api import expect

from mtriage.archive.archive import Archive
from mtriage.archive.search import search
from mtriage.errors import SetupError


@pytest.fixture
def page(browser):
    with watched(browser, offline=True) as context:
        yield context.new_page()


@pytest.fixture
def report(page, archive, tmp_path):
    page.goto((shutil.copytree(archive.out, tmp_path / "moved #1") / "report.html").as_uri())
    return page


@pytest.fixture(scope="module")
def garden(tmp_path_factory):
    names = ["a.png", unicodedata.normalize("NFD", "Võru/Straße 2019.png"), "oak/x-17.png"]
    return make_garden(tmp_path_factory.mktemp("garden"), names)


def sheet(page, garden):
    page.goto((garden.out / "report.html").as_uri() + "#id=a.png")
    expect(page.locator(".line").first).to_be_visible()


def test_a_summary_says_what_was_found_and_doubts_as_doubts(archive):
    assert [sentence["text"] for sentence in archive.results()["day1/both.png"]["summary"]] == [
        "The plan shows 1 task: guard. It may also show main attack.",
        "Guard at the top left. Its letter reads G.",
        "Possibly main attack at the bottom right, pointing right. It could also be attack.",
    ]
    summary = (archive.out / "summary.md").read_text()
    assert "63 overlays read, showing 2 tasks: guard (2)." in summary
    assert "fix" not in summary


def test_names_stay_text(archive, report):
    assert "Failed: [bold]broken.jpg: the file is empty" in archive.output
    assert r"\<img src=x onerror=alert(1)\>" in (archive.out / "summary.md").read_text()
    expect(report.locator("#unread")).to_contain_text("[bold]broken.jpgthe file is empty")
    report.locator(".card").first.click()
    expect(report.locator("#name")).to_have_text(AWKWARD)
    expect(report.locator("#plan")).to_contain_text("<b>bold</b>")


def test_the_address_holds_the_filter_the_overlay_and_the_mark(report):
    count, guard = report.locator("#count"), report.locator(".facet", has_text="guard")
    expect(guard.locator("b")).to_have_text("2")
    expect(report.locator("#progress")).to_have_text("0 of 63 complete")
    guard.click()
    expect(count).to_have_text("2 of 63 overlays")
    report.locator(".facet", has_text="With doubts").click()
    expect(report.locator(".card strong")).to_have_text(["day1/both.png"])
    report.locator(".card").click()
    report.locator(".line", has_text="main attack").click()
    report.reload()
    expect(report.locator(".line[aria-current]")).to_contain_text("Possibly main attack")
    expect(count).to_have_text("1 of 63 overlays")
    report.go_back()
    report.go_back()
    expect(count).to_have_text("2 of 63 overlays")
    report.get_by_role("button", name="Clear").click()
    report.locator("summary", has_text="Folder").click()
    report.locator(".facet", has_text="day2/").click()
    expect(count).to_have_text("1 of 63 overlays")
    report.fill("#to", "2001-01-01")
    expect(count).to_have_text("0 of 63 overlays")


def test_the_query_box_finds_what_search_finds(page, garden):
    words = [
        "oak",
        "rose",
        "tulip",
        "snail",
        "slug",
        "plant",
        "wilted",
        "healthy",
        "and",
        "or",
        "not",
        "(",
        ")",
        ",",
        "võru",
        "VÕRU",
        "strasse",
        "2019",
        "17",
        "path:oak",
        '"old',
        'ben"',
        "ben",
        "olt",
        '"olt',
        'ben"',
        '"old',
        'bin"',
        "tag:old",
        'tag:"old',
        'ben"',
        "tag:ol",
        "state:wilted",
        "state:",
        '"',
        "path:",
        "giant",
        "giant-slug",
        "Giant_Slug",
        "constructor",
        "x-17",
        "a\\.png",
        "[",
        "wilted:slug",
        "oak:snail",
        "rose:slug",
    ]
    dice = random.Random(1)
    queries = [*words, *(" ".join(dice.choices(words, k=dice.randint(2, 5))) for _ in range(300))]
    queries += [
        "not võru",
        '"old bin"',
        'tag:"old ben"',
        "giant slug or (võru and not rose)",
        "(" * 60 + "oak" + ")" * 60,
    ]

    def found(query):
        try:
            return [match["id"] for match in search(archive, query)[0]]
        except SetupError:
            return None

    with closing(Archive(garden.out)) as archive:
        expected = {query: found(query) for query in queries}
    sheet(page, garden)
    script = """async (queries) => {
        const { search } = await import("report/query.js");
        const { cards, kinds } = JSON.parse(document.getElementById("index").textContent);
        return queries.map((query) => search(query, cards, kinds).matches?.map(({ id }) => id) ?? null);
    }"""
    assert dict(zip(queries, page.evaluate(script, queries), strict=True)) == expected
    assert {answer and len(answer) for answer in map(tuple, filter(None, expected.values()))} == {1, 2, 3}
    page.fill("#query", "Võru")
    expect(page.locator("#count")).to_have_text("1 of 3 overlays")
    page.fill("#query", "(oak")
    expect(page.locator("#problem")).to_contain_text("a bracket is not closed")


def test_marks_are_picked_by_their_ink_and_sentences_light_their_links(page, garden):
    sheet(page, garden)
    click_at(page, (30, 30))
    expect(page.locator(".line[aria-current]")).to_contain_text("oak in the lawn")
    expect(page.locator(".mark.chosen .ink")).to_have_attribute("d", "M20,20 40,40")
    expect(page.locator(".mark.linked")).to_have_attribute("data-kind", "bed")
    click_at(page, (125, 225))
    expect(page.locator(".reference")).to_have_text("0010 0020")
    expect(page.locator(".grid text")).to_have_text(["00", "00"])
    page.get_by_role("button", name="Plants").click()
    click_at(page, (30, 30))
    expect(page.locator(".line[aria-current]")).to_contain_text("Lawn")


def test_it_works_by_keyboard_wheel_and_pinch(page, garden):
    def scale():
        return on_screen(page, (1, 0))[0] - on_screen(page, (0, 0))[0]

    sheet(page, garden)
    whole, lines = scale(), page.locator(".line")
    lines.first.focus()
    page.keyboard.press("Tab")
    expect(lines.nth(1)).to_be_focused()
    page.keyboard.press("Space")
    assert scale() != whole
    page.keyboard.press("ArrowDown")
    expect(lines.nth(2)).to_have_attribute("aria-current", "true")
    page.keyboard.press("0")
    page.keyboard.press("+")
    assert scale() == pytest.approx(1.5 * whole, rel=0.01)
    page.mouse.move(*(at := on_screen(page, (200, 150))))
    page.mouse.wheel(0, -200)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50)))")
    assert (scale() > 2 * whole, on_screen(page, (200, 150))) == (True, pytest.approx(at, abs=2))
    before, fingers = scale(), page.context.new_cdp_session(page)
    for kind, gap in (("touchStart", 100), ("touchMove", 50), ("touchEnd", 0)):
        points = [{"x": at[0] + side * gap, "y": at[1], "id": side + 1} for side in (-1, 1) if gap]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert scale() == pytest.approx(before / 2, rel=0.05)
    page.keyboard.press("n")
    expect(page.locator("#name")).not_to_have_text("a.png")


@pytest.mark.parametrize(("size", "scheme"), [((1366, 768), "light"), ((360, 700), "dark")])
def test_the_sheet_stays_beside_its_plan_and_is_accessible(page, garden, size, scheme):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.emulate_media(color_scheme=scheme)
    sheet(page, garden)
    page.locator("#plan summary").last.click()
    page.locator(".line").last.click()
    for part in (".viewer", ".line[aria-current]", ".mark.chosen"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.95)
    assert serious_faults(page) == []
    page.click("#all")
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    assert serious_faults(page) == []


def test_zoom_reaches_the_scans_own_pixels(page, project):
    project.configure([project.plugin("find", "return Findings()")])
    project.picture("large one.png", 200, (2400, 1200))
    project.run()
    page.goto((project.out / "report.html").as_uri())
    page.locator(".card").click()
    page.get_by_role("button", name="Zoom in").click(click_count=3)
    expect(page.locator("image.scan")).to_have_attribute("href", "./../in/large%20one.png")


def test_paper_names_the_filter_and_what_was_not_read(report):
    assert report.locator(".card").count() < 63
    report.fill("#query", "not guard")
    report.evaluate("window.print = () => dispatchEvent(new Event('beforeprint'))")
    report.click("#print")
    expect(report.locator("#paper article figure")).to_have_count(61)
    expect(report.locator("#paper")).to_contain_text("61 of 63 overlays. Filter: not guard.")
    expect(report.locator("#paper")).to_contain_text("[bold]broken.jpgthe file is empty")


def test_without_its_pictures_it_says_so(page, garden, tmp_path):
    page.goto(shutil.copy(garden.out / "report.html", tmp_path / "alone.html").as_uri())
    expect(page.locator(".card").first).to_contain_text("Picture missing")
    page.locator(".card").first.click()
    expect(page.locator(".notice")).to_contain_text("The picture is missing")
    expect(page.locator("#plan")).to_contain_text("oak in the lawn")
