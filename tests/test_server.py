"""Review and capture, on a real server, in real Chromium."""

import io
import mimetypes
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import pytest
from conftest import AWKWARD, FIND, labels, make_archive, wait_for
from PIL import Image
from playwright.sync_api import expect
from starlette.testclient import TestClient

from mtriage.archive.archive import Archive
from mtriage.server.app import create_app
from mtriage.server.reader import Reader

expect.set_options(timeout=60_000)


@contextmanager
def serving(project, *flags):
    process = project.start("serve", "out", "--port", 0, *flags)
    try:
        line = process.stdout.readline()
        assert line.startswith("Review:"), line + process.stdout.read()
        yield line.split()[1]
    finally:
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=60)
    assert "Traceback" not in output, output


def client(address, **options):
    return httpx.Client(base_url=address, timeout=120, trust_env=False, **options)


@pytest.fixture
def page(browser):
    context = browser.new_context(
        permissions=["geolocation"], geolocation={"latitude": 58.4, "longitude": 26.7}
    )
    page, troubles = context.new_page(), []
    for event in ("pageerror", "dialog"):
        page.on(event, lambda trouble: troubles.append(trouble))
    yield page
    context.close()
    assert troubles == []


def drag(page, start, end):
    """In the picture's pixels."""
    to_screen = "([x, y]) => new DOMPoint(x, y).matrixTransform(sheet.getScreenCTM()).toJSON()"
    for point, button in ((start, page.mouse.down), (end, page.mouse.up)):
        at = page.evaluate(to_screen, point)
        page.mouse.move(at["x"], at["y"], steps=3)
        button()


def test_corrections_are_saved_at_once_and_survive_force_renaming_and_a_new_model(tmp_path, page):
    project = make_archive(tmp_path)
    with serving(project) as address:
        page.goto(address)
        expect(page.locator("#name")).to_have_text("day1/both.png")
        expect(page.locator(".task.lit")).to_contain_text("Possibly main attack")
        page.keyboard.press("x")
        expect(page.locator(".task")).to_have_count(1)
        page.keyboard.press("u")
        expect(page.locator(".task")).to_have_count(2)
        drag(page, (350, 260), (330, 250))
        expect(page.locator(".task.lit")).to_contain_text("Corrected in review")
        drag(page, (150, 100), (250, 180))
        page.locator("#typed").fill("main")
        page.keyboard.press("Enter")
        expect(page.locator(".task")).to_have_count(3)
        page.keyboard.press("l")
        page.locator("#labels button", has_text="guard").click()
        expect(page.locator(".task.corrected", has_text="Guard in the centre")).to_be_visible()
        page.keyboard.press("c")
        expect(page.locator("#complete")).to_have_attribute("aria-pressed", "true")
        page.keyboard.press("n")
        expect(page.locator("#name")).to_have_text(AWKWARD)
        wait_for(lambda: project.results()["day1/both.png"].get("complete"))

    (project.source / "day1/both.png").rename(project.source / "renamed.png")
    project.plugin("find", FIND.replace('"guard"', '"cover"'))
    assert project.command("run", "config.yml", "--force")[0] == 1
    result = project.results()["renamed.png"]
    assert labels(result) == ["guard", "guard", "main_attack"]
    assert all(found["corrected"] for found in result["detections"])
    assert result["detections"][0]["box"] == pytest.approx([280, 210, 380, 290], abs=2)
    assert "The plan shows 3 tasks" in (project.out / "summary.md").read_text()
    page.goto((project.out / "report.html").as_uri())
    page.fill("[name=words]", "renamed")
    expect(page.locator(".task.corrected")).to_have_count(3)


@pytest.fixture
def capturing(project):
    body = """
    while (HERE / "hold").exists(): time.sleep(0.02)
    return Findings(detections=[Detection(label="fix", score=0.9, box=(1, 1, 30, 20))])
    """
    project.configure([project.plugin("find", body), "plan-summary"])
    project.picture("a.png")
    project.run()
    return project


def test_capture_through_the_camera_joins_the_archive(capturing, page):
    with serving(capturing) as address:
        page.goto(f"{address}capture")
        page.set_input_files("#photo", capturing.source / "a.png")
        expect(page.locator("#sheet")).to_have_attribute("viewBox", "0 0 40 30")
        page.check("#locate")
        page.fill("#every", "2")
        page.click("#live")
        wait_for(lambda: len(capturing.calls("find")) > 6)
        expect(page.locator(".task")).to_contain_text("Fix at the top left")
        assert not (capturing.out / "captures").exists()
        page.click("#keep")
        expect(page.locator("#status")).to_contain_text("Kept as captures/")
        page.goto("about:blank")
        wait_for(lambda: len(capturing.results()) == 2)
    assert len(set(capturing.calls("find"))) == 2, "one worker serves every frame"
    assert capturing.run() == {"reused": 2}
    kept = list(capturing.results().values())[1]
    assert (labels(kept), kept["provenance"]["latitude"], kept["width"] > 600) == (["fix"], 58.4, True)


def test_the_api_drops_frames_when_busy_and_refuses_what_is_wrong(capturing):
    picture = (capturing.source / "a.png").read_bytes()
    with serving(capturing) as address, client(address) as api, ThreadPoolExecutor() as pool:
        assert api.post("/api/read", content=picture).json()["detections"][0]["label"] == "fix"
        (capturing.root / "hold").touch()
        calls, slow = len(capturing.calls("find")), pool.submit(api.post, "/api/read", content=picture)
        wait_for(lambda: len(capturing.calls("find")) > calls)
        assert api.post("/api/read?live=true", content=picture).status_code == 429
        (capturing.root / "hold").unlink()
        assert slow.result().status_code == 200

        assert api.post("/api/read", content=b"text").status_code == 422
        assert api.post("/api/read?keep=1", content=picture[:50]).status_code == 422
        assert api.post("/api/read", content=bytes(50_000_001)).status_code == 413
        assert api.get("/api/overlay?id=absent").status_code == 404
        change = {"revision": 0, "correction": {"complete": True}}
        assert [api.put("/api/overlay?id=a.png", json=change).status_code for _ in "12"] == [200, 409]
        assert api.put("/api/overlay?id=a.png", json={"revision": "x"}).status_code == 422
        assert api.get("/", headers={"Host": "other.example"}).status_code == 403
        assert (
            api.post("/api/read", content=picture, headers={"Origin": "http://other.example"}).status_code
            == 403
        )
        assert api.get("/corrections.sqlite").status_code == 404


def test_any_other_address_needs_the_token_and_offers_tls(capturing):
    with serving(capturing, "--host", "127.0.0.2", "--tls") as link:
        address, token = re.fullmatch(r"(https://.*)\?token=(.{20,})", link).groups()
        with client(address, verify=False, follow_redirects=True) as api:
            assert [api.get(path).status_code for path in ("/", "/api/overlays", "/?token=x")] == [401] * 3
            assert api.get("/api/overlays", headers={"Authorization": f"Bearer {token}"}).status_code == 200
            assert [api.get(path).status_code for path in (link, "/api/overlays")] == [200, 200]


def test_a_refused_upload_is_not_kept(project):
    project.configure([project.plugin("picky", "assert element.image[0, 0] == 0")])
    project.picture("a.png")
    project.run()
    before = sorted(project.out.glob("[!.]*/*"))
    Image.new("L", (40, 30), 9).save(upload := io.BytesIO(), "PNG")
    with closing(Reader(project.out)) as reader:
        assert reader.read(upload.getvalue(), {})["status"] == "failed"
    with closing(Archive(project.out)) as archive:
        assert [entry.result["id"] for entry in archive.entries()] == ["a.png"]
    assert sorted(project.out.glob("[!.]*/*")) == before
    assert project.run() == {"reused": 1}


def test_scripts_are_served_as_scripts_whatever_the_system_says(capturing, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    with TestClient(create_app(capturing.out, None, print), "http://localhost") as api:
        assert api.get("/review.js").headers["content-type"].startswith("text/javascript")
