import shutil

import numpy as np
import pytest

from fundus_viewer.gui.dialogs.profiles import ProfilesDialog
from fundus_viewer.gui.dialogs.retraining.dialog import RetrainingDialog
from fundus_viewer.review.offers import next_offer
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.rows import load_rows
from fundus_viewer.study.teaching import style_of
from fundus_viewer.workflows.profiles import list_profiles
from harness.samples import Windowless, another_eye, correct_cups, report, run, save, write_scaled_cups
from harness.window import LEFT, SHIFT, wait


def offer_in(folder):
    study = open_study(folder)
    offer = next_offer(study, load_rows(study), style_of(study))
    return offer.yes if offer else None


def test_after_a_few_drags_the_panel_the_ghost_and_the_list_show_the_style(sit_down, clinic):
    grader = sit_down(clinic)
    panel = grader.screen.panel
    for _ in range(4):
        plain = grader.session.shown.proposal.plain.marks
        gap = 0.75 * plain.cup.radii.mean() - grader.marks.cup.radii.mean()
        grader.drag_edge("cup", 0, (min(gap, -1.5), 0), modifiers=SHIFT)
        assert not panel.headline.style_note.isVisible()
        grader.press("Return")
    row = grader.session.row
    assert panel.headline.style_note.isVisible() and "adjusted to 4 of your eyes" in panel.headline.style_note.text()
    assert panel.headline.range.text() == "90% range {:.2f} to {:.2f}".format(*row.vcdr_range)
    assert grader.vcdr < row.model_vcdr - 0.06 and grader.view.scene.plain.vcdr == row.model_vcdr
    last = grader.session.listing.order[-1]
    wait(lambda: grader.session.listing.rows[last].style == row.style)
    wait(lambda: report(clinic)["19.jpg"]["style"] == row.style)
    assert report(clinic)["19.jpg"]["vcdr"] == f"{grader.session.listing.rows[last].vcdr:.3f}"


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_a_study_that_has_never_said_is_offered_the_style_once(answer, sit_down, clinic, qtbot):
    with open_study(clinic).writing() as db:
        db.execute("DELETE FROM properties WHERE name = 'style'")
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=4)
    grader = sit_down(clinic)
    bar = grader.screen.offer_bar
    wait(bar.isVisible)
    assert not grader.session.row.style
    qtbot.mouseClick(getattr(bar, answer), LEFT)
    wait(lambda: open_study(clinic).get("style") is (answer == "yes"))
    wait(lambda: bool(grader.session.row.style) is (answer == "yes"))
    assert not bar.isVisible() and offer_in(clinic) is None


def test_a_profile_is_kept_in_the_window_and_offered_to_a_folder_from_its_camera(
    sit_down, clinic, folder, tmp_path, qtbot
):
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=6)
    grader = sit_down(clinic)
    grader.choose("profiles")
    dialog = grader.dialog(ProfilesDialog)
    qtbot.keyClicks(dialog.name, "Room 2")
    qtbot.mouseClick(dialog.save, LEFT)
    wait(lambda: dialog.table.cells.rows)
    dialog.reject()
    assert [profile.name for profile in list_profiles()] == ["Room 2"]

    for seed in range(3):
        save(tmp_path / "other camera" / f"{seed}.jpg", np.pad(another_eye(seed), ((0, 0), (200, 200), (0, 0))))
    assert run("analyze", tmp_path / "other camera") == 0
    assert offer_in(tmp_path / "other camera") is offer_in(clinic) is None

    grader.window.open_folder(folder)
    wait(lambda: grader.session.study.root == folder and grader.screen.offer_bar.isVisible())
    assert "“Room 2”" in grader.screen.offer_bar.text.text()
    qtbot.mouseClick(grader.screen.offer_bar.yes, LEFT)
    wait(lambda: grader.session.shown and grader.vcdr < grader.session.row.model_vcdr - 0.06)


def test_a_run_is_offered_once_many_proposals_have_been_far_off(sit_down, clinic, tmp_path, qtbot):
    near, far = (write_scaled_cups(clinic, tmp_path / str(factor), factor) for factor in (0.95, 0.7))
    assert run("import", clinic, "--masks", near, "--grader", "Ann") == 0
    assert offer_in(clinic) is None
    assert run("import", clinic, "--masks", far, "--grader", "Ann") == 0
    assert offer_in(clinic) is None  # the style does all of that
    assert run("settings", clinic, "--masked", "--no-style") == 0
    assert offer_in(clinic) is None
    assert run("settings", clinic, "--no-masked") == 0
    grader = sit_down(clinic)
    wait(grader.screen.offer_bar.isVisible)
    qtbot.mouseClick(grader.screen.offer_bar.yes, LEFT)
    assert grader.dialog(RetrainingDialog).cancel.isVisible()
    wait(lambda: offer_in(clinic) is None)


def test_the_first_eye_has_the_style_of_masks_that_were_imported_before_any_analysis(sit_down, clinic, tmp_path):
    masks = write_scaled_cups(clinic, tmp_path / "masks", 0.75)
    for number in range(6):
        (masks / f"{number}.jpg.png").unlink()
    shutil.rmtree(clinic / "fundus-study")
    assert run("import", clinic, "--masks", masks, "--grader", "Ann") == 0
    grader = sit_down(clinic)
    grader.wait_for_outlines()
    assert grader.vcdr < 0.85 * grader.session.row.model_vcdr
