"""A simulated grader drags the cup's worst point to the expert's outline, through the window's own gesture code."""

import numpy as np

from benchmarks.common import cases, show
from fundus_viewer.anatomy.edits import DEFAULT_REACH
from fundus_viewer.anatomy.outline import DIRECTIONS, crossings, dice
from fundus_viewer.review.tools.pull import Drag

DRAGS = 8


def targets_on(truth, outline):
    """For each of the outline's points: along its ray, or the nearest point where that ray misses."""
    along = np.fmax.reduce(crossings(truth.points, outline.centre, DIRECTIONS), axis=1)
    nearest = truth.points[np.linalg.norm(outline.points[:, None] - truth.points, axis=2).argmin(axis=1)]
    return np.where(np.isnan(along)[:, None], nearest, outline.centre + along[:, None] * DIRECTIONS)


def drag_worst_point(outlines, truth, reach):
    cup = outlines.cup
    targets = targets_on(truth, cup)
    worst = np.hypot(*(targets - cup.points).T).argmax()
    gesture = Drag("pull", "cup", outlines, tuple(cup.points[worst]), reach)
    return gesture.to(tuple(targets[worst]))


def mean_dice_by_drags(scored, reach=DEFAULT_REACH):
    curves = []
    for case in scored:
        outlines, truth = case.analysis.marks, case.example.marks.cup
        curves.append([case.dice("cup")])
        for _ in range(DRAGS):
            outlines = outlines and drag_worst_point(outlines, truth, reach)
            curves[-1].append(dice(outlines.cup, truth) if outlines else 0)
    return np.mean(curves, axis=0)


if __name__ == "__main__":
    for dataset in ("refuge", "papila", "drishti"):
        show(f"{dataset}: mean cup Dice after 0 to {DRAGS} drags", mean_dice_by_drags(cases(dataset)).round(3))
