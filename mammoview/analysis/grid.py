"""Reads checked and laid out as arrays with the axes (modality, reader, case)."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mammoview.analysis.data import AnalysisError, Read, StudyData
from mammoview.analysis.plan import Plan
from mammoview.arrays import Array, Doubles, Mask

_UNAIDED = re.compile(r"un-?(aided|assisted)|(without|no)[ _-]?(ai|cad)|control|reference", re.I)
_DIGITS = re.compile(r"\d+")
_MOST_CELLS = 2_000
_MOST_PLACES_A_READ = 200


@dataclass(frozen=True)
class Grid:
    """NaN stands for what was not read or not recorded."""

    modalities: list[str]
    """The reference first, then the compared modality."""
    readers: list[str]
    cases: list[str]
    truth: Mask
    clusters: Array
    """Each case's cluster, numbered from 0."""
    ratings: Doubles
    recalls: Doubles
    seconds: Doubles

    @classmethod
    def of(cls, data: StudyData, plan: Plan) -> Self:
        reads = [read for read in data.reads if read.rating is not None]
        if not reads:
            raise AnalysisError("There are no ratings to analyse yet.")
        ids = [r.modality for r in reads], [r.reader for r in reads], [r.case for r in reads]
        names = [in_natural_order(each) for each in ids]
        names[0] = _reference_first(names[0], plan)
        shape = tuple(map(len, names))
        _check_size(shape, len(reads))
        places = [_positions(*each) for each in zip(ids, names, strict=True)]
        flat = np.ravel_multi_index(places, shape)
        _refuse(reads, np.bincount(flat)[flat] > 1, "was read twice")

        def of_case(values: Array, what: str) -> Array:
            by_case = np.empty(shape[2], values.dtype)
            by_case[places[2]] = values
            _refuse(reads, by_case[places[2]] != values, f"has another {what} in another read")
            return by_case

        def spread(values: list[float | None]) -> Doubles:
            array = np.full(shape, np.nan)
            if values.count(None) < len(values):
                array.flat[flat] = np.array(values, np.float64)
            return array

        ratings, seconds = spread([r.rating for r in reads]), spread([r.seconds for r in reads])
        _refuse(reads, ~np.isfinite(ratings.flat[flat]), "has a rating that is not a number")
        _refuse(reads, ((seconds < 0) | np.isinf(seconds)).flat[flat], "has an impossible time")
        if plan.recall_threshold is None:
            recalls = spread([read.recall for read in reads])
        else:
            recalls = np.where(np.isnan(ratings), np.nan, ratings >= plan.recall_threshold)
        truth = of_case(np.array([read.truth for read in reads], bool), "truth")
        clusters = np.arange(shape[2])
        if women := sorted({read.cluster for read in reads if read.cluster}):
            # A case without a cluster is one of its own.
            woman = of_case(_positions([r.cluster or "" for r in reads], ["", *women]), "cluster")
            clusters = np.unique(np.where(woman, woman, -clusters), return_inverse=True)[1]
        return cls(names[0], names[1], names[2], truth, clusters, ratings, recalls, seconds)

    @property
    def read(self) -> Mask:
        return ~np.isnan(self.ratings)

    @property
    def cluster_count(self) -> int:
        return int(self.clusters.max()) + 1

    @property
    def clustered(self) -> bool:
        return self.cluster_count < len(self.cases)


def in_natural_order(ids: Iterable[str]) -> list[str]:
    """The different ids, with 2 before 10, so that the order of rows never matters."""
    return sorted(
        set(ids), key=lambda name: (_DIGITS.sub(lambda n: n[0].zfill(20), name.casefold()), name)
    )


def _positions(ids: Sequence[str], names: Sequence[str]) -> Array:
    position = {name: number for number, name in enumerate(names)}
    return np.fromiter(map(position.__getitem__, ids), np.intp, len(ids))


def _reference_first(modalities: list[str], plan: Plan) -> list[str]:
    def find(name: str | None) -> str | None:
        if name is None or name in modalities:
            return name
        for each in modalities:
            if each.casefold() == name.casefold():
                return each
        raise AnalysisError(f"No read has the modality {name}. There are: {', '.join(modalities)}.")

    reference, compared = find(plan.reference), find(plan.compared)
    others = [each for each in modalities if each not in (reference, compared)]
    others.sort(key=lambda name: not _UNAIDED.fullmatch(name))
    if reference is None and others:
        reference = others.pop(0)
        named = (compared and not others) or _UNAIDED.fullmatch(reference)
        if plan.margin and len(modalities) > 1 and not named:
            raise AnalysisError(f"A margin needs a reference: one of {', '.join(modalities)}.")
    if plan.margin and compared is None and len(others) > 1:
        raise AnalysisError(f"A margin needs a compared modality: one of {', '.join(others)}.")
    return [each for each in dict.fromkeys((reference, compared, *others)) if each is not None]


def _check_size(shape: tuple[int, ...], reads: int) -> None:
    modalities, readers, cases = shape
    cells = modalities * readers
    if cells > _MOST_CELLS or cells * cases > max(_MOST_PLACES_A_READ * reads, 10**6):
        raise AnalysisError(
            f"{readers} readers, {modalities} modalities and {cases} cases are too many for "
            f"{reads} reads. Check that each column holds what its name says."
        )


def _refuse(reads: Sequence[Read], faulty: Mask, problem: str) -> None:
    if faulty.any():
        read = reads[int(faulty.argmax())]
        raise AnalysisError(
            f"Case {read.case} (reader {read.reader}, modality {read.modality}) {problem}."
        )
