import re
from pathlib import Path

from spacy.cli.package import package as build_package


def package(model: Path, output: Path) -> None:
    """Run `spacy package`. The run weibo-default becomes the package zh_weibo_default."""
    output.mkdir(parents=True, exist_ok=True)
    name = re.sub(r"\W", "_", output.name, flags=re.ASCII)
    build_package(
        model, output, name=name, create_sdist=False, create_wheel=True, force=True, silent=False
    )
