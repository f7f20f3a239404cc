"""The default model: a finder, an outliner and a classifier on one small encoder."""

from functools import partial

from fundus_viewer.training.recipes.recipe import NetworkRecipe, Recipe, Stage
from fundus_viewer.training.schedule import Schedule
from fundus_viewer.training.self_training import MAX_DOUBT
from fundus_viewer.training.transforms import disc_views, field_views
from fundus_viewer.vision.model_file import NetworkSpec, Role

_mobile_unet = partial(NetworkSpec, architecture="mobile-unet", preprocessing="standardise", reads_grey=True)

RECIPE: Recipe = {
    Role.FINDER: NetworkRecipe(
        spec=_mobile_unet(
            width=160,
            height=160,
            view="field",
            maps=("disc", "fovea"),
            scores=("fundus", "right_eye", "upside_down", "sideways"),
        ),
        takes=lambda example: example.has_disc or bool(example.eye or example.fovea),
        model_labels_under=MAX_DOUBT,
        stages=(Stage(transform=field_views.for_finder, schedule=Schedule(steps=2000, batch=16, rate=2e-3)),),
    ),
    Role.OUTLINER: NetworkRecipe(
        # Learning from warped cups makes all its edges softer than those that doubt's scales were set on.
        spec=_mobile_unet(width=192, height=192, view="disc", margin=1.7, maps=("disc", "cup"), doubt_factor=0.5),
        takes=lambda example: example.has_disc,
        model_labels_under=MAX_DOUBT,
        stages=(
            Stage(
                transform=disc_views.for_outliner,
                closing_transform=disc_views.for_outliner_gently,
                schedule=Schedule(steps=4000, batch=12, rate=2e-3),
            ),
        ),
    ),
    Role.CLASSIFIER: NetworkRecipe(
        spec=_mobile_unet(
            width=160,
            height=160,
            view="disc",
            margin=2.2,
            maps=("disc",),  # not used; learning it teaches the features where the edge lies
            scores=("untilted", "tilted", "right_eye", "ovality", "upside_down", "sideways", "blur"),
            score_stride=8,
        ),
        takes=lambda example: example.has_disc,
        model_labels_under=MAX_DOUBT,
        stages=(Stage(transform=disc_views.for_classifier, schedule=Schedule(steps=3000, batch=16, rate=1.5e-3)),),
    ),
}
