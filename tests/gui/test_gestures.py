import cv2
import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from fundus_viewer.anatomy.outline import Box, Outline, dice
from harness.samples import report, run
from harness.window import BOTTOM, CONTROL, LEFT, NO_BUTTON, PLAIN, RIGHT, SHIFT, TOP, wait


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
    grader.click(grader.marks.cup.points[TOP])
    assert grader.session.row.status == "automatic"


def test_the_cup_stops_at_the_disc(grader):
    grader.drag_edge("cup", TOP, (0, -90))
    assert grader.marks.cup.box.top == pytest.approx(grader.marks.disc.box.top, abs=1.5)


def test_swell_move_and_redraw(grader):
    cup = grader.marks.cup
    grader.drag_edge("cup", 0, (4, 0), modifiers=SHIFT)
    assert (grader.marks.cup.radii > cup.radii).all()
    grader.drag_edge("cup", 0, (3, 4), modifiers=CONTROL)
    assert grader.marks.cup.centre == pytest.approx(np.add(cup.centre, (3, 4)))
    x, y = grader.marks.disc.points[BOTTOM] - (0, 4)
    grader.drag((x - 15, y), (x, y), (x + 15, y), button=RIGHT)
    assert grader.marks.disc.points[BOTTOM - 2 : BOTTOM + 3, 1] == pytest.approx(y, abs=0.1)


def test_keys_alone_edit_undo_and_reset(grader):
    proposal = grader.marks
    grader.press("Up", "Up")
    assert grader.marks.cup.area > proposal.cup.area
    grader.press("D", "Shift+Up", "Shift+Up")
    assert grader.marks.disc.radii[TOP] == pytest.approx(
        proposal.disc.radii[TOP] + 0.02 * proposal.disc.diameter, abs=0.1
    )
    grader.press("0")
    assert grader.vcdr == 0
    grader.press("Right", "Left", "Ctrl+Z")
    assert grader.vcdr > 0
    grader.press("Ctrl+Y")
    assert grader.vcdr == 0
    grader.press("Backspace")
    assert (grader.marks, grader.session.row.status) == (proposal, "automatic")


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
    centre = grader.session.shown.loaded.analysis.marks.disc.centre
    for size in (110, 55):
        for point in Outline.ellipse(centre, size, size).points[::24]:
            grader.click(point)
        grader.press("Return")
    assert (grader.vcdr, grader.session.row.status) == (0.5, "draft")
    grader.press("Return")
    assert next(iter(report(folder).values()))["started_from"] == "nothing"


def test_one_click_outlines_a_missed_disc(grader):
    proposal = grader.marks
    grader.drag_edge("disc", 0, (-250, 0), modifiers=CONTROL)
    grader.press("P")
    grader.click(np.add(proposal.disc.centre, (12, -9)))
    wait(lambda: grader.session.shown.grading.pointed_analysis)
    assert dice(grader.marks.disc, proposal.disc) > 0.97


def test_a_press_with_one_tool_is_no_click_with_the_next(grader):
    beside_the_disc = np.add(grader.marks.disc.centre, (0, 90))
    grader.drag(beside_the_disc, release=False)
    grader.press("W")
    grader.mouse(QEvent.Type.MouseButtonRelease, beside_the_disc, LEFT)
    assert grader.screen.editor.tool.takes_enter and grader.screen.editor.tool.clicks == []


def test_verdicts_and_a_note_reach_the_report(grader, folder):
    grader.press("F", "T", "E", "K", "2", "5", "M")
    grader.type("fun <b>1</b>")
    grader.press("Return")
    assert grader.session.row.status == "automatic"
    grader.press("Return", "U", "4")
    assert grader.session.listing.positions[grader.session.current] == 2
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in grader.screen.findChildren(QLabel))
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


@pytest.fixture
def toggled(grader):
    """The RGB pictures before and after a key. The same key again must bring the first one back."""

    def press_twice(key):
        pictures = [picture(grader.view)]
        for _ in range(2):
            grader.press(key)
            QApplication.processEvents()
            pictures.append(picture(grader.view))
        assert np.array_equal(pictures[2], pictures[0])
        return pictures[0][..., ::-1], pictures[1][..., ::-1]

    return press_twice


def changed_box(plain, changed):
    rows, columns = np.nonzero(np.abs(changed - plain).max(axis=2) > 30)
    return Box(columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)


BESIDE_THE_DISC = np.s_[200:400, 10:150]


def test_red_free_shows_the_green_channel_in_grey(toggled):
    plain, changed = toggled("R")
    assert np.array_equal(changed[BESIDE_THE_DISC], plain[BESIDE_THE_DISC][..., [1, 1, 1]])


def test_enhanced_contrast_spreads_the_levels_and_keeps_the_colour(toggled):
    plain, changed = (pixels[BESIDE_THE_DISC] for pixels in toggled("X"))
    assert changed[..., 1].std() > 1.5 * plain[..., 1].std()
    assert changed[..., 1] - changed[..., 2] == pytest.approx(plain[..., 1] - plain[..., 2], abs=3)


def test_the_calipers_span_the_discs_height_to_its_right(toggled, grader):
    calipers, disc = changed_box(*toggled("V")), grader.view.to_screen(grader.marks.disc.points)
    assert (calipers.top, calipers.height) == pytest.approx((disc[:, 1].min(), np.ptp(disc[:, 1])), abs=4)
    assert calipers.left + calipers.width == pytest.approx(disc[:, 0].max() + 50, abs=3)


def test_the_inset_is_the_whole_photo_in_the_corner(toggled, grader):
    with_inset, without = toggled("I")
    assert changed_box(with_inset, without) == pytest.approx((10, 10, 132, 132), abs=2)
    whole = cv2.resize(grader.view.scene.pyramid.photo.pixels, (132, 132), interpolation=cv2.INTER_AREA)
    assert np.median(np.abs(with_inset[10:142, 10:142] - whole)) <= 1


def test_the_whole_field_fits_the_view(toggled, grader):
    _, changed = toggled("Z")
    side = len(changed)
    left = (changed.shape[1] - side) // 2
    whole = cv2.resize(grader.view.scene.pyramid.photo.pixels, (side, side), interpolation=cv2.INTER_AREA)
    assert np.abs(changed[:, left : left + side] - whole).mean() < 2


def test_the_heatmap_comes_and_goes_with_its_bar(toggled, grader):
    plain, changed = toggled("H")
    grader.press("H")
    QApplication.processEvents()
    assert len(changed) == len(plain) - grader.screen.heatmap_bar.height()
    grader.screen.heatmap_bar.slider.setValue(100)
    hottest = np.abs(picture(grader.view)[..., ::-1] - (253, 231, 37)).max(axis=2) < 12  # the top of viridis
    assert hottest.any() and not (np.abs(plain - (253, 231, 37)).max(axis=2) < 12).any()


def test_the_heatmap_lies_on_the_disc_and_fades_with_its_slider(grader):
    grader.press("Z", "H")
    QApplication.processEvents()
    heated = picture(grader.view)
    grader.screen.heatmap_bar.slider.setValue(0)
    rows, columns = np.nonzero(np.abs(heated - picture(grader.view)).max(axis=2) > 10)
    assert grader.marks.disc.box.contains(grader.view.to_photo(QPointF(columns.mean(), rows.mean())))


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
