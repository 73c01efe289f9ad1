"""The public reference studies, and simulated ones."""

import json
from functools import cache

import numpy as np

from mammoview.analysis.data import Read, StudyData
from mammoview.analysis.files import read_ratings
from mammoview.tables import write_csv


@cache
def expected(data, study):
    return json.loads((data / "reader-studies" / study / "expected.json").read_text())


@cache
def ratings(data, study, name="ratings.csv", **options):
    return read_ratings(data / "reader-studies" / study / name, **options)


def simulated_scores(seed, readers=5, cases=60, gain=0.0, groups=1, breasts=1, likeness=0.0):
    """Roe and Metz's model: truth by woman, and scores by (modality, reader, woman, breast).

    `likeness` is how much of a breast's difficulty is the woman's.
    """
    random = np.random.default_rng(seed)
    truth = np.arange(cases) // groups % 2

    def noise(variance, *shape):
        return random.normal(0, np.sqrt(variance), shape)

    def of_case(variance, *shape):
        woman = noise(variance * likeness, *shape, cases, 1)
        return woman + noise(variance * (1 - likeness), *shape, cases, breasts)

    skill = 1.2 + noise(0.03, 1, readers) + noise(0.01, 2, readers) + [[0], [gain]]
    scores = skill[..., None, None] * truth[:, None]
    scores = scores + of_case(0.3, 1, 1) + of_case(0.3, 2, 1)
    return truth, scores + of_case(0.2, 1, readers) + of_case(0.2, 2, readers)


def simulate(seed, groups=1, breasts=1, **model):
    """A split-plot with more than one group."""
    truth, scores = simulated_scores(seed, groups=groups, breasts=breasts, **model)
    return StudyData(
        [
            Read(
                f"R{reader}",
                ("unaided", "aided")[modality],
                f"{case}-{breast}",
                bool(truth[case]),
                float(score),
                f"woman {case}" if breasts > 1 else None,
            )
            for (modality, reader, case, breast), score in np.ndenumerate(scores)
            if reader % groups == case % groups
        ]
    )


def save(data, path):
    columns = ("reader", "modality", "case", "truth", "rating")
    write_csv(
        path, columns, ({name: getattr(read, name) for name in columns} for read in data.reads)
    )
    return path
