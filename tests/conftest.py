import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import settings
from PIL import Image, PngImagePlugin
from playwright.sync_api import sync_playwright

from mtriage.cli.starter import write_starter
from mtriage.config.document import Document
from mtriage.config.loading import Overrides, load_workflow
from mtriage.engine.run import Run, Settings
from mtriage.plugins.registry import Registry

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
CHAIN = ["threshold", "yolo", "ocr", "plan-summary"]
REGISTRY = Registry()
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared/data")

os.environ["OMP_NUM_THREADS"] = "1"  # Tests run side by side, and torch's idle threads spin.
# A shell ignores Ctrl-C for what it starts in the background, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped", [])
    if os.environ.get("CI") and any("gpu" not in report.keywords for report in skipped):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def wait_for(condition, seconds=90, pause=0.02):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)


def retag(path, comment="seen"):
    (tags := PngImagePlugin.PngInfo()).add_text("Comment", comment)
    Image.open(path).copy().save(path, pnginfo=tags)


def other_source(project, name="other"):
    (project.root / name).mkdir()
    for shade in range(5):
        Image.new("L", (40, 30), 100 + shade).save(project.root / name / f"{shade}.png")
    return f"local.source={project.root / name}"


class Project:
    """A folder with a config, a source named `in` and results in `out`."""

    def __init__(self, root):
        self.root, self.source, self.out = root, root / "in", root / "out"
        self.source.mkdir(parents=True)
        self.config = root / "config.yml"
        self.program = [sys.executable, "-m", "mtriage"]
        self.configure([])

    def configure(self, analyse, select="local", options=None, **top):
        selector = {"name": select, "config": {"source": "in", **(options or {})}}
        self.config.write_text(
            yaml.safe_dump({"folder": "out", "select": selector, "analyse": analyse, **top})
        )

    def plugin(self, name, body, needs=("image",), extra="", logged=True):
        """An analyser in a file. Each call is logged, and `calls` counts them."""
        log = f"HERE / '{name}.calls'" if logged else "os.devnull"
        (self.root / f"{name}.py").write_text(
            f"""
import os, signal, time
from pathlib import Path
import numpy as np
from mtriage import *

HERE = Path(__file__).parent

class Mine(Options):
    level: int = 0

class Tried(Analyser):
    name = {name!r}
    needs = {needs!r}
    gives = ("detections",)
    options: Mine

    def analyse(self, element):
        with open({log}, "a") as log:
            log.write(f"{{os.getpid()}}\\n")
{textwrap.indent(textwrap.dedent(body), " " * 8)}
{textwrap.indent(textwrap.dedent(extra), " " * 4)}
"""
        )
        return f"{name}.py"

    def calls(self, name):
        log = self.root / f"{name}.calls"
        return log.read_text().split() if log.exists() else []

    def picture(self, name, shade=0, size=(40, 30)):
        path = self.source / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full(size[::-1], shade, np.uint8)).save(path, "PNG")
        return path

    def workflow(self, *settings):
        return load_workflow(Document.read(self.config), Overrides(settings=settings), REGISTRY)

    def tally(self, *settings, debug=True, **how):
        """A run in this process, which is quick."""
        with Run(self.workflow(*settings), Settings(debug=debug, **how)).opened() as run:
            return run.once(lambda tally: None)

    def run(self, *settings, force=False):
        """Returns the count of elements by ending."""
        return dict(self.tally(*settings, force=force).counts)

    def start(self, *arguments, **options):
        command = [*self.program, *map(str, arguments or ("run", "config.yml"))]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
        return subprocess.Popen(command, cwd=self.root, **options)

    def command(self, *arguments, **options):
        process = self.start(*arguments, **options)
        output, _ = process.communicate(timeout=600)
        return process.returncode, output

    def results(self):
        path = self.out / "results.jsonl"
        lines = path.read_bytes().splitlines() if path.exists() else []
        results = {result["id"]: result for result in map(json.loads, lines)}
        assert len(results) == len(lines)
        return results


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("starter")
    write_starter(folder)
    return folder / "samples"


def labels(result):
    return sorted(found["label"] for found in result["detections"])


AWKWARD = '=1+1 <img src=x onerror=alert(1)> "it\'s" [red]#?%20</script>.png'
FIND = """
found = [
    Detection(label="guard", score=0.9, box=(0, 0, 90, 60), letter="G", meaning="protect"),
    Detection(label="main_attack", score=0.5, box=(300, 220, 400, 300), uncertain=True,
              alternative="attack", heading=80),
    Detection(label="fix", score=0.1, box=(0, 0, 9, 9), cutoff=0.4),
]
return Findings(detections=found[: element.image[0, 0]], data={"note": "<b>bold</b>"})
"""


def make_archive(root):
    """Results from a plugin that finds as many of three symbols as the picture's shade says."""
    project = Project(root)
    project.configure([project.plugin("find", FIND), "plan-summary"])
    for name, count in {"day1/both.png": 3, "day2/none.png": 0, AWKWARD: 1}.items():
        project.picture(name, count, size=(400, 300))
    for number in range(60):
        project.picture(f"more/{number}.png", size=(400, 300))
    (project.source / "[bold]broken.jpg").write_bytes(b"")
    project.output = project.command()[1]
    return project


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return make_archive(tmp_path_factory.mktemp("archive"))


@pytest.fixture(scope="module")
def browser():
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    camera = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags + camera)
