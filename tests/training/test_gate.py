from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box
from fundus_viewer.style.lessons import picture_digest
from fundus_viewer.style.style import Style
from fundus_viewer.training.evaluation import Case
from fundus_viewer.training.examples import Example
from fundus_viewer.training.folds import make_folds
from fundus_viewer.training.gate import judge_outlines, judge_tilt, too_few_corrections
from fundus_viewer.training.trials import Trial, as_graders_would_see
from harness.samples import rings

VCDRS = np.linspace(0.3, 0.7, 12)


def examples(vcdrs, corrected=True):
    return [
        Example("", Path(), marks=rings(vcdr), corrected=corrected, teaches_style=True, picture=f"{corrected}{n}")
        for n, vcdr in enumerate(vcdrs)
    ]


def tried(eyes, old, new):
    """An answer is marks, or a number that serves as the vCDR and as the probability of tilt."""

    def case(example, answer):
        marks, probability = (answer, None) if isinstance(answer, Marks) else (rings(answer), answer)
        return Case(example, Analysis(model="m", region=Box(0, 0, 800, 800), marks=marks, tilt_probability=probability))

    folds = make_folds(eyes, range(len(eyes)), ())
    trials = [
        Trial(case(eyes[patient], old[patient]), case(eyes[patient], new[patient]), patient, number)
        for number, fold in enumerate(folds)
        for patient in fold.patients
    ]
    return trials, folds


def verdict(eyes, old, new, style=None):
    trials, folds = tried(eyes, old, new)
    return judge_outlines(trials, as_graders_would_see(trials, style, "m") if style else trials, folds)


def test_a_clear_gain_passes():
    assert verdict(examples(VCDRS), VCDRS * 1.25, VCDRS * 1.03).passed


def test_a_worse_model_and_a_chance_gain_do_not():
    assert "no better" in verdict(examples(VCDRS), VCDRS * 1.03, VCDRS * 1.25).why
    assert "chance" in verdict(examples(VCDRS), VCDRS * 1.15, VCDRS * np.tile([1.0, 1.27], 6)).why


def test_the_new_model_has_to_beat_the_old_one_with_its_style():
    scatter = np.tile([0.03, -0.03], 6)
    assert verdict(examples(VCDRS), VCDRS + 0.1, VCDRS + scatter).passed
    assert "style does as well" in verdict(examples(VCDRS), VCDRS + 0.1, VCDRS + scatter, Style()).why
    assert verdict(examples(VCDRS), VCDRS + 0.1 + scatter, VCDRS + 0.05, Style()).passed


def test_a_loss_on_the_accepted_eyes_blocks_a_gain_on_the_corrected():
    eyes = examples(VCDRS) + examples(VCDRS, corrected=False)
    assert "accepted" in verdict(eyes, [*VCDRS * 1.25, *VCDRS], [*VCDRS, *VCDRS * 0.8]).why


def test_drifting_towards_the_average_of_shuffled_labels_does_not_pass():
    result = verdict(examples(VCDRS[::-1]), VCDRS, 0.5 + 0.2 * (VCDRS - 0.5))
    assert not result.passed and "belong to their photos" in result.why


def test_better_overlap_with_a_worse_vcdr_does_not_pass():
    old, new = [rings(vcdr, diameter=140) for vcdr in VCDRS], VCDRS * 1.04
    assert "vCDR's error grew" in verdict(examples(VCDRS), old, new).why


@pytest.mark.parametrize(("moved_by", "passes"), [(0.0, True), (0.03, False), (np.tile([0.04, -0.04], 6), False)])
def test_discs_drawn_alone_must_leave_the_vcdr_where_it_was(moved_by, passes):
    discs = [replace(example, marks=Marks(example.marks.disc)) for example in examples(VCDRS)]
    result = verdict(discs, [rings(vcdr, diameter=130) for vcdr in VCDRS], VCDRS + moved_by)
    assert (result.passed, "outline the cups" in result.why) == (passes, not passes)


def test_tilt_must_improve_without_overturning_the_rest():
    eyes = [replace(e, tilted=True if n < 6 else None) for n, e in enumerate(examples(VCDRS))]
    old = [0.2] * 12
    assert judge_tilt(tried(eyes, old, [0.7, 0.8] * 3 + [0.2] * 6)[0]).passed
    assert "overturned" in judge_tilt(tried(eyes, old, [0.7, 0.8] * 6)[0]).why


def test_every_patient_is_tested_once_by_a_fold_that_has_neither_of_their_eyes():
    eyes = examples([0.5] * 30)
    folds = make_folds(eyes, [n // 2 for n in range(30)], ())
    assert sorted(eyes.index(eye) for fold in folds for eye in fold.test) == list(range(30))
    for fold in folds:
        assert {eyes.index(eye) // 2 for eye in fold.learn} == set(range(15)) - set(fold.patients)


def test_a_patient_whom_the_old_model_has_learned_from_is_no_evidence():
    eyes, patients = examples([0.5] * 30), [n // 2 for n in range(30)]
    learned = [picture_digest(eye.picture) for eye in eyes[::2]]
    folds = make_folds(eyes, patients, learned[:11])
    assert sorted({patient for fold in folds for patient in fold.patients}) == [11, 12, 13, 14]
    assert too_few_corrections(folds) is None and all(len(fold.learn) == 28 for fold in folds)
    assert "and has 3" in too_few_corrections(make_folds(eyes, patients, learned[:12])).why
    assert "and has 0" in too_few_corrections(make_folds(eyes, patients, learned)).why
