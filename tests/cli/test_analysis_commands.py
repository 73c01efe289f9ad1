import json
import subprocess
import sys

import pytest

import mammoview
from mammoview.analysis.plan import Plan
from mammoview.analysis.run import analyze
from tests.analysis.reference import save, simulate
from tests.helpers import run


@pytest.fixture
def table(tmp_path):
    return save(simulate(0), tmp_path / "ratings.csv")


def test_json_is_all_that_is_printed_and_nothing_heavy_loads(table):
    code = (
        "import sys; from mammoview.cli.main import main; status = main(sys.argv[1:]);"
        "heavy = {'torch', 'PySide6', 'matplotlib', 'scipy.stats', 'sklearn', 'openpyxl'};"
        "sys.exit(status or ' '.join(heavy & set(sys.modules)) or 0)"
    )
    command = [sys.executable, "-c", code, "analyze", table, "--json", "--interim"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["test"] == vars(analyze(simulate(0)).test)
    assert "Interim" in done.stderr


def test_options_mean_the_same_everywhere(table, capsys):
    options = {
        "endpoint": "specificity",
        "recall_threshold": 1,
        "margin": 0.1,
        "covariance": "delong",
    }
    words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    assert run("analyze", table, *words, "--fixed-readers", "--json") == 0
    printed = json.loads(capsys.readouterr().out)
    wanted = analyze(simulate(0), Plan(**options, fixed_readers=True))
    assert printed["non_inferiority"] == vars(wanted.non_inferiority)
    assert mammoview.analyze_ratings(table, **options, fixed_readers=True).primary == wanted.primary


def test_out_gets_the_report_and_never_replaces_the_ratings(table, tmp_path, capsys):
    assert run("analyze", table, "--out", tmp_path / "out") == 0
    assert "Obuchowski-Rockette-Hillis" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert run("analyze", tmp_path / "out" / "mrmcaov.csv", "--out", tmp_path / "out") == 1
    assert "would replace" in capsys.readouterr().err


def test_exit_status(table, capsys):
    table.write_text(table.read_text().replace("False", "maybe", 1))
    assert run("analyze", table, "--json") == 1
    out, error = capsys.readouterr()
    assert (out, "row 2, column truth" in error) == ("", True)
    with pytest.raises(SystemExit, match="2"):
        run("analyze", table, "--margin", "5")


def test_power_from_a_pilot_or_from_assumptions(table, capsys):
    def size(*words):
        assert run("power", *words, "--readers", 10, "--json") == 0
        return json.loads(capsys.readouterr().out)["sizes"][0]

    found = size(table, "--power", 0.9)
    assert size(table, "--cases", found["cases"] - 1)["power"] < 0.9 <= found["power"]
    assert size("--auc", 0.7)["cases"] > size("--auc", 0.9)["cases"]
    assert run("power", table, "--auc", 0.7) == 1
