"""Pictures that invite a confident wrong answer: turned ones, and a bright blob where no disc is.

python -m benchmarks.misleading [SPLIT]
"""

import sys
from collections import Counter

import numpy as np

from benchmarks.common import examples, show
from fundus_viewer import analyze
from fundus_viewer.anatomy.analysis import DOUBTFUL
from harness.samples import with_blob_for_disc

TURNS = {
    "upright": lambda pixels: pixels,
    "upside down": lambda pixels: np.rot90(pixels, 2),
    "on its left side": np.rot90,
    "on its right side": lambda pixels: np.rot90(pixels, -1),
}


def outcome(result, upright):
    if result.vcdr is None or (result.doubt >= DOUBTFUL and result.eye is None):
        return "doubted with no eye"
    is_same = result.eye == upright.eye and abs(result.vcdr - upright.vcdr) <= 0.05
    return "as upright" if is_same else "wrong"


def turned(dataset, split):
    outcomes = {name: Counter() for name in TURNS}
    photos = examples(dataset, split=split)
    for example in photos[:: max(len(photos) // 50, 1)]:
        pixels = example.read().pixels
        if (upright := analyze(pixels)).vcdr is not None:
            for name, turn in TURNS.items():
                outcomes[name][outcome(analyze(turn(pixels)), upright)] += 1
    for name, counts in outcomes.items():
        show(f"{dataset}, {name}", ", ".join(f"{count} {what}" for what, count in sorted(counts.items())))


def blobs(split):
    results = []
    for seed, example in enumerate(examples("refuge", "drishti", "idrid", split=split)[::3]):
        photo, disc = example.read(), example.marks.disc
        centre, diameter = np.divide(disc.centre, photo.reduction), disc.diameter / photo.reduction
        results.append(analyze(with_blob_for_disc(photo.pixels, centre, diameter, seed)))
    numbers = [result for result in results if result.vcdr is not None]
    undoubted = sum(result.doubt < DOUBTFUL for result in numbers)
    show("a blob and no disc", f"{len(numbers)} of {len(results)} get a number, {undoubted} of them undoubted")


if __name__ == "__main__":
    chosen = sys.argv[1] if sys.argv[1:] else "test"
    for name in ("refuge", "drishti", "grape", "odir", "hygd"):
        turned(name, chosen)
    blobs(chosen)
