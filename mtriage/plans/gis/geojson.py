"""The GeoJSON export, as in RFC 7946."""

from collections.abc import Iterable
from pathlib import Path

from pydantic_core import to_json

from mtriage.archive.archive import Entry
from mtriage.files import replacing
from mtriage.model.ground import Ground
from mtriage.model.labels import LabelSet
from mtriage.plans.gis.features import features_of


def write_geojson(path: Path, overlays: Iterable[tuple[Entry, Ground]], labels: LabelSet) -> None:
    """Each feature has a line of its own."""
    with replacing(path) as file:
        file.write(b'{"type": "FeatureCollection", "features": [')
        features = (one for entry, ground in overlays for one in features_of(entry.result, ground, labels))
        for number, (shape, parts, properties) in enumerate(features):
            geometry = {"type": shape, "coordinates": parts[0][0] if shape == "Point" else parts}
            file.write(b",\n" if number else b"\n")
            file.write(to_json({"type": "Feature", "geometry": geometry, "properties": properties}))
        file.write(b"\n]}\n")
