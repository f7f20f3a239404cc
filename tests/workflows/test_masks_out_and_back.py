"""Exported masks that are edited, kept for a while, and imported again."""

import numpy as np
import pytest
from PIL import Image

from fundus_viewer.study.opening import open_study
from harness.samples import Windowless, correct_cups, grade, report, run, write_scaled_cups

FIRST = "1_OD_20230105.jpg"


def save_without_signature(path, edit=lambda pixels: pixels):
    Image.fromarray(edit(np.asarray(Image.open(path)))).save(path)


def test_an_edited_mask_is_not_overwritten_until_it_has_been_imported(folder, tmp_path, capsys):
    masks = tmp_path / "masks"
    edited, only_saved, *_ = (masks / row["mask"] for row in report(folder, "--masks", masks).values())
    save_without_signature(edited, lambda pixels: np.roll(pixels, 9, axis=0))
    save_without_signature(only_saved)
    work = edited.read_bytes()
    grade(folder, "Bo", 0.8, position=1)
    assert [bool(row["mask"]) for row in report(folder, "--masks", masks).values()] == [False, True, True, True]
    assert edited.read_bytes() == work and f"{edited} has been edited" in capsys.readouterr().err
    assert run("import", folder, "--masks", masks, "--grader", "Ann") == 0
    row = report(folder, "--masks", masks)[FIRST]
    assert (row["status"], row["started_from"], row["mask"]) == ("corrected", "model", edited.name)


@pytest.mark.parametrize("is_remembered", [True, False], ids=["exported now", "exported by release 0.3.0"])
@pytest.mark.parametrize("keeps_signature", [True, False])
@pytest.mark.parametrize("importer", ["Ann", "Bo"])
def test_an_old_export_neither_reverts_work_nor_counts_as_a_grading(
    importer, keeps_signature, is_remembered, folder, tmp_path
):
    grade(folder, "Ann", 0.3)
    grade(folder, "Cy", 0.45)
    mask = tmp_path / "masks" / report(folder, "--masks", tmp_path / "masks")[FIRST]["mask"]
    if not keeps_signature:
        save_without_signature(mask)
    if not is_remembered:
        with open_study(folder).writing() as db:
            db.execute("DELETE FROM known_masks")
    grade(folder, "Ann", 0.55)
    before = report(folder)
    assert run("import", folder, "--masks", tmp_path / "masks", "--grader", importer) == 0
    assert report(folder) == before


def test_importing_the_same_masks_again_keeps_what_was_corrected_since(folder, tmp_path, capsys):
    masks = write_scaled_cups(folder, tmp_path / "masks", 0.8)
    assert run("import", folder, "--masks", masks, "--grader", "Ann") == 0
    grade(folder, "Ann", 0.6)
    assert run("import", folder, "--masks", masks, "--grader", "Ann") == 0
    assert "1 skipped: it holds only earlier work" in capsys.readouterr().out
    assert report(folder)[FIRST]["vcdr"] == "0.600"


def test_proposals_in_an_earlier_style_do_not_come_back_as_corrections(clinic, tmp_path):
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=4)
    report(clinic, "--masks", tmp_path / "masks")
    for path in (tmp_path / "masks").iterdir():
        save_without_signature(path)
    grade(clinic, "Ann", 0.2, position=4)
    before = report(clinic)
    assert run("import", clinic, "--masks", tmp_path / "masks", "--grader", "Ann") == 0
    assert report(clinic) == before
