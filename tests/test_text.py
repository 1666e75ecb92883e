import json

import numpy as np
import pytest
from conftest import ROOT, labels
from hypothesis import given
from hypothesis import strategies as st
from mtriage_analysers.ocr.text import matches, squeezed
from PIL import Image, ImageDraw, ImageFont
from test_reading import textbook
from test_video import film

from mtriage import SetupError


def written(lines, page=None):
    page = Image.fromarray(np.full((400, 800), 255, np.uint8) if page is None else page.copy())
    for at, text in lines.items():
        ImageDraw.Draw(page).text(at, text, font=ImageFont.load_default(30))
    return np.asarray(page)


def found(text, phrase):
    return [
        " ".join(text.split()[at] for at in span)
        for _, span in matches([*map(squeezed, text.split())], phrase, 0.8)
    ]


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("to the PHA5E L1NE, then", "phase line", ["PHA5E L1NE,"]),
        ("assem bly arca and assemblyarea", "Assembly area", ["assemblyarea", "assem bly arca"]),
        ("a party", "art", []),
        ("line", "phase line", []),
        ("Põhja värav", "pohja varav", ["Põhja värav"]),
    ],
)
def test_phrases_allow_for_misreadings(text, phrase, expected):
    assert found(text, phrase) == expected


@given(st.lists(st.text("abcdefg", min_size=5, max_size=9), min_size=3, max_size=9), st.integers(0, 4))
def test_a_phrase_is_found_with_any_one_character_wrong(words, at):
    phrase, words[1] = " ".join(words[1:3]), f"{words[1][:at]}x{words[1][at + 1 :]}"
    assert found(" ".join(words), phrase)


def test_a_page_is_read_matched_and_searchable(project):
    Image.fromarray(written({(300, 200): 'Hold at "phase line" 007'})).save(project.source / "a.png")
    project.picture("blank.png", 255)
    project.configure({"name": "ocr", "config": {"read": "page", "phrases": ["Phase line", "ambush site"]}})
    project.run()
    result = project.results()["a.png"]
    assert result["data"]["ocr"]["text"].endswith("007")
    (phrase,) = result["detections"]
    assert (phrase["label"], phrase["box"]) == ("Phase line", pytest.approx([405, 206, 565, 236], abs=15))
    for query, expected in {'"hold at"': ["a.png"], "path:hold": [], "not phase line": ["blank.png"]}.items():
        assert [
            row["id"] for row in json.loads(project.command("search", "out", query, "--json")[1])
        ] == expected


def test_any_detectors_boxes_are_read(project):
    Image.fromarray(written({(20, 20): "North gate", (400, 200): "South bridge", (20, 340): "Unboxed"})).save(
        project.source / "a.png"
    )
    boxes = [(10, 10, 300, 70), (390, 190, 800, 250), (800, 400, 800, 400)]
    finder = project.plugin(
        "signs", f"return Findings(detections=[Detection(label='sign', score=1, box=b) for b in {boxes}])"
    )
    project.configure([finder, {"name": "ocr", "config": {"read": "boxes"}}])
    project.run()
    assert project.results()["a.png"]["data"]["ocr"]["boxes"] == ["North gate", "South bridge", ""]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"read": "page", "language": "eng+xyz"}, "lacks the language xyz"),
        ({"phrases": "x"}, "add `read: page`"),
        ({"read": "boxes"}, "needs detections"),
    ],
)
def test_what_cannot_be_read_is_refused_before_any_work(project, options, message):
    project.configure({"name": "ocr", "config": options})
    with pytest.raises(SetupError, match=message):
        project.workflow()


def test_the_ready_config_ranks_videos_by_phrases(project):
    sheet, words = (
        np.pad(textbook("guard"), [(0, 0), (0, 400)], constant_values=255),
        {(450, 40): "Phase line"},
    )
    other = written(words, np.pad(textbook("block"), [(0, 0), (0, 400)], constant_values=255))
    clips = {
        "twice": [written(words, sheet), other],
        "held": [other] * 3,
        "words": [written(words)],
        "mute": [sheet],
    }
    for name, frames in clips.items():
        film(project.source / f"{name}.mp4", frames, times=range(len(frames)))
    assert project.command("run", ROOT / "configs/phrases.yml", "--source", "in", "--folder", "out")[0] == 0
    ranked = json.loads((project.out / "video/derived/rank/__RANKING/rankings.json").read_text())
    assert ranked["phase line"] == ["twice.mp4", "held.mp4"]
    assert labels(project.results()["mute.mp4#t=0.000"]) == ["guard"]
    assert project.results()["words.mp4#t=0.000"]["reason"] == "filter: it has no label"
