"""Plugins for a subject that has nothing to do with overlays. Their answers are known."""

from mtriage import (
    Analyser,
    Attribute,
    Detection,
    Findings,
    Kind,
    Label,
    LabelSet,
    Options,
    Placement,
    Sentence,
)

SQUARE = "M10,10 90,10 90,90 10,90Z"
LABELS = {"oak": Label(meaning="a large tree", icon=SQUARE), "rose": Label(), "tulip": Label()}
PLANT = Kind(
    labels=LABELS,
    attributes={"state": Attribute(type="choice", choices=["healthy", "wilted"]), "tag": Attribute()},
)


class SurveyOptions(Options):
    backwards: bool = False
    """Whether it finds the same marks in the other order, and so under other ids."""


class Survey(Analyser):
    """Finds a snail, two beds and two plants on any picture that is not black."""

    name = "survey"
    gives = ("detections",)
    options: SurveyOptions

    def label_set(self):
        return LabelSet(kinds={"plant": PLANT, "bed": Kind(labels={"lawn": Label(), "border": Label()})})

    def analyse(self, element):
        stem = element.strokes_to_source([[(20, 20), (30, 30)], [(40, 40), (30, 30)]])
        marks = [
            Detection(kind="bed", label="lawn", score=0.9, box=(0, 0, 200, 300)),
            Detection(kind="bed", label="border", score=0.9, box=(200, 0, 400, 300)),
            Detection(
                kind="plant", label="oak", score=0.8, box=(20, 20, 40, 40), strokes=stem, tag="Old Ben"
            ),
            Detection(kind="plant", label="rose", score=0.6, box=(300, 20, 340, 60), state="wilted"),
            Detection(label="snail", score=0.7, box=(100, 100, 120, 120)),
        ]
        return Findings(marks=marks[:: -1 if self.options.backwards else 1] if element.image[0, 0] else [])


class Planting(Analyser):
    """Needs no pixels: links each plant to its bed, stakes each rose, places the picture and sums it up."""

    name = "planting"
    needs = ("detections",)
    gives = ("summary", "placement")

    def label_set(self):
        stake = Kind(attributes={"holds": Attribute(type="link"), "at": Attribute(type="point")})
        plant = Kind(attributes={"bed": Attribute(type="link", to=["bed"])})
        return LabelSet(kinds={"plant": plant, "stake": stake})

    def analyse(self, element):
        beds = [mark for mark in element.marks if mark.kind == "bed"]
        plants = [mark for mark in element.marks if mark.kind == "plant"]
        links = {
            plant.id: plant.attributes.get(
                "bed", next((b.id for b in beds if b.box[0] <= plant.box[0] < b.box[2]), None)
            )
            for plant in plants
        }
        places = {
            name: element.by_id[bed].label if bed in element.by_id else "open" for name, bed in links.items()
        }
        oaks = [plant.box for plant in plants if plant.label == "oak"]
        return Findings(
            updates={name: {"bed": bed} for name, bed in links.items()},
            marks=[
                Detection(kind="stake", label="stake", score=1, box=rose.box, holds=rose.id, at=rose.box[:2])
                for rose in plants
                if rose.label == "rose"
            ],
            summary=[Sentence(text=f"{one.label} in the {places[one.id]}", marks=[one.id]) for one in plants],
            placement=Placement(matrix=[[1, 0, -oaks[0][0]], [0, 1, -oaks[0][1]], [0, 0, 1]])
            if oaks
            else Placement(reason="there is no oak"),
            data={"plants": len(plants)},
        )

    def finish(self, batch):
        batch.write("plant list #1.txt", (result["id"] for result in batch))
