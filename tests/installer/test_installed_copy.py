"""A built wheel, away from the checkout, with every system call for the network watched."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.helpers import program, read_csv
from tests.phantoms import write_exam

ROOT = Path(__file__).parents[2]


def test_the_wheel_opens_scores_reads_and_exports_without_any_connection(
    tmp_path, home, monkeypatch
):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    monkeypatch.syspath_prepend(ROOT / "installer")
    import install

    pins = install._pins(Path(wheel.filename), tmp_path).read_text()
    assert ("\ntorch==" in pins, "\nnvidia-" in pins) == (True, False)
    exams = write_exam(tmp_path / "in", slots=["LCC"], ImagerPixelSpacing=None)
    home.mkdir(mode=0o755)
    watch = [program("strace"), "-f", "--seccomp-bpf", "-e", "trace=network", "-o", "calls"]
    script = Path(__file__).with_name("day_s_work.py")
    done = subprocess.run(
        [*watch, sys.executable, script, exams, tmp_path / "out"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        stdout=subprocess.PIPE,
        check=True,
        timeout=250,
    )
    assert Path(done.stdout.decode().strip()).is_relative_to(tmp_path / "site")
    written = {path.name for path in (tmp_path / "out").rglob("*")}
    assert written >= {"exam.pdf", "layout.png", "mammoview-report-LCC.dcm"}
    assert (tmp_path / "out" / "exam.pdf").read_bytes().startswith(b"%PDF")
    assert read_csv(tmp_path / "out" / "readings.csv")[0]["ai_score"]
    assert read_csv(tmp_path / "out" / "scores.csv")[0]["status"] == "ok"
    calls = (tmp_path / "calls").read_text().splitlines()
    assert any("+++ exited" in each for each in calls)
    assert [e for e in calls if "AF_INET" in e and ("connect(" in e or "send" in e)] == []
    assert home.stat().st_mode & 0o777 == 0o700
