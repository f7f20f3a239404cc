from pathlib import Path

import pytest

from fundus_viewer.anatomy.analysis import Analysis, Outlines
from fundus_viewer.anatomy.outline import Box
from fundus_viewer.training.evaluation import Case
from fundus_viewer.training.examples import Example
from fundus_viewer.training.self_training import model_labelled
from harness.samples import rings

PROPOSAL = rings(0.4, diameter=118)


def labelled(drawn=None, proposal=PROPOSAL, doubt=0.1, eye="OS", known_eye=None):
    analysis = Analysis("m", Box(0, 0, 800, 800), proposal, eye=eye, doubt=doubt)
    return model_labelled([Case(Example("a", Path("a.jpg"), outlines=drawn, eye=known_eye), analysis)])[0]


def test_the_model_fills_in_only_what_people_left_out():
    disc = rings().disc
    bare, half = labelled(), labelled(Outlines(disc))
    assert (bare.outlines, bare.model_labelled) == (PROPOSAL, True)
    assert (half.outlines, half.model_labelled, half.cup_model_labelled) == (Outlines(disc, PROPOSAL.cup), False, True)
    for drawn in (rings(0.7), Outlines(disc, cup_absent=True)):
        assert labelled(drawn).outlines == drawn
    assert labelled(known_eye="OD").eye == "OD"


def test_doubtful_outlines_and_the_cup_of_another_disc_are_not_learned():
    assert labelled(doubt=0.9).outlines is None
    assert not labelled(Outlines(rings(diameter=80).disc)).outlines.cup_known


@pytest.mark.parametrize(("x", "eye", "taken"), [(128, "OS", "OS"), (128, "OD", None), (390, "OD", "OD")])
def test_the_eye_is_learned_unless_the_discs_side_speaks_against_it(x, eye, taken):
    assert labelled(proposal=rings(centre=(x, 400)), eye=eye).eye == taken
