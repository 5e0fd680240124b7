"""Short videos with known masks, made by moving real objects over real scenery."""

import cv2
import numpy as np

from vos.pixels.geometry import box_of, resize, resize_labels, scaled
from vos.video.images import read_image
from vos.video.masks import read_mask

SIZE = 270, 480


class Studio:
    def __init__(self, data):
        self.davis = data / "DAVIS"
        self.car, self.dog = self.cutout("car-shadow", 5, 130), self.cutout("dog", 30, 110)
        self.field, self.road = (
            self.scenery(*place) for place in (("dog", 0, np.s_[250:, :400]), ("drift-chicane", 0, np.s_[250:, :500]))
        )

    def cutout(self, video, number, width):
        mask = read_mask(self.davis / f"Annotations/480p/{video}/{number:05d}.png") > 0
        left, top, right, bottom = box_of(mask)
        area = np.s_[top:bottom, left:right]
        size = scaled(mask[area].shape, width / (right - left))
        return resize(self.frame(video, number)[area], size), resize_labels(mask[area], size)

    def frame(self, video, number):
        return read_image(self.davis / f"JPEGImages/480p/{video}/{number:05d}.jpg")

    def scenery(self, video, number, area):
        return resize(self.frame(video, number)[area], SIZE)

    def crossing(self):
        """Two identical cars pass each other."""
        return [self.shot(self.road, (self.car, 10 + 16 * t, 120), (self.car, 340 - 16 * t, 85)) for t in range(20)]

    def hiding(self):
        """A dog vanishes, and returns elsewhere."""
        early, late = [(self.dog, 30 + 5 * t, 120) for t in range(5)], [(self.dog, 330 - 5 * t, 40) for t in range(6)]
        return [self.shot(self.road, place) for place in early + [None] * 8 + late]

    @staticmethod
    def shot(scenery, *actors):
        """A frame and its ids. Each actor is (cutout, x, y), or None while it is away."""
        frame, labels = scenery.copy(), np.zeros(SIZE, np.uint8)
        for object_id, actor in enumerate(actors, 1):
            if actor:
                (pixels, mask), x, y = actor
                move = np.float32([[1, 0, x], [0, 1, y]])
                placed = cv2.warpAffine(mask.astype(np.uint8), move, SIZE[::-1]) > 0
                frame[placed], labels[placed] = cv2.warpAffine(pixels, move, SIZE[::-1])[placed], object_id
        return frame, labels
