"""An eye's patient, side and visit, from all that states them."""

from collections.abc import Sequence

from fundus_viewer.photos.photo import Metadata
from fundus_viewer.study.revisions import FACT_NAMES, Facts, Revision

NO_FACTS = Facts()


def combined_facts(heads: Sequence[Revision]) -> Facts:
    """Where two copies of a study state different facts, the fact is unknown until somebody sets it again."""
    by_id = {head.id: head.state for head in heads if isinstance(head.state, Facts)}
    stated = [by_id[revision_id] for revision_id in sorted(by_id)]
    if len(stated) <= 1:
        return stated[0] if stated else NO_FACTS
    combined = Facts(left_out=any(facts.left_out for facts in stated))
    for name in FACT_NAMES:
        sources = {getattr(facts, name): facts.source_of(name) for facts in stated if getattr(facts, name)}
        if len(sources) == 1:
            [(value, source)] = sources.items()
            combined = combined.with_fact(name, value, source)
        elif sources:
            unknown = getattr(combined, name)
            combined = combined.with_fact(name, unknown, "copies disagree")
    return combined


def with_metadata(facts: Facts, metadata: Metadata) -> Facts:
    for name in FACT_NAMES:
        if (value := getattr(metadata, name)) and not getattr(facts, name):
            facts = facts.with_fact(name, value, "DICOM")
    return facts
