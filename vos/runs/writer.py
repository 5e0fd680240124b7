"""Writing masks as they are made."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from vos.pixels.prediction import Prediction
from vos.video.base import Video
from vos.video.masks import write_mask, write_png

BACKLOG = 4


class MaskWriter:
    """Writes on a thread. The backlog is bounded, so a slow disk holds the tracker back instead of filling memory."""

    def __init__(self, output: Path, video: Video, mattes: bool) -> None:
        self.output, self.video, self.mattes = output, video, mattes
        self.found_object = False
        self._thread = ThreadPoolExecutor(1)
        self._pending: deque[Future[None]] = deque()

    def __enter__(self) -> "MaskWriter":
        return self

    def __exit__(self, *failure: object) -> None:
        self._thread.shutdown()
        if not any(failure):
            for job in self._pending:
                job.result()

    def add(self, prediction: Prediction) -> None:
        self._pending.append(self._thread.submit(self._write, prediction))
        if len(self._pending) > BACKLOG:
            self._pending.popleft().result()

    def _write(self, prediction: Prediction) -> None:
        file, size = Path(self.video.name, f"{self.video.stem(prediction.index)}.png"), self.video.full_size
        labels = prediction.labels(size)
        self.found_object = self.found_object or bool(labels.any())
        write_mask(self.output / "masks" / file, labels)
        if self.mattes:
            write_png(self.output / "mattes" / file, Image.fromarray(prediction.matte(size)))
