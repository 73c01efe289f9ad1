from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammoview import open_exams
from mammoview.errors import MammoViewError
from mammoview.exams.pixels import load_image
from mammoview.studies.records import CaseKey, Truth
from mammoview.studies.schedule import schedule
from mammoview.studies.study import all_studies
from mammoview.studies.truth import read_truth
from tests.phantoms import breast, write_exam, write_picture
from tests.studies.making import create, protocol, read, sign_in, write_table


def keys(count, salt=0):
    """Every third has cancer, and cases 0 and 3 are one woman's."""
    return {
        f"{salt + n:012x}": CaseKey(
            exam_id=str(n),
            truth=Truth(malignant=n % 3 == 0, breasts={}, woman=str(n * (n != 3))),
            lesions=(),
            images={},
            ai_scores=None,
        )
        for n in range(count)
    }


def test_orders_follow_from_the_seed_and_not_from_the_opaque_ids(tmp_path):
    def orders(salt, seed):
        cases = keys(20, salt)
        tasks = schedule(protocol(tmp_path, seed=seed, practice=["7"]), cases)
        return [[cases[task.case].exam_id for task in each[::2]] for each in tasks.values()]

    ann, bo = orders(0, 1)
    assert orders(500, 1) == [ann, bo] != orders(0, 2)
    assert (ann != bo, sorted(ann) == sorted(bo), ann[0], bo[0]) == (True, True, "7", "7")


@given(st.integers(24, 60), st.integers(2, 3), st.integers(0, 99))
def test_a_split_plot_crossover_is_balanced(count, groups, seed):

    cases, readers = keys(count), [f"r{n}" for n in range(4 * groups)]
    tasks = schedule(
        protocol(Path(), design="split-plot", groups=groups, readers=readers, seed=seed), cases
    )
    sets = {frozenset(task.case for task in each) for each in tasks.values()}
    assert (len(sets), sum(map(len, sets))) == (groups, count)
    cancers = [
        len({cases[c].truth.woman for c in each if cases[c].truth.malignant}) for each in sets
    ]
    assert max(cancers) - min(cancers) <= 1
    assert any({f"{0:012x}", f"{3:012x}"} <= each for each in sets)
    for each in tasks.values():
        assert (
            len({(t.case, t.sitting) for t in each})
            == len({(t.case, t.modality) for t in each})
            == len(each)
        )
        assert [task.sitting for task in each] == sorted(task.sitting for task in each)
    aided_first = Counter(
        t.case for each in tasks.values() for t in each if (t.sitting, t.modality) == (1, "aided")
    )
    assert aided_first == dict.fromkeys(cases, 2)
    assert Counter(each[0].modality for each in tasks.values()) == {
        "aided": 2 * groups,
        "unaided": 2 * groups,
    }


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("exam_id,truth\n007,1\n1.10,0\né,0\n", "utf-8"),
        ("Truth, final\n\nCase;Malignant\n007;1,0\n\n1.10;NO\né;Benign\n;\n", "cp1252"),
        ("EXAM ID\tLeft\n007\tyes\n1.10\t0\né\t0\n", "utf-16"),
    ],
)
def test_truth_tables_as_people_save_them(tmp_path, text, encoding):
    for name in ("007", "1.10", "é"):
        write_picture(tmp_path / name / "L_CC.png", breast())
    (tmp_path / "truth.csv").write_text(text, encoding)
    exams = {exam.exam_id: exam for exam in open_exams(tmp_path).exams}
    truths = read_truth(tmp_path / "truth.csv", exams, "breast")
    assert {name: each.breasts for name, each in truths.items()} == {
        "007": {"L": True},
        "1.10": {"L": False},
        "é": {"L": False},
    }


@pytest.mark.parametrize(
    ("table", "rows", "settings", "cause"),
    [
        (
            "truth",
            [("exam_id", "truth"), ("7", 1)],
            {},
            "row 2, column exam_id: no exam has the id 7",
        ),
        ("truth", [("exam_id", "truth"), ("1.2.3.0", "maybe")], {}, "row 2, column truth: 'maybe'"),
        ("truth", [("exam_id", "truth"), ("1.2.3.0", "")], {}, "row 2, column truth: give"),
        ("truth", [("exam_id", "truth", "left"), ("1.2.3.0", 0, 1)], {}, "contradicts"),
        ("truth", [("exam_id", "truth"), ("1.2.3.0", 1), ("1.2.3.0", 1)], {}, "also in row 2"),
        (
            "truth",
            [("exam_id", "truth"), ("1.2.3.0", 1)],
            {"analysis": {"unit": "Breast"}},
            "each breast",
        ),
        ("truth", [("exam_id", "truth"), ("1.2.3.0", 1)], {}, "with and without cancer"),
        ("ai", [("exam_id", "score"), ("1.2.3.0", 71)], {}, "71 is outside 0 to 1"),
        ("ai", [("exam_id", "score"), ("1.2.3.0", 0.5)], {}, "no row for 1.2.3.1"),
        (
            "lesions",
            [("path", "x", "y", "width", "height")],
            {"lesions": "lesions.csv"},
            "lacks a cancer",
        ),
        ("other", [], {"readers": ["Ann", " ann"]}, "same name"),
        ("other", [], {"practice": ["x"]}, "practice case x"),
        ("other", [], {"analysis": {"endpoint": "wAFROC"}}, "needs a table of lesions"),
    ],
)
def test_a_faulty_design_names_the_cause_and_leaves_nothing(cases, table, rows, settings, cause):
    write_table(cases / f"{table}.csv", *rows)
    with pytest.raises(MammoViewError, match=cause):
        create(cases, **settings)
    assert all_studies()[0] == []


def test_the_protocol_can_change_until_the_first_reading(cases):
    second = create(cases, create(cases).coordinator, title="Second")
    assert [study.title for study in all_studies()[0]] == ["Second"]
    read(sign_in(second), 1)
    with pytest.raises(MammoViewError, match="locked"):
        create(cases, second.coordinator)


@pytest.mark.parametrize(("on_failure", "aided"), [("say-so", 6), ("Leave out", 5)])
def test_where_the_ai_failed(cases, on_failure, aided):
    (cases / "ai.csv").write_text(
        (cases / "ai.csv").read_text().replace("0,0.71,0.71,0.13", "0,,,")
    )
    created = create(cases, ai={"table": "ai.csv", "on_failure": on_failure})
    turns = read(sign_in(created))[1::2]
    assert (len(turns), sum(turn.ai is not None for turn in turns)) == (aided, 5)
    assert "The AI failed on 1.2.3.0" in created.notes[0]


def test_a_placeholder_id_does_not_make_one_woman_of_many(tmp_path):
    for n, patient in enumerate(("ANONYMOUS", "ANONYMOUS", "A17", "A17")):
        write_exam(tmp_path / str(n), patient, ["LCC"], n)
    exams = {exam.exam_id: exam for exam in open_exams(tmp_path).exams}
    rows = ((name, 0, exam.patient_id) for name, exam in exams.items())
    truths = read_truth(
        write_table(tmp_path / "t.csv", ("exam_id", "truth", "patient_id"), *rows), exams, "exam"
    )
    assert list(Counter(each.woman for each in truths.values()).values()) == [1, 1, 2]


def test_truth_cannot_swap_between_exams_that_share_an_id(tmp_path):
    sites = [write_picture(tmp_path / site / "case" / "L_CC.png", breast()).parent for site in "ab"]
    rows = (
        ("exam_id", "truth", "folder"),
        ("case", 1, "D:\\old\\a\\case"),
        ("case-2", 0, "/old/b/case"),
    )
    table = write_table(tmp_path / "t.csv", *rows)
    forwards, backwards = (
        {e.exam_id: e for e in open_exams(*each).exams} for each in (sites, sites[::-1])
    )
    assert read_truth(table, forwards, "exam")["case"].malignant
    with pytest.raises(MammoViewError, match="several exams share this id"):
        read_truth(table, backwards, "exam")


def test_masks_outlast_a_change_of_protocol(cases):
    first = create(cases).coordinator
    first.mask(first.images()[0], np.array([(0.0, 0), (999, 300)]))
    second = create(cases, first).coordinator
    assert sum(not load_image(each).stored[:300].any() for each in second.images()) == 1
