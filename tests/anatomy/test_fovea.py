import math

import numpy as np
import pytest

from fundus_viewer.anatomy.fovea import fovea_axis
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import measure
from fundus_viewer.anatomy.outline import Outline

CENTRE = np.array([1000, 500])


def left_eye(turned_by=0.0, height=120):
    """An upright oval with its fovea level, 300 pixels away; then both turned clockwise on screen."""
    cos, sin = math.cos(math.radians(turned_by)), math.sin(math.radians(turned_by))
    turn = np.array([[cos, sin], [-sin, cos]])
    return Outline.ellipse((0, 0), 90, height).points @ turn, np.array([300, 0]) @ turn


def axis_of(disc, fovea, eye="OS", stretch=1.0):
    measured = measure(Marks(Outline.from_points(disc + CENTRE)), stretch)
    return fovea_axis(measured, tuple(fovea + CENTRE), stretch, eye)


@pytest.mark.parametrize("degrees", [-12, 0, 7, 20])
@pytest.mark.parametrize("eye", ["OD", "OS"])
@pytest.mark.parametrize("stretch", [1, 0.7])
def test_a_turn_of_the_head_shows_in_the_angle_and_not_in_the_torsion(degrees, eye, stretch):
    across = stretch if eye == "OS" else -stretch
    disc, fovea = (points * (across, 1) for points in left_eye(degrees))
    axis = axis_of(disc, fovea, eye, stretch)
    assert (axis.length, axis.angle, axis.torsion) == pytest.approx((300, degrees, 0), abs=0.3)


def test_a_disc_whose_top_leans_to_the_fovea_has_a_positive_torsion():
    (leaning_disc, _), (_, level_fovea) = left_eye(15), left_eye()
    assert axis_of(leaning_disc, level_fovea).torsion == pytest.approx(15, abs=0.3)


@pytest.mark.parametrize(("height", "size"), [(92, "small"), (110, "average"), (130, "large")])
def test_the_size_follows_from_the_usual_distance(height, size):
    assert axis_of(*left_eye(height=height)).disc_size == size


@pytest.mark.parametrize("eye", [None, "OD"])
def test_without_an_eye_that_fits_there_is_a_distance_and_no_angle(eye):
    axis = axis_of(*left_eye(), eye)
    assert (axis.length, axis.angle, axis.torsion) == (pytest.approx(300, abs=0.1), None, None)
