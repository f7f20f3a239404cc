import cv2
import numpy as np
import pytest

from fundus_viewer import analyze
from fundus_viewer.anatomy.analysis import DOUBTFUL
from fundus_viewer.photos.photo import Photo
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.pipeline import concluding
from fundus_viewer.vision.pipeline.stages import Reason
from fundus_viewer.workflows.analyse import load_analyzer
from harness.samples import DISC, FOVEA, SIDE, retina, with_blob_for_disc


@pytest.fixture(scope="module")
def plain():
    return analyze(retina())


def red_free():
    return retina()[..., [1, 1, 1]].copy()


GREY_FORMS = {
    "red-free": red_free,
    "one channel": lambda: retina()[..., 1],
    "grey": lambda: cv2.cvtColor(retina(), cv2.COLOR_RGB2GRAY),
    "tinted green": lambda: retina() * np.array([0, 1, 0], np.uint8),
    "with a coloured label": lambda: cv2.rectangle(red_free(), (600, 10), (790, 70), (255, 40, 0), cv2.FILLED),
}


@pytest.mark.parametrize("form", GREY_FORMS)
def test_a_grey_photo_measures_as_the_coloured_one_does(form, plain):
    result = analyze(GREY_FORMS[form]())
    assert (result.eye, result.vcdr) == ("OS", pytest.approx(plain.vcdr, abs=0.05))
    assert result.disc.mean(axis=0) == pytest.approx(DISC, abs=8)


def test_a_label_on_a_grey_disc_is_not_taken_for_its_cup_and_raises_doubt(plain):
    x, y = DISC
    result = analyze(cv2.rectangle(red_free(), (x + 25, y - 20), (x + 120, y + 20), (255, 255, 0), cv2.FILLED))
    assert result.vcdr == pytest.approx(plain.vcdr, abs=0.05) and result.doubt >= DOUBTFUL


def test_a_model_that_has_not_learned_grey_refuses_it_and_gives_no_fovea_or_quality():
    assert analyze(red_free(), model="sevastopolsky").reason == Reason.NOT_COLOUR
    coloured = analyze(retina(), model="sevastopolsky")
    assert coloured.vcdr and (coloured.fovea_x, coloured.quality) == (None, None)


def test_a_grey_scan_of_layers_gets_no_number():
    y, x = np.mgrid[:500, :760]
    depth = y - 200 - 70 * np.exp(-(((x - 380) / 60) ** 2))
    layers = sum(level * np.exp(-(((depth - at) / 9) ** 2)) for at, level in ((0, 220), (45, 110), (100, 240)))
    speckled = (layers + 20) * np.random.default_rng(0).gamma(6, 1 / 6, layers.shape)
    assert analyze(speckled.clip(0, 255).astype(np.uint8)).reason == Reason.NOT_FUNDUS


@pytest.mark.parametrize("seed", range(6))
def test_a_bright_blob_is_no_disc(seed):
    assert analyze(with_blob_for_disc(retina(), DISC, 120, seed)).vcdr is None


def analysis_of_a_flat_disc():
    """The sample, with its cup as dark as its rim."""
    y, x = np.mgrid[:SIDE, :SIDE]
    on_disc = ((48 - np.hypot(x - DISC[0], y - DISC[1])) / 10).clip(0, 1)[..., None]
    shading = cv2.GaussianBlur(retina().astype(np.float32), (0, 0), 4) + 1
    flat = retina() * (1 + on_disc * (np.array([245, 150, 105]) / shading - 1))
    [[analysis]] = load_analyzer(find_model(None), "cpu").analyse([Photo.of(flat.clip(0, 255).astype(np.uint8))])
    return analysis


def test_a_cup_without_pallor_is_doubtful():
    analysis = analysis_of_a_flat_disc()
    assert analysis.marks.cup and "the cup is hardly paler than the rim" in analysis.remarks


def test_if_it_also_counts_as_small_and_vague_the_disc_comes_without_it(monkeypatch):
    for limit, wider in (("SMALL_CUP", 0.9), ("NO_PALLOR", 0.2), ("NO_EDGE", 0.01)):
        monkeypatch.setattr(concluding, limit, wider)
    analysis = analysis_of_a_flat_disc()
    assert analysis.marks.vcdr is None and analysis.remarks[0] == "the cup cannot be made out"


def test_the_fovea_is_found_in_either_eye(plain):
    mirrored = analyze(retina()[:, ::-1])
    assert (plain.fovea_x, plain.fovea_y) == pytest.approx(FOVEA, abs=15)
    assert (SIDE - mirrored.fovea_x, mirrored.fovea_y) == pytest.approx(FOVEA, abs=15)


@pytest.mark.parametrize("reach", [85, 125])
def test_a_crop_has_no_fovea(reach):
    result = analyze(retina()[DISC[1] - reach : DISC[1] + reach, DISC[0] - reach : DISC[0] + reach])
    assert result.vcdr and (result.fovea_x, result.fovea_y) == (None, None)


@pytest.mark.parametrize(("quarters", "remark"), [(1, "on its side"), (2, "upside down"), (3, "on its side")])
def test_a_turned_photo_is_doubtful_and_has_no_eye(quarters, remark):
    turned = Photo.of(np.ascontiguousarray(np.rot90(retina(), quarters)))
    [[analysis]] = load_analyzer(find_model(None), "cpu").analyse([turned])
    assert analysis.eye is None and analysis.doubt >= DOUBTFUL and remark in analysis.remarks[0]


def test_a_clean_photo_is_good(plain):
    assert (plain.quality, plain.quality_reason) == ("good", "")


def veiled(pixels, share):
    is_lit = pixels.max(axis=2, keepdims=True) > 20
    return (pixels * (1 - share) + share * is_lit * np.array([200, 120, 90])).astype(np.uint8)


@pytest.mark.parametrize(
    ("spoil", "quality", "cause"),
    [
        (lambda pixels: pixels // 3, "usable", "dark"),
        (lambda pixels: pixels // 14, "poor", "dark"),
        (lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 7), "poor", "blurred"),
        (lambda pixels: cv2.multiply(pixels, (2.2,) * 3), "poor", "overexposed"),
        (lambda pixels: veiled(pixels, 0.9), "poor", "veiled"),
    ],
)
def test_quality_names_the_fault(spoil, quality, cause):
    result = analyze(spoil(retina()))
    assert (result.quality, result.quality_reason) == (quality, cause)


def test_a_fifth_of_the_brightness_is_remarked_on():
    assert analyze(retina() // 5).quality_reason == "dark"


def test_the_heatmap_is_fine_and_speaks_for_tilt_whatever_the_verdict():
    [[analysis]] = load_analyzer(find_model(None), "cpu").analyse([Photo.of(retina())])
    assert analysis.tilted is False and analysis.heatmap.is_for_tilt
    assert min(analysis.heatmap.values.shape) >= 14
