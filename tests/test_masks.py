import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import integers, lists, sampled_from
from PIL import Image

from tests.clips import texture
from vos.errors import VosError
from vos.pixels.geometry import iou, resize
from vos.pixels.prediction import Prediction
from vos.video.masks import PALETTE, VOID, object_ids, read_mask, write_mask

DISC = cv2.circle(np.zeros((120, 160), np.uint8), (50, 60), 30, 1, -1)
TWO = cv2.rectangle(DISC.copy(), (100, 20), (140, 90), 2, -1)
SOFT = cv2.GaussianBlur(DISC * 255, (0, 0), 3)
ONE_OBJECT = {
    "grey-0-1.png": Image.fromarray(DISC),
    "grey-0-255.png": Image.fromarray(DISC * 255),
    "grey-0-128.png": Image.fromarray(DISC * 128),
    "one-bit.png": Image.fromarray(DISC > 0),
    "sixteen-bit.png": Image.fromarray(DISC.astype(np.uint16) * 65535),
    "sixteen-bit-ids.png": Image.fromarray(DISC.astype(np.uint16)),
    "rgb-0-1.png": Image.fromarray(DISC).convert("RGB"),
    "rgb-white.bmp": Image.fromarray(DISC * 255).convert("RGB"),
    "blue.png": Image.fromarray(np.dstack([0 * DISC, 0 * DISC, 255 * DISC])),
    "red-on-white.png": Image.fromarray(255 - np.dstack([0 * DISC, 255 * DISC, 255 * DISC])),
    "black-on-white.png": Image.fromarray(255 - 255 * DISC),
    "opaque-rgba.png": Image.fromarray(DISC * 255).convert("RGBA"),
    "black-on-clear.png": Image.fromarray(np.dstack([0 * DISC] * 3 + [SOFT])),
    "half-clear-paint.png": Image.fromarray(np.dstack([255 * DISC, 0 * DISC, 0 * DISC, 100 * DISC])),
    "cut-out.png": Image.fromarray(np.dstack([texture(DISC.shape), 255 * DISC])),
    "soft.png": Image.fromarray(SOFT),
    "soft-palette.png": Image.fromarray(SOFT).convert("P"),
    "soft.gif": Image.fromarray(SOFT),
    "optimised-palette.png": Image.fromarray(DISC * 255).convert("RGB").quantize(2),
    "grey.jpg": Image.fromarray(DISC * 255),
    "soft-red.jpg": Image.fromarray(np.dstack([SOFT, 0 * SOFT, 0 * SOFT])),
}


@pytest.mark.parametrize("name", ONE_OBJECT)
def test_any_encoding_of_one_object(name, tmp_path):
    ONE_OBJECT[name].save(tmp_path / name)
    labels = read_mask(tmp_path / name)
    assert labels.max() == 1
    assert iou(labels == 1, DISC == 1) > 0.97


@pytest.mark.parametrize("name", ["ids.png", "colours.png", "colours.jpg", "greys.png"])
def test_any_encoding_of_two_objects(name, tmp_path):
    Image.fromarray({"ids": TWO, "colours": PALETTE[TWO], "greys": TWO * 127}[name[:-4]]).save(tmp_path / name)
    labels = read_mask(tmp_path / name)
    assert labels.max() == 2
    assert all(max(iou(labels == found, true == TWO) for found in (1, 2)) > 0.95 for true in (1, 2))


@given(arrays(np.uint8, (7, 9), elements=integers(0, 200)))
def test_written_masks_read_back_unchanged(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "mask.png"
    write_mask(path, labels)
    assert Image.open(path).mode == "P"
    assert np.array_equal(read_mask(path), labels)


def test_void_is_no_object(tmp_path):
    write_mask(tmp_path / "a.png", np.where(TWO == 2, VOID, TWO).astype(np.uint8))
    assert np.array_equal(read_mask(tmp_path / "a.png"), DISC)
    assert np.array_equal(read_mask(tmp_path / "a.png", VOID) == VOID, TWO == 2)


def test_a_colour_keeps_its_id_across_files(tmp_path):
    Image.fromarray(PALETTE[TWO]).save(tmp_path / "both.png")
    Image.fromarray(PALETTE[TWO * (TWO == 2)]).save(tmp_path / "second.png")
    colours = []
    assert np.array_equal(read_mask(tmp_path / "both.png", colours=colours), TWO)
    assert np.array_equal(read_mask(tmp_path / "second.png", colours=colours), TWO * (TWO == 2))


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_photo_is_refused_as_a_mask(mode, bunny, tmp_path):
    Image.fromarray(bunny[0]).convert(mode).save(tmp_path / "photo.png")
    with pytest.raises(VosError, match="not a photo"):
        read_mask(tmp_path / "photo.png")


def test_objects_never_overlap_and_enlarge_as_their_probabilities_do():
    first, second = SOFT / np.float32(255), np.roll(SOFT, 30, axis=1) / np.float32(260)
    labels = Prediction(0, 1, {1: first, 3: second}).labels(SOFT.shape)
    assert np.array_equal(labels, np.where(np.maximum(first, second) > 0.5, np.where(first >= second, 1, 3), 0))
    assert iou(Prediction(0, 1, {1: first}).labels((360, 480)) == 1, resize(first, (360, 480)) > 0.5) > 0.998


@given(lists(sampled_from([0, 1, 2, 7, 254, 255]), min_size=1, max_size=4))
def test_the_ids_of_a_mask_are_its_values_without_zero(values):
    assert object_ids(np.array([values], np.uint8)) == sorted(set(values) - {0})


def squares(ids, kind=np.uint8):
    return np.pad(np.array([ids], kind).repeat(8, axis=0).repeat(8, axis=1), 2)


@given(lists(integers(1, 253), min_size=1, max_size=120), sampled_from(["L", "RGB", "I;16"]))
def test_neighbouring_grey_ids_are_kept(tmp_path_factory, ids, mode):
    path, labels = tmp_path_factory.getbasetemp() / "ids.png", squares([*ids, ids[0] + 1])
    Image.fromarray(labels).convert(mode).save(path)
    assert np.array_equal(read_mask(path), labels)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ([[100, 101], [101], [200, VOID]], [[100, 101], [101], [200, 0]]),
        ([[100], [100, 101], [101]], [[1], [1, 2], [2]]),
        ([[1001, 1002, 2001], [2001]], [[1, 2, 3], [3]]),
    ],
)
def test_a_high_grey_is_one_object_across_files(files, expected, tmp_path):
    colours = []
    for ids, labels in zip(files, expected, strict=True):
        Image.fromarray(squares(ids, np.uint16 if max(ids) > VOID else np.uint8)).save(tmp_path / "a.png")
        assert np.array_equal(read_mask(tmp_path / "a.png", colours=colours), squares(labels))


def test_white_is_one_object_in_any_depth(tmp_path):
    colours = []
    for white in (np.uint16(65535), np.uint8(255), np.uint8(250)):
        Image.fromarray(DISC * white).save(tmp_path / "a.png")
        assert np.array_equal(read_mask(tmp_path / "a.png", colours=colours), DISC)
