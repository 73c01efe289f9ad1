import json
import shutil
import zipfile
from dataclasses import replace
from datetime import timedelta

import pytest

from mammoview.analysis.run import analyze
from mammoview.analysis.summary import as_text
from mammoview.errors import MammoViewError
from mammoview.exams.marks import Mark, Shape
from mammoview.jobs.job import Job
from mammoview.jobs.study_exchange import write_packages
from mammoview.store.records import Decision, Draft
from mammoview.studies import session as sessions
from mammoview.studies.packages import open_package
from mammoview.studies.ratings import study_data
from mammoview.studies.returns import merge_results, write_results
from mammoview.studies.study import all_studies
from tests.helpers import read_csv, run
from tests.phantoms import MASS
from tests.studies.making import ANSWER, PASSWORD, create, read, sign_in


@pytest.fixture
def away(tmp_path, monkeypatch):
    """Opens Ann's package in another data folder."""

    def opened(created, site="site"):
        (package,) = write_packages(created.coordinator, ["Ann"], tmp_path, Job())
        monkeypatch.setenv("MAMMOVIEW_HOME", str(tmp_path / site))
        study, reader = open_package(package, lambda *_: None)
        assert open_package(package, lambda *_: None)[0].readers == ["Ann"]
        return sign_in(created, reader, study)

    return opened


def results(session, path):
    write_results(session, path)
    return path


def test_merging_twice_or_out_of_order_changes_nothing(cases, away, tmp_path):
    created = create(cases)
    session, coordinator = away(created), created.coordinator
    read(session, 3)
    early = results(session, tmp_path / "early")
    read(session)
    late = results(session, tmp_path / "late")
    assert [merge_results(coordinator, each)[1] for each in (early, late)] == [3, 9]
    records = coordinator.records()
    assert [merge_results(coordinator, each)[1] for each in (late, early)] == [0, 0]
    assert coordinator.records() == records
    assert [str(each) for each in coordinator.progress().values()] == [
        "12 of 12 reads",
        "0 of 12 reads",
    ]


def test_a_conflict_is_refused_whole(cases, away, tmp_path):
    created = create(cases)
    one, other = away(created, "one"), away(created, "other")
    read(one, 1)
    read(other, 4, lambda _: replace(ANSWER, score=77))
    merge_results(created.coordinator, results(one, tmp_path / "one.json"))
    with pytest.raises(MammoViewError, match="answer 1 differs"):
        merge_results(created.coordinator, results(other, tmp_path / "other.json"))
    assert created.coordinator.progress()["Ann"].done == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: content.update(brief_digest="0"), "different protocol"),
        (lambda content: content.update(study="0"), "another study"),
        (lambda content: content.update(format=2), "newer MammoView"),
        (lambda content: content["answers"].pop(0), "in their order"),
        (lambda content: content["answers"][0].update(reader="Bo"), "another reader"),
        (lambda content: content["answers"][0].update(saved_at="today"), "time"),
        (lambda content: content["answers"][0]["decision"].update(score=101), "0 to 100"),
        (lambda content: content["answers"][1].update(saved_at="2999-01-01T00:00Z"), "future"),
        (lambda content: content.pop("events"), "events"),
    ],
)
def test_faulty_results_are_refused_with_the_cause(cases, away, tmp_path, change, cause):
    created = create(cases)
    session = away(created)
    read(session, 2)
    content = json.loads(results(session, tmp_path / "file").read_text())
    change(content)
    (tmp_path / "file").write_text(json.dumps(content))
    with pytest.raises(MammoViewError, match=cause):
        merge_results(created.coordinator, tmp_path / "file")


@pytest.mark.parametrize("damage", ["cut", "bit", "path", "bomb"])
def test_a_faulty_package_leaves_nothing(cases, tmp_path, monkeypatch, damage):
    (package,) = write_packages(create(cases).coordinator, ["Ann"], tmp_path, Job())
    content = bytearray(package.read_bytes())
    if damage == "path":
        cover = json.loads(zipfile.ZipFile(package).read("study.json"))
        cover["brief"]["study"] = "../../outside"
    if damage in ("path", "bomb"):
        with zipfile.ZipFile(package, "w", zipfile.ZIP_DEFLATED) as made:
            made.writestr("study.json", json.dumps(cover) if damage == "path" else bytes(2**25))
    else:
        content[len(content) // 2] ^= 1
        package.write_bytes(content[: len(content) // 2] if damage == "cut" else content)
    monkeypatch.setenv("MAMMOVIEW_HOME", str(tmp_path / "site"))
    with pytest.raises(MammoViewError):
        open_package(package, lambda *_: None)
    assert list((tmp_path / "site").rglob("*")) == [tmp_path / "site" / "studies"]


def test_the_washout_holds(cases, away, tmp_path, monkeypatch):
    created, start = create(cases, design="crossover", washout_days=28), sessions.now()
    session = away(created)

    def at(**later):
        monkeypatch.setattr(sessions, "now", lambda: start + timedelta(**later))

    first = read(session, 5)
    at(days=3)
    first += read(session)
    assert (len(first), sum(turn.ai is not None for turn in first)) in ((6, 2), (6, 3), (6, 4))
    at(days=31)
    turn = session.turn()
    at(days=31, seconds=-1)
    assert session.turn() is None
    assert "washout until" in str(session.standing())
    with pytest.raises(MammoViewError):
        session.answer(turn, Draft(ANSWER))
    at(days=31)
    second = read(session)
    assert {(t.task.case, t.ai is None) for t in first} == {
        (t.task.case, t.ai is not None) for t in second
    }
    content = json.loads(results(session, tmp_path / "file").read_text())
    content["answers"][-1]["saved_at"] = content["answers"][0]["saved_at"]
    (tmp_path / "early").write_text(json.dumps(content))
    with pytest.raises(MammoViewError, match="washout"):
        merge_results(created.coordinator, tmp_path / "early")
    assert merge_results(created.coordinator, tmp_path / "file") == ("Ann", 12)


def test_breasts_marks_and_practice_reach_the_analysis(cases):
    plan = {"unit": "breast", "endpoint": "wafroc", "hit_within_mm": 2}
    created = create(cases, lesions="lesions.csv", analysis=plan, practice=["1.2.3.0"])

    def decide(turn):
        """Aided, the mark is 1.2 mm from the box; unaided, 2.8 mm."""
        place = MASS[0] + (18 if turn.ai else 22), MASS[1]
        mark = Mark(turn.exam.slots["LCC"].key, "LCC", "L", Shape.POINT, place, place, "mass", 60)
        return Decision("1", "4", True, 60, marks=(mark,), breast_scores=(5, 60))

    read(sign_in(created), decide=decide)
    assert study_data(created.coordinator)[1].interim
    read(sign_in(created, "Bo"), decide=decide)
    data, plan = study_data(created.coordinator)
    ann = {
        e.case: (e.truth, e.rating, e.recall)
        for e in data.reads
        if (e.reader, e.modality) == ("Ann", "aided")
    }
    assert (len(ann), ann["1.2.3.1 L"], ann["1.2.3.1 R"]) == (
        10,
        (True, 60, True),
        (False, 5, False),
    )
    assert len({each.cluster for each in data.reads}) == 5
    hits = {(mark.modality, mark.case[-3]) for mark in data.marks if mark.lesion}
    assert hits == {("aided", "1"), ("aided", "3"), ("aided", "5")}
    assert (data.ai_scores["1.2.3.1 R"], plan.interim) == (0.13, False)
    assert "wAFROC" in as_text(analyze(data, plan)).split("econdary")[0]


def test_a_study_from_the_command_line(cases, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MAMMOVIEW_PASSWORD", PASSWORD)
    assert run("study", "template", cases, "--out", tmp_path / "t.csv") == 0
    assert len(read_csv(tmp_path / "t.csv")) == 6
    (cases / "p.toml").write_text(
        'title = "=Trial"\nexams = "."\ntruth = "truth.csv"\nreaders = ["=Ann", "../Bo"]\n'
        'design = "Sequential"\n[ai]\ntable = "ai.csv"\n'
    )
    assert run("study", "create", cases / "p.toml", "--json") == 0
    made = json.loads(capsys.readouterr().out)
    shutil.rmtree(cases)
    assert run("study", "package", "=trial", "--out", tmp_path / "out") == 0
    assert len(list((tmp_path / "out").glob("*.mammostudy"))) == 2
    for reader, password in made["passwords"].items():
        session = sessions.Session(all_studies()[0][0], reader, password)
        read(session)
    assert (
        run("study", "merge", made["study"], results(session, tmp_path / "r"), tmp_path / "t.csv")
        == 1
    )
    assert run("study", "export", made["study"], "--out", tmp_path / "export") == 0
    assert read_csv(tmp_path / "export" / "answers.csv")[0]["reader"] == "'=Ann"
    assert (tmp_path / "export" / "report.html").exists()
    capsys.readouterr()
    assert run("study", "status", made["study"], "--json") == 0
    assert json.loads(capsys.readouterr().out)["../Bo"]["done"] == 12
    monkeypatch.setenv("MAMMOVIEW_PASSWORD", made["passwords"]["=Ann"])
    assert run("study", "analyze", made["study"]) == 1


def test_a_second_package_goes_on_from_the_answers_so_far(cases, away, tmp_path):
    created = create(cases)
    read(sign_in(created), 3)
    session = away(created)
    assert len(read(session)) == 9
    assert merge_results(created.coordinator, results(session, tmp_path / "file")) == ("Ann", 9)
