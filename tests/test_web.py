"""The selector `url`, through the real yt-dlp, against a server on loopback."""

import json
import os
import shutil
import threading
from datetime import UTC, datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import av
import numpy as np
import pytest
from conftest import ROOT
from mtriage_selectors.url import Youtube, YoutubeOptions
from test_video import counting, film
from yt_dlp.extractor.generic import GenericIE

from mtriage import SetupError


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def copyfile(self, source, output):
        self.server.asked.append((self.path, self.headers["Range"]))
        output.write(source.read(self.server.cut))


@pytest.fixture
def site(tmp_path):
    root = tmp_path / "site"
    for year in (2020, 2022):
        (root / str(year)).mkdir(parents=True)
        clip = film(root / f"{year}/clip.mp4", counting(year - 2010))
        os.utime(clip, (datetime(year, 6, 1, tzinfo=UTC).timestamp(),) * 2)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        server.root, server.asked, server.cut = root, [], None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_items_are_fetched_once_with_their_metadata_and_a_dead_link_fails_alone(project, site):
    listed = f"# Mine\r\n{site.url}/2020/clip.mp4\r\n\r\n{site.url}/2022/clip.mp4 \r\n{site.url}/gone.mp4\r\n"
    (project.root / "list.txt").write_text(listed, "utf-8-sig")
    project.configure(["frames", "flatten"], "url", {"source": "list.txt"})
    assert project.command("run", "config.yml", "--dry-run")[0] == 0
    assert (site.asked, project.out.exists()) == ([], False)

    assert project.run() == {"done": 3, "failed": 1}
    assert "404" in project.results()[f"{site.url}/gone.mp4"]["reason"]
    kept = {path.read_bytes() for path in project.out.glob("url/data/*/*.mp4")}
    assert kept == {path.read_bytes() for path in site.root.glob("*/clip.mp4")}
    facts = [json.loads(path.read_text()) for path in project.out.glob("url/derived/flatten/*/preds.json")]
    assert sorted((one["title"], one["upload_date"]) for one in facts) == [
        ("clip", "20200601"),
        ("clip", "20220601"),
    ]
    site.asked.clear()
    assert (project.run(), site.asked) == ({"reused": 3, "failed": 1}, [])


def test_a_feed_is_narrowed_by_date(project, site):
    items = "".join(
        f'<item><title>Of {y}</title><enclosure url="{site.url}/{y}/clip.mp4"/></item>' for y in (2020, 2022)
    )
    (site.root / "feed.xml").write_text(
        f'<?xml version="1.0"?><rss><channel><title>F</title>{items}</channel></rss>'
    )
    project.configure([], "url", {"source": f"{site.url}/feed.xml", "uploaded_after": 20210101})
    assert project.run() == {"done": 1}
    assert [result["provenance"]["title"] for result in project.results().values()] == ["Of 2022"]
    earlier = "url.uploaded_after=2019-01-01", "url.uploaded_before=2021-01-01T00:00:00Z"
    assert project.tally(*earlier, replace=True).counts == {"done": 1}
    assert [result["provenance"]["title"] for result in project.results().values()] == ["Of 2020"]


def test_a_broken_transfer_is_never_analysed_and_is_taken_up_again(project, site):
    project.configure([], "url", {"source": f"{site.url}/2020/clip.mp4"})
    site.cut = 1100
    assert project.run() == {"failed": 1}
    site.cut, site.asked[:] = None, []
    assert project.run() == {"done": 1}
    assert any(wanted for _, wanted in site.asked)
    assert (
        next(project.out.glob("url/data/*/*.mp4")).read_bytes() == (site.root / "2020/clip.mp4").read_bytes()
    )


def test_the_ready_config_reads_a_picture_on_the_web(project, site, samples):
    shutil.copy(samples / "withdrawal.png", site.root)
    arguments = "--source", f"{site.url}/withdrawal.png", "--folder", "out"
    assert project.command("run", ROOT / "configs/url.yml", *arguments)[0] == 0
    (result,) = project.results().values()
    assert result["detections"] and result["summary"]


MANIFEST = """<?xml version="1.0"?>
<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" mediaPresentationDuration="PT1S"><Period>
<AdaptationSet mimeType="video/mp4">
  <Representation id="small" codecs="avc1.64,mp4a.40.2" height="48">
    <BaseURL>2020/clip.mp4</BaseURL>
  </Representation>
  <Representation id="large" codecs="avc1.64" height="192"><BaseURL>large.mp4</BaseURL></Representation>
</AdaptationSet>
<AdaptationSet mimeType="audio/mp4">
  <Representation id="sound" codecs="mp4a.40.2"><BaseURL>sound.m4a</BaseURL></Representation>
</AdaptationSet>
</Period></MPD>"""


def test_the_best_picture_is_taken_with_its_sound_where_a_site_offers_them_apart(project, site):
    film(site.root / "large.mp4", [frame.repeat(4, 0).repeat(4, 1) for frame in counting(10)])
    with av.open(site.root / "sound.m4a", "w") as sound:
        stream = sound.add_stream("aac", rate=8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        sound.mux([*stream.encode(silence), *stream.encode()])
    (site.root / "clip.mpd").write_text(MANIFEST)
    fixed = {"name": "threshold", "config": {"method": "fixed"}}  # The frames are no drawings.
    project.configure([fixed], "url", {"source": f"{site.url}/clip.mpd", "rate": 10})
    assert project.run() == {"done": 10}
    assert {result["height"] for result in project.results().values()} == {192}
    (kept,) = set(project.out.glob("url/data/*/*")) - set(project.out.glob("url/data/*/meta.json"))
    with av.open(kept) as joined:
        assert sum(frame.samples for frame in joined.decode(audio=0)) >= 8000


def test_yt_dlps_warnings_are_shown_once_and_its_routine_ones_not_at_all(project, site, monkeypatch):
    extract = GenericIE._real_extract

    def warn_and_extract(extractor, url):
        extractor._downloader.report_warning("No supported JavaScript runtime could be found")
        return extract(extractor, url)

    monkeypatch.setattr(GenericIE, "_real_extract", warn_and_extract)
    project.configure([], "url", {"source": [f"{site.url}/{year}/clip.mp4" for year in (2020, 2022)]})
    selector = project.workflow().selector
    assert len(list(selector.select())) == 2
    assert selector.notes() == ["yt-dlp: No supported JavaScript runtime could be found"]


def test_only_web_addresses_are_taken(project):
    project.configure([], "url", {"source": f"file://{project.config}"})
    with pytest.raises(SetupError, match="not an http or https address"):
        project.workflow()


def test_a_youtube_config_becomes_searches(project):
    options = {
        "search_term": "tank",
        "uploaded_after": "2015-05-01T00:00:00Z",
        "uploaded_before": "2015-05-03T00:00:00Z",
    }
    assert Youtube(YoutubeOptions(**options)).addresses() == [
        "ytsearch50:tank after:2015-04-30 before:2015-05-04"
    ]
    project.config.write_text(
        json.dumps({"folder": "out", "select": {"name": "Youtube", "config": options | {"daily": True}}})
    )
    status, output = project.command("run", "config.yml", "--dry-run")
    assert (status, output.count("ytsearch50:tank")) == (0, 2)
