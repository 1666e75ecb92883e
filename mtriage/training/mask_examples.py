"""The mask decoder's examples: sets of segments that the stroke networks propose, with their targets."""

from random import Random

import numpy as np

from mtriage.media import boxes
from mtriage.media.segments import Flags, Points
from mtriage.pack import grouping, masks
from mtriage.pack.pack import Pack
from mtriage.training.matching import corruptions, fits_of
from mtriage.training.objectives import Example

GROUPS, REFINED = 12, 5
"""The most groups that are taken from a sheet, and how many candidates the decoder is asked to refine."""


def candidates_of(
    points: Points, said: grouping.Prediction, truth: Flags, pack: Pack, random: Random
) -> Flags:
    """Groups, true symbols with faults, all the ink near a point as in a wrong box, and refined sets."""
    groups = list(grouping.as_rows(grouping.find_groups(points, said, pack.membership), len(points)))
    middles, weights = points[:, 2], grouping.ink_weights(points)
    patch = np.abs(middles - random.choice(middles)) < random.uniform(6, 20)
    first = [*random.sample(groups, min(len(groups), GROUPS)), *corruptions(truth, points, random), patch]
    asked = np.array(random.sample(first, min(len(first), REFINED)))
    refined = masks.decode(asked, points, said, pack)[1]
    changed = refined.any(axis=1) & ((refined ^ asked) @ weights > 0.12 * (asked @ weights))
    return np.array([*first, *refined[changed]])


def mask_examples(
    points: Points, said: grouping.Prediction, labels: Example, pack: Pack, random: Random
) -> Example:
    """`labels` are those of the sheet's segments. Each array that is given has a row for each candidate."""
    marks, allowed, tasks = labels["marks"], labels["allowed"], len(pack.catalogue.labels)
    may_be_task = allowed[:, :tasks].any(axis=1)
    on_task = may_be_task & (marks >= 0) & (allowed.sum(axis=1) == 1)
    symbols, firsts = np.unique(marks[on_task], return_index=True)
    truth, unsure, weights = marks == symbols[:, None], may_be_task & ~on_task, grouping.ink_weights(points)
    members = candidates_of(points, said, truth, pack, random)
    members = members[(members & unsure) @ weights < 0.2 * (members @ weights)]
    if not len(members):
        return {}

    # A last, empty symbol is the match of a candidate that has no other.
    truth, names = np.pad(truth, [(0, 1), (0, 0)]), np.append(allowed[on_task][firsts].argmax(axis=1), 0)
    overlaps = grouping.ink_iou(members, truth, points)
    fits = fits_of(boxes.iou(*(grouping.boxes_of(one, points) for one in (members, truth))), overlaps)
    rows, best = np.arange(len(members)), overlaps.argmax(axis=1)
    classes = np.zeros((len(members), tasks + 1), np.float32)
    classes[rows, names[best]], classes[:, -1] = fits[rows, best], 1 - fits[rows, best]

    tokens, geometry = masks.prompts_for(members, points, said)
    shares = weights[tokens] * geometry[..., 0] * ~unsure[tokens]
    shares *= (overlaps[rows, best] > 0.15)[:, None] / (shares.sum(axis=1, keepdims=True) + 1)
    return {
        "tokens": tokens,
        "geometry": geometry.astype(np.float16),
        "classes": classes,
        "masks": truth[best[:, None], tokens],
        "mask_weights": shares,
    }
