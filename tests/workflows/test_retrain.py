import re
import shutil
from dataclasses import replace

import pytest
import torch

from fundus_viewer.review import decisions
from fundus_viewer.study.opening import open_study
from fundus_viewer.training import finetuning
from fundus_viewer.training.finetuning import fine_tune
from fundus_viewer.training.folds import FOLDS
from fundus_viewer.training.recipes.catalogue import find_recipe
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.model_file import ModelFile, Role, read_description, read_model, write_model
from fundus_viewer.vision.networks import build_network
from fundus_viewer.workflows.models import study_model
from fundus_viewer.workflows.retrain import last_result
from harness.samples import Windowless, another_eye, grade, report, run, save, write_scaled_cups


@pytest.fixture
def site(clinic, tmp_path):
    """Twenty eyes of a site that draws narrower cups."""
    assert run("import", clinic, "--masks", write_scaled_cups(clinic, tmp_path / "masks", 0.75), "--grader", "Ann") == 0
    return clinic


@pytest.fixture
def trained(monkeypatch):
    """Fine-tuning gives the old weights back at once. This lists the networks that it was asked for."""
    roles = []

    def unchanged(model, role, *rest):
        roles.append(role)
        return model.weights[role]

    monkeypatch.setattr(finetuning, "fine_tune", unchanged)
    return roles


def test_too_few_eyes_get_a_refusal_that_counts(folder, capsys):
    grade(folder, "Ann", 0.7)
    assert run("retrain", folder) == 3
    assert "11 more corrected eyes" in capsys.readouterr().out


def test_a_sites_style_is_learned_and_the_model_travels(site, clinic, folder, tmp_path, capsys):
    assert run("settings", clinic, "--no-style") == 0
    save(clinic / "unseen.jpg", another_eye(77))
    assert run("analyze", clinic) == 0
    before = report(clinic)
    assert run("retrain", clinic) == run("analyze", clinic) == 0
    after, adapted = report(clinic), open_study(clinic).settings().model
    old, new = before.pop("unseen.jpg"), after.pop("unseen.jpg")
    assert (new["model"], float(new["vcdr"])) == (adapted, pytest.approx(0.75 * float(old["vcdr"]), abs=0.04))
    assert after == before
    assert run("retrain", clinic) == 3 and "already" in capsys.readouterr().out
    assert run("models", clinic) == 0
    assert re.search(
        r"cup Dice 0\.7\d\d → 0\.9\d\d, .* \(20 corrected eyes\)", " ".join(capsys.readouterr().out.split())
    )
    description = read_description(study_model(open_study(clinic)))
    assert description.networks[Role.OUTLINER].doubt_factor != 1

    # The style then adds only what the new model has left, and not the whole correction again.
    assert run("settings", clinic, "--style") == 0
    styled = report(clinic)["unseen.jpg"]
    assert styled["style"].endswith("(20 eyes)")
    assert float(styled["vcdr"]) == pytest.approx(0.75 * float(old["vcdr"]), abs=0.03)
    assert run("settings", clinic, "--no-style") == 0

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


def test_trying_again_gives_the_same_verdict_until_a_label_changes(site, trained, capsys):
    assert run("retrain", site) == 3
    first = last_result(open_study(site))
    assert "no better" in first.message and len(trained) == FOLDS
    assert run("retrain", site) == 3
    assert "its verdict stands" in capsys.readouterr().out and len(trained) == FOLDS
    grade(site, "Ann", 0.2)
    assert run("retrain", site) == 3
    assert len(trained) == 2 * FOLDS


def test_a_masked_study_retrains_only_when_its_lead_overrules(site, folder, trained, capsys):
    assert run("settings", site, "--masked") == 0
    assert run("retrain", site) == run("retrain", folder, "--also", site) == 3
    assert capsys.readouterr().out.count("The study is masked") == 2 and not trained
    assert run("retrain", site, "--overrule-masking") == 3
    assert "no better" in capsys.readouterr().out and trained


def out_of_memory_on_the_cpu():
    with pytest.raises(RuntimeError) as raised:
        torch.empty(2**50)
    return raised.value


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError(),
        out_of_memory_on_the_cpu(),
        RuntimeError("MPS backend out of memory (MPS allocated: 9.06 GB, max allowed: 9.07 GB)."),
        MemoryError(),
    ],
    ids=["cuda", "cpu", "mps", "numpy"],
)
def test_running_out_of_memory_leaves_the_model_as_it_was(error, site, monkeypatch):
    def cramped(*arguments):
        raise error

    monkeypatch.setattr(finetuning, "fine_tune", cramped)
    assert "ran out of memory" in run("retrain", site)
    assert open_study(site).settings().model == ""


def test_a_damaged_model_is_not_imported(folder, tmp_path):
    (file := tmp_path / "m.safetensors").write_bytes(find_model(None).read_bytes()[:-9] + b"123456789")
    assert "damaged" in run("models", folder, "--import", file)
    assert not open_study(folder).models.exists()


def test_a_papers_network_is_left_as_it_is(site, trained, capsys):
    assert run("models", site, "--use", "sevastopolsky") == 0
    assert run("retrain", site) == 3 and not trained
    assert "is a paper's, which is not retrained" in capsys.readouterr().out


def test_the_outlines_of_a_model_with_a_papers_classifier_are_retrained(site, trained, tmp_path, capsys):
    default, spec = read_model(find_model(None)), find_recipe("cho")[Role.CLASSIFIER].spec
    description = replace(
        default.description, name="cho", networks=default.description.networks | {Role.CLASSIFIER: spec}
    )
    weights = default.weights | {Role.CLASSIFIER: build_network(spec).export_weights()}
    write_model(path := tmp_path / "cho.safetensors", ModelFile(description, weights))
    with Windowless(site, "Ann") as session:
        for row in list(session.listing.rows.values())[:9]:
            session.go_to(row.id)
            session.decide(decisions.remark, "gave a tilt verdict", tilted=not row.tilted)
    assert run("retrain", site, "--model", path) == 3
    assert set(trained) == {Role.OUTLINER} and "The classifier of cho-" in capsys.readouterr().out
