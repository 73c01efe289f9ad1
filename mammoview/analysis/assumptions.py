"""What is assumed in sizing a study that has no pilot."""

from dataclasses import dataclass

from mammoview.analysis.data import AnalysisError

READER_COUNTS = (4, 6, 8, 10, 12, 15, 20)


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """In the terms of the Obuchowski-Rockette model. The defaults are only a place to start."""

    auc: float = 0.85
    positive_share: float = 0.5
    interaction: float = 0.0002
    """The variance of modality by reader: half that of the readers' true differences."""
    r1: float = 0.5
    """The correlation over cases of one reader's figures in the two modalities."""
    r2_less_r3: float = 0.05
    """How much more two readers' figures correlate within a modality than across."""
    error_variance: float | None = None
    """Of one reader's figure in 100 cases. By default it follows from the AUC."""

    def __post_init__(self) -> None:
        require_between("The AUC", self.auc, 0.5, 1)
        require_between("The share of positive cases", self.positive_share, 0, 1)
        if self.error_variance is not None:
            require_between("The error variance", self.error_variance, 0, 1)
        if not 0 <= self.interaction < 1:
            raise AnalysisError("The modality-by-reader variance must be 0 or more, and below 1.")
        if not (self.r1 >= 0 and 0 <= self.r2_less_r3 < 1 - self.r1):
            raise AnalysisError("r1 and r2 - r3 must be 0 or more, and their sum below 1.")


def require_between(what: str, value: float, low: float, high: float) -> None:
    if not low < value < high:
        raise AnalysisError(f"{what} must lie between {low:g} and {high:g}.")
