import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fundus_viewer.anatomy.outline import Outline, dice


def painted(outline, side=200):
    mask = np.zeros((side, side), np.uint8)
    outline.paint(mask, 1)
    return mask > 0


def test_a_pixel_belongs_when_its_centre_is_inside():
    rows, columns = np.nonzero(painted(Outline.ellipse((100, 50), 40, 20)))
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (80, 119, 40, 59)


@given(st.floats(70, 130), st.floats(70, 130), st.floats(30, 120), st.floats(0.6, 1), st.floats(0, 180))
def test_a_mask_gives_its_outline_back(x, y, height, ovality, degrees):
    outline = Outline.ellipse((x, y), height * ovality, height, degrees)
    traced = Outline.from_mask(painted(outline))
    assert traced.centre == pytest.approx(outline.centre, abs=0.25)
    assert traced.area == pytest.approx(painted(outline).sum(), rel=0.01)
    assert dice(traced, outline) > 0.97


def test_specks_and_holes_in_a_mask_are_ignored():
    outline = Outline.ellipse((100, 100), 80, 80)
    mask = painted(outline)
    mask[3:6, 3:6], mask[95:105, 95:105] = True, False
    assert dice(Outline.from_mask(mask), outline) > 0.99


def test_painting_beyond_the_photo_does_not_wrap_around():
    assert not painted(Outline.ellipse((-100, -100), 50, 50)).any()
    assert painted(Outline.ellipse((0, 0), 50, 50)).sum() == pytest.approx(np.pi * 25**2 / 4, rel=0.03)
