import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from fundus_viewer.anatomy.outline import dice
from fundus_viewer.photos.masks import render_mask
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.rows import load_rows
from harness.samples import SIDE, grade, report, rings, run, save

STEM = "1_OS_20230105"
TRUTH = rings(0.6)
MASK = render_mask(TRUTH, SIDE, SIDE)
LABELS = (MASK > 0).astype(np.uint8) + (MASK == 255)


def labelme(masks):
    shapes = [
        {"label": label, "points": o.points[::2].tolist()}
        for label, o in (("Optic Disc", TRUTH.disc), ("cup", TRUTH.cup))
    ]
    (masks / f"{STEM}.json").write_text(json.dumps({"shapes": shapes, "imageWidth": SIDE, "imageHeight": SIDE}))


def palette(masks):
    image = Image.fromarray(LABELS).convert("P")
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    image.save(masks / f"{STEM}.png")


ENCODINGS = {
    "ours": lambda masks: save(masks / f"{STEM}.png", MASK),
    "refuge": lambda masks: save(masks / f"{STEM}.bmp", np.array([255, 128, 0], np.uint8)[LABELS]),
    "labels": lambda masks: save(masks / f"{STEM}_mask.PNG", LABELS),
    "colour": lambda masks: save(masks / f"{STEM}.jpg.png", np.dstack([MASK] * 3)),
    "twice the size": lambda masks: save(masks / f"{STEM}.png", MASK.repeat(2, 0).repeat(2, 1)),
    "two files": lambda masks: [
        save(masks / f"{STEM}_{part}.png", n < LABELS) for n, part in enumerate(("disc", "cup"))
    ],
    "two folders": lambda masks: [
        save(masks / part / f"{STEM}.png", n < LABELS) for n, part in enumerate(("Disc", "Cup"))
    ],
    "palette": palette,
    "labelme": labelme,
}


def imported(folder, write, masks=None):
    (masks := masks or folder.parent / "masks").mkdir(exist_ok=True)
    write(masks)
    assert run("import", folder, "--masks", masks, "--grader", "Ann") == 0
    return report(folder)[f"{STEM}.jpg"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_masks_as_people_have_them(encoding, folder):
    row = imported(folder, ENCODINGS[encoding])
    assert (row["status"], row["grader"], float(row["vcdr"])) == ("corrected", "Ann", pytest.approx(0.6, abs=0.01))


@pytest.mark.parametrize("place", ["masks", "."])
def test_masks_may_lie_among_the_photos(place, folder):
    assert imported(folder, ENCODINGS["ours"], folder / place)["status"] == "corrected"


def test_a_mask_without_a_cup_leaves_it_unknown(folder):
    row = imported(folder, lambda masks: save(masks / f"{STEM}.png", MASK > 0))
    assert (row["status"], row["cup"], row["vcdr"], row["ddls"]) == ("corrected", "unknown", "", "")


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (MASK * 0, "blank"),
        (MASK[:500], "800 × 500"),
        (cv2.GaussianBlur(MASK, (5, 5), 0), "grey levels"),
        ((MASK > 0) * np.where(np.arange(SIDE) < 128, 1, 2).astype(np.uint8), "ambiguous"),
    ],
)
def test_a_doubtful_mask_is_refused_with_its_cause(pixels, cause, folder, capsys):
    assert imported(folder, lambda masks: save(masks / f"{STEM}.png", pixels))["status"] == "automatic"
    assert cause in capsys.readouterr().err


def test_a_name_that_fits_two_photos_is_not_guessed(folder, capsys):
    shutil.copy(folder / f"{STEM}.jpg", folder / f"{STEM}.jpeg")
    assert imported(folder, ENCODINGS["ours"])["status"] == "automatic"
    assert "could be" in capsys.readouterr().err


def test_export_then_import_keeps_gradings_and_never_makes_automatic_masks_corrections(folder, tmp_path):
    fresh = shutil.copytree(folder, tmp_path / "fresh")
    grade(folder, "Ann", 0.7)
    assert run("export", folder, "--masks", tmp_path / "masks") == 0
    resaved = tmp_path / "masks" / f"{STEM}.jpg.mask.png"
    save(resaved, np.asarray(Image.open(resaved)))
    for _ in range(2):
        assert run("import", fresh, "--masks", tmp_path / "masks", "--grader", "Ann") == 0
    before, after = (load_rows(study)[0].marks for study in map(open_study, (folder, fresh)))
    assert min(dice(before.disc, after.disc), dice(before.cup, after.cup)) >= 0.99
    assert [row["status"] for row in report(fresh).values()] == ["corrected", *["automatic"] * 3]
    assert len(open_study(fresh).revisions()) == 1
