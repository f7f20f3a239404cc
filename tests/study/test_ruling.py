"""The rule for the final grading, case by case."""

import itertools

import pytest
from msgspec.structs import replace

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.study.entries import Entry
from fundus_viewer.study.facts import combined_facts
from fundus_viewer.study.revisions import Facts, Grading, Revision
from fundus_viewer.study.ruling import final_ruling, outcomes_to_settle
from fundus_viewer.study.settings import Settings
from harness.samples import rings

ENTRY = Entry(id="e", path="a.jpg")
DISC = rings().disc


def by(grader, marks=None, status="corrected", depth=1, line="grading", **fields):
    """`marks` may be a vCDR."""
    marks = rings(marks) if isinstance(marks, float) else marks
    grading = replace(Grading().redrawn(marks, 1.0, status), **fields)
    return replace(Revision.after([], ENTRY, line, grader, "", grading), depth=depth)


def ungradable(grader, reason="blurred"):
    return by(grader, status="ungradable", reason=reason)


def adjudicated(gradings, marks, by_whom="Lead", **fields):
    return by(by_whom, marks, line="adjudication", settles=outcomes_to_settle(gradings), **fields)


APART = [by("Ann", 0.3), by("Bo", 0.7)]
CHANGED = "a grading has changed since the adjudication"

# The heads; then status, vCDR or reason, graders, and rule.
CASES = {
    "nobody": ([], "", None, "", ""),
    "a remark alone": ([by("Ann", status="", flagged=True)], "", None, "Ann", "single"),
    "one draft": ([by("Ann", 0.4, "draft")], "draft", 0.4, "Ann", "single"),
    "one final": ([by("Ann", 0.4, "accepted")], "accepted", 0.4, "Ann", "single"),
    "the longer draft": ([by("Ann", 0.4, "draft", 3), by("Bo", 0.6, "draft", 2)], "draft", 0.4, "Ann", "single"),
    "a draft over remarks": ([by("Ann", status="", depth=9), by("Bo", 0.6, "draft")], "draft", 0.6, "Bo", "single"),
    "a final over a draft": ([by("Ann", 0.2, "draft", 9), by("Bo", 0.6)], "corrected", 0.6, "Bo", "single"),
    "both accept": ([by("Ann", 0.4, "accepted"), by("Bo", 0.4, "accepted")], "accepted", 0.4, "Ann Bo", "mean"),
    "one corrects": ([by("Ann", 0.4, "accepted"), by("Bo", 0.5)], "corrected", 0.45, "Ann Bo", "mean"),
    "three": ([by("Ann", 0.4), by("Bo", 0.5), by("Cy", 0.6)], "corrected", 0.5, "Ann Bo Cy", "mean"),
    "at the limit": ([by("Ann", 0.4), by("Bo", 0.6)], "corrected", 0.5, "Ann Bo", "mean"),
    "past the limit": ([by("Ann", 0.4), by("Bo", 0.61)], "disputed", "the graders' vCDRs differ by 0.21", "Ann Bo", ""),
    "one's two copies": ([by("Ann", 0.3), by("Ann", 0.7)], "disputed", "the graders' vCDRs differ by 0.40", "Ann", ""),
    "an unknown cup": ([by("Ann", Marks(DISC)), by("Bo", 0.7)], "corrected", 0.7, "Ann Bo", "mean"),
    "an absent cup": ([by("Ann", Marks(DISC, absent=["cup"])), by("Bo", 0.2)], "corrected", 0.1, "Ann Bo", "mean"),
    "one tilt verdict": ([by("Ann", 0.5, tilted=True), by("Bo", 0.5)], "corrected", 0.5, "Ann Bo", "mean"),
    "opposite tilt verdicts": (
        [by("Ann", 0.5, tilted=True), by("Bo", 0.5, tilted=False)],
        *("disputed", "the graders differ on tilt", "Ann Bo", ""),
    ),
    "different places": (
        [by("Ann", 0.5), by("Bo", rings(0.5, centre=(400, 400)))],
        *("disputed", "the graders outlined different places", "Ann Bo", ""),
    ),
    "one finds it ungradable": (
        [by("Ann", 0.5), ungradable("Bo")],
        *("disputed", "the graders differ on whether it is gradable", "Ann Bo", ""),
    ),
    "both do": ([ungradable("Ann", "other"), ungradable("Bo")], "ungradable", "blurred; other", "Ann Bo", "mean"),
    "adjudicated": ([*APART, adjudicated(APART, 0.6)], "corrected", 0.6, "Lead", "adjudicated"),
    "adjudicated in a draft": (
        [*APART, adjudicated(APART, 0.6, status="draft")],
        *("disputed", "the graders' vCDRs differ by 0.40", "Ann Bo", ""),
    ),
    "adjudicated without gradings": ([adjudicated([], 0.6)], "corrected", 0.6, "Lead", "adjudicated"),
    "a note since": (
        [by("Ann", 0.3, note="later"), APART[1], adjudicated(APART, 0.6)],
        *("corrected", 0.6, "Lead", "adjudicated"),
    ),
    "redrawn since": ([by("Ann", 0.35), APART[1], adjudicated(APART, 0.6)], "disputed", CHANGED, "Ann Bo", ""),
    "a verdict since": (
        [by("Ann", 0.3, tilted=True), APART[1], adjudicated(APART, 0.6)],
        *("disputed", CHANGED, "Ann Bo", ""),
    ),
    "come round since": ([by("Ann", 0.57), APART[1], adjudicated(APART, 0.6)], "corrected", 0.6, "Lead", "adjudicated"),
    "a nudge since": (
        [by("Ann", 0.5, "draft", standing=APART[0].grading), APART[1]],
        *("disputed", "the graders' vCDRs differ by 0.40", "Ann Bo", ""),
    ),
    "a nudge in one copy, a new grading in another": (
        [by("Ann", 0.35, "draft", standing=APART[0].grading), by("Ann", 0.7)],
        *("disputed", "the graders' vCDRs differ by 0.40", "Ann", ""),
    ),
    "a third grader since": ([*APART, by("Cy", 0.5), adjudicated(APART, 0.6)], "disputed", CHANGED, "Ann Bo Cy", ""),
    "two adjudications alike": (
        [*APART, adjudicated(APART, 0.6), adjudicated(APART, 0.6, "Prof")],
        *("corrected", 0.6, "Lead Prof", "adjudicated"),
    ),
    "two adjudications apart": (
        [*APART, adjudicated(APART, 0.6), adjudicated(APART, 0.55, "Prof")],
        *("disputed", "two adjudications differ", "Ann Bo", ""),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_final_grading_in_any_order_of_arrival(case):
    heads, status, vcdr_or_reason, graders, rule = CASES[case]
    for order in itertools.permutations(heads):
        ruling = final_ruling(order, Settings())
        assert (ruling.grading.status, " ".join(ruling.graders), ruling.rule) == (status, graders, rule)
        assert (ruling.grading.reason or ruling.grading.vcdr) == pytest.approx(vcdr_or_reason, abs=0.001)
        assert ruling.grading.marks is None or not ruling.grading.reason


def test_the_limit_of_a_dispute_is_the_studys():
    assert final_ruling(APART, Settings(dispute_vcdr=0.4)).rule == "mean"


@pytest.mark.parametrize("bos_vcdr", [0.35, 0.7])
def test_everybodys_remarks_are_kept_and_a_contested_eye_is_left_open(bos_vcdr):
    ann = by("Ann", 0.3, findings=("notch",), note="thin", eye="OD", disc_size="small")
    bo = by("Bo", bos_vcdr, findings=("refer",), note="pale", eye="OS", flagged=True)
    grading = final_ruling([bo, ann], Settings()).grading
    assert (grading.findings, grading.note, grading.flagged) == (("notch", "refer"), "thin | pale", True)
    assert (grading.eye, grading.disc_size) == (None, "small")


def test_facts_that_copies_disagree_on_are_unknown():
    stated = [
        Facts(patient="1", patient_source="list", visit="2", visit_source="list"),
        Facts(patient="7", patient_source="list", left_out=True),
    ]
    combined = combined_facts([Revision.after([], ENTRY, "facts", "Ann", "", facts) for facts in stated])
    assert combined == Facts(patient_source="copies disagree", visit="2", visit_source="list", left_out=True)
