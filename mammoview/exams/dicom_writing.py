"""What the DICOM objects that MammoView writes share."""

import numpy as np
from pydicom import Dataset

from mammoview.exams.grey import Curve
from mammoview.exams.model import Image, Side


def upright_orientation(image: Image) -> tuple[str, str]:
    """The PatientOrientation of the image as it hangs."""
    across, medial = "PL" if image.laterality is Side.RIGHT else "AR"
    return across, medial if image.view == "CC" else "F"


def voi_table(curve: Curve, name: str) -> Dataset:
    """An item of a VOILUTSequence."""
    assert curve.table is not None
    item, first = Dataset(), round(curve.centre - curve.width / 2)
    descriptor = [len(curve.table) % 2**16, first, 16]
    item.add_new("LUTDescriptor", "SS" if first < 0 else "US", descriptor)
    item.add_new("LUTData", "OW", np.rint(curve.table * (2**16 - 1)).astype("<u2").tobytes())
    item.LUTExplanation = name
    return item
