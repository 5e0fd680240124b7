"""What `input=` names: a video, a folder of frames, or a folder of either."""

import logging
from collections import Counter
from pathlib import Path

from vos.errors import require
from vos.files import listing
from vos.video.base import Video
from vos.video.file import VideoFile
from vos.video.folder import FrameFolder
from vos.video.images import IMAGE_SUFFIXES, images_in
from vos.video.stack import ImageStack, is_stack

log = logging.getLogger(__name__)

VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".gif", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"),
    *(".wmv", ".flv", ".ogv", ".3gp", ".mxf", ".y4m", ".h264", ".hevc", ".apng"),
}


def find_videos(path: Path) -> list[Video]:
    require(path.exists(), f"The input {path} does not exist: give a video, a folder of frames or a folder of either.")
    if not path.is_dir():
        return [_video(path)]
    images = images_in(path)
    stacks = set(filter(is_stack, images))
    frames = [image for image in images if image not in stacks]
    clips = [
        entry
        for entry in listing(path)
        if (images_in(entry) if entry.is_dir() else entry in stacks or entry.suffix.lower() in VIDEO_SUFFIXES)
    ]
    require(frames or clips, f"{path} holds no frames and no videos: put some in it, or name the folder that does.")
    # Frames often lie beside the video that they came from, and videos beside their thumbnails.
    stems = {clip.stem for clip in clips}
    if sum(frame.stem not in stems for frame in frames) > len(clips):
        if clips:
            log.warning(f"{path} is read as one video of {len(frames)} frames; {clips[0].name} in it is left out.")
        return [FrameFolder(path, files=frames)]
    return list(map(_video, clips, _distinct_names(clips)))


def _video(path: Path, name: str | None = None) -> Video:
    if path.is_dir():
        return FrameFolder(path, name)
    return ImageStack(path, name) if path.suffix.lower() in IMAGE_SUFFIXES else VideoFile(path, name)


def _distinct_names(clips: list[Path]) -> list[str]:
    """Stems; whole file names where stems collide; numbered where those differ only in letter case."""
    stems = [clip.name if clip.is_dir() else clip.stem for clip in clips]
    uses = Counter(stem.casefold() for stem in stems)
    names, taken = [], set()
    for clip, stem in zip(clips, stems, strict=True):
        name = stem if uses[stem.casefold()] == 1 else clip.name
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        names.append(name)
    return names
