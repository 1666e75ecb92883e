"""The mask decoder judges each set of segments as a whole, and says which segments its symbol really has."""

from typing import NamedTuple

import numpy as np

from mtriage.media.boxes import Floats
from mtriage.media.segments import Flags, Indices, Points, lengths_of
from mtriage.pack.graph import directions_of
from mtriage.pack.grouping import Prediction
from mtriage.pack.pack import Pack
from mtriage.pack.stacking import softmax

TOKENS, OWN_TOKENS, ANCHORS = 56, 40, 16
"""The segments that it is shown for a set; the most of them that are the set's; those that others are
measured from."""
TOKEN_FEATURES = 24
MIRRORED = [1] * 15 + [-1] * 5 + [1, 1, -1, -1]
"""The factor by which each of those features changes when the page is mirrored."""
MOST_CONTEXT = 900
"""The segments of a page that may be shown beside a set."""


class Prompts(NamedTuple):
    """The decoder's input for several sets of segments."""

    tokens: Indices
    """Shape (sets, TOKENS): the longest segments of each set, and then likely ones near it."""
    geometry: Floats
    """Shape (sets, TOKENS, TOKEN_FEATURES). The first feature is 0 for a place that is only padding."""


def greatest(values: Floats, count: int) -> tuple[Indices, Floats]:
    """For each row, the columns of its greatest values and those values. Missing ones are 0."""
    padded = np.pad(values, [(0, 0), (0, max(0, count + 1 - values.shape[1]))])
    columns = np.argpartition(-padded, count, axis=1)[:, :count]
    columns = np.take_along_axis(columns, np.argsort(-np.take_along_axis(padded, columns, 1), axis=1), 1)
    return columns.clip(0, values.shape[1] - 1), np.take_along_axis(padded, columns, 1)


def affinities(members: Flags, prediction: Prediction) -> Floats:
    """Shape (sets, segments): how strongly each segment is linked to each set, from 0 to 1."""
    from scipy.sparse import coo_array

    said = prediction.task_links
    links = coo_array((said.probabilities, tuple(said.pairs.T)), (members.shape[1],) * 2)
    return np.asarray(np.tanh((links @ members.T.astype(np.float32)).T / 3))


def prompts_for(members: Flags, points: Points, prediction: Prediction) -> Prompts:
    """Each set is shown along its principal axis and at one size, so that neither has to be learnt."""
    # Lengths are rounded, or a turn would decide which of two equal segments is shown.
    lengths, middles, linked = lengths_of(points).round(3), points[:, 2], affinities(members, prediction)
    own, weights = greatest(members * lengths, OWN_TOKENS)
    shares = (weights / weights.sum(axis=1, keepdims=True))[..., None] / points.shape[1]
    centres = (points[own] * shares).sum(axis=(1, 2), keepdims=True)
    offsets = points[own] - centres
    radii = np.sqrt((np.abs(offsets) ** 2 * shares).sum(axis=(1, 2), keepdims=True)) + 1
    axes = np.exp(0.5j * np.angle((offsets**2 * shares).sum(axis=(1, 2), keepdims=True)))
    axes *= np.where(((offsets / axes).real ** 3 * shares).sum(axis=(1, 2), keepdims=True) < 0, -1, 1)

    merits = (prediction.on_task + 0.03) * np.sqrt(lengths)
    pool = np.argsort(-merits)[:MOST_CONTEXT]
    anchors = np.where(weights > 0, own, own[:, :1])[:, :ANCHORS, None]
    gaps = (np.abs(middles[pool] - middles[anchors]) - lengths[anchors] / 2).min(axis=1) - lengths[pool] / 2
    gaps = gaps.clip(0) / (0.6 * radii[:, 0] + 2)
    near, nearness = greatest((merits[pool] + linked[:, pool]) * ~members[:, pool] / (1 + gaps**2), TOKENS)
    ranks = np.hstack([weights * 1e4, nearness * (nearness > 0.01)])
    order, ranks = greatest(ranks, TOKENS)
    tokens = np.take_along_axis(np.hstack([own, pool[near]]), order, 1)

    places = (points[tokens][..., ::2] - centres) / (axes * radii)
    places /= np.sqrt(1 + np.abs(places) ** 2 / 25)
    turns = directions_of(points)[tokens, None] / axes
    waves = np.exp(1j * np.array([2, 5]) * np.stack([places[..., 1].real, places[..., 1].imag])[..., None])
    paired = np.concatenate([places, turns, turns**2, *waves], axis=2)
    single = [
        np.ones(tokens.shape),
        np.where(order < OWN_TOKENS, 1, -1),
        2 * np.take_along_axis(linked, tokens, 1),
        np.sqrt(lengths[tokens] / radii[:, 0]),
        np.broadcast_to(np.log(radii[:, 0] / 12), tokens.shape),
        np.broadcast_to(np.log(members @ lengths / radii[:, 0, 0] / 6)[:, None], tokens.shape),
    ]
    geometry = np.concatenate([np.stack(single, axis=2), paired.real, paired.imag], axis=2, dtype=np.float32)
    return Prompts(tokens, geometry * (ranks > 0)[..., None])


def refined(members: Flags, prompts: Prompts, logits: Floats) -> Flags:
    """The sets as the decoder would have them. Segments that it was not shown stay as they were."""
    rows, columns = np.nonzero(prompts.geometry[..., 0])
    changed = members.copy()
    changed[rows, prompts.tokens[rows, columns]] = logits[rows, columns] > 0
    return changed


def decode(members: Flags, points: Points, prediction: Prediction, pack: Pack) -> tuple[Floats, Flags]:
    """For each set, the probability that it is the whole of a symbol of each label, and its refined form."""
    if not len(members):
        return np.zeros((0, len(pack.catalogue.labels)), np.float32), members
    prompts = prompts_for(members, points, prediction)
    used, tokens = np.unique(prompts.tokens, return_inverse=True)
    said = pack.network("masks").run(
        nodes=prediction.embeddings[used], tokens=tokens.astype(np.int64), geometry=prompts.geometry
    )
    return softmax(said["classes"])[:, :-1], refined(members, prompts, said["masks"])
