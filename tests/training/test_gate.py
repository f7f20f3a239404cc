from dataclasses import replace
from pathlib import Path

import numpy as np

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.outline import Box
from fundus_viewer.training.evaluation import Case
from fundus_viewer.training.examples import Example
from fundus_viewer.training.gate import judge_outlines, judge_tilt
from fundus_viewer.training.holding_out import Split, hold_out
from harness.samples import rings

VCDRS = np.linspace(0.3, 0.7, 12)


def examples(vcdrs, corrected=True):
    return [
        Example("", Path(), marks=rings(v), corrected=corrected, picture=f"{corrected}{n}") for n, v in enumerate(vcdrs)
    ]


def verdict(held, old, new, judge=judge_outlines):
    def cases(answers):
        box = Box(0, 0, 1, 1)
        return [
            Case(e, Analysis(model="m", region=box, marks=rings(a), tilt_probability=a))
            for e, a in zip(held, answers, strict=True)
        ]

    return judge(cases(old), cases(new), Split(examples(VCDRS), held, list(range(len(held)))))


def test_a_clear_gain_passes():
    assert verdict(examples(VCDRS), VCDRS * 1.25, VCDRS * 1.03).passed


def test_a_worse_model_and_a_chance_gain_do_not():
    assert "no better" in verdict(examples(VCDRS), VCDRS * 1.03, VCDRS * 1.25).why
    assert "chance" in verdict(examples(VCDRS), VCDRS * 1.15, VCDRS * np.tile([1.0, 1.27], 6)).why


def test_a_loss_on_the_accepted_eyes_blocks_a_gain_on_the_corrected():
    held = examples(VCDRS) + examples(VCDRS, corrected=False)
    assert "accepted" in verdict(held, [*VCDRS * 1.25, *VCDRS], [*VCDRS, *VCDRS * 0.8]).why


def test_drifting_towards_the_average_of_shuffled_labels_does_not_pass():
    result = verdict(examples(VCDRS[::-1]), VCDRS, 0.5 + 0.2 * (VCDRS - 0.5))
    assert not result.passed and "belong to their photos" in result.why


def test_tilt_must_improve_without_overturning_the_rest():
    held = [replace(e, tilted=True if n < 6 else None) for n, e in enumerate(examples(VCDRS))]
    old = [0.2] * 12
    assert verdict(held, old, [0.7, 0.8] * 3 + [0.2] * 6, judge_tilt).passed
    assert "overturned" in verdict(held, old, [0.7, 0.8] * 6, judge_tilt).why


def test_held_out_eyes_stay_out_and_patients_stay_together():
    eyes = examples([0.5] * 60)
    first = hold_out(eyes[:30], [n // 2 for n in range(30)], {})
    earlier = {e.picture: False for e in first.learn} | {e.picture: True for e in first.held}
    second = hold_out(eyes, [n // 2 for n in range(60)], earlier)
    held = {e.picture for e in second.held}
    assert {e.picture for e in first.held} < held and not held & {e.picture for e in first.learn}
    assert len(held) == 18 and all(
        (a.picture in held) == (b.picture in held) for a, b in zip(eyes[::2], eyes[1::2], strict=True)
    )
