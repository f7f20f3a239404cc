"""The tools, without a window."""

import numpy as np
import pytest

from fundus_viewer.anatomy.outline import Box, Outline
from fundus_viewer.review.editor import Editor
from fundus_viewer.review.tools.draw import DrawTool
from fundus_viewer.review.tools.point import PointTool
from fundus_viewer.review.tools.pull import PullTool
from harness.samples import Windowless, retina, save

VISIBLE = Box(0, 0, 800, 800)


@pytest.fixture
def session(folder):
    with Windowless(folder) as session:
        yield session


def test_a_pull_is_only_a_preview_until_it_is_released(session):
    editor, (top, _) = Editor(session), session.shown.marks.cup.poles
    editor.press(tuple(top), "pull", tolerance=5)
    editor.drag_to(tuple(top - (0, 6)))
    preview = editor.tool.preview
    assert preview.cup.box.top == pytest.approx(top[1] - 6, abs=0.3) and session.row.status == "automatic"
    editor.release()
    assert (session.shown.marks, editor.tool.preview) == (preview, None)
    assert session.undo() == "dragged the cup"


def test_a_drag_never_carries_over_to_the_next_eye(session):
    editor, (top, _) = Editor(session), session.shown.marks.cup.poles
    editor.press(tuple(top), "pull", tolerance=5)
    editor.drag_to(tuple(top - (0, 6)))
    session.step(1)
    editor.release()
    assert {row.status for row in session.listing.rows.values()} == {"automatic"}


def test_a_disc_drawn_elsewhere_asks_for_its_own_cup(session):
    editor = Editor(session)
    editor.choose_mark("disc")
    editor.toggle(DrawTool)
    for point in Outline.ellipse((300, 300), 100, 100).points[::24]:
        editor.click(tuple(point))
    editor.confirm(VISIBLE)
    assert (session.row.vcdr, type(editor.tool), editor.options.mark) == (None, DrawTool, "cup")
    editor.confirm(VISIBLE)
    assert (session.row.vcdr, type(editor.tool)) == (pytest.approx(0.5), PullTool)
    assert np.allclose(session.shown.marks.disc.centre, (300, 300))


def test_pointing_asks_for_an_outline_once(session):
    editor, asked = Editor(session), []
    editor.pointed.connect(lambda point: asked.append(point))
    editor.toggle(PointTool)
    editor.click((10, 20))
    editor.click((30, 40))
    assert asked == [(10, 20)]


def test_the_cup_stays_in_hand_when_a_missed_disc_is_clicked(tmp_path):
    save(tmp_path / "photos" / "not analysed.jpg", retina())
    with Windowless(tmp_path / "photos") as session:
        editor, asked = Editor(session), []
        editor.pointed.connect(lambda point: asked.append(point))
        editor.click((10, 20))
    assert (asked, editor.options.mark) == ([(10, 20)], "cup")
