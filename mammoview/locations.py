"""Where the program's own files and the user's data live."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
# A wheel carries these folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent

RESOURCES = _ROOT / "resources"
SHIPPED_WEIGHTS = _ROOT / "model_weights"


def data_folder() -> Path:
    """The folder of the database, settings and log, made private to its owner when new."""
    chosen = os.environ.get("MAMMOVIEW_HOME")
    folder = Path(chosen) if chosen else platformdirs.user_data_path("MammoView", appauthor=False)
    folder = folder.expanduser()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
