"""Small videos, masks and stand-ins for tests."""

import os
import time
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import torch
from hydra.utils import instantiate
from omegaconf import OmegaConf
from PIL import Image

from vos.files import write_json
from vos.seeding.base import Seed, Seeder
from vos.tracking.base import Estimate, Track, Tracker
from vos.video.masks import write_mask

ROOT = Path(__file__).parent.parent


def encode(path, frames, codec="libx264", pixels="yuv420p", times=None, options=None, sound=False, prepare=None):
    """`frames` are RGB arrays or PyAV's frames. `sound` is true or a (codec, rate, layout), for a steady tone."""
    sound_codec, rate, layout = sound if isinstance(sound, tuple) else ("aac", 44100, "mono")
    with av.open(f"file:{path}", "w") as container:
        audio = container.add_stream(sound_codec, rate=rate, layout=layout) if sound else None
        frames = [as_frame(frame) if isinstance(frame, np.ndarray) else frame for frame in frames]
        stream = container.add_stream(codec, rate=25, options=options or {})
        stream.height, stream.width = frames[0].height, frames[0].width
        stream.pix_fmt = pixels
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for number, frame in enumerate(frames):
            frame.pts, frame.time_base = (times[number], Fraction(1, 1000)) if times else (number, Fraction(1, 25))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            tone = np.sin(np.arange(rate * len(frames) // 25) * 0.06, dtype=np.float32)[None] / 2
            samples = av.AudioFrame.from_ndarray(tone.repeat(audio.layout.nb_channels, axis=0), "fltp", layout)
            samples.sample_rate, samples.pts = rate, 0
            container.mux(audio.encode(samples))
            container.mux(audio.encode())
    return path


def as_frame(pixels, layout="rgb24"):
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), layout)


def joined(path, *parts):
    """Streams joined byte for byte, as `cat` does."""
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def numbered(count, size=(48, 64)):
    """Frames that show their own number, in eight black or white bars."""
    bars = (np.arange(count)[:, None] >> (np.arange(size[1]) * 8 // size[1])) & 1
    return [np.broadcast_to(row[None, :, None] * 255, (*size, 3)).astype(np.uint8) for row in bars]


def number_of(frame):
    bars = frame[len(frame) // 2, ((np.arange(8) + 0.5) * frame.shape[1] / 8).astype(int), 1]
    return int((bars > 127) @ (1 << np.arange(8)))


def texture(size, seed=0, grain=6):
    noise = np.random.default_rng(seed).integers(
        0, 256, (size[0] // grain + 1, size[1] // grain + 1, 3), dtype=np.uint8
    )
    return cv2.resize(noise, size[::-1], interpolation=cv2.INTER_CUBIC)


def red_square(count, size=(48, 64)):
    """A red square that drifts right over grey-green noise, and its masks."""
    masks = np.zeros((count, *size), bool)
    for number, mask in enumerate(masks):
        mask[16:32, 4 + number % 40 : 20 + number % 40] = True
    scenery = texture(size) // (8, 2, 2)
    return list(np.where(masks[..., None], (255, 0, 0), scenery).astype(np.uint8)), masks


def save_frames(folder, frames, name="{:05d}.png"):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(folder / name.format(number))
    return folder


def masks_in(folder):
    return np.array([Image.open(path) for path in sorted(Path(folder).glob("*.png"))])


def finished_run(output, video, labels, objects=None):
    """What exports read of a run: its masks and its record."""
    for index, ids in enumerate(labels):
        write_mask(output / "masks" / video.name / f"{video.stem(index)}.png", ids.astype(np.uint8))
    record = {"confidences": [1.0] * len(video)} | ({"objects": objects} if objects else {})
    write_json(output / "records" / f"{video.name}.json", record)


def export(name, output, video, **settings):
    """Write one export, with its shipped settings and these, and check that it makes the paths that it names."""
    made = instantiate(OmegaConf.load(ROOT / f"conf/export/{name}.yaml")[name], **settings, _convert_="all")
    made.write(output, video)
    assert all(path.exists() for path in made.paths(output, video.name))


def is_red(frame):
    return (frame[..., 0] > 150) & (frame[..., 1] < 100)


class RedSeeder(Seeder):
    """With `RedTracker`, lets the commands be tested without networks."""

    calls = 0

    def __init__(self, frame=0):
        self.frame = frame

    def seeds(self, video):
        RedSeeder.calls += 1
        yield Seed(self.frame, is_red(video.frame(self.frame)).astype(np.uint8), reason="it is <b>red</b>")


class RedTracker(Tracker, Track):
    def __init__(self, confidence=1.0):
        self.confidence = confidence

    def start(self, frame, mask, random):
        return self

    def step(self, frame):
        return Estimate(is_red(frame).astype(np.float32), self.confidence)

    def lose(self):
        pass


RED = ["--config-dir", str(ROOT / "tests" / "conf"), "seeder=red", "tracker=red"]


class FailingTracker(RedTracker):
    def step(self, frame):
        raise RuntimeError("out of ideas")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class DyingTracker(RedTracker):
    """The second rank dies, while the first keeps busy with one video."""

    def step(self, frame):
        wait_for(lambda: os.environ["LOCAL_RANK"] == "1")
        os._exit(9)


class LaggingTracker(RedTracker):
    """For four videos. The second rank takes one, and is still on it well after the first has begun its last."""

    def start(self, frame, mask, random):
        rank, begun = str(torch.distributed.get_rank()), Path("begun")
        begun.mkdir(exist_ok=True)
        (begun / f"{rank}-{time.time_ns()}").touch()
        wait_for(lambda: len(list(begun.iterdir())) >= (4 if rank == "1" else 2))
        time.sleep(2 * int(rank))
        return self
