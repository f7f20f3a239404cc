import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from fundus_viewer.gui.dialogs.agreement import AgreementDialog
from fundus_viewer.gui.dialogs.grid import GridDialog
from fundus_viewer.gui.dialogs.history import HistoryDialog
from fundus_viewer.gui.dialogs.patients import PatientsDialog
from fundus_viewer.gui.dialogs.retraining.dialog import RetrainingDialog
from fundus_viewer.gui.dialogs.settings import SettingsDialog
from fundus_viewer.gui.dialogs.summary import SummaryDialog
from fundus_viewer.gui.dialogs.visits import VisitsDialog
from fundus_viewer.gui.menus.help import HelpDialog
from fundus_viewer.study.opening import open_study
from harness.samples import grade, report, run, write_scaled_cups
from harness.window import LEFT, TOP, wait


def test_the_grid_accepts_a_screenful_as_such_and_can_be_undone(sit_down, clinic, qtbot):
    grader = sit_down(clinic)
    grader.press("G")
    grid = grader.dialog(GridDialog)
    wait(grid.accept_all.isEnabled)
    qtbot.mouseClick(grid.tiles[0], LEFT)
    chosen = {tile.eye.entry.id for tile in grid.tiles if tile.isChecked()}
    grader.press("Return", "Esc")
    assert len(chosen) > 3
    assert {row["entry"] for row in report(clinic).values() if row["accepted_in_grid"] == "1"} == chosen
    grader.press("Ctrl+Z")
    assert grader.session.listing.reviewed == 0


def test_a_bar_of_the_histogram_filters_the_list(sit_down, folder, qtbot):
    grade(folder, "Ann", 0.87, position=2)
    grader = sit_down(folder)
    grader.press("S")
    plot = grader.dialog(SummaryDialog).histogram
    QApplication.processEvents()
    qtbot.mouseClick(
        plot.viewport(), LEFT, pos=plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(0.875, 0.5)))
    )
    assert [grader.session.listing.rows[key].file for key in grader.session.listing.order] == ["1_OS_20240105.jpg"]


def test_any_revision_can_be_restored(grader, qtbot):
    grader.drag_edge("cup", TOP, (0, 8))
    earlier = grader.marks
    grader.press("0", "J")
    history = grader.dialog(HistoryDialog)
    assert [cells[1:3] for cells in wait(lambda: history.table.cells.rows)] == [
        ("Ann", "marked no cup"),
        ("Ann", "dragged the cup"),
    ]
    history.table.selectRow(1)
    qtbot.mouseClick(history.restore, LEFT)
    assert grader.marks == earlier


def test_a_previewed_pattern_brings_the_fellow_eye_and_the_visits(grader, qtbot):
    grader.choose("patients")
    dialog = grader.dialog(PatientsDialog)
    qtbot.keyClicks(dialog.pattern, "{patient}_{eye}_{visit}")
    wait(dialog.apply.isEnabled)
    assert dialog.table.cells.rows[0] == ("1_OD_20230105.jpg", "1", "OD", "2023-01-05", "")
    qtbot.mouseClick(dialog.apply, LEFT)
    wait(lambda: grader.session.row.facts.patient)
    grader.press("L")
    assert "Left eye" in wait(
        lambda: grader.screen.fellow_view.scene.pyramid and grader.screen.fellow_view.scene.caption
    )
    grader.press("Right", "Y")
    dialog = grader.dialog(VisitsDialog)
    first, second = wait(lambda: dialog.visits)
    assert (
        second.on_vessels
        and np.corrcoef(first.plain[30:-30, 30:-30, 1].ravel(), second.plain[30:-30, 30:-30, 1].ravel())[0, 1] > 0.95
    )


def test_masking_then_merging_and_adjudicating(sit_down, folder, tmp_path, monkeypatch):
    copy = shutil.copytree(folder, tmp_path / "copy")
    grade(copy, "Bo", 0.7, position=1)
    grade(folder, "Ann", 0.3, position=1)
    grader = sit_down(folder, name="Lead")
    grader.choose("settings")
    grader.dialog(SettingsDialog).switches["masked"].setChecked(True)
    grader.press("Return")
    wait(lambda: grader.session.viewer.masked)
    assert grader.session.listing.reviewed == 0 and not grader.window.study_menus.actions["agreement"].isEnabled()
    grader.choose("lead")
    wait(lambda: not grader.session.viewer.masked)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(copy))
    grader.choose("merge")
    grader.dialog(QMessageBox).accept()
    wait(lambda: any(row.status == "disputed" for row in grader.session.listing.rows.values()))
    grader.choose("adjudicate")
    grader.wait_for_photo()
    assert len(grader.view.scene.rivals) == 2
    grader.press("Return")
    assert grader.session.row.status == "disputed"
    grader.press("7")
    assert grader.vcdr == 0.7
    grader.press("A", "Return")
    assert (grader.session.row.vcdr, grader.session.row.rule) == (pytest.approx(0.5, abs=0.002), "adjudicated")
    grader.choose("agreement")
    dialog = grader.dialog(AgreementDialog)
    assert wait(lambda: dialog.table.cells.rows)[0][:4] == ["Ann", "Bo", "assisted", "1"]


def test_an_eye_can_be_left_out_and_a_run_cancelled(sit_down, clinic, tmp_path, qtbot):
    assert run("import", clinic, "--masks", write_scaled_cups(clinic, tmp_path / "masks", 0.75), "--grader", "Ann") == 0
    grader = sit_down(clinic)
    grader.press("Ctrl+R")
    dialog = grader.dialog(RetrainingDialog)
    wait(lambda: dialog.queue.table.cells.rows)
    dialog.queue.table.selectRow(0)
    qtbot.mouseClick(dialog.queue.leave_out, LEFT)
    assert dialog.queue.readiness.text().startswith("19 corrected eyes")
    qtbot.mouseClick(dialog.start, LEFT)
    wait(lambda: dialog.run.loss_plot.curves)
    qtbot.mouseClick(dialog.cancel, LEFT)
    assert (open_study(clinic).settings().model, open_study(clinic).held_out()) == ("", {})


def test_the_help_fits_a_laptop(grader):
    grader.press("F1")
    size = grader.dialog(HelpDialog).size()
    assert size.width() <= 1366 and size.height() <= 700 and grader.window.minimumSizeHint().height() <= 600
