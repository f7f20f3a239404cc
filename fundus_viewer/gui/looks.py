"""Ways of looking at a photo. None of them reaches the models or the exports."""

from dataclasses import dataclass

import cv2
import numpy as np

from fundus_viewer.anatomy.analysis import Heatmap
from fundus_viewer.anatomy.outline import Pixels

BRIGHTNESS_STEPS = 6


@dataclass
class Looks:
    red_free: bool = False
    contrast: bool = False
    brightness: int = 0
    heatmap: bool = False
    heatmap_opacity: float = 0.6
    calipers: bool = False
    ghost: bool = False
    inset: bool = True
    hidden: bool = False  # all overlays, while the key is held

    def filtered(self, pixels: Pixels) -> Pixels:
        image: np.ndarray = cv2.extractChannel(pixels, 1) if self.red_free else pixels
        if self.contrast:
            equaliser = cv2.createCLAHE(2.5, (4, 4))
            if self.red_free:
                image = equaliser.apply(image)
            else:
                luma, *chroma = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb))
                image = cv2.cvtColor(cv2.merge([equaliser.apply(luma), *chroma]), cv2.COLOR_YCrCb2RGB)
        if self.brightness:  # a gamma curve, which never clips the cup
            image = cv2.LUT(image, (255 * np.linspace(0, 1, 256) ** (0.84**self.brightness)).round().astype(np.uint8))
        return np.asarray(cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if self.red_free else image, np.uint8)


def heat_colours(heatmap: Heatmap) -> Pixels:
    """RGBA; what is cold is clear."""
    heat = cv2.resize(heatmap.values, (160, 160), interpolation=cv2.INTER_CUBIC)
    colours = cv2.applyColorMap(heat, cv2.COLORMAP_VIRIDIS)[..., ::-1]
    return np.dstack([colours, np.minimum(heat.astype(int) * 2, 255)]).astype(np.uint8)
