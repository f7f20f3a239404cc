"""The tilt classifier beside the plain ovality threshold, its calibration, and whether its heatmap means anything."""

import cv2
import numpy as np
import torch

from benchmarks.common import cases, show
from fundus_viewer.anatomy.analysis import says_tilted
from fundus_viewer.anatomy.outline import ellipse_shape
from fundus_viewer.training.evaluation import auc
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.device import choose_device
from fundus_viewer.vision.gradcam import grad_cam_plus_plus
from fundus_viewer.vision.model_file import read_model
from fundus_viewer.vision.networks import build_network
from fundus_viewer.vision.runner import Runner
from fundus_viewer.vision.views import view

THRESHOLD = 0.775  # the middle of the unlabelled band
HIDDEN_SHARE = 0.15


def ovality(outlines):
    return ellipse_shape(outlines.disc.points)[0]


def beside_ovality(name, scored):
    truth, probability, shape = np.array(
        [
            (c.example.tilted, c.analysis.tilt_probability, ovality(c.analysis.marks))
            for c in scored
            if c.example.tilted is not None
        ]
    ).T
    for method, score, verdict in (
        ("classifier", probability, np.array([says_tilted(p) for p in probability])),
        ("ovality", -shape, shape <= THRESHOLD),
    ):
        show(
            f"{name}, {len(truth)} photos, {method}",
            f"AUC {auc(np.column_stack([truth, score])):.3f}, accuracy {(verdict == truth).mean():.3f}",
        )
    bins = (probability * 5).astype(int).clip(0, 4)
    error = sum(abs((probability - truth)[bins == n].sum()) for n in range(5)) / len(truth)
    show(f"{name}, calibration", f"Brier {((probability - truth) ** 2).mean():.3f}, expected error {error:.3f}")


def on_the_band(scored):
    band = [case for case in scored if 0.75 < ovality(case.example.marks) < 0.80]
    probability = np.array([case.analysis.tilt_probability for case in band])
    by_shape = np.mean([ovality(case.analysis.marks) <= THRESHOLD for case in band])
    shares = (
        f"called tilted {np.mean([says_tilted(p) for p in probability]):.0%} (by ovality {by_shape:.0%}), "
        f"uncertain {(abs(probability - 0.5) < 0.2).mean():.0%}"
    )
    show(f"the unlabelled band, {len(band)} photos", shares)


def heatmap_checks(scored):
    model, rng = read_model(find_model(None)), np.random.default_rng(0)
    spec = model.description.networks["classifier"]
    torch.manual_seed(0)
    at_random = build_network(spec)
    at_random.scorer.reset_parameters()  # training starts it at zero
    weights = model.weights["classifier"], at_random.export_weights()
    trained, untrained = (Runner(spec, each, choose_device("cpu"), gives_features=True) for each in weights)
    effects, maps = [], []
    for case in scored:
        heatmap = case.analysis.heatmap
        picture = view(spec, case.example.read(), heatmap.box)
        heat = cv2.resize(heatmap.values.astype(float), picture.shape[:2])
        hottest = heat >= np.quantile(heat, 1 - HIDDEN_SHARE)
        places = [hottest, *(np.roll(hottest, rng.integers(len(heat), size=2), (0, 1)) for _ in range(3))]
        hidden = [np.where(place[..., None], picture.mean((0, 1)), picture).astype(np.uint8) for place in places]
        plain, *changed = (p.scores["tilted"] - p.scores["untilted"] for p in trained([picture, *hidden]))
        effects.append((abs(changed[0] - plain), np.abs(np.subtract(changed[1:], plain)).mean()))
        random_map = grad_cam_plus_plus(untrained([picture])[0].features, untrained.scorer_weights("tilted"))
        maps.append((random_map.ravel(), heatmap.values.ravel()))
    hot, anywhere = np.array(effects).T
    show(
        f"hiding the hottest {HIDDEN_SHARE:.0%} moves the logit by",
        f"{hot.mean():.2f}; a random place {anywhere.mean():.2f}; more in {(hot > anywhere).mean():.0%} of {len(hot)}",
    )
    # The disc is always in the middle, so any two maps agree on that much.
    for name, pairs in (("whole", maps), ("less the mean over photos", maps - np.mean(maps, axis=0))):
        correlation = np.nanmean([np.corrcoef(pair)[0, 1] for pair in pairs])
        show(f"correlation with the map of random weights, {name}", f"{correlation:.2f}")


if __name__ == "__main__":
    refuge, palm = ([case for case in cases(name) if case.analysis.marks] for name in ("refuge", "palm"))
    beside_ovality("refuge", refuge)
    beside_ovality("palm", palm)
    beside_ovality("palm, P… only", [case for case in palm if case.example.path.name.startswith("P")])
    on_the_band(refuge + palm)
    for verdict, every in ((True, 1), (False, 3)):
        print(f"Of discs that it calls {'tilted' if verdict else 'not tilted'}:")
        heatmap_checks([case for case in refuge + palm if case.analysis.tilted is verdict][::every])
