"""A secondary capture of an image with its overlays, for viewers that show nothing else."""

from highdicom import ReferencedImageSequence, sc

from mammoview.exams.dicom_writing import upright_orientation
from mammoview.exams.model import Side
from mammoview.export.dicom.study import Source, StudyResult
from mammoview.export.overlays import line_height, overlaid_picture, write_on
from mammoview.hanging.map_styles import MapStyle
from mammoview.scoring.wording import out_of_100

_SERIES = 9004
_LONG_SIDE_PX = 1600
_TEXT = (230, 230, 230)


def secondary_capture(
    study: StudyResult, source: Source, number: int, style: MapStyle
) -> sc.SCImage:
    image, side, scores = source.image, source.slot.side, study.result.scores
    per_mm = _LONG_SIDE_PX / max(image.size_mm)
    picture = overlaid_picture(image, per_mm, source.slot, study.result, style)
    breast = scores.right if side is Side.RIGHT else scores.left
    lines = (
        image.source.label,
        "RESEARCH, not for diagnosis",
        f"AI suspicion: breast {out_of_100(breast)}, exam {out_of_100(scores.score)}",
        f"{style.title}. {study.count_findings(source.slot)}",
        *source.cautions,
    )
    height = line_height(picture)
    away_from_wall = height / 3 if side is Side.RIGHT else picture.shape[1]
    for row, line in enumerate(lines, start=1):
        write_on(picture, line, (away_from_wall, row * height), _TEXT)
    capture = sc.SCImage(
        picture,
        "RGB",
        8,
        "PATIENT",
        source.header.StudyInstanceUID,
        patient_orientation=upright_orientation(image.source),
        **study.instance(_SERIES, "overlays", number),
    )
    capture.copy_patient_and_study_information(source.header)
    capture.ImageLaterality, capture.BodyPartExamined = str(side), "BREAST"
    capture.SourceImageSequence = list(ReferencedImageSequence([source.header]))
    capture.ImageComments = f"{image.source.label}. Bundles: {', '.join(study.bundle_ids)}"
    return capture
