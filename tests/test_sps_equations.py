"""Each fast form against a direct transcription of its equation."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.clips import texture
from vos.config import build, compose
from vos.pixels.geometry import box_of, iou, resize
from vos.sps import ranking, voting
from vos.sps.codes import Coder, hamming, nearest
from vos.sps.features import pool
from vos.sps.matching import Coded, Matcher, References
from vos.sps.regions import Superpixels, propose
from vos.sps.selection import UNSET, Selection, containment, region_votes

CONSENSUS = build(compose("infer", {"experiment": "sps"}).seeder.consensus)
randoms = st.integers(0, 10_000).map(np.random.default_rng)


def random_boxes(random, count):
    corners = random.uniform(0, 30, (count, 2))
    return np.hstack([corners, corners + random.uniform(30, 70, (count, 2))]).astype(np.float32)


def random_image(random, count):
    return Coded(random_boxes(random, count), random.integers(0, 256, (count, 32), dtype=np.uint8))


def bits_apart(first, second):
    return int(np.unpackbits(first ^ second).sum())


def place(box):
    return np.array([(box[0] + box[2]) / 2, (box[1] + box[3]) / 2, np.sqrt((box[2] - box[0]) * (box[3] - box[1]))])


def box_overlaps(boxes):
    sides = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
    return sides.clip(min=0).prod(axis=2)


def box_iou(first, second):
    (own, shared), (_, other) = box_overlaps(np.array([first, second]))
    return shared / (own + other - shared)


def transcribed_score(frame, region, references, neighbours):
    """Eq. 3-8, a loop for each sum."""
    exemplars = [(references.images[image], proposal) for image, proposal in references.chosen]
    distances = [bits_apart(frame.codes[region], image.codes[proposal]) for image, proposal in exemplars]
    own, score = place(frame.boxes[region]), 0
    for k in np.argsort(distances, kind="stable")[:neighbours]:
        photo, exemplar = exemplars[k]
        votes = np.zeros(len(frame.boxes))
        for box, code in zip(frame.boxes, frame.codes, strict=True):
            if box_iou(box, frame.boxes[region]) > 0.5:
                apart = [bits_apart(code, other) for other in photo.codes]
                match = place(photo.boxes[np.argmin(apart)])
                guess = place(box) + (place(photo.boxes[exemplar]) - match) * place(box)[2] / match[2]
                for position, candidate in enumerate(frame.boxes):
                    kernel = np.exp(-10 * np.sum(((guess - place(candidate)) / own[2]) ** 2))
                    votes[position] += np.exp(-min(apart) / 80) * kernel
        best = place(frame.boxes[votes.argmax()])
        score += np.exp(-10 * np.sum(((own - best) / own[2]) ** 2)) * np.exp(-distances[k] / 80)
    return score


@pytest.mark.parametrize(("seed", "neighbours"), [(0, 3), (1, 200), (2, 1)])
def test_matching(seed, neighbours):
    random = np.random.default_rng(seed)
    frame = random_image(random, 12)
    references = References(
        [random_image(random, 8) for _ in range(3)], np.array([[0, 1], [0, 4], [1, 0], [2, 7], [2, 2]])
    )
    regions, scores = Matcher(neighbours, keep=12)(frame, references)
    assert scores == pytest.approx(
        [transcribed_score(frame, region, references, neighbours) for region in regions], rel=1e-3
    )
    assert list(scores) == sorted(scores, reverse=True)


@given(randoms)
def test_hamming_search(random):
    queries, codes = random_image(random, 4).codes, random_image(random, 7).codes
    expected = np.array([[bits_apart(query, code) for code in codes] for query in queries])
    distances, positions = nearest(queries, codes, 200)
    assert np.array_equal(hamming(queries, codes), expected)
    assert np.array_equal(distances, np.sort(expected))
    assert np.array_equal(np.take_along_axis(expected, positions, 1), distances)


@pytest.mark.parametrize("count", [2, 40, 600])
def test_codes_keep_neighbours_near_even_with_fewer_descriptors_than_bits(count):
    random = torch.Generator().manual_seed(0)
    descriptors = torch.randn(count, 30, generator=random) @ torch.randn(30, 400, generator=random)
    coder = Coder.fit(descriptors)
    distances = hamming(coder(descriptors + 0.3 * torch.randn(count, 400, generator=random)), coder(descriptors))
    assert np.array_equal(distances.argmin(axis=1), np.arange(count))


@given(randoms)
def test_template_pooling(random):
    features = torch.tensor(random.normal(size=(3, 5, 6)), dtype=torch.float32)
    left, top, width, height = random.integers(0, 20), random.integers(0, 20), *(2 * random.integers(2, 14, 2))
    fine = features.repeat_interleave(10, 1).repeat_interleave(10, 2)[:, top : top + height, left : left + width]
    box = torch.tensor([[left / 60, top / 50, (left + width) / 60, (top + height) / 50]], dtype=torch.float32)
    expected = torch.nn.functional.adaptive_avg_pool2d(fine, 2).permute(1, 2, 0).flatten()
    assert torch.allclose(pool(features, box, 2)[0], expected, atol=1e-3)


@given(randoms)
def test_ranking_drops_planted_outliers_and_solves_its_iteration(random):
    shapes = np.full((40, 50), 0.02)
    shapes[:30, :3] = 4
    shapes[np.arange(30, 40), np.arange(10, 20)] = 12
    classes, photos = np.array([random.dirichlet(shape) for shape in shapes]), np.arange(40) % 20
    scores = ranking.manifold_rank(np.sqrt(classes), photos, np.ones(40))
    assert scores[:30].min() > scores[30:].max()
    walk = np.exp(-np.square(np.sqrt(classes)[:, None] - np.sqrt(classes)).sum(2) / ranking.BANDWIDTH)
    walk *= photos[:, None] != photos
    walk /= walk.sum(axis=1, keepdims=True)
    assert scores == pytest.approx(np.linalg.solve(np.eye(40) - 0.99 * walk.T, np.full(40, 0.01 / 40)), abs=1e-4)


@given(randoms)
def test_region_votes_are_the_best_choice_of_supporters(random):
    scores, inside = random.random(5), containment(box_overlaps(random_boxes(random, 5)))
    for selected, vote in enumerate(region_votes(scores, inside, 0.4)):
        support = [
            (score + scores[selected]) / 2
            if inside[other, selected]
            else inside[selected, other] * max(scores[selected] - score, 0)
            for other, score in enumerate(scores)
        ]
        best = max(np.prod(np.where(voters, support, 0.4)) for voters in product([0, 1], repeat=5))
        assert vote == pytest.approx(np.log(best / 0.4**5))


def test_parts_vote_for_the_whole():
    boxes = np.array([[0, 0, 10, 10], [12, 0, 22, 10], [0, 0, 24, 24], [0, 0, 90, 90]])
    assert region_votes(np.array([1, 0.9, 0.8, 0.1]), containment(box_overlaps(boxes)), 0.5).argmax() == 2


def random_problem(random, frames=4, each=4):
    data = [random.uniform(0, 2, each) for _ in range(frames)]
    costs = random.random((frames * each,) * 2)
    return data, (costs + costs.T) / 2


def test_selection_against_exhaustive_search():
    ratios = []
    for seed in range(60):
        data, costs = random_problem(np.random.default_rng(seed))

        def objective(picks, data=data, costs=costs):
            pairs = sum(costs[4 * s + picks[s], 4 * t + picks[t]] for s, t in combinations(range(4), 2))
            return sum(data[frame][pick] for frame, pick in enumerate(picks)) - 3 * pairs / 3

        ratios.append(objective(Selection(data, costs, 3).solve()) / max(map(objective, product(range(4), repeat=4))))
    assert min(ratios) > 0.9
    assert np.mean(np.isclose(ratios, 1)) > 0.9


@given(randoms)
def test_stage_one_ends_where_no_add_swap_or_delete_helps(random):
    selection = Selection(*random_problem(random), 8)
    chosen = selection.relaxed(0)
    for dropped, added in product([None, *chosen], [None, *range(16)]):
        other = [one for one in [*(one for one in chosen if one != dropped), added] if one is not None]
        if len({one // 4 for one in other}) == len(other):
            assert selection.value(other) <= selection.value(chosen) + 1e-9


def test_frames_without_proposals_are_passed_over():
    assert Selection([np.array([]), np.array([1, 2]), np.array([])], np.zeros((2, 2)), 3).solve() == [UNSET, 1, UNSET]


def test_regions_have_true_boxes_and_include_a_plain_object():
    image, disc = texture((90, 120)) // 8, np.hypot(*(np.mgrid[:90, :120] - 45)) < 20
    image[disc] = 250, 40, 40
    regions = propose(image, torch.tensor(resize(image, (9, 12)) / 255).permute(2, 0, 1), 200, 60)
    masks = regions.members[:, regions.superpixels.labels]
    assert [box_of(mask) for mask in masks] == [tuple(box) for box in regions.boxes]
    assert np.array_equal(regions.overlaps(np.arange(3)), (masks[:3, None] & masks[:3]).sum(axis=(2, 3)))
    assert max(iou(mask, disc) for mask in masks) > 0.9


@given(randoms)
def test_saliency_against_pixels(random):
    pieces, motion = Superpixels.of(texture((20, 24), random.integers(99)), 12), random.random((20, 24), np.float32)
    members = random.random((4, pieces.count)) > 0.5
    masks, weights = members[:, pieces.labels], []
    for mask in masks:
        edges = [*motion[:, :-1][mask[:, :-1] != mask[:, 1:]], *motion[:-1][mask[:-1] != mask[1:]]]
        weights.append(np.mean(edges or [0]))
    found = voting.boundary_motion(members, pieces.borders(), pieces.borders(motion))
    assert found == pytest.approx(weights, rel=1e-4)
    expected = sum(weight * mask for weight, mask in zip(weights, masks, strict=True)) / sum(weights)
    assert voting.saliency(members, found)[pieces.labels] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("side", [0, 1])
def test_moving_the_selected_box_moves_the_mask(side):
    random, points = np.random.default_rng(0), np.column_stack([np.arange(100.0), np.zeros(100)])
    objects = [slice(10, 35), slice(65, 90)]
    looks = np.zeros((100, 2), np.float32)
    looks[objects[0], 0] = looks[objects[1], 1] = 1
    descriptors = [looks + random.normal(0, 0.05, looks.shape).astype(np.float32) for _ in range(3)]
    box = np.array([objects[side].start, -5, objects[side].stop, 5])
    votes = CONSENSUS([looks.sum(axis=1) * voting.prior(points, box)] * 3, descriptors)
    assert np.array_equal(votes[1] > 0.5, looks[:, side] == 1)


def test_the_graph_links_nearest_superpixels_within_reach():
    consensus = replace(CONSENSUS, reach=1, neighbours=3)
    descriptors = np.random.default_rng(0).normal(size=(4, 5, 3)).astype(np.float32)
    graph, flat = consensus.graph(list(descriptors)).toarray(), descriptors.reshape(20, 3)
    for row in range(20):
        reachable = [column for column in range(20) if abs(column // 5 - row // 5) <= 1]
        assert set(np.flatnonzero(graph[row])) == set(
            sorted(reachable, key=lambda c: np.linalg.norm(flat[c] - flat[row]))[:3]
        )
    assert graph.sum(axis=1) == pytest.approx(1)
