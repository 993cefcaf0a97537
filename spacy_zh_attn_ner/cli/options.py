"""The arguments that the commands which run a model share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelName = Annotated[str, Argument(help="A trained pipeline: its folder or package name.")]
Threshold = Annotated[float | None, Option(min=0, max=1, help="The least confidence.")]
DictionaryPath = Annotated[Path | None, Option(help="A list of names that must be found.")]
DictionaryEncoding = Annotated[str | None, Option(help="Detected unless given.")]
GpuId = Annotated[int, Option(help="-1 is the CPU.")]
