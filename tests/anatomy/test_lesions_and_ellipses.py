import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fundus_viewer.anatomy.ellipses import Ellipse
from fundus_viewer.anatomy.lesions import Lesion, atrophy_size, clock_hours, edges_of
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import isnt_holds, measure, rims_in_isnt_order, widths_in_isnt_order
from fundus_viewer.anatomy.outline import Outline, dice

DISC = Outline.ellipse((0, 0), 100, 100)
_shifts = st.floats(-300, 300)


def patch(corners, drawn_by=""):
    return Lesion("atrophy", tuple(map(tuple, corners)), drawn_by)


def test_clock_hours_run_as_the_photo_shows_them_and_undo_a_stretch():
    spots = [Lesion("notch", (place,)) for place in ((-1, -50), (50, 0), (-25, 43), (1, -90))]
    assert clock_hours(spots, measure(Marks(DISC)), 1) == [3, 7, 12]
    wide = measure(Marks(DISC.transformed((2, 1))), stretch=2)
    assert clock_hours([Lesion("notch", ((50, -43),))], wide, 2) == [1]


def test_atrophy_counts_beyond_the_disc_and_overlaps_once():
    ring = patch(Outline.ellipse((0, 0), 150, 150).points)
    assert atrophy_size([ring, ring], DISC, 1) == pytest.approx((1.25, 12), abs=0.01)
    quarter = patch([(0, 0), (100, 0), (100, 100), (0, 100)])
    assert atrophy_size([quarter], DISC, 1) == pytest.approx((4 / np.pi - 0.25, 3), abs=0.01)
    assert atrophy_size([patch(DISC.points / 2)], DISC, 1) == (0, 0)
    assert atrophy_size([patch(ring.points, "Ann"), patch(quarter.points, "Bo")], DISC, 1).hours == 7.5


@given(st.lists(st.tuples(_shifts, _shifts), min_size=3, max_size=12))
def test_any_scribble_has_a_size_and_can_be_painted(corners):
    area_ratio, hours = atrophy_size([patch(corners)], DISC, 1)
    assert area_ratio >= 0 and 0 <= hours <= 12
    assert all(edge.shape[1] == 2 for edge in edges_of(patch(corners), DISC))


@given(st.floats(30, 200), st.floats(0.5, 1), st.floats(-90, 90))
def test_an_ellipse_fits_itself(long, ovality, degrees):
    outline = Outline.ellipse((500, 400), long * ovality, long, degrees)
    fitted = Ellipse.fitted(outline.points)
    assert dice(fitted.outline, outline) > 0.998
    assert [np.linalg.norm(end - start) for start, end in fitted.axes] == pytest.approx(
        [long * ovality, long], rel=0.01
    )
    assert all(abs(outline.depth_at(handle)) < 0.01 * long for handle in fitted.handles.values())


@pytest.mark.parametrize("side", ["top", "right", "bottom", "left"])
def test_a_handle_follows_the_pointer(side):
    ellipse = Ellipse((0, 0), 40, 50, 0.1)
    assert ellipse.with_handle_moved(side, (6, 7)).handles[side] == pytest.approx(np.add(ellipse.handles[side], (6, 7)))


def test_isnt_goes_by_true_widths_so_a_narrow_disc_does_not_flatter_its_nasal_rim():
    measured = measure(Marks(Outline.ellipse((0, 0), 70, 100), Outline.ellipse((-2, -1), 26, 44)))
    inferior, _, nasal, _ = rims_in_isnt_order(measured, "OD")
    assert nasal > inferior
    widths = widths_in_isnt_order(measured, "OD")
    assert list(widths) == sorted(widths, reverse=True) and isnt_holds(measured, "OD")
