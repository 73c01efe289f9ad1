"""Which views a multi-view network sees together in training."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from mammoview.errors import MammoViewError
from mammoview.exams.model import Side, Slot
from mammoview.training.cases import Unit, grouped
from mammoview.training.examples import Example

_VIEW_COUNT_SHARES = {1: 0.25, 2: 0.55, 3: 0.05, 4: 0.15}
_TRIES = 1000


class ExamSampler:
    """Draws real exams, as Chen et al. do."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._exams = [
            {view.case.slot: view for view in views} for views in _gathered(examples, "exam")
        ]
        self._by_count = defaultdict(list)
        for exam in self._exams:
            self._by_count[len(exam)].append(exam)

    def batch(self, images: int, random: np.random.Generator) -> list[dict[Slot, Example]]:
        count = len(self._exams[random.integers(len(self._exams))])
        pool = self._by_count[count]
        return [pool[each] for each in random.integers(len(pool), size=max(1, images // count))]


class ViewSampler:
    """Draws a breast's views, and fills the other places from benign breasts.

    Few training patients have four views; this teaches that a benign other side changes nothing.
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        self._breasts = all_breasts = _gathered(examples, "breast")
        self._most_views = len(Side) * len({example.case.image.view for example in examples})
        self._benign = [
            each for each in all_breasts if not any(view.case.malignant for view in each)
        ]
        if not self._benign:
            raise MammoViewError("The training split has no breast without cancer in these views.")

    def batch(self, images: int, random: np.random.Generator) -> list[dict[Slot, Example]]:
        """Cases with the same number of views, which come to about `images`."""
        count = random.choice(list(_VIEW_COUNT_SHARES), p=list(_VIEW_COUNT_SHARES.values()))
        count = min(int(count), self._most_views)
        return [self.draw(count, random) for _ in range(max(1, images // count))]

    def draw(self, count: int, random: np.random.Generator) -> dict[Slot, Example]:
        """Preprocessing mirrors right breasts, so any breast can stand on either side."""
        first, second = random.permutation(list(Side))
        drawn: dict[Slot, Example] = {}
        for attempt in range(_TRIES):
            pool = self._benign if attempt else self._breasts
            views = pool[random.integers(len(pool))]
            for position in random.permutation(len(views)):
                for side in (second, first) if attempt else (first,):
                    slot = Slot(f"{side}{views[position].case.image.view}")
                    if drawn.setdefault(slot, views[position]) is views[position]:
                        break
                if len(drawn) == count:
                    return drawn
        raise MammoViewError("The training split needs benign breasts in both CC and MLO views.")


def _gathered(examples: Sequence[Example], unit: Unit) -> list[list[Example]]:
    groups = grouped([example.case for example in examples], unit)
    return [[examples[position] for position in group] for group in groups]
