"""What to analyse, and how."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import isfinite

from mammoview.analysis.data import AnalysisError


class Endpoint(StrEnum):
    AUC = "auc"
    SENSITIVITY = "sensitivity"
    SPECIFICITY = "specificity"
    RECALL_RATE = "recall-rate"
    WAFROC = "wafroc"
    PARTIAL_AUC = "partial-auc"
    SENSITIVITY_AT_SPECIFICITY = "sensitivity-at-specificity"

    @property
    def label(self) -> str:
        names = {"auc": "AUC", "wafroc": "wAFROC area", "partial-auc": "Partial AUC"}
        return names.get(self, self.replace("-", " ").capitalize())


DECISION_ENDPOINTS = (Endpoint.SENSITIVITY, Endpoint.SPECIFICITY, Endpoint.RECALL_RATE)
CURVE_ENDPOINTS = (Endpoint.PARTIAL_AUC, Endpoint.SENSITIVITY_AT_SPECIFICITY)


class Method(StrEnum):
    AUTO = "auto"
    OR = "or"
    U_STATISTICS = "u-statistics"
    U_STATISTICS_MLE = "u-statistics-mle"

    @property
    def label(self) -> str:
        return {
            "auto": "Suited to the design",
            "or": "Obuchowski-Rockette-Hillis",
            "u-statistics": "U-statistics",
            "u-statistics-mle": "U-statistics with maximum-likelihood moments",
        }[self]


class Covariance(StrEnum):
    JACKKNIFE = "jackknife"
    DELONG = "delong"
    UNBIASED = "unbiased"

    @property
    def label(self) -> str:
        return "DeLong" if self is Covariance.DELONG else self.value


@dataclass(frozen=True, kw_only=True)
class Plan:
    title: str = "Reader study"
    endpoint: Endpoint | None = None
    """The primary one. By default the wAFROC area where there are lesions, otherwise the AUC."""
    unit: str = "case"
    """What a case is, for the wording: such as "exam" or "breast"."""
    reference: str | None = None
    compared: str | None = None
    """Differences are this modality less the reference."""
    margin: float | None = None
    """How much worse the compared modality may be on the primary endpoint and be non-inferior."""
    method: Method = Method.AUTO
    covariance: Covariance = Covariance.JACKKNIFE
    fixed_readers: bool = False
    fixed_cases: bool = False
    recall_threshold: float | None = None
    """Take a rating of this or more as a recall, in place of the reads' own decisions."""
    specificity: float = 0.8
    """Where the partial AUC ends, and where sensitivity at a specificity is read."""
    binormal: bool = False
    """Also fit a binormal curve for each reader and modality."""
    interim: bool = False
    enriched: bool = False
    sequential: bool = False
    """Each compared read directly followed its reference read, and its seconds are extra time."""
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, kind in (("endpoint", Endpoint), ("method", Method), ("covariance", Covariance)):
            if (word := getattr(self, name)) is not None:
                if word not in list(kind):
                    raise AnalysisError(f"The {name} {word!r} is not one of {', '.join(kind)}.")
                object.__setattr__(self, name, kind(word))
        if self.margin is not None and not 0 < self.margin < 1:
            raise AnalysisError("The margin must lie between 0 and 1, such as 0.05.")
        if not 0 < self.specificity < 1:
            raise AnalysisError("The specificity must lie between 0 and 1, such as 0.8.")
        if self.recall_threshold is not None and not isfinite(self.recall_threshold):
            raise AnalysisError("The recall threshold must be a number.")
        if self.fixed_readers and self.fixed_cases:
            raise AnalysisError("With both readers and cases fixed nothing varies. Fix only one.")
        if self.reference is not None and self.reference == self.compared:
            raise AnalysisError("The reference and the compared modality must differ.")
