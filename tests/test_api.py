import io
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import mtriage
from mtriage import testing

CORNERS = """
corners = [element.image[0, 0].tolist(), element.image[-1, -1].tolist()]
return Findings(data={"corners": corners, "level": self.options.level}, files={"note.txt": b"seen"})
"""
COUNTS_SETUP = """
def setup(self):
    with open(HERE / "setup.calls", "a") as log:
        log.write("once\\n")
"""


@pytest.fixture
def config(project):
    project.configure([project.plugin("corners", CORNERS, extra=COUNTS_SETUP + f"# {project.root}")])
    return project.config


def corners(results):
    return [result["data"]["corners"]["corners"] for result in results]


def pages(*shades):
    return [Image.new("L", (40, 30), shade) for shade in shades]


def sheet():
    """White, with a black pixel at the top left."""
    pixels = np.full((30, 40), 255, np.uint8)
    pixels[0, 0] = 0
    return pixels


def test_read_gives_what_the_starter_config_gives_for_a_path_an_array_and_an_image(samples, tmp_path):
    path = samples / "withdrawal.png"
    (line,) = mtriage.run(samples.parent / "config.yml", source=path, folder=tmp_path, debug=True)
    del line["preview"]
    assert line["detections"] and line["summary"]
    assert mtriage.read(str(path)) == [line]
    for picture in (Image.open(path), np.asarray(Image.open(path))):
        (result,) = mtriage.read(picture)
        assert result == line | {"id": "image", "source": "image", "content": result["content"]}


@pytest.mark.parametrize("name", ["book.pdf", "book.tif"])
def test_read_gives_every_page(project, config, name):
    first, *others = pages(0, 255, 0)
    first.save(project.source / name, save_all=True, append_images=others)
    results = mtriage.read(project.source / name, config)
    assert [result["id"] for result in results] == [f"{name}#{page}" for page in (1, 2, 3)]
    assert [np.mean(seen) > 127 for seen in corners(results)] == [False, True, False]


def test_an_open_tiff_gives_every_page_unless_it_has_been_moved_to_a_later_one(project, config):
    first, *others = pages(10, 20, 30)
    first.save(project.source / "book.tif", save_all=True, append_images=others, compression="tiff_lzw")
    with Image.open(project.source / "book.tif") as book:
        assert (corners(mtriage.read(book, config)), book.tell()) == ([[10, 10], [20, 20], [30, 30]], 0)
        book.seek(1)
        assert corners(mtriage.read(book, config)) == [[20, 20]]


@pytest.mark.parametrize(
    "picture",
    [
        sheet() > 0,
        sheet() / 255,
        sheet() / 250 - 0.01,
        sheet().astype(np.float32),
        sheet().astype(np.int64),
        sheet().astype(np.uint16) * 257,
        sheet()[..., None],
        np.asfortranarray(np.dstack([sheet()] * 3)),
        np.dstack([sheet() / 255] * 3),
        np.dstack([sheet() * 0] * 3 + [255 - sheet()]),
        *(Image.fromarray(sheet()).convert(mode) for mode in ("1", "P", "LA", "RGBA", "CMYK", "YCbCr", "F")),
        Image.fromarray(sheet()).convert("RGB").convert("HSV"),
    ],
)
def test_any_depth_and_mode_is_seen_as_it_looks(config, picture):
    ((ink, paper),) = corners(mtriage.read(picture, config))
    assert (np.max(ink), np.min(paper)) == (0, 255)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_an_image_is_turned_upright_and_put_on_white_as_its_file_is(project, config, suffix):
    image, exif, path = (
        Image.fromarray(sheet() // 2).convert("P"),
        Image.Exif(),
        project.source / f"a.{suffix}",
    )
    exif[0x0112] = 7
    image.save(path, exif=exif, transparency=127)
    (of_file,), (of_image,) = mtriage.read(path, config), mtriage.read(Image.open(path), config)
    assert (of_image["width"], of_image["height"], of_image["data"]) == (30, 40, of_file["data"])


def test_models_stay_loaded_until_the_chain_changes(project, config):
    for shade in (1, 2, 2):
        assert corners(mtriage.read(pages(shade)[0], config)) == [[shade, shade]]
    assert len(project.calls("setup")) == 1
    (result,) = mtriage.read(sheet(), config, settings={"corners.level": np.int64(7)})
    assert result["data"]["corners"]["level"] == 7
    project.plugin("corners", "return Findings(data={'corners': 'edited'})")
    assert corners(mtriage.read(sheet(), config)) == ["edited"]


def test_read_leaves_no_files_and_no_path_to_one(project, config, monkeypatch, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.chdir(scratch)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    path = project.picture("a.png")
    for picture in (path, sheet()):
        (result,) = mtriage.read(picture, config)
        assert (result["files"], "preview" in result) == ({"note.txt": b"seen"}, False)
    assert (list(scratch.iterdir()), list(project.source.iterdir())) == ([], [path])
    assert (project.out.exists(), Image.MAX_IMAGE_PIXELS) == (False, 100)


def test_threads_each_get_their_own_result(project, config):
    with ThreadPoolExecutor(4) as pool:
        seen = pool.map(lambda page: corners(mtriage.read(page, config)), pages(*range(12)))
    assert (list(seen), len(project.calls("setup"))) == ([[[shade] * 2] for shade in range(12)], 1)


def test_what_cannot_be_read_raises_with_its_name_and_cause(project, config):
    whole = project.picture("whole.png", size=(400, 300)).read_bytes()
    for name, content, cause in [("cut.png", whole[:90], "truncated"), ("a.txt", b"words", "not a picture")]:
        (project.source / name).write_bytes(content)
        with pytest.raises(mtriage.InputError, match=f"{name}: .*{cause}"):
            mtriage.read(project.source / name, config)
    for picture, cause in [
        (project.source, "is a folder"),
        (np.zeros((3, 30, 40), np.uint8), r"shape \(3, 30, 40\)"),
        (np.zeros((0, 40), np.uint8), r"shape \(0, 40\)"),
        (np.full((30, 40), np.nan), "finite"),
        (Image.new("L", (0, 0)), "no pixels"),
        (Image.open(io.BytesIO(whole[:90])), "truncated"),
    ]:
        with pytest.raises(mtriage.InputError, match=cause):
            mtriage.read(picture, config)
    with pytest.raises(FileNotFoundError):
        mtriage.read(project.source / "gone.png", config)
    with pytest.raises(TypeError, match="got NoneType"):
        mtriage.read(None, config)
    with pytest.raises(mtriage.SetupError, match="did you mean threshold"):
        mtriage.read(sheet(), {"analyse": ["treshold"]})


def test_a_page_that_fails_stops_no_other(project):
    project.configure([project.plugin("picky", "assert element.image[0, 0], 'too dark'")])
    pages(9)[0].save(project.source / "a.tif", save_all=True, append_images=pages(0, 8))
    results = mtriage.read(project.source / "a.tif", project.config)
    assert [result["status"] for result in results] == ["ok", "failed", "ok"]


def test_run_writes_the_folder_and_gives_its_lines(project, config, monkeypatch):
    project.picture("a.png", 5)
    (project.source / "empty.png").touch()
    results = mtriage.run(config, debug=True)
    assert list(results) == list(results[:]) == list(project.results().values())
    assert (results.folder, results.counts) == (
        project.out,
        {"done": 1, "reused": 0, "skipped": 0, "failed": 1},
    )
    assert (project.out / "report.html").exists()
    assert mtriage.run(config, debug=True).counts["reused"] == 1

    monkeypatch.chdir(project.root)
    keys = {
        "folder": "out",
        "select": {"name": "local", "config": {"source": "in"}},
        "analyse": ["corners.py"],
    }
    before = json.dumps(keys)
    again = mtriage.run(keys, settings={"corners.level": 3}, debug=True, replace=True)
    assert [one[0]["data"]["corners"]["level"] for one in (results, again)] == [0, 3]
    assert json.dumps(keys) == before


def test_a_script_needs_no_main_guard(project, config):
    project.picture("a.png", 5)
    (project.root / "script.py").write_text(
        "import mtriage\n"
        "print('began', flush=True)\n"
        "for result in [*mtriage.run('config.yml'), *mtriage.read('in/a.png', 'config.yml')]:\n"
        "    print(result['data']['corners']['corners'])\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=project.root, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("began\n[5, 5]\n[5, 5]\n", "")
    assert len(set(project.calls("corners"))) == 2


class Lister(mtriage.Analyser):
    name = "lister"

    def analyse(self, element):
        return mtriage.Findings(files={"shade": bytes([element.image[0, 0]])})

    def finish(self, batch):
        batch.write("ids.txt", [result["id"] for result in batch])
        batch.derived["all/count.txt"] = str(len(list(batch)))


def test_testing_gives_every_page_and_the_files_of_finish(tmp_path):
    pages(1)[0].save(tmp_path / "a.tif", save_all=True, append_images=pages(2))
    trial = testing.run(Lister, tmp_path / "a.tif")
    assert [result["files"] for result in trial.results] == [{"shade": b"\1"}, {"shade": b"\2"}]
    assert (trial.files, trial.derived) == ({"ids.txt": b"a.tif#1\na.tif#2\n"}, {"all/count.txt": "2"})
    assert testing.analyse(Lister, tmp_path / "a.tif") == trial.results[0]
