"""Written videos keep their source's sound, in step, and its colours."""

import av
import numpy as np
import pytest

from tests.clips import encode, joined, number_of, numbered
from vos.exports import encoding
from vos.exports.encoding import write_video
from vos.video.base import Selection
from vos.video.file import VideoFile


def loud_frames(path, source, codec=encoding.H264):
    """Copy `source`, and say for each 25th of a second of the copy whether the tone is heard."""
    write_video(path, source, source.forwards(), codec)
    assert list(map(number_of, VideoFile(path).forwards())) == list(map(number_of, source.forwards()))
    with av.open(path) as container:
        sound = np.hstack([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    return sound[: len(sound) // 1920 * 1920].reshape(-1, 1920).std(axis=1) > 0.1


def remuxed(path, source, change):
    with av.open(source) as original, av.open(path, "w") as copy:
        streams = [copy.add_stream_from_template(stream) for stream in original.streams]
        for packet in original.demux():
            if packet.size and (packet := change(packet, packet.stream.type, packet.pts * packet.time_base)):
                packet.stream = streams[packet.stream.index]
                copy.mux(packet)
    return VideoFile(path)


@pytest.mark.parametrize("codec", ["libmp3lame", "ac3", "pcm_s16le"])
@pytest.mark.parametrize(("rate", "layout"), [(48000, "stereo"), (32000, "mono")])
def test_any_sound_of_an_avi_is_kept(codec, rate, layout, tmp_path):
    source = VideoFile(encode(tmp_path / "a.avi", numbered(25), "mpeg4", sound=(codec, rate, layout)))
    loud = loud_frames(tmp_path / "out.mp4", source)
    assert len(loud) in {24, 25, 26} and loud[1:-1].all()


@pytest.mark.parametrize("layouts", [("stereo", "stereo"), ("stereo", "5.1(side)"), ("mono", "stereo")])
def test_joined_streams_keep_their_sound_through_a_change_of_channels(layouts, tmp_path):
    parts = [encode(tmp_path / f"{one}.ts", numbered(25), sound=("ac3", 48000, one)) for one in layouts]
    source = VideoFile(joined(tmp_path / "all.ts", *parts, parts[0]))
    assert (len(source), source.damage, source.time(74) - source.time(0)) == (75, None, pytest.approx(74 / 25))
    loud = loud_frames(tmp_path / "out.mp4", source)
    assert len(loud) in {74, 75, 76} and loud.mean() > 0.95


def test_a_repeated_timestamp_moves_neither_pictures_nor_sound(tmp_path):
    def change(packet, kind, time):
        shift = 5000 - 40 * (kind == "video" and round(25 * time) == 10)
        packet.pts = packet.dts = packet.pts + shift
        return packet

    plain = encode(tmp_path / "a.mkv", numbered(25), "ffv1", sound=("pcm_s16le", 48000, "mono"))
    source = remuxed(tmp_path / "b.mkv", plain, change)
    assert [float(source.time(index)) for index in range(25)] == pytest.approx(5 + np.arange(25) / 25)
    assert loud_frames(tmp_path / "out.mp4", source)[:25].all()


@pytest.mark.parametrize("codec", [encoding.H264, encoding.VP9_WITH_ALPHA], ids=["mp4", "webm"])
def test_sound_stays_in_step_past_bad_and_missing_packets(codec, tmp_path):
    def change(packet, kind, time):
        if kind == "audio" and time < 0.1:
            packet.update(bytes(packet.size))
        return None if kind == "audio" and 1 <= time < 1.4 else packet

    plain = encode(tmp_path / "a.mkv", numbered(50), "ffv1", sound=("ac3", 48000, "stereo"))
    source = remuxed(tmp_path / "b.mkv", plain, change)
    source.selection = Selection(start=10, end=45)
    loud = loud_frames(tmp_path / f"out.{codec.container}", source, codec)
    assert len(loud) in {34, 35, 36} and loud[:15].all() and not loud[16:24].any() and loud[26:34].all()


@pytest.mark.parametrize("name", ["H264", "FINE_H264", "PRORES_4444", "VP9_WITH_ALPHA"])
def test_written_colours_are_tagged_and_true(name, tmp_path):
    codec, red = getattr(encoding, name), np.full((720, 1280, 3), (190, 0, 0), np.uint8)
    path = tmp_path / f"out.{codec.container}"
    write_video(path, VideoFile(encode(tmp_path / "a.mp4", numbered(1))), [red], codec)
    with av.open(path) as container:
        frame = next(container.decode(video=0))
    assert (frame.colorspace, frame.color_primaries, frame.color_trc) == (codec.matrix, 1, 1)
    assert np.abs(next(VideoFile(path).originals([0])).astype(int) - red).max() <= 2
