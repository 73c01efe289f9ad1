"""Side, view and modifiers from a DICOM header: codes first, then free text."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydicom import Dataset

from mammoview.exams.dicom_file import frame_group, text, values
from mammoview.exams.model import Side
from mammoview.exams.views import MODIFIER_BY_CODE, SIDE_BY_WORD, VIEW_BY_CODE, describe

_FREE_TEXT = (
    "ViewPosition",
    "AcquisitionDeviceProcessingDescription",
    "SeriesDescription",
    "ProtocolName",
)


@dataclass(frozen=True)
class Position:
    side: Side | None
    view: str | None
    modifiers: tuple[str, ...]
    doubt: str


def read_position(dataset: Dataset, names: Sequence[str]) -> Position:
    """`names`, such as the file's, are the last resort."""
    texts = [text(dataset, keyword) for keyword in _FREE_TEXT]
    if len(values(dataset, "PatientOrientation")) == 1:  # where CBIS-DDSM keeps the view
        texts.append(text(dataset, "PatientOrientation"))
    described = [each for each in map(describe, filter(None, [*texts, *names])) if each.view]
    stated = [text(dataset, key) for key in ("ImageLaterality", "Laterality", "FrameLaterality")]
    stated.append(text(frame_group(dataset, "FrameAnatomySequence"), "FrameLaterality"))
    sides = [SIDE_BY_WORD[word.lower()] for word in stated if word.lower() in SIDE_BY_WORD]
    sides += [each.side for each in described if each.side]

    view, modifiers = _coded_view(dataset)
    view = view or next((each.view for each in described), None)
    # Modifiers are often left out of the codes, and ViewPosition has no room for them.
    in_words = (each.modifiers for each in described if each.view == view)
    return Position(
        side=next(iter(sides), None),
        view=view,
        modifiers=modifiers or max(in_words, key=len, default=()),
        doubt="Check side: the file names both sides" if len(set(sides)) > 1 else "",
    )


def _coded_view(dataset: Dataset) -> tuple[str | None, tuple[str, ...]]:
    code = next(iter(values(dataset, "ViewCodeSequence")), Dataset())
    modifiers = tuple(
        MODIFIER_BY_CODE.get(text(item, "CodeValue"), f" {text(item, 'CodeMeaning')}")
        for item in values(code, "ViewModifierCodeSequence")
    )
    view = VIEW_BY_CODE.get(text(code, "CodeValue")) or describe(text(code, "CodeMeaning")).view
    return view, modifiers
