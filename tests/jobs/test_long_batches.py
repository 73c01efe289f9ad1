import os
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from benchmarks.batch import rows_so_far, write_small_exams
from mammoview import open_exams
from mammoview.jobs import decoders, engines
from mammoview.jobs.batch import BatchRequest, run_batch
from mammoview.jobs.job import Cancelled, Job
from mammoview.jobs.scoring import ScoringService
from mammoview.jobs.turns import Turns
from tests.helpers import read_csv, run
from tests.jobs.crashing import read_or_crash
from tests.phantoms import write_dicom, write_exam


@pytest.fixture(scope="module")
def service(models):
    return ScoringService(models, None)


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_killed_batch_goes_on_without_repeating_or_losing_an_exam(
    service, tmp_path, home, monkeypatch
):
    write_small_exams(tmp_path / "in", 60)
    request = BatchRequest((tmp_path / "in",), tmp_path / "out.csv")
    with subprocess.Popen(
        [sys.executable, "-m", "mammoview", "score", *request.paths, "--out", request.out]
    ) as process:
        wait_for(lambda: rows_so_far() >= 10)
        process.kill()
    (journal,) = (home / "batches").iterdir()
    done = journal.read_text().count('"ok"')
    journal.write_bytes(journal.read_bytes() + b'\n["cut sho')
    finish, finished = service.finish, []
    monkeypatch.setattr(
        service, "finish", lambda exam, *rest: finished.append(exam) or finish(exam, *rest)
    )
    run_batch(request, service, Job())
    rows = read_csv(request.out)
    assert sorted(int(row["patient_id"]) for row in rows) == list(range(60))
    assert Counter(row["status"] for row in rows) == {"ok": 57, "failed": 3}
    assert (len(finished), done >= 8, journal.exists()) == (57 - done, True, False)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_a_decoder_that_crashes_or_hangs_costs_only_its_exam(service, tmp_path, monkeypatch):
    write_small_exams(tmp_path, 5)
    _, *exams = open_exams(tmp_path).exams
    os.mkfifo(tmp_path / "pipe")  # opening it blocks for ever
    exams[0] = replace(
        exams[0], images=(replace(exams[0].images[0], path=tmp_path / "pipe", stamp=None),)
    )
    monkeypatch.setattr(decoders, "DECODING_SECONDS", 6)
    monkeypatch.setattr(decoders, "_read_files", read_or_crash)
    reasons = [each.reason for each in engines.in_processes(exams, service, Job())]
    assert reasons == [
        "Reading the files took over 6 seconds.",
        "",
        "One of the exam's files crashed the decoder.",
        "",
    ]


def test_a_paused_batch_waits_and_lets_the_exam_on_screen_be_scored(service, tmp_path):
    write_small_exams(tmp_path / "in", 6)
    reports, paused = [], threading.Event()

    def pause_at_two(progress):
        reports.append(progress.done)
        if (progress.activity, progress.done) == ("Scoring", 2):
            job.pause(True)
            paused.set()

    job = Job(pause_at_two)
    with ThreadPoolExecutor(1) as pool:
        batch = pool.submit(
            run_batch, BatchRequest((tmp_path / "in",), tmp_path / "out.csv"), service, job
        )
        assert paused.wait(200)
        service.score_files(open_exams(write_dicom(tmp_path / "other")).exams[0], Job())
        assert reports[-1] == 2
        job.pause(False)
        assert batch.result().scored == 5


def test_urgent_work_goes_between_two_steps_of_other_work():
    turns, order = Turns(), []

    def urgent():
        with turns.taken(urgent=True):
            order.append("urgent")

    with turns.taken(urgent=False):
        threading.Thread(target=urgent).start()
        wait_for(lambda: turns._urgent_waiting)
        order.append("step")
        turns.give_way()
        order.append("step")
    assert order == ["step", "urgent", "step"]


def test_waiting_for_a_turn_can_be_cancelled():
    turns, job = Turns(), Job()
    job.cancel()
    with turns.taken(urgent=False), pytest.raises(Cancelled), turns.taken(True, job.check):
        pass
    with turns.taken(urgent=False):
        assert not turns._urgent_waiting


def test_the_nyu_files_tell_equal_file_names_apart(service, tmp_path):
    for seed in (1, 2):
        write_exam(tmp_path / str(seed), slots=["LCC"], seed=seed)
    run_batch(BatchRequest((tmp_path,), tmp_path / "out.csv", nyu=tmp_path / "nyu"), service, Job())
    names = [row["image_index"] for row in read_csv(tmp_path / "nyu" / "image_predictions.csv")]
    assert names == ["1.2.3.1/LCC.dcm", "1.2.3.2/LCC.dcm"]


def test_the_nyu_files(service, tmp_path):
    for name in ("0_L_CC", "0_R_CC", "1_L_CC"):
        write_dicom(tmp_path / f"{name}.dcm", f"{name[2]}CC")
    (tmp_path / "1_L_CC.dcm").write_text("damaged")
    (tmp_path / "manifest.csv").write_text(
        "exam_id,path,laterality,view,malignant\na,1_L_CC.dcm,L,CC,0\nb,0_L_CC.dcm,L,CC,1\nb,0_R_CC.dcm,R,CC,0"
    )
    run_batch(BatchRequest((tmp_path,), tmp_path / "out.csv", nyu=tmp_path / "nyu"), service, Job())
    row = read_csv(tmp_path / "out.csv")[1]
    assert max(row["LCC"], row["RCC"], key=float) == row["multipatch"]
    assert (tmp_path / "nyu" / "image_predictions.csv").read_text().split() == [
        "image_index,malignant_pred,malignant_label",
        "1_L_CC,,0",
        f"0_R_CC,{row['RCC']},0",
        f"0_L_CC,{row['LCC']},1",
    ]
    assert (tmp_path / "nyu" / "breast_predictions.csv").read_text().split() == [
        "index,left_malignant,right_malignant",
        "0,,",
        f"1,{row['left']},{row['right']}",
    ]


@pytest.mark.own_server
def test_a_cluster_gives_a_local_run_s_rows_even_if_a_worker_is_killed(service, tmp_path):
    """A real scheduler and two worker processes, on loopback."""
    import distributed

    write_small_exams(tmp_path / "in", 41)
    run_batch(BatchRequest((tmp_path / "in",), tmp_path / "local.csv"), service, Job())
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **local) as cluster:
        options = ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1", "--nthreads", "1"]
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            *options,
        ]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            cluster.wait_for_workers(2, timeout=100)
            job = Job(
                lambda progress: (
                    (progress.activity, progress.done) == ("Scoring", 3) and workers[0].kill()
                )
            )
            request = BatchRequest(
                (tmp_path / "in",), tmp_path / "far.csv", scheduler=cluster.scheduler_address
            )
            run_batch(request, ScoringService(service.models, None), job)
            assert (workers[0].wait(10), workers[1].poll()) == (-9, None)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    for far, near in zip(
        read_csv(tmp_path / "far.csv"), read_csv(tmp_path / "local.csv"), strict=True
    ):
        assert (far["exam_id"], far["status"], far["reason"]) == (
            near["exam_id"],
            near["status"],
            near["reason"],
        )
        assert float(far["score"] or 0) == pytest.approx(float(near["score"] or 0), abs=1e-3)


def test_all_gpus_without_one_says_so(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    assert (
        run(
            "score", write_dicom(tmp_path / "a"), "--out", tmp_path / "o.csv", "--scheduler", "gpus"
        )
        == 1
    )
    assert "no CUDA GPU" in capsys.readouterr().err
