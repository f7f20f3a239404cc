"""The tables that a study exports: the report and its dictionary, the audit trail, and agreement."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from fundus_viewer.exchange.columns import Context, columns_with, values_of
from fundus_viewer.exchange.csv_files import Column, Value, text_columns, write_records, write_table
from fundus_viewer.study.agreement import Agreement
from fundus_viewer.study.form import Form
from fundus_viewer.study.revisions import Facts, Grading, Revision
from fundus_viewer.study.rows import Row

_AUDIT_COLUMNS = [
    *text_columns("entry", "file", "revision", "parents", "line", "grader", "time", "action"),
    *text_columns("status", "reason", "started_from", "model", "eye", "findings", "note", "patient", "visit"),
    Column("vcdr", "number"),
    *(Column(name, "yes/no") for name in ("tilted", "flagged", "accepted_in_grid", "left_out")),
    *text_columns("style"),
    Column("proposed_vcdr", "number"),
    Column("cup_unjudgeable", "yes/no"),
    *text_columns("quality", "fovea", "lesions", "answers"),  # the last three as JSON
]


def write_report(path: Path, rows: Iterable[Row], context: Context) -> None:
    write_table(path, columns_with(context.form), (values_of(row, context) for row in rows))


def write_report_for_excel(path: Path, rows: Iterable[Row], context: Context) -> None:
    from fundus_viewer.exchange.workbooks import write_workbook

    write_workbook(path, columns_with(context.form), (values_of(row, context) for row in rows))


def write_dictionary(path: Path, form: Form) -> None:
    definitions = ((column.name, column.kind, column.meaning) for column in columns_with(form))
    write_table(path, text_columns("column", "type", "meaning"), definitions)


def write_audit(path: Path, revisions: Iterable[tuple[Row, Revision]]) -> None:
    write_records(path, _AUDIT_COLUMNS, (_audit_cells(row, revision) for row, revision in revisions))


def write_agreement(path: Path, agreements: Sequence[Agreement]) -> None:
    names = list(agreements[0].figures) if agreements else []
    figures = [Column(name, "integer" if name == "eyes" else "number") for name in names]
    rows = ([pair.first, pair.second, pair.condition, *pair.figures.values()] for pair in agreements)
    write_table(path, text_columns("first", "second", "condition") + figures, rows)


def _audit_cells(row: Row, revision: Revision) -> dict[str, Value]:
    state = revision.state
    return {
        "entry": row.id,
        "file": row.file,
        "revision": revision.id,
        "parents": " ".join(revision.parents),
        "line": revision.line,
        "grader": revision.grader,
        "time": revision.time,
        "action": revision.action,
        **(_facts_cells(state) if isinstance(state, Facts) else _grading_cells(state)),
    }


def _facts_cells(facts: Facts) -> dict[str, Value]:
    return {"patient": facts.patient, "eye": facts.eye, "visit": facts.visit, "left_out": facts.left_out}


def _grading_cells(grading: Grading) -> dict[str, Value]:
    return {
        "status": grading.status,
        "reason": grading.reason,
        "started_from": grading.started_from,
        "model": grading.model,
        "eye": grading.eye,
        "findings": " ".join(grading.findings),
        "note": grading.note,
        "vcdr": grading.vcdr,
        "tilted": grading.tilted,
        "flagged": grading.flagged,
        "accepted_in_grid": grading.in_grid,
        "style": grading.style,
        "proposed_vcdr": grading.proposal.vcdr if grading.proposal else None,
        "cup_unjudgeable": grading.cup_unjudgeable,
        "quality": grading.quality,
        "fovea": _as_json(grading.fovea),
        "lesions": _as_json(grading.lesions),
        "answers": _as_json(dict(grading.answers)),
    }


def _as_json(value: object) -> str:
    return msgspec.json.encode(value).decode() if value else ""
