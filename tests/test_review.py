"""`vos review`: its server as a client on this machine meets it, and its page in a real browser."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import requests
from playwright.sync_api import expect, sync_playwright

import vos
from tests.clips import ROOT, encode, masks_in, number_of, numbered, save_frames, wait_for
from tests.test_fixes import FLAWED, FRAMES, STAND_INS, TRUTH, ColourTrack, exported, labels, record, spans
from vos.pixels.geometry import iou
from vos.review.app import Review, make_app
from vos.review.frames import Frames
from vos.review.server import listen
from vos.review.timeline import Doubts
from vos.video.file import VideoFile

SMALL = {"fixing.prompts.size": 256, "fixing.prompts.box_size": 256}
ODD = "z <img src=x onerror=alert(1)> #1&2"
expect.set_options(timeout=40_000)


@pytest.fixture
def out(cli, tmp_path):
    save_frames(tmp_path / "videos/clip", FRAMES)
    save_frames(tmp_path / "videos" / ODD, FRAMES[:3])
    assert cli("infer", *STAND_INS, "input=videos", "export=coco", "output=out")[0] == 0
    return tmp_path / "out"


def review_of(run):
    return Review(vos.open_run(run, SMALL), Doubts(0.6, 30))


@contextmanager
def browsing(address):
    """The page, which must raise no error and ask nothing of any other address."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        page, faults = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address)
        yield page
        assert not faults


@contextmanager
def served(run):
    review = review_of(run)
    server, address = listen(review, 0)
    threading.Thread(target=server.run, daemon=True).start()
    with browsing(address) as page:
        yield page
    review.close()
    server.trigger.pull_trigger(server.close)


def click(page, x, y, **options):
    area = page.locator("#view").bounding_box()
    page.mouse.click(area["x"] + x / 96 * area["width"], area["y"] + y / 72 * area["height"], **options)


def go_to(page, number):
    page.fill("#number", str(number))
    page.keyboard.press("Enter")
    expect(page.locator("#picture")).to_have_attribute("data-frame", str(number))


def told(page, words):
    expect(page.locator("#status")).to_contain_text(words)
    expect(page.locator("#working")).to_be_hidden()


def test_a_run_is_looked_at_fixed_and_exported_in_a_browser(out):
    passed_over = [{"frame": 12, "box": [12, 52, 28, 68], "score": 0.4, "reason": "it is <b>brief</b>"}]
    (out / "records/clip.json").write_text(json.dumps(record(out) | {"candidates": passed_over}))
    with served(out) as page:
        press, picture = page.keyboard.press, page.locator("#picture")
        expect(page.locator("#objects li")).to_have_count(2)
        press("]")
        expect(picture).to_have_attribute("data-frame", "15")
        press(" ")
        expect(picture).to_have_attribute("data-frame", "39")

        go_to(page, 20)
        click(page, 32, 16)
        told(page, "Go on clicking")
        assert np.array_equal(labels(out), FLAWED)
        press("Enter")
        told(page, "Drew object 1 on frame 20, which changed 10 frames")
        assert iou(labels(out) == 1, TRUTH == 1) > 0.99
        expect(page.locator("#doubts")).to_have_text("0 worth checking")

        expect(page.locator("#candidates")).to_contain_text("it is <b>brief</b>")
        page.get_by_role("button", name="Take").click()
        told(page, "Drew object 3")
        assert spans(out)[2] == (3, 10, 29) and iou(labels(out) == 3, TRUTH == 3) > 0.98
        press("r")
        page.keyboard.type("<i>box</i>\n")
        told(page, "Named object 3 <i>box</i>")
        press("m")
        page.get_by_role("dialog").get_by_role("button", name="Merge").click()
        told(page, "Merged object 3 into 1")

        click(page, 20, 60, button="right")
        told(page, "Go on clicking")
        press("Shift+Enter")
        told(page, "which changed frame 12")
        assert np.array_equal(labels(out)[12], FLAWED[12])
        click(page, 66, 36)
        told(page, "Object 2:")
        press("Delete")
        told(page, "Deleted object 2")
        press("z")
        told(page, "Undone: Deleted object 2")
        assert np.array_equal(labels(out) == 2, TRUTH == 2)

        press("e")
        page.get_by_role("dialog").get_by_label("overlay").check()
        page.get_by_role("dialog").get_by_role("button", name="Export").click()
        told(page, "The exports are in")
        assert (out / "overlays/clip.mp4").exists() and np.array_equal(exported(out), labels(out) > 0)
        press("PageDown")
        expect(page.locator("#position")).to_contain_text("of 2 ")
        expect(page.locator("#title")).to_contain_text(ODD)
        expect(page.locator("b, i, img[onerror]")).to_have_count(0)


def test_a_released_run_opens_in_a_browser(tmp_path):
    shutil.copytree(ROOT / "tests/released", tmp_path, dirs_exist_ok=True)
    with served(tmp_path / "scored") as page:
        expect(page.locator("#objects .name")).to_have_text("object 1")
        expect(page.locator("#picture")).to_have_attribute("data-frame", "1")


def test_only_the_page_is_answered(out):
    client = make_app(review_of(out), "token").test_client()

    def status(path="/token/videos", method="GET", host="127.0.0.1:8000", origin=None, **options):
        headers = {"Host": host} | ({"Origin": origin} if origin else {})
        return client.open(path, method=method, headers=headers, **options).status_code

    assert status() == status("/token/") == status("/token/page/main.js") == 200
    assert status(host="localhost:9999", origin="http://localhost:9999") == 200  # through a tunnel
    assert {status(path) for path in ("/", "/videos", "/wrong/videos", "/tokené/", "/page/main.js")} == {403}
    assert {status(host=host) for host in ("site.example", "localhost.site.example:8000", "")} == {403}
    deleting = {"path": "/token/fix?video=clip", "method": "POST", "json": {"object": 1, "delete": True}}
    assert {status(origin=origin, **deleting) for origin in (None, "null", "http://127.0.0.1:8001")} == {403}
    assert status("/token/page/../app.py") == status("/token/config.yaml") == 404
    assert status("/token/video?video=../records/clip") == status("/token/frame?video=clip&frame=40") == 400
    naming_a_file = deleting | {"json": {"frame": 1, "mask": str(out / "masks/clip/00001.png")}}
    assert status(origin="http://127.0.0.1:8000", **naming_a_file) == 400
    assert np.array_equal(labels(out), FLAWED)


def test_a_cancelled_fix_changes_nothing_and_one_runs_at_a_time(out, monkeypatch):
    client, step = make_app(review_of(out), "t").test_client(), ColourTrack.step
    go = threading.Event()
    monkeypatch.setattr(ColourTrack, "step", lambda track, frame: go.wait(60) and step(track, frame))

    def post(name, **body):
        return client.post(f"/t/{name}?video=clip", json=body, headers={"Origin": "http://localhost"})

    assert post("fix", frame=12, box=[12, 52, 28, 68]).status_code == 200
    assert "still being made" in post("undo").json["error"]
    post("cancel")
    go.set()
    wait_for(lambda: not client.get("/t/job").json["running"])
    assert client.get("/t/job").json["error"] == "Cancelled."
    assert np.array_equal(labels(out), FLAWED) and not record(out)["fixes"] and not list(out.glob(".*"))


def test_frames_come_in_any_order_and_playing_opens_one_decoder(tmp_path, monkeypatch):
    video = VideoFile(encode(tmp_path / "clip.mp4", numbered(200), options={"g": "30"}))
    seeks, forwards = [], video.forwards
    monkeypatch.setattr(video, "forwards", lambda first: seeks.append(first) or forwards(first))
    frames = Frames(video)
    assert [number_of(frames[index]) for index in range(0, 200, 2)] == list(range(0, 200, 2)) and seeks == [0]
    order = [*range(100, 60, -1), *np.random.default_rng(0).integers(200, size=60).tolist()]
    assert [number_of(frames[index]) for index in order] == order


def test_the_command_opens_a_video_with_no_run_and_ends_with_its_exports_up_to_date(cli, tmp_path):
    save_frames(tmp_path / "clip", FRAMES[:4])
    opened = tmp_path / "opened.txt"
    (tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" >"{opened}"\n')
    (tmp_path / "browser").chmod(0o755)
    words = [sys.executable, "-c", "from vos.cli import main; main()", "review", "input=clip", "run=out"]
    environment = os.environ | {"BROWSER": str(tmp_path / "browser"), "PYTHONPATH": str(ROOT)}
    process = subprocess.Popen([*words, "fixing.prompts.box_size=256"], env=environment, stdout=subprocess.PIPE)
    try:
        origin, path = re.search(r"(http://127\.0\.0\.1:\d+)(\S+)", process.stdout.readline().decode()).groups()
        wait_for(lambda: opened.exists() and opened.read_text() == f"{origin}{path}\n")
        assert cli("export", "run=out", "export=coco")[0] == 0
        with requests.Session() as session:
            session.trust_env = False
            fix = {"frame": 1, "box": [5, 4, 21, 20], "reach": 0}
            session.post(f"{origin}{path}fix", json=fix, headers={"Origin": origin}).raise_for_status()
            wait_for(lambda: not session.get(f"{origin}{path}job").json()["running"])
        assert "Cannot listen on port" in cli("review", "run=out", f"port={origin.rpartition(':')[2]}")[1]
    finally:
        process.terminate()
        assert process.wait(60) == 0
    masks = masks_in(Path("out/masks/clip"))
    assert iou(masks[1] == 1, TRUTH[1] == 1) > 0.8 and not masks[[0, 2, 3]].any()
    assert np.array_equal(exported(tmp_path / "out")[:4], masks > 0)


@pytest.mark.parametrize(
    ("cause", "words"),
    [("Say what to open", []), ("does not exist", ["input=nothing.mp4"]), ("not a run folder", ["run=nothing"])],
)
def test_bad_input_gets_one_line(cause, words, cli, tmp_path):
    code, text = cli("review", *words)
    assert code and cause in text and len(text.splitlines()) == 1 and not list(tmp_path.iterdir())
