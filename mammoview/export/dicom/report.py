"""A measurement report: PS3.16 TID 1500."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
from highdicom import coding_schemes, sr

from mammoview.arrays import Doubles
from mammoview.exams.dicom_file import RESULT_MAKER
from mammoview.exams.model import Side
from mammoview.export.dicom.study import RESEARCH, Source, StudyResult, in_ascii, uid_of
from mammoview.scoring.result import Finding
from mammoview.version import __version__

_SERIES = 9001
# The standard's "Probability of cancer" would say more than these scores do.
_SCHEME = "99MAMMOVIEW"
_SCORES = {
    "score": "Exam suspicion score",
    "right": "Right breast suspicion score",
    "left": "Left breast suspicion score",
    "transformer": "Multi-view network suspicion score",
    "multipatch": "Patch-based network suspicion score",
}
_SIDES = {
    Side.RIGHT: sr.CodedConcept("24028007", "SCT", "Right"),
    Side.LEFT: sr.CodedConcept("7771000", "SCT", "Left"),
}


def structured_report(study: StudyResult) -> sr.ComprehensiveSR:
    device = sr.DeviceObserverIdentifyingAttributes(uid_of(RESULT_MAKER), name=RESULT_MAKER)
    observer = sr.ObserverContext(sr.CodedConcept("121007", "DCM", "Device"), device)
    content = sr.MeasurementReport(
        sr.ObservationContext(observer_device_context=observer),
        sr.CodedConcept("71651007", "SCT", "Mammography"),
        [_scores(study), *_findings(study)],
    )
    return sr.ComprehensiveSR(
        evidence=[each.header for each in study.sources],
        content=content,
        is_complete=True,
        coding_schemes=[coding_schemes.CodingSchemeIdentificationItem(_SCHEME, RESULT_MAKER)],
        **study.instance(_SERIES, "report", 1),
    )


def closed_outline(finding: Finding, source: Source) -> Doubles:
    """DICOM's image coordinates are the file's pixels (PS3.3 C.18.6.1.1 and C.10.5.1.2)."""
    points = np.array([*finding.outline, finding.outline[0]], np.float64)
    return np.asarray(points.clip(0, source.image.source.shape[::-1]), np.float64)


def _scores(study: StudyResult) -> sr.MeasurementsAndQualitativeEvaluations:
    result, scores = study.result, asdict(study.result.scores)
    unit = sr.CodedConcept("{0:1}", "UCUM", "range: 0:1")
    group = sr.MeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(study.uid("scores"), "Scores"),
        algorithm_id=_algorithm(study),
        measurements=[
            sr.Measurement(sr.CodedConcept(name, _SCHEME, title), round(scores[name], 6), unit)
            for name, title in _SCORES.items()
            if scores[name] is not None
        ],
        source_images=[
            sr.SourceImageForMeasurementGroup.from_source_image(each.header)
            for each in study.sources
        ],
    )
    comments = (
        f"{RESEARCH}. A score is not the chance of cancer.",
        f"The scores are for the exam's {', '.join(result.images)}.",
        " ".join(f"{each.slot}: {study.count_findings(each.slot)}." for each in study.sources),
        *result.warnings,
        *(f"{each.slot}: {caution}." for each in study.sources for caution in each.cautions),
        *study.limits.splitlines(),
    )
    comment = sr.CodedConcept("121106", "DCM", "Comment")
    group[0].ContentSequence.extend(
        [sr.TextContentItem(comment, in_ascii(each), "CONTAINS") for each in comments]
    )
    return group


def _findings(study: StudyResult) -> Iterator[sr.PlanarROIMeasurementsAndQualitativeEvaluations]:
    breast = sr.CodedConcept("76752008", "SCT", "Breast")
    certainty = sr.CodedConcept("111012", "DCM", "Certainty of Finding")
    percent = sr.CodedConcept("%", "UCUM", "Percent")
    for source in study.sources:
        image = sr.SourceImageForRegion.from_source_image(source.header)
        for number, finding in enumerate(study.result.findings_on(source.slot), start=1):
            name = f"{source.slot} finding {number}"
            yield sr.PlanarROIMeasurementsAndQualitativeEvaluations(
                sr.TrackingIdentifier(study.uid(name), name),
                sr.ImageRegion("POLYLINE", closed_outline(finding, source), image),
                finding_type=sr.CodedConcept("52988006", "SCT", "Lesion"),
                algorithm_id=_algorithm(study),
                finding_sites=[sr.FindingSite(breast, _SIDES[source.slot.side])],
                measurements=[sr.Measurement(certainty, round(100 * finding.score, 2), percent)],
            )


def _algorithm(study: StudyResult) -> sr.AlgorithmIdentification:
    return sr.AlgorithmIdentification(RESULT_MAKER, __version__, study.bundle_ids)
