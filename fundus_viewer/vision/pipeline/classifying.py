"""Step 5: tilt with its heatmap, and second votes on the eye and on which way is up."""

from collections.abc import Sequence

import numpy as np

from fundus_viewer.anatomy.analysis import Heatmap
from fundus_viewer.vision.gradcam import grad_cam_plus_plus
from fundus_viewer.vision.pipeline.looking import Look, look
from fundus_viewer.vision.pipeline.stages import Classified, Outlined
from fundus_viewer.vision.runner import Runner
from fundus_viewer.vision.tracing import sigmoid


def classify_tilt(classifier: Runner | None, outlined: Sequence[Outlined]) -> list[Classified]:
    judged: dict[Outlined, Classified] = {}
    if classifier:
        readable = [each for each in outlined if each.frame.field.in_colour or classifier.spec.reads_grey]
        looks = look(classifier, [(each.frame, each.disc.box) for each in readable])
        judged = {each: _classified(classifier, each, seen) for each, seen in zip(readable, looks, strict=True)}
    return [
        judged.get(each) or Classified(outlined=each, right_eye=each.found.right_eye, turn=each.found.turn)
        for each in outlined
    ]


def tilt_probability(classifier: Runner, seen: Look) -> float:
    scores = seen.prediction.scores
    return float(sigmoid((scores["tilted"] - scores["untilted"]) / classifier.spec.temperature))


def heatmap_of(classifier: Runner, seen: Look) -> Heatmap:
    features = seen.prediction.features
    assert features is not None
    heat = grad_cam_plus_plus(features, classifier.scorer_weights("tilted"))
    return Heatmap.of((255 * heat).round().astype(np.uint8), classifier.feature_box(seen.box))


def _classified(classifier: Runner, outlined: Outlined, seen: Look) -> Classified:
    scores = seen.prediction.scores
    return Classified(
        outlined=outlined,
        right_eye=outlined.found.right_eye + scores.get("right_eye", 0),
        turn=outlined.found.turn.with_votes(scores),
        blur=scores.get("blur"),
        tilt_probability=tilt_probability(classifier, seen),
        heatmap=heatmap_of(classifier, seen),
    )
