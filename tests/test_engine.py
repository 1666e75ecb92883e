import os
import resource
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from conftest import Project, wait_for
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mtriage import SetupError
from mtriage.engine.pool import core_count
from mtriage.files import portable
from mtriage.store import cache

SHADE = "return Findings(data={'shade': element.image[0, 0] + self.options.level})"


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().rpartition(")")[2].split()[0] != "Z"


def test_a_rerun_does_only_what_changed(project, monkeypatch):
    project.configure([project.plugin("early", SHADE), project.plugin("late", "return None", needs=())])
    for shade in range(3):
        project.picture(f"{shade}.png", shade)
    assert project.run() == {"done": 3}
    first = (project.out / "results.jsonl").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(cache, "digest_of", None)
        assert project.run() == {"reused": 3}
    assert (project.out / "results.jsonl").read_bytes() == first

    project.run("late.level=1")
    assert (len(project.calls("early")), len(project.calls("late"))) == (3, 6)
    project.picture("1.png", 99)
    assert project.run() == {"done": 1, "reused": 2}
    assert project.results()["1.png"]["data"] == {"early": {"shade": 99}}
    assert project.run(force=True) == {"done": 3}


def test_images_are_recomputed_for_a_changed_step_and_other_findings_are_not(project):
    invert = project.plugin("invert", "return Findings(image=255 - element.image)")
    project.configure([invert, project.plugin("costly", "return None"), project.plugin("last", SHADE)])
    project.picture("a.png", 10)
    project.run()
    project.run("last.level=1")
    assert project.results()["a.png"]["data"]["last"]["shade"] == 246
    assert [len(project.calls(name)) for name in ("invert", "costly", "last")] == [2, 1, 2]


def test_editing_a_plugin_invalidates_its_findings(project):
    project.picture("a.png")
    for version in (1, 2):
        project.configure([project.plugin("mine", f"return Findings(data={{'v': {version}}})")])
        assert project.command()[0] == 0
        assert project.results()["a.png"]["data"]["mine"]["v"] == version


def test_equal_files_share_work_and_equal_names_do_not_collide(project):
    project.configure(
        [project.plugin("note", "return Findings(files={'shade.txt': b'%d' % element.image[0, 0]})")]
    )
    for name, shade in {"a/scan.png": 1, "b/scan.png": 2, "c/copy.png": 2}.items():
        project.picture(name, shade)
    assert project.command()[0] == 0
    derived = project.out / "local/derived/note"
    assert [(derived / name / "shade.txt").read_text() for name in project.results()] == ["1", "2", "2"]
    assert len(project.calls("note")) == 2


def test_findings_that_depend_on_the_name_are_not_shared(project):
    project.configure([project.plugin("name", "return Findings(data={'is': element.source})", needs=())])
    for name in "abc":
        project.picture(name)
    assert project.command()[0] == 0
    assert [result["data"]["name"]["is"] for result in project.results().values()] == ["a", "b", "c"]
    assert project.run() == {"reused": 3}


def test_what_has_gone_from_the_source_goes_from_the_results(project):
    project.configure([project.plugin("note", "return Findings(files={'n.txt': b'n'})")])
    gone, _ = project.picture("a.png", 1), project.picture("b.png", 2)
    project.run()
    gone.unlink()
    project.run()
    assert list(project.results()) == ["b.png"]
    assert [path.name for path in (project.out / "local/derived/note").iterdir()] == ["b.png"]
    assert len(list((project.out / "previews").iterdir())) == 1


def test_an_emptied_source_stops_the_run_and_keeps_the_results(project):
    picture = project.picture("a.png")
    project.run()
    picture.unlink()
    status, output = project.command()
    assert (status, "has no files" in output) == (2, True)
    assert list(project.results()) == ["a.png"]


def test_results_are_never_taken_as_input(project):
    project.configure(["threshold"], folder="in/results")
    project.out = project.source / "results"
    project.picture("a.png")
    project.run()
    assert project.run() == {"reused": 1}
    assert project.run("folder=" + str(project.source / "others")) == {"done": 1}
    with pytest.raises(SetupError, match="also the results folder"):
        project.run("folder=" + str(project.source))


def test_a_plugin_that_raises_hangs_or_dies_fails_that_element_only(project):
    body = """
    shade = element.image[0, 0]
    if shade == 1: raise ValueError("no good")
    if shade == 2: time.sleep(600)
    if shade == 3: os.kill(os.getpid(), signal.SIGKILL)
    if shade == 4: os._exit(7)
    if shade == 5: raise SystemExit(3)
    if shade == 6: return {"not": "findings"}
    if shade == 7: raise Skip("too dark")
    """
    project.configure([project.plugin("bad", body)], timeout=3)
    for shade in range(40):
        project.picture(f"{shade:02}.png", shade)
    status, output = project.command()
    results = list(project.results().values())
    causes = (
        "ValueError: no good",
        "no answer in 3 s",
        "signal 9",
        "exit status 7",
        "SystemExit",
        "returned a dict",
    )
    assert status == 1
    assert "33 done, 0 reused, 1 skipped, 6 failed" in output
    for result, cause in zip(results[1:7], causes, strict=True):
        assert result["status"] == "failed"
        assert result["reason"].startswith("bad: ") and cause in result["reason"] and cause in output
    assert results[7]["reason"] == "bad: too dark"
    assert "Traceback" not in output


def test_a_plugin_that_cannot_start_stops_the_run(project):
    project.configure([project.plugin("bad", "pass", extra="def setup(self): raise OSError('no weights')")])
    project.picture("a.png")
    assert project.command() == (2, "Error: bad: cannot start: OSError: no weights\n")


def slow_project(root):
    project = Project(root)
    body = "time.sleep(0.1)\nreturn Findings(files={'f': bytes(element.image[0, :1]) * 60_000})"
    project.configure([project.plugin("slow", body)])
    for shade in range(40):
        project.picture(f"{shade}.png", shade)
    return project


def outputs(project):
    files = [*project.out.glob("local/**/f"), *project.out.glob("previews/*"), project.out / "results.jsonl"]
    return {path.relative_to(project.out): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    project = slow_project(tmp_path_factory.mktemp("undisturbed"))
    assert project.command()[0] == 0
    return outputs(project)


@pytest.mark.parametrize(("blow", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_run_resumes_to_the_same_results(tmp_path, undisturbed, blow, status):
    project = slow_project(tmp_path)
    process = project.start("run", "config.yml", "--workers", "2")
    wait_for(lambda: len(project.calls("slow")) >= 26)
    process.send_signal(blow)
    output, _ = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in output) == (status, False)
    wait_for(lambda: not any(map(is_running, project.calls("slow"))))
    assert project.run()["reused"] >= 5
    assert outputs(project) == undisturbed


def test_a_run_that_cannot_write_says_so_and_the_next_completes(tmp_path, undisturbed):
    project = slow_project(tmp_path)
    status, output = project.command(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_200_000,) * 2)
    )
    assert (status, "cannot write to" in output, "Traceback" in output) == (1, True, False)
    project.run()
    assert outputs(project) == undisturbed


def test_a_second_run_on_the_folder_is_refused(project):
    project.configure([project.plugin("wait", "while not (HERE / 'go').exists(): time.sleep(0.02)")])
    project.picture("a.png")
    first = project.start()
    wait_for(lambda: project.calls("wait"))
    status, output = project.command()
    (project.root / "go").touch()
    first.communicate()
    assert (status, "another run is using" in output, first.returncode) == (2, True, 0)


def test_workers_share_the_cores(project):
    body = (
        "import cv2\nreturn Findings(data={'threads': [cv2.getNumThreads(), os.environ['OMP_NUM_THREADS']]})"
    )
    project.configure([project.plugin("count", body)])
    project.picture("a.png")
    project.command("run", "config.yml", "--workers", os.cpu_count())
    assert project.results()["a.png"]["data"]["count"]["threads"] == [1, "1"]
    project.command("run", "config.yml", "--force")
    assert project.results()["a.png"]["data"]["count"]["threads"] == [core_count(), "1"], "when it is alone"


def test_steps_before_the_pixels_see_the_file_and_later_ones_its_pages(project):
    size = project.plugin("size", "return Findings(data={'suffix': element.path.suffix})", needs=())
    groups = (
        "def finish(self, batch): batch.write('groups.txt', (str(len(g)) for g in batch.groups().values()))"
    )
    project.configure([size, project.plugin("shade", SHADE, extra=groups)])
    pages = [Image.new("L", (30, 20), shade) for shade in range(11)]
    pages[0].save(project.source / "book.tif", save_all=True, append_images=pages[1:])
    project.picture("book.tif#2")
    project.run()
    results = project.results()
    assert list(results) == [*(f"book.tif#{page}" for page in range(1, 12)), "book.tif%232"]
    assert results["book.tif#11"]["data"] == {"size": {"suffix": ".tif"}, "shade": {"shade": 10}}
    assert (results["book.tif#2"]["source"], results["book.tif#2"]["page"]) == ("book.tif", 2)
    assert len(project.calls("size")) == 2
    assert (project.out / "groups.txt").read_text().split() == ["11", "1"]


def test_children_go_through_the_rest_of_the_chain(project):
    body = """
    import cv2
    files = {f"{n}.png": cv2.imencode(".png", element.image + n)[1].tobytes() for n in (1, 2)}
    return Findings(children=files)
    """
    project.configure([project.plugin("split", body), project.plugin("shade", SHADE)])
    project.picture("a.png", 10)
    project.run()
    assert project.run() == {"reused": 2}
    shades = {name: result["data"]["shade"]["shade"] for name, result in project.results().items()}
    assert shades == {"a.png#1.png": 11, "a.png#2.png": 12}


def test_boxes_refer_to_the_source_whatever_a_step_did_to_the_picture(project):
    halve = project.plugin("halve", "return Findings(image=element.image[::2, ::2])")
    find = (
        "return Findings(detections=[Detection(label='x', score=1, box=element.to_source((1, 2, 10, 12)))])"
    )
    project.configure([halve, project.plugin("find", find)])
    project.picture("a.png")
    project.run()
    assert project.results()["a.png"]["detections"][0]["box"] == [2, 4, 20, 24]


def test_a_store_from_a_newer_release_is_left_alone(project):
    project.picture("a.png")
    project.run()
    with closing(sqlite3.connect(project.out / cache.CACHE)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(SetupError, match="format 99, from a newer mtriage"):
        project.run()


@given(
    st.lists(st.text(st.sampled_from('./\\%:* a2Econ"é'), min_size=1), min_size=2, max_size=2, unique=True)
)
def test_portable_names_differ_and_stay_inside_their_folder(names):
    first, second = map(portable, names)
    assert first != second
    assert not {"", ".", ".."} & set(first.split("/"))
    assert not set('\\:*"') & set(first)
