"""What a recipe says about one network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from fundus_viewer.training.examples import Example
from fundus_viewer.training.losses import Loss, combined_loss
from fundus_viewer.training.samples import LoadedExample, Transform, load_example
from fundus_viewer.training.schedule import Schedule
from fundus_viewer.vision.model_file import NetworkSpec, Role
from fundus_viewer.vision.networks import Network


@dataclass(frozen=True, kw_only=True)
class Stage:
    """A stretch of training with one kind of sample, and an optimiser of its own."""

    transform: Transform
    schedule: Schedule
    closing_transform: Transform | None = None  # for the last part of a run that continues from a model
    freezes_stem: bool = False


@dataclass(frozen=True, kw_only=True)
class NetworkRecipe:
    spec: NetworkSpec
    takes: Callable[[Example], bool]
    stages: tuple[Stage, ...]
    loss: Loss = combined_loss
    model_labels_under: float = 0  # the doubt up to which a model labels what people have not
    fit_spec: Callable[[NetworkSpec, Sequence[Example]], NetworkSpec] | None = None  # to the training photos
    load: Callable[[Example, NetworkSpec], LoadedExample] = load_example
    prepare: Callable[[Network, Sequence[LoadedExample]], None] | None = None  # for a network that starts afresh

    @property
    def steps(self) -> int:
        return sum(stage.schedule.steps for stage in self.stages)

    def resized(self, steps: int, batch: int | None) -> "NetworkRecipe":
        """Each stage keeps its share of the steps, and is left out if that comes to none."""
        ends = accumulate((stage.schedule.steps for stage in self.stages), initial=0)
        lengths = [end - start for start, end in pairwise(round(end * steps / self.steps) for end in ends)]
        stages = [
            replace(stage, schedule=replace(stage.schedule, steps=length, batch=batch or stage.schedule.batch))
            for stage, length in zip(self.stages, lengths, strict=True)
            if length
        ]
        return replace(self, stages=tuple(stages))


Recipe = dict[Role, NetworkRecipe]
