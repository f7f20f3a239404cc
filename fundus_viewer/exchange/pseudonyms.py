"""Replacing what could identify a patient, the same way in every export of a study."""

import hmac
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fundus_viewer.exchange.tables import text_columns, write_table
from fundus_viewer.study.patients import visit_order
from fundus_viewer.study.records import Facts, Revision
from fundus_viewer.study.rows import Row


class Pseudonyms:
    """Keyed hashes: without the study's secret, guessing an id does not reveal its pseudonym."""

    def __init__(self, secret: str, rows: Sequence[Row]) -> None:
        self._secret, self._rows = secret.encode(), rows
        visits = defaultdict(set)
        for row in rows:
            if row.facts.patient and row.facts.visit:
                visits[row.facts.patient].add(row.facts.visit)
        self._visit_numbers = {
            (patient, day): str(number)
            for patient, days in visits.items()
            for number, day in enumerate(sorted(days, key=visit_order), 1)
        }

    def _name(self, kind: str, value: str) -> str:
        return value and f"{kind}-{hmac.new(self._secret, f'{kind} {value}'.encode(), 'sha256').hexdigest()[:12]}"

    def _facts(self, facts: Facts) -> Facts:
        visit = self._visit_numbers.get((facts.patient, facts.visit), "")
        return replace(facts, patient=self._name("patient", facts.patient), visit=visit)

    def row(self, row: Row) -> Row:
        """Its `entry` stays, for reading the photo; exports take names from the row itself."""
        return row._replace(
            id=self._name("eye", row.id),
            file=self._name("photo", row.id.partition("-")[0]),
            reason="the file cannot be read" if row.status == "failed" and row.entry.error else row.reason,
            facts=self._facts(row.facts),
            grading=replace(row.grading, note=""),
        )

    def revision(self, revision: Revision) -> Revision:
        state = revision.state
        return revision._replace(
            time="", state=self._facts(state) if isinstance(state, Facts) else replace(state, note="")
        )

    def write_key(self, path: Path) -> None:
        columns = text_columns(
            "entry_pseudonym",
            "file_pseudonym",
            "patient_pseudonym",
            "visit_number",
            "entry",
            "file",
            "patient",
            "visit",
        )
        pairs = ((self.row(row), row) for row in self._rows)
        write_table(
            path, columns, ([v for r in pair for v in (r.id, r.file, r.facts.patient, r.facts.visit)] for pair in pairs)
        )
