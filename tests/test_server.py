"""Capture and the HTTP API, on a real server, in real Chromium."""

import io
import mimetypes
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import pytest
from browsing import Served, serious_faults, watched
from conftest import labels, wait_for
from PIL import Image
from playwright.sync_api import expect
from starlette.testclient import TestClient

from mtriage.archive.archive import Archive
from mtriage.server.app import create_app
from mtriage.server.reader import Reader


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
    place = {"permissions": ["geolocation"], "geolocation": {"latitude": 58.4, "longitude": 26.7}}
    with watched(browser, ignore_https_errors=True, **place) as context:
        yield context.new_page()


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


def kept_files(project):
    return sorted(path.read_bytes() for path in project.out.glob("captures/*") if path.suffix != ".json")


def test_capture_over_tls_needs_the_token_and_joins_the_archive(capturing, page):
    with serving(capturing, "--host", "127.0.0.2", "--tls") as link:
        address, token = re.fullmatch(r"(https://.*)\?token=(.{20,})", link).groups()
        with client(address, verify=False, follow_redirects=True) as api:
            assert [api.get(path).status_code for path in ("/", "/api/overlays", "/?token=x")] == [401] * 3
            assert api.get("/api/overlays", headers={"Authorization": f"Bearer {token}"}).status_code == 200
            assert [api.get(path).status_code for path in (link, "/api/overlays")] == [200, 200]
        page.goto(f"{address}capture?token={token}")
        page.check("#locate")
        page.fill("#every", "2")
        page.click("#live")
        wait_for(lambda: len(capturing.calls("find")) > 6)
        expect(page.locator(".line")).to_contain_text("Fix at the top left")
        assert not (capturing.out / "captures").exists()
        page.click("#keep")
        expect(page.locator("#status")).to_contain_text("Kept as captures/")
        wait_for(lambda: len(capturing.results()) == 2)
        page.click("#live")
        expect(page.locator("#keep")).to_be_enabled()
        page.set_input_files("#photo", capturing.source / "a.png")
        expect(page.locator("#live")).to_have_attribute("aria-pressed", "false")
        expect(page.locator("#status")).to_be_empty()
        expect(page.locator(".sheet image")).to_have_attribute("width", "40")
        page.goto("about:blank")
    assert len(set(capturing.calls("find"))) == 2, "one worker serves every frame"
    assert capturing.run() == {"reused": 2}
    kept = list(capturing.results().values())[1]
    assert (labels(kept), kept["provenance"]["latitude"], kept["width"] > 600) == (["fix"], 58.4, True)


def test_keep_means_this_photo_once_whatever_the_server_does(capturing, page):
    first, second, third = (capturing.picture(f"{shade}.png", shade) for shade in (1, 2, 3))
    Image.new("L", (50, 20), 4).save(tiff := capturing.root / "scan.tiff")
    status = page.locator("#status")
    with Served(capturing.out) as server:
        review = page.context.new_page()
        review.goto(server.address)
        page.goto(f"{server.address}capture")
        page.set_input_files("#photo", tiff)
        expect(page.locator(".sheet image")).to_have_attribute("href", re.compile("^data:image/jpeg"))

        (capturing.root / "hold").touch()
        page.set_input_files("#photo", first)
        expect(status).to_have_text("Reading…")
        page.click("#keep")
        (capturing.root / "hold").unlink()
        expect(status).to_contain_text("Kept as")
        assert kept_files(capturing) == [first.read_bytes()]
        page.check("#locate")
        expect(status).to_contain_text("with its location")
        expect(review.locator("#count")).to_have_text("2 overlays")
        assert serious_faults(page) == []

        page.set_input_files("#photo", first)
        page.fill("#title", "Red team")
        page.click("#keep")
        expect(page.locator("#kept input")).to_have_value("Red team")

        server.stop()
        for photo in (second, third):
            page.set_input_files("#photo", photo)
            expect(status).to_contain_text("cannot be reached")
            page.click("#keep")
            expect(status).to_contain_text("Held")
        page.goto("about:blank")
        server.start()
        page.goto(f"{server.address}capture")
        expect(page.locator("#kept .capture")).to_have_count(3)
        assert kept_files(capturing) == sorted(photo.read_bytes() for photo in (first, second, third))
        for _ in range(2):
            page.locator("#kept .capture:has(input:not([value])) button").first.click()
        expect(page.locator("#kept .capture")).to_have_count(2)
    facts = [result["provenance"] for name, result in capturing.results().items() if name != "a.png"]
    assert [(one.get("title"), one["latitude"]) for one in facts] == [("Red team", 58.4), (None, 58.4)]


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
        assert api.get("/api/index", headers={"mtriage-archive": "another"}).status_code == 421
        assert api.delete("/api/capture?id=a.png").status_code == 404
        assert api.get("/corrections.sqlite").status_code == 404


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


def test_pages_and_previews_have_their_types_whatever_the_system_says(capturing, monkeypatch):
    mimetypes.init()
    monkeypatch.setattr(Reader, "warm_up", lambda self: None)
    for suffix in (".html", ".jpg"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    with TestClient(create_app(capturing.out, None, print), "http://localhost") as api:
        answers = [api.get(path) for path in ("/", "/report.html", capturing.results()["a.png"]["preview"])]
    assert [one.headers["content-type"][:9] for one in answers] == ["text/html", "text/html", "image/jpe"]
