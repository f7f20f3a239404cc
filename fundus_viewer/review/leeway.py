"""Where the model was unsure of an edge, as far as that still says anything about the marks on screen."""

import numpy as np

from fundus_viewer.anatomy.marks import Kind, Marks
from fundus_viewer.anatomy.outline import Floats
from fundus_viewer.study.proposal import Proposal


def leeway_for(proposal: Proposal | None, marks: Marks, name: str) -> Floats | None:
    evidence = proposal.evidence if proposal else None
    if evidence is None or name not in evidence.leeways or evidence.missed(marks):
        return None
    return evidence.leeways[name].per_ray


def unsure_points(proposal: Proposal | None, marks: Marks, kind: Kind) -> np.ndarray | None:
    """Where the mark still runs as proposed, and the model was unsure of it."""
    leeway, drawn = leeway_for(proposal, marks, kind.name), marks.get(kind.name)
    proposed = proposal.marks.get(kind.name) if proposal and proposal.marks else None
    if leeway is None or drawn is None or proposed is None:
        return None
    untouched = np.linalg.norm(drawn.points - proposed.points, axis=1) < 0.01 * marks.disc.diameter
    return np.asarray(untouched & (leeway > kind.unsure_leeway))
