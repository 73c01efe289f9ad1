import numpy as np
import pytest

from mammoview import open_exams, score_exams
from mammoview.errors import MammoViewError
from mammoview.jobs.batch import BatchRequest, run_batch
from mammoview.jobs.job import Job
from mammoview.jobs.scoring import ScoringService
from mammoview.store.database import Database
from tests.helpers import read_csv
from tests.phantoms import breast, cut_short, write_dicom, write_exam, write_picture


@pytest.fixture
def service(models):
    return ScoringService(models, Database())


@pytest.fixture
def exams(tmp_path):
    for seed in range(3):
        write_exam(tmp_path / "in" / str(seed), f"patient {seed}", ["LCC", "LMLO"], seed)
    return tmp_path / "in"


def test_bad_files_become_failed_rows_and_the_rest_go_on(service, exams, tmp_path):
    cut_short(exams / "0" / "LMLO.dcm")
    (exams / "0" / "rubbish.dcm").write_text("rubbish")
    (exams / "notes.txt").write_text("not an input")
    write_picture(exams / "z" / "=1+1_R_CC.png", breast("R"))
    request = BatchRequest((exams,), tmp_path / "out.csv", maps=tmp_path / "maps")
    summary = run_batch(request, service, Job())
    cut, one, _, picture, rubbish = rows = read_csv(request.out)
    assert [row["status"] for row in rows] == ["failed", "ok", "ok", "ok", "failed"]
    assert (summary.scored, len(summary.failures)) == (3, 2)
    assert ("LMLO.dcm" in cut["reason"], cut["score"], cut["patient_id"]) == (True, "", "patient 0")
    assert rubbish["exam_id"].endswith("rubbish.dcm")
    assert (one["right"], one["score"], one["views"]) == ("", one["left"], "LCC LMLO")
    assert (picture["exam_id"], picture["left"], picture["spacing"]) == ("'=1+1", "", "assumed")
    assert (one["transformer_bundle"], one["multipatch_bundle"]) == service.models.ids
    with np.load(tmp_path / "maps" / "1.2.3.1.npz") as maps:
        assert len(maps) == 2 * 5 * 2
        assert (maps["LCC_attention"].shape, maps["LMLO_gradcam_to_file"].shape) == (
            (14, 14),
            (3, 3),
        )


def test_a_map_that_cannot_be_saved_costs_only_its_exam(service, exams, tmp_path):
    (tmp_path / "maps" / "1.2.3.0.npz").mkdir(parents=True)
    run_batch(BatchRequest((exams,), tmp_path / "out.csv", tmp_path / "maps"), service, Job())
    assert [row["status"] for row in read_csv(tmp_path / "out.csv")] == ["failed", "ok", "ok"]


def test_a_second_run_uses_stored_results(models, service, exams, tmp_path):
    run_batch(BatchRequest((exams,), tmp_path / "first.csv"), service, Job())
    fresh = ScoringService(models, Database())
    run_batch(BatchRequest((exams,), tmp_path / "second.csv"), fresh, Job())
    assert fresh.device is None
    assert read_csv(tmp_path / "second.csv") == read_csv(tmp_path / "first.csv")


def test_cancelling_keeps_what_was_scored(service, exams, tmp_path):
    reports = []

    def cancel_after_two(progress):
        reports.append(progress)
        if progress.activity == "Scoring" and progress.done == 2:
            job.cancel()

    job = Job(cancel_after_two)
    summary = run_batch(BatchRequest((exams,), tmp_path / "out.csv"), service, job)
    rows = read_csv(summary.out)
    assert [row["status"] for row in rows] == ["ok", "ok", "failed"]
    assert "cancelled" in rows[2]["reason"]
    assert (reports[-1].total, summary.not_reached) == (3, 1)
    assert " a minute, about " in str(reports[-1])

    finished = read_csv(run_batch(BatchRequest((exams,), summary.out), service, Job()).out)
    job = Job(cancel_after_two)
    assert run_batch(BatchRequest((exams,), summary.out), service, job).out.stem == "out-cancelled"
    assert read_csv(summary.out) == finished


def test_a_view_too_damaged_to_name_its_exam_is_not_quietly_missing(service, exams, tmp_path):
    cut_short(exams / "1" / "LCC.dcm", keep=0.0006)
    rows = read_csv(run_batch(BatchRequest((exams,), tmp_path / "out.csv"), service, Job()).out)
    assert ["unreadable file" in row["warnings"] for row in rows] == [False, True, False, False]


def test_the_results_never_replace_an_input(service, tmp_path):
    manifest = tmp_path / "manifest.csv"
    manifest.write_text(
        text := f"exam_id,path,laterality,view\n1,{write_dicom(tmp_path / 'a')},L,CC"
    )
    with pytest.raises(MammoViewError, match="one of the inputs"):
        run_batch(BatchRequest((tmp_path,), manifest), service, Job())
    assert manifest.read_text() == text


def test_a_contradicted_side_and_extra_views_are_reported_with_the_score(service, tmp_path):
    paths = write_dicom(tmp_path / "a", "LCC", breast("R")), write_dicom(tmp_path / "b", "LML")
    run_batch(BatchRequest(paths, tmp_path / "out.csv"), service, Job())
    (row,) = read_csv(tmp_path / "out.csv")
    assert row["warnings"].startswith("LCC: Check side")
    assert row["warnings"].endswith("Not scored: LML.")


def test_python_gives_the_batchs_scores(service, exams, tmp_path):
    run_batch(BatchRequest((exams,), tmp_path / "out.csv"), service, Job())
    scores = [each.result.scores.score for each in score_exams(open_exams(str(exams)).exams)]
    expected = [float(row["score"]) for row in read_csv(tmp_path / "out.csv")]
    assert scores == pytest.approx(expected, abs=1e-6)
