"""What the list can be narrowed to, by the words that the window shows."""

from collections.abc import Callable
from functools import partial

from fundus_viewer.exchange.readout import answer_text
from fundus_viewer.study.form import Answer, Form, FormField
from fundus_viewer.study.revisions import FINDINGS
from fundus_viewer.study.rows import STATUSES, Row, Status

Filter = Callable[[Row], bool | None]
ALL = "All"


def _has_status(status: Status, row: Row) -> bool:
    return row.status == status


def _has_finding(name: str, row: Row) -> bool:
    return name in row.grading.findings


def _has_quality(wanted: str, row: Row) -> bool:
    quality, _ = row.quality
    return quality == wanted


def _has_answer(field: FormField, answer: Answer | None, row: Row) -> bool:
    return field.answer_in(row.grading.answers) == answer


_GROUPS: list[dict[str, Filter]] = [
    {
        ALL: lambda row: True,
        "Unreviewed": lambda row: row.awaits_review,
        "Needs a ruling": lambda row: bool(row.ruling.questions),
        "Doubtful": lambda row: row.doubtful,
        "Flagged": lambda row: row.grading.flagged,
        "Large vCDR": lambda row: row.vcdr_flagged,
        "Tilted": lambda row: row.tilted,
    },
    {
        **{label: partial(_has_finding, name) for name, label in FINDINGS.items()},
        "Cup cannot be judged": lambda row: row.grading.cup_unjudgeable,
        "With a note": lambda row: bool(row.grading.note),
    },
    {
        **{f"{quality.capitalize()} quality": partial(_has_quality, quality) for quality in ("poor", "usable", "good")},
        "Quality overruled": lambda row: row.grading.quality is not None,
        "Fovea corrected": lambda row: row.grading.fovea is not None,
        "No fovea": lambda row: row.measurements is not None and row.fovea is None,
        "Eye not confirmed": lambda row: row.measurements is not None and row.eye_source in ("", "pixels"),
    },
    {
        **{status.capitalize(): partial(_has_status, status) for status in STATUSES},
        "Draft": lambda row: row.status == "draft" or bool(row.ruling.drafting),
    },
]


def filter_groups(form: Form) -> list[dict[str, Filter]]:
    """Those of the study's own fields come last."""
    if not form:
        return _GROUPS
    return [*_GROUPS, {"Required answer missing": lambda row: row.lacks_answers}, *map(_filters_on, form)]


def find_filter(name: str, form: Form) -> Filter | None:
    return next((group[name] for group in filter_groups(form) if name in group), None)


def _filters_on(field: FormField) -> dict[str, Filter]:
    answers: tuple[Answer, ...] = (True, False) if field.kind == "yes/no" else field.choices
    is_empty = partial(_has_answer, field, None)
    return {
        **{f"{field.label}: {answer_text(answer)}": partial(_has_answer, field, answer) for answer in answers},
        f"{field.label} (answered)": lambda row: not is_empty(row),
        f"{field.label} (empty)": is_empty,
    }
