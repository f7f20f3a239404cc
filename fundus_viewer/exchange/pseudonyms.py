"""Replacing what could identify a patient, the same way in every export of a study."""

import hmac
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from fundus_viewer.exchange.csv_files import text_columns, write_table
from fundus_viewer.study.patients import visit_order
from fundus_viewer.study.revisions import Facts, Revision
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

    def row(self, row: Row) -> Row:
        """Its `entry` stays, for reading the photo; exports take names from the row itself."""
        return replace(
            row,
            id=self._pseudonym("eye", row.id),
            file=self._pseudonym("photo", row.entry.first_eye_id),
            reason="the file cannot be read" if row.status == "failed" and row.entry.error else row.reason,
            facts=self._facts(row.facts),
            grading=replace(row.grading, note=""),
        )

    def revision(self, revision: Revision) -> Revision:
        state = self._facts(revision.state) if isinstance(revision.state, Facts) else replace(revision.state, note="")
        return replace(revision, time="", state=state)

    def write_key(self, path: Path) -> None:
        pseudonyms = text_columns("entry_pseudonym", "file_pseudonym", "patient_pseudonym", "visit_number")
        real = text_columns("entry", "file", "patient", "visit")
        write_table(path, pseudonyms + real, (_names(self.row(row)) + _names(row) for row in self._rows))

    def _pseudonym(self, kind: str, value: str) -> str:
        if not value:
            return ""
        digest = hmac.new(self._secret, f"{kind} {value}".encode(), "sha256").hexdigest()
        return f"{kind}-{digest[:12]}"

    def _facts(self, facts: Facts) -> Facts:
        visit = self._visit_numbers.get((facts.patient, facts.visit), "")
        return replace(facts, patient=self._pseudonym("patient", facts.patient), visit=visit)


def _names(row: Row) -> list[str]:
    return [row.id, row.file, row.facts.patient, row.facts.visit]
