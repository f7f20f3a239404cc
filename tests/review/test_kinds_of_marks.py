"""A kind of mark needs no more than its row in the table."""

import shutil

import numpy as np
import pytest
from PIL import Image

from fundus_viewer.anatomy.marks import KINDS, Kind
from fundus_viewer.anatomy.outline import Outline
from fundus_viewer.review import decisions
from fundus_viewer.review.tools.draw import drawn_through
from fundus_viewer.review.tools.pull import nearest_outline
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.rows import load_rows
from harness.samples import Windowless, grade, report, rings, run, with_cup_scaled

FIRST = "1_OD_20230105.jpg"
GREEN = (0, 255, 0)


@pytest.fixture
def with_a_notch(monkeypatch):
    return lambda: monkeypatch.setitem(KINDS, "notch", Kind("notch", Outline, GREEN))


def draw_notch(session, width):
    marks = session.shown.marks
    notch = Outline.ellipse(marks.disc.centre, width, width)
    session.decide(decisions.redraw, marks.with_drawn("notch", notch), "drew the notch")


def test_it_is_stored_undone_averaged_and_painted(with_a_notch, folder, tmp_path):
    with_a_notch()
    for grader, width in (("Ann", 10), ("Bo", 30)):
        with Windowless(folder, grader) as session:
            draw_notch(session, width)
            draw_notch(session, 99)
            session.undo()
            assert session.decide_and_go_on(decisions.accept)
    row = load_rows(open_study(folder))[0]
    assert (row.rule, row.grading.marks.get("notch").box.width) == ("mean", pytest.approx(20, abs=0.1))
    assert run("export", folder, "--overlays", tmp_path) == 0
    overlay = np.asarray(Image.open(tmp_path / f"{FIRST}.overlay.jpg")).astype(int)
    assert (np.abs(overlay - GREEN).max(axis=2) < 70).sum() > 100


def test_a_new_kind_reopens_no_adjudication(with_a_notch, folder):
    grade(folder, "Ann", 0.3)
    grade(folder, "Bo", 0.7)
    with Windowless(folder, "Lead", lead=True) as session:
        session.set_adjudicating(True)
        session.decide(decisions.pick_rival, 1)
        session.decide_and_go_on(decisions.accept)
    with_a_notch()
    assert report(folder)[FIRST]["rule"] == "adjudicated"


def test_a_version_without_the_kind_keeps_it_through_a_merge_and_an_edit(with_a_notch, folder, tmp_path, monkeypatch):
    copy = shutil.copytree(folder, tmp_path / "copy")
    with_a_notch()
    grade(copy, "Bo", 0.8)
    with Windowless(copy, "Ann") as session:
        session.decide(decisions.reset)
        session.decide(decisions.redraw, with_cup_scaled(session.shown.marks, 0.4), "drew")
        draw_notch(session, 10)
        session.decide_and_go_on(decisions.accept)
    with Windowless(copy, "Lead", lead=True) as session:
        session.set_adjudicating(True)
        session.decide(decisions.pick_rival, 0)
        session.decide_and_go_on(decisions.accept)

    monkeypatch.delitem(KINDS, "notch")
    assert run("merge", folder, copy) == 0
    with Windowless(folder, "Ann") as session:
        session.decide(decisions.toggle_flag)
    assert report(folder)[FIRST]["rule"] == "adjudicated"

    with_a_notch()
    assert report(folder)[FIRST]["rule"] == "adjudicated"
    with Windowless(folder, "Ann") as session:
        assert session.shown.marks.get("notch").box.width == pytest.approx(10)


def test_an_outline_beside_the_disc_can_be_pulled_and_outlasts_another_disc(with_a_notch):
    with_a_notch()
    notch = Outline.ellipse((400, 400), 40, 40)
    marks = rings().with_drawn("notch", notch)
    assert nearest_outline(marks, (422, 400), tolerance=5) == ("notch", notch)
    elsewhere = drawn_through(marks, "disc", [(600, 100), (700, 100), (650, 180)])
    assert (elsewhere.get("notch"), elsewhere.cup) == (notch, None)
