import shutil
from dataclasses import replace

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QMessageBox

from fundus_viewer.gui.dialogs.export import ExportDialog
from fundus_viewer.gui.dialogs.retraining.dialog import RetrainingDialog
from fundus_viewer.gui.window.welcome import Welcome
from fundus_viewer.study.opening import open_study
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.device import choose_device
from fundus_viewer.vision.model_file import read_model, write_model
from harness.samples import another_eye, read_csv, report, save
from harness.window import LEFT, PLAIN, SHIFT, TOP, wait


def test_open_drag_accept_reopen_and_export(sit_down, clinic):
    shutil.rmtree(clinic / "fundus-study")
    grader = sit_down(clinic, name=None)
    wait(grader.dialog(QInputDialog).focusWidget().hasFocus)
    grader.type("Dr Kim")
    grader.press("Return")
    wait(lambda: grader.session.viewer.grader == "Dr Kim")
    grader.wait_for_outlines()
    proposed = grader.vcdr
    grader.drag_edge("cup", TOP, (0, 10))
    assert grader.vcdr < proposed - 0.05
    grader.drag_edge("cup", 0, (-8, 0), modifiers=SHIFT)
    corrected = grader.vcdr
    grader.press("Return")
    wait(lambda: all(row.status != "pending" for row in grader.session.listing.rows.values()))
    assert grader.window.status_bar.device_label.text() == f"Runs on: {choose_device().label}"
    grader.window.close()

    grader = sit_down(clinic, name=None)
    assert (grader.session.row.file, grader.screen.photo_list.progress.text()) == ("1.jpg", "1 of 20 reviewed")
    grader.press("Ctrl+E")
    grader.dialog(ExportDialog)
    grader.press("Return")
    box = grader.dialog(QMessageBox)
    assert "Exported 20 eyes" in box.text()
    box.accept()
    row = read_csv(clinic / "fundus-study" / "export" / "report.csv")[0]
    assert (row["status"], row["grader"], float(row["vcdr"])) == (
        "corrected",
        "Dr Kim",
        pytest.approx(corrected, abs=0.006),
    )
    assert (clinic / "fundus-study" / "export" / "masks" / row["mask"]).exists()


def test_the_sample_opens_from_the_welcome_screen(sit_down, qtbot):
    grader = sit_down()
    qtbot.mouseClick(grader.window.findChild(Welcome).sample, LEFT)
    grader.wait_for_outlines()
    assert grader.screen.panel.headline.eye.text().strip() == "Left eye (OS)?"


def test_a_dropped_folder_opens_and_becomes_recent(sit_down, folder, clinic):
    grader, dropped = sit_down(folder), QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(clinic))])
    grader.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, PLAIN))
    wait(lambda: len(grader.session.listing.rows) == 20)
    grader.wait_for_photo()
    grader.press("Right")
    assert (grader.session.row.file, grader.window.preferences.recent) == ("1.jpg", [clinic, folder])


def test_a_workers_error_reaches_the_user(sit_down, folder):
    open_study(folder).set(model="adapted-12345678")
    assert "adapted-12345678” is missing" in sit_down(folder).dialog(QMessageBox).text()


def test_cancelling_and_closing_mid_analysis(sit_down, tmp_path, qtbot):
    first = save(tmp_path / "p" / "0.jpg", another_eye(0))
    for number in range(1, 400):
        shutil.copy(first, first.with_name(f"{number}.jpg"))
    grader = sit_down(first.parent)
    wait(lambda: len(grader.session.listing.rows) == 400)
    grader.session.go_to(grader.session.listing.order[-1])
    grader.wait_for_outlines()
    qtbot.mouseClick(grader.window.status_bar.cancel, LEFT)
    wait(grader.window.status_bar.cancel.isHidden)
    grader.press("F5")
    wait(grader.window.status_bar.cancel.isVisible)
    grader.window.close()
    rows = report(first.parent)
    assert rows["399.jpg"]["status"] == "automatic" and rows["350.jpg"]["status"] == "pending"


def test_a_vanished_folder_raises_the_alarm_until_it_is_back(grader, folder):
    away = folder.rename(folder.parent / "away")
    grader.drag_edge("cup", TOP, (0, 10))
    wait(grader.window.alarm.isVisible)
    away.rename(folder)
    wait(grader.window.alarm.isHidden)
    assert open_study(folder).revision_count() == 1


@pytest.mark.parametrize("lose", [lambda path: path.write_bytes(b"rubbish" * 1000), lambda path: path.unlink()])
def test_a_damaged_or_deleted_study_can_be_restored_from_the_window(lose, sit_down, folder):
    lose(open_study(folder).path)
    grader = sit_down()
    grader.window.open_folder(folder)
    next(button for button in grader.dialog(QMessageBox).buttons() if "Restore" in button.text()).click()
    grader.wait_for_outlines()
    assert len(grader.session.listing.rows) == 4


def test_the_photo_has_the_keys_from_the_moment_that_a_folder_opens(sit_down, folder, monkeypatch):
    grader, focused = sit_down(), []
    wait(grader.window.isActiveWindow)

    def note_the_focus(folder):
        focused.append((QApplication.focusWidget(), grader.view.isVisible()))

    monkeypatch.setattr(grader.window.preferences, "opened", note_the_focus)
    grader.window.open_folder(folder)
    assert wait(lambda: focused) == [(grader.view, True)]


def test_no_restore_is_offered_for_another_error_whatever_its_words(sit_down, tmp_path):
    grader = sit_down()
    grader.window.open_folder(tmp_path / "fundus-viewer restore")
    assert [button.text() for button in grader.dialog(QMessageBox).buttons()] == ["OK"]


def test_an_imported_model_is_one_click_from_being_used(grader, qtbot, tmp_path, monkeypatch):
    default = read_model(find_model(None))
    path = tmp_path / "site.safetensors"
    site = write_model(path, replace(default, description=replace(default.description, name="site")))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    grader.press("Ctrl+R")
    dialog = grader.dialog(RetrainingDialog)
    dialog.tabs.setCurrentWidget(dialog.versions)
    wait(lambda: dialog.versions.table.cells.rows)
    qtbot.mouseClick(dialog.versions.import_, LEFT)
    wait(lambda: len(dialog.versions.table.cells.rows) == 3)
    qtbot.mouseClick(dialog.versions.use, LEFT)
    wait(lambda: grader.session.row.model == site.id)
    assert grader.session.settings.model == site.id
