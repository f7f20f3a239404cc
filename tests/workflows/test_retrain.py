import shutil

import pytest
import torch

from fundus_viewer.review import decisions
from fundus_viewer.study.opening import open_study
from fundus_viewer.training import finetuning
from fundus_viewer.training.finetuning import fine_tune
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.workflows.retrain import last_result
from harness.samples import Windowless, another_eye, grade, report, run, save, write_scaled_cups


def test_too_few_eyes_get_a_refusal_that_counts(folder, capsys):
    grade(folder, "Ann", 0.7)
    assert run("retrain", folder) == 3
    assert "11 more corrected eyes" in capsys.readouterr().out


def test_a_sites_style_is_learned_and_the_model_travels(clinic, folder, tmp_path, capsys):
    assert run("import", clinic, "--masks", write_scaled_cups(clinic, tmp_path / "masks", 0.75), "--grader", "Ann") == 0
    save(clinic / "unseen.jpg", another_eye(77))
    assert run("analyze", clinic) == 0
    before = report(clinic)
    assert run("retrain", clinic) == run("analyze", clinic) == 0
    after, adapted = report(clinic), open_study(clinic).settings().model
    old, new = before.pop("unseen.jpg"), after.pop("unseen.jpg")
    assert (new["model"], float(new["vcdr"])) == (adapted, pytest.approx(0.75 * float(old["vcdr"]), abs=0.04))
    assert after == before
    assert run("retrain", clinic) == 3 and "already" in capsys.readouterr().out

    file = tmp_path / "site.safetensors"
    assert run("models", clinic, "--export", file) == 0
    assert b".jpg" not in file.read_bytes()[:200_000] and b"Ann" not in file.read_bytes()[:20_000]
    assert run("models", folder, "--import", file, "--use", adapted, "--freeze") == run("analyze", folder) == 0
    assert {row["model"] for row in report(folder).values()} == {adapted}
    assert "frozen" in run("analyze", folder, "--model", "default") and run("retrain", folder) == 3

    shutil.rmtree(open_study(clinic).models)
    assert "is missing" in run("analyze", clinic)
    assert run("models", clinic, "--use", "default") == run("analyze", clinic) == 0
    assert report(clinic)["unseen.jpg"]["vcdr"] == old["vcdr"]


def test_tilt_verdicts_retrain_the_classifier_alone(clinic, monkeypatch):
    trained = {}

    def recorded(model, role, *rest):
        trained[role] = fine_tune(model, role, *rest)
        return trained[role]

    monkeypatch.setattr(finetuning, "fine_tune", recorded)
    with Windowless(clinic) as session:  # this site calls nine discs tilted that the model does not
        for rank, row in enumerate(sorted(session.listing.rows.values(), key=lambda row: row.tilt_probability)):
            session.go_to(row.id)
            session.decide(decisions.remark, "gave a tilt verdict", tilted=rank < 9 or row.tilted)
    assert run("retrain", clinic) == 3  # nothing in these pictures tells the nine from the rest
    assert list(trained) == ["classifier"]
    [(old_brier, new_brier)] = last_result(open_study(clinic)).figures.values()
    assert (
        new_brier < old_brier and "uncontested tilt results were overturned" in last_result(open_study(clinic)).message
    )


def test_running_out_of_memory_leaves_the_model_as_it_was(clinic, tmp_path, monkeypatch):
    def cramped(*arguments):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(finetuning, "fine_tune", cramped)
    assert run("import", clinic, "--masks", write_scaled_cups(clinic, tmp_path / "masks", 0.75), "--grader", "Ann") == 0
    assert "ran out of memory" in run("retrain", clinic)
    assert open_study(clinic).settings().model == ""


def test_a_damaged_model_is_not_imported(folder, tmp_path):
    (file := tmp_path / "m.safetensors").write_bytes(find_model(None).read_bytes()[:-9] + b"123456789")
    assert "damaged" in run("models", folder, "--import", file)
    assert not open_study(folder).models.exists()
