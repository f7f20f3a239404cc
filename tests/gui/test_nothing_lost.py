"""What the grader does while a photo loads, and on the way to another."""

import gc
import shutil
import threading
import weakref

import pytest
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtWidgets import QMessageBox

from fundus_viewer.gui.dialogs.settings import SettingsDialog
from fundus_viewer.review.loading import EyeLoader
from fundus_viewer.study.opening import open_study
from harness.samples import grade, report, run
from harness.window import LEFT, TOP, pause, wait

FIRST, SECOND = "1_OD_20230105.jpg", "1_OS_20230105.jpg"


@pytest.fixture
def slow_photo(grader, monkeypatch):
    """The grader has moved to the second eye, whose photo comes once this is called."""
    may_load, load = threading.Event(), EyeLoader.load
    monkeypatch.setattr(EyeLoader, "load", lambda loader, entry: may_load.wait() and load(loader, entry))
    grader.press("Right", waits=False)

    def let_it_come():
        may_load.set()
        grader.wait_for_photo()

    yield let_it_come
    may_load.set()


def test_keys_wait_for_the_photo_and_enter_does_not(slow_photo, grader):
    grader.press("2", "F", "Up", "Up", "Return", "1", waits=False)
    assert "not loaded yet" in grader.window.status_bar.currentMessage()
    slow_photo()
    row = grader.session.row
    assert (row.file, row.status, row.grading.findings, row.grading.flagged) == (SECOND, "draft", ("notch",), True)
    assert row.vcdr > row.model_vcdr + 0.01


def test_keys_for_an_eye_that_never_showed_reach_no_other(slow_photo, grader):
    grader.press("2", "Right", waits=False)
    assert "did nothing" in grader.window.status_bar.currentMessage()
    slow_photo()
    assert not any(row.grader for row in grader.session.listing.rows.values())


def test_a_drag_that_begins_while_the_photo_loads_goes_on(slow_photo, grader):
    start = grader.marks_on_screen.cup.points[TOP]
    grader.mouse(QEvent.Type.MouseButtonPress, start, LEFT, LEFT)
    slow_photo()
    end = grader.marks.cup.points[TOP] + (0, 10)
    grader.mouse(QEvent.Type.MouseMove, end, held=LEFT)
    grader.mouse(QEvent.Type.MouseButtonRelease, end, LEFT)
    assert (grader.session.row.file, grader.session.row.status) == (SECOND, "draft")
    assert grader.vcdr < grader.session.row.model_vcdr - 0.02


def test_a_note_typed_while_the_photo_loads_stays_with_its_eye(slow_photo, grader, folder):
    grader.press("M", waits=False)
    grader.type("blurred?")
    grader.session.step(1)
    slow_photo()
    assert grader.screen.panel.note.text() == ""
    grader.window.close()
    assert [row["note"] for row in report(folder).values()] == ["", "blurred?", "", ""]


@pytest.mark.parametrize(
    "move_on",
    [
        lambda grader: grader.screen.photo_list.select(text="2_OD"),
        lambda grader: grader.screen.controller.change_grader("Bo"),
        lambda grader: grader.session.set_adjudicating(True),
    ],
)
def test_a_note_that_was_not_sent_is_kept_on_moving_on(move_on, grader, folder):
    grader.press("M")
    grader.type("see again")
    move_on(grader)
    grader.wait_for_photo()
    grader.window.close()
    [revision] = open_study(folder).revisions()
    assert (revision.picture.path, revision.grader, revision.line) == (FIRST, "Ann", "grading")
    assert revision.grading.note == "see again"


def test_down_pages_after_a_click_in_the_list_until_the_photo_is_touched(grader, qtbot):
    qtbot.mouseClick(grader.screen.photo_list.view.viewport(), LEFT, pos=QPoint(100, 70))
    grader.press("Down", "Down", "Up")
    assert grader.session.row.file == "1_OS_20240105.jpg"
    assert not any(row.grader for row in grader.session.listing.rows.values())
    grader.press("C", "Down")
    assert (grader.session.row.file, grader.session.row.status) == ("1_OS_20240105.jpg", "draft")


def test_the_panel_shows_a_pending_draft_and_a_colleagues_findings(sit_down, folder):
    bo = sit_down(folder, name="Bo")
    bo.press("1", "Return")
    bo.window.close()
    grade(folder, "Ann", 0.5)
    grader = sit_down(folder)
    grader.session.go_to(grader.session.listing.order[0])
    grader.press("Down")
    assert grader.screen.panel.cautions.text().splitlines() == [
        "Needs a ruling: the graders differ on “disc haemorrhage”.",
        "Your earlier grading (vCDR 0.50) counts until you accept this draft.",
        f"The report has the mean of Ann and Bo: vCDR {grader.session.row.vcdr:.2f}.",
        "Bo marked: disc haemorrhage.",
    ]


def test_settings_that_are_saved_while_the_folder_is_away_arrive(grader, folder):
    grader.choose("settings")
    grader.dialog(SettingsDialog).switches["masked"].setChecked(True)
    away = folder.rename(folder.parent / "away")
    grader.press("Return")
    wait(grader.window.alarm.isVisible)
    away.rename(folder)
    wait(lambda: grader.session.viewer.masked)


def test_the_window_says_what_it_took_back_from_a_conflict_copy(sit_down, folder):
    path = open_study(folder).path
    older = path.read_bytes()
    grade(folder, "Ann", 0.7)
    path.rename(path.with_name("study-LAPTOP.sqlite"))
    path.write_bytes(older)
    assert "study-LAPTOP.sqlite" in sit_down(folder).dialog(QMessageBox).text()


def test_a_parent_of_two_studies_grades_into_each_and_offers_to_join_them(sit_down, folder, tmp_path, qtbot):
    days = tmp_path / "days"
    for day, photo in (("monday", FIRST), ("tuesday", SECOND)):
        (days / day).mkdir(parents=True)
        shutil.copy(folder / photo, days / day)
        assert run("patients", days / day, "--pattern", "{patient}_{eye}_{visit}", "--grader", "Lead") == 0
    grader = sit_down(days)
    for _ in range(2):
        grader.wait_for_outlines()
        grader.press("Return")
    wait(lambda: [open_study(day).revision_count() for day in days.iterdir()] == [2, 2])
    wait(grader.screen.offer_bar.isVisible)
    qtbot.mouseClick(grader.screen.offer_bar.yes, LEFT)
    next(button for button in grader.dialog(QMessageBox).buttons() if button.text() == "Join").click()
    wait(lambda: grader.session.study.root == days)
    assert all(row["status"] == "accepted" and row["asymmetry"] for row in report(days).values())


def test_a_closed_folder_leaves_nothing_of_its_list_or_photos_in_memory(grader, clinic):
    grader.press("Right", "Return")
    gc.freeze()  # as the window does after a long list
    left = [weakref.ref(each) for each in (grader.session.listing.snapshot, grader.session.shown.loaded.pyramid)]
    grader.window.open_folder(clinic)
    wait(lambda: grader.session.folder.path == clinic)
    pause(2.5)
    assert [each() for each in left] == [None, None]
