import json

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from fundus_viewer.anatomy.measures import measure
from fundus_viewer.study import proposal
from fundus_viewer.study.agreement import agreements
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.revisions import Revision
from fundus_viewer.study.rows import load_rows
from fundus_viewer.training import queue
from harness.samples import Windowless, report, rings

FIRST = "1_OD_20230105.jpg"


def test_whatever_is_proposed_reaches_window_report_masks_queue_and_agreement(folder, tmp_path, monkeypatch):
    marks, plain = rings(0.8), proposal.Proposal

    def changed(**fields):
        return replace(plain(**fields), marks=marks, measurements=measure(marks))

    monkeypatch.setattr(proposal, "Proposal", changed)
    with Windowless(folder) as session:
        assert (session.shown.marks, session.row.vcdr) == (marks, pytest.approx(0.8))
    row = report(folder, "--masks", tmp_path / "masks", "--coco", tmp_path / "c.json")[FIRST]
    mask = np.asarray(Image.open(tmp_path / "masks" / row["mask"]))
    assert (row["vcdr"], (mask == 255).any(1).sum()) == ("0.800", 96)
    assert json.loads((tmp_path / "c.json").read_text())["annotations"][1]["bbox"][3] == 96
    study = open_study(folder)
    first = load_rows(study)[0]
    assert queue.as_example(study, first).marks == marks
    unassisted = first.grading.redrawn(rings(0.5), 1.0, "corrected")
    study.append([Revision.after([], first.entry, "grading", "Ann", "drew", unassisted)])
    assert agreements(study)[0].vcdrs.tolist() == [pytest.approx([0.5, 0.8])]
