import numpy as np

from fundus_viewer.review import decisions
from fundus_viewer.review.loading import EyeLoader
from fundus_viewer.review.selection import Selection
from fundus_viewer.training import queue
from fundus_viewer.workflows.analyse import refresh
from harness.samples import DISC, SIDE, Windowless, another_eye, grade, read_csv, report, retina, rings, run, save

FIRST = "1_OD_20230105.jpg"


def test_only_accepting_makes_outlines_fit_to_learn_from(folder):
    with Windowless(folder) as session:
        session.decide(decisions.redraw, rings(0.6), "drew")
        assert (session.row.status, queue.queued([session.row])) == ("draft", [])
        session.decide_and_go_on(decisions.accept)
        session.decide_and_go_on(decisions.accept)
        session.decide_and_go_on(decisions.call_ungradable, "blurred")
        rows = list(session.listing.rows.values())
    assert [row.status for row in rows] == ["corrected", "accepted", "ungradable", "automatic"]
    assert queue.queued(rows) == rows[:2]
    assert not any(queue.teaches_tilt(row) for row in rows)


def test_an_unanalysed_photo_accepts_nothing_but_can_be_drawn_on(folder):
    save(folder / "0.jpg", another_eye(8))
    assert run("export", folder) == 0
    with Windowless(folder) as session:
        assert (session.row.status, session.decide_and_go_on(decisions.accept)) == ("pending", False)
        session.decide(decisions.redraw, rings(0.6), "drew")
    (folder / "0.jpg").rename(folder / "moved.jpg")
    assert run("analyze", folder) == 0
    row = report(folder)["moved.jpg"]
    assert (row["status"], row["vcdr"], row["eye"]) == ("draft", "0.600", "OS")


def test_an_outline_drawn_before_the_analysis_stays_with_its_eye_of_two(folder):
    save(folder / "0.jpg", np.hstack([another_eye(1), retina()]))
    assert run("export", folder) == 0
    with Windowless(folder) as session:
        session.decide(decisions.redraw, rings(0.6, (SIDE + DISC[0], DISC[1])), "drew")
    assert run("analyze", folder, "--csv", folder.parent / "r.csv") == 0
    eyes = [(row["status"], row["eye"]) for row in read_csv(folder.parent / "r.csv")[:2]]
    assert eyes == [("draft", "OS"), ("automatic", "OD")]


def test_a_late_sheet_never_lands_on_another_photo_or_replaces_an_edit(folder):
    with Windowless(folder) as session:
        early = EyeLoader(session.study_of).load(session.row.entry)
        session.decide(decisions.redraw, rings(0.6), "drew")
        session.saver.close()
        session.show(early)
        assert session.shown.marks == rings(0.6)
        session.step(1)
        session.show(early)
        assert session.shown.entry.id == session.current != early.entry.id


def test_a_photo_replaced_under_an_open_window_cannot_be_graded(folder):
    with Windowless(folder) as session:
        save(folder / "1_OS_20230105.jpg", another_eye(50))
        session.step(1)
        assert session.shown.loaded.replaced and not session.decide_and_go_on(decisions.accept)
        assert refresh(session.study)


def test_undo_is_kept_for_each_eye(folder):
    with Windowless(folder) as session:
        session.decide(decisions.redraw, rings(0.6), "drew")
        session.decide(decisions.redraw, rings(0.7), "drew")
        session.step(1)
        session.decide(decisions.redraw, rings(0.3), "drew")
        session.step(-1)
        session.undo()
        assert session.shown.marks == rings(0.6)
        session.undo()
        assert (session.row.status, session.undo()) == ("automatic", "")
        session.redo()
    assert [row["vcdr"] for row in report(folder).values()][:2] == ["0.600", "0.300"]


def test_a_remark_leaves_the_grading_final(folder):
    grade(folder, "Ann", 0.7)
    with Windowless(folder, "ann") as session:
        session.decide(decisions.toggle_finding, "notch")
    row = report(folder)[FIRST]
    assert (row["status"], row["notch"], row["refer"], row["rule"]) == ("corrected", "1", "0", "single")


def test_sorting_and_filtering(folder):
    for position, vcdr in enumerate((0.3, 0.8, 0.66)):
        grade(folder, "Ann", vcdr, position)
    with Windowless(folder) as session:
        ids, listing = list(session.listing.order), session.listing
        listing.select(Selection("vCDR", "Large vCDR"))
        assert listing.order[:2] == ids[1:3] and ids[0] not in listing.order
        listing.select(Selection("Doubt"))
        assert (listing.order[0], listing.next_unreviewed(ids[1])) == (ids[3], ids[3])
        listing.select(Selection(text="_os_2024"))
        assert listing.order == [ids[2]]
