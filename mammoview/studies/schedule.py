"""Who reads what, how, and in which order. It follows from the seed, the exam ids and the truth."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from mammoview.errors import MammoViewError
from mammoview.studies.protocol import Protocol
from mammoview.studies.records import CaseKey, Task


def schedule(protocol: Protocol, cases: Mapping[str, CaseKey]) -> dict[str, tuple[Task, ...]]:
    """By reader. `cases` is by opaque id."""
    practice = [case for case, key in cases.items() if key.exam_id in protocol.practice]
    counted = {case: key for case, key in cases.items() if key.exam_id not in protocol.practice}
    groups = _dealt(
        counted, protocol.groups if protocol.design == "split-plot" else 1, protocol.seed
    )
    for group in groups if len(groups) > 1 else ():
        cancers = sum(cases[case].truth.malignant for case in group)
        if min(cancers, len(group) - cancers) < 2:
            raise MammoViewError("Each group needs two cases with cancer and two without.")
    halves = [
        _dealt({case: cases[case] for case in group}, 2, f"{protocol.seed} halves")
        for group in groups
    ]

    if protocol.reading == "crossover" and not all(map(all, halves)):
        raise MammoViewError("A crossover needs the exams of at least two women.")

    def ordered(members: Iterable[str], *salt: object) -> list[str]:
        return sorted(members, key=lambda case: _lot(protocol.seed, *salt, cases[case].exam_id))

    def tasks_of(number: int, reader: str) -> list[Task]:
        turn, group = divmod(number, len(groups))
        tasks = _tasks(ordered(practice, reader), protocol.reading, practice=True)
        if protocol.reading != "crossover":
            return tasks + _tasks(ordered(groups[group], reader), protocol.reading)
        # In every four readers, each half is aided first twice, and aided reads come first twice.
        for sitting in (1, 2):
            aided, unaided = halves[group][:: (-1) ** (turn + sitting)]
            blocks = [
                _tasks(ordered(aided, reader, sitting), "aided", sitting),
                _tasks(ordered(unaided, reader, sitting), "unaided", sitting),
            ]
            first, second = blocks[:: (-1) ** ((turn + 1) // 2 + sitting)]
            tasks += first + second
        return tasks

    return {name: tuple(tasks_of(number, name)) for number, name in enumerate(protocol.readers)}


def _tasks(cases: Sequence[str], how: str, sitting: int = 1, practice: bool = False) -> list[Task]:
    """Practice for a crossover is aided, since the AI is what needs practice."""
    modalities = {"unaided": ["unaided"], "sequential": ["unaided", "aided"]}.get(how, ["aided"])
    return [
        Task.model_validate(
            {"case": case, "modality": each, "sitting": sitting, "practice": practice}
        )
        for case in cases
        for each in modalities
    ]


def _dealt(cases: Mapping[str, CaseKey], count: int, seed: object) -> list[list[str]]:
    """Into parts with equal shares of the cancers. A woman's exams stay together."""
    women = defaultdict(list)
    for case, key in cases.items():
        women[key.truth.woman].append(case)

    def rank(hers: list[str]) -> tuple[bool, bytes]:
        first = min(cases[case].exam_id for case in hers)
        return any(cases[case].truth.malignant for case in hers), _lot(seed, first)

    ranked = sorted(women.values(), key=rank)
    return [[case for hers in ranked[part::count] for case in hers] for part in range(count)]


def _lot(*parts: object) -> bytes:
    """Unlike a generator's stream, a hash is the same in every release of every library."""
    return hashlib.sha256(repr(parts).encode()).digest()
