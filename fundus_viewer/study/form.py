"""The fields that a study's lead adds to the grading form, and the answers to them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Literal

from msgspec import Struct

from fundus_viewer.errors import FundusError

FieldKind = Literal["choice", "yes/no", "number", "text"]
Answer = bool | float | str
Answers = tuple[tuple[str, Answer], ...]  # each with its field's name
MAX_FIELDS, MAX_CHOICES, MAX_LABEL = 30, 30, 60
ANSWER_DECIMALS = 4
_NUMBER = re.compile(rf"[-+]?([0-9]{{1,9}}[.,]?|[0-9]{{0,9}}[.,][0-9]{{1,{ANSWER_DECIMALS}}})")
_THOUSANDS = re.compile("[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_ANSWER_TYPES: dict[FieldKind, type] = {"choice": str, "yes/no": bool, "number": float, "text": str}


class FormField(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str  # answers are stored under it, so it stays when the label changes
    label: str
    kind: FieldKind
    choices: tuple[str, ...] = ()
    former_choices: tuple[str, ...] = ()  # answers may still be one of these
    tolerance: float = 0  # graders' numbers that lie this close are averaged
    required: bool = False
    retired: bool = False  # no longer asked; its answers are still exported

    @property
    def question(self) -> str:
        return f"the graders differ on “{self.label}”"

    def answer_in(self, answers: Answers) -> Answer | None:
        """Not one of another kind, which a copy of the study may have asked for under this name."""
        answer = dict(answers).get(self.name)
        return answer if isinstance(answer, _ANSWER_TYPES[self.kind]) else None

    def read(self, typed: str) -> Answer | None:
        """A comma counts as the decimal sign, unless it could as well set off thousands."""
        typed = typed.strip()
        if self.kind != "number" or not typed:
            return typed or None
        plain = unicodedata.normalize("NFKC", typed).replace("−", "-")
        if not _NUMBER.fullmatch(plain) or _THOUSANDS.fullmatch(plain):
            raise FundusError(f"“{typed}” is not saved: “{self.label}” takes one number, such as 21.5.")
        return float(plain.replace(",", "."))

    def agreed(self, given: Sequence[Answer]) -> Answer | None:
        """None where they need a ruling. Texts never do: all are kept."""
        different = list(dict.fromkeys(given))
        if self.kind == "text":
            return " | ".join(map(str, different))
        if self.kind == "number" and len(different) > 1:
            numbers = list(map(float, given))
            return fmean(numbers) if round(max(numbers) - min(numbers), 9) <= self.tolerance else None
        return different[0] if len(different) == 1 else None


Form = tuple[FormField, ...]


def asked(form: Form) -> list[FormField]:
    return [field for field in form if not field.retired]


def unanswered(form: Form, answers: Answers) -> list[FormField]:
    """Of the required fields."""
    return [field for field in asked(form) if field.required and field.answer_in(answers) is None]


def with_answer(answers: Answers, name: str, answer: Answer | None) -> Answers:
    others = {other: value for other, value in answers if other != name}
    return as_answers(others if answer is None or answer == "" else others | {name: answer})


def as_answers(by_name: dict[str, Answer]) -> Answers:
    return tuple(sorted(by_name.items()))


def united(forms: Iterable[Form]) -> Form:
    """Of two fields with one name, the first counts."""
    by_name: dict[str, FormField] = {}
    for form in forms:
        for field in form:
            by_name.setdefault(field.name, field)
    return tuple(by_name.values())


def name_for(label: str, form: Sequence[FormField]) -> str:
    """One that suits a column, and that no field of this form has."""
    stem = re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", label).casefold()).strip("_") or "field"
    taken = {field.name for field in form}
    numbered = (f"{stem}_{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (stem, *numbered) if name not in taken)


def check(form: Form) -> None:
    labels = [field.label.casefold() for field in form]
    if len(asked(form)) > MAX_FIELDS:
        raise FundusError(f"A form can have {MAX_FIELDS} fields of its own, not {len(asked(form))}.")
    for field in asked(form):
        if not 0 < len(field.label) <= MAX_LABEL:
            raise FundusError(f"Each field needs a name of 1 to {MAX_LABEL} characters.")
        if labels.count(field.label.casefold()) > 1:
            raise FundusError(f"Two fields are called “{field.label}”. Rename one, even if it is no longer asked.")
        if field.kind == "choice" and not 2 <= len(field.choices) <= MAX_CHOICES:
            raise FundusError(f"“{field.label}” needs 2 to {MAX_CHOICES} different choices, one on each line.")
        if any(len(choice) > MAX_LABEL for choice in field.choices):
            raise FundusError(f"A choice of “{field.label}” has more than {MAX_LABEL} characters.")
