"""Commands for a study's lead."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from fundus_viewer.cli.options import Folder, StudyFile, own_study, path_option
from fundus_viewer.cli.output import print_table, progress
from fundus_viewer.errors import FundusError


def merge(
    folder: Folder,
    copies: Annotated[
        list[Path], typer.Argument(help="Copies of the study: their folders or study files.", show_default=False)
    ],
    study: StudyFile = None,
) -> None:
    """Unite graders' copies into this folder's study. The copies are not changed."""
    from fundus_viewer.study.folders import open_folder
    from fundus_viewer.workflows.manage import merge_studies

    opened = open_folder(folder, study)
    with progress() as report:
        added = merge_studies(opened, copies, report)
    rows = opened.reopened().rows()
    disputed = sum(row.status == "disputed" for row in rows)
    print(f"Merged {added} new revisions. {disputed} eyes are disputed.")
    if others := sum(bool(row.needs_ruling) for row in rows) - disputed:
        print(f"{others} more need a ruling; the report's column needs_ruling says why.")
    if gone := sum(row.entry.missing and row.reviewed for row in rows):
        print(f"{gone} graded eyes have no photo here, or another picture under their name; see the column missing.")


def join(folder: Folder) -> None:
    """Make one study of those in the subfolders, after backing each up. Patients with the same id become one."""
    from fundus_viewer.study.folders import open_folder
    from fundus_viewer.workflows import join as joining

    with progress() as report:
        outcome = joining.join(open_folder(folder), report)
    print(outcome)


def agreement(
    folder: Folder,
    csv: Annotated[Path | None, path_option("Write the figures.")] = None,
    plot: Annotated[Path | None, path_option("Write Bland–Altman plots, as PNG.")] = None,
    study: StudyFile = None,
) -> None:
    """Agreement between graders and with the model, assisted and unassisted apart."""
    from fundus_viewer.exchange.readout import agreement_table
    from fundus_viewer.exchange.tables import write_agreement
    from fundus_viewer.study.agreement import agreements
    from fundus_viewer.study.folders import open_folder

    pairs = agreements(open_folder(folder, study).studies)
    if csv:
        write_agreement(csv, pairs)
    if not pairs:
        print("No eye has two final gradings, or one and an analysis, yet.")
        return
    print_table(agreement_table(pairs))
    if plot:
        from fundus_viewer.exchange.charts import agreement_chart, write_chart

        write_chart(plot, agreement_chart(pairs))


def settings(
    folder: Folder,
    vcdr_flag: Annotated[float | None, typer.Option(help="Flag a vCDR from this value.")] = None,
    asymmetry_flag: Annotated[float | None, typer.Option(help="Flag an asymmetry from this value.")] = None,
    dispute_vcdr: Annotated[float | None, typer.Option(help="Graders further apart than this are in dispute.")] = None,
    mm_per_pixel: Annotated[
        float | None, typer.Option(help="The scale of photos that state none; 0 for unknown.")
    ] = None,
    masked: Annotated[bool | None, typer.Option(help="Hide the graders' work from each other.")] = None,
    hide_model: Annotated[bool | None, typer.Option(help="Hide the model's results from graders.")] = None,
    style: Annotated[bool | None, typer.Option(help="Adjust proposals to how this study's graders draw.")] = None,
    study: StudyFile = None,
) -> None:
    """Show or change a study's settings."""
    from fundus_viewer.study.folders import open_folder
    from fundus_viewer.study.form import asked

    given = {
        "vcdr_flag": vcdr_flag,
        "asymmetry_flag": asymmetry_flag,
        "dispute_vcdr": dispute_vcdr,
        "mm_per_pixel": mm_per_pixel,
        "masked": masked,
        "hide_model": hide_model,
        "style": style,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    if not changes and "" not in (homes := open_folder(folder, study).by_home):  # looking must not make a study
        raise FundusError(f"{folder} has no study of its own. Name one of: {', '.join(homes)}")
    opened = own_study(folder, study)
    checked = replace(opened.settings(), **changes)  # type: ignore[arg-type]
    opened.set(**changes)
    own_fields = "; ".join(field.label for field in asked(checked.form))
    print_table((asdict(checked) | {"form": own_fields}).items())


def restore(
    folder: Folder,
    backup: Annotated[Path | None, path_option("This backup, not the last sound one.")] = None,
    study: StudyFile = None,
) -> None:
    """Put a backup in a damaged study's place, keeping every newer revision that can be read."""
    from fundus_viewer.study import backups
    from fundus_viewer.study.locating import locate

    used, saved = backups.restore(locate(folder, study), backup)
    print(f"Restored {used.name} and {saved} newer revisions. The replaced file is kept beside the study.")


def doctor() -> None:
    """Show versions, device, models and where data lives."""
    from fundus_viewer.workflows.doctor import findings

    print_table(findings())
