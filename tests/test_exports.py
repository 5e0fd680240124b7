"""Datasets and tables made from a run's masks, read as their consumers read them."""

import configparser
import csv
import json

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as rle
from pycocotools.coco import COCO

from tests.clips import encode, export, finished_run, masks_in, save_frames, texture
from vos.errors import VosError
from vos.exports.yolo import polygon
from vos.pixels.geometry import grow, iou
from vos.video.base import Selection
from vos.video.file import VideoFile
from vos.video.folder import FrameFolder

FRAMES = [texture((120, 160), seed, grain=20) for seed in range(8)]
LABELS = np.zeros((4, 120, 160), np.uint8)
LABELS[:3, 20:70, 20:90] = 1
LABELS[0, :, 70:84] = 0  # a pole
LABELS[1, 100:103, 150:153] = 1  # a speck
LABELS[1:3, 80:110, 30:60] = 2
BOXES = {1: [20, 20, 70, 50], 2: [30, 80, 30, 30]}
# Label 1 passes from track 1 to track 300.
OBJECTS = [
    {"id": 1, "label": 1, "category": "dog", "score": 0.9, "first": 1, "last": 3},
    {"id": 2, "label": 2, "category": "=cat: [x]", "score": 0.5, "first": 3, "last": 5},
    {"id": 300, "label": 1, "category": "dog", "score": 0.7, "first": 5, "last": 5},
]
SEEN = [(index, one) for index in range(4) for one in OBJECTS if one["first"] <= 1 + 2 * index <= one["last"]]


@pytest.fixture
def video(tmp_path):
    times = [1000 + 40 * number + 500 * (number > 4) for number in range(8)]
    video = VideoFile(encode(tmp_path / "clip.mkv", FRAMES, "ffv1", "bgr0", times))
    video.selection = Selection(1, None, 2)
    finished_run(tmp_path, video, LABELS, OBJECTS)
    return video


def assert_are_the_frames(paths):
    assert np.abs(np.array([Image.open(path) for path in paths], float) - FRAMES[1::2]).mean() < 2


def test_coco_has_frames_classes_scores_and_tracks(video, tmp_path):
    export("coco", tmp_path, video)
    coco = COCO(tmp_path / "coco/clip.json")
    assert_are_the_frames(tmp_path / "frames" / image["file_name"] for image in coco.imgs.values())
    for (index, one), found in zip(SEEN, coco.anns.values(), strict=True):
        assert np.array_equal(coco.annToMask(found), LABELS[index] == one["label"])
        assert (coco.imgs[found["image_id"]]["frame"], found["bbox"]) == (1 + 2 * index, BOXES[one["label"]])
        assert (coco.cats[found["category_id"]]["name"], found["score"]) == (one["category"], one["score"])
        assert found["track_id"] == found["attributes"]["track_id"] == one["id"]


def test_youtube_vis_has_one_annotation_a_track(video, tmp_path):
    export("youtube_vis", tmp_path, video)
    content = json.loads((tmp_path / "youtube_vis/clip.json").read_text())
    assert_are_the_frames(tmp_path / "frames" / name for name in content["videos"][0]["file_names"])
    for one, track in zip(OBJECTS, content["annotations"], strict=True):
        assert (track["id"], track["score"]) == (one["id"], one["score"])
        assert content["categories"][track["category_id"] - 1]["name"] == one["category"]
        assert track["bboxes"] == [BOXES[one["label"]] if (index, one) in SEEN else None for index in range(4)]
        for index, code in enumerate(track["segmentations"]):
            assert code is None or np.array_equal(rle.decode(code), LABELS[index] == one["label"])


def test_a_record_without_objects_has_a_track_for_each_label(video, tmp_path):
    finished_run(tmp_path, video, LABELS)
    export("coco", tmp_path, video)
    coco = COCO(tmp_path / "coco/clip.json")
    assert [one["track_id"] for one in coco.anns.values()] == [1, 1, 2, 1, 2]
    assert list(coco.cats.values()) == [{"id": 1, "name": "object"}]


def test_plain_frames_are_copied_and_others_written_as_they_are_shown(tmp_path):
    source, exif = save_frames(tmp_path / "clip", FRAMES[:1], "a.png"), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(FRAMES[1])).save(source / "b.jpg", exif=exif, quality=100, subsampling=0)
    Image.fromarray(FRAMES[2]).save(source / "c.tif")
    finished_run(tmp_path, video := FrameFolder(source), LABELS[:3])
    export("coco", tmp_path, video)
    names = [image["file_name"] for image in COCO(tmp_path / "coco/clip.json").imgs.values()]
    assert names == ["clip/a.png", "clip/b.jpg", "clip/c.jpg"]
    assert (tmp_path / "frames/clip/a.png").read_bytes() == (source / "a.png").read_bytes()
    assert np.abs(np.array([Image.open(tmp_path / "frames" / name) for name in names], float) - FRAMES[:3]).mean() < 2


def yolo_objects(root, name):
    names = yaml.safe_load((root / "data.yaml").read_text())["names"]
    for path in sorted(root.glob(f"labels/*/{name}/*.txt")):
        for kind, *numbers in map(str.split, path.read_text().splitlines()):
            corners = (np.array(numbers, float).reshape(-1, 2) * (160, 120)).astype(np.int32)
            yield names[int(kind)], corners


def test_yolo_is_one_dataset_of_all_videos(video, tmp_path):
    root, other = tmp_path / "yolo", FrameFolder(save_frames(tmp_path / "other", FRAMES[:1]))
    finished_run(tmp_path, other, LABELS[:1], [OBJECTS[0] | {"category": "bird", "first": 0}])
    for one in (other, video):
        export("yolo", tmp_path, one)
    description = yaml.safe_load((root / "data.yaml").read_text())
    train, val = (sorted((root / description[split]).glob("clip/*.jpg")) for split in ("train", "val"))
    assert len(val) == 1
    assert_are_the_frames(train + val)
    assert {path.relative_to(root / "images").with_suffix(".txt") for path in root.rglob("*.jpg")} == {
        path.relative_to(root / "labels") for path in root.rglob("*.txt")
    }
    assert [name for name, _ in yolo_objects(root, "other")] == ["bird", "bird"]
    for (index, one), (name, corners) in zip(SEEN, yolo_objects(root, "clip"), strict=True):
        assert (name, list(cv2.boundingRect(corners))) == (one["category"], BOXES[one["label"]])
        assert iou(cv2.fillPoly(0 * LABELS[0], [corners], 1) > 0, LABELS[index] == one["label"]) > 0.99


def test_yolo_leaves_another_dataset_alone(video, tmp_path):
    (tmp_path / "yolo").mkdir()
    (tmp_path / "yolo/data.yaml").write_text("names: [mine]")
    with pytest.raises(VosError, match="not from this program"):
        export("yolo", tmp_path, video)
    assert (tmp_path / "yolo/data.yaml").read_text() == "names: [mine]"


@given(st.integers(0, 1000), st.integers(60, 150))
def test_a_polygon_redraws_parts_and_holes(seed, level):
    mask = texture((120, 160), seed, grain=20)[..., 0] > level
    assert iou(cv2.fillPoly(0 * LABELS[0], [polygon(mask)], 1) > 0, mask) > 0.97


@pytest.mark.parametrize("size", [(1, 1), (1, 2), (5, 1), (2, 2)])
def test_the_smallest_objects_have_three_corners(size):
    mask = np.pad(np.ones(size, bool), 2)
    assert len(polygon(mask)) >= 3
    assert np.array_equal(cv2.fillPoly(np.zeros(mask.shape, np.uint8), [polygon(mask)], 1), mask)


def test_mot_counts_from_one(video, tmp_path):
    export("mot", tmp_path, video)
    folder, info = tmp_path / "mot/clip", configparser.ConfigParser()
    info.read(folder / "seqinfo.ini")
    assert [info["Sequence"][key] for key in ("seqLength", "imWidth", "imHeight")] == ["4", "160", "120"]
    assert_are_the_frames(folder / f"img1/00000{frame}.jpg" for frame in range(1, 5))
    names = (folder / "gt/labels.txt").read_text().splitlines()
    tracks, detections = (np.loadtxt(folder / kind / f"{kind}.txt", delimiter=",") for kind in ("gt", "det"))
    for (index, one), row, detection in zip(SEEN, tracks, detections, strict=True):
        assert list(row[:6] - [1, 0, 1, 1, 0, 0]) == [index, one["id"], *BOXES[one["label"]]]
        assert (names[int(row[7]) - 1], *detection[2:7]) == (one["category"], *row[2:6], one["score"])


def test_colmap_masks_are_black_on_the_objects_and_their_margin(video, tmp_path):
    export("colmap", tmp_path, video, margin=0.05)
    images = sorted((tmp_path / "colmap/clip/images").iterdir())
    assert_are_the_frames(images)
    assert sorted(path.name for path in (tmp_path / "colmap/clip/masks").iterdir()) == [f"{p.name}.png" for p in images]
    assert np.array_equal(masks_in(tmp_path / "colmap/clip/masks"), [255 * ~grow(one > 0, 8) for one in LABELS])


def test_the_table_has_times_from_the_start_and_keeps_text_as_text(video, tmp_path):
    export("tracks", tmp_path, video)
    rows = list(csv.reader((tmp_path / "tracks/clip.csv").open()))
    assert [",".join(row) for row in [rows[0], rows[2], rows[3], rows[5]]] == [
        "frame,time,id,category,score,x,y,left,top,width,height,area",
        "3,0.12,1,dog,0.9,55.0,45.0,20,20,70,50,3509",
        "3,0.12,2,'=cat: [x],0.5,45.0,95.0,30,80,30,30,900",
        "5,0.7,300,dog,0.7,55.0,45.0,20,20,70,50,3500",
    ]
