"""Who a patient is, and which of her exams came before."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from mammoview.exams.model import Exam

_PLACEHOLDER_ID = re.compile(
    r"|(.)\1*|0?1234?5?6?7?8?9?0?|id|patient(id)?|test(patient)?|demo|dummy|phantom|none|null|na|noid"
    r"|unk(nown)?|removed|redacted|deidentified|anon(ymous|ymi[sz]ed)?(id|patient)?"
)


@dataclass(frozen=True)
class Patient:
    id: str = ""
    issuer: str = ""
    born: str = ""
    name: str = ""

    @property
    def declared(self) -> tuple[str, ...]:
        """Anonymisers can leave one id on several patients, so within an exam all must match."""
        return self.id, self.issuer, self.born, self.name.casefold()

    @property
    def person(self) -> str:
        """See `Exam.person`. A name can change, so it counts only where there is no birth date."""
        if _PLACEHOLDER_ID.fullmatch(re.sub(r"[\W_]", "", self.id.casefold())):
            return ""
        return json.dumps([self.id, self.issuer, self.born or self.name.casefold()])


def priors_of(exam: Exam, others: Iterable[Exam]) -> list[Exam]:
    """The patient's earlier exams that have a standard view, latest first."""
    if not exam.person:
        return []
    hers = [each for each in others if each.person == exam.person and each.slots]
    earlier = [each for each in hers if each.date and each.date < exam.date]
    return sorted(earlier, key=lambda each: each.date, reverse=True)
