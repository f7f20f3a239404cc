"""Replacing what could identify a patient, the same way in every export of a study."""

import hmac
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from fundus_viewer.exchange.csv_files import text_columns, write_table
from fundus_viewer.study.form import Form
from fundus_viewer.study.patients import visit_order
from fundus_viewer.study.revisions import Facts, Grading, Revision
from fundus_viewer.study.rows import Row

PSEUDONYM = re.compile(r"(eye|photo|patient)-[0-9a-f]{12}")
NAMELESS_SUMMARY = "Study summary, with pseudonyms"  # the PDF's title


class Pseudonyms:
    """Keyed hashes: without the study's secret, guessing an id does not reveal its pseudonym."""

    def __init__(self, secrets: Mapping[str, str], rows: Sequence[Row]) -> None:
        """`secrets` are by each study's home."""
        self._rows = rows
        self._secrets: dict[str, str] = {}
        for home, secret in secrets.items():  # two studies that began as copies must not share their patients
            self._secrets[home] = secret + home if secret in self._secrets.values() else secret
        visits = defaultdict(set)
        for row in rows:
            if row.facts.patient and row.facts.visit:
                visits[row.entry.home, row.facts.patient].add(row.facts.visit)
        self._visit_numbers = {
            (*patient, day): str(number)
            for patient, days in visits.items()
            for number, day in enumerate(sorted(days, key=visit_order), 1)
        }

    def row(self, row: Row) -> Row:
        """Its `entry` stays, for reading the photo; exports take names from the row itself."""
        entry, facts = row.entry, row.facts
        visit = f"{facts.patient}\n{facts.visit}" if facts.patient and facts.visit else ""
        return replace(
            row,
            id=self._pseudonym(entry.home, "eye", entry.id),
            file=self._pseudonym(entry.home, "photo", entry.first_eye_id),
            study=self._pseudonym(entry.home, "study", "itself") if entry.home else "",
            visit_id=self._pseudonym(entry.home, "visit", visit),
            reason="the file cannot be read" if row.status == "failed" and entry.error else row.reason,
            facts=self._facts(entry.home, facts),
            grading=_without_free_text(row.grading, row.settings.form),
        )

    def revision(self, home: str, revision: Revision, form: Form) -> Revision:
        state = revision.state
        state = self._facts(home, state) if isinstance(state, Facts) else _without_free_text(state, form)
        return replace(revision, time="", state=state)

    def write_key(self, path: Path) -> None:
        pseudonyms = text_columns("entry_pseudonym", "file_pseudonym", "patient_pseudonym", "visit_number")
        real = text_columns("entry", "file", "patient", "visit")
        write_table(path, pseudonyms + real + text_columns("visit_id"), map(self._line_of_key, self._rows))

    def _line_of_key(self, row: Row) -> list[str]:
        shared = self.row(row)
        pseudonyms = [shared.id, shared.file, shared.facts.patient, shared.facts.visit]
        return [*pseudonyms, row.entry.id, row.file, row.facts.patient, row.facts.visit, shared.visit_id]

    def _pseudonym(self, home: str, kind: str, value: str) -> str:
        if not value:
            return ""
        digest = hmac.new(self._secrets[home].encode(), f"{kind} {value}".encode(), "sha256").hexdigest()
        return f"{kind}-{digest[:12]}"

    def _facts(self, home: str, facts: Facts) -> Facts:
        visit = self._visit_numbers.get((home, facts.patient, facts.visit), "")
        return replace(facts, patient=self._pseudonym(home, "patient", facts.patient), visit=visit)


def _without_free_text(grading: Grading, form: Form) -> Grading:
    """A text is kept only where it is one of its field's choices, so none that was typed can pass."""
    choices = {(field.name, choice) for field in form for choice in (*field.choices, *field.former_choices)}
    answers = tuple(
        (name, answer) for name, answer in grading.answers if not isinstance(answer, str) or (name, answer) in choices
    )
    return replace(grading, note="", answers=answers)
