import cv2
import numpy as np
import pytest
from sklearn.datasets import load_sample_image

import fundus_viewer
from fundus_viewer import FundusError, analyze
from fundus_viewer.photos.photo import Photo
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.pipeline import finding
from fundus_viewer.vision.pipeline.stages import Reason
from fundus_viewer.vision.runner import Runner
from fundus_viewer.workflows.analyse import load_analyzer
from harness.samples import DISC, SAMPLE, another_eye, retina, save


@pytest.fixture(scope="module")
def plain():
    return analyze(retina())


def test_the_sample_is_measured(plain):
    assert (plain.status, plain.eye, plain.tilted) == ("automatic", "OS", False)
    assert plain.disc.mean(axis=0) == pytest.approx(DISC, abs=8)
    assert 0.2 < plain.vcdr < 0.7
    assert (plain.mask == 255).any(1).sum() / plain.mask.any(1).sum() == pytest.approx(plain.vcdr, abs=0.015)


def test_the_mirror_image_is_the_other_eye(plain):
    mirrored = analyze(retina()[:, ::-1])
    assert (mirrored.eye, mirrored.vcdr) == ("OD", pytest.approx(plain.vcdr, abs=0.02))


def with_text():
    return cv2.putText(retina(), "DOE 12/03/1950 OS", (5, 30), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2)


@pytest.mark.parametrize(
    ("picture", "shift"),
    [
        (lambda: np.pad(retina(), ((100, 300), (700, 500), (0, 0))), (700, 100)),
        (lambda: retina()[DISC[1] - 85 : DISC[1] + 85, DISC[0] - 85 : DISC[0] + 85], (85 - DISC[0], 85 - DISC[1])),
        (with_text, (0, 0)),
    ],
)
def test_framing_does_not_matter(picture, shift, plain):
    result = analyze(picture())
    assert result.disc.mean(axis=0) - shift == pytest.approx(plain.disc.mean(axis=0), abs=5)
    assert result.vcdr == pytest.approx(plain.vcdr, abs=0.06)


def test_a_stretched_photo_fakes_no_ovality(plain):
    result = analyze(cv2.resize(retina(), None, fx=0.7, fy=1, interpolation=cv2.INTER_AREA))
    assert (result.ovality, result.tilted) == (pytest.approx(plain.ovality, abs=0.04), False)


def test_both_eyes_give_two_results_and_a_stereo_pair_one():
    both = analyze(np.hstack([another_eye(1), another_eye(2)]))
    assert (both.eye, both.fellow.eye) == ("OD", "OS")
    assert both.fellow.disc[:, 0].min() > 800
    strip = retina()[200:520, 30:270]
    for stereo in (np.hstack([retina(), retina()]), np.hstack([strip, strip])):
        result = analyze(stereo)
        assert result.fellow is None and 100 < np.ptp(result.disc[:, 0]) < 150


@pytest.mark.parametrize(
    ("picture", "reason"),
    [
        (lambda: load_sample_image("china.jpg"), Reason.NOT_FUNDUS),
        (lambda: load_sample_image("flower.jpg"), Reason.NOT_FUNDUS),
        (lambda: np.zeros((300, 300, 3), np.uint8), Reason.NOT_FUNDUS),
        (lambda: np.full((1, 1, 3), 200, np.uint8), Reason.NOT_FUNDUS),
        (lambda: retina()[200:600, 300:700], Reason.NO_DISC),
        (lambda: retina()[:, DISC[0] - 10 :], Reason.DISC_CUT),
    ],
)
def test_no_number_without_a_whole_disc(picture, reason):
    result = analyze(picture())
    assert (result.status, result.reason, result.vcdr, result.mask) == ("failed", reason, None, None)


@pytest.mark.parametrize(
    "spoil", [lambda p: cv2.GaussianBlur(p, (0, 0), 7), lambda p: p // 14, lambda p: cv2.multiply(p, (2.2,) * 3)]
)
def test_blur_and_poor_exposure_raise_doubt(spoil, plain):
    result = analyze(spoil(retina()))
    assert result.status == "automatic" and result.doubt > max(0.5, plain.doubt)


def test_glare_on_a_dim_photo_does_not_hide_the_disc(plain):
    picture = retina() // 6
    picture[-150:][retina()[-150:].max(axis=2) > 20] = 255
    result = analyze(picture)
    assert (result.eye, result.vcdr) == ("OS", pytest.approx(plain.vcdr, abs=0.03))


@pytest.mark.parametrize("brightness", [15, 50])
def test_a_reflection_on_a_cataract_gets_no_number(brightness):
    reflection = cv2.GaussianBlur(cv2.circle(retina() * 0, (420, 380), 35, (brightness,) * 3, -1), (0, 0), 10)
    noise = np.random.default_rng(0).integers(4, size=reflection.shape, dtype=np.uint8)
    lit = retina().max(axis=2, keepdims=True) > 20
    result = analyze((cv2.blur(retina(), (401, 401)) // 2 + reflection + noise) * lit)
    assert (result.status, result.vcdr) == ("failed", None)


def test_many_files_come_back_in_order_and_a_bad_one_fails_alone(tmp_path):
    paths = [save(tmp_path / f"{seed}.png", another_eye(seed)) for seed in range(5)]
    results = list(fundus_viewer.analyze_many([*paths[:2], tmp_path / "gone.jpg", *paths[2:]]))
    assert "cannot be read" in results.pop(2).reason
    assert [result.vcdr for result in results] == pytest.approx([analyze(path).vcdr for path in paths], abs=0.003)


def test_bad_input_raises_with_its_cause(tmp_path):
    with pytest.raises(FundusError, match=r"gone\.jpg"):
        analyze(tmp_path / "gone.jpg")
    with pytest.raises(FundusError, match="height, width, 3"):
        analyze(np.zeros((3, 50, 50)))
    with pytest.raises(FundusError, match="cannot be used"):
        analyze(SAMPLE, device="abacus")


def test_floats_give_the_same_result(plain):
    assert analyze(retina() / 255).vcdr == pytest.approx(plain.vcdr, abs=1e-4)


def test_closer_looks_share_a_batch_as_first_looks_do(monkeypatch):
    monkeypatch.setattr(finding, "SURE", 2)  # so that the finder hesitates on every photo
    batches, predict = [], Runner._predict

    def counted(runner, pixels):
        batches.append((runner.spec.view, len(pixels)))
        return predict(runner, pixels)

    monkeypatch.setattr(Runner, "_predict", counted)
    analyses = load_analyzer(find_model(None), "cpu").analyse([Photo.of(another_eye(seed)) for seed in range(5)])
    assert [size for view, size in batches if view == "field"] == [5, 5]
    assert [analysis.eye for [analysis] in analyses] == ["OS", "OD", "OS", "OD", "OS"]
