import io
import shutil
import signal
import time
from random import Random

import numpy as np
import pytest
from conftest import wait_for
from PIL import Image

from mtriage.engine.run import Run, Settings
from mtriage.store.originals import Originals

SHADE = "return Findings(data={'shade': element.image[-1, -1]})"


def scan(kind, *shades, taken=None):
    """Noisy pages whose last pixels are the given shades, so that a partial read would show."""
    pages = []
    for shade in shades:
        pixels = np.random.default_rng(shade).integers(0, 255, (96, 96), np.uint8)
        pixels[-16:, -16:] = shade
        pages.append(Image.fromarray(pixels))
    options = {"save_all": True, "append_images": pages[1:]} if kind in ("TIFF", "PDF") else {}
    if taken:
        options["exif"] = Image.Exif()
        options["exif"].get_ifd(0x8769)[36867] = taken
    stream = io.BytesIO()
    pages[0].save(stream, kind, **options)
    return stream.getvalue()


def put(project, name, data):
    (project.source / name).parent.mkdir(parents=True, exist_ok=True)
    (project.source / name).write_bytes(data)


def shades(project):
    """Rounded to tens, which JPEG keeps."""
    return {
        name: round(int(np.mean(result["data"]["shade"]["shade"])), -1)
        if result["status"] == "ok"
        else result["status"]
        for name, result in project.results().items()
    }


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["a.png", "b.JPG", "day [1]/c.png", "old/deep/d.png"]),
        ({"source": "in/a.png"}, ["a.png"]),
        ({"source": "in/*.png"}, ["a.png"]),
        ({"source": "in/**/*.png"}, ["a.png", "day [1]/c.png", "old/deep/d.png"]),
        ({"source": "in/*.jpg"}, ["b.JPG"]),
        ({"source": "in/O*/**/[A-D].PNG"}, ["old/deep/d.png"]),
        ({"source": "in/*/**"}, ["day [1]/c.png", "old/deep/d.png"]),
        ({"source": "in/o*"}, ["old/deep/d.png"]),
        ({"source": "in/day [1]"}, ["c.png"]),
        ({"include": "*.jpg"}, ["b.JPG"]),
        ({"include": ["old/**/*.png", "a.png"]}, ["a.png", "old/deep/d.png"]),
        ({"exclude": ["deep", "*.jpg"]}, ["a.png", "day [1]/c.png"]),
    ],
)
def test_local_takes_a_folder_a_file_or_a_pattern(project, options, expected):
    for name in ("a.png", "b.JPG", "day [1]/c.png", "old/deep/d.png"):
        project.picture(name)
    project.configure([], options=options)
    project.run()
    assert list(project.results()) == expected


@pytest.fixture
def inbox(project):
    project.configure([project.plugin("shade", SHADE)], "inbox", {"settle": 0})
    return project


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "PDF", "BMP", "WEBP", "JPEG2000"])
def test_inbox_never_reports_a_half_written_file(inbox, kind):
    data = scan(kind, *[50, 60][: 1 + (kind in ("TIFF", "PDF"))])
    padded = (
        [data[: len(data) * 2 // 3].ljust(len(data), b"\0")]
        if kind in ("JPEG", "PNG", "PDF", "JPEG2000")
        else []
    )
    for partial in (b"", data[:3], data[:100], data[: len(data) // 2], data[:-40], *padded):
        put(inbox, "scan", partial)
        assert inbox.run() == {}
    put(inbox, "scan", data)
    inbox.run()
    assert next(iter(shades(inbox).values())) == 50


def test_inbox_fails_a_file_that_never_becomes_whole(inbox):
    put(inbox, "scan.png", scan("PNG", 50)[:500])
    assert inbox.run("inbox.patience=1e-9") == {"failed": 1}
    put(inbox, "scan.png", scan("PNG", 50))
    inbox.run()
    assert shades(inbox) == {"scan.png": 50}


def test_inbox_keeps_earlier_results_when_a_name_is_reused_or_the_folder_is_emptied(inbox):
    for shade in (10, 20):
        put(inbox, "scan.png", scan("PNG", shade))
        inbox.run()
    (inbox.source / "scan.png").unlink()
    inbox.run(force=True)
    assert shades(inbox) == {"scan.png": 10, "scan.png~2": 20}
    shutil.rmtree(inbox.out / ".mtriage")
    assert inbox.run() == {"done": 2}


@pytest.mark.parametrize("kind", ["TIFF", "PDF"])
def test_inbox_takes_up_a_file_that_gains_pages(inbox, kind):
    for pages in ([10], [10, 20], [10, 20, 30]):
        put(inbox, "scan", scan(kind, *pages))
        inbox.run()
    assert shades(inbox) == {"scan#1": 10, "scan#2": 20, "scan#3": 30}


def test_inbox_follows_a_rename(inbox):
    put(inbox, "scan.png.part", scan("PNG", 10))
    for old, new in (("scan.png.part", "0001"), ("0001", "scan.png")):
        inbox.run()
        (inbox.source / old).rename(inbox.source / new)
    inbox.run()
    assert shades(inbox) == {"scan.png": 10}


def test_inbox_archives_without_overwriting(inbox):
    for shade in (10, 20):
        put(inbox, "scan.png", scan("PNG", shade))
        inbox.run(f"inbox.archive={inbox.source / 'done'}")
    assert [path.name for path in inbox.source.iterdir()] == ["done"]
    archived = [(inbox.source / "done" / name).read_bytes() for name in ("scan.png", "scan (2).png")]
    assert archived == [scan("PNG", 10), scan("PNG", 20)]
    assert len(inbox.results()) == 2


def test_watching_keeps_the_results_current_and_outlasts_a_missing_share(project):
    project.configure([project.plugin("shade", SHADE)])
    put(project, "a.png", scan("PNG", 10))
    process = project.start("run", "config.yml", "--watch")
    try:
        wait_for(lambda: shades(project) == {"a.png": 10})
        away = project.source.rename(project.root / "away")
        (away / "a.png").rename(away / "b.png")
        time.sleep(1.2)
        assert shades(project) == {"a.png": 10}
        away.rename(project.source)
        wait_for(lambda: shades(project) == {"b.png": 10})
    finally:
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=30)
    assert (process.returncode, output.count("waiting for it")) == (130, 1)


@pytest.mark.parametrize("seed", range(3))
def test_every_complete_file_in_an_inbox_ends_with_exactly_one_result(project, seed):
    """Writes, stalls, renames and kills, in a seeded order."""
    random = Random(seed)
    project.configure([project.plugin("shade", SHADE)], "inbox", {"settle": 0.2})
    expected, scripts = {}, []
    for number in range(1, 9):
        kind, name = random.choice(["JPEG", "PNG", "TIFF", "PDF"]), f"{number}.scan"
        data, first = scan(kind, number * 10), random.choice([name, f"{name}.tmp", f"new{number}"])
        cuts = sorted(random.sample(range(len(data) - 50), 2))
        steps = [(first, data[:cut]) for cut in (0, *cuts, len(data))]
        scripts.append([*steps, *[(first, name)] * (first != name)])
        expected[name + "#1" * (kind == "PDF")] = number * 10

    process = project.start("run", "config.yml", "--watch")
    try:
        while scripts := [script for script in scripts if script]:
            name, change = random.choice(scripts).pop(0)
            if isinstance(change, bytes):
                put(project, name, change)
            else:
                (project.source / name).replace(project.source / change)
            time.sleep(random.uniform(0, 0.35))
            assert set(shades(project).values()) <= set(expected.values())
            if random.random() < 0.08:
                process.kill()
                process.communicate()
                process = project.start("run", "config.yml", "--watch")
        wait_for(lambda: shades(project) == expected)
    finally:
        process.kill()
        process.communicate()
    project.run()
    assert shades(project) == expected


def test_camera_orders_by_capture_time_knows_files_by_content_and_outlives_the_card(project):
    project.configure([project.plugin("shade", SHADE)], "camera")
    late, early = scan("JPEG", 10, taken="2024:05:02 10:00:00"), scan("JPEG", 20, taken="2024:05:01 09:00:00")
    put(project, "card1/DCIM/100CANON/IMG_0001.JPG", late)
    put(project, "card2/DCIM/100CANON/IMG_0001.JPG", early)
    put(project, "card2/DCIM/100CANON/IMG_0001.CR2", b"II*\0\x10\0\0\0CR raw data")
    put(project, "card2/DCIM/100CANON/IMG_0001.xmp", b"<xmp/>")
    put(project, "second dump/again.jpg", late)
    project.run()
    before = shades(project)
    assert list(before.values()) == [20, 10, "skipped", "skipped"]

    originals = {path.read_bytes() for path in project.source.rglob("*") if path.is_file()}
    shutil.rmtree(project.source)
    put(project, "card1/DCIM/100CANON/IMG_0001.JPG", scan("JPEG", 30, taken="2024:04:01 09:00:00"))
    project.run(force=True)
    assert shades(project) == {"card1/DCIM/100CANON/IMG_0001.JPG~2": 30} | before
    assert {path.read_bytes() for path in project.out.glob("originals/*/*/*")} > originals


def test_camera_mends_a_damaged_copy_while_the_card_is_there(project):
    project.configure([], "camera")
    put(project, "IMG.JPG", scan("JPEG", 10))
    project.run()
    (copy,) = project.out.glob("originals/*/*/IMG.JPG")
    copy.write_bytes(b"rot")
    project.run()
    assert copy.read_bytes() == scan("JPEG", 10)


def test_a_dry_run_lists_and_writes_nothing(project):
    project.configure([], "camera")
    project.picture("a.png")
    status, output = project.command("run", "config.yml", "--dry-run")
    assert (status, output.splitlines()[0], project.out.exists()) == (0, "a.png", False)


@pytest.mark.parametrize("change", ["renamed", "rewritten"])
def test_a_watched_file_that_moves_on_just_as_it_is_taken_does_not_fail(project, monkeypatch, change):
    project.configure([project.plugin("shade", SHADE)], "inbox", {"settle": 0})
    put(project, "new", scan("PNG", 10))
    copy = Originals.copy

    def overtaken(*arguments):
        monkeypatch.undo()
        path = project.source / "new"
        path.rename(project.source / "a.png") if change == "renamed" else path.write_bytes(scan("PNG", 20))
        return copy(*arguments)

    monkeypatch.setattr(Originals, "copy", overtaken)
    workflow = project.workflow()
    workflow.selector.watching = True
    with Run(workflow, Settings(debug=True)).opened() as run:
        assert not run.once(lambda tally: None).counts["failed"]
        run.once(lambda tally: None)
    assert shades(project) == ({"a.png": 10} if change == "renamed" else {"new": 20})


def notes(project, *settings):
    with Run(project.workflow(*settings), Settings(debug=True)).opened() as run:
        run.once(lambda tally: None)
        return "\n".join(run.notes)


def test_camera_says_that_a_card_is_safe_to_wipe_despite_litter(project):
    project.configure([], "camera")
    for name in (
        "DCIM/a.jpg",
        "DCIM/same.jpg",
        "notes.txt",
        "DCIM/._a.jpg",
        ".fseventsd/1",
        ".Trashes/.DS_Store",
    ):
        put(project, name, name.encode() if "txt" in name else scan("JPEG", 10))
    for _ in range(2):
        assert (
            notes(project) == f"{project.source} is safe to wipe: each of its files (3) has a verified copy"
        )
    (project.source / "card2").mkdir()
    assert notes(project).endswith("should one stand for a card: card2")


@pytest.mark.parametrize(
    ("name", "options", "named"),
    [
        (".private/deep/b.jpg", {}, ".private (hidden)"),
        ("DCIM/.b.jpg", {}, "DCIM/.b.jpg (hidden)"),
        ("DCIM/b.png", {"include": "*.jpg"}, "DCIM/b.png (left out by a pattern)"),
        ("MISC/b.jpg", {"exclude": "misc"}, "MISC (left out by a pattern)"),
        ("old/.mtriage/cache.sqlite", {}, "old/.mtriage (hidden)"),
    ],
)
def test_camera_names_what_is_left_on_the_card(project, name, options, named):
    project.configure([], "camera", options)
    put(project, "DCIM/a.jpg", scan("JPEG", 10))
    put(project, name, scan("JPEG", 20))
    verdict, left = notes(project).splitlines()
    assert ("NOT safe to wipe" in verdict, left) == (True, f"not copied: {named}")


def test_camera_never_clears_a_card_that_is_absent_failing_changed_or_holds_the_copies(project):
    project.configure([], "camera")
    assert "has no files, so nothing was copied" in notes(project)
    (project.source / "lost.jpg").symlink_to("nowhere")
    assert "not copied: lost.jpg" in notes(project)
    (project.source / "lost.jpg").unlink()
    put(project, "a.jpg", scan("JPEG", 10))
    late = project.plugin("late", "(HERE / 'in/late.jpg').write_bytes(b'new')")
    project.configure([late], "camera")
    assert "not copied: late.jpg" in notes(project)
    project.configure([], "camera", folder="in/out")
    assert "NOT safe to wipe: the copies are on it too" in notes(project)


@pytest.mark.parametrize("selector", ["local", "camera"])
def test_scans_that_share_a_subfolder_with_results_are_read_and_the_results_are_not(project, selector):
    scans = ["a.png", "day1/b.png", "day1/captures/c.png", "day1/more/data/d.png"]
    for shade, name in enumerate(scans):
        project.picture(name, shade)
    for folder in ("in/day1", "in/day1", "out"):
        project.configure(["image-dedup"], selector, folder=folder)
        project.out = project.root / folder
        project.run()
        assert sorted(project.results()) == scans


def test_local_names_the_hidden_pictures_that_it_passes_over(project):
    for name in ("a.png", ".b.png", ".private/c.png", "._a.png", ".git/config"):
        project.picture(name)
    assert notes(project) == "not read: .b.png (hidden), .private (hidden)"


@pytest.mark.parametrize("kind", ["TIFF", "PDF"])
def test_inbox_takes_a_longer_file_with_another_middle_for_a_new_one(inbox, kind):
    for pages in ([10, 20, 30], [10, 70, 30, 40]):
        put(inbox, "scan", scan(kind, *pages))
        inbox.run()
    assert sorted(shades(inbox).values()) == [10, 10, 20, 30, 30, 40, 70]


@pytest.mark.parametrize(
    ("real", "link", "target"),
    [
        ("done/2019/a.png", "in/2019", "done/2019"),
        ("done/2019/a.png", "in/old", "done/2019"),
        ("in/2019/a.png", "done/2019", "in/2019"),
        ("in/a.png", "done/a.png", "in/a.png"),
    ],
)
def test_no_link_between_inbox_and_archive_loses_a_file(inbox, real, link, target):
    put(inbox, f"../{real}", scan("PNG", 10))
    (inbox.root / link).parent.mkdir(exist_ok=True)
    (inbox.root / link).symlink_to(inbox.root / target)
    assert link.partition("/")[2] in notes(inbox, f"inbox.archive={inbox.root / 'done'}")
    assert (inbox.root / real).read_bytes() == scan("PNG", 10)


def test_an_inbox_may_lie_within_its_archive(inbox):
    put(inbox, "day1/a.png", scan("PNG", 10))
    inbox.run(f"inbox.archive={inbox.root}")
    assert (inbox.root / "day1/a.png").read_bytes() == scan("PNG", 10)


def test_an_inbox_does_not_follow_a_link_to_the_kept_copies(inbox):
    put(inbox, "a.png", scan("PNG", 10))
    inbox.run()
    (copy,) = inbox.out.glob("originals/*/*/a.png")
    (inbox.source / "link").symlink_to(copy.parent)
    inbox.run(f"inbox.archive={inbox.root / 'done'}")
    assert (copy.exists(), shades(inbox)) == (True, {"a.png": 10})
