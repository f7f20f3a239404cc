"""How little the result depends on the framing and the file, and how far one eye scatters between visits."""

import io
import sys
from collections import defaultdict

import cv2
import numpy as np
from PIL import Image

from benchmarks.common import cases, examples, show
from fundus_viewer import analyze
from fundus_viewer.anatomy.outline import Box, Outline, dice
from fundus_viewer.photos.reading import read_photo


def saved_again(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=85)
    return np.asarray(Image.open(file))


CHANGES = {
    "mirrored": lambda pixels: pixels[:, ::-1],
    "halved": lambda pixels: cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "saved again as JPEG": saved_again,
}


def stability(eyes):
    moved = defaultdict(lambda: defaultdict(list))
    for example in eyes:
        pixels = read_photo(example.path).pixels
        if (vcdr := analyze(pixels).vcdr) is not None:
            for name, change in CHANGES.items():
                moved[name][example.dataset].append(abs((analyze(change(pixels)).vcdr or 0) - vcdr) <= 0.02)
    for name, by_set in moved.items():
        each = ", ".join(f"{dataset} {np.mean(kept):.0%}" for dataset, kept in by_set.items())
        show(f"vCDR within 0.02, {name}", f"{np.mean([k for kept in by_set.values() for k in kept]):.1%} ({each})")


def framing(eyes):
    for fill in (0.8, 0.5, 0.3):
        overlaps = []
        for example in eyes:
            disc = example.marks.disc
            box = Box.around(disc.box.centre, disc.diameter / fill, disc.diameter / fill)
            result = analyze(example.read().cut(box, 400, 400))
            found = None if result.disc is None else Outline.from_points(result.disc * box.width / 400 + box.corner)
            overlaps.append(dice(found, disc))
        show(
            f"disc fills {fill:.0%} of the frame",
            f"disc Dice {np.mean(overlaps):.3f}, no result {np.mean(np.equal(overlaps, 0)):.1%}",
        )


def scatter(split):
    visits = defaultdict(list)
    for case in cases("grape", split=split):
        if case.analysis.marks:
            visits[case.example.patient, case.example.eye].append(
                (int(case.example.path.stem.split("_")[-1]), case.analysis.marks.vcdr)
            )
    steps = np.concatenate([np.diff([vcdr for _, vcdr in sorted(of_eye)]) for of_eye in visits.values()])
    spread = f"mean {steps.mean():+.3f}, SD {steps.std():.3f}, 95% within {np.percentile(np.abs(steps), 95):.3f}"
    show(f"grape: vCDR from one visit to the next, {len(steps)} pairs", spread)


if __name__ == "__main__":
    chosen = sys.argv[1] if sys.argv[1:] else "test"
    sets = ["refuge", "drishti", "grape", "odir"]
    if chosen == "test":
        sets.append("papila")
    sample = examples(*sets, split=chosen)[:: 3 if chosen == "test" else 12]
    stability(sample)
    framing([example for example in sample if example.marks])
    scatter(chosen)
