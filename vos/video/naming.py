"""Which frame a mask file is for."""

import re
from collections import Counter
from pathlib import Path

from vos.errors import VosError, require
from vos.video.base import Video


def _last_number(name: str) -> int | None:
    numbers = re.findall(r"\d+", name)
    return int(numbers[-1]) if numbers else None


def match_frames(paths: list[Path], video: Video) -> dict[int, Path]:
    """The files by frame number. A file has its frame's name, or ends in the same number: `7.png` is for `img_007`."""
    names = [video.name_of(number) for number in range(video.count())]
    by_name = {name.casefold(): number for number, name in enumerate(names)}
    uses = Counter(map(_last_number, names))
    by_ending = {
        ending: n for n, ending in enumerate(map(_last_number, names)) if ending is not None and uses[ending] == 1
    }
    matched: dict[int, Path] = {}
    for path in paths:
        stem, ending = path.stem.casefold(), _last_number(path.stem)
        number = by_name.get(
            stem, by_name.get(stem.removesuffix("_mask"), by_ending.get(-1 if ending is None else ending))
        )
        if number is None:
            raise VosError(
                f"The mask {path} matches no frame of {video.name}: name it like {names[0]}.png, or move it."
            )
        require(number not in matched, f"{path} and {matched.get(number)} are both for {names[number]}: keep one.")
        matched[number] = path
    return matched
