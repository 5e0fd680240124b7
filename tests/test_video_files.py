import tracemalloc
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.clips import encode, number_of, numbered, save_frames, texture
from vos.errors import VosError
from vos.exports.encoding import write_video
from vos.video import base
from vos.video.arrays import ArrayVideo
from vos.video.base import Selection
from vos.video.file import VideoFile
from vos.video.folder import FrameFolder
from vos.video.images import read_image
from vos.video.inputs import find_videos
from vos.video.stream import Stream

FORMATS = {
    "b-frames.mp4": {"options": {"g": "12", "bf": "3"}},
    "open-gop.mp4": {"options": {"x264-params": "open-gop=1:keyint=12:min-keyint=12:scenecut=0:b-adapt=0"}},
    "clip.MOV": {"options": {"g": "12"}},
    "clip.mkv": {"options": {"g": "12"}},
    "clip.ts": {"options": {"g": "12"}},
    "raw.h264": {"options": {"g": "12"}},
    "clip.webm": {"codec": "libvpx-vp9", "options": {"g": "12"}},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"g": "12", "bf": "2"}},
    "h264.avi": {"options": {"g": "12"}},
    "clip.gif": {"codec": "gif", "pixels": "rgb8"},
    "ten-bit.mkv": {"codec": "ffv1", "pixels": "yuv420p10le"},
    "grey.mkv": {"codec": "ffv1", "pixels": "gray"},
    "variable-rate.mp4": {"times": [40 * n + 300 * (n // 7) for n in range(70)], "options": {"g": "12"}},
    "sound-first.mp4": {"sound": True},
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_frame_comes_in_either_direction(name, tmp_path, monkeypatch):
    monkeypatch.setattr(base, "CHUNK_BYTES", 9 * 48 * 64 * 3)
    video = VideoFile(encode(tmp_path / name, numbered(70), **FORMATS[name]))
    assert (len(video), video.full_size, video.damage) == (70, (48, 64), None)
    assert list(map(number_of, video.forwards(31))) == list(range(31, 70))
    assert list(map(number_of, video.backwards(65))) == list(range(65, -1, -1))
    assert list(map(number_of, video.read([0, 13, 50, 69]))) == [0, 13, 50, 69]


@given(st.integers(1, 30), st.integers(0, 29), st.integers(1, 40), st.integers(1, 5), st.integers(1, 4))
def test_selection_is_a_slice_and_flow_pairs_stay_inside_it(count, start, length, stride, gap):
    video = ArrayVideo(numbered(count))
    start %= count
    video.selection = Selection(start, start + length, stride)
    expected = list(range(count))[start : start + length : stride]
    assert list(map(number_of, video.forwards())) == expected
    assert list(map(number_of, video.backwards(len(video) - 1))) == expected[::-1]
    for number, pair in zip(expected, video.pairs(range(len(video)), gap), strict=True):
        later = number + gap < min(count, start + length)
        assert list(map(number_of, pair)) == [number, number + gap if later else max(number - gap, start)]


def test_going_backwards_holds_one_chunk(tmp_path, monkeypatch):
    monkeypatch.setattr(base, "CHUNK_BYTES", 1 << 20)
    video = FrameFolder(save_frames(tmp_path, numbered(200, (120, 160)), "{}.bmp"))
    tracemalloc.start()
    assert sum(1 for _ in video.backwards(199)) == 200
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 << 20


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_rotation_tags_are_applied(degrees, tmp_path):
    frame = np.zeros((48, 64, 3), np.uint8)
    frame[:16, :16] = 255
    video = VideoFile(encode(tmp_path / "a.mp4", [frame] * 2, prepare=lambda s: s.set_display_rotation(degrees)))
    assert np.array_equal(video.frame(1) > 127, np.rot90(frame, degrees // 90) > 127)


def test_non_square_pixels_are_shown_as_a_player_would(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    assert VideoFile(encode(tmp_path / "a.mp4", numbered(2), prepare=widen)).frame(0).shape == (48, 96, 3)


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "libx264"), ("a.avi", "mpeg4"), ("a.webm", "libvpx-vp9")])
def test_a_truncated_file_gives_its_first_frames_and_says_so(name, codec, tmp_path):
    path = encode(tmp_path / name, [texture((96, 128), seed) for seed in range(60)], codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video = VideoFile(path)
    assert 10 < len(video) < 45
    assert video.damage
    assert len(list(video.backwards(len(video) - 1))) == len(video)


def test_written_videos_keep_timestamps_and_sound_at_odd_sizes(tmp_path):
    times = [0, 40, 80, 400, 440, 480, 900, 940]
    source = VideoFile(encode(tmp_path / "in.mkv", numbered(8, (47, 63)), "ffv1", "yuv444p", times, sound=True))
    write_video(tmp_path / "out.mp4", source, source.forwards())
    written = VideoFile(tmp_path / "out.mp4")
    assert [round(1000 * (written.time(index) - written.time(0))) for index in range(8)] == times
    assert list(map(number_of, written.forwards())) == list(range(8))
    with av.open(tmp_path / "out.mp4") as container:
        sound = np.hstack([frame.to_ndarray() for frame in container.decode(audio=0)])
    assert sound.shape[1] / 48000 == pytest.approx(8 / 25, abs=0.08)
    assert sound.std() == pytest.approx(0.5 / np.sqrt(2), rel=0.1)


def test_frames_sort_naturally_among_stray_files(tmp_path):
    for number, frame in enumerate(numbered(12)):
        Image.fromarray(frame).save(tmp_path / f"Shot {number}{['.PNG', '.jpg', '.bmp', '.tiff'][number % 4]}")
    for stray in ("._Shot 1.jpg", ".DS_Store", "Thumbs.db", "notes.txt", "source.mp4"):
        (tmp_path / stray).write_text("not a frame")
    (video,) = find_videos(tmp_path)
    assert list(map(number_of, video.forwards())) == list(range(12))
    assert video.stem(10) == "Shot 10"


def test_images_of_any_mode_become_upright_rgb(tmp_path):
    grey = texture((24, 32))[..., 0]
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(grey).convert("RGBA").save(tmp_path / "alpha.png")
    Image.fromarray(grey).convert("CMYK").save(tmp_path / "print.tif")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(grey)).save(tmp_path / "turned.png", exif=exif)
    for path in tmp_path.iterdir():
        assert np.array_equal(read_image(path), np.dstack([grey] * 3)), path.name


def test_videos_with_one_stem_get_different_names(tmp_path):
    for name in ("a.mp4", "a.mov", "b.mp4"):
        encode(tmp_path / name, numbered(2))
    save_frames(tmp_path / "A", numbered(2))
    Image.fromarray(numbered(1)[0]).save(tmp_path / "b.jpg")
    assert sorted(video.name for video in find_videos(tmp_path)) == ["A", "a.mov", "a.mp4", "b"]


def test_a_frame_of_another_size_is_named(tmp_path):
    video = FrameFolder(save_frames(tmp_path, [*numbered(2), *numbered(1, (20, 30))]))
    with pytest.raises(VosError, match=r"00002.png is 30x20 but the first frame is 64x48"):
        list(video.forwards())


def test_large_frames_are_worked_on_smaller_and_huge_ones_refused():
    video = ArrayVideo([np.zeros((2160, 3840, 3), np.uint8)])
    assert (video.frame(0).shape, video.full_size) == ((720, 1280, 3), (2160, 3840))
    with pytest.raises(VosError, match="past the limit"):
        ArrayVideo([np.broadcast_to(np.uint8(0), (9000, 9000, 3))]).frame(0)


@pytest.mark.parametrize(("codec", "options"), [("libx264", {"sc_threshold": "0"}), ("mpeg2video", {"bf": "2"})])
def test_a_transport_stream_may_start_between_keyframes(codec, options, tmp_path):
    path = encode(tmp_path / "a.ts", numbered(75), codec, options={"g": "25", **options})
    with av.open(path) as container:
        cut = [packet.pos for packet in container.demux(video=0)][5]
    path.write_bytes(path.read_bytes()[cut - 100 :])
    video = VideoFile(path)
    numbers = list(map(number_of, video.forwards()))
    assert video.damage is None
    assert 5 < numbers[0] <= 27 and numbers == list(range(numbers[0], 75))
    assert list(map(number_of, video.backwards(len(video) - 1))) == numbers[::-1]


@pytest.mark.parametrize("name", ["b-frames.mp4", "open-gop.mp4", "clip.mkv", "clip.webm", "variable-rate.mp4"])
def test_frames_are_counted_without_decoding_them(name, tmp_path, monkeypatch):
    video, decode, decoded = VideoFile(encode(tmp_path / name, numbered(70), **FORMATS[name])), Stream.frames, []
    monkeypatch.setattr(Stream, "frames", lambda stream: (decoded.append(one) or one for one in decode(stream)))
    assert (len(video), len(decoded)) == (70, 1)


@pytest.mark.parametrize("lost", [0, 20, 39])
def test_a_frame_that_does_not_decode_is_damage(lost, tmp_path):
    path = encode(tmp_path / "a.mp4", numbered(40), options={"g": "1"})
    with av.open(path) as container:
        place = [packet.pos for packet in container.demux(video=0)][lost]
    data = path.read_bytes()
    path.write_bytes(data[:place] + b"\x7f" * 4 + data[place + 4 :])
    video = VideoFile(path)
    numbers = list(map(number_of, video.forwards()))
    assert "not decode" in video.damage
    assert len(numbers) == len(video) and sorted(set(numbers)) == [n for n in range(40) if n != lost]
    assert len(list(video.backwards(len(video) - 1))) == len(video)
    assert abs(number_of(video.frame(len(video) - 1)) - 39) <= 1


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path):
    times = [40 * (number - 5) for number in range(30)]
    video = VideoFile(encode(tmp_path / "a.mp4", numbered(30), times=times, options={"g": "12"}))
    assert list(map(number_of, video.forwards())) == list(range(5, 30))
    assert video.damage is None
