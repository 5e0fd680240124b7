"""Cut-outs of small clips with a known alpha, from masks with a tracker's faults."""

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from tests.clips import export, finished_run, masks_in, save_frames, texture
from vos.errors import VosError
from vos.exports.matting.planes import blurred
from vos.pixels.geometry import grow
from vos.video.folder import FrameFolder

SIZE = 96, 200
SCENERY = texture(SIZE, grain=16) * np.float32([0.3, 0.6, 0.3]) + np.float32([0, 90, 0])
ORANGE = np.float32([230, 90, 60])


def disc(x, radius=24):
    return cv2.circle(np.zeros(SIZE, np.float32), (round(16 * x), 16 * 48), 16 * radius, 1, -1, shift=4)


ALPHA = np.array([blurred(np.mean([disc(50 + 14 * t + u) for u in np.linspace(-3.5, 3.5, 8)], 0), 1) for t in range(7)])
FRAMES = (ALPHA[..., None] * ORANGE + (1 - ALPHA[..., None]) * SCENERY).round().astype(np.uint8)
MASKS = np.array([grow(np.roll(alpha > 0.5, t % 3 - 1, axis=0), t % 2) for t, alpha in enumerate(ALPHA)])


def cut(output, frames=FRAMES, labels=MASKS, objects=None, videos=(), **settings):
    video = FrameFolder(save_frames(output / "clip", frames))
    finished_run(output, video, labels, objects)
    export("cutout", output, video, videos=list(videos), **settings)
    return masks_in(output / "cutouts/clip")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    output = tmp_path_factory.mktemp("run")
    return output, cut(output, videos=["prores", "webm", "matte"])


def test_alpha_is_far_truer_and_steadier_than_a_softened_mask(run):
    ours, softened = run[1][..., 3] / 255 - ALPHA, np.array([blurred(mask, 1) for mask in MASKS]) - ALPHA
    assert np.abs(ours).sum() < np.abs(softened).sum() / 2
    assert np.abs(np.diff(ours, axis=0)).sum() < np.abs(np.diff(softened, axis=0)).sum() / 2
    assert (run[1][np.array([grow(alpha > 0.99, -2) for alpha in ALPHA])] == [*ORANGE, 255]).all()


def test_no_background_stays_in_the_rim_or_under_a_clear_alpha(run):
    rim = (ALPHA > 0.2) & (ALPHA < 0.8) & (run[1][..., 3] > 0)
    assert np.abs(run[1][rim][:, :3] - ORANGE).mean() < np.abs(FRAMES[rim] - ORANGE).mean() / 4
    assert not run[1][run[1][..., 3] == 0].any()


@pytest.mark.parametrize(("suffix", "decoder"), [("mov", "prores"), ("webm", "libvpx-vp9"), ("mp4", "h264")])
def test_each_video_holds_the_alpha(suffix, decoder, run):
    decoder = av.CodecContext.create(decoder, "r")
    with av.open(run[0] / f"cutout_videos/clip.{suffix}") as container:
        stored = container.streams.video[0].codec_context
        decoder.extradata, decoder.codec_tag = stored.extradata, stored.codec_tag
        shown = np.array([f.to_ndarray(format="rgba") for one in container.demux() for f in decoder.decode(one)])
    assert np.abs(shown[..., 0 if suffix == "mp4" else 3].astype(int) - run[1][..., 3]).mean() < 1
    assert suffix == "mp4" or np.abs(np.median(shown[ALPHA == 1][:, :3], axis=0) - ORANGE).max() <= 3


def test_equal_frames_get_equal_edges_but_a_changed_mask_counts(tmp_path):
    noise = np.random.default_rng(0).integers(-2, 3, (6, *SIZE, 3))
    frames = (FRAMES[[0, 0, 1, 1, 1, 1]] + noise).clip(0, 255).astype(np.uint8)
    labels = MASKS[[0, 0, 1, 1, 1, 1]]
    labels[1], labels[3], labels[5] = grow(labels[1], 1), grow(labels[3], -1), False
    alpha = cut(tmp_path, frames, labels)[..., 3]
    assert (alpha[0] == alpha[1]).all() and (alpha[2] == alpha[3]).all() and (alpha[2] == alpha[4]).all()
    assert (alpha[1] != alpha[2]).any() and not alpha[5].any()


def test_grow_moves_the_edge_and_feather_widens_it(tmp_path):
    alphas = [
        cut(tmp_path / str(position), FRAMES[:1], MASKS[:1], **settings)[0, ..., 3]
        for position, settings in enumerate([{}, {"grow": 20}, {"grow": -4}, {"feather": 8.0}])
    ]
    radii = np.sqrt(np.sum(alphas, axis=(1, 2)) / 255 / np.pi)
    assert radii - radii[0] == pytest.approx([0, 20, -4, 0], abs=0.8)
    plain, *_, feathered = (np.count_nonzero((alpha > 25) & (alpha < 230)) for alpha in alphas)
    assert feathered > 2 * plain


def test_each_track_has_a_matte_and_together_they_are_the_whole(tmp_path):
    labels = MASKS[:5] * np.uint8(1)
    labels[[0, 2, 4], 48:] *= 2
    tracks = [(1, 1, 0, 4), (2, 2, 0, 2), (300, 2, 4, 4)]
    objects = [dict(zip(("id", "label", "first", "last"), one, strict=True), category="", score=1) for one in tracks]
    alpha, total = cut(tmp_path, FRAMES[:5], labels, objects)[..., 3], np.zeros(labels.shape)
    for track, label, first, last in tracks:
        mattes = masks_in(tmp_path / f"object_mattes/clip/{track}")
        total[first : last + 1] += mattes
        assert not mattes[labels[first : last + 1] == 3 - label].mean() > 10
    assert np.abs(total - alpha).max() <= 1


def test_the_seam_between_two_objects_is_opaque(tmp_path):
    labels = MASKS[:3] * np.uint8(1)
    labels[:, 48:] *= 2
    labels[:, 46:50] = 0
    assert (cut(tmp_path, FRAMES[:3], labels)[..., 3][[grow(alpha > 0.99, -5) for alpha in ALPHA[:3]]] == 255).all()


@pytest.mark.parametrize("size", [(1, 1), (7, 5), (70, 2000)])
@pytest.mark.parametrize("label", [0, 1])
def test_empty_and_full_masks_of_any_size(size, label, tmp_path):
    frames = [texture(size, seed) for seed in range(2)]
    pictures = cut(tmp_path, frames, np.full((2, *size), label))
    assert np.array_equal(pictures, [label * np.array(Image.fromarray(frame).convert("RGBA")) for frame in frames])


@pytest.mark.parametrize("settings", [{"videos": ["gif"]}, {"feather": -1}, {"grow": 10_000}])
def test_bad_settings_are_refused(settings, tmp_path):
    with pytest.raises(Exception, match=r"export\.cutout") as caught:
        cut(tmp_path, **settings)
    assert isinstance(caught.value.__cause__, VosError)
