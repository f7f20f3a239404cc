"""Commands that analyse a folder, and move results in and out."""

from pathlib import Path
from typing import Annotated

import typer

from fundus_viewer.cli.options import (
    Csv,
    DeviceName,
    Folder,
    Grader,
    Masks,
    ModelName,
    ProfileName,
    StudyFile,
    path_option,
    take_up_profile,
)
from fundus_viewer.cli.output import print_problems, print_statuses, print_table, progress
from fundus_viewer.errors import FundusError
from fundus_viewer.wording import counted

_MORE = "More formats"
Xlsx = Annotated[Path | None, path_option("Write the report as an Excel workbook.")]
Preview = Annotated[bool, typer.Option("--preview", help="Show the result and change nothing.")]


def analyze(
    folder: Folder,
    csv: Csv = None,
    masks: Masks = None,
    xlsx: Xlsx = None,
    study: StudyFile = None,
    device: DeviceName = "auto",
    model: ModelName = None,
    profile: ProfileName = None,
) -> None:
    """Analyse what is new in a folder, then export."""
    from fundus_viewer.study.folders import open_folder
    from fundus_viewer.workflows import export as exporting
    from fundus_viewer.workflows.analyse import analyse_folder
    from fundus_viewer.workflows.export_targets import Targets

    take_up_profile(folder, study, model, profile)
    opened, targets = open_folder(folder, study), Targets(csv=csv, xlsx=xlsx, masks=masks)
    targets.check(opened)
    with progress() as report:
        analysed = analyse_folder(opened, model, device, report)
        rows, problems = exporting.export(opened, targets, report=report)
    print(f"Analysed {counted(analysed, 'photo')}.")
    print_problems(problems)
    print_statuses(rows)
    if profile is not None and not any(row.style for row in rows):
        print("The profile's model was used, but no style: that is off, or was learned on another camera.")


def export(
    folder: Folder,
    csv: Csv = None,
    masks: Masks = None,
    xlsx: Xlsx = None,
    gradings: Annotated[Path | None, path_option("The report with a row for each grading.", panel=_MORE)] = None,
    audit: Annotated[Path | None, path_option("Every revision, as CSV.", panel=_MORE)] = None,
    dictionary: Annotated[Path | None, path_option("What each column means, as CSV.", panel=_MORE)] = None,
    coco: Annotated[Path | None, path_option("The outlines as COCO JSON.", panel=_MORE)] = None,
    summary: Annotated[Path | None, path_option("The study's summary, as PDF.", panel=_MORE)] = None,
    overlays: Annotated[Path | None, path_option("A picture of each outlined disc.", "FOLDER", _MORE)] = None,
    reports: Annotated[Path | None, path_option("A one-page PDF for each patient.", "FOLDER", _MORE)] = None,
    dicom: Annotated[
        Path | None, path_option("A Segmentation and a report for each DICOM photo.", "FOLDER", _MORE)
    ] = None,
    pseudonymise: Annotated[Path | None, path_option("Use pseudonyms, and write their key to this file.")] = None,
    study: StudyFile = None,
) -> None:
    """Write reports, masks and other formats from what the study holds."""
    from fundus_viewer.study.folders import open_folder
    from fundus_viewer.workflows import export as exporting
    from fundus_viewer.workflows.analyse import refresh_folder
    from fundus_viewer.workflows.export_targets import Targets

    targets = Targets(
        csv=csv,
        xlsx=xlsx,
        gradings=gradings,
        audit=audit,
        dictionary=dictionary,
        coco=coco,
        summary=summary,
        masks=masks,
        overlays=overlays,
        reports=reports,
        dicom=dicom,
        key=pseudonymise,
    )
    opened = open_folder(folder, study)
    with progress() as report:
        refresh_folder(opened, report)
        rows, problems = exporting.export(opened, targets, report=report)
    print_problems(problems)
    print_statuses(rows)
    if problems:
        print(f"{len(problems)} left out of a format.")
    if not (targets.files or targets.folders):
        print("Nothing was written. Name an export, such as --csv report.csv.")


def import_(
    folder: Folder,
    masks: Annotated[Path, path_option("Masks or outlines, named like their photos; or one COCO file.", "FOLDER")],
    grader: Grader,
    expert: Annotated[str, typer.Option(metavar="N", help="In PAPILA or RIM-ONE, whose outlines to take.")] = "",
    anywhere: Annotated[
        bool, typer.Option("--anywhere", help="Also store outlines that lie far from a disc that the model is sure of.")
    ] = False,
    preview: Preview = False,
    study: StudyFile = None,
    device: DeviceName = "auto",
) -> None:
    """Take outlines that were drawn elsewhere as a grader's corrections."""
    from fundus_viewer.study.folders import open_folder
    from fundus_viewer.workflows.import_masks import FAR_FROM_THE_DISC, ImportOptions, import_masks

    options = ImportOptions(expert=expert, anywhere=anywhere, preview=preview, device=device)
    with progress() as report:
        imported = import_masks(open_folder(folder, study), masks, grader, options, report)
    print_problems(imported.problems)
    if any(result.cause == FAR_FROM_THE_DISC for result in imported.results):
        print("If outlines that lie far from the model's disc are right, add --anywhere.")
    if imported.experts and not expert:
        print(f"--expert chooses between: {', '.join(imported.experts)}.")
    if preview:
        print("This is a preview, and has stored nothing.")
    print(imported.summary)


def patients(
    folder: Folder,
    grader: Grader,
    pattern: Annotated[str | None, typer.Option(help="A file-name pattern, such as {patient}_{eye}_{visit}.")] = None,
    csv: Annotated[
        Path | None, path_option("A CSV or Excel list with the column file, and patient, eye or visit.")
    ] = None,
    day_first: Annotated[bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.")] = None,
    year_first: Annotated[bool, typer.Option("--year-first", help="Read 24-03-15 as 15 March 2024.")] = False,
    encoding: Annotated[str, typer.Option(help="The list's, such as cp1252, if it is not UTF-8.")] = "",
    preview: Preview = False,
    study: StudyFile = None,
) -> None:
    """Set patient, eye and visit from the file names or from a list."""
    from fundus_viewer.photos.spreadsheets import UnknownEncoding
    from fundus_viewer.study import identities
    from fundus_viewer.study.folders import open_folder
    from fundus_viewer.study.revisions import grader_name
    from fundus_viewer.study.visit_dates import order_of
    from fundus_viewer.workflows.analyse import refresh_folder
    from fundus_viewer.workflows.manage import set_identities

    if (pattern is None) == (csv is None):
        raise FundusError("Give either --pattern or --csv.")
    if year_first and day_first is not None:
        raise FundusError("Give only one of --day-first, --month-first and --year-first.")
    order = "year" if year_first else order_of(day_first)
    opened = open_folder(folder, study)
    refresh_folder(opened)
    rows = opened.rows()
    if csv:
        try:
            found = identities.from_list(rows, opened.path, csv, order, encoding)
        except UnknownEncoding as error:
            raise FundusError(f"{error} The option for that is --encoding.") from error
    else:
        found = identities.from_pattern(rows, pattern or "", order)
    print_problems(found.problems)
    if found.unused:
        print(found.unused)
    changed = 0
    if preview:
        table = [["file", "patient", "eye", "visit"]]
        for row in rows:
            if identity := found.by_entry.get(row.id):
                table.append([row.file, identity.patient, identity.eye or "", identity.visit])
        print_table(table)
    else:
        changed = set_identities(opened, found, grader_name(grader))
    print(f"{len(found.by_entry)} of {len(rows)} eyes matched; {changed} changed.")
