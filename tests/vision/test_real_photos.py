"""Floors on the real test photos. docs/accuracy.md has the figures themselves."""

import pytest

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
