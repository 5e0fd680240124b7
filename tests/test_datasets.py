import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from tests.clips import RED, encode, red_square, save_frames
from vos.config import build, compose
from vos.datasets.coco import Coco
from vos.datasets.davis import Davis2016
from vos.datasets.fbms import Fbms
from vos.datasets.folder import Folder
from vos.datasets.segtrack import SegTrack
from vos.datasets.voc import Voc, labelled_photos
from vos.datasets.youtube_objects import YouTubeObjects
from vos.errors import VosError
from vos.video.masks import VOID, write_mask

FRAMES, MASKS = red_square(12)
WHITE = MASKS * np.uint8(255)


@pytest.mark.parametrize(
    ("kind", "folder", "frames", "annotated"),
    [(Fbms, "FBMS", 72, 7), (SegTrack, "SegTrackv2", 21, 21), (YouTubeObjects, "YouTubeObjects", 61, 7)],
)
def test_real_samples_score_full_marks_against_themselves(kind, folder, frames, annotated, data):
    benchmark = kind(data / folder)
    (video,) = benchmark.videos()
    assert (len(video), len(benchmark.annotated(video))) == (frames, annotated)
    assert 0.01 < np.mean([benchmark.truth(video, index) > 0 for index in benchmark.annotated(video)]) < 0.5
    metrics = benchmark.combine({video.name: benchmark.score(video, lambda index: benchmark.truth(video, index))})
    assert metrics["J"] == metrics.get("F-score", 100) == metrics.get("J_by_class", 100) == 100


@pytest.mark.parametrize(
    "listed", ["a\n", "\ufeffa\r\n\r\n", "/JPEGImages/480p/a/00000.png\t/Annotations/480p/a/00000.png \n"]
)
def test_davis_2016_inside_the_2017_download(listed, tmp_path):
    save_frames(tmp_path / "JPEGImages/480p/a", FRAMES)
    for number, mask in enumerate(MASKS):
        write_mask(tmp_path / f"Annotations/480p/a/{number:05d}.png", (mask * (1 + np.arange(64) % 2)).astype(np.uint8))
    (tmp_path / "ImageSets/2016").mkdir(parents=True)
    (tmp_path / "ImageSets/2016/val.txt").write_bytes(listed.encode())
    davis = Davis2016(tmp_path)
    (video,) = davis.videos()
    assert davis.scored(video) == list(range(1, 11))
    assert np.array_equal(davis.truth(video, 3), MASKS[3])


def test_segtrack_objects_in_mixed_formats(tmp_path):
    save_frames(tmp_path / "JPEGImages/two", FRAMES[:2], "two_1{}.bmp")
    save_frames(tmp_path / "GroundTruth/two/1", WHITE[:2], "two_1{}.png")
    save_frames(tmp_path / "GroundTruth/two/2", WHITE[:2, :, ::-1], "two_1{}.bmp")
    segtrack = SegTrack(tmp_path)
    assert np.array_equal(segtrack.truth(segtrack.videos()[0], 1), MASKS[1] + 2 * MASKS[1, :, ::-1])


def test_fbms_colour_masks_follow_the_definition_file(tmp_path):
    truth = save_frames(tmp_path / "Testset/cats01", FRAMES, "cats01_{:04d}.jpg") / "GroundTruth"
    save_frames(truth, [np.where(MASKS[4, ..., None], (0, 0, 200), 255).astype(np.uint8)], "cats01_0009_gt.ppm")
    save_frames(truth, WHITE[:1], "cats01_0009_PROB_gt.ppm")
    (truth / "cats01Def.dat").write_bytes(
        b"Frame number:\r\n4\r\nFile name:\r\ncats01_0009_gt.ppm\r\nInput file name:\r\nx.ppm\r\n"
    )
    fbms = Fbms(tmp_path)
    (video,) = fbms.videos()
    assert fbms.annotated(video) == [4]
    assert np.array_equal(fbms.truth(video, 4), MASKS[4])


def test_youtube_objects_in_a_parallel_tree_with_small_labels(cli, tmp_path):
    for shot in ("cat/data/0001/shots/001", "cat/data/0002/shots/001", "dog/data/0001/shots/002"):
        for folder in ("frames", "youtube_masks"):
            (tmp_path / "yto" / folder / shot / "labels").mkdir(parents=True)
        for number, frame in enumerate(FRAMES, 1):
            Image.fromarray(frame).save(tmp_path / "yto/frames" / shot / f"frame{number:04d}.png")
        for number in (1, 11):
            label = WHITE[number - 1, ::2, ::2] if "cat" in shot else WHITE[number - 1, ::2, ::-2]
            Image.fromarray(label).save(tmp_path / "yto/youtube_masks" / shot / f"labels/{number:05d}.jpg")
    assert cli("infer", *RED, "data=youtube_objects", "data.root=yto", "export=mattes", "output=out")[0] == 0
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert (metrics["J"], metrics["J_by_class"]) == pytest.approx((200 / 3, 50))
    assert metrics["classes"]["cat"]["mAP"] == 100


def test_a_users_videos_with_a_few_masks(cli, tmp_path):
    (tmp_path / "mine/Videos").mkdir(parents=True)
    encode(tmp_path / "mine/Videos/a.mkv", FRAMES, "ffv1", "bgr0")
    save_frames(tmp_path / "mine/masks/a", [WHITE[7]], "frame_7.png")
    assert cli("infer", *RED, "data=folder", "data.root=mine", "output=out")[0] == 0
    assert json.loads((tmp_path / "out/metrics.json").read_text())["J&F"] == 100


def test_voc_years_and_augmented_masks_never_train_on_validation_photos(tmp_path):
    lists = {
        "VOC2007/train": ["000001"],
        "VOC2007/val": ["000002"],
        "VOC2012/train_aug": ["2007_000002", "2008_000003"],
    }
    for name, stems in lists.items():
        year, split = name.split("/")
        (tmp_path / year / "ImageSets/Segmentation").mkdir(parents=True, exist_ok=True)
        (tmp_path / year / f"ImageSets/Segmentation/{split}.txt").write_text("\n".join(stems))
        for stem in stems:
            save_frames(tmp_path / year / "JPEGImages", FRAMES[:1], f"{stem}.jpg")
            labels = np.where(MASKS[0], 15, np.where(MASKS[2], VOID, 0)).astype(np.uint8)
            save_frames(
                tmp_path / year / ("SegmentationClassAug" if "aug" in split else "SegmentationClass"),
                [labels],
                f"{stem}.png",
            )
    split = Voc(tmp_path, ["train", "train_aug"], ["val"]).split_for_training()
    assert [example.image.stem for example in split.train] == ["000001", "2008_000003"]
    assert "VOC2012 train_aug" in split.description
    assert np.array_equal(split.train[1].load()[1], np.where(labels == 15, 1, labels))


def test_real_training_sets(data):
    voc = Voc(data / "VOCdevkit", ["train"], ["val"]).split_for_training()
    assert (len(voc.train), len(voc.validation)) == (209, 213)
    assert set(np.unique(voc.train[0].load()[1])) == {0, 1, VOID}
    assert len(labelled_photos(data / "VOCdevkit")["dog"]) == 56
    coco = Coco(data / "COCO").split_for_training()
    assert not {one.image for one in coco.train} & {one.image for one in coco.validation}
    assert all((example.load()[1] == 1).any() for example in coco.train)
    davis = Davis2016(data / "DAVIS").split_for_training()
    assert {example.image.parent.name for example in davis.train + davis.validation} == {"bear"}


def test_fbms_scenery_is_background(tmp_path):
    truth = save_frames(tmp_path / "Testset/marple2", FRAMES, "marple2_{:03d}.jpg") / "GroundTruth"
    save_frames(truth, [np.where(MASKS[0], 255, np.arange(64) // 32 * 128).astype(np.uint8)], "first.pgm")
    regions = "".join(f"Scale of region {region}:\r\n{value}\r\n" for region, value in enumerate((0, 255, 128)))
    (truth / "marple2Def.dat").write_text(regions + "Frame number:\r\n0\r\nFile name:\r\nfirst.pgm\r\n")
    fbms = build(compose("infer", {"data": "fbms", "data.root": tmp_path}).data)
    assert np.array_equal(fbms.truth(fbms.videos()[0], 0), MASKS[0])


def test_davis_test_dev_gives_a_submission(cli, tmp_path):
    save_frames(tmp_path / "davis/JPEGImages/480p/a", FRAMES)
    write_mask(tmp_path / "davis/Annotations/480p/a/00000.png", MASKS[0] * np.uint8(1))
    (tmp_path / "davis/ImageSets/2017").mkdir(parents=True)
    (tmp_path / "davis/ImageSets/2017/test-dev.txt").write_text("a\n")
    split = "data=davis2017", "data.root=davis", "data.split=test-dev"
    code, text = cli("infer", *RED, *split, "seeder=truth", "output=out")
    assert code == 0 and not (tmp_path / "out/metrics.json").exists(), text
    with zipfile.ZipFile(tmp_path / "out/submission.zip") as archive:
        assert archive.namelist() == [f"a/{number:05d}.png" for number in range(12)]
        assert np.array_equal(Image.open(archive.open("a/00011.png")), MASKS[11])
    code, text = cli("score", "predictions=out", *split)
    assert code and "not public" in text


@pytest.mark.parametrize("listed", ["my b\n", "\ufeff my b.mkv \r\n\r\nmy b\r\n", "videos\\my b\\"])
def test_lists_split_a_users_videos(listed, tmp_path):
    for name in ("a", "my b", "c", "d"):
        save_frames(tmp_path / "videos" / name, FRAMES[:2])
        save_frames(tmp_path / "masks" / name, WHITE[:2])
    (tmp_path / "VAL.txt").write_bytes(listed.encode())
    (tmp_path / "test.txt").write_text("c")
    assert [video.name for video in Folder(tmp_path, split="val").videos()] == ["my b"]
    split = Folder(tmp_path).split_for_training()
    assert [{one.video.name for one in part} for part in (split.train, split.validation)] == [{"a", "d"}, {"my b"}]
    (tmp_path / "train.txt").write_text("a\nc")
    with pytest.raises(VosError, match="c is in two"):
        Folder(tmp_path).split_for_training()
