"""Photos are made worse, step by step: when does the vCDR move, and what is the grader told by then?

python -m benchmarks.quality [SPLIT]; the limits in `vision/quality.py` come from the run on `train`.
"""

import sys
from collections import Counter

import cv2
import numpy as np

from benchmarks.common import examples, show
from fundus_viewer import analyze
from fundus_viewer.anatomy.analysis import DOUBTFUL

PHOTOS = 60
MOVED = 0.1


def darkened(pixels, diameter, share):
    return pixels * share


def blurred(pixels, diameter, spread):
    return cv2.GaussianBlur(pixels, (0, 0), spread * diameter)


def overexposed(pixels, diameter, gain):
    return pixels * gain


def veiled(pixels, diameter, share):
    is_lit = pixels.max(axis=2, keepdims=True) > 8
    return pixels * (1 - share) + share * is_lit * pixels[is_lit[..., 0]].mean(axis=0)


LADDERS = {
    darkened: (0.5, 0.3, 0.2, 0.12, 0.08, 0.05, 0.03),
    blurred: (0.01, 0.02, 0.03, 0.045, 0.07, 0.1, 0.15),
    overexposed: (1.25, 1.5, 1.8, 2.2, 2.7, 3.5),
    veiled: (0.3, 0.5, 0.7, 0.8, 0.9, 0.95),
}


def as_a_jpeg(image):
    _, file = cv2.imencode(".jpg", image.clip(0, 255).round().astype(np.uint8)[..., ::-1])
    return cv2.imdecode(file, cv2.IMREAD_COLOR_RGB)


def results_of(example):
    """The untouched photo's, and those down each ladder."""
    photo = example.read()
    pixels, diameter = photo.pixels, example.marks.disc.diameter / photo.reduction
    worse = {
        fault: [analyze(as_a_jpeg(fault(pixels, diameter, amount))) for amount in amounts]
        for fault, amounts in LADDERS.items()
    }
    return analyze(pixels), worse


def has_moved(result, untouched, by=MOVED):
    return result.vcdr is None or abs(result.vcdr - untouched.vcdr) >= by


def warns(result):
    return result.vcdr is None or result.quality == "poor" or result.doubt >= DOUBTFUL


def grades(results):
    counts = Counter(result.quality for result in results)
    return ", ".join(f"{quality} {counts[quality] / len(results):.0%}" for quality in ("good", "usable", "poor"))


def report(fault, ladders):
    for step, amount in enumerate(LADDERS[fault]):
        results = [worse[step] for _, worse in ladders]
        moved = np.mean([has_moved(worse[step], untouched) for untouched, worse in ladders])
        [(cause, _)] = Counter(result.quality_reason for result in results).most_common(1)
        show(f"{fault.__name__} by {amount}", f"moved {moved:.0%}; {grades(results)}; mostly “{cause}”")
    moved = [[result for result in worse if has_moved(result, untouched)] for untouched, worse in ladders]
    warned = [warns(results[0]) for results in moved if results]
    show(f"{fault.__name__} until the vCDR moves by {MOVED}", f"{sum(warned)} of {len(warned)} poor or doubtful")


if __name__ == "__main__":
    split = sys.argv[1] if sys.argv[1:] else "test"
    photos = examples("refuge", "drishti", split=split)
    show(f"untouched, {len(photos)} photos", grades([analyze(example.path) for example in photos]))
    scored = [results_of(example) for example in photos[:: len(photos) // PHOTOS]]
    for fault in LADDERS:
        report(fault, [(untouched, worse[fault]) for untouched, worse in scored if untouched.vcdr])
