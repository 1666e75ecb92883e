"""The results folder: what it was made from, whose files are whose, and moving or sharing it."""

import json
import os
import shutil
import threading
from contextlib import closing
from pathlib import Path

import pytest
from conftest import labels, other_source, retag
from hypothesis import given
from hypothesis import strategies as st

from mtriage import Detection, SetupError
from mtriage.archive.archive import Archive
from mtriage.archive.outputs import is_published, publish
from mtriage.cli import running
from mtriage.cli.console import shown
from mtriage.cli.scoring import score_workflow
from mtriage.engine import run as engine
from mtriage.engine.claim import STARTERS
from mtriage.model.corrections import Correction
from mtriage.store import cache, ledger
from mtriage.store.corrections import Corrections
from mtriage.synth.samples import SAMPLES
from mtriage.text import all_readable

WRITES = "def finish(self, batch): batch.write('list.txt', (result['id'] for result in batch))"
FIX = Correction(kept=[Detection(label="fix", score=1, box=(2, 2, 20, 10), corrected=True)], complete=True)


@pytest.fixture
def filled(project):
    project.configure(["threshold"])
    for shade in range(5):
        project.picture(f"{shade}.png", shade)
    project.run()
    return project


def correct(project, name, correction=FIX):
    corrections, content = Corrections(project.out), project.results()[name]["content"]
    assert corrections.save(content, correction, after=corrections.of(content)[0])


def forget(project, what):
    if what == "cache":
        (project.out / cache.CACHE).unlink()
    elif what == "everything":
        shutil.rmtree(project.out / ".mtriage")


@pytest.mark.parametrize("forgotten", ["nothing", "cache", "everything"])
def test_a_run_from_another_source_is_refused(filled, forgotten):
    before, other = filled.results(), other_source(filled)
    forget(filled, forgotten)
    for setting in (other, f"local.source={filled.source / '2.png'}", f"local.source={filled.source}/[01].*"):
        with pytest.raises(SetupError, match=r"would remove those of \d of its files.*--replace"):
            filled.run(setting)
    assert filled.results() == before
    assert filled.tally(other, replace=True).counts == {"done": 5}
    with pytest.raises(SetupError, match=r"holds results from local .*other"):
        filled.run()


def test_only_the_folders_own_config_may_narrow_it(filled):
    with pytest.raises(SetupError, match="4 of its files"):
        filled.run("local.include=[1.png]")
    own, filled.config = filled.config, filled.root / "second.yml"
    filled.configure(["threshold"], options={"exclude": ["1.png"]})
    with pytest.raises(SetupError, match=r"such as 1\.png"):
        filled.run()
    filled.config = filled.config.replace(own)
    assert filled.tally().changes.removed == ["1.png"]


def test_evaluate_does_not_take_over_an_archive(filled):
    data = filled.root / "data"
    (data / "labels").mkdir(parents=True)
    other_source(filled, "data/images")
    (data / "labels/0.txt").write_text("0 0.5 0.5 0.2 0.2")
    (data / "data.yaml").write_text("{val: images, names: [guard]}")
    with pytest.raises(SetupError, match="5 of its files"):
        score_workflow(data / "data.yaml", "val", filled.config, [], filled.out, 1, False)


def test_a_moved_or_widened_source_is_the_same_source(filled):
    (filled.root / "all").mkdir()
    moved = filled.source.rename(filled.root / "all/moved")
    (moved / "0.png").unlink()
    retag(moved / "1.png")
    assert filled.tally(f"local.source={moved}").changes.removed == ["0.png"]
    assert filled.run(f"local.source={moved.parent}") == {"reused": 4}


def test_the_starter_samples_give_way_and_do_not_come_back(project, samples):
    assert set(SAMPLES) == STARTERS
    project.configure(["threshold"])
    project.run(f"local.source={samples}")
    project.picture("mine.png")
    assert project.tally().changes.removed == sorted(SAMPLES)
    with pytest.raises(SetupError, match=r"mine\.png"):
        project.run(f"local.source={samples}")


@pytest.mark.parametrize("name", ["report.html", "results.jsonl", f"previews/{'0' * 32}.jpg"])
def test_a_folder_with_anothers_files_is_refused(project, name):
    project.picture("a.png")
    (project.out / "previews").mkdir(parents=True)
    (project.out / name).write_text("mine")
    for _ in range(2):
        with pytest.raises(SetupError, match="by someone else"):
            project.run()
    assert (project.out / name).read_text() == "mine"


def test_a_steps_file_is_replaced_or_removed_only_while_it_is_as_written(project):
    step, listing = project.plugin("lister", "pass", extra=WRITES), project.out / "list.txt"
    project.configure([step])
    project.picture("a.png")
    project.out.mkdir()
    listing.write_text("mine")
    (problem,) = project.tally().problems
    assert (str(listing) in problem, listing.read_text(), list(project.results())) == (
        True,
        "mine",
        ["a.png"],
    )
    listing.unlink()
    project.run()
    project.picture("b.png")
    assert (project.tally().problems, listing.read_text()) == ([], "a.png\nb.png\n")
    project.configure([])
    project.run()
    assert not listing.exists()

    project.configure([step])
    project.run()
    listing.write_text("edited")
    assert project.tally().problems
    project.configure([])
    project.run()
    assert listing.read_text() == "edited"


@pytest.mark.parametrize("forgotten", ["nothing", "cache"])
@pytest.mark.parametrize("linked", [False, True])
def test_a_subfolder_that_is_not_mounted_keeps_its_results(filled, capsys, forgotten, linked):
    mount, disk = filled.source / "usb", filled.root / "disk"
    filled.picture("usb/deep/x.png", 50)
    filled.run()
    kept = filled.results()["usb/deep/x.png"]
    mount.rename(disk)
    mount.symlink_to(filled.root / "nowhere") if linked else mount.mkdir()
    (filled.source / "0.png").unlink()
    filled.picture("new.png", 60)
    forget(filled, forgotten)
    running.run_and_report(filled.workflow(), engine.Settings(debug=True))
    output = capsys.readouterr().out
    assert "new.png" in output.partition("Added")[2] and "Removed (1): 0.png\nusb is empty" in output
    assert filled.results()["usb/deep/x.png"] == kept and (filled.out / kept["preview"]).exists()
    mount.unlink() if linked else mount.rmdir()
    assert "usb/deep/x.png" in filled.tally().changes.removed


def test_a_watch_keeps_the_results_of_a_disk_that_is_pulled_out(filled):
    scan = filled.picture("usb/x.png", 50)
    (workflow := filled.workflow()).selector.watching = True
    with engine.Run(workflow, engine.Settings(debug=True)).opened() as run:
        run.once(lambda tally: None)
        scan.unlink()
        (filled.source / "0.png").unlink()
        changes = run.once(lambda tally: None).changes
    assert (changes.removed, changes.out_of_reach) == (["0.png"], {"usb": ["usb/x.png"]})
    assert "usb/x.png" in filled.results()


@pytest.mark.parametrize("forgotten", ["nothing", "cache"])
def test_a_removed_scan_leaves_no_picture_and_can_come_back(project, forgotten):
    project.configure([project.plugin("note", "return Findings(files={'n': b'secret %d' % element.width})")])
    scan, _ = project.picture("a.png", size=(55, 30)), project.picture("b.png")
    project.run()
    result = project.results()["a.png"]
    preview = (project.out / result["preview"]).read_bytes()
    (project.out / "previews/mine.jpg").write_text("mine")
    away = scan.rename(project.root / "a.png")
    forget(project, forgotten)
    project.run()
    left = b"".join(path.read_bytes() for path in project.out.rglob("*") if path.is_file())
    assert (preview in left, b"secret 55" in left, b"secret 40" in left) == (False, False, True)
    assert (project.out / "previews/mine.jpg").exists()
    away.rename(scan)
    project.run()
    assert project.results()["a.png"] == result and (project.out / result["preview"]).read_bytes() == preview


def test_corrections_follow_the_pixels_and_the_rest_are_listed(filled):
    original = (filled.source / "1.png").read_bytes()
    for name in ("1.png", "2.png"):
        correct(filled, name)
    retag(filled.source / "1.png")
    filled.picture("2.png", 99)
    assert filled.tally().changes.unmatched == ["2.png"]
    assert [name for name, result in filled.results().items() if labels(result)] == ["1.png"]

    correct(filled, "1.png", Correction(complete=True))
    filled.run()
    forget(filled, "everything")
    (filled.source / "1.png").write_bytes(original)
    filled.picture("2.png", 2)
    assert filled.tally().changes.unmatched == []
    assert [labels(filled.results()[name]) for name in ("1.png", "2.png")] == [[], ["fix"]]


def test_pictures_with_equal_pixels_keep_their_own_corrections(filled):
    retag(filled.picture("twin.png", 1))
    filled.run()
    correct(filled, "1.png")
    correct(filled, "twin.png", Correction(complete=True))
    filled.run()
    assert [labels(filled.results()[name]) for name in ("1.png", "twin.png")] == [["fix"], []]


def test_a_correction_is_scaled_to_the_size_at_which_its_page_is_read(filled):
    correct(filled, "1.png", FIX.model_copy(update={"size": (20, 10)}))
    filled.run()
    assert filled.results()["1.png"]["detections"][0]["box"] == [4, 6, 40, 30]


def test_a_slow_reader_does_not_hold_up_a_run(filled, monkeypatch):
    monkeypatch.setattr(cache, "ROWS_AT_ONCE", 2)
    monkeypatch.setattr("mtriage.store.database.WAIT_SECONDS", 0)
    with closing(Archive(filled.out)) as archive:
        results = archive.results()
        next(results)
        filled.run(force=True)
        assert [result["id"] for result in results] == [f"{shade}.png" for shade in range(1, 5)]


def hold(monkeypatch, held, shares_writing):
    """As Windows treats a file that another program has open."""

    def replace(self, target, real=Path.replace):
        if target == held:
            raise PermissionError(13, "Access is denied", str(self))
        return real(self, target)

    def opened(self, mode="r", *more, real=Path.open, **options):
        if self == held and "+" in mode and not shares_writing:
            raise PermissionError(13, "Permission denied", str(self))
        return real(self, mode, *more, **options)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(Path, "open", opened)


def test_an_output_that_is_open_elsewhere_is_rewritten_in_place(filled, monkeypatch):
    hold(monkeypatch, filled.out / "results.jsonl", shares_writing=True)
    (filled.source / "0.png").unlink()
    assert (filled.tally().problems, len(filled.results())) == ([], 4)


def test_a_watch_writes_a_locked_output_once_it_is_free(filled, monkeypatch):
    monkeypatch.setattr(engine, "RETRY_SECONDS", 0)
    filled.picture("new.png", 9)
    (workflow := filled.workflow()).selector.watching = True
    with engine.Run(workflow, engine.Settings(debug=True)).opened() as run:
        passes = run.watch()
        with monkeypatch.context() as patch:
            hold(patch, filled.out / "results.jsonl", shares_writing=False)
            (problem,) = next(passes)[0].problems
        assert "results.jsonl is open in another program" in problem
        assert "new.png" in (filled.out / "report.html").read_text() and not list(
            filled.out.glob(".*.partial")
        )
        next(passes)
    assert "new.png" in filled.results()


def test_the_timeout_covers_finish_and_compare_and_a_late_step_writes_nothing(project):
    extra = """
    def wait(self):
        while not (HERE / "go").exists(): time.sleep(0.02)
    def compare(self, group):
        if group[0].id == "slow.png": self.wait()
        return [None]
    def finish(self, batch):
        self.wait()
        batch.write("late.txt", ["late"])
    """
    project.configure([project.plugin("late", "pass", needs=(), extra=extra)], timeout=2)
    project.picture("slow.png")
    project.picture("quick.png")
    before = set(threading.enumerate())
    (problem,) = project.tally(debug=False).problems
    assert "late could not finish the batch: no answer in 2 s" in problem
    assert [result["status"] for result in project.results().values()] == ["ok", "failed"]
    (project.root / "go").touch()
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
    assert (project.out / "report.html").exists() and not (project.out / "late.txt").exists()


def test_a_plugins_text_need_not_be_utf_8(project):
    body = """
    if element.image[0, 0]: raise Skip(ODD)
    found = Detection(label=ODD, score=1, box=(0, 0, 1, 1), meaning=ODD, evidence={ODD: ODD})
    return Findings(detections=[found], summary=[Sentence(text=ODD)], data={ODD: [ODD]}, files={ODD: b"x"})
    """
    extra = """
    global ODD
    ODD = "k\\udcf5rg \\ud800"
    def compare(self, group): return [{"said": ODD}] * len(group)
    def finish(self, batch):
        batch.write(ODD, [ODD])
        batch.derived[ODD] = ODD
        return Overview([ODD], {ODD: "M0 0"})
    """
    project.configure([project.plugin("odd", body, extra=extra), "plan-summary"])
    project.picture("a.png")
    project.picture("b.png", 1)
    tally, text = project.tally(), "k\\xf5rg \\ud800"
    assert (tally.counts, tally.problems) == ({"done": 1, "skipped": 1}, [])
    result = project.results()["a.png"]
    assert (labels(result), result["data"]["odd"]) == ([text], {text: [text], "said": text})
    assert (project.out / "k%5Cxf5rg %5Cud800").read_text() == f"{text}\n"


@given(st.text(st.characters(max_codepoint=0x2100) | st.characters(categories=["Cs"])))
def test_any_text_is_one_valid_line_in_the_terminal(text):
    assert len(f"<{shown(text)}>".splitlines()) == 1 and b"\x1b" not in shown(text).encode()
    assert all_readable({text: [text]}) == json.loads(json.dumps(all_readable({text: [text]})).encode())


def test_a_pipe_gets_utf_8_whatever_the_locale(project):
    project.configure(["threshold"])
    project.picture("a.png").rename(project.source / "Ādaži.png")
    project.run()
    plain = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    status, output = project.command("search", "out", "png", env=plain, encoding="utf-8")
    assert (status, "Ādaži.png" in output) == (0, True)


def test_a_watch_maps_only_the_results_that_have_changed(filled):
    extra = """
        seen = []

        def shade(self, result):
            self.seen.append(result["id"])
            return f"{result['id']} {result.get('corrected', False)}"

        def finish(self, batch):
            batch.write("list.txt", batch.map(self.shade))
    """
    filled.configure([filled.plugin("lister", "return None", extra=extra)])
    (workflow := filled.workflow()).selector.watching = True
    with engine.Run(workflow, engine.Settings(debug=True)).opened() as run:
        run.once(lambda tally: None)
        (seen := workflow.analysers[0].seen).clear()
        filled.picture("1.png", 99)
        (filled.source / "4.png").unlink()
        correct(filled, "2.png")
        run.once(lambda tally: None)
    assert seen == ["1.png", "2.png"]
    lines = ["0.png False", "1.png False", "2.png True", "3.png False"]
    assert (filled.out / "list.txt").read_text().splitlines() == lines


def test_a_large_output_is_known_by_its_stamp_until_it_is_edited(filled, monkeypatch):
    monkeypatch.setattr(ledger, "LARGE_BYTES", 0)
    with monkeypatch.context() as patch:
        patch.delattr(ledger, "digest_of")
        filled.picture("5.png", 5)
        assert not filled.tally().problems
    (filled.out / "report.html").write_text("mine")
    with pytest.raises(SetupError, match="edited by someone else"):
        filled.tally()


def test_the_outputs_are_known_to_be_current_until_a_correction_or_a_deletion(filled):
    with closing(Archive(filled.out)) as archive:
        assert is_published(archive)
        correct(filled, "2.png")
        assert not is_published(archive)
        publish(archive)
        assert is_published(archive)
        (filled.out / "report.html").unlink()
        assert not is_published(archive)
