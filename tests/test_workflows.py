"""Configs as Forensic Architecture's mtriage takes them."""

import json
import shutil
import signal
import wave

import av
import cv2
import numpy as np
import pytest
import yaml
from conftest import wait_for
from PIL import Image
from test_video import film

from mtriage import SetupError
from mtriage.media import perceptual_hash

LABEL = """
shade = element.image.mean()
return Findings(detections=[Detection(label="pale" if shade > 128 else "dark", score=score, box=(0, 0, 1, 1))
                            for score in ([0.9, 0.4] if shade > 60 else [0.5])])
"""


def scene(seed, size=(96, 64)):
    cells = np.random.default_rng(seed).integers(0, 255, (6, 8), np.uint8)
    return cv2.resize(cells, size, interpolation=cv2.INTER_CUBIC)


def step(name, **config):
    return {"name": name, "config": config}


def files(project, folder):
    return sorted(
        p.relative_to(project.out / folder).as_posix()
        for p in (project.out / folder).rglob("*.*")
        if p.is_file()
    )


def read(project, path):
    return json.loads((project.out / "Local/derived" / path).read_text())


def carry_on(project, entries, analyse):
    project.config.write_text(yaml.safe_dump({"folder": "out", "elements_in": entries, "analyse": analyse}))
    return project.run()


def statuses(project):
    return {name: result["status"] for name, result in project.results().items()}


def sounding(path, seconds=1):
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        pictures, sound = (
            container.add_stream("libx264", rate=1),
            container.add_stream("aac", 44100, layout="mono"),
        )
        pictures.codec_context.width, pictures.codec_context.height = 96, 64
        tone = np.sin(np.arange(44100 * seconds) * 2 * np.pi * 440 / 44100).astype(np.float32)[None] / 2
        frame = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
        frame.sample_rate = 44100
        for stream, one in ((pictures, av.VideoFrame.from_ndarray(scene(0), "gray")), (sound, frame)):
            container.mux(stream.encode(one) + stream.encode())


def test_frames_are_numbered_and_repeats_are_dropped(project):
    for name, seeds in {"a.mp4": [1, 1, 2, 1, 3], "b.MOV": [1, 1]}.items():
        film(project.source / name, [scene(seed) for seed in seeds for _ in range(10)])
    project.configure([step("Frames", in_parallel=False), step("ImageDedup", threshold=3)], "Local")
    assert project.command()[0] == 0
    assert files(project, "Local/derived/Frames/a.mp4") == [f"000{n}.bmp" for n in range(1, 6)]
    assert files(project, "Local/derived/ImageDedup") == [
        "a.mp4/0001.bmp",
        "a.mp4/0003.bmp",
        "a.mp4/0005.bmp",
        "b.MOV/0001.bmp",
    ]
    assert Image.open(project.out / "Local/derived/Frames/a.mp4/0001.bmp").size == (96, 64)
    assert project.results()["a.mp4#t=3.000"]["reason"] == "image-dedup: it repeats a.mp4#t=0.000"
    assert project.run() == {"reused": 4, "skipped": 3}

    project.run("frames.fps=0.5", "imagededup.dry=true")
    assert files(project, "Local/derived/Frames/a.mp4") == ["0001.bmp", "0002.bmp", "0003.bmp"]
    project.run("imagededup.dry=true")
    assert project.results()["a.mp4#t=1.000"]["data"]["image-dedup"]["repeats"] == "a.mp4#t=0.000"


@pytest.mark.parametrize("method", ["phash", "ahash", "dhash", "whash"])
def test_a_hash_outlasts_scaling_and_tells_scenes_apart(method):
    own, scaled, other = (
        perceptual_hash.hash_of(one, method) for one in (scene(1, (640, 480)), scene(1, (333, 250)), scene(2))
    )
    near, far = perceptual_hash.distances(own, [scaled, other])
    assert near <= 3 < 15 < far


def test_a_subfolder_is_a_group_and_aggregate_makes_one_of_all(project):
    (project.source / "sub").mkdir()
    for name in ("a.png", "a.jpg", "sub/a.png", "sub/b.png", "x[1].png"):
        Image.fromarray(scene(1)).save(project.source / name)
    later = project.plugin("later", "pass")
    project.configure(["ImageDedup", later], "Local", {"exclude": ["x[1].png"]})
    project.run()
    assert [name for name, status in statuses(project).items() if status != "ok"] == ["sub/b.png"]
    assert project.run("local.aggregate=true") == {"reused": 1, "skipped": 3}
    assert files(project, "Local/derived/ImageDedup") == ["in/a.jpg"]


def test_a_watched_group_is_compared_again_when_it_changes(project):
    Image.fromarray(scene(1)).save(project.source / "b.png")
    project.configure(["image-dedup"], options={"aggregate": True})
    process = project.start("run", "config.yml", "--watch")
    try:
        wait_for(project.results)
        shutil.copy(project.source / "b.png", project.source / "a.png")
        wait_for(lambda: statuses(project) == {"a.png": "ok", "b.png": "skipped"})
        (project.source / "a.png").unlink()
        wait_for(lambda: statuses(project) == {"b.png": "ok"})
    finally:
        process.send_signal(signal.SIGINT)
        process.communicate()


def test_a_comparison_that_raises_fails_its_own_group(project):
    for name in ("bad/1.png", "bad/2.png", "good/1.png"):
        project.picture(name)
    project.configure(
        [
            project.plugin(
                "pair",
                "pass",
                extra="def compare(self, group):\n    return [{'share': 1 / (2 - len(group))}] * len(group)",
            )
        ]
    )
    assert project.command()[0] == 1
    assert statuses(project) == {"bad/1.png": "failed", "bad/2.png": "failed", "good/1.png": "ok"}
    assert project.results()["good/1.png"]["data"] == {"pair": {"share": 1}}


def test_sound_is_extracted_and_converted_side_by_side(project):
    sounding(project.source / "x.MP4")
    sounding(project.source / "cut.mp4", 20)
    (project.source / "cut.mp4").write_bytes((project.source / "cut.mp4").read_bytes()[:30_000])
    (project.source / "notes.txt").write_text("words")
    project.picture("a.png")
    convert = [step("ConvertAudio", output_ext=ext) for ext in ("mp3", "aac", ".M4A")]
    project.configure(
        [step("ExtractTypes", exts=["mp4", "*.txt"]), step("ExtractAudio", output_ext="wav"), *convert],
        "Local",
    )
    assert project.run() == {"done": 1, "skipped": 2, "failed": 1}
    assert "truncated" in project.results()["cut.mp4"]["reason"]
    assert files(project, "Local/derived/ExtractTypes") == [
        "cut.mp4/cut.mp4",
        "notes.txt/notes.txt",
        "x.MP4/x.MP4",
    ]
    assert files(project, "Local/derived/ConvertAudio") == ["x.MP4/x.aac", "x.MP4/x.m4a", "x.MP4/x.mp3"]
    with wave.open(str(project.out / "Local/derived/ExtractAudio/x.MP4/x.wav")) as sound:
        assert sound.getnframes() == pytest.approx(44100, abs=2048)
    with av.open(project.out / "Local/derived/ConvertAudio/x.MP4/x.m4a") as last:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in last.decode(audio=0)])
    assert np.abs(np.fft.rfft(samples)).argmax() * 44100 / len(samples) == pytest.approx(440, abs=2)


@pytest.fixture
def labelled(project):
    for name, shades in {"one.mp4": [200, 20, 200], "two.mp4": [100, 200, 100]}.items():
        film(
            project.source / name, [np.full((48, 64), shade, np.uint8) for shade in shades for _ in range(10)]
        )
    project.configure(
        ["Frames", project.plugin("label", LABEL), "Flatten", "Rank", "AnalysedFramesMeta"], "Local"
    )
    project.run()
    return project


def test_predictions_flattened_and_rankings_have_their_shapes(labelled):
    assert read(labelled, "Flatten/one.mp4/preds.json") == {
        "labels": {
            "pale": {"frames": [1, 1, 3, 3], "scores": [0.9, 0.4, 0.9, 0.4]},
            "dark": {"frames": [2], "scores": [0.5]},
        }
    }
    rows = read(labelled, "Flatten/__FLATTENED/flattened.json")
    assert (len(rows), rows[0]) == (11, {"element": "one.mp4", "frame": 1, "score": 0.9, "label": "pale"})
    ranked = {"pale": ["one.mp4", "two.mp4"], "dark": ["two.mp4", "one.mp4"]}
    assert read(labelled, "Rank/__RANKING/rankings.json") == ranked
    assert read(labelled, "AnalysedFramesMeta/__META/rankings.json") == ranked
    assert read(labelled, "AnalysedFramesMeta/__META/flattened.json") == rows

    (labelled.source / "one.mp4").unlink()
    labelled.run()
    assert files(labelled, "Local/derived/Rank") == ["__RANKING/rankings.json", "two.mp4/preds.json"]


def test_elements_in_carries_on_and_keeps_what_other_steps_wrote(labelled):
    before, calls = files(labelled, "Local"), labelled.calls("label")
    labelled.picture("new.png")
    assert carry_on(labelled, ["Local/label"], step("Filter", labels="Dark", score=0.6)) == {
        "done": 2,
        "skipped": 4,
    }
    assert carry_on(labelled, ["Local"], step("ExtractTypes", exts="mp4")) == {"done": 2}
    assert carry_on(labelled, "local/filter", step("Rank", threshold=0.3)) == {"done": 2, "skipped": 4}
    assert read(labelled, "Rank/__RANKING/rankings.json") == {"dark": ["two.mp4"]}
    assert read(labelled, "Rank/two.mp4/preds.json")["labels"]["dark"]["frames"] == [1, 1, 3, 3]
    assert labelled.calls("label") == calls
    assert set(before) - set(files(labelled, "Local")) == {"derived/Rank/one.mp4/preds.json"}

    for entries, message in (
        (["Local/Framez"], "did you mean Local/Frames"),
        (["Local", "Local/Frames"], "different steps"),
    ):
        with pytest.raises(SetupError, match=f"line .*{message}"):
            carry_on(labelled, entries, "Rank")
    shutil.rmtree(labelled.source)
    with pytest.raises(SetupError, match="have gone"):
        carry_on(labelled, ["Local/Frames"], "Rank")
    assert len(labelled.results()) == 6


def test_elements_in_joins_the_files_of_two_selectors(project):
    project.picture("a.png")
    for selector in ("Local", "camera"):
        project.configure([], selector)
        project.run()
    assert carry_on(project, ["Local", "camera"], "threshold").keys() <= {"done", "reused"}
    assert list(project.results()) == ["local/a.png", "camera/a.png"]


def test_stored_preds_files_are_ranked_and_bad_ones_fail_alone(project):
    texts = {
        name: json.dumps({"labels": {"tank": {"frames": frames, "scores": [0.9, 0.8]}}})
        for name, frames in {"good": [1, 7], "uneven": [1]}.items()
    }
    for name, text in (texts | {"cut": "{", "other": "[]"}).items():
        (project.source / name).mkdir()
        (project.source / name / "preds.json").write_text(text, "utf-8-sig")
    project.configure("Flatten", "Local")
    assert project.run() == {"done": 1, "failed": 3}
    assert [
        (row["element"], row["frame"]) for row in read(project, "Flatten/__FLATTENED/flattened.json")
    ] == [("good", 1), ("good", 7)]


def test_in_parallel_false_takes_one_worker_and_dev_stops_at_an_exception(project):
    for shade in range(6):
        project.picture(f"{shade}.png", shade)
    project.configure([step(project.plugin("slow", "time.sleep(0.3)"), in_parallel="no")])
    assert (project.command()[0], len(set(project.calls("slow")))) == (0, 1)
    project.configure([project.plugin("bad", "1 / 0")], options={"dev": True})
    status, output = project.command()
    assert (status, "Traceback" in output, len(project.calls("bad"))) == (1, True, 1)


@pytest.mark.parametrize(("name", "instead"), [("TorchHub", "yolo"), ("ProtestsPretrained", "classify")])
def test_a_component_that_we_lack_names_what_to_use(project, name, instead):
    project.configure(step(name, repo="x"))
    with pytest.raises(SetupError, match=f"line .*{name}.*use `{instead}`"):
        project.workflow()
