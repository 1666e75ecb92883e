"""Results folders that the first release wrote, and folders that have moved or cannot be written."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from conftest import ROOT, Project, labels, other_source, retag

from mtriage import SetupError
from mtriage.archive.archive import Archive
from mtriage.archive.search import search
from mtriage.cli.browsing import export_archive
from mtriage.store import cache
from mtriage.store.corrections import Corrections
from mtriage.store.moves import relocated


@pytest.fixture
def released(tmp_path):
    """Written by the first release: `out`, with a.png and b.png corrected, and a camera's `card`."""
    project = Project(tmp_path)
    shutil.unpack_archive(ROOT / "tests/stored/results-format-1.tar.xz", tmp_path, filter="data")
    return project


def test_format_1_corrections_follow_an_edit_from_before_the_upgrade(released):
    retag(released.source / "a.png")
    (released.source / "b.png").unlink()
    tally = released.tally()
    assert (tally.problems, tally.changes.removed, tally.changes.unmatched) == ([], ["b.png"], ["b.png"])
    assert labels(released.results()["a.png"]) == ["guard"]
    assert "b.png" not in (released.out / "summary.md").read_text()
    assert {correction.size for _, correction in Corrections(released.out).current().values()} == {(160, 120)}


def test_a_format_1_folder_gains_ids_and_keeps_what_it_said(released):
    before = released.results()
    with closing(Archive(released.out)) as archive:
        after = {result["id"]: result for result in archive.results()}
    assert any(result.get("corrected") for result in after.values())
    for result in after.values():
        ids = [found.pop("id") for found in result["detections"]]
        assert len(set(ids)) == len(ids)
        for sentence in result["summary"]:
            assert sentence.pop("marks", []) == (
                [ids[sentence["detection"]]] if "detection" in sentence else []
            )
    # A corrected overlay is worded afresh, and a task's meaning now stands in the glossary.
    for result in (result for result in before.values() if result.get("corrected")):
        for sentence in (sentence for sentence in result["summary"] if "detection" in sentence):
            meaning = result["detections"][sentence["detection"]]["meaning"]
            sentence["text"] = sentence["text"].replace(f": {meaning}", "")
    assert after == before


def test_a_format_1_folder_knows_its_source_and_its_files(released):
    released.configure(["threshold"])
    with pytest.raises(SetupError, match="3 of its files"):
        released.run(other_source(released))
    released.run()
    assert not (released.out / "summary.md").exists()
    for path in (released.out / cache.CACHE, released.out / "corrections.sqlite"):
        with closing(sqlite3.connect(path)) as database:
            assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)


def test_a_moved_camera_folder_is_searched_and_exported(released):
    shutil.rmtree(released.source)
    folder = (released.root / "card").rename(released.root / "elsewhere")
    assert export_archive(folder, "yolo", released.root / "set", only_complete=False) == 0
    assert len(list(released.root.glob("set/**/*.png"))) == 3
    with closing(Archive(folder)) as archive:
        assert [Path(match["path"]).exists() for match in search(archive, "png")[0]] == [True] * 3


def test_a_folder_from_windows_finds_its_originals(tmp_path):
    assert relocated(r"D:\Work\out\originals\a.jpg", r"d:\work\out", tmp_path) == tmp_path / "originals/a.jpg"


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_read_only_folder_is_searched_and_exported(released, upgraded):
    if upgraded:
        Archive(released.out).close()
    for path in (released.out, *released.out.rglob("*")):
        path.chmod(path.stat().st_mode & ~0o222)
    before = (released.out / cache.CACHE).read_bytes()
    released.program[:0] = ["setpriv", "--bounding-set=-dac_override"] * (os.getuid() == 0)
    assert [match["id"] for match in json.loads(released.command("search", "out", "fix", "--json")[1])] == [
        "b.png"
    ]
    assert released.command("export", "out", "--format", "csv", "--output", "all.csv")[0] == 0
    assert (released.out / cache.CACHE).read_bytes() == before
