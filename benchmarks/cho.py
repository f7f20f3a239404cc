"""A trained Cho classifier by itself on the test photos: its verdicts, and where its heatmap is hottest.

python -m benchmarks.cho MODEL [PICTURE]; the picture shows twenty heatmaps.
"""

import math
import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import examples, show
from fundus_viewer.exchange.pictures import captioned, tiled, write_picture
from fundus_viewer.training.alone import Answer, figures_of, look_alone
from fundus_viewer.vision.device import choose_device
from fundus_viewer.vision.model_file import read_model
from fundus_viewer.vision.pipeline.classifying import heatmap_of, tilt_probability
from fundus_viewer.vision.runner import Runner

SHOWN = 10  # of each set


def hottest_point(heatmap):
    rows, columns = heatmap.values.shape
    row, column = np.unravel_index(heatmap.values.argmax(), (rows, columns))
    left, top, width, height = heatmap.box
    return left + (column + 0.5) / columns * width, top + (row + 0.5) / rows * height


def picture_of(example, heatmap, probability):
    photo = example.read()
    picture = photo.cut(photo.box, 300, 300)
    left, top, width, height = np.multiply(heatmap.box, 300 / np.tile(photo.box.size, 2))
    rows, columns = heatmap.values.shape
    across, down = width / columns, height / rows
    to_picture = np.array([[across, 0, left + across / 2], [0, down, top + down / 2]])
    heat = cv2.warpAffine(heatmap.values, to_picture, (300, 300), flags=cv2.INTER_CUBIC)
    opacity = heat[..., None] / 400
    shown = picture * (1 - opacity) + np.array([0, 255, 255]) * opacity
    return captioned(shown.astype(np.uint8), f"label {example.tilted}, p {probability:.2f}")


if __name__ == "__main__":
    model = read_model(Path(sys.argv[1]))
    spec = model.description.networks["classifier"]
    classifier = Runner(spec, model.weights["classifier"], choose_device(), gives_features=True)
    pictures = []
    for name in ("refuge", "palm"):
        answers, on_the_disc, photos = [], [], examples(name)
        for number, example in enumerate(photos):
            seen = look_alone(classifier, example)
            probability, disc = tilt_probability(classifier, seen), example.marks.disc
            heatmap = heatmap_of(classifier, seen)
            answers.append(Answer(file=example.name, dataset=name, tilted=example.tilted, tilt_probability=probability))
            on_the_disc.append(math.dist(hottest_point(heatmap), disc.centre) <= disc.diameter)
            if number in np.linspace(0, len(photos) - 1, SHOWN).astype(int):
                pictures.append(picture_of(example, heatmap, probability))
        for figure, value in figures_of(answers).items():
            show(f"{name}, {figure}", f"{value:.3f}")
        show(f"{name}, hottest point within a diameter of the disc's centre", f"{sum(on_the_disc)} of {len(photos)}")
    if sys.argv[2:]:
        write_picture(Path(sys.argv[2]), tiled(pictures, columns=5))
