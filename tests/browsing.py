"""What the tests of the pages share."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from axe_playwright_python.sync_playwright import Axe
from conftest import ROOT, Project, wait_for
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from mtriage.server.app import create_app

expect.set_options(timeout=60_000)

PESTS = """
if element.image[5, 5] == 255:  # Only the strokes that suggestions are wanted for are on white paper.
    return Findings(detections=[Detection(label="worm", score=0.2, cutoff=0.5, box=(250, 200, 350, 260))])
return Findings(detections=[
    Detection(label="slug", score=0.5, box=(220, 90, 300, 150), uncertain=True, alternative="worm",
              heading=80),
    Detection(label="giant_slug", score=0.6, box=(222, 92, 300, 150), uncertain=True),
])
"""
DECLARED = """
def label_set(self):
    labels = {name: Label() for name in ("snail", "slug", "giant_slug", "worm")}
    eats = Attribute(type="links", to=["plant"])
    return LabelSet(kinds={"detection": Kind(labels=labels, noun="pest", attributes={"eats": eats})})
"""


def make_garden(root, names=("a.png", "b.png")):
    """The marks of `garden`, and two doubtful pests that overlap. Two strokes belong to no mark."""
    project = Project(root)
    for name in ("Survey", "Planting"):
        (root / f"{name}.py").write_text(
            f"import sys\nsys.path.append({str(ROOT / 'tests')!r})\nimport garden\n"
            f"class Mine(garden.{name}): pass\n"
        )
    project.configure(["Survey.py", project.plugin("pests", PESTS, extra=DECLARED), "Planting.py"])
    for number, name in enumerate(names):
        pen = ImageDraw.Draw(picture := Image.new("L", (400, 300), 250 - number))
        for line in ((20, 20, 40, 40), (250, 200, 350, 200), (250, 260, 350, 260)):
            pen.line(line, 0, 3)
        picture.save(project.picture(name))
    project.run()
    return project


@contextmanager
def watched(browser, **options):
    """A browser context that fails the test on any error in a script, and on any alert."""
    context, troubles = browser.new_context(viewport={"width": 1366, "height": 768}, **options), []
    context.on("weberror", lambda trouble: troubles.append(trouble.error))
    context.on("dialog", lambda trouble: troubles.append(trouble) or trouble.accept())
    yield context
    context.close()
    assert troubles == []


class Served:
    """A server in this process, which can be stopped and started again at the same address."""

    def __init__(self, folder):
        self.folder, self.port = folder, 0

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}/"
        self.server = uvicorn.Server(uvicorn.Config(create_app(self.folder, None, print), log_config=None))
        self.thread = threading.Thread(target=self.server.run, args=[[listener]], daemon=True)
        self.thread.start()
        wait_for(lambda: self.server.started)

    def stop(self):
        self.server.should_exit = True
        self.thread.join()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()


def on_screen(page, point):
    to_screen = "(sheet, [x, y]) => new DOMPoint(x, y).matrixTransform(sheet.getScreenCTM()).toJSON()"
    at = page.locator(".viewer .sheet").evaluate(to_screen, point)
    return at["x"], at["y"]


def click_at(page, point):
    """In the picture's pixels."""
    page.mouse.click(*on_screen(page, point))


def drag(page, start, *points):
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    for point in points:
        page.mouse.move(*on_screen(page, point), steps=2)
    page.mouse.up()


def serious_faults(page):
    found = Axe().run(page).response["violations"]
    return [(one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")]
