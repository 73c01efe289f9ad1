"""The real installer, on a stand-in wheel that needs no gigabytes of dependencies."""

import os
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import PIL.Image
import pytest

from tests.helpers import output_of

INSTALLER = Path(__file__).parents[2] / "installer"


def write_wheel(folder, says):
    files = {
        "mammoview/__init__.py": f"def main(): print({says!r})",
        "mammoview/__main__.py": "from mammoview import main; main()",
        "mammoview/resources/icons/mammoview.svg": "<svg/>",
        "mammoview-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: mammoview\nVersion: 1",
        "mammoview-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true",
        "mammoview-1.dist-info/entry_points.txt": "[console_scripts]\nmammoview = mammoview:main",
        "mammoview-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(path := folder / "mammoview-1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="Linux's menu entry")
def test_install_offline_upgrade_and_uninstall(tmp_path):
    home = tmp_path / "a user"
    data = home / ".local" / "share" / "MammoView" / "mammoview.sqlite"
    data.parent.mkdir(parents=True)
    data.write_text("readings")
    environment = os.environ | {"HOME": str(home), "XDG_DATA_HOME": "", "PIP_NO_INDEX": "1"}

    def install(folder, *words):
        command = [sys.executable, folder / "install.py", *words]
        return subprocess.call(command, env=environment, cwd=tmp_path)

    assert install(INSTALLER, "--from", write_wheel(tmp_path, "old"), "--build-offline", "b") == 0
    assert install(tmp_path / "b") == 0
    command = home / ".local" / "bin" / "mammoview"
    assert output_of(command) == "old\n"
    assert install(INSTALLER, "--from", write_wheel(tmp_path, "new"), "--default-torch") == 0
    program = home / ".local" / "opt" / "mammoview"
    (program / "environment" / "made-by").write_text("another Python")
    assert install(INSTALLER, "--from", "absent.whl") == 1
    assert output_of(command) == "new\n"

    entry = home / ".local" / "share" / "applications" / "mammoview.desktop"
    output_of("desktop-file-validate", entry)
    fields = dict(line.split("=", 1) for line in entry.read_text().splitlines()[1:])
    assert output_of(*shlex.split(fields["Exec"])) == "new\n"
    assert Path(fields["Icon"]).is_file()

    (program / "notes").write_text("the user's own")
    assert install(program, "--uninstall") == 0
    left = [path for path in (home / ".local").rglob("*") if path.is_symlink() or path.is_file()]
    assert (sorted(left), data.read_text()) == ([program / "notes", data], "readings")


@pytest.mark.parametrize("name", ["icon.ico", "icon.icns"])
def test_the_icons_for_windows_and_macos_are_drawn(tmp_path, monkeypatch, name):
    monkeypatch.syspath_prepend(INSTALLER)
    import launchers

    with PIL.Image.open(launchers._icon(Path(sys.executable), tmp_path / name)) as icon:
        assert icon.width >= 256
        assert len(icon.convert("RGB").getcolors(2**24)) > 2
