"""`vos fix`, `vos export` and their Python API, on squares whose true masks are known."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from pycocotools.coco import COCO

import vos
from tests.clips import RED, ROOT, masks_in, save_frames, texture
from tests.test_commands import snapshot, summary
from vos.pixels.geometry import iou
from vos.runs.lock import locked
from vos.seeding.base import Seed, Seeder
from vos.tracking.base import Estimate, Track, Tracker

COUNT, COLOURS = 40, np.array([(0, 0, 0), (255, 0, 0), (0, 0, 255), (255, 255, 255)], np.uint8)
TRUTH = np.zeros((COUNT, 72, 96), np.uint8)
for _number, _labels in enumerate(TRUTH):
    _labels[4:20, 4 + _number : 20 + _number] = 1
    _labels[28:44, 70 - _number : 86 - _number] = 2
    _labels[52:68, _number : 16 + _number] = 3 * (10 <= _number < 30)
FRAMES = np.where(TRUTH[..., None] > 0, COLOURS[TRUTH], texture((72, 96)) // (8, 2, 8)).astype(np.uint8)
# The first run never finds the third square, and has only half of the first on some frames.
FLAWED = np.where(TRUTH == 3, 0, TRUTH)
FLAWED[15:25, 12:20] = 0


class FlawedSeeder(Seeder):
    def __init__(self, frame):
        pass

    def seeds(self, video):
        for index, number in enumerate(video.numbers):
            yield Seed(index, FLAWED[number], 0.3 if 15 <= number < 25 else 0.9, "it moves")


class ColourTracker(Tracker):
    """Follows the colour that it was started on."""

    look_ahead, looks = 3, 0

    def __init__(self, confidence):
        pass

    def start(self, frame, mask, random):
        return ColourTrack(np.median(frame[mask], axis=0))


class ColourTrack(Track):
    def __init__(self, colour):
        self.colour = colour

    def step(self, frame):
        ColourTracker.looks += 1
        return Estimate((frame == self.colour).all(axis=2).astype(np.float32), 0.95)

    def lose(self):
        pass


STAND_INS = [*RED, "seeder._target_=tests.test_fixes.FlawedSeeder", "tracker._target_=tests.test_fixes.ColourTracker"]
INFER = "infer", *STAND_INS, "input=set/videos/clip", "output=out"


@pytest.fixture(autouse=True)
def clip(tmp_path):
    save_frames(tmp_path / "set/videos/clip", FRAMES)
    save_frames(tmp_path / "set/masks/clip", TRUTH)


@pytest.fixture
def out(cli, tmp_path):
    assert cli(*INFER, "export=[coco,mattes]")[0] == 0
    return tmp_path / "out"


def labels(out):
    return masks_in(out / "masks/clip")


def record(out):
    return json.loads((out / "records/clip.json").read_text())


def spans(out):
    return [(one["id"], one["first"], one["last"]) for one in record(out)["objects"]]


def drawn(number, label):
    Image.fromarray((TRUTH[number] == label) * np.uint8(255)).save("drawn.png")
    return f"frame={number}", "mask=drawn.png"


def exported(out):
    coco, found = COCO(out / "coco/clip.json"), np.zeros(TRUTH.shape, bool)
    for one in coco.anns.values():
        found[coco.imgs[one["image_id"]]["frame"]] |= coco.annToMask(one) > 0
    return found


def test_a_fix_reaches_as_far_as_the_fault_and_no_farther(cli, out):
    before, ColourTracker.looks = {path: path.stat().st_mtime_ns for path in out.glob("masks/clip/*")}, 0
    picture = (out / "frames/clip/00020.png").stat()
    code, text = cli("fix", "run=out", "object=1", *drawn(20, 1))
    assert (out / "frames/clip/00020.png").stat().st_mtime_ns == picture.st_mtime_ns
    assert code == 0 and "changed 10 frames from 15 to 24" in text
    assert np.array_equal(labels(out), np.where(TRUTH == 3, 0, TRUTH))
    assert sorted(int(path.stem) for path in before if path.stat().st_mtime_ns != before[path]) == list(range(15, 25))
    assert ColourTracker.looks <= 9 + 2 * (2 + 2)  # the two frames that agree on each side, and the look ahead
    assert np.array_equal(exported(out), labels(out) > 0)
    assert np.array_equal(masks_in(out / "mattes/clip") > 127, labels(out) > 0)
    assert summary(out)["clip"]["fixes"] == 1 and record(out)["confidences"][20] == 1


def test_a_difference_that_the_drawing_did_not_make_does_not_carry_it_on(out, monkeypatch):
    step = ColourTrack.step

    def missing_the_top(track, frame):
        return Estimate(step(track, frame).probability * (np.arange(72)[:, None] >= 8), 0.9)

    monkeypatch.setattr(ColourTrack, "step", missing_the_top)
    entry = vos.open_run(out).fix(frame=20, object=1, mask=TRUTH[20] == 1)
    assert (entry["first"], entry["last"]) == (15, 24)


def test_an_object_is_added_named_and_scored(cli, tmp_path):
    assert cli("infer", *STAND_INS, "data=folder", "data.root=set", "output=out")[0] == 0
    out = tmp_path / "out"
    assert json.loads((out / "metrics.json").read_text())["J"] < 80
    assert cli("fix", "run=out", *drawn(12, 3), "category=white, (big) box")[0] == 0
    assert cli("fix", "run=out", "object=1", *drawn(15, 1))[0] == 0
    assert np.array_equal(labels(out), TRUTH) and spans(out) == [(1, 0, 39), (2, 0, 39), (3, 10, 29)]
    assert record(out)["objects"][2]["category"] == "white, (big) box"
    assert json.loads((out / "metrics.json").read_text())["J"] == 100
    assert ",100.0," in (out / "videos.csv").read_text()


def test_other_objects_keep_their_pixels(out):
    run = vos.open_run(out)
    spilling = (TRUTH[20] == 1) | (np.arange(72)[:, None] == 30)
    run.fix(frame=20, object=1, mask=spilling, reach=0)
    assert np.array_equal(labels(out) == 2, TRUTH == 2) and run.mask(20)[30, 0] == 1
    assert np.array_equal(np.delete(labels(out), 20, 0), np.delete(FLAWED, 20, 0))
    with pytest.raises(vos.VosError, match="That is object 2 already"):
        run.fix(frame=5, mask=TRUTH[5] == 2)


def test_a_frame_that_was_drawn_is_not_tracked_over(out):
    run = vos.open_run(out)
    run.fix(frame=17, object=1, mask=np.zeros((72, 96), bool))
    run.fix(frame=20, object=1, mask=TRUTH[20] == 1)
    areas = (labels(out) == 1).sum(axis=(1, 2))
    assert areas[15:21].tolist() == [128, 128, 0, 256, 256, 256]


def test_any_fixes_keep_the_record_true_and_are_undone_exactly(out):
    run, random, states = vos.open_run(out), np.random.default_rng(0), []
    while len(states) < 14:
        ids, frame = [one["id"] for one in run.objects()] or [1], int(random.integers(COUNT))
        one, other = random.choice(ids, 2)
        fix = [
            {"object": one, "frame": frame, "split": True},
            {"object": one, "merge": other, "frame": random.choice([None, frame])},
            {"object": one, "delete": True, "frame": random.choice([None, frame])},
            {"object": random.choice([None, one]), "frame": frame, "mask": TRUTH[frame] == random.integers(1, 4)},
            {"object": one, "category": f"thing {frame}"},
        ][len(states) % 5]
        state = labels(out), masks_in(out / "mattes/clip"), run.objects(), record(out)["confidences"]
        try:
            run.fix(**fix)
        except vos.VosError:
            assert np.array_equal(labels(out), state[0])
            continue
        states.append(state)
        now = labels(out)
        shown = {label: np.flatnonzero((now == label).any(axis=(1, 2))) for label in np.unique(now)[1:]}
        expected = {label: (frames[0], frames[-1]) for label, frames in shown.items()}
        assert {one["label"]: (one["first"], one["last"]) for one in run.objects()} == expected
        assert np.array_equal(exported(out), now > 0)
    for masks, mattes, objects, confidences in reversed(states):
        run.undo()
        assert np.array_equal(labels(out), masks) and np.array_equal(masks_in(out / "mattes/clip"), mattes)
        assert (run.objects(), record(out)["confidences"]) == (objects, confidences)
    assert np.array_equal(exported(out), FLAWED > 0) and not list(out.glob("fixes/clip/*"))


def test_split_merge_and_delete(cli, out):
    assert cli("fix", "run=out", "object=2", "frame=25", "split=true")[0] == 0
    assert spans(out) == [(1, 0, 39), (2, 0, 24), (3, 25, 39)]
    assert np.array_equal(labels(out)[25:] == 3, TRUTH[25:] == 2)
    assert cli("fix", "run=out", "object=3", "merge=2")[0] == 0
    assert np.array_equal(labels(out), FLAWED)
    assert cli("fix", "run=out", "object=1", "delete=true")[0] == 0
    assert cli("fix", "run=out", "object=2", "delete=true")[0] == 0
    assert not labels(out).any() and summary(out)["clip"]["status"] == "no object"
    assert "Undone: Deleted object 2" in cli("fix", "run=out", "undo=true")[1]
    assert np.array_equal(labels(out), 2 * (TRUTH == 2)) and summary(out)["clip"]["status"] == "done"


def test_objects_that_share_a_label_stay_apart(out):
    shared = {"label": 2, "category": "box", "score": 0.5}
    objects = [{**shared, "id": 1, "label": 1, "first": 0, "last": 39}]
    objects += [{**shared, "id": 2, "first": 0, "last": 19}, {**shared, "id": 300, "first": 20, "last": 39}]
    (out / "records/clip.json").write_text(json.dumps(record(out) | {"objects": objects}))
    run = vos.open_run(out)
    run.fix(object=2, delete=True, frame=10)
    assert np.flatnonzero((labels(out) == 2).any(axis=(1, 2))).tolist() == [*range(10), *range(20, 40)]
    run.fix(object=2, frame=15, mask=TRUTH[15] == 2)
    assert run.fix(frame=12, mask=TRUTH[12] == 3)["result"] == 301
    assert spans(out) == [(1, 0, 39), (2, 0, 19), (300, 20, 39), (301, 10, 29)]
    run.fix(object=300, merge=2)
    assert spans(out)[1] == (2, 0, 39) and np.array_equal(labels(out) == 2, TRUTH == 2)


def test_frames_go_by_their_numbers(cli, tmp_path):
    assert cli(*INFER, "start=3", "stride=4")[0] == 0
    assert "has no frame 20" in cli("fix", "run=out", *drawn(20, 3))[1]
    assert cli("fix", "run=out", *drawn(19, 3))[0] == 0
    assert np.array_equal(labels(tmp_path / "out") == 3, TRUTH[3::4] == 3) and spans(tmp_path / "out")[2] == (3, 11, 27)


def test_the_first_command_keeps_the_fixes_unless_told_to_overwrite(cli, tmp_path):
    assert cli(*INFER)[0] == 0 and cli("fix", "run=out", *drawn(12, 3))[0] == 0
    out = tmp_path / "out"
    for more in ([], ["cache=false"], ["export=mattes"]):
        assert cli(*INFER, *more)[0] == 0
        assert np.array_equal(labels(out) == 3, TRUTH == 3)
    assert cli("fix", "run=out", "undo=true")[0] == 0
    assert np.array_equal(masks_in(out / "mattes/clip") > 127, FLAWED > 0)
    assert cli("fix", "run=out", *drawn(12, 3))[0] == 0 and cli(*INFER, "overwrite=true")[0] == 0
    assert np.array_equal(labels(out), FLAWED) and not (out / "fixes/clip").exists()


@pytest.mark.parametrize("undoing", [False, True])
def test_a_kill_at_any_step_leaves_the_run_as_before_or_as_after(undoing, out, tmp_path, monkeypatch):
    fix = {"object": 2, "frame": 37, "delete": True}
    fixed = np.where((np.arange(COUNT)[:, None, None] >= 37) & (FLAWED == 2), 0, FLAWED)
    if undoing:
        vos.open_run(out).fix(**fix)
    killed, moving = [], {name: getattr(Path, name) for name in ("replace", "rename")}

    def leaving_a_copy(move):
        def step(path, target):
            killed.append(shutil.copytree(out, tmp_path / f"killed{len(killed)}", copy_function=os.link))
            return move(path, target)

        return step

    with monkeypatch.context() as patch:
        for name, move in moving.items():
            patch.setattr(Path, name, leaving_a_copy(move))
        vos.open_run(out).undo() if undoing else vos.open_run(out).fix(**fix)
    outcomes = []
    for left in killed:
        vos.open_run(left).export()
        outcomes.append(len(record(left)["fixes"]))
        expected = fixed if outcomes[-1] else FLAWED
        assert np.array_equal(labels(left), expected) and np.array_equal(exported(left), expected > 0)
        assert not list(left.glob(".d*"))
    assert outcomes == sorted(outcomes, reverse=undoing) and set(outcomes) == {0, 1}


BAD = {
    "A fix does one thing": [],
    "give one of": ["object=1", "delete=true", "merge=2"],
    "add object=ID": ["delete=true"],
    "add frame=NUMBER": ["box=[1,1,9,9]"],
    "no object 7: choose from 1, 2": ["object=7", "delete=true"],
    "no object 9": ["object=1", "merge=9"],
    "names the object itself": ["object=1", "merge=1"],
    "split it after that": ["object=1", "frame=0", "split=true"],
    "has no frame 99": ["frame=99", "mask=small.png"],
    "is 8x6, not 96x72": ["frame=1", "mask=small.png"],
    "Cannot read the image": ["frame=1", "mask=nothing.png"],
    "several objects": ["frame=1", "mask=set/masks/clip/00001.png"],
    "lies outside": ["frame=1", "points=[[500,5]]"],
    "error: box=[1, 2, 3] cannot be read": ["frame=1", "box=[1,2,3]"],
    "give one box": ["frame=1", "box=[[1,1,9,9],[2,2,9,9]]"],
    "object='one' is not allowed": ["object=one", "delete=true"],
    "no fix to undo": ["undo=true"],
    "give it only run=": ["undo=true", "object=1"],
    "has no video other": ["video=other", "undo=true"],
    "is not a run folder": ["run=set", "undo=true"],
    "drop -m": ["-m", "object=1,2", "delete=true"],
}


def test_bad_fixes_get_one_line_and_change_nothing(cli, out):
    Image.new("L", (8, 6), 255).save("small.png")
    before = snapshot(out)
    for cause, words in BAD.items():
        code, text = cli("fix", "run=out", *words)
        assert code and cause in text and text.startswith("error: ") and len(text.splitlines()) == 1, text
    with locked(out):
        assert "Another command is writing" in cli("fix", "run=out", "object=1", "delete=true")[1]
    assert snapshot(out) == before


def test_a_run_opens_from_anywhere_and_finds_or_is_told_its_input(cli, out, tmp_path, monkeypatch):
    project = tmp_path / "moved"
    project.mkdir()
    for name in ("out", "set"):
        (tmp_path / name).rename(project / name)
    assert cli("fix", "run=moved/out", "object=1", "category=a")[0] == 0
    (project / "set/videos/clip").rename(tmp_path / "renamed")
    save_frames(project / "set/videos/clip", FRAMES[::-1])
    assert "add input=" in cli("fix", "run=moved/out", "object=1", "category=b")[1]
    assert cli("fix", "run=moved/out", "object=1", "category=b", "input=renamed")[0] == 0
    assert cli("export", "run=moved/out", "export=overlay")[0] == 0


@pytest.mark.parametrize(
    "tracker",
    [
        {"_target_": "os.mkdir", "path": "made"},
        {"_target_": "vos.tracking.memory.MemoryTracker", "size": {"_target_": "os.mkdir", "path": "made"}},
    ],
)
def test_a_run_folder_cannot_name_code_to_call(tracker, cli, out, tmp_path):
    (out / "config.yaml").write_text(
        yaml.dump(yaml.safe_load((out / "config.yaml").read_text()) | {"tracker": tracker})
    )
    code, text = cli("fix", "run=out", *drawn(12, 3))
    assert code and "os.mkdir" in text and not (tmp_path / "made").exists()


def test_exports_are_added_to_one_video_or_all_and_spare_other_files(cli, tmp_path):
    save_frames(tmp_path / "set/videos/2024_01 (b)", FRAMES[:3])
    assert cli("infer", *STAND_INS, "input=set/videos", "export=masks", "output=out")[0] == 0
    out = tmp_path / "out"
    assert "add video=" in cli("fix", "run=out", "object=1", "delete=true")[1]
    assert cli("export", "run=out", "export=[overlay,report]", "video=2024_01 (b)")[0] == 0
    assert [path.name for path in (out / "overlays").iterdir()] == ["2024_01 (b).mp4"]
    (out / "overlays/clip.mp4").write_text("mine")
    code, text = cli("export", "run=out", "export=[overlay,coco]")
    assert code and "not from this command" in text and (out / "overlays/clip.mp4").read_text() == "mine"
    assert (out / "coco/2024_01 (b).json").exists()
    assert cli("export", "run=out", "export=[overlay,coco]", "overwrite=true")[0] == 0
    assert np.array_equal(exported(out), FLAWED > 0)


def test_an_export_keeps_its_latest_settings_through_a_fix_and_leaves_nothing_stale(cli, tmp_path):
    assert cli(*INFER, "end=2", "export=cutout", "export.cutout.videos=[prores]")[0] == 0
    assert cli("export", "run=out", "export=cutout", "export.cutout.videos=[matte]")[0] == 0
    assert cli("fix", "run=out", "object=2", "delete=true")[0] == 0
    assert [path.name for path in (tmp_path / "out/cutout_videos").iterdir()] == ["clip.mp4"]
    assert [path.name for path in (tmp_path / "out/object_mattes/clip").iterdir()] == ["1"]


def test_exports_but_the_cut_out_load_no_network(out):
    names = ",".join(name for name in vos.open_run(out).origin.export_names() if name != "cutout")
    code = "import sys, vos.cli; vos.cli.run('export', sys.argv[1:]); assert 'torch' not in sys.modules"
    done = subprocess.run(
        [sys.executable, "-c", code, f"run={out}", f"export=[{names}]"], cwd=ROOT, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert (out / "report.html").exists() and (out / "overlays/clip.mp4").exists()


def test_sam_reads_boxes_and_clicks(out):
    run = vos.open_run(out, {"fixing.prompts.size": 256, "fixing.prompts.box_size": 256})

    def after(**fix):
        result = run.fix(frame=20, reach=0, **fix)["result"]
        mask = run.mask(20) == result
        run.undo()
        return mask

    first, third = TRUTH[20] == 1, TRUTH[20] == 3
    assert iou(after(box=[20, 52, 36, 68]), third) > 0.8
    assert iou(after(object=1, points=[[30, 16]]), first) > 0.8  # the half that was missing
    assert iou(after(object=1, points=[[28, 60]]), third) > 0.8  # another thing altogether
    assert iou(after(object=1, points=[[28, 60]], keep=True), third | (FLAWED[20] == 1)) > 0.8
    run.fix(frame=20, object=1, mask=first | third, reach=0)
    assert np.array_equal(after(object=1, background=[[28, 60]]), first)
