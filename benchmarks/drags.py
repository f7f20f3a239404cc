"""A simulated grader goes through `papila` in the real window, with and without style. Run it under xvfb-run."""

import shutil

import numpy as np
import shapely
from PySide6.QtWidgets import QApplication

from benchmarks.common import command, examples, scratch_folder, show
from benchmarks.editing import targets_on
from benchmarks.window import painted
from fundus_viewer.gui.application import prepare
from harness.window import Grader, pause

TOLERANCE = 0.05  # of the disc's height
MOST_DRAGS, ORDERS = 20, 5


def worst_point(marks, truth):
    """How far it is from the expert's outline, where it is, and where to drag it."""
    worst = []
    for kind, outline in marks.outlines():
        wanted = truth.outline(kind.name)
        gaps = shapely.distance(shapely.points(outline.points), shapely.LinearRing(wanted.points))
        ray = gaps.argmax()
        worst.append((gaps[ray], tuple(outline.points[ray]), tuple(targets_on(wanted, outline)[ray])))
    return max(worst)


def correct(grader, truth):
    for drags in range(MOST_DRAGS):
        gap, start, target = worst_point(grader.marks, truth)
        if gap <= TOLERANCE * truth.disc.box.height:
            return drags
        grader.drag(start, np.mean([start, target], axis=0), target)
    return MOST_DRAGS


def go_through(folder, eyes, style):
    """The drags for each eye, and the milliseconds from each Enter to the next photo."""
    folder.mkdir()
    for number, eye in enumerate(eyes):
        shutil.copyfile(eye.path, folder / f"{number}.jpg")
    command("analyze", folder)
    command("settings", folder, style)
    grader, drags, waits = Grader(folder), [], []
    for eye in eyes:
        pause(0.3)
        drags.append(correct(grader, eye.marks))
        waits.append(painted(lambda: grader.press("Return")))
    grader.close()
    return drags, waits


if __name__ == "__main__":
    application = QApplication([])
    prepare(application)
    papila = examples("papila")
    orders = [np.random.default_rng(seed).permutation(len(papila)) for seed in range(ORDERS)]
    with scratch_folder() as scratch:
        for setting in ("--no-style", "--style"):
            runs = [
                go_through(scratch / f"{number}{setting}", [papila[index] for index in order], setting)
                for number, order in enumerate(orders)
            ]
            curve, waited = np.mean([drags for drags, _ in runs], axis=0), [waits for _, waits in runs]
            show(f"{setting}: drags for each eye, mean of {ORDERS} orders", " ".join(f"{each:.1f}" for each in curve))
            show(f"{setting}: drags an eye after the sixth", f"{curve[6:].mean():.2f}")
            show(
                f"{setting}: Enter to the next photo",
                f"median {np.median(waited):.0f} ms, worst {np.max(waited):.0f} ms",
            )
