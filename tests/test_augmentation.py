"""What training changes at random must change the answers with it."""

from random import Random

import numpy as np
import pytest
import torch
from torch.utils.data import default_collate

from mtriage.media import boxes
from mtriage.pack import grouping, masks, views
from mtriage.pack.pack import Pack
from mtriage.synth.sheet import Mark
from mtriage.training.classifier import ClassifierObjective, targets
from mtriage.training.recipe import Recipe
from mtriage.training.replay import ReplayBuffer
from mtriage.training.sampler import Sampler


def test_a_turned_crop_keeps_its_box_and_heading():
    catalogue, window = Pack().catalogue, np.array([0, 0, 96, 96], np.float32)
    image = np.zeros((1, 96, 96), np.float16)
    image[0, 30:50, 15:75] = 0.6
    image[0, 30:50, 65:75] = 1
    example = {"image": image} | targets(Mark("fix", (15, 30, 75, 50), heading=90), 1, window, catalogue)
    torch.manual_seed(0)
    batch = ClassifierObjective(catalogue, False).augmented(default_collate([example] * 40))
    for crop, rest in zip(batch["image"][:, 0].numpy(), batch["rest"].numpy(), strict=True):
        inked, head = (np.argwhere(crop > least)[:, ::-1] for least in (0.3, 0.9))
        box = views.boxes_from(window[None], rest[None, :4])[0]
        assert box == pytest.approx([*inked.min(axis=0), *inked.max(axis=0) + 1], abs=1)
        towards = head.mean(axis=0) - boxes.centres(box)
        assert rest[4:6] == pytest.approx(towards / np.linalg.norm(towards), abs=0.1)
    assert len({tuple(row) for row in batch["rest"][:, 4:6].round().tolist()}) == 4


def test_the_decoders_features_are_mirrored_by_their_signs():
    pack = Pack()
    _, segments = Sampler.load(Recipe(output="x", minutes=0), pack.catalogue).plan(Random(0))
    said, points = grouping.predict(segments, pack), segments.points
    members = grouping.as_rows(grouping.find_groups(points, said, pack.membership), len(points))
    plain, mirrored = (masks.prompts_for(members, one, said).geometry for one in (points, points.conj()))
    assert len(members)
    assert mirrored == pytest.approx(plain * masks.MIRRORED, abs=1e-3)


def test_the_replay_buffer_uses_each_example_about_as_often_as_asked_and_forgets_old_ones():
    torch.manual_seed(0)
    source = ({"number": torch.arange(start, start + 4)} for start in range(0, 10**6, 4))
    replay = ReplayBuffer(source, size=8, uses=2, device="cpu")
    drawn = torch.stack([replay.draw()["number"] for _ in range(1000)])
    assert drawn.numel() / replay.added == pytest.approx(2, rel=0.02)
    assert replay.added - replay.capacity - 4 <= drawn[-1].min() <= drawn[-1].max() < replay.added
