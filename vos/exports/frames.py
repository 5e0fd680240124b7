"""The pictures that go with a dataset."""

import shutil
from pathlib import Path

from PIL import Image

from vos.files import atomic
from vos.video.base import Video
from vos.video.folder import FrameFolder
from vos.video.images import is_plain

JPEG_QUALITY = 95


def _original(video: Video, index: int) -> Path | None:
    """The frame's own file, if it can be handed on as it is."""
    if isinstance(video, FrameFolder) and is_plain(file := video.files[video.number(index)]):
        return file
    return None


def write_frames(video: Video, paths: list[Path]) -> None:
    """Put each frame at its path, unless it is there: a copy of its own file if that has the suffix, or a JPEG."""
    to_encode = []
    for index, path in enumerate(paths):
        if path.exists():
            continue
        original = _original(video, index)
        if original and original.suffix.lower() == path.suffix.lower():
            with atomic(path) as partial:
                shutil.copyfile(original, partial)
        else:
            to_encode.append(index)
    for index, frame in zip(to_encode, video.originals(to_encode), strict=True):
        with atomic(paths[index]) as partial:
            Image.fromarray(frame).save(partial, "JPEG", quality=JPEG_QUALITY, subsampling="4:4:4")


def shared_frames(output: Path, video: Video) -> list[str]:
    """Write the video's frames under `frames/`, and return their names relative to it."""
    originals = (_original(video, index) for index in range(len(video)))
    files = [file.name if file else f"{video.stem(index)}.jpg" for index, file in enumerate(originals)]
    write_frames(video, [output / "frames" / video.name / file for file in files])
    return [f"{video.name}/{file}" for file in files]
