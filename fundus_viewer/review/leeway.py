"""Where the model was unsure of an edge, as far as that still says anything about the marks on screen."""

import numpy as np

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.marks import Kind, Marks
from fundus_viewer.anatomy.outline import Floats


def leeway_for(evidence: Analysis | None, marks: Marks, name: str) -> Floats | None:
    if evidence is None or name not in evidence.leeways or evidence.missed(marks):
        return None
    return evidence.leeways[name].per_ray


def unsure_points(evidence: Analysis | None, proposed: Marks | None, marks: Marks, kind: Kind) -> np.ndarray | None:
    """Where the mark still runs as proposed, and the model was unsure of it."""
    leeway, drawn = leeway_for(evidence, marks, kind.name), marks.get(kind.name)
    as_proposed = proposed.get(kind.name) if proposed else None
    if leeway is None or drawn is None or as_proposed is None:
        return None
    untouched = np.linalg.norm(drawn.points - as_proposed.points, axis=1) < 0.01 * marks.disc.diameter
    return np.asarray(untouched & (leeway > kind.unsure_leeway))
