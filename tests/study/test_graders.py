import itertools
import shutil

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from fundus_viewer.review import decisions
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.statistics import bland_altman, icc, kappa
from harness.samples import Windowless, adjudicate, grade, read_csv, report, rings, run

FIRST = "1_OD_20230105.jpg"


def first(folder, *columns):
    return tuple(report(folder)[FIRST][column] for column in columns)


def test_close_gradings_are_averaged(folder):
    grade(folder, "Ann", 0.5)
    grade(folder, "Bo", 0.6)
    assert first(folder, "status", "vcdr", "grader", "rule") == ("corrected", "0.550", "Ann; Bo", "mean")


def test_a_dispute_stays_open_until_adjudicated_and_an_edit_reopens_it(folder):
    grade(folder, "Ann", 0.3)
    grade(folder, "Bo", 0.7)
    assert first(folder, "status", "vcdr", "reason") == ("disputed", "", "the graders' vCDRs differ by 0.40")
    assert adjudicate(folder, decisions.pick_rival, 1)
    assert first(folder, "vcdr", "grader", "rule") == ("0.700", "Lead", "adjudicated")
    with Windowless(folder, "Ann") as session:
        session.decide(decisions.write_note, "only a note")
    assert first(folder, "vcdr", "note") == ("0.700", "only a note")
    grade(folder, "Ann", 0.6)
    assert first(folder, "status", "vcdr") == ("disputed", "")
    assert adjudicate(folder, decisions.average_rivals)
    assert first(folder, "vcdr") == ("0.650",)
    assert run("export", folder, "--gradings", folder.parent / "g.csv") == 0
    gradings = [(row["grader"], row["vcdr"]) for row in read_csv(folder.parent / "g.csv")]
    assert gradings == [("Ann", "0.600"), ("Bo", "0.700"), ("Lead", "0.650")]


def test_tilt_and_gradability_are_disputed_too(folder):
    grade(folder, "Ann", 0.5, tilted=True)
    grade(folder, "Bo", 0.5, tilted=False)
    assert first(folder, "reason") == ("the graders differ on tilt",)
    with Windowless(folder, "Bo") as session:
        session.decide_and_go_on(decisions.call_ungradable, "blurred")
    assert "gradable" in first(folder, "reason")[0]


def test_a_masked_grader_sees_nothing_of_anothers_work(folder):
    assert run("settings", folder, "--masked") == 0
    grade(folder, "Ann", 0.8, tilted=True)
    with Windowless(folder, "Bo") as session:
        assert session.shown.marks == session.shown.loaded.analysis.marks
        assert (session.row.status, session.row.grader, session.row.tilted, session.listing.reviewed) == (
            "automatic",
            "",
            False,
            0,
        )
        assert not session.viewer.sees(session.study.revisions())
    assert run("settings", folder, "--hide-model") == 0
    with Windowless(folder, "Bo") as session:
        assert (session.shown.marks, session.shown.proposal, session.row.vcdr, session.row.doubt) == (None,) * 4
        assert not session.decide_and_go_on(decisions.accept)
        session.decide(decisions.redraw, rings(0.7, session.shown.loaded.analysis.marks.disc.centre), "drew")
        assert session.decide_and_go_on(decisions.accept)
    assert run("agreement", folder, "--csv", folder.parent / "a.csv", "--plot", folder.parent / "a.png") == 0
    pairs = [(row["first"], row["second"][:5], row["condition"]) for row in read_csv(folder.parent / "a.csv")]
    assert pairs == [("Ann", "Bo", "mixed"), ("Ann", "model", "assisted"), ("Bo", "model", "unassisted")]


def test_merging_gives_one_result_in_any_order_and_any_number_of_times(folder, tmp_path):
    copies = [shutil.copytree(folder, tmp_path / name) for name in ("ann", "bo", "ann at home")]
    for copy, grader, vcdr in zip(copies, ("Ann", "Bo", "Ann"), (0.3, 0.7, 0.4), strict=True):
        grade(copy, grader, vcdr)
    grade(copies[1], "Bo", 0.5, position=3)
    (copies[1] / "2_OD_20230301.jpg").rename(copies[1] / "renamed.jpg")
    assert run("analyze", copies[1]) == 0
    results = []
    for number, order in enumerate(itertools.permutations(copies)):
        target = shutil.copytree(folder, tmp_path / f"lead {number}")
        assert run("merge", target, *order, order[0]) == 0
        assert len(open_study(target).revisions()) == 8
        results.append(report(target))
    assert all(result == results[0] for result in results)
    assert [row["status"] for row in results[0].values()] == ["disputed", "automatic", "automatic", "corrected"]


def test_studies_begun_apart_merge_by_content(folder, tmp_path):
    (other := tmp_path / "other").mkdir()
    shutil.copy(folder / FIRST, other / "x.jpg")
    assert run("analyze", other) == 0
    grade(other, "Bo", 0.7)
    assert run("merge", folder, other) == 0
    assert (len(report(folder)), first(folder, "vcdr")) == (4, ("0.700",))


def test_icc_matches_shrout_and_fleiss():
    table_2 = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float)
    assert icc(table_2) == pytest.approx(0.29, abs=0.001)


def test_kappa_matches_a_worked_example_and_is_unknown_without_variation():
    verdicts = np.random.default_rng(0).random((40, 2)) < (0.3, 0.6)
    assert kappa(verdicts) == pytest.approx(cohen_kappa_score(*verdicts.T))
    assert kappa(np.repeat([(1, 1), (1, 0), (0, 1), (0, 0)], (20, 5, 10, 15), axis=0)) == pytest.approx(0.4)
    assert kappa(np.ones((5, 2), bool)) is None


def test_limits_of_agreement():
    assert bland_altman(np.array([[1.0, 1], [2, 1], [3, 1]])) == pytest.approx((1, -0.96, 2.96))
