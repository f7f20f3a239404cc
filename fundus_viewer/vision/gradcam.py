"""Grad-CAM++ (Chattopadhay et al., 2018) for a score that is linear in the mean of the features."""

import numpy as np

from fundus_viewer.anatomy.outline import Floats


def grad_cam_plus_plus(features: Floats, class_weights: Floats) -> Floats:
    """A map from 0 to 1 over the features' grid.

    Each channel's gradient is its class weight over the grid's area, everywhere, so no backward pass is needed.
    """
    area = features[0].size
    gradients = np.maximum(class_weights, 0).astype(float) / area
    alphas = gradients**2 / (2 * gradients**2 + features.sum(axis=(1, 2)) * gradients**3 + 1e-6)
    heat = np.einsum("c,cyx->yx", area * alphas * gradients, features).clip(0)
    return np.asarray((heat - heat.min()) / (np.ptp(heat) + 1e-7))
