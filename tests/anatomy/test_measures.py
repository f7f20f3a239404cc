import numpy as np
import pytest

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import (
    anatomical_angle,
    ddls,
    disc_size,
    isnt_holds,
    measure,
    rims_in_isnt_order,
    torsion,
)
from fundus_viewer.anatomy.outline import Outline
from harness.samples import rings

DISC = Outline.ellipse((0, 0), 100, 100)


def with_cup(x, y, width, height):
    return measure(Marks(DISC, Outline.ellipse((x, y), width, height)))


def test_ratios_of_ellipses():
    shape = measure(Marks(Outline.ellipse((5, 9), 80, 100), Outline.ellipse((5, 9), 32, 60)))
    assert (shape.vcdr, shape.hcdr, shape.area_cdr, shape.ovality) == pytest.approx((0.6, 0.4, 0.24, 0.8), abs=0.002)
    assert shape.disc_area == pytest.approx(np.pi * 40 * 50, rel=0.002)
    assert (shape.rim_min, shape.rim_min_angle % 180) == pytest.approx((0.2, 90), abs=0.001)


def test_an_absent_cup_is_zero_and_an_unknown_one_is_nothing():
    absent, unknown = measure(Marks(DISC, absent=["cup"])), measure(Marks(DISC))
    assert (absent.vcdr, absent.rim_min, ddls(absent, "average")) == (0, pytest.approx(0.5), 1)
    assert (unknown.vcdr, unknown.rim_min, ddls(unknown, "average"), isnt_holds(unknown, "OD")) == (None,) * 4


def test_a_cup_that_misses_the_centre():
    shape = with_cup(0, 25, 20, 20)
    assert (shape.rim_top, shape.rim_min) == pytest.approx((0.5, 0.15), abs=0.001)
    assert shape.rim_min_angle == pytest.approx(270, abs=2)


def test_isnt_and_angles_depend_on_the_eye():
    shape = with_cup(-4, -2, 60, 40)  # towards the image's left and top
    assert (isnt_holds(shape, "OD"), isnt_holds(shape, "OS"), isnt_holds(shape, None)) == (True, False, None)
    _, _, nasal, temporal = rims_in_isnt_order(shape, "OD")
    assert nasal > temporal
    assert [anatomical_angle(a, "OD") for a in (180, 90, 0, 270)] == [0, 90, 180, 270]


def test_torsion_is_positive_when_the_top_leans_temporally():
    outline = Outline.ellipse((0, 0), 70, 100, 20)
    assert outline.points[outline.points[:, 1].argmin(), 0] > 0
    shape = measure(Marks(outline))
    assert (torsion(shape, "OS"), torsion(shape, "OD")) == pytest.approx((20, -20), abs=0.1)


@pytest.mark.parametrize(("vcdr", "stage"), [(0.1, 1), (0.2, 1), (0.3, 2), (0.4, 2), (0.5, 3), (0.7, 4), (0.9, 5)])
def test_ddls_by_the_narrowest_rim(vcdr, stage):
    assert ddls(measure(rings(vcdr)), "average") == stage


@pytest.mark.parametrize(("rays", "stage"), [(6, 6), (20, 7), (40, 8), (60, 9), (90, 10)])
def test_ddls_by_the_extent_without_rim(rays, stage):
    cup = Outline((0, 0), np.where(np.arange(96) < rays, 49.5, 40))
    assert ddls(measure(Marks(DISC, cup)), "average") == stage


def test_ddls_allows_for_the_size_of_the_disc():
    assert [ddls(measure(rings(0.5)), disc_size(mm)) for mm in (1.4, 1.5, 2.0, 2.1)] == [4, 3, 3, 2]


def test_a_stretch_is_undone():
    shape = measure(rings(0.5).transformed((1.4, 1)), stretch=1.4)
    assert (shape.ovality, shape.rim_min, shape.vcdr) == pytest.approx((1, 0.25, 0.5), abs=0.003)
