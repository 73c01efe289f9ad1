"""Cases split by patient."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mammoview.training import cbis, manifests
from mammoview.training.cases import Case, Split

_PRECEDENCE: tuple[Split, ...] = ("train", "validation", "test")


@dataclass(frozen=True)
class Dataset:
    listed: Sequence[tuple[Split, Case]]
    """No patient is in two splits."""
    dropped_patients: tuple[str, ...]
    """Were listed in two splits, and are kept only in the later: train, validation, test."""

    @classmethod
    def read(cls, path: Path, lesion_table: Path | None = None) -> Self:
        """`path` is a manifest, or the folder of a CBIS-DDSM download."""
        path = path.resolve()
        listed = (
            cbis.read_cases(path) if path.is_dir() else manifests.read_cases(path, lesion_table)
        )
        ranked = sorted(listed, key=lambda pair: _PRECEDENCE.index(pair[0]))
        split_of = {case.patient_id: split for split, case in ranked}
        kept = [(split, case) for split, case in listed if split == split_of[case.patient_id]]
        dropped = {case.patient_id for split, case in listed if split != split_of[case.patient_id]}
        return cls(kept, tuple(sorted(dropped)))

    @property
    def lists_validation(self) -> bool:
        return any(split == "validation" for split, _ in self.listed)

    def splits(self, validation_share: float, fold: int = 0) -> dict[Split, list[Case]]:
        """Unless a validation split is listed, each fold holds out another share of patients."""
        splits: dict[Split, list[Case]] = {split: [] for split in _PRECEDENCE}
        choose = not self.lists_validation
        for split, case in self.listed:
            held_out = choose and split == "train" and _lot(case) // validation_share == fold
            splits["validation" if held_out else split].append(case)
        return splits


def _lot(case: Case) -> float:
    """A number from 0 to 1 that depends on the patient alone, so every run holds out the same."""
    return int.from_bytes(hashlib.sha256(case.patient_id.encode()).digest()[:8]) / 2**64
