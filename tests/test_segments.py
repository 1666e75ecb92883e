"""From ink to a graph of segments."""

from random import Random

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mtriage.media.segments import MOST_SEGMENTS, as_xy, find_segments, lengths_of
from mtriage.pack import graph
from mtriage.pack.pack import Pack
from mtriage.synth.dataset import draw_page
from mtriage.training.graph_features import edge_features


def drawn(*lines):
    page = np.zeros((300, 300), np.uint8)
    cv2.polylines(page, [np.array(line) for line in lines], False, 255, 4)
    return page


@pytest.fixture(scope="module")
def plan():
    page = draw_page(Pack().catalogue, Random(0), ["attack", "guard", "ambush"], tidy=True).ink
    return page, find_segments(page, 5)


def test_a_skeleton_is_cut_at_junctions_and_corners():
    tee = find_segments(drawn([(50, 50), (250, 50)], [(150, 50), (150, 200)]), 5)
    assert sorted(lengths_of(tee.points) * tee.pen) == pytest.approx([100, 100, 150], abs=8)
    assert tee.ends.tolist() == [[[False, True], [True, False]]] * 3
    corner = find_segments(drawn([(50, 50), (200, 60), (120, 200)]), 5)
    assert (lengths_of(corner.points) > 5).sum() == 2


def test_a_ring_is_traced_once_and_a_dot_is_kept():
    page = cv2.circle(cv2.circle(drawn(), (150, 150), 100, 255, 4), (150, 150), 4, 255, -1)
    found = find_segments(page, 5)
    assert lengths_of(found.points).sum() * found.pen == pytest.approx(628, rel=0.06)
    assert np.abs(found.pixels - (150 + 150j)).min() < 3


def test_segments_lie_on_the_ink_and_cover_it(plan):
    page, found = plan
    x, y = as_xy(found.pixels).astype(int).reshape(-1, 2).T
    assert (cv2.dilate(page, np.ones((3, 3), np.uint8))[y, x] > 0).mean() > 0.99
    covered = cv2.polylines(np.zeros_like(page), list(as_xy(found.pixels).astype(np.int32)), False, 1, 12)
    assert covered[page > 0].mean() > 0.97


@given(st.floats(0, 6.28), st.complex_numbers(max_magnitude=500))
def test_no_turn_or_shift_changes_the_edge_features(plan, angle, shift):
    points = plan[1].points[lengths_of(plan[1].points) > 2][:60]
    neighbours = graph.find_neighbours(points)
    moved = (points * np.exp(1j * angle) + shift).astype(np.complex64)
    before, after = (
        edge_features(torch.tensor(as_xy(one)), torch.tensor(neighbours)) for one in (points, moved)
    )
    assert (after - before).abs().max() < 0.02


def test_neighbours_are_distinct_and_include_what_touches(plan):
    points = plan[1].points
    for index, row in enumerate(graph.find_neighbours(points)):
        others = row[row != index]
        assert len(set(others)) == len(others)
        touching = np.flatnonzero((points[:, [0, -1]] == points[index, 0]).any(axis=1))
        assert set(touching) - {index} <= set(others)


def test_a_blank_page_has_no_segments_and_noise_has_a_bounded_number():
    assert find_segments(drawn(), 5) is None
    noise = cv2.resize(
        (np.random.default_rng(0).random((500, 500)) > 0.6).astype(np.uint8) * 255, None, fx=3, fy=3
    )
    assert 0.8 * MOST_SEGMENTS < len(find_segments(noise, 3.4)) <= MOST_SEGMENTS
