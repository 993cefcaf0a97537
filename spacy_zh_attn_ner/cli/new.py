"""The command `new DIR`, which starts a project from the template."""

import os
import shlex
import shutil
from pathlib import Path
from typing import Annotated

import typer

from spacy_zh_attn_ner.cli.errors import fail, report_errors

# setup.py builds these into the package. An editable install has them in the checkout.
_PACKAGE = Path(__file__).parent.parent
TEMPLATE = built if (built := _PACKAGE / "template").is_dir() else _PACKAGE.parent


def new(folder: Annotated[Path, typer.Argument(metavar="DIR", help="New, or empty.")]) -> None:
    """Start a project: project.yml, the configs and the sample corpus."""
    with report_errors():
        if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
            fail(f"{folder} is not empty. Name a new folder.")
        for name in ("configs", "assets/sample"):
            (folder / name).mkdir(parents=True)
            for path in (TEMPLATE / name).iterdir():
                shutil.copyfile(path, folder / name / path.name)
        shutil.copyfile(TEMPLATE / "project.yml", folder / "project.yml")
    quoted = f'"{folder}"' if os.name == "nt" else shlex.quote(str(folder))
    typer.echo(
        f"""Started a project. Try it on the sample:

    cd {quoted}
    spacy project run train

Then put your own labelled files in assets/mine/, and name their format:

    spacy project run train . --vars.corpus mine --vars.format jsonl"""
    )
