"""No key is pressed here, and only controls that are on show are clicked."""

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from fundus_viewer.anatomy.ellipses import Ellipse
from fundus_viewer.anatomy.outline import Outline, dice
from fundus_viewer.gui.dialogs.export import ExportDialog
from fundus_viewer.gui.dialogs.retraining.dialog import RetrainingDialog
from fundus_viewer.gui.screen import first_eye
from harness.samples import read_csv, retina, run, save
from harness.window import RIGHT, TOP, pause, wait

ACCEPT = "Accept  (Enter)"


def at_hour(disc, hour, distance=1.0):
    angle = np.radians(30 * hour)
    return disc.box.centre + distance * disc.diameter / 2 * np.array([np.sin(angle), -np.cos(angle)])


def draw(grader, outline):
    for point in outline.points[::16]:
        grader.click(point)
    grader.click_on("Finish")


def accept(grader):
    grader.click_on(ACCEPT)
    grader.wait_for_outlines()


def test_open_correct_draw_place_export_and_retrain(sit_down, clinic, monkeypatch):
    assert run("settings", clinic, "--no-style") == 0  # so that the network has everything to learn
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(clinic))
    grader = sit_down()
    grader.click_on("Open a folder…")
    grader.wait_for_outlines()

    proposed, disc = grader.vcdr, grader.marks.disc
    grader.drag_edge("cup", TOP, (0, 10))
    assert grader.vcdr < proposed - 0.05
    grader.click_on("Undo")
    assert grader.vcdr == proposed
    grader.click_on("Mark", then_pick="Place a disc haemorrhage")
    grader.click(at_hour(disc, 7))
    for _ in range(19):
        cup = grader.marks.cup
        grader.click_on("Draw")
        draw(grader, Outline(cup.centre, 0.75 * cup.radii))
        accept(grader)

    grader.click_on("Export")
    grader.click_on("Export", within=grader.dialog(ExportDialog))
    grader.click_on("OK", within=grader.dialog(QMessageBox))
    row = read_csv(clinic / "fundus-study" / "export" / "report.csv")[0]
    assert (row["status"], row["haemorrhage"], row["haemorrhage_hours"]) == ("corrected", "1", "7")
    assert float(row["vcdr"]) == pytest.approx(0.75 * proposed, abs=0.02)

    before = grader.session.row
    grader.click_on("Retrain")
    dialog = grader.dialog(RetrainingDialog)
    wait(lambda: "19 corrected eyes" in dialog.queue.readiness.text())
    grader.click_on("Retrain", within=dialog)
    outcome = wait(lambda: dialog.run_result, 400)
    assert outcome.model and len(dialog.run.dice_plot.dices) == 19, outcome.message
    assert not any(ours in dialog.run.message.text() for ours in ("Dice", outcome.model))
    wait(lambda: grader.session.row.model == outcome.model)
    assert grader.session.row.vcdr < before.vcdr - 0.04

    dialog.tabs.setCurrentWidget(dialog.versions)
    wait(lambda: [name for name, *_ in dialog.versions.table.cells.rows][::2] == ["Standard", "Retrained"])
    dialog.versions.table.selectRow(0)
    grader.click_on("Use this model", within=dialog)
    wait(lambda: grader.session.row.model == before.model)


def test_drawing_from_nothing_with_finish_and_cancel(sit_down, tmp_path):
    save(tmp_path / "photos" / "macula.jpg", retina()[200:600, 300:700])
    grader = sit_down(tmp_path / "photos")
    wait(lambda: grader.session.row.status == "failed" and grader.session.shown)
    grader.click_on("Draw")
    grader.click((50, 50))
    assert not grader.screen.guidance_bar.finish.isEnabled()
    grader.click_on("Cancel")
    assert grader.marks is None
    grader.click_on("Draw")
    grader.click((50, 50))
    grader.click_on("Undo")
    draw(grader, Outline.ellipse((200, 200), 100, 100))
    assert "cup's edge" in grader.screen.guidance_bar.text.text()
    draw(grader, Outline.ellipse((200, 200), 40, 40))
    assert grader.vcdr == pytest.approx(0.4, abs=0.01)


def test_accept_with_an_unused_drawing_tool_in_hand_accepts_what_is_on_show(grader):
    first, marks = grader.session.current, grader.marks
    grader.click_on("Draw")
    accept(grader)
    row = grader.session.listing.rows[first]
    assert (row.status, row.marks) == ("accepted", marks)


def test_the_first_eye_teaches_once(sit_down, folder):
    grader = sit_down(folder, is_newcomer=True)
    assert grader.view.hint == first_eye.DRAG
    grader.drag_edge("cup", TOP, (0, 5))
    assert grader.view.hint == first_eye.ENTER
    accept(grader)
    assert grader.view.hint == "" == sit_down(folder, is_newcomer=True).view.hint


def test_hovering_says_which_outline_a_drag_would_take(grader):
    for name in ("disc", "cup"):
        grader.hover(grader.marks.outline(name).points[TOP])
        assert f"the {name}'s edge" in grader.screen.guidance_bar.text.text()
        assert grader.view.active_mark() == name


def test_ellipses_are_sized_by_their_handles_and_stay_in_hand(grader):
    grader.click_on("Ellipse")
    for _ in range(2):
        before, height = Ellipse.fitted(grader.marks.cup.points), grader.marks.disc.box.height
        top = np.array(before.handles["top"])
        grader.drag(top, top + np.array([0, 4]), top + np.array([0, 8]))
        cup = grader.marks.cup
        assert dice(cup, Ellipse.fitted(cup.points).outline) > 0.998
        assert grader.vcdr == pytest.approx((2 * before.half_height - 8) / height, abs=0.01)
        accept(grader)


def test_the_ruler_reads_disc_diameters_and_millimetres(sit_down, folder):
    assert run("settings", folder, "--mm-per-pixel", "0.015") == 0
    grader = sit_down(folder)
    start, height = np.array(grader.marks.disc.centre), grader.marks.disc.box.height
    grader.click_on("Ruler")
    grader.drag(start, start + np.array([10, 10]), start + np.array([30, 40]))
    assert grader.screen.editor.tool.reading == f"{50 / height:.2f} disc diameters · 0.75 mm"
    grader.click(start)
    grader.click(start + np.array([0, 20]))
    assert grader.screen.editor.tool.reading.endswith("0.30 mm")
    grader.click_on("Done")
    assert grader.session.row.status == "automatic"


def test_a_right_click_places_and_removes_and_a_drag_moves(grader):
    disc, places = grader.marks.disc, grader.screen.panel.findings.places
    grader.click(at_hour(disc, 5), RIGHT)
    grader.pick("Notch here")
    assert places["notch"].text() == "5 o'clock"
    grader.drag(at_hour(disc, 5), at_hour(disc, 3), at_hour(disc, 12))
    assert (places["notch"].text(), grader.marks.disc) == ("12 o'clock", disc)
    grader.click(at_hour(disc, 12), RIGHT)
    grader.pick("Remove this notch")
    assert (grader.session.shown.findings, places["notch"].text()) == ((), "Place…")


def test_atrophy_is_outlined_freehand(grader):
    disc = grader.marks.disc
    grader.click_on("Place the peripapillary atrophy")
    grader.drag(disc.box.centre, *(at_hour(disc, hour, 1.5) for hour in np.linspace(1, 5, 30)))
    area, _, _, hours, _ = grader.screen.panel.findings.places["atrophy"].text().split()
    circle = np.pi * (0.75 * disc.diameter) ** 2
    assert (float(area.rstrip("%")) / 100, float(hours)) == (
        pytest.approx((circle / disc.area - 1) / 3, abs=0.05),
        pytest.approx(4, abs=0.2),
    )


def test_the_fovea_is_dragged_and_the_quality_and_eye_overruled(grader):
    grader.click_on("Overview")
    fovea, eye = np.array(grader.session.row.fovea), grader.session.row.eye
    grader.drag(fovea, fovea + 10, fovea + 30)
    grader.click_on("Quality", then_pick="Poor")
    assert grader.screen.panel.headline.eye.text().endswith("?")
    grader.click_on("Confirm")
    row = grader.session.row
    assert (row.fovea, row.quality) == (pytest.approx(fovea + 30), ("poor", ""))
    assert (row.eye, row.eye_source, row.status) == (eye, "grader", "automatic")
    assert not grader.screen.panel.headline.eye.text().endswith("?")


def test_a_cup_that_cannot_be_judged_keeps_the_disc(grader):
    grader.drag_edge("cup", TOP, (0, 8))
    before = grader.marks
    grader.click_on("The cup cannot be judged")
    assert (grader.marks.disc, grader.marks.cup, grader.screen.panel.headline.vcdr.text()) == (before.disc, None, "–")
    grader.click_on("The cup cannot be judged")
    assert grader.marks == before


def test_the_list_has_a_menu_and_can_show_the_referred_alone(grader):
    rows, second = grader.screen.photo_list.view, grader.session.listing.order[1]
    place = rows.visualRect(rows.model().index(1, 0)).center()
    QTest.mouseClick(rows.viewport(), RIGHT, pos=place)
    rows.customContextMenuRequested.emit(place)  # the system's own part of a right click
    grader.wait_for_outlines()
    grader.pick("Flag")
    grader.click_on("Refer")
    grader.click_on("Show only", then_pick="Refer")
    wait(lambda: not QApplication.activePopupWidget())
    assert grader.session.listing.order == [second] and grader.session.row.grading.flagged


def test_a_stereo_pair_shows_both_halves_in_step(sit_down, tmp_path):
    save(tmp_path / "photos" / "pair.jpg", np.hstack([retina(), np.roll(retina(), 6, axis=1)]))
    grader = sit_down(tmp_path / "photos")
    grader.wait_for_outlines()
    views = grader.view, grader.screen.stereo_pair.other_half
    for zoomed in views:
        zoomed.zoom_by(1.5)
        pause(0.05)
        left, right = sorted(views, key=lambda view: view.x())
        assert left.isVisible() and right.isVisible() and left.zoom == right.zoom
        assert np.subtract(right.visible_box().centre, left.visible_box().centre) == pytest.approx((806, 0), abs=3)
