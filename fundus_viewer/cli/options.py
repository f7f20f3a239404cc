"""Arguments that several commands share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fundus_viewer.errors import FundusError

if TYPE_CHECKING:
    from fundus_viewer.study.store import Study


def path_option(help: str, metavar: str = "FILE", panel: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False, rich_help_panel=panel)


Folder = Annotated[Path, typer.Argument(help="The folder of photos; subfolders count.", show_default=False)]
StudyFile = Annotated[
    Path | None, typer.Option("--study", metavar="FILE", help="Use this study file, not the folder's own.")
]
DeviceName = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")]
ModelName = Annotated[
    str | None, typer.Option(help="A model's id, name or file, instead of the active one.", show_default=False)
]
Datasets = Annotated[
    list[str] | None, typer.Option(help="Only this data set of the manifest; may be repeated.", show_default=False)
]
Grader = Annotated[str, typer.Option(metavar="NAME", help="Who is responsible for it.", show_default=False)]
Csv = Annotated[Path | None, path_option("Write the report, a row for each eye.")]
Masks = Annotated[Path | None, path_option("Write a mask for each eye.", "FOLDER")]
ProfileName = Annotated[
    str | None, typer.Option(metavar="NAME", help="Have the study start from this profile, or from a profile's file.")
]


def own_study(folder: Path, file: Path | None) -> "Study":
    """For a command that concerns one study."""
    from fundus_viewer.study.opening import open_study

    study = open_study(folder, file)
    if nested := study.nested_in_folder:
        names = ", ".join(nested[:5]) + (", …" if len(nested) > 5 else "")
        print(f"This leaves out the subfolders that have studies of their own: {names}", file=sys.stderr)
    return study


def take_up_profile(folder: Path, file: Path | None, model: str | None, profile: str | None) -> None:
    from fundus_viewer.workflows.profiles import profile_file, read_profile, use_profile

    if profile is None:
        return
    if model:
        raise FundusError("A profile has its own model. Give either --profile or --model.")
    read_profile(profile_file(profile))  # before a study is made
    use_profile(own_study(folder, file), profile)
