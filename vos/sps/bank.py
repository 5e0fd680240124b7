"""An exemplar bank, and its file: a NumPy archive without pickles."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vos.errors import VosError, require
from vos.files import atomic
from vos.sps.codes import Coder
from vos.sps.matching import Coded, References

FORMAT = 1


@dataclass(frozen=True)
class Bank:
    category: str
    model: str
    features: str
    """`Features.identity`. Codes from other features would be noise."""
    coder: Coder
    exemplars: References
    """Best first."""
    photos: list[str]
    """The file name of each of the exemplars' images."""
    prototype: np.ndarray
    """float32 [C]: the exemplars' mean feature, as a unit vector."""

    def save(self, path: Path) -> None:
        header = {"format": FORMAT} | {key: getattr(self, key) for key in ("category", "model", "features", "photos")}
        images = self.exemplars.images
        with atomic(path) as partial, partial.open("wb") as file:
            np.savez(
                file,
                header=json.dumps(header),
                mean=self.coder.mean,
                projection=self.coder.projection,
                counts=[len(image.boxes) for image in images],
                boxes=np.vstack([image.boxes for image in images]),
                codes=np.vstack([image.codes for image in images]),
                exemplars=self.exemplars.chosen,
                prototype=self.prototype,
            )

    @classmethod
    def open(cls, path: Path) -> "Bank":
        try:
            with np.load(path, allow_pickle=False) as stored:
                header = json.loads(str(stored["header"]))
                require(header.pop("format") <= FORMAT, f"The bank {path} is from a newer release: upgrade to open it.")
                boxes, codes = (np.split(stored[key], np.cumsum(stored["counts"])[:-1]) for key in ("boxes", "codes"))
                exemplars = References(list(map(Coded, boxes, codes)), stored["exemplars"])
                coder = Coder(stored["mean"], stored["projection"])
                return cls(coder=coder, exemplars=exemplars, prototype=stored["prototype"], **header)
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise VosError(
                f"{path} is not an exemplar bank: give a folder of photos, or run `vos exemplars`."
            ) from error
