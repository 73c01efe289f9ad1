"""Where the program's own files and the user's data live."""

import os
import stat
from contextlib import suppress
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
# A wheel carries these folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent

RESOURCES = _ROOT / "resources"
SHIPPED_WEIGHTS = _ROOT / "model_weights"


def data_folder() -> Path:
    """The folder of the database, settings and log, which only its owner can read."""
    chosen = os.environ.get("MAMMOVIEW_HOME")
    folder = Path(chosen) if chosen else platformdirs.user_data_path("MammoView", appauthor=False)
    folder = folder.expanduser()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = folder.stat().st_mode
    # The sticky bit marks a folder that everyone needs, such as /tmp.
    if os.name == "posix" and mode & 0o077 and not mode & stat.S_ISVTX:
        with suppress(OSError):  # it is someone else's, which `mammoview doctor` reports
            folder.chmod(0o700)
    return folder
