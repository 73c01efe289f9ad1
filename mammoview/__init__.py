"""MammoView: mammogram review with local AI. Research software, not a medical device."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mammoview.errors import MammoViewError
from mammoview.version import __version__

if TYPE_CHECKING:
    from mammoview.analysis.results import Analysis
    from mammoview.exams.model import Exam, Index
    from mammoview.export.scores import ScoredExam

__all__ = ["MammoViewError", "__version__", "analyze_ratings", "open_exams", "score_exams"]

# The functions import what they use, so that `mammoview --help` starts at once.


def open_exams(*paths: str | os.PathLike[str]) -> Index:
    """Find the exams in files, folders, DICOMDIRs and manifests, from their headers alone.

    The index has `exams`, and `skipped` for the files that are in none.
    """
    from mammoview.exams.indexing import index_paths

    return index_paths(map(Path, paths))


def score_exams(
    exams: Iterable[Exam],
    *,
    transformer: str | os.PathLike[str] | None = None,
    multipatch: str | os.PathLike[str] | None = None,
) -> Iterator[ScoredExam]:
    """Score each exam with the bundles in these folders, by default the active ones.

    An exam that cannot be scored has no `result` and a `reason`. The database is not used.
    """
    from mammoview.jobs.engines import in_threads
    from mammoview.jobs.job import Job
    from mammoview.jobs.scoring import ScoringService
    from mammoview.scoring.models import Models

    folders = (None if folder is None else Path(folder) for folder in (transformer, multipatch))
    return in_threads(exams, ScoringService(Models.open(*folders), database=None), Job())


def analyze_ratings(
    ratings: str | os.PathLike[str],
    *,
    truth: str | os.PathLike[str] | None = None,
    where: Mapping[str, str] | None = None,
    ai_reader: str | None = None,
    **plan: Any,
) -> Analysis:
    """Analyse a reader study's table, iMRMC file, RJafroc workbook or marks.

    The keywords are the options of `mammoview analyze`, such as `endpoint="sensitivity"` or
    `margin=0.05`; `mammoview.analysis.plan.Plan` lists them. The result has `test`, `primary`,
    `secondary`, `notes` and `to_json()`.
    """
    from mammoview.analysis.files import read_ratings
    from mammoview.analysis.plan import Plan
    from mammoview.analysis.run import analyze

    path, lesions = Path(ratings), None if truth is None else Path(truth)
    data = read_ratings(path, truth=lesions, where=where, ai_reader=ai_reader)
    plan.setdefault("title", path.name)
    return analyze(data, Plan(**plan))
