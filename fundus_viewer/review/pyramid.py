"""A photo at full size and halved again and again, so that any view is drawn in a few milliseconds."""

from dataclasses import replace

from fundus_viewer.anatomy.outline import Box, Pixels
from fundus_viewer.photos.photo import Photo, halved


class Pyramid:
    def __init__(self, photo: Photo) -> None:
        self.photo = self.smallest = photo
        self._levels = [photo]
        while min(self.smallest.pixels.shape[:2]) >= 400:
            self.smallest = replace(photo, pixels=halved(self.smallest.pixels), reduction=2 * self.smallest.reduction)
            self._levels.append(self.smallest)

    def cut(self, box: Box, width: int, height: int) -> Pixels:
        step = box.width / width
        level = next((level for level in self._levels if step / level.reduction < 1.5), self.smallest)
        return level.cut(box, width, height)
