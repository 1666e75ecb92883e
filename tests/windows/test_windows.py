"""The installed product, run by Windows' Python. `make test-windows` prepares Wine and starts this."""

import _winapi
import json
import os
import re
import subprocess
import sys
import threading
import time
import urllib.request
import winreg
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import av
import pytest
from PIL import Image, ImageDraw

SHARE_READ = 1


@contextmanager
def running(folder, *arguments, program=("-m", "mtriage")):
    process = subprocess.Popen(
        [sys.executable, *program, *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    (deadline := threading.Timer(300, process.kill)).start()
    try:
        yield process
    finally:
        deadline.cancel()
        process.kill()
        process.wait()


def mtriage(folder, *arguments, status=0, **options):
    with running(folder, *arguments, **options) as process:
        output, _ = process.communicate()
    assert (process.returncode, "Traceback" in output) == (status, False), output
    return output


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)


def results(folder):
    lines = (folder / "results/results.jsonl").read_bytes().splitlines()
    return {result["id"]: result for result in map(json.loads, lines)}


def drawing(slope):
    page = Image.new("L", (320, 240), 255)
    ImageDraw.Draw(page).line((20, 20, 300, 20 + slope), 0, 4)
    return page


def configure(folder, select="local", analyse=("threshold",), **options):
    config = {"folder": "results", "select": {"name": select, "config": {"source": "in", **options}}}
    (folder / "config.yml").write_text(json.dumps(config | {"analyse": analyse}))


@pytest.fixture
def small(tmp_path):
    (tmp_path / "in").mkdir()
    drawing(100).save(tmp_path / "in/a.png")
    configure(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("Õppus ja ülesanne")
    mtriage(folder, "init")
    (folder / "samples/withdrawal.png").rename(folder / "samples/Ādaži.png")
    mtriage(folder, "run", "config.yml", "--workers", "1")
    return folder


def test_the_main_job(archive):
    found = results(archive)
    assert [result["status"] for result in found.values()] == ["ok"] * 3
    assert found["Ādaži.png"]["detections"]
    assert "## Ādaži.png" in (archive / "results/summary.md").read_text("utf-8")
    assert "3 reused" in mtriage(archive, "run", "config.yml")


def test_search_writes_utf_8_into_a_pipe(archive):
    label = results(archive)["Ādaži.png"]["detections"][0]["label"]
    assert "Ādaži.png" in mtriage(archive, "search", "results", label)


def test_exports_are_written_and_a_data_set_is_read_back(archive):
    mtriage(archive, "export", "results", "--format", "csv", "--output", "tasks.csv")
    assert "Ādaži.png" in (archive / "tasks.csv").read_text("utf-8-sig")
    mtriage(archive, "export", "results", "--format", "yolo", "--output", "set")
    scores = mtriage(archive, "evaluate", "set", "--workers", "1")
    assert re.search(r"^\s*all\s+(\d+)\s+\1\s+1\.000\s+1\.000", scores, re.MULTILINE), scores


def test_scripts_are_served_as_scripts_whatever_the_registry_says_and_an_upload_is_kept(small):
    assert (
        winreg.QueryValueEx(winreg.OpenKey(winreg.HKEY_CLASSES_ROOT, ".js"), "Content Type")[0]
        == "text/plain"
    )
    mtriage(small, "run", "config.yml")
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with running(small, "serve", "results", "--port", "0") as server:
        address = server.stdout.readline().split()[1]
        assert b"data:text/javascript" in fetch(address).read()
        kept = json.load(fetch(f"{address}api/read?keep=true", (small / "in/a.png").read_bytes()))
        assert (small / "results" / kept["id"]).exists()


def test_a_pattern_reaches_the_selector_whole(small):
    drawing(50).save(small / "in/b.png")
    drawing(70).save(small / "in/c.jpg")
    mtriage(small, "run", "config.yml", "--source", "in/*.png")
    assert list(results(small)) == ["a.png", "b.png"]


def test_outputs_that_a_script_holds_open_are_written(small):
    configure(small, analyse=["yolo", "plan-summary"])
    mtriage(small, "run", "config.yml", "--debug")
    drawing(50).save(small / "in/second.png")
    outputs = [small / "results" / name for name in ("results.jsonl", "report.html", "summary.md")]
    with ExitStack() as held:
        for path in outputs:
            held.enter_context(path.open("rb"))
        mtriage(small, "run", "config.yml", "--debug")
    assert all(b"second.png" in path.read_bytes() for path in outputs)


def test_a_watch_outlasts_an_output_that_is_locked_as_excel_locks_it(small):
    mtriage(small, "run", "config.yml", "--debug")
    path = small / "results/results.jsonl"
    lock = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, SHARE_READ, 0, _winapi.OPEN_EXISTING, 0, 0)
    drawing(50).save(small / "in/second.png")
    with running(small, "run", "config.yml", "--watch", "--debug") as watch:
        said = next(line for line in watch.stdout if "open in another program" in line)
        assert ("results.jsonl" in said, "partial" in said) == (True, False)
        _winapi.CloseHandle(lock)
        wait_for(lambda: b"second.png" in path.read_bytes())
        assert watch.poll() is None


def test_every_kind_of_file_leaves_the_inbox(small):
    with av.open(small / "in/clip.mp4", "w") as clip:
        stream = clip.add_stream("mpeg4", rate=10, width=320, height=240)
        for _ in range(20):
            clip.mux(stream.encode(av.VideoFrame.from_image(drawing(150).convert("RGB"))))
        clip.mux(stream.encode())
    drawing(30).save(small / "in/scan.pdf")
    drawing(60).save(small / "in/book.tif", save_all=True, append_images=[drawing(80)])
    with zipfile.ZipFile(small / "in/work.zip", "w") as handed_in:
        handed_in.write(small / "in/a.png", "sheet.png")
    configure(small, "inbox", archive="done")
    mtriage(small, "run", "config.yml")
    assert list((small / "in").iterdir()) == []
    archived = sorted(path.name for path in (small / "done").rglob("*.*"))
    assert archived == ["a.png", "book.tif", "clip.mp4", "scan.pdf", "work.zip"]
    assert [result["status"] for result in results(small).values()] == ["ok"] * 6


def test_a_linux_cluster_does_the_work(small):
    address = json.loads(Path(os.environ["MTRIAGE_TEST_CLUSTER"]).read_bytes())["address"]
    (small / "where.py").write_text(
        "import sys\nfrom mtriage import *\n"
        "class Where(Analyser):\n"
        "    name = 'where'\n"
        "    def analyse(self, element):\n"
        "        return Findings(data={'on': sys.platform, 'file': element.path.name})\n"
    )
    configure(small, analyse=["threshold", "yolo", "where.py"])
    # Dask waits for the clock to give one time twice, as Windows' does and Wine's never does.
    coarse = (
        "import time; now = time.time; time.time = lambda: round(now(), 2);"
        "from mtriage.__main__ import main; main()"
    )
    mtriage(small, "run", "config.yml", "--cluster", address, program=("-c", coarse))
    assert results(small)["a.png"]["data"]["where"] == {"on": "linux", "file": "a.png"}


def test_a_container_is_refused_with_what_to_do(small):
    assert "WSL" in mtriage(small, "run", "config.yml", "--runtime", "docker", status=2)


def test_onnxruntimes_telemetry_is_turned_off():
    script = (
        "import onnxruntime; onnxruntime.disable_telemetry_events = lambda: print('off');"
        "import mtriage.pack.inference"
    )
    assert subprocess.check_output([sys.executable, "-c", script], stdin=subprocess.DEVNULL).strip() == b"off"


def test_doctor_names_the_missing_runtime(small):
    assert "its networks run" in mtriage(small, "doctor")
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, r"Software\Wine\DllOverrides") as overrides:
        winreg.SetValueEx(overrides, "*msvcp140", 0, winreg.REG_SZ, "")
        try:
            report = " ".join(mtriage(small, "doctor", status=2).split())
        finally:
            winreg.DeleteValue(overrides, "*msvcp140")
    assert ("Visual C++" in report, "reinstall" in report) == (True, False)
