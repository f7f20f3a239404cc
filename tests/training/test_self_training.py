from pathlib import Path

import pytest

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box
from fundus_viewer.training.evaluation import Case
from fundus_viewer.training.examples import Example
from fundus_viewer.training.self_training import model_labelled
from harness.samples import rings

PROPOSAL = rings(0.4, diameter=118)


def labelled(drawn=None, proposal=PROPOSAL, doubt=0.1, eye="OS", known_eye=None):
    analysis = Analysis(model="m", region=Box(0, 0, 800, 800), marks=proposal, eye=eye, doubt=doubt)
    return model_labelled([Case(Example("a", Path("a.jpg"), marks=drawn, eye=known_eye), analysis)])[0]


def test_the_model_fills_in_only_what_people_left_out():
    disc = rings().disc
    bare, half = labelled(), labelled(Marks(disc))
    assert (bare.marks, bare.model_labelled) == (PROPOSAL, True)
    assert (half.marks, half.model_labelled, half.cup_model_labelled) == (Marks(disc, PROPOSAL.cup), False, True)
    for drawn in (rings(0.7), Marks(disc, absent=["cup"])):
        assert labelled(drawn).marks == drawn
    assert labelled(known_eye="OD").eye == "OD"


def test_doubtful_outlines_and_the_cup_of_another_disc_are_not_learned():
    assert labelled(doubt=0.9).marks is None
    assert not labelled(Marks(rings(diameter=80).disc)).marks.knows("cup")


@pytest.mark.parametrize(("x", "eye", "taken"), [(128, "OS", "OS"), (128, "OD", None), (390, "OD", "OD")])
def test_the_eye_is_learned_unless_the_discs_side_speaks_against_it(x, eye, taken):
    assert labelled(proposal=rings(centre=(x, 400)), eye=eye).eye == taken
