"""What the data set exports hold."""

import io
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import FIND
from PIL import Image, PngImagePlugin
from PIL.ExifTags import IFD, Base
from torchvision.datasets import VOCDetection

from mtriage.archive.archive import Archive
from mtriage.archive.samples import Samples
from mtriage.datasets.metadata import without_metadata
from mtriage.datasets.writers import WRITERS, Sample, write_dataset

OWNER = b"Maj. Tamm"


def private(kind, turn=1, seed=0, **options):
    """A picture with its owner and position wherever a file can hold them."""
    exif = Image.Exif()
    exif.update({Base.Artist: OWNER.decode(), Base.Orientation: turn})
    exif.get_ifd(IFD.GPSInfo).update({1: "N", 2: (58.0, 22.0, 41.0)})
    (text := PngImagePlugin.PngInfo()).add_text("Author", OWNER.decode())
    picture = Image.fromarray(np.random.default_rng(seed).integers(0, 255, (48, 64, 3), np.uint8))
    picture.save(stream := io.BytesIO(), kind, exif=exif, xmp=OWNER, comment=OWNER, pnginfo=text, **options)
    return stream.getvalue() + b"\xff\xd8\xff\xe1" + OWNER


def export(project, kind, folder):
    with closing(Archive(project.out)) as archive:
        samples = Samples(archive, only_complete=False)
        write_dataset(kind, folder, samples.labels, samples)
    assert samples.problems == []


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "options",
    [{}, {"progressive": True}, {"restart_marker_blocks": 1}, {"keep_rgb": True}, {"kind": "PNG"}],
    ids=str,
)
def test_metadata_goes_and_pixels_stay(options, seed):
    content = private(**{"kind": "JPEG"} | options, seed=seed)
    bare = without_metadata(content)
    assert OWNER not in bare
    assert Image.open(io.BytesIO(bare)).tobytes() == Image.open(io.BytesIO(content)).tobytes()


def test_no_export_carries_a_position_or_an_owner(project):
    project.configure(["threshold"])
    pictures = {"a.jpg": private("JPEG"), "b.png": private("PNG"), "turned.jpg": private("JPEG", 6)}
    for name, content in pictures.items():
        (project.source / name).write_bytes(content)
    project.run()
    for kind in WRITERS:
        export(project, kind, project.root / kind)
        written = list((project.root / kind).rglob("*.[jp][pn]g"))
        assert len(written) == 3
        assert not any(OWNER in path.read_bytes() or Image.open(path).getexif() for path in written)


def test_torchvision_loads_the_voc_export(project):
    project.configure([project.plugin("find", FIND)])
    project.picture("a.png", 1, size=(400, 300))
    project.run()
    export(project, "voc", project.root / "VOCdevkit/VOC2012")
    loaded = {split: VOCDetection(project.root, image_set=split) for split in ("train", "val", "trainval")}
    assert len(loaded["train"]) + len(loaded["val"]) == len(loaded["trainval"]) == 1
    picture, target = loaded["trainval"][0]
    assert (picture.size, target["annotation"]["object"][0]["name"]) == ((400, 300), "guard")


def test_a_strip_too_long_for_jpeg_is_reduced_with_its_boxes(tmp_path):
    Image.new("L", (131_000, 20)).save(stream := io.BytesIO(), "PNG")
    strip = Sample("strip.png", stream.getvalue(), 131_000, 20, [("fix", (0, 0, 1000, 20))])
    write_dataset("voc", tmp_path, ["fix"], [strip])
    assert Image.open(tmp_path / "JPEGImages/strip.jpg").size == (65_500, 10)
    assert ElementTree.parse(tmp_path / "Annotations/strip.xml").findtext("object/bndbox/xmax") == "500"
