"""Where the written corpus lies, and how to read its lists."""

from pathlib import Path

FOLDER = Path("assets/written")
TEXTS, NAMES, OPINIONS = FOLDER / "texts", FOLDER / "names", FOLDER / "opinions"
TARGETED, UNLABELLED = FOLDER / "targeted", FOLDER / "unlabelled"


def read_list(path: Path) -> list[str]:
    return path.read_text("utf-8-sig").splitlines()
