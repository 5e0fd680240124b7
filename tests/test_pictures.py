"""Frames are the pictures that a player or a viewer shows."""

import struct
import zlib
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.clips import as_frame, encode, joined, number_of, numbered, save_frames, texture
from vos.errors import VosError
from vos.video.base import Selection
from vos.video.file import VideoFile
from vos.video.folder import FrameFolder
from vos.video.images import read_image
from vos.video.inputs import find_videos
from vos.video.levels import Stretch

SCENE = texture((48, 64), grain=12)
GREY = np.linspace(0, 1, 48 * 64, dtype=np.float32).reshape(48, 64)
LOSSLESS = {"qp": "0"}


def difference(picture, expected):
    return np.abs(picture.astype(float) - expected).max()


def tagged(**tags):
    def prepare(stream):
        for key, value in tags.items():
            setattr(stream.codec_context, key, value)

    return prepare


def coded(signal, red, blue, bits=8):
    """RGB from 0 to 1 as a limited-range 4:4:4 frame, by the matrix with these weights of red and blue."""
    luma = signal @ [red, 1 - red - blue, blue]
    return planar(luma, (signal[..., 2] - luma) / (2 - 2 * blue), (signal[..., 0] - luma) / (2 - 2 * red), bits)


def planar(luma, first, second, bits=8):
    planes = (np.array([16 + 219 * luma, 128 + 224 * first, 128 + 224 * second]) * 2 ** (bits - 8)).round()
    frame = av.VideoFrame(*luma.shape[::-1], "yuv444p" if bits == 8 else "yuv444p10le")
    for plane, values in zip(frame.planes, planes.astype(np.uint8 if bits == 8 else np.uint16), strict=True):
        plane.update(np.pad(values, [(0, 0), (0, plane.line_size // values.itemsize - plane.width)]).tobytes())
    return frame


def through_h264(path, frame, **tags):
    for key, value in tags.items():
        setattr(frame, key, value)
    return VideoFile(encode(path, [frame], pixels=frame.format.name, options=LOSSLESS, prepare=tagged(**tags)))


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(("across", "down"), [(1, 1), (-1, 1), (1, -1), (-1, -1)])
def test_all_eight_display_matrices(transposed, across, down, tmp_path):
    a, b, c, d = (0, down, across, 0) if transposed else (across, 0, 0, down)
    matrix = [a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30]
    path = encode(tmp_path / "a.mov", [SCENE], "png", "rgb24", prepare=lambda s: s.set_display_matrix(matrix))
    assert np.array_equal(VideoFile(path).frame(0), (SCENE.swapaxes(0, 1) if transposed else SCENE)[::down, ::across])


BT601, BT709, BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)


@pytest.mark.parametrize(
    ("size", "weights", "tag"),
    [
        ((720, 1280), BT709, 2),
        ((1280, 720), BT709, 2),
        ((720, 1280), BT601, 6),
        ((576, 720), BT601, 2),
        ((854, 480), BT601, 2),
        ((48, 64), BT709, 1),
        ((48, 64), BT2020, 9),
        ((48, 64), BT2020, 10),
        ((48, 64), BT601, 12),
    ],
)
def test_colours_follow_the_tag_or_else_the_size(size, weights, tag, tmp_path):
    video = through_h264(tmp_path / "a.mp4", coded(np.full((*size, 3), (190, 20, 60)) / 255, *weights), colorspace=tag)
    assert difference(video.frame(0), (190, 20, 60)) <= 3
    assert difference(next(video.originals([0])), (190, 20, 60)) <= 1


def test_ycgco_is_decoded_and_ictcp_refused(tmp_path):
    red, green, blue = np.moveaxis(SCENE / 255, 2, 0)
    frame = planar(green / 2 + (red + blue) / 4, green / 2 - (red + blue) / 4, (red - blue) / 2)
    assert difference(through_h264(tmp_path / "a.mp4", frame, colorspace=8).frame(0), SCENE) <= 3
    with pytest.raises(VosError, match=r"ICtCp.*convert it"):
        len(through_h264(tmp_path / "b.mp4", frame, colorspace=14))


def pq(nits):
    power = (nits / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg(nits):
    scene = (nits / 1000) ** (1 / 1.2)
    return np.where(
        scene < 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
    )


@pytest.mark.parametrize(("curve", "tag"), [(pq, 16), (hlg, 18)])
def test_hdr_looks_like_its_sdr_source_and_keeps_its_highlights(curve, tag, tmp_path):
    source = 40 + SCENE * 0.7
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    nits = 203 * (source / 255) ** 2.4 @ to_bt2020.T
    nits[:3] = np.array([203, 300, 900])[:, None, None]
    frame = coded(curve(nits), *BT2020, bits=10)
    shown = through_h264(tmp_path / "a.mp4", frame, colorspace=9, color_primaries=9, color_trc=tag).frame(0)
    assert np.abs(shown[3:] - source[3:]).mean() < 1.5
    assert 240 < shown[0, 0, 0] < shown[1, 0, 0] < shown[2, 0, 0]


@pytest.mark.parametrize("first_field", [0, 1])
def test_interlaced_frames_show_their_first_field_wherever_reading_starts(first_field, tmp_path):
    moments = np.zeros((60, 64, 320, 3), np.uint8)
    for step, moment in enumerate(moments):
        moment[8:40, 4 * step : 4 * step + 40] = 255
    woven = moments[::2].copy()
    woven[:, 1 - first_field :: 2] = moments[1::2, 1 - first_field :: 2]
    graph = av.filter.Graph()
    source = graph.add_buffer(width=320, height=64, format="rgb24", time_base=Fraction(1, 25))
    graph.link_nodes(source, graph.add("setfield", ["tff", "bff"][first_field]), graph.add("buffersink"))
    frames = [graph.vpush(as_frame(picture)) or graph.vpull() for picture in woven]
    options = {"flags": "+ilme+ildct", "g": "10", "crf": "5"}
    video = VideoFile(encode(tmp_path / "a.mp4", frames, options=options))
    shown = np.array(list(video.forwards()))
    assert np.array_equal(shown[:, 10:38] > 127, moments[::2, 10:38] > 127)
    assert all(np.array_equal(video.frame(index), shown[index]) for index in (9, 10, 20, 29))


@pytest.mark.parametrize(("size", "aspect", "bars"), [((48, 48), 1, 24), ((48, 96), 0.5, 24), ((32, 32), 2, 0)])
def test_a_change_of_shape_in_mid_stream_gets_bars(size, aspect, bars, tmp_path):
    square, shape = (tagged(sample_aspect_ratio=Fraction(one)) for one in (1, aspect))
    wide = encode(tmp_path / "a.ts", [np.full((48, 96, 3), 200, np.uint8)] * 5, prepare=square)
    other = encode(tmp_path / "b.ts", [np.full((*size, 3), 200, np.uint8)] * 5, prepare=shape)
    lit = np.array(list(VideoFile(joined(tmp_path / "c.ts", wide, other)).forwards())) > 100
    assert lit.shape == (10, 48, 96, 3) and lit[:5].all()
    assert lit[5:, :, bars : 96 - bars].all() and lit[5:].mean() == (96 - 2 * bars) / 96


DEEP = {
    "12-bit.tif": lambda grey: (4095 * grey).astype(np.uint16),
    "12-bit.png": lambda grey: (4095 * grey).astype(np.uint16),
    "12-bit-colour.png": lambda grey: np.dstack([4095 * grey] * 3).astype(np.uint16),
    "thermal.tif": lambda grey: (7700 + 200 * grey).astype(np.uint16),
    "signed.tif": lambda grey: (2000 * grey - 1000).astype(np.int16),
    "float.tif": lambda grey: grey,
    "kelvin.tif": lambda grey: 290 + 20 * grey,
    "double.tif": lambda grey: (20 * grey).astype(np.float64),
    "float-colour.tif": lambda grey: np.dstack([grey] * 3),
}


@pytest.mark.parametrize("name", DEEP)
def test_deep_frames_share_one_stretch_whichever_are_picked(name, tmp_path):
    for number, gain in enumerate([1, 0.5]):
        cv2.imwrite(str(tmp_path / f"{number}-{name}"), DEEP[name](gain * GREY))
    (video,) = find_videos(tmp_path)
    assert difference(video.frame(0), 255 * GREY[..., None]) <= 3
    (video,) = find_videos(tmp_path)
    video.selection = Selection(start=1)
    assert difference(video.frame(0), 127.5 * GREY[..., None]) <= 3


def test_a_thermal_video_is_stretched(tmp_path):
    frames = [as_frame(DEEP["thermal.tif"](gain * GREY), "gray16le") for gain in (1, 0.5)]
    video = VideoFile(encode(tmp_path / "a.mkv", frames, "ffv1", "gray16le"))
    assert difference(np.array(list(video.forwards()))[..., 0], [255 * GREY, 127.5 * GREY]) <= 3


@given(st.floats(-1e4, 1e4), st.floats(10, 1e4), st.sampled_from([np.nan, np.inf, -np.inf, 1e9]))
def test_a_broken_pixel_does_not_set_the_stretch(offset, span, broken):
    picture = (offset + span * GREY).astype(np.float32)
    picture[20, 20] = broken
    assert np.median(np.abs(Stretch.of([picture])(picture) - 255 * GREY)) < 1


def test_a_finished_sixteen_bit_picture_keeps_its_colours(tmp_path):
    muted = 60 + SCENE // 2
    cv2.imwrite(str(tmp_path / "a.png"), muted[..., ::-1].astype(np.uint16) * 257)
    assert np.array_equal(read_image(tmp_path / "a.png"), muted)


def test_exr_frames_are_linear_light(tmp_path):
    shown = 30 + SCENE * 0.7
    light = (((shown / 255 + 0.055) / 1.055) ** 2.4).astype(np.float32)
    for number, storage in enumerate(["half", "float"]):
        encoder = av.CodecContext.create("exr", "w")
        encoder.height, encoder.width, encoder.pix_fmt, encoder.options = 48, 64, "gbrpf32le", {"format": storage}
        (tmp_path / f"{number}.exr").write_bytes(bytes(encoder.encode(as_frame(light, "gbrpf32le"))[0]))
    (video,) = find_videos(tmp_path)
    assert difference(np.array(list(video.forwards())), [shown, shown]) <= 1


def save_stack(path, count=8, **options):
    first, *others = map(Image.fromarray, numbered(count))
    first.save(path, save_all=True, append_images=others, **options)
    return path


@pytest.mark.parametrize("suffix", ["tif", "webp", "png", "avif"])
def test_an_image_of_several_pages_is_a_video(suffix, tmp_path):
    (video,) = find_videos(save_stack(tmp_path / f"a.{suffix}", duration=[50, 100] * 4))
    assert (len(video), video.damage) == (8, None)
    assert list(map(number_of, video.backwards(7))) == list(range(7, -1, -1))
    assert list(map(number_of, video.read([2, 5]))) == [2, 5]
    assert video.time(3) == (Fraction(3, 24) if suffix == "tif" else Fraction(1, 5))
    save_stack(tmp_path / f"b.{suffix}", 3)
    assert [(video.name, len(video)) for video in find_videos(tmp_path)] == [("a", 8), ("b", 3)]
    with pytest.raises(VosError, match="holds 8 frames"):
        FrameFolder(tmp_path).frame(0)


def test_a_photo_with_extra_pictures_is_one_frame(tmp_path):
    save_stack(tmp_path / "0.jpg", 2, format="MPO")
    thumbnail = Image.fromarray(SCENE[:8, :8])
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    Image.fromarray(numbered(2)[1]).save(tmp_path / "1.tif", save_all=True, append_images=[thumbnail])
    (video,) = find_videos(tmp_path)
    assert list(map(number_of, video.forwards())) == [0, 1]


def test_a_huge_picture_is_refused_by_our_limit(tmp_path):
    data = bytearray((save_frames(tmp_path, [SCENE]) / "00000.png").read_bytes())
    data[16:24] = struct.pack(">II", 20_000, 20_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "00000.png").write_bytes(data)
    for path in (tmp_path, tmp_path / "00000.png"):
        with pytest.raises(VosError, match="past the limit of 8192x8192: scale it down"):
            find_videos(path)[0].frame(0)


@pytest.mark.parametrize("suffix", ["png", "tif", "exr"])
def test_an_unreadable_frame_is_named(suffix, tmp_path):
    broken = save_frames(tmp_path, numbered(2)) / f"00002.{suffix}"
    broken.write_text("not a picture")
    with pytest.raises(VosError, match=broken.name):
        list(find_videos(tmp_path)[0].forwards())
    broken.unlink()
    broken.symlink_to("nowhere")
    for action in (lambda video: video.content, lambda video: video.frame(2)):
        with pytest.raises(VosError, match=broken.name):
            action(find_videos(tmp_path)[0])
