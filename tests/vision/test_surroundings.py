"""Photos on screens and pages, and with their colours mixed up."""

import cv2
import numpy as np
import pytest
from sklearn.datasets import load_sample_image

from fundus_viewer import analyze
from fundus_viewer.photos.field import find_fields
from fundus_viewer.photos.photo import Photo
from fundus_viewer.vision.pipeline.stages import Reason
from harness.samples import DISC, another_eye, retina


def on_a_screen(colour):
    """In a viewer with a title bar, a name and three thumbnails."""
    screen = np.full((1080, 1920, 3), colour, np.uint8)
    screen[:40], screen[40:, 1600:] = (240, 240, 240), (60, 60, 64)
    screen[150:950, 500:1300] = retina()
    for top in (100, 300, 500):
        screen[top : top + 160, 30:190] = retina()[::5, ::5]
    return cv2.putText(screen, "Jane Doe 1950-01-01", (500, 110), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2)


def sheet(rows, columns, gap, colour):
    pictures = [[another_eye(row * columns + column)[::2, ::2] for column in range(columns)] for row in range(rows)]
    margins = (gap, gap), (gap, gap), (0, 0)
    return np.vstack([np.hstack([np.pad(each, margins, constant_values=colour) for each in row]) for row in pictures])


@pytest.mark.parametrize("colour", [(0, 90, 160), (236, 233, 216), (128, 128, 128), (30, 30, 30), (255, 255, 255)])
def test_a_screenshot_gives_the_photos_result(colour):
    result, plain = analyze(on_a_screen(colour)), analyze(retina())
    assert (result.eye, result.fellow, result.vcdr) == ("OS", None, pytest.approx(plain.vcdr, abs=0.02))


@pytest.mark.parametrize("layout", [(2, 2, 10, 0), (2, 2, 0, 0), (1, 3, 12, 255), (3, 1, 12, 128), (2, 3, 5, 255)])
def test_a_sheet_of_three_or_more_is_refused(layout):
    assert analyze(sheet(*layout)).reason == Reason.SEVERAL


def test_two_eyes_of_the_same_side_get_a_result_each():
    result = analyze(
        np.hstack([retina(), cv2.warpAffine(retina(), cv2.getRotationMatrix2D(DISC, 25, 0.9), (800, 800))])
    )
    assert (result.eye, result.fellow.eye) == ("OS", "OS")


def test_a_disc_that_a_dim_grey_surround_cuts_is_refused():
    slide = np.pad(retina(), ((150, 150), (150, 150), (0, 0)))
    slide[100:-100, 100 : 150 + DISC[0] - 10] = 0
    haze = cv2.GaussianBlur(cv2.circle(slide * 0, (550, 550), 460, (26, 25, 26), -1), (0, 0), 25)
    assert analyze(np.maximum(slide, haze)).reason == Reason.DISC_CUT


def test_the_shadow_of_a_small_pupil_is_no_surround():
    photo = np.pad(retina(), ((30, 30), (30, 30), (0, 0)))
    shadow = cv2.GaussianBlur(cv2.circle(np.zeros(photo.shape), (780, 430), 230, (1, 1, 1), -1), (0, 0), 60)
    grey = (photo.max(axis=2, keepdims=True) > 20) * 24
    shaded = cv2.GaussianBlur((photo * (1 - shadow) ** 2 * 0.7).clip(grey).astype(np.uint8), (0, 0), 2)
    [field], [plain] = (find_fields(Photo.of(pixels)) for pixels in (shaded, photo))
    assert field.box.width == pytest.approx(plain.box.width, abs=8)


def test_swapped_red_and_blue_are_named_only_for_a_fundus():
    assert analyze(retina()[..., ::-1]).reason == Reason.SWAPPED
    assert analyze(load_sample_image("flower.jpg")[100:330, 200:430, ::-1]).reason == Reason.NOT_FUNDUS


def test_smaller_photos_beside_a_large_one_count_too():
    small = [np.pad(another_eye(seed)[::2, ::2], ((10, 10), (10, 10), (0, 0))) for seed in (1, 3)]
    large = np.pad(retina(), ((20, 20), (20, 20), (0, 0)))
    assert analyze(np.hstack([large, np.vstack(small)])).reason == Reason.SEVERAL
    assert analyze(np.hstack([large, np.vstack([small[0], small[0] * 0])])).fellow.eye == "OD"
