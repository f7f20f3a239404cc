import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from fundus_viewer.anatomy import edits
from fundus_viewer.anatomy.combining import average_marks
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.measures import measure
from fundus_viewer.anatomy.outline import Outline, dice
from fundus_viewer.review.tools.draw import drawn_through
from fundus_viewer.review.tools.pull import Drag
from harness.samples import rings

CIRCLE = Outline.ellipse((0, 0), 100, 100)
points = st.tuples(st.floats(-200, 200), st.floats(-200, 200))
steps = st.tuples(
    st.sampled_from(["pull", "swell", "move", "redraw", "draw"]),
    st.sampled_from(["disc", "cup"]),
    st.lists(points, min_size=2, max_size=5),
    st.floats(edits.MIN_REACH, edits.MAX_REACH),
)


@given(st.lists(steps, max_size=14))
def test_no_edits_tangle_an_outline_or_put_the_cup_outside(sequence):
    outlines = rings(centre=(0, 0))
    for kind, part, path, reach in sequence:
        if kind == "draw":
            outlines = drawn_through(outlines, part, path) or outlines
        elif outlines.outline(part):
            gesture = Drag(kind, part, outlines, path[0], reach)
            outlines = [gesture.to(point) for point in path[1:]][-1]
        disc = shapely.Polygon(outlines.disc.points)
        assert disc.is_valid
        if outlines.cup:
            cup = shapely.Polygon(outlines.cup.points)
            assert cup.is_valid and disc.covers(cup)
            assert np.isfinite(measure(outlines)).all()


def test_a_drag_reaches_the_pointer_and_fades_with_distance():
    change = edits.drag(CIRCLE, (50, 0), (60, 0), reach=30).radii - 50
    assert change[0] == pytest.approx(10, abs=0.01)
    assert change[8] == pytest.approx(5, abs=0.5)
    assert abs(change[48]) < 0.3


def test_placed_points_stay_through_later_edits():
    outline = edits.drag(CIRCLE, (50, 0), (60, 0))
    outline = edits.swell(edits.drag(outline, (35, 35), (25, 25)), 5, None)
    assert outline.points[[0, 12]] == pytest.approx(np.array([(60, 0), (25, 25)]), abs=0.01)


def test_growth_follows_the_weakest_evidence():
    change = edits.swell(CIRCLE, 4, np.where(np.arange(96) < 48, 0.06, 0.02)).radii - 50
    assert (change[20], change[70]) == pytest.approx((5.6, 2.4), abs=0.01)


def test_a_stroke_replaces_only_its_stretch():
    outline = edits.redraw(CIRCLE, [(40, -20), (40, 0), (40, 20)])
    assert outline.points[[0, 4, -4], 0] == pytest.approx(40, abs=0.01)
    assert outline.radii[30:66] == pytest.approx(50, abs=0.05)


def test_a_few_clicks_give_the_ellipse_through_them():
    truth = Outline.ellipse((30, 40), 80, 100)
    assert dice(edits.through([tuple(point) for point in truth.points[::24]]), truth) > 0.99
    assert edits.through([(0, 0), (10, 10), (20, 20)]) is None


def test_averaging_leaves_unknown_cups_out():
    assert average_marks([rings(0.4), rings(0.6), Marks(rings().disc)]).vcdr == pytest.approx(0.5, abs=0.002)
