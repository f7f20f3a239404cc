"""The command for this computer's profiles."""

from pathlib import Path
from typing import Annotated

import typer

from fundus_viewer.cli.options import StudyFile, own_study
from fundus_viewer.cli.output import print_table
from fundus_viewer.errors import FundusError


def _name_option(help: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="NAME", help=help, show_default=False)


def profiles(
    folder: Annotated[Path | None, typer.Argument(help="A study's folder.", show_default=False)] = None,
    save: Annotated[str | None, _name_option("Keep the study's style and model under this name.")] = None,
    use: Annotated[str | None, _name_option("Have the study start from this profile, or from a file.")] = None,
    export: Annotated[
        tuple[str, Path] | None, typer.Option(metavar="NAME FILE", help="Write a profile as one file.")
    ] = None,
    import_: Annotated[
        Path | None, typer.Option("--import", metavar="FILE", help="Add a profile's file to this computer.")
    ] = None,
    remove: Annotated[str | None, _name_option("Remove a profile from this computer.")] = None,
    study: StudyFile = None,
) -> None:
    """List, keep, use and pass on profiles: a style with its model."""
    from fundus_viewer.workflows import profiles as kept

    if folder is None and (save is not None or use is not None):
        raise FundusError("Name the study's folder.")
    if remove is not None:
        kept.remove_profile(remove)
    if import_:
        print(f"Imported “{kept.import_profile(import_).name}”.")
    if folder and use is not None:
        print(f"The study now starts from {kept.use_profile(own_study(folder, study), use).label}.")
    if folder and save is not None:
        print(f"Kept {kept.save_profile(own_study(folder, study), save).label}.")
    if export:
        name, file = export
        print(f"Wrote “{kept.export_profile(name, file).name}” to {file}.")
    print_table(kept.profile_table())
