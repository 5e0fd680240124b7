"""Inputs, outputs and faults of `infer`, with stand-ins for the networks."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import av
import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from tests.clips import RED, ROOT, RedSeeder, RedTracker, encode, masks_in, red_square, save_frames, texture
from vos.config import compose
from vos.video.file import VideoFile

FRAMES, MASKS = red_square(10)


@pytest.fixture
def clip(tmp_path):
    return encode(tmp_path / "clip.mkv", FRAMES, "ffv1", "bgr0", sound=True)


def summary(folder):
    return json.loads((folder / "summary.json").read_text())["videos"]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_video_gives_masks_an_overlay_and_a_summary(cli, clip, tmp_path):
    code, text = cli("infer", *RED, "input=clip.mkv", "seeder.frame=4", "output=out")
    assert code == 0 and str(tmp_path / "out") in text
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clip.mkv", "out"]
    assert np.array_equal(masks_in(tmp_path / "out/masks/clip"), MASKS)
    assert Image.open(tmp_path / "out/masks/clip/00009.png").mode == "P"
    assert len(VideoFile(tmp_path / "out/overlays/clip.mp4")) == 10
    entry = summary(tmp_path / "out")["clip"]
    assert (entry["status"], entry["frames"], entry["seed_frames"], entry["confidence"]) == ("done", 10, [4], 1)
    assert {"seed", "track", "decode", "write"} <= set(entry["seconds"])


def test_commands_that_start_together_get_their_own_folders():
    assert len({compose("infer", {}).output for _ in range(3)}) == 3


def test_picked_frames_keep_their_numbers(cli, clip, tmp_path):
    assert cli("infer", *RED, "input=clip.mkv", "start=2", "end=9", "stride=3", "output=out")[0] == 0
    assert sorted(path.stem for path in (tmp_path / "out/masks/clip").iterdir()) == ["00002", "00005", "00008"]
    assert np.array_equal(masks_in(tmp_path / "out/masks/clip"), MASKS[2:9:3])


@pytest.mark.parametrize(
    "name", ["clip (1)", "a,b", "epoch=1", "vidéo #2", "[x]", "it's", "2024_01_05", "${x}", "a:b~", "1e3"]
)
def test_any_name_works_with_ordinary_quoting(name, cli, tmp_path):
    save_frames(tmp_path / name, FRAMES[:2])
    output = f"out {name}".replace("$", "")
    code, text = cli("infer", *RED, f"input={name}", f"output={output}")
    assert code == 0, text
    assert len(masks_in(tmp_path / output / "masks" / name)) == 2
    assert (tmp_path / output / "overlays" / f"{name}.mp4").exists()


BAD = {
    "does not exist": ["input=nothing.mp4"],
    "is empty": ["input=empty.mp4"],
    "Cannot decode": ["input=text.mp4"],
    "holds no frames": ["input=bare"],
    "There is no input": [],
    "Did you mean stride": ["input=clip.mkv", "strid=2"],
    "It comes with data=davis2016 or davis2017": ["input=clip.mkv", "data.split=val"],
    "Did you mean margin": ["input=clip.mkv", "tracker.margn=0.2"],
    "model=dinov2 would have no effect": ["input=clip.mkv", "model=dinov2"],
    "views=4 would have no effect": ["input=clip.mkv", "views=4"],
    "exemplars.most=5 would have no effect": ["input=clip.mkv", "exemplars.most=5"],
    "choose from": ["input=clip.mkv", "tracker=best"],
    "stride=0 is not allowed": ["input=clip.mkv", "stride=0"],
    "tracker.margin='wide' is not allowed": ["input=clip.mkv", "tracker.margin=wide"],
    "seeder.remove_camera='no' is not allowed": ["input=clip.mkv", "seeder=motion", "seeder.remove_camera=no"],
    "seeder.detector.threshold=None": ["input=clip.mkv", "seeder.detector.threshold=null"],
    "No module named 'nowhere'": ["input=clip.mkv", "tracker._target_=nowhere.Tracker"],
    'tabs.yaml", line 2': ["--config-dir", ".", "input=clip.mkv", "experiment=tabs"],
    "very first line": ["--config-dir", ".", "input=clip.mkv", "experiment=headless"],
    "past the end": ["input=clip.mkv", "start=10"],
    "seeder.path is required": ["input=clip.mkv", "seeder=mask"],
    "is 8x6 but clip is 64x48": ["input=clip.mkv", "seeder=mask", "seeder.path=small.png"],
    "has no frame 50": ["input=clip.mkv", "seeder=mask", "seeder.path=small.png", "seeder.frame=50"],
    "lies outside": ["input=clip.mkv", "seeder=prompt", "seeder.box=[10,10,200,30]"],
    "cannot be read": ["input=clip.mkv", "seeder=prompt", "seeder.box=[1,2,3]"],
    "needs a dataset": ["input=clip.mkv", "seeder=truth"],
    "needs trained weights": ["input=clip.mkv", "tracker=onavos"],
    "is damaged": ["input=clip.mkv", "tracker=onavos", "checkpoint=text.mp4"],
    "tracker=none has none": ["input=clip.mkv", "seeder=motion", "tracker=none", "crf=true"],
    "takes no checkpoint": ["input=clip.mkv", "seeder=motion", "checkpoint=text.mp4"],
    "text.mp4 is damaged, or holds more": ["input=clip.mkv", "checkpoint=text.mp4"],
    "holds no photos": ["input=clip.mkv", "seeder=sps", "seeder.exemplars=bare"],
    "not an exemplar bank": ["input=clip.mkv", "seeder=sps", "seeder.exemplars=text.mp4"],
    "JPEGImages": ["data=davis2016", "data.root=bare"],
    "has no config.json": ["input=clip.mkv", "sam=bare"],
    "is a file": ["input=clip.mkv", "output=text.mp4"],
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_gets_one_line(cause, cli, clip, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / "bare").mkdir()
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/tabs.yaml").write_text("tracker:\n\tmargin: 0.2\n")
    (tmp_path / "experiment/headless.yaml").write_text("defaults:\n  - override /preset: fast\n")
    Image.new("L", (8, 6), 255).save(tmp_path / "small.png")
    code, text = cli("infer", *BAD[cause])
    assert code and cause in text
    assert text.startswith("error: ") and len(text.splitlines()) == 1


@pytest.mark.parametrize("opening", ["---\n", "%YAML 1.1\n--- # mine\n", "\ufeff", "# A quick look\n\n"])
def test_a_yaml_file_may_open_as_yaml_allows(opening, cli, tmp_path):
    (tmp_path / "experiment").mkdir()
    settings = "# @package _global_\ndefaults:\n  - override /export: masks\nstride: 7\n"
    (tmp_path / "experiment/mine.yaml").write_text(opening + settings, encoding="utf-8")
    code, text = cli("infer", "--config-dir", ".", "experiment=mine", "--cfg", "job")
    assert code == 0 and "\nstride: 7\n" in text and "overlay" not in text


def test_settings_are_listed_in_an_ascii_locale(script, tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/mine.yaml").write_text("# @package _global_\noutput: résultats\n", encoding="utf-8")
    words = "--config-dir", ".", "experiment=mine", "input=vidéo.mp4", "--cfg", "job"
    done = script("infer.py", *words, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert done.returncode == 0, done.stderr
    assert "sultats" in done.stdout and "o.mp4" in done.stdout


def test_a_model_that_cannot_be_downloaded(script, clip):
    done = script("infer.py", "input=clip.mkv", "sam=nobody/nothing", HF_HUB_OFFLINE="1")
    assert done.returncode == 1
    assert done.stderr.startswith("error: Cannot download the model nobody/nothing") and done.stderr.count("\n") == 1


def test_earlier_results_are_replaced_only_on_request(cli, clip, tmp_path):
    command = "infer", *RED, "input=clip.mkv", "output=out"
    assert cli(*command)[0] == 0
    before = snapshot(tmp_path / "out")
    code, text = cli(*command, "stride=2")
    assert code and "other settings" in text
    encode(clip, FRAMES[:4], "ffv1", "bgr0")
    code, text = cli(*command)
    assert code and "another clip" in text
    assert snapshot(tmp_path / "out") == before
    assert cli(*command, "overwrite=true", "export=masks")[0] == 0
    assert len(masks_in(tmp_path / "out/masks/clip")) == 4
    assert not (tmp_path / "out/overlays/clip.mp4").exists()


def test_other_files_and_inputs_are_never_overwritten(cli, clip, tmp_path):
    save_frames(tmp_path / "out/masks/clip", MASKS * np.uint8(255))
    before = snapshot(tmp_path)
    assert "not from this command" in cli("infer", *RED, "input=clip.mkv", "output=out")[1]
    for settings in (
        ["input=out/masks/clip"],
        ["input=clip.mkv", "seeder=mask", "seeder.path=out/masks/clip/00000.png"],
    ):
        assert "lies where this run writes" in cli("infer", *settings, "output=out", "overwrite=true")[1]
    assert snapshot(tmp_path) == before


def test_bad_videos_do_not_stop_a_batch_and_are_redone_alone(cli, clip, tmp_path):
    batch = save_frames(tmp_path / "batch/frames", FRAMES).parent
    (batch / "broken.mkv").write_text("not a video")
    encode(batch / "cut.mkv", [texture((96, 128), seed) for seed in range(60)])
    os.truncate(batch / "cut.mkv", (batch / "cut.mkv").stat().st_size // 2)
    save_frames(batch / "grey", [np.full((48, 64, 3), 90, np.uint8)] * 2)
    command = "infer", *RED, "input=batch", "output=out"
    code, text = cli(*command)
    assert code and "broken" in text and "No object was found" in text
    statuses = {name: entry["status"] for name, entry in summary(tmp_path / "out").items()}
    assert statuses == {"broken": "failed", "cut": "incomplete", "frames": "done", "grey": "no object"}
    assert len(masks_in(tmp_path / "out/masks/cut")) == summary(tmp_path / "out")["cut"]["frames"] > 10
    shutil.copy(clip, batch / "broken.mkv")
    shutil.copy(clip, batch / "cut.mkv")
    written = (tmp_path / "out/masks/frames/00000.png").stat().st_mtime_ns
    assert cli(*command)[0] == 0
    assert np.array_equal(masks_in(tmp_path / "out/masks/cut"), MASKS)
    assert (tmp_path / "out/masks/frames/00000.png").stat().st_mtime_ns == written


@pytest.mark.parametrize(("fault", "code"), [(KeyboardInterrupt(), 130), (OSError(28, "No space left on device"), 1)])
def test_a_stopped_run_looks_unfinished_and_goes_on(fault, code, cli, clip, tmp_path, monkeypatch):
    command, real_save = ("infer", *RED, "input=clip.mkv", "output=out"), Image.Image.save

    def failing_save(image, path, *arguments, **options):
        real_save(image, path, *arguments, **options)
        if "00003" in str(path):
            os.truncate(path, 20)
            raise fault

    with monkeypatch.context() as patch:
        patch.setattr(Image.Image, "save", failing_save)
        handler = signal.getsignal(signal.SIGINT)
        assert cli(*command)[0] == code
        signal.signal(signal.SIGINT, handler)
    assert summary(tmp_path / "out")["clip"]["status"] == "unfinished"
    assert not list((tmp_path / "out/masks/clip").glob("*00003*"))
    assert cli(*command)[0] == 0
    assert np.array_equal(masks_in(tmp_path / "out/masks/clip"), MASKS)


def test_a_killed_run_goes_on(cli, tmp_path):
    save_frames(tmp_path / "batch/a", FRAMES)
    encode(tmp_path / "batch/b.mkv", FRAMES * 300, "ffv1", "bgr0")
    words = [*RED, "input=batch", "output=out", "export=masks"]
    process = subprocess.Popen([sys.executable, ROOT / "infer.py", *words], cwd=tmp_path, stderr=subprocess.DEVNULL)
    while not (tmp_path / "out/masks/b/00020.png").exists():
        assert process.poll() is None
        time.sleep(0.01)
    process.terminate()
    assert process.wait() != 0
    code, text = cli("infer", *words)
    assert code == 0 and "a: already finished" in text and "b: already" not in text
    assert len(list((tmp_path / "out/masks/b").iterdir())) == 3000


def test_seeds_are_cached_by_content_and_settings(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(RedSeeder, "costly", True, raising=False)
    save_frames(tmp_path / "a", red_square(3, (50, 70))[0])
    shutil.copytree(tmp_path / "a", tmp_path / "copy")
    for number, (settings, seedings) in enumerate(
        [([], 1), (["tracker.confidence=0.5", "input=copy"], 0), (["seeder.frame=1"], 1), (["cache=false"], 1)]
    ):
        before = RedSeeder.calls
        assert cli("infer", *RED, "input=a", *settings, f"output=out{number}")[0] == 0
        assert RedSeeder.calls - before == seedings


def test_every_export(cli, clip, tmp_path):
    assert cli("infer", *RED, "input=clip.mkv", "export=all", "output=out")[0] == 0
    out = tmp_path / "out"
    assert np.array_equal(masks_in(out / "mattes/clip"), 255 * MASKS)
    cutouts = masks_in(out / "cutouts/clip")
    assert (cutouts[MASKS][:, :3] == (255, 0, 0)).all()
    assert np.allclose(cutouts[..., 3], 255 * MASKS, atol=5)  # alpha is estimated from the picture
    with av.open(out / "cutout_videos/clip.mov") as movie:
        assert movie.streams.audio
        assert np.array_equal([frame.to_ndarray(format="rgba")[..., 3] > 127 for frame in movie.decode(video=0)], MASKS)
    coco = COCO(out / "coco/clip.json")
    assert np.array_equal([coco.annToMask(one) for one in coco.anns.values()], MASKS)
    assert coco.anns[3]["bbox"] == [6, 16, 16, 16]
    (track,) = json.loads((out / "youtube_vis/clip.json").read_text())["annotations"]
    assert track["segmentations"] == [one["segmentation"] for one in coco.anns.values()]


def test_an_export_can_be_added_without_tracking_again(cli, clip, tmp_path, monkeypatch):
    assert cli("infer", *RED, "input=clip.mkv", "export=masks", "output=out")[0] == 0
    monkeypatch.delattr(RedTracker, "step")
    assert cli("infer", *RED, "input=clip.mkv", "export=[overlay,coco]", "output=out")[0] == 0
    assert (tmp_path / "out/coco/clip.json").exists() and (tmp_path / "out/overlays/clip.mp4").exists()


def test_names_stay_text_in_the_report_and_the_table(cli, tmp_path):
    name = "=1+1<img src=x onerror=alert(1)>"
    save_frames(tmp_path / "batch" / name, FRAMES)
    assert cli("infer", *RED, "input=batch", "export=report", "output=out")[0] == 0
    assert next(csv.DictReader((tmp_path / "out/videos.csv").open()))["video"] == f"'{name}"
    if not (browser := shutil.which("chromium")):
        pytest.skip("needs chromium to open the report")
    # A page of our own asks the browser what it made of the report.
    probe = """<script>addEventListener("load", () => { document.body.textContent = JSON.stringify({
        title: document.querySelector("h2").textContent, injected: document.querySelectorAll("b, img[onerror]").length,
        pictures: [...document.images].map(image => image.naturalWidth),
        video: document.querySelector("video").videoWidth,
    }).replaceAll("<", "(").replaceAll(">", ")") })</script>"""
    page = (tmp_path / "out/report.html").read_text().replace("style-src", "script-src 'unsafe-inline'; style-src")
    (tmp_path / "probe.html").write_text(page + probe)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0) + " disable-sync dump-dom"
    words = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run(
        [*words, (tmp_path / "probe.html").as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    seen = json.loads(dom[dom.index("<body>") + 6 : dom.rindex("</body>")])
    assert seen == {"title": "=1+1(img src=x onerror=alert(1))", "injected": 0, "pictures": [64] * 5, "video": 64}


def test_help_and_import_load_no_heavy_library():
    code = (
        "import sys, vos, vos.cli; vos.cli.run('infer', ['--help']); assert not {'torch', 'hydra'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.startswith("Examples:")
