import json

import numpy as np
import pytest
from PIL import Image

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.study import proposal
from fundus_viewer.study.agreement import agreements
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.revisions import Revision
from fundus_viewer.study.rows import load_rows
from fundus_viewer.training import queue
from harness.samples import Windowless, report, rings, with_cup_scaled

FIRST = "1_OD_20230105.jpg"


def test_whatever_is_proposed_reaches_window_report_masks_queue_and_agreement(folder, tmp_path, monkeypatch):
    plain_marks, unchanged = load_rows(open_study(folder))[0].marks, proposal.Proposal
    marks = with_cup_scaled(plain_marks, 0.8 / plain_marks.vcdr)

    def changed(model, plain, evidence):
        larger = with_cup_scaled(plain.marks, 0.8 / plain.marks.vcdr)
        summary = Summary.of(Analysis(model=model, region=larger.disc.box, marks=larger))
        return unchanged(model=model, plain=summary, evidence=evidence)

    monkeypatch.setattr(proposal, "Proposal", changed)
    with Windowless(folder) as session:
        assert (session.shown.marks, session.row.vcdr) == (marks, pytest.approx(0.8))
    row = report(folder, "--masks", tmp_path / "masks", "--coco", tmp_path / "c.json")[FIRST]
    mask = np.asarray(Image.open(tmp_path / "masks" / row["mask"]))
    assert (row["vcdr"], (mask == 255).any(1).sum()) == ("0.800", pytest.approx(marks.cup.box.height, abs=1))
    assert json.loads((tmp_path / "c.json").read_text())["annotations"][1]["bbox"][3] == round(marks.cup.box.height, 2)
    study = open_study(folder)
    first = load_rows(study)[0]
    assert queue.as_example(study, first).marks == marks
    unassisted = first.grading.redrawn(rings(0.5), 1.0, "corrected")
    study.append([Revision.after([], first.entry, "grading", "Ann", "drew", unassisted)])
    assert agreements([study])[0].vcdrs.tolist() == [pytest.approx([0.5, 0.8])]
