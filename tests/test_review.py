"""Review, on a real server, in real Chromium."""

import random
from contextlib import closing
from itertools import count

import pytest
from browsing import Served, click_at, drag, make_garden, serious_faults, watched
from conftest import FIND, Project, labels, wait_for
from playwright.sync_api import expect

from mtriage.archive.editing import Conflict, Edit
from mtriage.model.corrections import Correction
from mtriage.model.results import all_marks
from mtriage.server.reader import Reader
from mtriage.server.review import Review
from mtriage.store.corrections import Corrections


@pytest.fixture(autouse=True)
def without_a_warm_worker(monkeypatch):
    monkeypatch.setattr(Reader, "warm_up", lambda self: None)


@pytest.fixture
def garden(tmp_path):
    return make_garden(tmp_path)


@pytest.fixture
def server(garden):
    with Served(garden.out) as served:
        yield served


@pytest.fixture
def context(browser):
    with watched(browser) as opened:
        yield opened


@pytest.fixture
def page(context, server):
    return tab(context, server)


def tab(context, server):
    page = context.new_page()
    page.goto(server.address)
    expect(chosen(page)).to_contain_text("Slug")
    return page


def chosen(page):
    return page.locator(".line[aria-current]")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, name="a.png"):
    """The marks that the server has, by label, once the page says that it has all the edits."""
    expect(page.locator("#status")).to_have_text("Saved")
    result = page.evaluate("async (id) => (await (await fetch(`/api/overlay?id=${id}`)).json()).result", name)
    return {mark["label"]: mark for mark in all_marks(result)} | {"": result}


def choose(page, text):
    page.locator(".line", has_text=text).first.click()


def test_undo_takes_back_only_its_own_tabs_step(page, context, server):
    other = tab(context, server)
    press(page, "1")
    assert "worm" in saved(page)
    choose(other, "Snail")
    press(other, "x")
    saved(other)
    press(page, "u")
    marks = saved(page)
    assert (labels(marks[""]), marks["slug"]["uncertain"]) == (["giant_slug", "slug"], True)
    press(page, "r")
    expect(other.locator(".line", has_text="Worm")).to_be_visible()
    choose(other, "Worm")
    other.get_by_label("Dashed").check()
    saved(other)
    press(page, "u")
    expect(page.locator("#alerts")).to_contain_text("changed again elsewhere")
    assert saved(other)["worm"]["dashed"] is True


def test_a_conflict_is_held_until_the_person_decides(page, context, server):
    page.fill("#note", "mine")
    other = tab(context, server)
    other.fill("#note", "theirs")
    press(other, "Tab")
    saved(other)
    page.reload()
    expect(page.locator("#alerts")).to_contain_text("note “mine”")
    page.get_by_role("button", name="Save mine anyway").click()
    assert saved(page)[""]["note"] == "mine"


def test_edits_outlast_a_stopped_server_and_stay_on_their_overlay(page, server, garden):
    server.stop()
    press(page, "x")
    expect(page.locator("#rejected")).to_contain_text("slug")
    expect(page.locator("#status")).to_have_text("1 not saved")
    press(page, "n")
    expect(page.locator("#plan")).to_contain_text("cannot be shown. The server cannot be reached.")
    press(page, "x", "c")
    page.goto("about:blank")
    server.start()
    page.goto(server.address)
    assert labels(saved(page)[""]) == ["giant_slug", "snail"]
    assert "corrected" not in saved(page, "b.png")[""]
    assert len(Corrections(garden.out).history(saved(page)[""]["content"])) == 1


def test_a_slip_of_the_hand_does_no_harm(page):
    page.locator("#query").press_sequentially("a.png 1 x c")
    page.fill("#query", "")
    press(page, "Escape", "1")
    marks = saved(page)
    assert (labels(marks[""]), marks["worm"]["heading"]) == (["giant_slug", "snail", "worm"], 80)
    page.get_by_role("button", name="Reject").dblclick()
    assert labels(saved(page)[""]) == ["giant_slug", "snail"]
    page.reload()
    page.get_by_role("button", name="Restore").click()
    assert saved(page)[""] == marks[""]
    press(page, "c")
    assert all(mark["corrected"] for mark in saved(page)[""]["detections"])
    expect(page.locator("#progress")).to_have_text("1 of 2 complete")
    page.reload()
    page.get_by_role("button", name="Complete").click()
    assert saved(page)[""] == marks[""]


def test_every_field_and_link_can_be_put_right(page):
    page.get_by_label("Eats", exact=True).select_option(label="Rose · wilted (p2)")
    press(page, "d")
    click_at(page, (260, 200))
    choose(page, "oak in the lawn")
    page.get_by_label("State").select_option("healthy")
    page.get_by_label("Tag").fill("Young Ben")
    page.get_by_label("Bed: pick on the sheet").click()
    press(page, "0")
    click_at(page, (380, 280))
    expect(chosen(page)).to_contain_text("oak in the border")
    assert serious_faults(page) == []
    marks = saved(page)
    assert (marks["slug"]["eats"], marks["slug"]["heading"]) == ([marks["rose"]["id"]], 180)
    assert (marks["oak"]["state"], marks["oak"]["tag"]) == ("healthy", "Young Ben")
    assert marks["oak"]["strokes"] == [[[20, 20], [40, 40]]]


def test_a_missed_mark_is_added_by_its_strokes_or_by_a_box(page):
    press(page, "s")
    expect(page.locator("#prompt")).to_contain_text("Click strokes")
    click_at(page, (300, 200))
    drag(page, (230, 240), (370, 240), (370, 280), (230, 280))
    press(page, "Enter")
    expect(page.locator("#labels h2").first).to_have_text("Suggested")
    assert serious_faults(page) == []
    press(page, "Enter")
    worm = saved(page)["worm"]
    assert (len(worm["strokes"]), worm["box"]) == (2, pytest.approx([250, 200, 350, 260], abs=5))
    press(page, "e")
    expect(page.locator("#prompt")).to_contain_text("Click strokes")
    click_at(page, (300, 260))
    press(page, "Enter")
    assert len(saved(page)["worm"]["strokes"]) == 1

    click_at(page, (60, 200))
    expect(chosen(page)).to_contain_text("Lawn")
    drag(page, (50, 180), (90, 230))
    page.keyboard.type("tul\n")
    marks = saved(page)
    assert (marks["tulip"]["box"], marks["lawn"]["box"]) == ([50, 180, 90, 230], [0, 0, 200, 300])
    drag(page, (70, 180), (80, 190))
    drag(page, (100, 240), (120, 250))
    assert saved(page)["tulip"]["box"] == [60, 190, 120, 250]

    press(page, "b", "Space", "Shift+ArrowRight", "Shift+ArrowDown", "Space")
    page.keyboard.type("stake\n")
    assert [mark["box"][:2] for mark in saved(page)[""]["marks"] if mark.get("corrected")][-1] == [200, 150]


def test_corrections_survive_force_renaming_and_a_new_model(tmp_path, context):
    project = Project(tmp_path)
    project.configure([project.plugin("find", FIND), "plan-summary"])
    for name, shade in {"day1/a.png": 1, "day1/both.png": 3}.items():
        project.picture(name, shade, size=(400, 300))
    project.run()
    with Served(project.out) as server:
        page = context.new_page()
        page.goto(server.address)
        expect(page.locator("#name")).to_have_text("day1/both.png")
        expect(chosen(page)).to_contain_text("Possibly main attack")
        drag(page, (350, 220), (330, 210))
        drag(page, (150, 100), (250, 180))
        page.locator("#labels button", has_text="guard").click()
        expect(page.locator(".line.corrected", has_text="Guard in the centre")).to_be_visible()
        press(page, "c")
        wait_for(lambda: project.results()["day1/both.png"].get("complete"))

    (project.source / "day1/both.png").rename(project.source / "renamed.png")
    project.plugin("find", FIND.replace('"guard"', '"cover"'))
    project.run(force=True)
    result = project.results()["renamed.png"]
    assert labels(result) == ["guard", "guard", "main_attack"]
    assert all(found["corrected"] for found in result["detections"])
    assert result["detections"][0]["box"] == pytest.approx([280, 210, 380, 290], abs=2)
    assert "The plan shows 3 tasks" in (project.out / "summary.md").read_text()
    page.goto((project.out / "report.html").as_uri() + "#id=renamed.png")
    expect(page.locator(".line.corrected")).to_have_count(3)


def test_a_server_mends_the_outputs_that_a_killed_one_left_stale(garden):
    Corrections(garden.out).save(garden.results()["a.png"]["content"], Correction(note="late"), after=0)
    with Served(garden.out):
        wait_for(lambda: garden.results()["a.png"].get("note") == "late")


def test_any_edits_undo_to_where_they_began_and_none_applies_twice(garden):
    dice, keys = random.Random(2), map(str, count())

    def state():
        result = review.overlay("a.png")["result"]
        return sorted(map(str, all_marks(result))), result.get("complete", False), result.get("note")

    with closing(Review(garden.out, pytest.fail)) as review:
        steps = []
        for _ in range(30):
            overlay = review.overlay("a.png")
            ids = [mark["id"] for mark in all_marks(overlay["result"]) if mark.get("kind") != "stake"]
            changes = [
                {"action": "restore", "mark": mark["id"]} for mark in overlay["correction"]["rejected"]
            ]
            changes += [
                {"action": "set", "mark": dice.choice(ids), "fields": {"heading": dice.randrange(360)}},
                {"action": "reject", "mark": dice.choice(ids)},
                {"action": "add", "mark": f"n{next(keys)}", "fields": {"label": "worm", "box": [1, 2, 8, 9]}},
                {"action": "note", "text": next(keys)},
                {
                    "action": dice.choice(["complete", "reopen"]),
                    "kinds": [dice.choice(["detection", "plant"])],
                },
            ]
            steps.append((state(), edit := Edit(key=next(keys), **dice.choice(changes))))
            assert review.edit("a.png", edit) == review.edit("a.png", edit)
        for before, edit in reversed(steps):
            review.edit("a.png", Edit(key=next(keys), action="undo", undoes=edit.key))
            assert state() == before
        with pytest.raises(Conflict, match="another picture"):
            review.edit("a.png", Edit(key="late", action="note", text="x", content="other"))


def test_the_full_picture_is_refused_once_its_file_has_changed(page, garden):
    garden.picture("b.png", 7)
    status = "async (path) => (await fetch(path)).status"
    assert [page.evaluate(status, f"/api/{name}?id=b.png") for name in ("picture", "strokes")] == [422, 200]
