import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

import fundus_viewer
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.training.dataset import collate
from fundus_viewer.training.evaluation import auc
from fundus_viewer.training.examples import Example
from fundus_viewer.training.grouping import assign_folds, group_examples
from fundus_viewer.training.losses import combined_loss
from fundus_viewer.training.manifest import read_manifest
from fundus_viewer.training.recipes.catalogue import find_recipe
from fundus_viewer.training.run import Plan, train_networks
from fundus_viewer.training.samples import load_example
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.device import choose_device
from fundus_viewer.vision.model_file import Description, ModelFile, read_model, write_model
from fundus_viewer.vision.networks import Output
from harness.samples import read_csv, retina, rings, run, save


def test_an_unknown_cup_teaches_nothing(tmp_path):
    network_recipe = find_recipe("default")["outliner"]
    example = Example("a", save(tmp_path / "a.jpg", retina()), marks=Marks(rings().disc))
    sample = network_recipe.stages[0].transform(
        load_example(example, network_recipe.spec), network_recipe.spec, np.random.default_rng(0)
    )
    logits = torch.zeros(1, 2, 48, 48, requires_grad=True)
    combined_loss(network_recipe.spec, Output(logits), *collate([sample], network_recipe.spec)[1:]).backward()
    assert logits.grad[0, 0].any() and not logits.grad[0, 1].any()


def test_an_interrupted_run_resumes_to_the_same_weights(labelled, tmp_path, monkeypatch):
    monkeypatch.setattr("fundus_viewer.training.trainer.CHECKPOINT_SECONDS", 0)
    examples, start = read_manifest(labelled, "train")[:4], read_model(find_model(None))
    steps = []

    def train(checkpoints, stop_at=None):
        def report(progress):
            if progress.loss is not None:
                steps.append(progress.done)
                if progress.done == stop_at:
                    raise KeyboardInterrupt

        plan = Plan(steps={"all": 0, "outliner": 4}, batch=2)
        return train_networks(plan, examples, start, tmp_path / checkpoints, choose_device("cpu"), report).weights[
            "outliner"
        ]

    unbroken = train("a")
    with pytest.raises(KeyboardInterrupt):
        train("b", stop_at=2)
    resumed = train("b")
    assert steps == [1, 2, 3, 4] * 2
    assert all(np.allclose(unbroken[name], resumed[name], atol=1e-5) for name in unbroken)
    assert not np.allclose(unbroken["up8.conv.weight"], start.weights["outliner"]["up8.conv.weight"], atol=1e-3)


def test_blending_ends_between_the_starting_and_the_trained_weights(labelled, tmp_path):
    examples, start = read_manifest(labelled, "train")[:2], read_model(find_model(None))

    def change(blend):
        plan = Plan(steps={"all": 0, "outliner": 1}, batch=2, blend=blend)
        model = train_networks(plan, examples, start, tmp_path, choose_device("cpu"), lambda _: None)
        return model.weights["outliner"]["up8.conv.weight"] - start.weights["outliner"]["up8.conv.weight"]

    whole = change(0)
    assert np.abs(whole).max() > 1e-4 and np.allclose(change(0.25), 0.75 * whole, atol=1e-6)


def test_blending_without_a_start_is_refused_before_the_manifest_is_read(tmp_path):
    refusal = run("train", tmp_path / "absent.csv", "--out", tmp_path / "m.safetensors", "--blend", 0.5)
    assert "nothing to blend the finder" in refusal


def test_folds_keep_patients_and_near_duplicates_together(labelled, tmp_path):
    examples = read_manifest(labelled, "train")
    folds = assign_folds(examples, 3, seed=0)
    assert folds[::2] == folds[1::2] and set(folds) == {0, 1, 2}
    pictures = [retina(), retina() // 2, retina()[::-1]]
    centres = [(128, 363), (129, 363), (128, 437)]
    twins = [
        Example("", save(tmp_path / f"{n}.jpg", p), marks=rings(centre=c))
        for n, (p, c) in enumerate(zip(pictures, centres, strict=True))
    ]
    assert group_examples(twins) == [0, 0, 1]


def test_cross_validation_writes_a_usable_model_for_each_fold(labelled, tmp_path, capsys):
    options = "--model", "default", "--steps", 0, "--steps", "classifier=1", "--batch", 2, "--folds", 2
    assert run("train", labelled, "--out", tmp_path / "m.safetensors", *options, "--report", tmp_path / "out") == 0
    assert len(read_csv(tmp_path / "out" / "cases.csv")) == 14
    assert fundus_viewer.analyze(retina(), model=tmp_path / "m-fold2.safetensors").status == "automatic"


def test_a_teacher_labels_the_unknown_cups(labelled, tmp_path):
    rows = labelled.read_text("utf-8-sig").splitlines()[1:]
    labelled.write_text("\n".join([f"{rows[0]};outlines", *(f"{row};disc" for row in rows[1:])]))
    default = read_model(find_model(None))
    description = Description("teacher", {"outliner": default.description.networks["outliner"]})
    teacher = write_model(
        path := tmp_path / "t.safetensors", ModelFile(description, {"outliner": default.weights["outliner"]})
    )
    options = "--model", "default", "--teacher", path, "--steps", 0, "--steps", "outliner=1", "--batch", 2
    assert run("train", labelled, "--out", tmp_path / "m.safetensors", *options) == 0
    record = read_model(tmp_path / "m.safetensors").description.training["networks"]["outliner"]
    assert (record["labelled_by"], record["cup_model_labelled"]) == (teacher.id, 12)
    assert "has no teacher" in run(
        "train", labelled, "--out", tmp_path / "s.safetensors", "--recipe", "sevastopolsky", "--teacher", path
    )


def test_evaluate_gives_figures_with_intervals_and_pictures(labelled, tmp_path):
    assert run("evaluate", labelled, "--report", tmp_path / "out") == 0
    figures = {row["figure"]: row for row in read_csv(tmp_path / "out" / "figures.csv")}
    cup = figures["cup_dice"]
    assert float(cup["low"]) <= float(cup["value"]) <= float(cup["high"]) and cup["photos"] == "6"
    assert float(cup["value"]) == pytest.approx(2 * 0.81 / 1.81, abs=0.01)
    assert float(figures["vcdr_bias"]["value"]) > 0.02
    assert {"roc.png", "bland-altman.png", "worst-cases.jpg"} < {path.name for path in (tmp_path / "out").iterdir()}


def test_auc_matches_a_worked_example_and_is_unknown_for_one_class():
    rng = np.random.default_rng(0)
    truth, scores = rng.random(50) < 0.4, rng.integers(5, size=50)
    assert auc(np.column_stack([truth, scores])) == pytest.approx(roc_auc_score(truth, scores))
    assert auc(np.array([(0, 0.1), (0, 0.4), (1, 0.35), (1, 0.8)])) == 0.75
    assert np.isnan(auc(np.array([(1, 0.1), (1, 0.4)])))


def test_a_bad_manifest_names_its_line(labelled):
    labelled.write_text(labelled.read_text("utf-8-sig").replace("clinic/3.jpg", "clinic/gone.jpg"))
    assert "line 6: the photo “clinic/gone.jpg” does not exist" in run("evaluate", labelled, "--split", "train")


@pytest.mark.parametrize(
    ("text", "tilted"), [("1.0", True), ("0,0", False), ("1E+00", True), ("No", False), ("", None)]
)
def test_tilt_labels_as_spreadsheets_write_them(text, tilted, tmp_path):
    save(tmp_path / "a.jpg", retina())
    (path := tmp_path / "m.csv").write_text(f"photo;tilted\na.jpg;{text}\n")
    assert read_manifest(path, "train")[0].tilted is tilted
    for wrong in ("10", "-1", "0.5"):
        path.write_text(f"photo;tilted\na.jpg;{wrong}\n")
        assert f"tilted is “{wrong}”" in run("evaluate", path)
