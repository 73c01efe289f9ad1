"""A presentation state: the findings on a source image, hung and windowed as MammoView does."""

from importlib.resources import files
from itertools import product
from typing import Any

import numpy as np
from highdicom import PresentationLUTTransformation, SOPClass, pr

from mammoview.exams.dicom_writing import voi_table
from mammoview.exams.geometry import inverse, transform_points
from mammoview.exams.grey import Curve
from mammoview.exams.model import Side
from mammoview.export.dicom.report import closed_outline
from mammoview.export.dicom.study import RESEARCH, Source, StudyResult, in_ascii
from mammoview.hanging.overlay import finding_label

# Such an object states its side for the whole series, so each side has a series.
_SERIES = {Side.RIGHT: 9002, Side.LEFT: 9003}
_SRGB = "_icc_profiles/sRGB_v4_ICC_preference.icc"


def presentation_state(study: StudyResult, source: Source, number: int) -> SOPClass:
    layer, grey = pr.GraphicLayer("MAMMOVIEW", order=1), source.image.grey
    side = source.slot.side
    findings = study.result.findings_on(source.slot)
    outlines = [closed_outline(each, source) for each in findings]
    labels = [
        pr.TextObject(finding_label(each), "PIXEL", anchor_point=tuple(outline[0].tolist()))
        for each, outline in zip(findings, outlines, strict=True)
    ]
    note = in_ascii(". ".join([RESEARCH, study.count_findings(source.slot), *source.cautions]))
    annotation = pr.GraphicAnnotation(
        [source.header],
        layer,
        graphic_objects=[pr.GraphicObject("POLYLINE", each, "PIXEL") for each in outlines],
        text_objects=[*labels, pr.TextObject(note, "DISPLAY", bounding_box=(0, 0, 1, 0.04))],
    )
    common: dict[str, Any] = study.instance(
        _SERIES[side], f"findings, {side.name.lower()}", number
    ) | {
        "content_label": "AI_RESEARCH",
        "content_description": f"{source.slot}: {RESEARCH}",
        "graphic_layers": [layer],
        "graphic_annotations": [annotation],
    }
    state: SOPClass
    if source.header.SamplesPerPixel > 1:
        profile = files("highdicom").joinpath(_SRGB).read_bytes()
        state = pr.ColorSoftcopyPresentationState([source.header], icc_profile=profile, **common)
    else:
        # A presentation state overrides the image's MONOCHROME1 (PS3.4 N.2).
        shape = PresentationLUTTransformation("INVERSE" if grey.negative else "IDENTITY")
        state = pr.GrayscaleSoftcopyPresentationState(
            [source.header],
            voi_lut_transformations=[_voi(grey.curves[0])],
            presentation_lut_transformation=shape,
            **common,
        )
    state.Laterality, state.BodyPartExamined = str(side), "BREAST"
    state.PatientName = state.PatientName or "^"  # as empty, but DCMTK accepts it
    _hang(state, source)
    return state


def _voi(curve: Curve) -> pr.SoftcopyVOILUTTransformation:
    centre, width, function = curve.centre, curve.width, curve.function
    if function == "LINEAR_EXACT":  # which few viewers know; this LINEAR window equals it
        centre, width, function = centre + 0.5, width + 1, "LINEAR"
    voi = pr.SoftcopyVOILUTTransformation(centre, max(width, 1), voi_lut_function=function)
    if curve.table is not None:  # highdicom's own tables cannot start below 0
        voi.clear()
        voi.add_new("VOILUTSequence", "SQ", [voi_table(curve, "")])
    return voi


def _hang(state: SOPClass, source: Source) -> None:
    """PS3.3 C.10.6: turn clockwise, then flip. C.10.4: the corners are named before either."""
    image, sample = source.image, np.arange(6, dtype=np.uint8).reshape(2, 3)
    turn = image.orientation.turn
    state.ImageRotation, state.ImageHorizontalFlip = next(
        (90 * quarters, flip)
        for quarters, flip in product(range(4), "NY")
        if np.array_equal(
            np.rot90(sample, -quarters)[:, :: -1 if flip == "Y" else 1], turn.apply(sample)
        )
    )
    centres = np.array([(0.5, 0.5), np.subtract(image.stored.shape[::-1], 0.5)])
    corners = transform_points(inverse(turn.transform(*image.source.shape)), centres) + 0.5
    (area,) = state.DisplayedAreaSelectionSequence
    area.DisplayedAreaTopLeftHandCorner, area.DisplayedAreaBottomRightHandCorner = (
        np.rint(corners).astype(int).tolist()
    )
    if (spacing := image.source.spacing) and spacing.row_mm != spacing.column_mm:
        sizes = spacing.row_mm, spacing.column_mm
        area.PresentationPixelAspectRatio = [round(10_000 * each) for each in sizes]
