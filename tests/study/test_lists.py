from datetime import datetime

import openpyxl
import pytest

from fundus_viewer.study.visit_dates import evident_order, parse_visit
from harness.samples import report, run

FIRST = "1_OD_20230105.jpg"


@pytest.fixture
def apply(folder, tmp_path):
    """Gives the first eye's patient and visit, or the refusal."""

    def apply(content, *options):
        path = tmp_path / "list"
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        refusal = run("patients", folder, "--csv", path, "--grader", "Ann", *options)
        return refusal or tuple(report(folder)[FIRST][name] for name in ("patient", "visit"))

    return apply


def test_a_workbook_is_read_as_it_shows(apply, capsys):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("Eyes")
    for row in (["Our list"], [], ["File", "Patient No.", "Study date"], [FIRST, 7, datetime(2024, 3, 4, 9, 30)]):
        sheet.append(row)
    sheet["B4"].number_format = "000"
    assert apply(workbook) == ("007", "2024-03-04")
    sheet["B4"].number_format = '"A"000'
    sheet.append(["1_OS_20230105.jpg"])  # as under a merged cell
    assert apply(workbook) == ("A007", "2024-03-04")
    assert "“the sheet Sheet”. No patient is given in 1 row" in capsys.readouterr().out
    sheet["B4"] = 1234567890123456789
    assert "sheet “Eyes”, row 4: a spreadsheet has rounded" in apply(workbook)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_marked_text_needs_no_option(encoding, apply):
    assert apply(f"Image\tID\tDate of visit\r\n{FIRST}\tSørensen\t2024-03-04\r\n".encode(encoding)) == (
        "Sørensen",
        "2024-03-04",
    )


def test_another_encoding_is_asked_for_and_never_guessed(apply):
    content = f"file;patient\n{FIRST};Sørensen\n".encode("cp1252")
    assert "--encoding" in apply(content)
    assert "no encoding “ansi-ish”" in apply(content, "--encoding", "ansi-ish")
    assert apply(content, "--encoding", "cp1252") == ("Sørensen", "")


def test_unused_columns_are_named_and_a_bare_id_yields(apply, capsys):
    assert apply(f"ID,Filename,Patient ID,DOB\n1,{FIRST},17,1950-01-01\n") == ("17", "")
    assert "not used: “ID”, “DOB”." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04 and no more", "damaged"),
        (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        ("file".encode("utf-16-le"), "UTF-16"),
    ],
)
def test_what_cannot_be_read_says_what_to_do(content, cause, apply):
    assert cause in apply(content)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_UNPACKED_BYTES"])
def test_a_list_over_the_limit_is_refused(limit, apply, monkeypatch):
    monkeypatch.setattr(f"fundus_viewer.photos.spreadsheets.{limit}", 10)
    assert "limit" in apply(openpyxl.Workbook())


def test_short_years_wait_for_the_order(apply):
    content = f"file,visit\n{FIRST},24-03-15\n1_OS_20230105.jpg,23-11-02\n"
    assert "could be day first or year first" in apply(content)
    assert apply(content, "--year-first") == ("", "2024-03-15")
    assert apply(content, "--day-first") == ("", "2015-03-24")


def test_a_date_that_contradicts_the_order_is_an_error(apply):
    content = f"file,visit\n{FIRST},03/04/2024\n1_OS_20230105.jpg,03/25/2024\n"
    assert "line 3: “03/25/2024” cannot have its day first" in apply(content, "--day-first")
    assert apply(content) == ("", "2024-03-04")


@pytest.mark.parametrize("order", [None, "day", "month", "year"])
@pytest.mark.parametrize("text", ["2024-03-04", "20240304", "4 March 2024", "2024-03-04T09:30:00Z", "2024년 3월 4일"])
def test_a_date_that_leaves_no_choice_ignores_the_order(text, order):
    assert parse_visit(text, order) == "2024-03-04"


def test_the_order_shows_only_where_one_fits_every_date():
    assert evident_order(["13.02.2024", "01.02.24", "2024-01-01", ""]) == "day"
    assert evident_order(["01.02.2024", "02.01.2024"]) is None


@pytest.mark.parametrize(
    "text", ["Mon 03/04/2024", "10:30 03/04/2024", "03 / 04 / 2024", "03/04/2024\u00a010:30", "03–04–2024"]
)
def test_the_order_matters_whatever_stands_around_a_date(text):
    assert (parse_visit(text, "day"), parse_visit(text, "month")) == ("2024-04-03", "2024-03-04")
    with pytest.raises(ValueError, match="day first or month first"):
        parse_visit(text)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("1,25/03/2024\na.jpg,1,03/25/2024", "cannot have its day first"),
        ("1,15/03/2567", "the year 2567"),
        ("#REF!,", "the error #REF!"),
    ],
)
def test_dates_of_two_orders_or_another_calendar_and_formulas_errors_are_refused(cells, cause, apply):
    assert cause in apply(f"file,patient,visit\n{FIRST},{cells}\n")
