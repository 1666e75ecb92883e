"""Trains the stroke networks: a class for each segment, and whether two neighbours are of one mark."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.media.segments import Indices, Points, Segments, as_xy, lengths_of
from mtriage.pack import graph, grouping
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.pack import membership_of
from mtriage.synth.sheet import Sheet, ink_strokes
from mtriage.synth.strokes import compass, log_uniform
from mtriage.training.graph_networks import WIDTH, GraphNetwork
from mtriage.training.masks import MaskBatch, MaskDecoder
from mtriage.training.objectives import Example, Objective
from mtriage.training.sampler import Sampler

SEGMENTS_IN_A_BATCH = 2500
REPLAY_SHEETS = 5000
NEW_SHEETS_IN_A_BATCH = 3
"""Drawing a sheet takes longer than learning from it, so each is used several times."""
SHEET_SPACING = 1500
"""In pen widths. The sheets of a batch lie in a row, too far apart to be each other's neighbours."""
UNKNOWN = -1
DECODER_GRADIENT = 0.3
"""The share of the mask decoder's gradient that reaches the stroke networks."""


@dataclass
class LabelledGraph:
    segments: Segments
    neighbours: Indices
    allowed: Floats
    """Shape (n, classes): how well each class would fit each segment, from 0 to 1."""
    marks: Indices
    """The mark that each segment is part of, or UNKNOWN."""
    letters: Floats
    """1 on a symbol's letter, 0 off it, and NaN where that is not known."""
    weights: Floats


def owners_of(sheet: Sheet, segments: Segments, strokes: list[list[np.ndarray]]) -> Indices:
    """The set of strokes that each segment lies on, or UNKNOWN. Later sets cover earlier ones."""
    canvas = np.zeros(sheet.ink.shape, np.uint16)
    for number, lines in enumerate(strokes, 1):
        ink_strokes(canvas, lines, segments.pen + 1.5, number)
    x, y = np.moveaxis(
        as_xy(segments.pixels - (0.5 + 0.5j)).round().astype(int).clip(0, len(canvas) - 1), 2, 0
    )
    votes = canvas[y, x]
    support = (votes[:, :, None] == votes[:, None]) @ np.array([0.14, 0.24, 0.24, 0.24, 0.14]) * (votes > 0)
    winners = votes[np.arange(len(votes)), support.argmax(axis=1)].astype(np.intp)
    return np.where(support.max(axis=1) > 0.5, winners - 1, UNKNOWN)


def label_graph(sheet: Sheet, segments: Segments, catalogue: Catalogue) -> LabelledGraph:
    """Ink with no label is of any kind but a task. Within a task that has only a box, it may be either."""
    classes, tasks = catalogue.segment_classes, len(catalogue.labels)
    drawn = [mark for mark in (*sheet.others, *sheet.marks) if mark.strokes]
    owners = owners_of(sheet, segments, [mark.strokes or [] for mark in drawn])
    on_letter = owners_of(sheet, segments, [one for mark in sheet.marks for one in mark.letters or []]) >= 0
    allowed = np.zeros((len(segments), len(classes)), np.float32)
    allowed[:, tasks:] = 1
    letters = np.zeros(len(segments), np.float32)
    weights = np.sqrt(lengths_of(segments.points)) * np.float32(0.4)
    for index, mark in enumerate(drawn):
        if not (own := owners == index).any():
            continue
        box = boxes.as_boxes(mark.box)
        cut_off = boxes.areas(box.clip(0, len(sheet.ink)))[0] < 0.65 * boxes.areas(box)[0]
        name = mark.label if mark.kind == "task" else mark.kind
        if name not in classes or (mark.kind == "task" and cut_off):
            allowed[own], weights[own] = 1, 0
            continue
        allowed[own] = np.arange(len(classes)) == classes.index(name)
        if mark.kind == "task":
            letters[own] = np.nan if mark.letters is None else on_letter[own]
            weights[own] *= np.sqrt(28 / weights[own].sum())  # A small symbol matters as much as a long one.
    points = as_xy(segments.pixels)
    for mark in (mark for mark in sheet.marks if not mark.strokes):
        low, high = np.reshape(mark.box, (2, 2)) + np.array([[-1], [1]]) * segments.pen
        inside = ((points > low) & (points < high)).all(axis=(1, 2)) & (owners == UNKNOWN)
        allowed[inside, tasks:], allowed[inside, classes.index(mark.label)], letters[inside] = 0.3, 1, np.nan
    return LabelledGraph(segments, graph.find_neighbours(segments.points), allowed, owners, letters, weights)


def augmented(segments: Segments, random: Random) -> Segments:
    segments = segments.mirrored() if random.random() < 0.5 else segments
    turned, stretch = segments.points * compass(random.uniform(0, 360)), np.exp(random.gauss(0, 0.11))
    points = (turned.real * stretch + 1j * turned.imag / stretch) * np.exp(random.gauss(0, 0.13))
    widths = segments.widths * np.float32(np.exp(random.gauss(0, 0.08)))
    return replace(segments, points=points.astype(np.complex64), widths=widths)


@dataclass
class StrokeExamples:
    """Each example is a batch: several sheets as one graph, drawn from a replay buffer."""

    sampler: Sampler
    replay: list[LabelledGraph] = field(default_factory=list)

    def __call__(self, random: Random) -> Iterator[Example]:
        for _ in range(NEW_SHEETS_IN_A_BATCH if len(self.replay) > 300 else 8):
            self.replay.append(label_graph(*self.sampler.plan(random), self.sampler.catalogue))
        del self.replay[:-REPLAY_SHEETS]
        parts: list[Example] = []
        count = 0
        while count < SEGMENTS_IN_A_BATCH:
            one = random.choice(self.replay)
            segments = augmented(one.segments, random)
            parts.append(
                {
                    "nodes": graph.node_features(segments),
                    "edges": graph.edge_features(segments.points, one.neighbours),
                    "neighbours": one.neighbours + count,
                    "points": segments.points + np.complex64(SHEET_SPACING * len(parts)),
                    "allowed": one.allowed,
                    "marks": np.where(one.marks == UNKNOWN, UNKNOWN, one.marks + 1000 * len(parts)),
                    "letters": one.letters,
                    "weights": one.weights,
                }
            )
            count += len(segments)
        batch = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        yield batch | {"floor": np.float32(log_uniform(random, 0.02, 0.12))}


def stroke_network(name: str, catalogue: Catalogue) -> GraphNetwork:
    return GraphNetwork(graph.NODE_FEATURES if name == "strokes" else WIDTH, len(catalogue.segment_classes))


class StrokeObjective(Objective):
    """`strokes` sees all the ink. `groups` sees only what may be tasks, so its edges reach past clutter."""

    batch, rate, greatest_gradient = None, 3e-3, 2

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__()
        self.tasks, self.membership = len(catalogue.labels), membership_of(catalogue)
        self.networks = nn.ModuleDict({n: stroke_network(n, catalogue) for n in ("strokes", "groups")})
        self.networks["masks"] = MaskDecoder(self.tasks)

    def losses(
        self, outputs: list[Tensor], truth: dict[str, Tensor], neighbours: Tensor
    ) -> dict[str, Tensor]:
        classes, letter, links, _, early_links = (output.float() for output in outputs)
        weights, marks, allowed = truth["weights"], truth["marks"], truth["allowed"]
        likelihood = (classes.softmax(dim=1) * allowed).sum(dim=1).clamp_min(1e-7)
        on_letter = functional.binary_cross_entropy_with_logits(
            letter, truth["letters"].nan_to_num(), (~truth["letters"].isnan()).float(), reduction="sum"
        )
        may_be_task, known = allowed[:, : self.tasks].any(dim=1), marks != UNKNOWN
        task = may_be_task & known
        # Unlabelled ink is known to be apart from a task, but two pieces of it may well belong together.
        sure = known | ~may_be_task
        with_task = (task[:, None] | task[neighbours]) & sure[:, None] & sure[neighbours]
        importance = torch.where(with_task, 1, 0.12 * (known[:, None] & known[neighbours]))
        importance = importance * (weights[:, None] * weights[neighbours]).sqrt()
        same = (marks[:, None] == marks[neighbours]).float()
        linked = [
            functional.binary_cross_entropy_with_logits(logits, same, importance, reduction="sum")
            for logits in (links, early_links)
        ]
        return {
            "class": -(likelihood.log() * weights).sum() / weights.sum().clamp_min(1),
            "link": (1.5 * linked[0] + 0.6 * linked[1]) / importance.sum().clamp_min(1),
            "letter": on_letter / len(letter),
        }

    def mask_losses(
        self,
        batch: dict[str, Tensor],
        first: list[Tensor],
        second: list[Tensor],
        chosen: Tensor,
        nearest: Indices,
    ) -> dict[str, Tensor]:
        def array(values: Tensor) -> np.ndarray:
            return values.detach().cpu().numpy()

        both = torch.cat([first[3], torch.zeros_like(first[3]).index_copy(0, chosen, second[3])], dim=1)
        classes = array(first[0].index_copy(0, chosen, second[0]).float().softmax(dim=1))
        prediction = grouping.Prediction(
            classes,
            classes[:, : self.tasks].sum(axis=1),
            array(first[1].float().sigmoid()),
            array(both.float()),
            *grouping.linked(array(chosen), nearest, array(second[2].float())),
            array(batch["neighbours"]),
            array(first[2].float()),
        )
        marks, allowed = array(batch["marks"]), array(batch["allowed"])
        may_be_task = allowed[:, : self.tasks].any(axis=1)
        on_task = may_be_task & (marks != UNKNOWN) & (allowed.sum(axis=1) == 1)
        symbols, examples = np.unique(marks[on_task], return_index=True)
        return MaskBatch(
            array(batch["points"]),
            prediction,
            both.detach().lerp(both, DECODER_GRADIENT),
            marks == symbols[:, None],
            allowed[on_task][examples].argmax(axis=1),
            may_be_task & ~on_task,
        ).losses(self.networks["masks"], self.membership, Random(batch["floor"].item()))

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        first = self.networks["strokes"](batch["nodes"], batch["edges"], batch["neighbours"])
        on_task = first[0].detach().float().softmax(dim=1)[:, : self.tasks].sum(dim=1)
        most = len(on_task) * 11 // 20
        chosen = (
            on_task.topk(int((on_task > batch["floor"]).sum().clamp(most // 8, most))).indices.sort().values
        )
        points: Points = batch["points"][chosen].cpu().numpy()
        nearest = graph.find_neighbours(points)
        edges, neighbours = (
            torch.from_numpy(a).to(chosen.device) for a in (graph.edge_features(points, nearest), nearest)
        )
        second = self.networks["groups"](first[3][chosen], edges, neighbours)
        truth = {name: batch[name][chosen] for name in ("weights", "marks", "allowed", "letters")}
        early = self.losses(first, batch, batch["neighbours"])
        late = self.losses(second, truth, neighbours)
        return (
            {name: 0.8 * loss for name, loss in early.items()}
            | {f"group {name}": 0.7 * loss for name, loss in late.items()}
            | self.mask_losses(batch, first, second, chosen, nearest)
        )
