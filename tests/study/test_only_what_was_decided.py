"""The report says nothing that nobody decided."""

import dataclasses
import shutil

import pytest
from msgspec.structs import replace

from fundus_viewer.review import decisions
from fundus_viewer.review.selection import Selection
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.revisions import FINDINGS, Revision
from fundus_viewer.study.ruling import outcomes_to_settle
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.model_file import ModelFile, read_model, write_model
from harness.samples import (
    Windowless,
    adjudicate,
    decide,
    grade,
    read_csv,
    report,
    run,
    with_cup_scaled,
    write_scaled_cups,
)

FIRST = "1_OD_20230105.jpg"


def first(folder, *columns):
    row = report(folder)[FIRST]
    return tuple(row[column] for column in columns)


def nudge(session):
    session.decide(decisions.redraw, with_cup_scaled(session.shown.marks, 1.05), "nudged")


@pytest.fixture
def disputed(folder):
    grade(folder, "Ann", 0.3)
    grade(folder, "Bo", 0.7)
    return folder


def test_an_imported_masks_findings_are_unknown_until_somebody_looks(folder, tmp_path):
    assert run("import", folder, "--masks", write_scaled_cups(folder, tmp_path / "a", 0.8), "--grader", "Ann") == 0
    assert first(folder, *FINDINGS) == ("",) * 5
    decide(folder, "Ann", decisions.toggle_finding, "notch")
    assert first(folder, "notch", "refer") == ("1", "")
    decide(folder, "Ann", decisions.accept)
    assert run("import", folder, "--masks", write_scaled_cups(folder, tmp_path / "b", 0.9), "--grader", "Ann") == 0
    assert first(folder, "notch", "refer") == ("1", "0")


@pytest.mark.parametrize("masking", ["--masked", "--no-masked"])
@pytest.mark.parametrize("touch", [nudge, lambda session: session.decide(decisions.reset)], ids=["nudge", "reset"])
def test_a_draft_never_displaces_a_final_grading(touch, masking, disputed, tmp_path):
    assert run("settings", disputed, masking) == 0
    with Windowless(disputed, "Ann") as session:
        touch(session)
        nudge(session)
        session.decide(decisions.write_note, "unsure")
        assert session.shown.row.status == "draft"
    assert first(disputed, "status", "draft_pending", "note") == ("disputed", "Ann", "unsure")
    report(disputed, "--gradings", tmp_path / "gradings.csv")
    anns, _ = read_csv(tmp_path / "gradings.csv")
    assert (anns["status"], anns["vcdr"], anns["draft_pending"]) == ("corrected", "0.300", "Ann")
    grade(disputed, "Ann", 0.6)
    assert first(disputed, "vcdr", "draft_pending") == ("0.650", "")


def test_undo_after_enter_withdraws_that_acceptance_alone(folder):
    with Windowless(folder) as session:
        nudge(session)
        session.decide_and_go_on(decisions.accept)
        session.undo()
        assert session.row.status == "draft"
        session.decide(decisions.accept)
        accepted = session.row.vcdr
        nudge(session)
        session.decide_and_go_on(decisions.accept)
        session.undo()
        assert (session.row.status, session.row.vcdr, session.row.ruling.drafting) == ("corrected", accepted, ("Ann",))


def test_only_a_person_settles_a_dispute_on_tilt(folder):
    grade(folder, "Ann", 0.5, tilted=True)
    grade(folder, "Bo", 0.5, tilted=False)
    assert not adjudicate(folder, decisions.average_rivals)
    assert first(folder, "status", "tilted") == ("disputed", "")
    assert adjudicate(folder, decisions.cycle_tilt)
    assert first(folder, "rule", "tilted", "tilted_source", "needs_ruling") == ("adjudicated", "1", "grader", "")


def test_an_earlier_adjudication_without_a_verdict_stands_and_leaves_the_tilt_open(folder):
    grade(folder, "Ann", 0.5, tilted=True)
    grade(folder, "Bo", 0.5, tilted=False)
    study = open_study(folder)
    [heads] = study.heads().values()
    grading = replace(heads[0].grading, tilted=None, settles=outcomes_to_settle(heads))
    study.append([Revision.after([], study.entry(heads[0].entry), "adjudication", "Lead", "accepted", grading)])
    assert first(folder, "rule", "vcdr", "tilted", "needs_ruling") == (
        "adjudicated",
        "0.500",
        "",
        "the graders differ on tilt",
    )


def test_a_grader_who_comes_round_leaves_the_adjudication_standing(disputed):
    assert adjudicate(disputed, decisions.pick_rival, 1)
    grade(disputed, "Ann", 0.68)
    decide(disputed, "Cy", decisions.accept)
    assert first(disputed, "rule", "vcdr") == ("adjudicated", "0.700")


def test_an_adjudicators_findings_and_note_count_at_once_and_outlast_a_pick(disputed):
    with Windowless(disputed, "Lead", lead=True) as session:
        session.set_adjudicating(True)
        session.decide(decisions.toggle_finding, "haemorrhage")
        session.write_note("call the patient")
        session.decide(decisions.pick_rival, 0)
    assert first(disputed, "status", "haemorrhage", "note") == ("disputed", "1", "call the patient")


@pytest.mark.parametrize(("finding", "is_ruled_out"), [("haemorrhage", True), ("refer", False)])
def test_a_finding_that_one_grader_saw_stays_until_it_is_ruled_out(finding, is_ruled_out, folder):
    decide(folder, "Ann", decisions.toggle_finding, finding)
    grade(folder, "Ann", 0.5)
    with Windowless(folder, "Bo") as session:
        assert [head.grading.findings for head in session.shown.others_heads] == [(finding,)]
    grade(folder, "Bo", 0.5)
    status, vcdr, seen, question = first(folder, "status", "vcdr", finding, "needs_ruling")
    assert (status, vcdr, seen) == ("corrected", "0.500", "1") and FINDINGS[finding].lower() in question
    with Windowless(folder, "Lead") as session:
        assert [row.file for row in Selection(filter="Needs a ruling").of(session.listing.rows.values())] == [FIRST]
    assert adjudicate(folder, decisions.toggle_finding, finding) if is_ruled_out else adjudicate(folder)
    assert first(folder, "vcdr", finding, "needs_ruling") == ("0.500", "0" if is_ruled_out else "1", "")
    decide(folder, "Bo", decisions.toggle_finding, finding)
    assert first(folder, "rule", finding) == ("adjudicated", "1")


def test_a_grader_who_never_looked_does_not_contest_a_finding(folder, tmp_path):
    assert run("import", folder, "--masks", write_scaled_cups(folder, tmp_path / "a", 0.9), "--grader", "Bo") == 0
    decide(folder, "Ann", decisions.toggle_finding, "notch")
    decide(folder, "Ann", decisions.accept)
    assert first(folder, "notch", "refer", "needs_ruling") == ("1", "0", "")


def test_graders_who_differ_on_the_eye_need_a_ruling(folder):
    for grader, eye in (("Ann", "OD"), ("Bo", "OS")):
        decide(folder, grader, decisions.remark, "set the eye", eye=eye)
        grade(folder, grader, 0.5)
    assert first(folder, "status", "needs_ruling") == ("corrected", "the graders differ on which eye it is")
    assert not adjudicate(folder)
    assert adjudicate(folder, decisions.pick_rival, 1)
    assert first(folder, "eye", "eye_source", "needs_ruling") == ("OS", "grader", "")


@pytest.mark.parametrize(("ann", "bo", "is_listed"), [(0.6, 0.7, True), (0.625, 0.675, False), (0.5, 0.64, False)])
def test_vcdrs_either_side_of_the_flag_need_a_ruling_if_they_are_apart(ann, bo, is_listed, folder):
    grade(folder, "Ann", ann)
    grade(folder, "Bo", bo)
    rule, question = first(folder, "rule", "needs_ruling")
    assert (rule, "either side of the flag" in question) == ("mean", is_listed)
    assert adjudicate(folder) and first(folder, "needs_ruling") == ("",)


def test_after_a_merge_the_row_names_the_model_that_made_it(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    default, other = read_model(find_model(None)), tmp_path / "other.safetensors"
    other_id = write_model(other, ModelFile(dataclasses.replace(default.description, name="other"), default.weights)).id
    assert run("models", copy, "--import", other) == run("models", copy, "--use", other_id) == 0
    assert run("analyze", copy) == 0
    for position in (0, 1):
        decide(copy, "Bo", decisions.accept, position=position)
    decide(folder, "Ann", decisions.accept, position=1)
    ours, theirs = report(folder)[FIRST]["model"], report(copy)[FIRST]
    assert run("merge", folder, copy) == run("analyze", folder) == 0
    rows = list(report(folder).values())
    assert rows[0] == theirs
    assert [row["model"] for row in rows[1:]] == [f"{ours}; {theirs['model']}", ours, ours]


@pytest.mark.parametrize(
    ("opened", "named", "is_match"),
    [
        ("", "P1/IMG_1.jpg", True),
        ("", "IMG_1", True),
        ("", "D:\\old place\\p1\\img_1.JPG", True),
        ("", "P2/IMG_1.jpg", False),
        ("", "P3/IMG_1", False),
        ("P1", "P1/IMG_1.jpg", True),
        ("P1", "elsewhere/IMG_1.jpg", True),
        ("P1", "P2/IMG_1.jpg", False),
    ],
)
def test_paths_that_contradict_each_other_are_no_match(opened, named, is_match, folder, tmp_path, capsys):
    for name in ("P1/IMG_1.jpg", "P2/IMG_2.jpg"):
        (tmp_path / "all" / name).parent.mkdir(parents=True)
        shutil.copy(folder / FIRST, tmp_path / "all" / name)
    (tmp_path / "list.csv").write_text(f"file,patient\n{named},X\n")
    assert run("patients", tmp_path / "all" / opened, "--csv", tmp_path / "list.csv", "--grader", "Ann") == 0
    assert ("another folder" in capsys.readouterr().err) != is_match
    assert next(iter(report(tmp_path / "all" / opened).values()))["patient"] == ("X" if is_match else "")


def test_a_mask_for_another_folder_is_not_taken_by_its_bare_name(folder, tmp_path, capsys):
    masks = write_scaled_cups(folder, tmp_path / "masks" / "P2", 0.8).parent
    shutil.copytree(folder, tmp_path / "all" / "P1")
    assert run("import", tmp_path / "all", "--masks", masks, "--grader", "Ann") == 0
    assert capsys.readouterr().out.splitlines() == [
        "4 refused: no photo fits its name (P2/1_OD_20230105.jpg.png, …)",
        "0 stored, 0 skipped, 4 refused.",
    ]


@pytest.mark.parametrize("other_copy", ["notes", "a final grading"])
def test_only_enter_ends_the_fork_between_a_graders_two_copies(other_copy, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    for note in ("one", "two", "three", "at home"):
        decide(copy, "Ann", decisions.write_note, note)
    if other_copy == "notes":
        grade(folder, "Bo", 0.3)
    else:
        grade(copy, "Ann", 0.3)
    grade(folder, "Ann", 0.7)
    assert run("merge", folder, copy) == 0
    with Windowless(folder, "Ann") as session:
        for step in (lambda: session.decide(decisions.toggle_flag), lambda: nudge(session), session.undo):
            step()
            assert session.row.status == "disputed"
    grade(folder, "Ann", 0.4)
    assert first(folder, "status", "note", "flagged") == ("corrected", "at home", "1")


def test_a_list_row_that_contradicts_further_up_is_no_match(folder, tmp_path):
    for patient in ("P1", "P2"):
        shutil.copytree(folder, tmp_path / patient / "OD")
    (tmp_path / "list.csv").write_text(f"file,patient\nP2/OD/{FIRST},P2\nP1/OD/2_OD_20230301.jpg,P1\n")
    assert run("patients", tmp_path / "P1" / "OD", "--csv", tmp_path / "list.csv", "--grader", "Ann") == 0
    assert [row["patient"] for row in report(tmp_path / "P1" / "OD").values()] == ["", "", "", "P1"]


def test_so_it_is_from_a_subfolder_and_for_a_folder_of_masks_that_is_named_like_another(folder, tmp_path, capsys):
    for name in ("P1/IMG_1.jpg", "P2/IMG_2.jpg"):
        (tmp_path / "all" / name).parent.mkdir(parents=True)
        shutil.copy(folder / FIRST, tmp_path / "all" / name)
    assert run("analyze", tmp_path / "all") == 0
    (tmp_path / "list.csv").write_text("file,patient\nP3/IMG_1.jpg,X\n")
    assert run("patients", tmp_path / "all" / "P1", "--csv", tmp_path / "list.csv", "--grader", "Ann") == 0
    assert "0 of 1 eyes matched" in capsys.readouterr().out
    masks = write_scaled_cups(tmp_path / "all" / "P1", tmp_path / "masks" / "P2", 0.8)
    assert run("import", tmp_path / "all", "--masks", masks, "--grader", "Ann") == 0
    assert "0 stored, 0 skipped, 1 refused" in capsys.readouterr().out


@pytest.mark.parametrize(("masking", "is_listed"), [("--masked", True), ("--no-masked", False)])
def test_a_grader_who_accepted_it_as_the_other_eye_differs_too(masking, is_listed, folder):
    assert run("settings", folder, masking) == 0
    decide(folder, "Ann", decisions.cycle_eye)
    for grader in ("Ann", "Bo"):
        decide(folder, grader, decisions.accept)
    assert first(folder, "needs_ruling") == ("the graders differ on which eye it is" if is_listed else "",)


def test_an_acceptance_that_is_undone_leaves_no_name_on_the_row(folder):
    with Windowless(folder) as session:
        session.decide_and_go_on(decisions.accept)
        session.undo()
    assert first(folder, "status", "grader") == ("automatic", "")
