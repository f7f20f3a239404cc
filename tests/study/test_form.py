"""Placed findings, verdicts and the study's own fields are saved, merged, disputed and exported like the outlines."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from fundus_viewer.anatomy.lesions import Lesion
from fundus_viewer.anatomy.outline import Outline
from fundus_viewer.errors import FundusError
from fundus_viewer.review import decisions, form_decisions
from fundus_viewer.review.filters import filter_groups
from fundus_viewer.review.selection import Selection
from fundus_viewer.study.form import FormField, name_for
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.revisions import OUT_OF_VIEW
from fundus_viewer.study.rows import load_rows
from harness.samples import Windowless, adjudicate, decide, read_csv, read_rows, report, run

FIRST = "1_OD_20230105.jpg"
PALLOR = FormField(name="pallor", label="Pallor", kind="choice", choices=("none", "=marked"))
PITS = FormField(name="pits", label="Pits", kind="yes/no")
PRESSURE = FormField(name="iop", label="IOP", kind="number", tolerance=2)
COMMENT = FormField(name="comment", label="Comment", kind="text")
FORM = (PALLOR, PITS, PRESSURE, COMMENT)


@pytest.fixture(autouse=True)
def _with_own_fields(folder):
    open_study(folder).set(form=FORM)


def place(shown, finding, hour):
    disc, angle = shown.row.measurements, np.radians(30 * hour)
    point = disc.centre_x + 50 * float(np.sin(angle)), disc.centre_y - 50 * float(np.cos(angle))
    return form_decisions.place(shown, Lesion(finding, (point,)))


def ring_of_atrophy(shown, area_ratio):
    disc = shown.marks.disc
    corners = Outline(disc.centre, disc.radii * (1 + area_ratio) ** 0.5).points
    return form_decisions.place(shown, Lesion("atrophy", tuple(map(tuple, corners.tolist()))))


def grade_with(folder, grader, *steps):
    with Windowless(folder, grader) as session:
        for decision, *details in steps:
            session.decide(decision, *details)
        assert session.decide_and_go_on(decisions.accept)


EVERYTHING = [
    (place, "haemorrhage", 7),
    (place, "haemorrhage", 11),
    (ring_of_atrophy, 0.5),
    (form_decisions.place_fovea, (400.0, 410.0)),
    (decisions.give_verdict, "quality", "usable"),
    (form_decisions.answer, PALLOR, "=marked"),
    (form_decisions.answer, PITS, False),
    (form_decisions.answer, PRESSURE, 0.0),
    (form_decisions.answer, COMMENT, " Mrs Smith77 "),
]
AS_REPORTED = {
    "status": "accepted",  # none of it corrects an outline
    "haemorrhage": "1",
    "haemorrhage_hours": "7; 11",
    "notch": "0",
    "notch_hours": "",
    "atrophy": "1",
    "atrophy_area_ratio": "0.500",
    "atrophy_extent_hours": "12.0",
    "fovea_x": "400.0",
    "fovea_source": "grader",
    "quality": "usable",
    "quality_source": "grader",
    "form_pallor": "'=marked",
    "form_pits": "0",
    "form_iop": "0.0000",
    "form_comment": "Mrs Smith77",
}


def test_all_of_it_travels_through_a_merge_into_the_report_and_its_dictionary(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    open_study(folder).set(form=FORM[:2])
    grade_with(copy, "Ann", *EVERYTHING)
    assert run("merge", folder, copy) == 0
    row = report(folder)[FIRST]
    assert {name: row[name] for name in AS_REPORTED} == AS_REPORTED
    assert [field.retired for field in open_study(folder).settings().form] == [False, False, True, True]
    files = {name: tmp_path / name for name in ("dictionary", "audit", "coco")}
    assert run("export", folder, *(part for name, path in files.items() for part in (f"--{name}", path))) == 0
    assert [line["column"] for line in read_csv(files["dictionary"])] == list(row)
    assert json.loads(read_csv(files["audit"])[-1]["answers"])["pits"] is False
    findings = json.loads(files["coco"].read_text())["annotations"][0]["attributes"]["findings"]
    assert [finding["name"] for finding in findings] == ["haemorrhage", "haemorrhage", "atrophy"]


def test_each_step_is_undone(folder):
    untouched = report(folder)[FIRST]
    with Windowless(folder) as session:
        for decision, *details in (steps := [*EVERYTHING, (decisions.toggle_unjudgeable,)]):
            session.decide(decision, *details)
        assert all(session.undo() for _ in steps)
    assert report(folder)[FIRST] == untouched


def test_a_masked_grader_sees_and_finds_none_of_it(folder):
    grade_with(folder, "Ann", *EVERYTHING, (decisions.toggle_unjudgeable,))
    assert run("settings", folder, "--masked") == 0
    with Windowless(folder, "Bo") as session:
        shown = session.shown
        assert (shown.lesions, shown.row.grading.answers, shown.row.grading.quality) == ((), (), None)
        assert shown.fovea != (400, 410) and shown.row.vcdr
        for selection in (Selection(filter="Disc haemorrhage"), Selection(filter="Pits: No"), Selection(text="smith")):
            assert selection.of(session.listing.rows.values(), FORM) == []


def test_typed_answers_stay_out_of_an_export_for_sharing(folder, tmp_path):
    grade_with(folder, "Ann", *EVERYTHING)
    shared = tmp_path / "shared"
    targets = "--csv", shared / "r.csv", "--gradings", shared / "g.csv", "--audit", shared / "a.csv"
    assert run("export", folder, *targets, "--pseudonymise", tmp_path / "key.csv") == 0
    texts = [path.read_text() for path in shared.iterdir()]
    assert len(texts) == 3 and all("=marked" in text and "Smith" not in text for text in texts)


def test_each_can_be_filtered_on(folder):
    grade_with(folder, "Ann", *EVERYTHING, (decisions.toggle_finding, "refer"), (decisions.toggle_unjudgeable,))
    rows = load_rows(open_study(folder))
    names = [name for group in filter_groups(FORM) for name in group]
    assert {name for name in names if Selection(filter=name).of(rows, FORM) == rows[:1]} >= {
        *("Disc haemorrhage", "Peripapillary atrophy", "Refer", "Cup cannot be judged", "Usable quality"),
        *("Fovea corrected", "Pallor: =marked", "Pits: No", "IOP (answered)", "Comment (answered)"),
    }
    assert Selection(text="smith").of(rows, FORM) == rows[:1]


def test_what_two_graders_put_close_together_is_averaged(folder):
    for grader, hour, area, fovea, pressure in (("Ann", 6.8, 0.4, 400.0, 20.0), ("Bo", 7.6, 0.6, 410.0, 22.0)):
        placed = (place, "notch", hour), (ring_of_atrophy, area), (form_decisions.place_fovea, (fovea, 400.0))
        grade_with(
            folder,
            grader,
            *placed,
            (form_decisions.answer, PRESSURE, pressure),
            (form_decisions.answer, COMMENT, grader),
        )
    row = report(folder)[FIRST]
    names = "needs_ruling", "notch_hours", "atrophy_area_ratio", "fovea_x", "form_iop", "form_comment"
    assert [row[name] for name in names] == ["", "7", "0.500", "405.0", "21.0000", "Ann | Bo"]


@pytest.mark.parametrize(
    ("decision", "anns", "bos", "question", "column", "settled"),
    [
        (form_decisions.answer, (PITS, True), (PITS, False), "“Pits”", "form_pits", "1"),
        (form_decisions.answer, (PRESSURE, 12.0), (PRESSURE, 21.0), "“IOP”", "form_iop", "12.0000"),
        (decisions.give_verdict, ("quality", "poor"), ("quality", "good"), "quality", "quality", "poor"),
        (form_decisions.place_fovea, ((400.0, 400.0),), (OUT_OF_VIEW,), "fovea", "fovea_x", "400.0"),
        (form_decisions.place_fovea, ((400.0, 400.0),), ((400.0, 500.0),), "fovea", "fovea_y", "400.0"),
        (decisions.toggle_unjudgeable, (), None, "can be judged", "cup_unjudgeable", "1"),
    ],
)
def test_a_difference_leaves_the_cell_empty_until_an_adjudicator_rules(
    folder, decision, anns, bos, question, column, settled
):
    assert run("settings", folder, "--masked") == 0
    grade_with(folder, "Ann", (decision, *anns))
    grade_with(folder, "Bo", *([(decision, *bos)] if bos else []))
    row = report(folder)[FIRST]
    assert question in row["needs_ruling"] and row[column] == ""
    assert not adjudicate(folder)
    assert adjudicate(folder, decisions.pick_rival, 0)
    row = report(folder)[FIRST]
    assert (row["needs_ruling"], row[column]) == ("", settled)


def test_findings_placed_apart_both_count_until_an_adjudicator_removes_one(folder):
    grade_with(folder, "Ann", (place, "notch", 6), (ring_of_atrophy, 0.2))
    grade_with(folder, "Bo", (place, "notch", 12), (ring_of_atrophy, 1.0))
    row = report(folder)[FIRST]
    assert row["notch_hours"] == "6; 12" and row["needs_ruling"].count("differently") == 2
    with Windowless(folder, "Lead", lead=True) as session:
        session.set_adjudicating(True)
        session.decide(form_decisions.remove, session.shown.lesions[-1])
        session.decide(ring_of_atrophy, 0.3)
        assert session.decide_and_go_on(decisions.accept)
    row = report(folder)[FIRST]
    assert (row["notch_hours"], row["atrophy_area_ratio"], row["needs_ruling"]) == ("6", "0.300", "")


def test_spots_an_hour_apart_stay_two_in_whichever_order_they_were_placed(folder):
    grade_with(folder, "Ann", (place, "notch", 6.05), (place, "notch", 6.95))
    grade_with(folder, "Bo", (place, "notch", 6.95), (place, "notch", 6.05))
    assert [report(folder)[FIRST][name] for name in ("notch_hours", "needs_ruling")] == ["6; 7", ""]


def test_picking_a_grader_takes_their_places_keeps_all_texts_and_later_places_ask_again(folder):
    for grader, hour, area in (("Ann", 6, 0.2), ("Bo", 12, 1.0)):
        grade_with(
            folder, grader, (place, "notch", hour), (ring_of_atrophy, area), (form_decisions.answer, COMMENT, grader)
        )
    assert adjudicate(folder, decisions.pick_rival, 0)
    names = "notch_hours", "atrophy_area_ratio", "form_comment", "needs_ruling"
    assert [report(folder)[FIRST][name] for name in names] == ["6", "0.200", "Ann | Bo", ""]
    decide(folder, "Bo", place, "notch", 3)
    assert "placed “notch” anew" in report(folder)[FIRST]["needs_ruling"]


def test_a_ruling_on_something_else_does_not_freeze_the_places(folder):
    for grader, quality in (("Ann", "good"), ("Bo", "poor")):
        grade_with(folder, grader, (place, "notch", 7), (decisions.give_verdict, "quality", quality))
    assert adjudicate(folder, decisions.give_verdict, "quality", "usable")
    for grader in ("Ann", "Bo"):
        decide(folder, grader, place, "notch", 11)
    assert [report(folder)[FIRST][name] for name in ("notch_hours", "needs_ruling")] == ["7; 11", ""]


def test_one_graders_two_copies_keep_both_places(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    grade_with(folder, "Ann", (place, "notch", 6))
    grade_with(copy, "Ann", (place, "notch", 12))
    assert run("merge", folder, copy) == 0
    assert report(folder)[FIRST]["notch_hours"] == "6; 12"


def test_a_number_is_read_as_typed_or_refused():
    assert [PRESSURE.read(typed) for typed in (" 21,5 ", "−3", ".5", "0,125", "２１", "")] == [
        21.5,
        -3,
        0.5,
        0.125,
        21,
        None,
    ]
    for typed in ("12/14", "1e3", "<5", "1,000", "nan", "1.00001", "-"):
        with pytest.raises(FundusError, match="IOP"):
            PRESSURE.read(typed)


def test_unticking_a_finding_takes_its_places_away(folder):
    decide(folder, "Ann", place, "notch", 6)
    grade_with(folder, "Ann", (decisions.toggle_finding, "notch"))
    assert [report(folder)[FIRST][name] for name in ("notch", "notch_hours")] == ["0", ""]


def test_a_cup_that_cannot_be_judged_gives_no_ratios(folder):
    grade_with(folder, "Ann", (decisions.toggle_unjudgeable,))
    row = report(folder)[FIRST]
    assert [row[name] for name in ("vcdr", "hcdr", "ddls", "cup", "cup_unjudgeable")] == ["", "", "", "unknown", "1"]
    assert float(row["disc_height_px"]) > 50


def test_a_required_field_holds_back_acceptance_but_not_ungradable(folder):
    open_study(folder).set(form=(FormField(name="pits", label="Pits", kind="yes/no", required=True),))
    with Windowless(folder) as session:
        assert not session.decide_and_go_on(decisions.accept)
        session.decide(form_decisions.answer, PITS, False)
        assert session.decide_and_go_on(decisions.accept)
        assert session.decide_and_go_on(decisions.call_ungradable, "blurred")


def test_places_turn_with_their_photo(folder):
    grade_with(folder, "Ann", (place, "notch", 7), (form_decisions.place_fovea, (400.0, 410.0)))
    Image.open(folder / FIRST).transpose(Image.Transpose.ROTATE_270).save(folder / FIRST, quality=95)
    assert run("analyze", folder) == 0
    [row] = [row for row in read_rows(folder) if row["file"] == FIRST]
    assert (row["notch_hours"], row["fovea_x"], row["fovea_y"]) == ("10", "390.0", "400.0")


def test_names_suit_columns_and_never_collide():
    assert [name_for(label, FORM) for label in ("=Rim, pale?", "IOP", "眼圧", "?")] == [
        "rim_pale",
        "iop_2",
        "眼圧",
        "field",
    ]
