"""The KMZ export: a folder for each overlay, with its features and its ink as a ground overlay."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring
from zipfile import ZIP_DEFLATED, ZipFile

import cv2
import numpy as np

from mtriage.archive.archive import Entry
from mtriage.archive.sources import picture_of
from mtriage.errors import InputError, Skip, describe
from mtriage.files import replacing
from mtriage.media import boxes, ink, perspective, polylines, raster
from mtriage.model.ground import Ground, Point, corners
from mtriage.model.labels import LabelSet
from mtriage.plans.gis.features import Feature, degrees_of, features_of
from mtriage.plans.placing import flattening_in

INK_SIDE = 2048
"""The longer side of a ground overlay. Some viewers shrink or drop larger ones."""
COLOURS = {"friendly": "cb6b0b", "enemy": "1e26b3", "neutral": "4b7f1b", "other": "303030"}
"""Blue, green and red, as KML has them."""
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def add(parent: Element, path: str, text: object = None) -> Element:
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.text = None if text is None else NOT_XML.sub("\ufffd", str(text))
    return parent


def styles() -> Iterable[Element]:
    """Doubtful marks are paler. The icon is the export's own, since a viewer's default comes from the web."""
    for side, colour in COLOURS.items():
        for doubt, opacity in (("", "ff"), ("-uncertain", "80")):
            style = Element("Style", id=side + doubt)
            icon, line = add(style, "IconStyle"), add(style, "LineStyle")
            for part in (icon, line):
                add(part, "color", opacity + colour)
            add(icon, "Icon/href", "point.png")
            add(line, "width", 3)
            add(style, "PolyStyle/color", "30" + colour)
            yield style


def coordinates(points: list[Point]) -> str:
    return " ".join(f"{longitude:.6f},{latitude:.6f}" for longitude, latitude in points)


def add_placemark(folder: Element, feature: Feature) -> None:
    """It has no description, which viewers would show as HTML."""
    placemark, properties = add(folder, "Placemark"), feature.properties
    add(placemark, "name", properties["title"] + "?" * properties["uncertain"])
    side = properties["side"] if properties["side"] in COLOURS else "other"
    add(placemark, "styleUrl", f"#{side}{'-uncertain' * properties['uncertain']}")
    data = add(placemark, "ExtendedData")
    for name, value in properties.items():
        if value is not None:  # A viewer has a `name` of its own.
            add(SubElement(data, "Data", name="mark_name" if name == "name" else name), "value", value)
    parent = add(placemark, "MultiGeometry") if feature.shape == "MultiLineString" else placemark
    tags = {"MultiLineString": "LineString", "Polygon": "Polygon/outerBoundaryIs/LinearRing"}
    for part in feature.parts:
        add(parent, f"{tags.get(feature.shape, feature.shape)}/coordinates", coordinates(part))


def ink_of(entry: Entry, ground: Ground) -> tuple[bytes, dict[str, float]]:
    """A transparent PNG with north at the top, and its edges in degrees."""
    result = entry.result
    picture = picture_of(entry)
    to_source = boxes.scaling(picture.shape, (result["height"], result["width"]))
    if flattening_in(result["data"]) is not None and (flat := perspective.flatten(picture)):
        picture, to_source = flat[0], to_source @ np.linalg.inv(flat[1])
    inked = raster.fit(ink.coverage(picture), INK_SIDE)
    own = np.array(corners((0, 0, *inked.shape[1::-1])), np.float32)
    in_source = polylines.transformed(own, to_source @ boxes.scaling(inked.shape, picture.shape))
    degrees = np.array(degrees_of(in_source.tolist(), ground))
    (west, south), (east, north) = degrees.min(axis=0), degrees.max(axis=0)
    spans = np.array([(east - west) * np.cos(np.radians(south)), north - south])
    size = np.ceil(spans / spans.max() * max(inked.shape)).astype(int)
    target = (degrees - (west, north)) / (east - west, south - north) * size
    matrix = cv2.getPerspectiveTransform(own, target.astype(np.float32))
    alpha = cv2.warpPerspective(inked, matrix, size.tolist())
    png = cv2.imencode(".png", cv2.merge([np.zeros_like(alpha)] * 3 + [alpha]))[1].tobytes()
    return png, {"north": north, "south": south, "east": east, "west": west}


def point_icon() -> bytes:
    icon = cv2.circle(np.zeros((32, 32, 4), np.uint8), (16, 16), 9, (255,) * 4, -1, cv2.LINE_AA)
    return cv2.imencode(".png", icon)[1].tobytes()


def write_kmz(
    path: Path, overlays: Iterable[tuple[Entry, Ground]], labels: LabelSet, problems: list[str]
) -> None:
    """An overlay whose file cannot be read keeps its features, and is added to `problems`."""
    with (
        replacing(path) as file,
        ZipFile(file, "w", ZIP_DEFLATED) as kmz,
        tempfile.TemporaryDirectory() as inks,
    ):
        kmz.writestr("point.png", point_icon())
        # The document must be the first KML file, and the archive takes one file at a time.
        with kmz.open("doc.kml", "w") as kml:
            kml.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2">')
            kml.write(b"<Document>" + b"".join(map(tostring, styles())))
            for number, (entry, ground) in enumerate(overlays, start=1):
                folder = Element("Folder")
                add(folder, "name", entry.result["id"])
                try:
                    png, edges = ink_of(entry, ground)
                except (InputError, Skip, OSError) as error:
                    problems.append(f"the ink of {entry.result['id']}: {describe(error)}")
                else:
                    Path(inks, f"{number}.png").write_bytes(png)
                    add(overlay := add(folder, "GroundOverlay"), "name", "Ink")
                    add(overlay, "Icon/href", f"ink/{number}.png")
                    box = add(overlay, "LatLonBox")
                    for edge, degrees in edges.items():
                        add(box, edge, degrees)
                for feature in features_of(entry.result, ground, labels):
                    add_placemark(folder, feature)
                kml.write(b"\n" + tostring(folder))
            kml.write(b"\n</Document></kml>\n")
        for image in sorted(Path(inks).iterdir()):
            kmz.write(image, f"ink/{image.name}")
