"""Choosing the method that suits the reads, and comparing modalities on one measure."""

import numpy as np

from mammoview.analysis.data import AnalysisError
from mammoview.analysis.design import Layout, layout_of
from mammoview.analysis.grid import Grid
from mammoview.analysis.measures import Measure
from mammoview.analysis.plan import Covariance, Method, Plan
from mammoview.analysis.results import Difference, MethodUsed, Result
from mammoview.arrays import Doubles
from mammoview.stats.inference import Estimate, Inference
from mammoview.stats.merit import Merit, delong_covariance, jackknife_covariance
from mammoview.stats.obuchowski_rockette import Components, obuchowski_rockette
from mammoview.stats.pair_sums import PairSums
from mammoview.stats.u_statistics import u_statistics

_BALANCED = (Layout.CROSSED, Layout.NESTED)


def compare(measure: Measure, grid: Grid, plan: Plan) -> Result:
    if plan.method is Method.OR:
        return _by_obuchowski_rockette(measure, grid, plan)
    obstacle = _against_u_statistics(measure, grid, plan)
    if plan.method is not Method.AUTO:
        if obstacle:
            raise AnalysisError(f"U-statistics {obstacle}. Use {Method.OR.label}.")
        return _by_u_statistics(measure, grid, plan.method)
    balanced = layout_of(measure.read) in _BALANCED
    if not (balanced or obstacle):
        return _by_u_statistics(measure, grid, Method.U_STATISTICS)
    result = _by_obuchowski_rockette(measure, grid, plan)
    if not balanced:
        result.notes.append(
            f"Not every reader read every case, but U-statistics {obstacle}. Each reader's figure "
            "comes from the cases that they read, and all readers count equally."
        )
    return result


def _against_u_statistics(measure: Measure, grid: Grid, plan: Plan) -> str | None:
    if grid.clustered:
        return "cannot keep a woman's cases together"
    if measure.as_auc is None:
        return "do not cover this endpoint"
    if plan.fixed_readers or plan.fixed_cases:
        return "take both readers and cases as random"
    if measure.read.any(-1).sum(-1).min() < 2:
        return "need two readers in each modality"
    return None


def _by_u_statistics(measure: Measure, grid: Grid, kind: Method) -> Result:
    assert measure.as_auc
    sums = PairSums.of(*measure.as_auc())
    if not sums.pairs.any(1).all():
        raise _too_few_cases(measure, grid)
    notes = [
        f"Reader {grid.readers[reader]} has too few cases in {grid.modalities[modality]} for a "
        "figure, so those reads do not count."
        for modality, reader in np.argwhere(measure.read.any(-1) & (sums.pairs == 0))
    ]
    inference = u_statistics(sums, biased=kind is Method.U_STATISTICS_MLE)
    if any(each.low is None for each in (*inference.means, *inference.differences.values())):
        notes.append(
            "A variance is estimated as zero or less, so its figure has no interval or test. "
            f"Try {Method.U_STATISTICS_MLE.label}, or {Method.OR.label}."
        )
    method = MethodUsed(f"{kind.label} (iMRMC), random readers and cases", kind, None, False, False)
    return _named(measure, inference, grid.modalities, grid.readers, method, None, notes)


def _by_obuchowski_rockette(measure: Measure, grid: Grid, plan: Plan) -> Result:
    modalities = range(len(grid.modalities))
    by_reader = {
        reader: [merit for modality in modalities if (merit := measure.merit(modality, reader))]
        for reader in range(len(grid.readers))
    }
    kept = [reader for reader, merits in by_reader.items() if len(merits) == len(modalities)]
    if not kept:
        raise _too_few_cases(measure, grid)
    notes = [
        f"Reader {name} is left out: each modality needs {measure.needs}."
        for reader, name in enumerate(grid.readers)
        if reader not in kept
    ]
    fixed_readers = plan.fixed_readers or len(kept) == 1
    if len(kept) == 1:
        if plan.fixed_cases:
            raise AnalysisError("With one reader and fixed cases nothing varies.")
        notes.append("There is one reader, so the result holds for that reader alone.")
    merits = [by_reader[reader][modality] for modality in modalities for reader in kept]
    figures = np.reshape([merit.value for merit in merits], (len(modalities), len(kept)))
    covariance = _covariance(plan.covariance, measure, grid, merits, kept)
    covariance = covariance.reshape(figures.shape * 2)
    inference = obuchowski_rockette(
        figures, covariance, fixed_readers=fixed_readers, fixed_cases=plan.fixed_cases
    )
    if any(each.low is None for each in (*inference.means, *inference.differences.values())):
        notes.append("A figure does not vary in these data, so it has no interval or test.")
    if plan.fixed_cases:
        used, effects = None, "random readers and fixed cases"
    else:
        random = "fixed readers and random cases" if fixed_readers else "random readers and cases"
        used, effects = plan.covariance, f"{plan.covariance.label} covariances, {random}"
    name = f"{Method.OR.label}, {effects}"
    method = MethodUsed(name, Method.OR, used, fixed_readers, plan.fixed_cases)
    readers = [grid.readers[reader] for reader in kept]
    components = Components.of(figures, covariance)
    return _named(measure, inference, grid.modalities, readers, method, components, notes)


def _covariance(
    kind: Covariance, measure: Measure, grid: Grid, merits: list[Merit], readers: list[int]
) -> Doubles:
    if kind is Covariance.JACKKNIFE:
        return jackknife_covariance(merits)
    if kind is Covariance.DELONG and merits[0].influences:
        return delong_covariance(merits)
    if kind is Covariance.UNBIASED and measure.as_auc and not grid.clustered:
        truth, ratings = measure.as_auc()
        return PairSums.of(truth, ratings[:, readers]).covariance()
    clustered = " of clustered cases" if grid.clustered else ""
    raise AnalysisError(
        f"{measure.label}{clustered} has no {kind.label} covariances. Use the jackknife."
    )


def _too_few_cases(measure: Measure, grid: Grid) -> AnalysisError:
    return AnalysisError(
        f"{measure.label} cannot be estimated: it needs a reader with at least {measure.needs}, "
        f"of different patients, in every modality ({', '.join(grid.modalities)})."
    )


def _named(
    measure: Measure,
    inference: Inference,
    modalities: list[str],
    readers: list[str],
    method: MethodUsed,
    components: Components | None,
    notes: list[str],
) -> Result:
    by_modality: dict[str, dict[str, Estimate]] = {name: {} for name in modalities}
    for (modality, reader), estimate in inference.readers.items():
        by_modality[modalities[modality]][readers[reader]] = estimate.within(0, measure.highest)
    differences = {
        (a, b): Difference(modalities[a], modalities[b], estimate, {})
        for (a, b), estimate in inference.differences.items()
    }
    for (a, b, reader), estimate in inference.reader_differences.items():
        differences[a, b].readers[readers[reader]] = estimate
    means = {
        name: mean.within(0, measure.highest)
        for name, mean in zip(modalities, inference.means, strict=True)
    }
    pairs = list(differences.values())
    return Result(
        measure.label, method, inference.test, means, pairs, by_modality, components, notes
    )
