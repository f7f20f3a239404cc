"""Style in a study: who learns from whom, and what never moves."""

import shutil

import numpy as np
import pytest
from PIL import Image

from fundus_viewer.anatomy.outline import Outline
from fundus_viewer.review import decisions
from fundus_viewer.review.loading import EyeLoader
from fundus_viewer.review.snapshot import Snapshot
from fundus_viewer.study.agreement import agreements
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.rows import load_rows
from fundus_viewer.study.teaching import style_of
from fundus_viewer.workflows.export import export
from fundus_viewer.workflows.export_targets import Targets
from harness.samples import Windowless, correct_cups, read_csv, report, run, with_cup_scaled, write_scaled_cups

UNREVIEWED = "19.jpg"


def ratio(row):
    return float(row["vcdr"]) / float(row["model_vcdr"])


def import_some(folder, masks, names, grader="Ann"):
    (some := masks.with_name(f"{folder.name} {' '.join(map(str, names))}")).mkdir()
    for name in names:
        shutil.copy(masks / f"{name}.jpg.png", some)
    assert run("import", folder, "--masks", some, "--grader", grader) == 0


def test_window_report_and_mask_agree_on_the_styled_proposal(clinic, tmp_path):
    plain = report(clinic)
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=6)
        in_window = session.shown.row
    row = report(clinic, "--masks", tmp_path / "masks")[in_window.file]
    mask = np.asarray(Image.open(tmp_path / "masks" / row["mask"]))
    assert (row["status"], row["model_vcdr"]) == ("automatic", plain[in_window.file]["vcdr"])
    assert ratio(row) == pytest.approx(0.75, abs=0.05)
    assert (row["vcdr"], row["style"]) == (f"{in_window.vcdr:.3f}", in_window.style) and "(6 eyes)" in row["style"]
    assert (mask == 255).any(1).sum() / (mask > 0).any(1).sum() == pytest.approx(in_window.vcdr, abs=0.015)
    assert float(row["vcdr_low"]) < in_window.vcdr < float(row["vcdr_high"])
    assert {(each["style"], each["vcdr_low"]) for each in plain.values()} == {("", "")}

    assert run("settings", clinic, "--no-style") == 0
    assert report(clinic)[in_window.file] == plain[in_window.file]


def test_the_order_of_the_gradings_and_the_copy_that_they_were_made_in_do_not_matter(clinic, tmp_path):
    masks = write_scaled_cups(clinic, tmp_path / "masks", 0.8)
    one, other = (shutil.copytree(clinic, tmp_path / name) for name in ("one", "other"))
    for names in ([0, 1, 2], [3, 4, 5]):
        import_some(clinic, masks, names)
    import_some(one, masks, [5, 3, 4])
    import_some(other, masks, [2, 0, 1])
    assert run("merge", one, other) == 0
    assert report(one) == report(clinic) and report(one)[UNREVIEWED]["style"]


def test_a_subfolder_has_the_whole_studys_style(clinic):
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=4)
    (clinic / "later").mkdir()
    (clinic / UNREVIEWED).rename(clinic / "later" / UNREVIEWED)
    whole = report(clinic)[f"later/{UNREVIEWED}"]
    with Windowless(clinic / "later") as session:
        assert (f"{session.row.vcdr:.3f}", session.row.style) == (whole["vcdr"], whole["style"]) and whole["style"]


def test_a_revision_records_the_proposal_as_shown_and_a_reviewed_eye_never_moves(clinic, tmp_path):
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=3)
        shown = session.shown
        session.decide_and_go_on(decisions.accept)
    head = open_study(clinic).revisions(shown.entry.id)[-1]
    assert (head.grading.status, head.grading.proposal, head.grading.style) == (
        "accepted",
        shown.marks,
        shown.row.style,
    )
    before = report(clinic, "--audit", tmp_path / "audit.csv")
    *_, logged = [line for line in read_csv(tmp_path / "audit.csv") if line["file"] == shown.row.file]
    assert (logged["style"], logged["proposed_vcdr"]) == (shown.row.style, before[shown.row.file]["vcdr"])
    with Windowless(clinic) as session:
        session.go_to(session.listing.order[4])
        correct_cups(session, 0.6, eyes=5)
    after = report(clinic)
    assert after[shown.row.file] == before[shown.row.file] and after[UNREVIEWED] != before[UNREVIEWED]


def test_the_eye_on_screen_keeps_its_style_until_the_grader_comes_back(clinic, tmp_path):
    masks = write_scaled_cups(clinic, tmp_path / "masks", 0.75)
    with Windowless(clinic) as session:
        on_screen = session.shown.marks
        import_some(clinic, masks, range(5, 11))
        session.reload(Snapshot(session.folder, "Ann", is_lead=False))
        assert (session.shown.marks, session.row.vcdr) == (on_screen, on_screen.vcdr)
        session.step(1)
        assert session.listing.rows[session.listing.order[0]].style
        session.step(-1)
        assert session.shown.marks.vcdr < 0.85 * on_screen.vcdr


def test_undoing_and_leaving_out_take_a_lesson_back(clinic):
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=4)
        session.undo()
        assert len(session.listing.snapshot.perspectives[""].style.lessons) == 3
        session.recorder.leave_out(session.listing.order[0], True)
        assert len(session.listing.snapshot.perspectives[""].style.lessons) == 2
    assert "(2 eyes)" in report(clinic)[UNREVIEWED]["style"]


def test_the_grid_accepts_what_it_showed_and_teaches_nothing(clinic):
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=3)
        page = session.listing.snapshot.up_to_date(session.listing.order[10:18])
        correct_cups(session, 0.6, eyes=2)
        style = session.listing.snapshot.perspectives[""].style
        eyes = [EyeLoader(session.study_of).load(row.entry) for row in page]
        session.accept_in_grid(eyes, {row.id: row.perspective.style for row in page})
        assert [session.listing.rows[row.id].marks for row in page] == [row.marks for row in page]
        assert {session.listing.rows[row.id].status for row in page} == {"accepted"}
    assert style_of(open_study(clinic)) == style


def test_accepting_a_colleagues_acceptance_or_a_reset_proposal_is_no_correction(clinic):
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=3)
        accepted = session.current
        session.decide_and_go_on(decisions.accept)
        correct_cups(session, 0.6, eyes=3)
    with Windowless(clinic, "Bo") as session:
        session.go_to(accepted)
        session.decide(decisions.accept)
        assert (session.row.status, session.row.grader) == ("accepted", "Ann; Bo")
        session.decide(decisions.reset)
        session.decide(decisions.accept)
        assert session.shown.grading.status == "accepted"


def test_in_a_masked_study_each_window_learns_from_its_grader_and_reports_from_nobody(clinic, tmp_path):
    assert run("settings", clinic, "--masked") == 0
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=5)
        assert session.row.vcdr < 0.85 * session.row.model_vcdr
        rows, _ = export(session.folder, Targets(csv=tmp_path / "own.csv"), session.viewer.grader)
    with Windowless(clinic, "Bo") as session:
        assert not any(row.style for row in session.listing.rows.values())
        correct_cups(session, 1.15, eyes=5)
        assert session.row.vcdr > 1.08 * session.row.model_vcdr
    with Windowless(clinic, "Cy", lead=True) as session:
        rows += session.listing.rows.values()
    rows += load_rows(open_study(clinic))
    assert {(row.style, row.vcdr == row.model_vcdr) for row in rows if row.status == "automatic"} == {("", True)}


@pytest.mark.parametrize("masking", ["--masked", "--no-masked"])
def test_freezing_fixes_the_style_as_it_stands(masking, clinic):
    def last_in_window():
        with Windowless(clinic) as session:
            row = session.listing.rows[session.listing.order[-1]]
            return row.vcdr, row.style

    assert run("settings", clinic, masking) == 0
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=4)
    before = last_in_window()
    assert run("models", clinic, "--freeze") == 0
    with Windowless(clinic) as session:
        correct_cups(session, 0.6, eyes=8)
    assert run("models", clinic, "--freeze") == 0
    assert last_in_window() == before and before[1]
    assert run("models", clinic, "--unfreeze") == 0
    assert last_in_window()[0] < before[0] - 0.03


def test_agreement_with_the_model_means_the_plain_model(clinic):
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=6)
    [pair] = agreements([open_study(clinic)])
    graded, model = pair.vcdrs.T
    assert graded / model == pytest.approx(0.75)


@pytest.mark.parametrize("disc_factor", [1, 1.02])
def test_a_change_of_style_alone_is_no_change_between_visits_or_eyes(disc_factor, clinic, tmp_path):
    def accept_the_cup():
        disc = session.shown.marks.disc
        larger = session.shown.marks.with_drawn("disc", Outline(disc.centre, disc.radii * disc_factor))
        session.decide(decisions.redraw, larger, "drew")
        session.decide(decisions.accept)

    copies = {"again.jpg": "OD,2021-01-01", "fellow.jpg": "OS,2020-01-01", "last.jpg": "OD,2022-01-01"}
    for name in copies:
        shutil.copy(clinic / UNREVIEWED, clinic / name)
    lines = [f"{name},P,{facts}" for name, facts in (copies | {UNREVIEWED: "OD,2020-01-01"}).items()]
    (tmp_path / "list.csv").write_text("\n".join(["file,patient,eye,visit", *lines]))
    assert run("analyze", clinic) == run("patients", clinic, "--csv", tmp_path / "list.csv", "--grader", "Lead") == 0
    with Windowless(clinic) as session:
        by_name = {row.file: row.id for row in session.listing.rows.values()}
        session.go_to(by_name[UNREVIEWED])
        accept_the_cup()
        session.go_to(by_name["0.jpg"])
        correct_cups(session, 0.6, eyes=6)
        session.go_to(by_name["again.jpg"])
        accept_the_cup()
    rows = report(clinic)
    assert float(rows["again.jpg"]["vcdr"]) < float(rows[UNREVIEWED]["vcdr"]) - 0.04
    for name, column in (("again.jpg", "vcdr_change"), ("last.jpg", "vcdr_change"), ("fellow.jpg", "asymmetry")):
        assert float(rows[name][column]) == pytest.approx(0, abs=0.6 * (disc_factor - 1))
        assert rows[name][f"{column}_mixed"] == "1"


def test_styled_masks_of_our_own_do_not_come_back_as_corrections(clinic, tmp_path, capsys):
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=4)
    before = report(clinic, "--masks", tmp_path / "masks")
    for path in (tmp_path / "masks").iterdir():  # as an image editor saves them, without our signature
        Image.fromarray(np.asarray(Image.open(path))).save(path)
    assert run("import", clinic, "--masks", tmp_path / "masks", "--grader", "Ann") == 0
    assert "16 skipped: it is an unreviewed outline" in capsys.readouterr().out
    assert report(clinic)[UNREVIEWED]["style"] == before[UNREVIEWED]["style"]


def test_a_disc_that_is_pointed_out_gets_the_style_and_teaches_none(clinic):
    with Windowless(clinic) as session:
        correct_cups(session, 0.75, eyes=4)
        styled, analysis = session.shown.marks, session.shown.loaded.analysis
        session.decide(decisions.redraw, with_cup_scaled(styled, 0.5), "drew")
        session.decide(decisions.take_pointed, analysis)
        assert session.shown.marks == styled
        session.decide(decisions.accept)
        assert len(session.listing.snapshot.perspectives[""].style.lessons) == 4
