"""Time an analysis beside a plain leave-one-case-out loop, and with ten times the cases.

python -m benchmarks.analysis RATINGS [--part N] [--cpu]     a fully crossed table
"""

import argparse
import time
import timeit
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

from mammoview.analysis.comparing import compare
from mammoview.analysis.data import StudyData
from mammoview.analysis.files import read_ratings
from mammoview.analysis.measures import measure_of, rating_samples
from mammoview.analysis.plan import Endpoint, Plan
from mammoview.analysis.run import analyze
from mammoview.arrays import Doubles, Mask
from mammoview.stats.merit import area_merit


def plain_auc(truth: Mask, ratings: Doubles) -> float:
    positives = truth.sum()
    wins = rankdata(ratings)[truth].sum() - positives * (positives + 1) / 2
    return float(wins / (positives * (~truth).sum()))


def plain_jackknife(truth: Mask, ratings: Doubles, cases: int) -> Doubles:
    """Each reader's AUC in each modality without each of the first `cases` cases."""
    return np.array(
        [
            [plain_auc(np.delete(truth, case), np.delete(row, case)) for case in range(cases)]
            for row in ratings.reshape(-1, len(truth))
        ]
    )


def tenfold(data: StudyData) -> StudyData:
    return StudyData(
        [replace(read, case=f"{read.case}/{copy}") for copy in range(10) for read in data.reads]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", type=Path)
    parser.add_argument("--part", type=int, help="time the loop on this many cases, and scale up")
    parser.add_argument("--cpu", action="store_true", help="measure CPU time, not wall time")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu else time.perf_counter

    def best(work: partial[object], repeats: int = 5) -> float:
        return min(timeit.repeat(work, "import gc; gc.enable()", clock, repeats, number=1))

    data = read_ratings(arguments.ratings)
    grid = analyze(data).grid
    if not grid.read.all() or grid.clustered:
        parser.error("the plain loop needs a fully crossed study without clusters")
    reading, fast = best(partial(read_ratings, arguments.ratings), 3), best(partial(analyze, data))
    test = best(partial(compare, measure_of(Endpoint.AUC, grid, None, Plan()), grid, Plan()))

    cases = len(grid.cases)
    part, started = min(arguments.part or cases, cases), clock()
    plain = plain_jackknife(grid.truth, grid.ratings, part)
    slow = (clock() - started) * cases / part
    cells = np.ndindex(grid.ratings.shape[:2])
    merits = (area_merit(*rating_samples(grid, *cell), cases) for cell in cells)
    gap = np.abs(plain - [merit.left_out[:part] for merit in merits if merit]).max()
    larger = best(partial(analyze, tenfold(data)), 3)

    print(f"{len(grid.readers)} readers, {len(grid.modalities)} modalities, {cases} cases")
    print(f"Reading the table, which neither side includes: {reading:.3f} s")
    print(f"Plain loop, timed on {part} of {cases} left-out cases: {slow:.1f} s for all")
    print(
        f"Jackknife and test, from the same arrays: {test:.3f} s, {slow / test:.0f} times as fast"
    )
    print(f"Whole analysis, from the reads: {fast:.3f} s, {slow / fast:.0f} times as fast")
    print(f"Largest difference between their jackknife values: {gap:.1e}")
    print(f"Ten times the cases: {larger:.3f} s, {larger / fast:.1f} times the time")


if __name__ == "__main__":
    main()
