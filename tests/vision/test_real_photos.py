"""Floors on the real test photos. docs/accuracy.md has the figures themselves."""

import numpy as np
import pytest

from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.style.cameras import group_by_camera
from fundus_viewer.style.eyes import can_be_styled, looks_of
from fundus_viewer.training.evaluation import run_cases, summarise
from fundus_viewer.training.manifest import read_manifest
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.workflows.analyse import load_analyzer

AT_LEAST = {
    "refuge": {"disc_dice": 0.955, "cup_dice": 0.885, "tilt_auc": 0.96},
    "drishti": {"disc_dice": 0.97, "cup_dice": 0.905},
    "papila": {"disc_dice": 0.93, "cup_dice": 0.75, "eye_right": 0.92},
    "unmeasurable": {"doubtful": 0.8},
}


@pytest.mark.parametrize("dataset", AT_LEAST)
def test_the_default_model_holds_its_accuracy(dataset, manifest):
    figures = summarise(run_cases(load_analyzer(find_model(None), "auto"), read_manifest(manifest, "test", [dataset])))
    assert {name: figures[name].value for name, floor in AT_LEAST[dataset].items() if figures[name].value < floor} == {}
    if dataset in ("refuge", "drishti"):
        assert figures["vcdr_error"].value <= 0.05


def test_real_cameras_learn_apart_and_each_as_one(manifest):
    cameras = ("refuge", "grape", "hygd", "drishti", "papila")
    photos = [(name, example) for name in cameras for example in read_manifest(manifest, "test", [name])[:12]]
    scored = run_cases(load_analyzer(find_model(None), "auto"), [example for _, example in photos])
    named = [(name, Summary.of(case.analysis)) for (name, _), case in zip(photos, scored, strict=True)]
    names, summaries = zip(*((name, summary) for name, summary in named if can_be_styled(summary)), strict=True)
    groups = [[names[number] for number in group] for group in group_by_camera(np.column_stack(looks_of(summaries)))]
    assert all(len(set(group)) == 1 for group in groups)
    assert sorted(group[0] for group in groups if len(group) >= 7) == sorted(cameras)
