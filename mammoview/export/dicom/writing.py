"""An exam's results as files: a set for each source study."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from highdicom import SOPClass

from mammoview.exams.dicom_source import Header, source_header
from mammoview.exams.loading import load_exam
from mammoview.exams.model import Exam
from mammoview.export.dicom.capture import secondary_capture
from mammoview.export.dicom.presentation import presentation_state
from mammoview.export.dicom.report import structured_report
from mammoview.export.dicom.study import Source, StudyResult
from mammoview.files import replacing
from mammoview.hanging.map_styles import map_styles
from mammoview.scoring.models import Models
from mammoview.scoring.result import MapKind, Result
from mammoview.scoring.wording import summarise


def source_headers(exam: Exam) -> list[Header]:
    """Of the images in the slots. MammoViewError where results could not join their study."""
    return [source_header(image) for image in exam.slots.values()]


def write_results(exam: Exam, result: Result, models: Models, folder: Path) -> None:
    """`result` is the exam's, from `models`. An earlier run's files in `folder` are replaced."""
    headers = source_headers(exam)
    studies = defaultdict(list)
    for (slot, image), header in zip(load_exam(exam).all_images().items(), headers, strict=True):
        studies[header.StudyInstanceUID, str(header.PatientID)].append(Source(slot, image, header))
    made = {
        folder / f"mammoview-{name}.dcm": (each, source)
        for sources in studies.values()
        for name, each, source in _objects(
            StudyResult(result, tuple(sources), summarise(models)), models
        )
    }
    for path, (each, source) in made.items():
        each.SpecificCharacterSet = source.header.SpecificCharacterSet
        with replacing(path) as scratch:
            each.save_as(scratch)
    for kind in ("report", "state", "capture"):  # they could be another patient's
        for stale in set(folder.glob(f"mammoview-{kind}-*.dcm")) - set(made):
            stale.unlink()


def _objects(study: StudyResult, models: Models) -> Iterator[tuple[str, SOPClass, Source]]:
    """Each with the source whose header it follows."""
    style = map_styles(models)[MapKind.GRADCAM]
    slots = "-".join(each.slot for each in study.sources)
    yield f"report-{slots}", structured_report(study), study.sources[0]
    for number, source in enumerate(study.sources, start=1):
        yield f"state-{source.slot}", presentation_state(study, source, number), source
        yield f"capture-{source.slot}", secondary_capture(study, source, number, style), source
