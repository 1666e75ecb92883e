from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from test_decoding import is_open

from mtriage import InputError, Skip
from mtriage.media import decode, stills
from mtriage.media.completeness import why_incomplete

SIZE = 640, 448


def film(path, frames, times=None, rotation=0, mirrored=False, **options):
    """Ten frames a second, unless `times` gives each its own."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(
            "libx264", rate=10, options={"preset": "veryfast", "crf": "20", "g": "12"}
        )
        stream.codec_context.height, stream.codec_context.width = frames[0].shape
        stream.codec_context.time_base = Fraction(1, 1000)
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="gray")
            frame.pts = round(1000 * (times[number] if times else number / 10))
            frame.time_base = Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def counting(count):
    return [np.full((48, 64), 4 * number, np.uint8) for number in range(count)]


@pytest.fixture(scope="module")
def sheets(samples):
    return [
        cv2.resize(cv2.imread(str(path), 0), SIZE, interpolation=cv2.INTER_AREA)
        for path in sorted(samples.iterdir())
    ]


def held(sheet, count, angle=0, scale=0.95, blur=0):
    """In a hand that shakes, before a noisy sensor."""
    random = np.random.default_rng(count)
    for _ in range(count):
        move = cv2.getRotationMatrix2D((320, 224), angle + random.normal(0, 0.15), scale)
        move[:, 2] += random.normal(0, 1.2, 2)
        frame = cv2.warpAffine(sheet, move, SIZE, borderValue=255)
        frame = cv2.GaussianBlur(frame, (0, 0), blur) if blur else frame
        yield (frame * 0.7 + 20 + random.normal(0, 3, frame.shape)).clip(0, 255).astype(np.uint8)


def swept(sheet):
    return (cv2.blur(np.roll(next(held(sheet, 1)), 70 * step, axis=1), (25, 1)) for step in range(1, 6))


def test_one_sharp_frame_is_kept_for_each_sheet_that_is_held_still(tmp_path, sheets):
    a, b, c = sheets
    amended = cv2.arrowedLine(c.copy(), (40, 40), (110, 70), 0, 2)
    scenes = [
        held(a, 10),
        swept(a),
        held(b, 8, blur=2.5),
        held(b, 7),
        swept(b),
        held(a, 10, 6, 0.85),
        held(c, 10),
    ]
    frames = [frame for scene in (*scenes, held(amended, 10)) for frame in scene]
    times = [part.time for part in decode.list_parts(film(tmp_path / "a.mp4", frames))]
    assert len(times) == 4, times
    for time, (start, end) in zip(times, [(0, 1), (2.3, 3), (4.5, 5.5), (5.5, 6.5)], strict=True):
        assert start <= time < end


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_times_are_real_at_a_variable_frame_rate(tmp_path, name):
    times = [round(0.04 * number + 0.004 * number**2, 3) for number in range(40)]
    path = film(tmp_path / name, counting(40), times)
    parts = decode.list_parts(path, every=7)
    assert [part.time for part in parts] == times[::7]
    for index in (3, 4, 0, 5, 1):
        assert decode.read_part(path, time=parts[index].time).pixels.mean() == pytest.approx(
            28 * index, abs=2
        )


@pytest.mark.parametrize(
    ("options", "times"),
    [({"rate": "1/2"}, [0, 2, 4]), ({"rate": 0.4}, [0, 2.5]), ({"every": 24}, [0, 2.4, 4.8])],
)
@pytest.mark.parametrize("selector", ["video", "local", "camera"])
def test_a_rate_or_every_nth_frame_on_request(project, selector, options, times):
    film(project.source / "clip.mp4", counting(50))
    project.configure(["threshold"], selector, options)
    project.run()
    assert [(r["source"], r["time"]) for r in project.results().values()] == [
        ("clip.mp4", time) for time in times
    ]


def test_a_turned_video_reads_as_the_upright_sheet(project, samples):
    sheet = cv2.imread(str(samples / "withdrawal.png"), 0)
    film(project.source / "clip.MOV", [np.rot90(sheet, -1)] * 3, rotation=90)
    cv2.imwrite(str(project.source / "sheet.png"), sheet)
    project.configure(["threshold"])
    project.run()
    frame, still = project.results().values()
    assert (frame["width"], frame["height"]) == (still["width"], still["height"]) == sheet.shape[::-1]
    assert (
        np.abs(
            decode.read_part(project.source / "clip.MOV", time=0).pixels[..., 0] - sheet.astype(int)
        ).mean()
        < 2
    )


@pytest.mark.parametrize("options", [{}, {"movflags": "faststart"}])
def test_a_truncated_video_fails(tmp_path, sheets, options):
    path = film(tmp_path / "a.mp4", list(held(sheets[0], 40)), **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="truncated"):
        decode.list_parts(path, rate=1)


def test_a_video_of_nothing_is_skipped_with_a_way_out(tmp_path):
    with pytest.raises(Skip, match="set `rate` or `every`"):
        decode.list_parts(film(tmp_path / "a.mp4", counting(10)))


def scribble(seed, pen=1, shade=0):
    points = np.random.default_rng(seed).integers(20, np.subtract(SIZE, 20), (9, 2), np.int32)
    return cv2.polylines(np.full(SIZE[::-1], 255, np.uint8), [points], False, shade, pen, cv2.LINE_AA)


@pytest.mark.parametrize(
    "draw",
    [
        scribble,
        lambda seed: 255 - scribble(seed, 3),
        lambda seed: scribble(seed, pen=1 + 7 * (seed % 3)),
        lambda seed: cv2.rectangle(scribble(seed, 2, shade=170), (9, 9), (630, 438), 0, 4),
        lambda seed: np.minimum(
            scribble(seed, 2), 255 - 50 * (np.indices(SIZE[::-1]) % 7 == 0).any(0).astype(np.uint8)
        ),
        lambda seed: cv2.GaussianBlur(scribble(seed, 3), (0, 0), 0.1 + 3 * (seed % 2)),
    ],
    ids=["thin", "chalk", "thick pens", "pencil on a printed form", "squared paper", "never in focus"],
)
def test_every_different_sheet_is_kept(draw):
    assert stills.choose((float(seed), draw(seed)) for seed in range(14)) == (list(range(14)), {})


def test_what_is_dropped_is_counted(project):
    a, b, blank = scribble(1, 2), scribble(2, 2), np.full(SIZE[::-1], 255, np.uint8)
    scenes = [(cv2.GaussianBlur(a, (0, 0), 2.5), 8), (b, 8), (scribble(3), 4), (a, 8), (blank, 8), (b, 8)]
    scenes += [(scribble(seed), 1) for seed in range(4, 44)]
    film(project.source / "a.mp4", [frame for frame, count in scenes for _ in range(count)])
    project.configure(["threshold"])
    output = project.command()[1]
    assert len(project.results()) == 2
    for reason in ("blurred", "held too briefly", "blank", "shown before", "moving"):
        assert f"1 dropped as {reason}" in " ".join(output.split())


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_video_is_turned_and_mirrored_as_a_player_shows_it(tmp_path, turns, mirrored):
    stored = np.kron(np.arange(0, 240, 40, np.uint8).reshape(2, 3), np.ones((32, 32), np.uint8))
    path = film(tmp_path / "a.mp4", [stored], rotation=90 * turns, mirrored=mirrored)
    shown = np.rot90(stored, turns)[:, :: -1 if mirrored else 1]
    assert np.abs(decode.read_part(path, time=0).pixels[..., 0] - shown.astype(int)).mean() < 3


def test_no_use_of_a_video_leaves_it_open(tmp_path):
    path = film(tmp_path / "a.mp4", counting(20))
    for use in (
        lambda: decode.list_parts(path, every=1),
        lambda: decode.capture_time(path),
        lambda: why_incomplete(path),
        lambda: decode.read_part(path, time=0.2),
        lambda: decode.read_part(path, time=0.5),
    ):
        use()
        assert not is_open(path)
    path.write_bytes(path.read_bytes()[:200])
    assert (bool(why_incomplete(path)), is_open(path)) == (True, False)


@pytest.mark.parametrize("selector", ["local", "inbox", "camera"])
def test_a_live_photo_is_one_overlay_and_other_clips_of_a_stills_name_are_read(project, sheets, selector):
    a, b, _ = sheets
    clips = {"live": list(held(a, 8)), "other": [b] * 8, "long": [a] * 60}
    for name, frames in clips.items():
        cv2.imwrite(str(project.source / f"{name}.JPG"), a, [cv2.IMWRITE_JPEG_QUALITY, ord(name[1]) - 20])
        film(project.source / f"{name}.MOV", frames)
    project.configure(["threshold"], selector, {"settle": 0} if selector == "inbox" else {})
    project.run()
    statuses = {result["source"]: result["status"] for result in project.results().values()}
    assert statuses == {path.name: "ok" for path in project.source.iterdir()} | {"live.MOV": "skipped"}


def test_a_live_photos_clip_that_arrives_first_gives_way_to_its_still(project, sheets):
    project.configure(["threshold"], "inbox", {"settle": 0})
    film(project.source / "a.mov", [np.rot90(sheets[0], -1)] * 8, rotation=90)
    project.run()
    cv2.imwrite(str(project.source / "a.jpg"), sheets[0])
    project.run()
    assert {name: result["status"] for name, result in project.results().items()} == {
        "a.jpg": "ok",
        "a.mov": "skipped",
    }
