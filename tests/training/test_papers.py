import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import logit

import fundus_viewer
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box, Outline
from fundus_viewer.photos.masks import render_mask
from fundus_viewer.photos.photo import Photo
from fundus_viewer.training import run as training_run
from fundus_viewer.training.alone import Answer, figures_of, look_alone
from fundus_viewer.training.dataset import collate
from fundus_viewer.training.examples import Example
from fundus_viewer.training.manifest import read_manifest
from fundus_viewer.training.recipes import cho
from fundus_viewer.training.recipes.catalogue import find_recipe
from fundus_viewer.training.run import Plan, train_networks
from fundus_viewer.training.self_training import MAX_DOUBT
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.device import choose_device
from fundus_viewer.vision.model_file import read_model
from fundus_viewer.vision.networks import ByteDropout, Inception, Output, build_network
from fundus_viewer.vision.runner import Runner
from fundus_viewer.workflows import paper_figures
from fundus_viewer.workflows.analyse import load_analyzer
from harness.samples import DISC, SIDE, read_csv, retina, rings, run, save, write_scaled_cups

MANUAL = Path(__file__).parents[2] / "docs" / "papers.md"
BRIEFLY = "--steps", 2, "--batch", 1


@pytest.fixture(autouse=True)
def _no_download(monkeypatch):
    monkeypatch.setattr(Inception, "start_from_imagenet", lambda _: None)


@pytest.fixture
def trained_on(monkeypatch):
    """The names of the photos that each stage learns from."""
    names, fit = [], training_run.fit

    def watched(network, dataset, *others):
        names.append({loaded.example.name for loaded in dataset.examples})
        fit(network, dataset, *others)

    monkeypatch.setattr(training_run, "fit", watched)
    return names


@pytest.mark.parametrize("paper", ["sevastopolsky", "cho", "cho-aspect"])
def test_the_quick_schedule_trains_the_papers_own_networks(paper):
    for role, published in find_recipe(paper, "published").items():
        assert replace(find_recipe(paper)[role].spec, centred=False) == published.spec


@pytest.mark.parametrize("schedule", ["quick", "published"])
def test_sevastopolskys_recipe_trains(schedule, labelled, tmp_path):
    out = tmp_path / "m.safetensors"
    assert run("train", labelled, "--out", out, "--recipe", "sevastopolsky", "--schedule", schedule, *BRIEFLY) == 0
    description = read_model(out).description
    assert (description.networks["outliner"].width, description.training["schedule"]) == (128, schedule)


@pytest.mark.parametrize("schedule", ["quick", "published"])
def test_chos_recipe_trains_on_verdicts_without_masks_and_gives_a_heatmap(schedule, clinic, tmp_path):
    rows = (f"clinic/{n}.jpg,{n},{n % 2}" for n in range(4))
    (manifest := tmp_path / "verdicts.csv").write_text("\n".join(["photo,patient,tilted", *rows]))
    out = tmp_path / "m.safetensors"
    assert run("train", manifest, "--out", out, "--recipe", "cho", "--schedule", schedule, *BRIEFLY) == 0
    assert read_model(out).description.training["networks"]["classifier"]["photos"] == {"": 3}
    own, default = fundus_viewer.analyze(retina(), model=out), fundus_viewer.analyze(retina())
    assert own.vcdr == default.vcdr and own.tilt_probability != default.tilt_probability
    [[analysis]] = load_analyzer(out, "cpu").analyse([Photo.of(retina())])
    assert analysis.heatmap.values.shape == (11, 15) and analysis.heatmap.box.contains(DISC)


def test_an_unknown_schedule_is_refused_before_the_manifest_is_read(tmp_path):
    refusal = run("train", tmp_path / "absent.csv", "--out", tmp_path / "m.safetensors", "--schedule", "published")
    assert "has no schedule “published”, only: quick" in refusal


@pytest.mark.parametrize("steps", [1, 2, 7, 1000])
def test_the_stages_share_the_steps(steps):
    recipe = find_recipe("cho")["classifier"]
    resized = recipe.resized(steps, batch=None)
    assert resized.steps == steps and all(stage.schedule.steps for stage in resized.stages)
    assert resized.stages[0].schedule.steps == pytest.approx(
        steps * recipe.stages[0].schedule.steps / recipe.steps, abs=1
    )


def test_a_run_that_is_interrupted_in_a_later_stage_resumes_to_the_same_weights(labelled, tmp_path, monkeypatch):
    monkeypatch.setattr("fundus_viewer.training.trainer.CHECKPOINT_SECONDS", 0)
    examples, plan = read_manifest(labelled, "train")[:2], Plan("sevastopolsky", {"all": 0, "finder": 14}, batch=1)
    assert plan.networks(None)["finder"].stages[-1].schedule.steps > 1
    steps = []

    def train(checkpoints, stop_at=None):
        def report(progress):
            if progress.loss is not None:
                steps.append(progress.done)
                if progress.done == stop_at:
                    raise KeyboardInterrupt

        return train_networks(plan, examples, None, tmp_path / checkpoints, choose_device("cpu"), report).weights[
            "finder"
        ]

    unbroken = train("a")
    with pytest.raises(KeyboardInterrupt):
        train("b", stop_at=13)
    resumed = train("b")
    assert steps == [*range(1, 15)] * 2
    assert all(np.allclose(unbroken[name], resumed[name], atol=1e-6) for name in unbroken)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_dropout_drops_a_tenth_and_keeps_the_mean(layout):
    torch.manual_seed(0)
    ones = torch.ones(2, 32, 40, 40).contiguous(memory_format=layout)
    dropped = ByteDropout()(ones)
    assert (dropped == 0).float().mean((0, 2, 3)) == pytest.approx(torch.full([32], 0.1), abs=0.025)
    assert dropped.mean() == pytest.approx(1, abs=0.005)
    assert torch.equal(ByteDropout().eval()(ones), ones)


@pytest.mark.parametrize(("recipe", "height"), [("cho", 400), ("cho-aspect", 436)])
def test_chos_recipes_see_the_whole_photo(recipe, height, tmp_path):
    published = find_recipe(recipe, "published")["classifier"]
    loaded = published.load(Example("a", save(tmp_path / "a.jpg", retina()), tilted=True), published.spec)
    pixels = published.stages[0].transform(loaded, published.spec, np.random.default_rng(0)).pixels
    assert pixels.shape == (height, 524, 3)
    assert (pixels[height // 2, 20].max() < 10) == (recipe == "cho-aspect")  # padded rather than stretched


def test_a_photo_of_another_shape_is_squeezed_as_the_training_photos_were(labelled, tmp_path):
    examples, plan = read_manifest(labelled, "train")[:2], Plan("cho", {"all": 1}, batch=2)
    model = train_networks(plan, examples, None, tmp_path, choose_device("cpu"), lambda _: None)
    runner = Runner(model.description.networks["classifier"], model.weights["classifier"], choose_device("cpu"))
    square = look_alone(runner, Example("", save(tmp_path / "square.png", retina())))
    wide = look_alone(runner, Example("", save(tmp_path / "wide.png", np.pad(retina(), ((0, 0), (200, 200), (0, 0))))))
    assert square.box == Box(0, 0, SIDE, SIDE)
    assert wide.box == pytest.approx(Box(200, 0, SIDE, SIDE), abs=12)


def test_inception_scores_the_mean_of_a_whole_photos_features_and_its_heatmap_lies_where_they_see():
    network = build_network(find_recipe("cho")["classifier"].spec).eval()
    with torch.no_grad():
        for module in network.modules():
            if isinstance(module, torch.nn.Conv2d):
                module.weight.fill_(1 / module.weight[0].numel())  # so that a cell sees evenly to all sides
    x = torch.ones(1, 3, 400, 524, requires_grad=True)
    for module in network.modules():
        for name, child in module.named_children():
            if isinstance(child, torch.nn.MaxPool2d):
                setattr(module, name, torch.nn.AvgPool2d(3, 2))
    output = network(x)
    assert torch.allclose(output.scores, network.scorer(output.features.mean((2, 3))), rtol=1e-3)
    rows, columns = output.features.shape[2:]
    output.features[0, :, 5, 7].sum().backward()
    seen = x.grad[0, 0].numpy()
    centre = [np.average(np.arange(len(along)) + 0.5, weights=along) for along in (seen.sum(0), seen.sum(1))]
    box = network.feature_box(Box(0, 0, 524, 400))
    assert box.size == (32 * columns, 32 * rows)
    assert centre == pytest.approx([box.left + 7.5 * 32, box.top + 5.5 * 32], abs=8)


def windows(tmp_path, count, anywhere=0, hidden=0, width=120, **labels):
    """Of a photo that shows nothing but a disc, 120 pixels high."""
    disc = Outline.ellipse((300, 400), width, 120)
    picture = np.dstack([render_mask(Marks(disc), SIDE, SIDE)] * 3)
    recipe, rng = find_recipe("cho")["classifier"], np.random.default_rng(0)
    loaded = recipe.load(Example("a", save(tmp_path / "a.png", picture), marks=Marks(disc), **labels), recipe.spec)
    return [cho.window(loaded, recipe.spec, rng, cho.LARGE_WINDOW, anywhere, hidden) for _ in range(count)]


def test_a_windows_label_follows_the_shape_that_the_eye_had_before_the_photo_was_stretched(tmp_path):
    ovalities = []
    for sample in windows(tmp_path, 40, width=100, tilt_is_shape=True):
        green = sample.pixels[..., 1]
        _, _, width, height = Outline.from_mask(green > green.max() / 2).box
        ovalities.append((width / 524) / (height / 400))
        assert logit(sample.scores["tilted"]) == pytest.approx(15 * (0.775 - ovalities[-1]), abs=0.7)
    assert min(ovalities) < 0.7 < 0.9 < max(ovalities)


def test_neither_a_disc_on_its_side_nor_one_that_does_not_show_is_taught_as_tilted(tmp_path):
    on_its_side = windows(tmp_path, 10, width=240, tilt_is_shape=True)
    hidden = windows(tmp_path, 10, hidden=1, tilted=True)
    empty = [sample for sample in windows(tmp_path, 20, anywhere=1, tilted=True) if sample.maps["away"].all()]
    assert empty and all(sample.scores["tilted"] < 0.3 for sample in [*on_its_side, *hidden, *empty])


def test_a_clinicians_verdict_is_learned_as_it_is_from_an_unsqueezed_disc(tmp_path):
    samples = windows(tmp_path, 20, tilted=True)
    assert {sample.scores["tilted"] for sample in samples} == {1}
    for sample in samples:
        _, _, width, height = Outline.from_mask(sample.pixels[..., 1] > sample.pixels[..., 1].max() / 2).box
        assert width / height == pytest.approx(524 / 400, rel=0.05)


def test_only_features_away_from_the_disc_are_silenced(tmp_path):
    samples, spec = windows(tmp_path, 8, anywhere=0.3, tilted=True), find_recipe("cho")["classifier"].spec
    _, maps, scores = collate(samples, spec)
    features = torch.ones(8, 5, 4, 6, requires_grad=True)
    cho.window_loss(spec, Output(None, torch.zeros(8, 2), features), maps, scores).backward()
    silenced = features.grad[:, 0].numpy() > 0
    on_the_disc = np.array([sample.pixels[37:-37:32, 37:-37:32, 1] > 20 for sample in samples])
    assert on_the_disc.any() and silenced.mean() > 0.3 and not (silenced & on_the_disc).any()


def test_the_cup_is_scored_on_the_crop_that_the_experts_disc_places(tmp_path):
    model = read_model(find_model("sevastopolsky"))
    runner = Runner(model.description.networks["outliner"], model.weights["outliner"], choose_device("cpu"))
    example = Example("a", save(tmp_path / "a.jpg", retina()), marks=rings(diameter=100))
    assert look_alone(runner, example).box == pytest.approx(Box.around(DISC, 130, 130), abs=0.1)


def test_reproducing_tests_each_photo_once_on_a_network_that_has_not_met_its_patient(labelled, tmp_path, trained_on):
    options = "--report", tmp_path / "out", "--folds", 2, *BRIEFLY
    assert run("reproduce", "sevastopolsky", labelled, *options, "--steps", "finder=0") == 0
    cases = read_csv(tmp_path / "out" / "cases.csv")
    assert sorted(case["file"] for case in cases) == sorted(f"clinic/{n}.jpg" for n in range(20))
    fold_of = {case["file"]: case["fold"] for case in cases}
    assert all(fold_of[f"clinic/{n}.jpg"] == fold_of[f"clinic/{n + 1}.jpg"] for n in range(0, 20, 2))
    assert trained_on == [{file for file in fold_of if fold_of[file] != fold} for fold in "12"]
    assert not list(tmp_path.rglob("*.safetensors"))
    means = [np.mean([float(case["cup_dice"]) for case in cases if case["fold"] == fold]) for fold in "12"]
    cup_dice, _ = read_csv(tmp_path / "out" / "figures.csv")
    assert float(cup_dice["mean"]) == pytest.approx(np.mean(means), abs=1e-3)
    assert float(cup_dice["sd"]) == pytest.approx(np.std(means, ddof=1), abs=1e-3)


def test_more_folds_can_be_added_later_and_a_changed_label_starts_anew(labelled, tmp_path, trained_on, capsys):
    command = "reproduce", "cho", labelled, "--report", tmp_path / "out", "--folds", 2, "--steps", 1, "--batch", 2
    assert run(*command, "--first", 1) == 0
    assert "1 of 2" in capsys.readouterr().out and len(trained_on) == 1
    assert run(*command) == 0
    printed = capsys.readouterr().out
    assert re.search(r"tilt_auc +[\d.]+ +± [\d.]+ +2 of 2 +0.978", printed) and "not of the same task" in printed
    assert len(trained_on) == 2 and (tmp_path / "out" / "roc.png").exists()
    labelled.write_text(labelled.read_text("utf-8-sig").replace("False", "True", 1))
    assert run(*command, "--first", 1) == 0
    assert len(trained_on) == 3


def test_each_fold_of_photos_without_masks_is_trained_anew_also_on_doubtful_ones(clinic, tmp_path, trained_on):
    save(clinic / "0.jpg", retina() // 14)
    assert fundus_viewer.analyze(clinic / "0.jpg").doubt > MAX_DOUBT
    rows = (f"clinic/{n}.jpg,{n},{n % 2}" for n in range(4))
    (manifest := tmp_path / "verdicts.csv").write_text("\n".join(["photo,patient,tilted", *rows]))
    assert (
        run("reproduce", "cho", manifest, "--report", tmp_path / "out", "--folds", 2, "--steps", 1, "--batch", 2) == 0
    )
    first, second = trained_on
    assert len(first) == len(second) == 2 and not first & second


def test_a_fold_is_run_again_when_a_cup_or_a_photo_has_changed_or_its_record_is_damaged(
    labelled, clinic, tmp_path, trained_on
):
    options = "--report", tmp_path / "out", "--first", 1, "--steps", 0, "--steps", "outliner=1"
    changes = [
        lambda: None,
        lambda: write_scaled_cups(clinic, tmp_path / "masks", 0.5),
        lambda: save(clinic / "3.jpg", retina()),
        lambda: [record.write_text("{") for record in (tmp_path / "out" / "folds").iterdir()],
    ]
    for runs, change in enumerate(changes, 1):
        change()
        assert run("reproduce", "sevastopolsky", labelled, *options) == 0
        assert len(trained_on) == runs


def test_without_a_choice_of_sets_the_papers_own_experiments_run(labelled, tmp_path):
    rows = (f"clinic/{n}.jpg,masks/{n}.jpg.png,{n},{['drions', 'drishti', 'other'][n % 3]}" for n in range(6))
    labelled.write_text("\n".join(["photo,mask,patient,dataset", *rows]))
    assert run("reproduce", "sevastopolsky", labelled, "--report", tmp_path / "out", "--folds", 2, "--steps", 1) == 0
    figures = {(row["set"], row["figure"]) for row in read_csv(tmp_path / "out" / "figures.csv")}
    assert figures == {("drions", "disc_dice"), ("drions", "disc_iou"), ("drishti", "cup_dice"), ("drishti", "cup_iou")}


@pytest.mark.parametrize(("verdicts", "is_shape"), [(0, True), (1, False)])
def test_a_rare_verdict_against_the_shape_makes_the_labels_a_clinicians(verdicts, is_shape):
    examples = [Example("", Path(), marks=rings(), tilted=n < verdicts) for n in range(100)]
    assert training_run._labels_are_shape(examples) == is_shape


def test_weights_do_not_go_on_under_the_other_schedule(labelled, tmp_path):
    command = "train", labelled, "--recipe", "sevastopolsky", "--steps", 0, "--steps", "outliner=1"
    assert run(*command, "--out", tmp_path / "a.safetensors", "--schedule", "published") == 0
    refusal = run(*command, "--out", tmp_path / "b.safetensors", "--model", tmp_path / "a.safetensors")
    assert "can go on only with --schedule published" in refusal


def test_the_figures_of_a_worked_example():
    verdicts = [(False, 0.1), (False, 0.4), (False, 0.6), (True, 0.35), (True, 0.8), (None, 0.9)]
    answers = [Answer(file="", dataset="", tilted=tilted, tilt_probability=p) for tilted, p in verdicts]
    expected = {"tilt_auc": 4 / 6, "tilt_accuracy": 3 / 5, "tilt_sensitivity": 1 / 2, "tilt_specificity": 2 / 3}
    assert figures_of(answers) == pytest.approx(expected)
    assert figures_of(answers[:2]) == {"tilt_accuracy": 1, "tilt_specificity": 1}
    outlines = [Answer(file="", dataset="drishti", dices={"cup": dice}) for dice in (0.8, 1)]
    cup_dice, cup_iou = paper_figures.fold_figures("sevastopolsky", [paper_figures.FoldAnswers(1, outlines)])
    assert (cup_dice.mean, cup_iou.mean) == pytest.approx((0.9, (2 / 3 + 1) / 2))
    assert (cup_dice.sd, cup_dice.published, cup_iou.published) == (None, 0.85, 0.75)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("default",), "There is no paper “default”"),
        (("cho", "--steps", 0), "no network to train"),
        (("sevastopolsky", "--dataset", "rim-one"), "no photos of the data set “rim-one”."),
        (("sevastopolsky", "--folds", 11), "too few patients for 11 folds"),
    ],
)
def test_what_cannot_be_reproduced_says_why(arguments, cause, labelled, tmp_path):
    paper, *options = arguments
    assert cause in run("reproduce", paper, labelled, "--report", tmp_path / "out", *options)


def test_the_manuals_script_prepares_rim_one_for_the_papers_table(tmp_path, capsys):
    marks = rings()
    for group, name in (("Healthy", "N-1-L"), ("Healthy", "N-1-R"), ("Glaucoma and suspects", "G-1-L")):
        folder = tmp_path / "RIM-ONE r3" / group
        save(folder / "Stereo Images" / f"{name}.jpg", np.hstack([retina(), retina()]))
        for part, outline in (("Disc", marks.disc), ("Cup", marks.cup)):
            mask = np.zeros((SIDE, 2 * SIDE), np.uint8)
            outline.paint(mask, 255)
            save(folder / "Average_masks" / f"{name}-{part}-Avg.png", mask)
    [script] = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    manifest = tmp_path / "rim-one" / "manifest.csv"
    examples = read_manifest(manifest, None)
    assert sorted(example.patient for example in examples) == ["G-1", "N-1", "N-1"]
    assert examples[0].read().width == SIDE and examples[0].marks.vcdr == pytest.approx(0.5, abs=0.01)
    assert run("reproduce", "sevastopolsky", manifest, "--report", tmp_path / "out", "--folds", 2, *BRIEFLY) == 0
    assert [row["published"] for row in read_csv(tmp_path / "out" / "figures.csv")] == [
        "0.9500",
        "0.8900",
        "0.8200",
        "0.6900",
    ]
