"""What the three kinds of result share."""

import hashlib
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from mammoview.exams.dicom_file import RESULT_MAKER
from mammoview.exams.dicom_source import Header
from mammoview.exams.model import Slot
from mammoview.exams.pixels import UprightImage
from mammoview.scoring.result import Result
from mammoview.version import __version__

RESEARCH = "MammoView research output, not for diagnosis"


@dataclass(frozen=True, eq=False)
class Source:
    slot: Slot
    image: UprightImage
    header: Header

    @property
    def cautions(self) -> list[str]:
        """Why the side may differ from what the source says."""
        image = self.image.source
        return list(filter(None, (image.doubt, "Side and view set by user" * bool(image.assigned))))


@dataclass(frozen=True, eq=False)
class StudyResult:
    """An exam's result, and those of its scored images that lie in one study."""

    result: Result
    sources: tuple[Source, ...]
    limits: str
    """What a reader should know beside a score."""

    @property
    def bundle_ids(self) -> list[str]:
        return [in_ascii(each) for each in self.result.bundle_ids]

    def uid(self, *name: object) -> str:
        """Equal for equal content, so that an archive keeps one copy of what is sent twice."""
        result, images = self.result, [each.header.SOPInstanceUID for each in self.sources]
        return uid_of(__version__, result.key, result.scores, images, name)

    def instance(self, series: int, title: str, number: int) -> dict[str, Any]:
        """highdicom's arguments for the identity and the maker of an object."""
        return {
            "series_instance_uid": self.uid(series),
            "series_number": series,
            "series_description": f"RESEARCH MammoView AI {title}",
            "sop_instance_uid": self.uid(series, number),
            "instance_number": number,
            "manufacturer": RESULT_MAKER,
            "manufacturer_model_name": RESULT_MAKER,
            "software_versions": __version__,
            "device_serial_number": "none",
            "content_qualification": "RESEARCH",
            "specific_character_set": None,  # the source's is set when the object is saved
        }

    def count_findings(self, slot: Slot) -> str:
        if self.result.findings is None:
            return "Findings are not given"
        return f"Findings: {len(self.result.findings_on(slot)) or 'none'}"


def in_ascii(text: str) -> str:
    """Which every character set holds."""
    return text.replace("\N{EN DASH}", "-").encode("ascii", "backslashreplace").decode()


def uid_of(*content: object) -> str:
    """PS3.5 B.2."""
    digest = hashlib.sha256(ascii(content).encode()).digest()
    return f"2.25.{UUID(bytes=digest[:16], version=5).int}"
