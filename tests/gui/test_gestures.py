import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from fundus_viewer.anatomy.outline import Outline, dice
from harness.samples import report, run
from harness.window import BOTTOM, CONTROL, NO_BUTTON, PLAIN, RIGHT, SHIFT, TOP, wait


def picture(widget):
    image = widget.grab().toImage()
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[..., :3].astype(int)


def test_the_readout_follows_a_drag_and_escape_cancels_it(grader):
    before = grader.vcdr
    grader.drag_edge("cup", TOP, (0, -10), release=False)
    assert grader.vcdr > before + 0.05 and grader.session.row.status == "automatic"
    grader.press("Esc")
    assert (grader.vcdr, grader.session.row.status) == (before, "automatic")


def test_a_click_changes_nothing(grader):
    grader.click(grader.outlines.cup.points[TOP])
    assert grader.session.row.status == "automatic"


def test_the_cup_stops_at_the_disc(grader):
    grader.drag_edge("cup", TOP, (0, -90))
    assert grader.outlines.cup.box.top == pytest.approx(grader.outlines.disc.box.top, abs=1.5)


def test_swell_move_and_redraw(grader):
    cup = grader.outlines.cup
    grader.drag_edge("cup", 0, (4, 0), modifiers=SHIFT)
    assert (grader.outlines.cup.radii > cup.radii).all()
    grader.drag_edge("cup", 0, (3, 4), modifiers=CONTROL)
    assert grader.outlines.cup.centre == pytest.approx(np.add(cup.centre, (3, 4)))
    x, y = grader.outlines.disc.points[BOTTOM] - (0, 4)
    grader.drag((x - 15, y), (x, y), (x + 15, y), button=RIGHT)
    assert grader.outlines.disc.points[BOTTOM - 2 : BOTTOM + 3, 1] == pytest.approx(y, abs=0.1)


def test_keys_alone_edit_undo_and_reset(grader):
    proposal = grader.outlines
    grader.press("Up", "Up")
    assert grader.outlines.cup.area > proposal.cup.area
    grader.press("D", "Shift+Up", "Shift+Up")
    assert grader.outlines.disc.radii[TOP] == pytest.approx(
        proposal.disc.radii[TOP] + 0.02 * proposal.disc.diameter, abs=0.1
    )
    grader.press("0")
    assert grader.vcdr == 0
    grader.press("Right", "Left", "Ctrl+Z")
    assert grader.vcdr > 0
    grader.press("Ctrl+Y")
    assert grader.vcdr == 0
    grader.press("Backspace")
    assert (grader.outlines, grader.session.row.status) == (proposal, "automatic")


def test_undo_takes_back_a_hasty_enter(grader):
    first = grader.session.current
    grader.press("Return", "Ctrl+Z")
    assert (grader.session.current, grader.session.row.status) == (first, "automatic")


def test_a_held_enter_accepts_one_eye(grader):
    grader.press("Return")
    for _ in range(3):
        QTest.simulateEvent(grader.view, True, Qt.Key.Key_Return, PLAIN, "\r", True)
        grader.wait_for_photo()
    assert grader.session.listing.reviewed == 1


def test_drawing_from_nothing_with_the_model_hidden(sit_down, folder):
    assert run("settings", folder, "--hide-model") == 0
    grader = sit_down(folder)
    centre = grader.session.work.sheet.analysis.outlines.disc.centre
    for size in (110, 55):
        for point in Outline.ellipse(centre, size, size).points[::24]:
            grader.click(point)
        grader.press("Return")
    assert (grader.vcdr, grader.session.row.status) == (0.5, "draft")
    grader.press("Return")
    assert next(iter(report(folder).values()))["started_from"] == "nothing"


def test_one_click_outlines_a_missed_disc(grader):
    proposal = grader.outlines
    grader.drag_edge("disc", 0, (-250, 0), modifiers=CONTROL)
    grader.press("P")
    grader.click(np.add(proposal.disc.centre, (12, -9)))
    wait(lambda: grader.session.work.grading.pointed)
    assert dice(grader.outlines.disc, proposal.disc) > 0.97


def test_verdicts_and_a_note_reach_the_report(grader, folder):
    grader.press("F", "T", "E", "K", "2", "5", "M")
    grader.type("fun <b>1</b>")
    grader.press("Return")
    assert grader.session.row.status == "automatic"
    grader.press("Return", "U", "4")
    assert grader.session.listing.positions[grader.session.current] == 2
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in grader.bench.findChildren(QLabel))
    grader.window.close()
    first, second, *_ = report(folder).values()
    wanted = {
        "flagged": "1",
        "tilted": "1",
        "tilted_source": "grader",
        "eye": "OS",
        "eye_source": "grader",
        "disc_size": "small",
    }
    wanted |= {"notch": "1", "refer": "1", "haemorrhage": "0", "note": "fun <b>1</b>", "status": "accepted"}
    assert {column: first[column] for column in wanted} == wanted
    assert (second["status"], second["reason"], second["vcdr"]) == ("ungradable", "disc obscured", "")


@pytest.mark.parametrize("key", ["H", "R", "X", "V", "I", "Z"])
def test_each_view_changes_the_picture_and_back(key, grader):
    plain = picture(grader.view)
    grader.press(key)
    QApplication.processEvents()
    changed = picture(grader.view)
    assert changed.shape != plain.shape or np.abs(changed - plain).max() > 30
    grader.press(key)
    QApplication.processEvents()
    assert np.array_equal(picture(grader.view), plain)


def test_the_heatmap_lies_on_the_disc_and_fades_with_its_slider(grader):
    grader.press("Z", "H")
    QApplication.processEvents()
    heated = picture(grader.view)
    grader.bench.heatmap_bar.slider.setValue(0)
    rows, columns = np.nonzero(np.abs(heated - picture(grader.view)).max(axis=2) > 10)
    assert grader.outlines.disc.box.contains(grader.view.to_photo(QPointF(columns.mean(), rows.mean())))


def test_holding_space_hides_the_overlays(grader):
    plain = picture(grader.view)
    QTest.keyPress(grader.view, Qt.Key.Key_Space)
    assert (plain[..., 0] > 220).any() and not (picture(grader.view)[..., 0] > 220).any()  # the outlines' blue
    QTest.keyRelease(grader.view, Qt.Key.Key_Space)
    assert np.array_equal(picture(grader.view), plain)


def test_the_wheel_zooms_about_the_pointer_and_a_drag_beside_the_disc_pans(grader):
    view, pointer = grader.view, QPointF(200, 150)
    under, zoom = view.to_photo(pointer), view.zoom
    QApplication.sendEvent(
        view,
        QWheelEvent(pointer, pointer, QPoint(), QPoint(0, 240), NO_BUTTON, PLAIN, Qt.ScrollPhase.NoScrollPhase, False),
    )
    assert view.zoom > 1.3 * zoom and view.to_photo(pointer) == pytest.approx(under)
    grader.drag(under, np.add(under, (10, 0)))
    assert view.to_photo(pointer)[0] == pytest.approx(under[0] - 10) and grader.session.row.status == "automatic"
