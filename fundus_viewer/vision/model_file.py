"""A model on disk: one safetensors file whose metadata describes it. Reading it needs no torch."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from fundus_viewer.errors import FundusError
from fundus_viewer.files import written_aside

FORMAT_VERSION = 2
SUFFIX = ".safetensors"
_KEY = "fundus_viewer"

Weights = dict[str, np.ndarray]
Score = Literal["fundus", "right_eye", "untilted", "tilted", "ovality", "upside_down", "sideways", "blur"]
AMOUNTS = ("ovality", "blur")  # the other scores are logits


class Role(StrEnum):
    """What a network does in a model."""

    FINDER = "finder"
    OUTLINER = "outliner"
    CLASSIFIER = "classifier"


class ModelError(FundusError):
    pass


@dataclass(frozen=True, kw_only=True)
class NetworkSpec:
    """One network's architecture and preprocessing, which training and use both read."""

    architecture: Literal["mobile-unet", "plain-unet", "inception-v3"]
    width: int
    height: int
    view: Literal["photo", "field", "disc"]
    preprocessing: Literal["standardise", "clahe", "scale"]
    centred: bool = False  # "clahe" and "scale" give −1 to 1 rather than 0 to 1
    maps: tuple[str, ...] = ()  # the marks that it draws
    scores: tuple[Score, ...] = ()
    score_stride: Literal[8, 16] = 16  # pixels to a cell of the features that the scores come from
    reads_grey: bool = False  # it has learned from grey and red-free pictures
    photo_shape: float | None = None  # width over height of those that a photo view has learned from, if it matters
    margin: float = 1.0  # a disc view's side, in disc diameters
    mirror: bool = False  # average with the mirror image
    temperature: float = 1.0  # divides the tilt logit, to calibrate it
    doubt_factor: float = 1.0  # multiplies the odds of doubt that an outliner's unclear edges raise

    @property
    def can_be_retrained(self) -> bool:
        """The papers' networks would take too long."""
        return self.architecture == "mobile-unet"


@dataclass(frozen=True)
class Description:
    name: str
    networks: dict[Role, NetworkSpec]
    created: str = ""
    parent: str = ""
    training: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    digest: str = ""

    @property
    def id(self) -> str:
        return f"{self.name}-{self.digest[:8]}"

    @property
    def file_name(self) -> str:
        return f"{self.id}{SUFFIX}"

    @property
    def missing_roles(self) -> list[Role]:
        """What it lacks in order to analyse photos. It can do without a classifier."""
        return [role for role in (Role.FINDER, Role.OUTLINER) if role not in self.networks]


@dataclass(frozen=True)
class ModelFile:
    description: Description
    weights: dict[Role, Weights]


def write_model(path: Path | Callable[[Description], Path], model: ModelFile) -> Description:
    """`path` may depend on the description, whose id is known only here."""
    tensors = {
        f"{role}.{name}": array for role in model.weights for name, array in as_stored(model.weights[role]).items()
    }
    digest = _digest(tensors, asdict(model.description)["networks"])
    created = model.description.created or datetime.now(UTC).isoformat(timespec="seconds")
    description = replace(model.description, digest=digest, created=created)
    _write(path(description) if callable(path) else path, tensors, asdict(description))
    return description


def copy_model(source: Path, target: Path, training: dict[str, Any]) -> None:
    """With another account of its training. Its id stays, although `NetworkSpec` may have gained fields."""
    description = replace(read_model(source).description, training=training)
    _, stored_networks = _describe(source)
    _write(target, safetensors.numpy.load(source.read_bytes()), asdict(description) | {"networks": stored_networks})


def _write(path: Path, tensors: Weights, description: dict[str, Any]) -> None:
    metadata = {_KEY: json.dumps({"format": FORMAT_VERSION, **description})}
    with written_aside(path) as scratch:
        scratch.write_bytes(safetensors.numpy.save(tensors, metadata))


def read_description(path: Path) -> Description:
    return _describe(path)[0]


def read_model(path: Path) -> ModelFile:
    description, stored_networks = _describe(path)
    tensors = safetensors.numpy.load(path.read_bytes())
    if _digest(tensors, stored_networks) != description.digest:
        raise ModelError(f"{path} is damaged: its weights do not match their checksum.")
    weights: dict[Role, Weights] = {role: {} for role in description.networks}
    for key, array in tensors.items():
        role, name = key.split(".", 1)
        weights[Role(role)][name] = array
    return ModelFile(description, weights)


def _describe(path: Path) -> tuple[Description, dict[str, Any]]:
    """With the networks as they are stored, since the checksum covers those."""
    try:
        with safetensors.safe_open(path, "np") as file:
            stored = json.loads(file.metadata()[_KEY])
        if stored.pop("format") > FORMAT_VERSION:
            raise ModelError(f"{path} was made by a newer Fundus Viewer. Update the program to use it.")
        description = msgspec.convert(stored, Description)
        if not re.fullmatch(r"[\w-]+", description.name + description.digest):
            raise ValueError("a model's id names its file")
        return description, stored["networks"]
    except FileNotFoundError as error:
        raise ModelError(f"The model file {path} is missing.") from error
    except (OSError, safetensors.SafetensorError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise ModelError(f"{path} is damaged or is no Fundus Viewer model.") from error


def blended(new: Weights, old: Weights, share_of_old: float) -> Weights:
    """A weighted mean of a network and the one that it was trained from. Counters stay the new one's."""
    return {name: array + share_of_old * (old[name] - array) if array.ndim else array for name, array in new.items()}


def mean_weights(networks: Sequence[Weights]) -> Weights:
    """Of networks that were trained from the same one. Counters stay the first one's."""
    return {
        name: np.mean([each[name] for each in networks], axis=0) if array.ndim else array
        for name, array in networks[0].items()
    }


def as_stored(weights: Weights) -> Weights:
    """Kernels go to half precision; normalisation statistics can exceed its range."""
    return {
        name: np.ascontiguousarray(array, np.float16) if array.ndim > 1 else array for name, array in weights.items()
    }


def _digest(tensors: Weights, networks: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(networks, sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].tobytes())
    return digest.hexdigest()
