"""From a page's segments to its candidates: clustering, the mask decoder's input, and the shared graph."""

from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from test_reading import textbook

from mtriage.media.segments import lengths_of
from mtriage.pack import grouping, masks
from mtriage.pack.clustering import average_linkage, clusters_of
from mtriage.pack.pack import Pack
from mtriage.pack.page_graph import graph_of
from mtriage.pack.reading import shared_out
from mtriage.synth.dataset import draw_page

PACK = Pack()


@pytest.fixture(scope="module")
def plan():
    return draw_page(PACK.catalogue, Random(0), ["attack", "guard", "ambush"], tidy=True).ink


def test_average_linkage_is_not_misled_by_one_strong_link():
    links = {(0, 1): 0.95, (2, 3): 0.9, (1, 2): 0.85, (0, 2): 0.1, (0, 3): 0.1, (1, 3): 0.15}
    found = average_linkage(np.array(list(links)), np.array(list(links.values())), np.ones(6), (0.5, 0.2))
    assert [sorted(group) for group in found] == [[0, 1], [2, 3], [0, 1, 2, 3]]


@given(st.integers(0, 999), st.integers(2, 25), st.floats(0.3, 0.9))
def test_average_linkage_of_a_complete_graph_is_scipys(seed, count, cut):
    pairs = np.column_stack(np.triu_indices(count, 1))
    links = np.random.default_rng(seed).random(len(pairs))
    ours = average_linkage(pairs, links, np.ones(len(pairs)), (cut,))
    theirs = clusters_of(fcluster(linkage(1 - links, "average"), 1 - cut, "distance"))
    assert sorted(map(list, ours)) == sorted(map(list, theirs))


@given(st.floats(0, 6.28), st.complex_numbers(max_magnitude=500))
def test_no_turn_or_shift_changes_what_the_mask_decoder_is_shown(plan, angle, shift):
    segments, prediction = graph_of(plan, PACK).usual
    points = segments.points.astype(np.complex128)
    members = np.abs(points[:, 2] - points[::40, 2, None]) < 30
    members = members[members.sum(axis=1) > 5]
    before, after = (
        masks.prompts_for(members, one, prediction) for one in (points, points * np.exp(1j * angle) + shift)
    )
    # Segments of one length may change places, and a dot has no direction.
    same = (before.tokens == after.tokens) & (lengths_of(points)[before.tokens] > 2)
    assert same.sum() > 10 * len(members)
    assert np.abs(before.geometry - after.geometry)[same].max() < 0.02


def test_the_mask_decoder_knows_a_part_from_the_whole_and_completes_it():
    segments, prediction = graph_of(255 - textbook("support_by_fire"), PACK).usual
    middles = segments.points[:, 2]
    whole = np.ones(len(segments), bool)
    part = np.abs(middles - middles[np.abs(middles - middles.mean()).argmax()]) < 0.5 * np.ptp(middles.real)
    wholes, refined = masks.decode(np.array([whole, part]), segments.points, prediction, PACK)
    assert wholes[0, PACK.catalogue.labels.index("support_by_fire")] > 0.7 > wholes[1].sum()
    assert grouping.ink_iou(refined, whole[None], segments.points).min() > 0.9


def test_a_pages_graph_is_shared_only_with_the_same_ink(plan):
    page = plan.copy()
    graph = graph_of(page, PACK)
    assert graph_of(plan, Pack()) is graph
    page[:50] = 255
    assert graph_of(page, PACK) is not graph


def test_a_symbol_that_is_made_of_two_better_ones_is_dropped():
    members = np.array([[1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0], [0, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]], bool)
    owned = shared_out(members, np.ones(6), [0, 1, 2, 3])
    assert {at: np.flatnonzero(own).tolist() for at, own in owned.items()} == {
        0: [0, 1],
        1: [2, 3],
        3: [4, 5],
    }
