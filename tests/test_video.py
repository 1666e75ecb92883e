from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from conftest import CHAIN, labels

from mtriage import InputError, Skip
from mtriage.media import decode

SIZE = 640, 448


def film(path, frames, times=None, rotation=0, **options):
    """Ten frames a second, unless `times` gives each its own."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(
            "libx264", rate=10, options={"preset": "veryfast", "crf": "20", "g": "12"}
        )
        stream.codec_context.height, stream.codec_context.width = frames[0].shape
        stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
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
    project.configure(CHAIN)
    project.run()
    frame, still = project.results().values()
    assert (frame["width"], frame["height"], labels(frame)) == (2000, 1400, labels(still))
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
