import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from fundus_viewer.anatomy.outline import dice
from fundus_viewer.photos.annotations.files import read_drawing
from fundus_viewer.photos.masks import MaskError, render_mask
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.rows import load_rows
from harness.outline_files import ENCODINGS, LABELS, MASK, STEM, TRUTH, coco, labelme, picture, shape
from harness.samples import SIDE, grade, report, retina, rings, run, save


@pytest.fixture
def folder(folder):
    """Its left eye is the sample itself, on whose disc the outlines lie."""
    shutil.rmtree(folder / "fundus-study")
    save(folder / f"{STEM}.jpg", retina())
    assert run("analyze", folder) == 0
    return folder


def imported(folder, write, masks=None, options=()):
    (masks := masks or folder.parent / "masks").mkdir(exist_ok=True)
    write(masks)
    assert run("import", folder, "--masks", masks, "--grader", "Ann", *options) == 0
    return report(folder)[f"{STEM}.jpg"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_masks_as_people_have_them(encoding, folder):
    row = imported(folder, ENCODINGS[encoding])
    assert (row["status"], row["grader"], float(row["vcdr"])) == ("corrected", "Ann", pytest.approx(0.6, abs=0.01))
    assert dice(load_rows(open_study(folder))[1].marks.disc, TRUTH.disc) > 0.99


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
        (np.where(np.arange(SIDE)[:, None] < 363, MASK // 2, MASK), "grey levels"),
        (retina(), "colour"),
        (MASK | MASK[:, ::-1], "two separate places"),
        (render_mask(rings(0.97), SIDE, SIDE) == 128, "drawn as a line"),
        ((LABELS == 1) & (np.arange(SIDE)[:, None] < 390), "open on one side"),
        (render_mask(rings(0.97), SIDE, SIDE) // 2, "only a line around"),
        (MASK[:, ::-1], "far from the disc"),
        (cv2.resize(MASK[263:463, 28:228], (SIDE, SIDE), interpolation=cv2.INTER_NEAREST), "far from the disc"),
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


def test_an_outline_far_from_the_disc_needs_anywhere_even_before_analysis_unless_the_model_doubts(tmp_path):
    folder, flipped = save(tmp_path / "photos" / f"{STEM}.jpg", retina()).parent, picture(MASK[:, ::-1])
    assert imported(folder, flipped)["status"] == "automatic"
    assert imported(folder, flipped, options=["--anywhere"])["status"] == "corrected"
    dark = save(tmp_path / "dark" / f"{STEM}.jpg", retina() // 14).parent
    assert imported(dark, flipped)["status"] == "corrected"


def test_every_file_is_counted_with_its_cause_and_a_preview_stores_nothing(folder, capsys):
    def write(masks):
        labelme(shape("disc", TRUTH.disc), shape("cup", TRUTH.cup), shape("disc haemorrhage", TRUTH.cup))(masks)
        (masks / "notes.xml").touch()
        save(masks / "nobody.png", MASK)

    assert imported(folder, write, options=["--preview"])["status"] == "automatic"
    printed = capsys.readouterr().out
    assert f"1 stored: left out “disc haemorrhage” ({STEM}.json)" in printed
    assert "1 skipped: outlines are not read from this kind of file (notes.xml)" in printed
    assert "1 refused: no photo fits its name (nobody.png)" in printed
    assert "1 stored, 1 skipped, 1 refused." in printed


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (labelme(shape("Sehnerv", TRUTH.disc), shape("cup", TRUTH.cup)), "there is none; it has “Sehnerv”"),
        (coco(lambda part: [TRUTH.disc.points.ravel().tolist() if part == "disc" else [np.nan] * 10]), "is no number"),
    ],
)
def test_a_part_that_cannot_be_taken_is_named(write, cause, folder, tmp_path, capsys):
    (masks := tmp_path / "masks").mkdir()
    write(masks)
    assert run("import", folder, "--masks", masks, "--grader", "Ann") == 0
    printed = capsys.readouterr().out
    assert cause in printed and "0 stored" in printed


def test_a_box_is_not_guessed_into_an_outline(folder, capsys):
    box = {"label": "disc", "shape_type": "rectangle", "points": [[68, 303], [188, 423]]}
    assert imported(folder, labelme(box))["status"] == "automatic"
    corners = {"label": "disc", "points": [[68, 303], [188, 303], [188, 423], [68, 423]]}
    assert imported(folder, labelme(corners))["status"] == "automatic"
    assert capsys.readouterr().err.count("which is no outline") == 2


@pytest.mark.parametrize(
    ("limit", "encoding"),
    [
        ("files.MAX_RASTER_BYTES", "ours"),
        ("files.MAX_JSON_BYTES", "qupath"),
        ("vectors.MAX_SMALL_FILE_BYTES", "imagej's ovals"),
        ("vectors.MAX_SHAPES", "labelme"),
        ("vectors.MAX_POINTS", "papila"),
    ],
)
def test_what_is_over_a_limit_is_refused(limit, encoding, tmp_path, monkeypatch):
    ENCODINGS[encoding](tmp_path)
    path = next(tmp_path.glob(f"{STEM}*"))
    read_drawing(path)
    monkeypatch.setattr(f"fundus_viewer.photos.annotations.{limit}", 1)
    with pytest.raises(MaskError, match=r"over|to 1 points"):
        read_drawing(path)


def test_one_of_two_experts_has_to_be_chosen(folder, capsys):
    def write(masks):
        for expert, marks in enumerate((rings(0.6), rings(0.4)), 1):
            for part in ("disc", "cup"):
                np.savetxt(masks / f"{STEM}_{part}_exp{expert}.txt", marks.outline(part).points)

    assert imported(folder, write)["status"] == "automatic"
    assert "--expert chooses between: 1, 2" in capsys.readouterr().out
    assert imported(folder, write, options=["--expert", 2])["vcdr"] == "0.400"


def test_our_coco_export_brings_gradings_back_but_no_automatic_outline(folder, tmp_path):
    fresh = shutil.copytree(folder, tmp_path / "fresh", ignore=shutil.ignore_patterns("fundus-study"))
    grade(folder, "Ann", 0.7)
    assert run("export", folder, "--coco", tmp_path / "outlines.json") == 0
    for target in (fresh, fresh, folder):
        assert run("import", target, "--masks", tmp_path / "outlines.json", "--grader", "Ann") == 0
    assert [(row["status"], row["vcdr"] == "0.700") for row in report(fresh).values()] == [
        ("corrected", True),
        *[("automatic", False)] * 3,
    ]
    assert len(open_study(fresh).revisions()) == 1
    assert all(revision.action != "imported a mask" for revision in open_study(folder).revisions())


def test_a_flipped_mask_is_known_even_where_it_still_covers_most_of_the_disc(tmp_path):
    around_the_disc = np.s_[203:523, :272]
    folder = save(tmp_path / "photos" / f"{STEM}.jpg", retina()[around_the_disc]).parent
    assert imported(folder, picture(MASK[around_the_disc][:, ::-1]))["status"] == "automatic"
    assert imported(folder, picture(MASK[around_the_disc]))["status"] == "corrected"
