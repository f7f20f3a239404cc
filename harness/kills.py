"""Kill the program at random moments, and check that the study holds all that was shown as done."""

import multiprocessing
import os
import random
import shutil
import time
from pathlib import Path

from fundus_viewer.study.opening import open_study
from fundus_viewer.study.rows import load_rows
from fundus_viewer.study.storage.database import check
from fundus_viewer.vision.model_file import read_model
from fundus_viewer.workflows.analyse import analyse_folder
from fundus_viewer.workflows.models import study_model
from harness.samples import run, write_scaled_cups


def edit(folder, masks, say):
    from PySide6.QtWidgets import QApplication

    from harness.window import Grader

    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    app, grader = QApplication([]), Grader(folder)
    say(None)
    while True:
        grader.drag_edge("cup", random.randrange(96), (random.uniform(-4, 4), random.choice([-4, 4])))
        app.processEvents()
        for head in grader.session.shown.heads:
            say(head.id)
        if random.random() < 0.2:
            grader.press("Return")


def analyse(folder, masks, say):
    shutil.rmtree(folder / "fundus-study")
    say(None)
    analyse_folder(open_study(folder), report=lambda progress: say(progress.done))


def import_(folder, masks, say):
    say(None)
    run("import", folder, "--masks", masks, "--grader", "Bo")


def retrain(folder, masks, say):
    from fundus_viewer.training import finetuning, retraining

    # A short run puts the moments that write within reach of the kill.
    finetuning.steps_for = lambda role, eyes: 5
    retraining.CURVE_EYES = 1
    run("import", folder, "--masks", masks, "--grader", "Bo")
    say(None)
    run("retrain", folder)


ACTIVITIES = {
    "editing": (edit, 0.8),
    "analysing": (analyse, 1.0),
    "importing": (import_, 0.5),
    "retraining": (retrain, 4.0),
}


def _victim(work, folder, masks, pipe, home):
    os.environ["FUNDUS_VIEWER_HOME"] = home
    work(folder, masks, pipe.send)


def kill_during(activity, template, scratch, times, seed=0):
    """What was lost, in words; nothing, if all is well."""
    (work, seconds), rng, losses = ACTIVITIES[activity], random.Random(seed), []
    masks = write_scaled_cups(template, scratch / f"{activity}-masks", 0.75)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["harness.samples", "fundus_viewer.training.retraining", "torch._dynamo"])
    for number in range(times):
        folder = shutil.copytree(template, scratch / f"{activity}-{number}")
        ours, theirs = context.Pipe(duplex=False)
        victim = context.Process(target=_victim, args=(work, folder, masks, theirs, os.environ["FUNDUS_VIEWER_HOME"]))
        victim.start()
        theirs.close()
        ours.recv()
        time.sleep(rng.uniform(0, seconds))
        victim.kill()
        victim.join()
        losses += [f"{activity} {number}: {loss}" for loss in _losses(activity, folder, masks, list(_drain(ours)))]
        shutil.rmtree(folder)
        shutil.rmtree(Path(os.environ["FUNDUS_VIEWER_HOME"]) / "outbox", ignore_errors=True)
    return losses


def _drain(pipe):
    try:
        while pipe.poll():
            yield pipe.recv()
    except (EOFError, OSError):
        return


def _losses(activity, folder, masks, said):
    study = open_study(folder)
    check(study.path, thoroughly=True)
    read_model(study_model(study))
    if activity == "editing" and (lost := set(said) - {revision.id for revision in study.revisions()}):
        yield f"{len(lost)} gestures are gone"
    if activity == "analysing" and analyse_folder(study) > len(load_rows(study)) - max(said, default=0):
        yield "photos were analysed twice"
    if activity == "importing":
        run("import", folder, "--masks", masks, "--grader", "Bo")
    wanted = {"analysing": "automatic", "importing": "corrected", "retraining": "corrected"}.get(activity)
    if wanted and {row.status for row in load_rows(study)} != {wanted}:
        yield f"not every eye is {wanted}"
