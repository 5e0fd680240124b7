"""A part of the frame round the object. Looking only there buys resolution and speed together."""

from dataclasses import dataclass

import cv2
import numpy as np

from vos.pixels.geometry import Box, Size, resize

MOST_STRETCH = 1.8  # a whole 16:9 frame is stretched about as much
SMALLEST = 0.15  # of the frame's longer side; a closer look shows only blur


@dataclass(frozen=True)
class Window:
    frame: Size
    box: Box

    @classmethod
    def whole(cls, frame: Size) -> "Window":
        return cls(frame, (0, 0, frame[1], frame[0]))

    @classmethod
    def around(cls, frame: Size, box: Box | np.ndarray | None, margin: float) -> "Window":
        """`box` with `margin` times its mean side added all round, moved to lie inside the frame."""
        if box is None:
            return cls.whole(frame)
        corners, limits = np.reshape(box, (2, 2)).astype(float), np.array(frame[::-1])
        sides = corners[1] - corners[0]
        sides = sides + 2 * margin * np.sqrt(sides.prod())
        sides = np.minimum(np.maximum(sides, max(sides.max() / MOST_STRETCH, SMALLEST * max(frame), 1)), limits).round()
        start = np.clip(corners.mean(axis=0) - sides / 2, 0, limits - sides).round()
        left, top, right, bottom = map(int, [*start, *(start + sides)])
        return cls(frame, (left, top, right, bottom))

    @property
    def area(self) -> tuple[slice, slice]:
        return slice(self.box[1], self.box[3]), slice(self.box[0], self.box[2])

    @property
    def size(self) -> Size:
        return self.box[3] - self.box[1], self.box[2] - self.box[0]

    def crop(self, image: np.ndarray, side: int) -> np.ndarray:
        """This part of an image, as a square. A boolean mask becomes float32 coverage."""
        part = image[self.area]
        return resize(part.astype(np.float32) if part.dtype == bool else part, (side, side))

    def paste(self, logits: np.ndarray) -> np.ndarray:
        """Logits over the window, of any resolution, as float32 probabilities [H, W] over the frame."""
        # Cubic, because linear enlargement dims thin parts until they vanish.
        enlarged = cv2.resize(logits, self.size[::-1], interpolation=cv2.INTER_CUBIC)
        return self.place(0.5 + 0.5 * np.tanh(enlarged / 2))

    def place(self, part: np.ndarray) -> np.ndarray:
        """A map over the window as float32 [H, W] over the frame, with zeros outside."""
        whole = np.zeros(self.frame, np.float32)
        whole[self.area] = part
        return whole

    def locate(self, points: np.ndarray) -> np.ndarray:
        """(x, y) pixels [..., 2] as fractions of the window."""
        return (points - self.box[:2]) / self.size[::-1]

    def cuts(self, box: Box) -> bool:
        """Whether `box` reaches an edge of the window that is not an edge of the frame."""
        limits = Window.whole(self.frame).box
        return any(
            abs(side - edge) <= 1 and edge != limit for side, edge, limit in zip(box, self.box, limits, strict=True)
        )
