"""What a run leaves on disk belongs to exactly that run, so that other photos or settings never resume from it."""

import hashlib
from collections.abc import Sequence

from fundus_viewer.about import VERSION
from fundus_viewer.training.examples import Example


def digest_of(examples: Sequence[Example]) -> str:
    """Of the photos and of people's labels. A model's outlines can differ in their last digits from run to run."""
    digest = hashlib.sha256()
    for example in examples:
        drawn = example.marks.packed() if example.marks and not example.model_labelled else {}
        if example.cup_model_labelled:
            drawn.pop("cup", None)
        digest.update(repr((example.name, example.dataset, example.tilted, example.eye, drawn)).encode())
        digest.update(example.path.read_bytes())
    return digest.hexdigest()


def run_key(*settings: object) -> str:
    return hashlib.sha256(repr((VERSION, *settings)).encode()).hexdigest()[:12]
