"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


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
