"""Ways of looking at a photo. None of them reaches the models or the exports."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from fundus_viewer.anatomy.analysis import Heatmap
from fundus_viewer.anatomy.outline import Pixels

BRIGHTNESS_STEPS = 6
_GREEN = 1


class Filters(NamedTuple):
    """The options that change the photo's own pixels."""

    red_free: bool = False
    contrast: bool = False
    brightness: int = 0

    def applied_to(self, pixels: Pixels) -> Pixels:
        image: np.ndarray = cv2.extractChannel(pixels, _GREEN) if self.red_free else pixels
        if self.contrast:
            equaliser = cv2.createCLAHE(2.5, (4, 4))
            if self.red_free:
                image = equaliser.apply(image)
            else:
                luma, *chroma = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb))
                image = cv2.cvtColor(cv2.merge([equaliser.apply(luma), *chroma]), cv2.COLOR_YCrCb2RGB)
        if self.brightness:  # a gamma curve, which never clips the cup
            gamma = 0.84**self.brightness
            image = cv2.LUT(image, (255 * np.linspace(0, 1, 256) ** gamma).round().astype(np.uint8))
        return np.asarray(cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if self.red_free else image, np.uint8)


@dataclass
class DisplayOptions:
    whole_field: bool = False
    red_free: bool = False
    contrast: bool = False
    brightness: int = 0
    heatmap: bool = False
    heatmap_opacity: float = 0.6
    axes: bool = False
    stereo: bool = True
    calipers: bool = False
    ghost: bool = False
    inset: bool = True
    photo_list: bool = True
    fellow: bool = False
    overlays_hidden: bool = False  # while the key is held

    @property
    def filters(self) -> Filters:
        return Filters(self.red_free, self.contrast, self.brightness)

    def brighten(self, steps: int) -> None:
        self.brightness = min(max(self.brightness + steps, -BRIGHTNESS_STEPS), BRIGHTNESS_STEPS)


def heat_picture(heatmap: Heatmap) -> Pixels:
    return heat_colours(cv2.resize(heatmap.values, (160, 160), interpolation=cv2.INTER_CUBIC))


def heat_colours(heat: np.ndarray) -> Pixels:
    """RGBA; what is cold is clear."""
    colours = cv2.cvtColor(cv2.applyColorMap(heat, cv2.COLORMAP_VIRIDIS), cv2.COLOR_BGR2RGB)
    opacity = np.minimum(heat.astype(int) * 2, 255)
    return np.dstack([colours, opacity]).astype(np.uint8)
