import os

from mammoview.jobs.decoders import _read_files


def read_or_crash(exam, *rest):
    """Ends its process on one exam, as a faulty codec would."""
    if exam.patient_id == "3":
        os._exit(11)
    return _read_files(exam, *rest)
