import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.clips import is_red, red_square
from vos.hardware import Hardware
from vos.objectness.adaptation import Learner, Schedule, core, online_labels
from vos.objectness.dreaming import Dreamer
from vos.objectness.loss import bootstrapped_cross_entropy
from vos.objectness.views import GAMMA_RANGE, View
from vos.pixels.geometry import iou, resize
from vos.tracking.crf import DenseCrf
from vos.video.masks import VOID

seeds = st.integers(0, 10_000)


@given(seeds)
def test_loss_is_the_mean_of_the_worst_quarter_with_void_as_zero(seed):
    random = np.random.default_rng(seed)
    logits, labels = random.normal(size=(2, 2, 4, 6)), random.choice([0, 1, VOID], (2, 4, 6), p=[0.15, 0.1, 0.75])
    expected = []
    for image, truth in zip(logits, labels, strict=True):
        pixels = zip(image.reshape(2, -1).T, truth.ravel(), strict=True)
        losses = [0 if label == VOID else np.log(np.exp(pair).sum()) - pair[label] for pair, label in pixels]
        expected.append(np.mean(sorted(losses)[-6:]))
    enlarged = torch.tensor(labels).repeat_interleave(8, 1).repeat_interleave(8, 2)
    assert bootstrapped_cross_entropy(torch.tensor(logits), enlarged).item() == pytest.approx(
        np.mean(expected), abs=1e-5
    )


@given(seeds)
def test_online_labels_against_brute_force(seed):
    random = np.random.default_rng(seed)
    probability, anchor = random.random((12, 14)), random.random((12, 14)) > 0.98
    anchor[3, 3] = True
    labels = online_labels(probability, anchor, 0.6, 3.5)
    for point in np.ndindex(anchor.shape):
        distant = np.linalg.norm(np.argwhere(anchor) - point, axis=1).min() > 3.5
        assert labels[point] == (0 if distant else 1 if probability[point] > 0.6 else VOID)


def test_an_object_without_a_solid_square_is_lost():
    mask = np.zeros((60, 60), bool)
    mask[10:24, 10:50] = True
    assert not core(mask, 15).any()
    mask[24, 10:50] = True
    assert core(mask, 15).any()


def test_the_schedule_is_that_of_onavos():
    drawn = []

    def sampler(name):
        return lambda: (drawn.append(name), (torch.ones(1, 1, 2, 2), torch.ones(1, 2, 2)))[1]

    schedule = Schedule(4, 1e-3, 15, 1e-3, 5, 0.05, 0.1, 1e-4)
    learner = Learner(torch.nn.Conv2d(1, 2, 1), schedule, Hardware.on(torch.device("cpu"), 32), sampler("f"))
    learner.fine_tune(sampler("d"))
    learner.adapt(sampler("c"))
    learner.adapt(None)
    assert "".join(drawn) == "fdfd" + "cffff" * 3 + "f" * 12


def test_dreams_move_the_object_and_its_mask_together():
    frames, masks = red_square(1)
    frame, mask = frames[0].repeat(4, 0).repeat(4, 1), masks[0].repeat(4, 0).repeat(4, 1)
    dreamer, again = (Dreamer(frame, mask, np.random.default_rng(0)) for _ in range(2))
    assert not is_red(dreamer.background).any()
    dreams = [dreamer.dream() for _ in range(30)]
    assert all(iou(is_red(image), truth) > 0.85 for image, truth in dreams)
    assert len({truth.tobytes() for _, truth in dreams}) == 30
    assert np.array_equal(again.dream()[0], dreams[0][0])


@pytest.mark.parametrize("area", [np.s_[:], np.s_[:1, :1], np.s_[5], np.s_[-2:, -2:]])
def test_dreams_take_any_mask(area):
    mask = np.zeros((48, 64), bool)
    mask[area] = True
    dreamer = Dreamer(red_square(1)[0][0], mask, np.random.default_rng(0))
    assert all(dreamer.dream()[1].shape == mask.shape for _ in range(12))


@given(seeds)
def test_a_view_can_be_undone(seed):
    frames, masks = red_square(1)
    view = View.draw(np.random.default_rng(seed))
    assert GAMMA_RANGE[0] <= view.gamma <= GAMMA_RANGE[1]
    assert iou(is_red(view.image(frames[0])), view.labels(masks[0])) > 0.8
    assert iou(view.undo(view.labels(masks[0]).astype(np.float32), (48, 64)) > 0.5, masks[0]) > 0.8


def exact_mean_field(crf, frame, probability):
    """Kraehenbuehl and Koltun's Algorithm 1 with full kernel matrices."""
    positions = torch.cartesian_prod(*(torch.arange(side) for side in probability.shape)).double()
    both = torch.cat([positions / crf.position_deviation, frame.reshape(-1, 3) / crf.colour_deviation], dim=1)
    pairwise = 0
    for weight, points in ((crf.smooth_weight, positions / crf.smooth_deviation), (crf.bilateral_weight, both)):
        kernel = torch.exp(-(torch.cdist(points, points) ** 2) / 2)
        norm = kernel.sum(1).rsqrt()
        pairwise = pairwise + weight * norm[:, None] * kernel * norm
    marginals = unary = torch.stack([1 - probability.flatten(), probability.flatten()], dim=1).double()
    for _ in range(crf.iterations):
        marginals = (unary.log() + pairwise @ marginals).softmax(1)
    return marginals[:, 1].reshape(probability.shape)


@pytest.mark.parametrize("crf", [DenseCrf(), DenseCrf(position_deviation=10, colour_deviation=12)])
def test_crf_matches_exact_mean_field(crf, bunny):
    frame = torch.tensor(resize(bunny[0][100:420, 100:500], (40, 50)))
    rows, columns = np.mgrid[:40, :50]
    logits = (16 - np.hypot(rows - 22, columns - 25)) / 6 + np.random.default_rng(0).normal(size=(40, 50))
    probability = torch.tensor(logits).float().sigmoid()
    exact, fast = exact_mean_field(crf, frame, probability), crf(frame, probability)
    assert (exact - probability).abs().mean() > 0.15
    assert (exact - fast).abs().mean() < 0.02
    assert ((exact > 0.5) == (fast > 0.5)).float().mean() > 0.98
