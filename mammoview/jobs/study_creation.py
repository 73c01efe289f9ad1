"""From a protocol to a study: checking the tables, freezing the AI, and blinding the images."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mammoview.errors import MammoViewError
from mammoview.exams.blinded_copies import declares_no_text, orientation_of, write_blinded_copy
from mammoview.exams.indexing import index_paths
from mammoview.exams.model import Exam, Image
from mammoview.exams.orientation import Basis
from mammoview.exams.pixels import load_image
from mammoview.hanging.protocols import HangingProtocol, read_protocol
from mammoview.jobs.engines import in_threads
from mammoview.jobs.job import Job
from mammoview.jobs.scoring import ScoringService
from mammoview.scoring.result import MapKind, Result
from mammoview.scoring.wording import summarise
from mammoview.store import studies as store
from mammoview.studies.coordinator import Coordinator
from mammoview.studies.imported_ai import read_results
from mammoview.studies.protocol import Protocol
from mammoview.studies.records import (
    Brief,
    Case,
    CaseImage,
    CaseKey,
    FrozenResult,
    Key,
    LesionBox,
    SourceImage,
    Truth,
    digest_of,
)
from mammoview.studies.schedule import schedule
from mammoview.studies.study import COORDINATOR, Study, hashed, new_id, new_password, studies_folder
from mammoview.studies.truth import Corners, read_lesions, read_truth, same_form, write_template

Boxes = Sequence[tuple[str, Image, Corners]]


@dataclass(frozen=True)
class Created:
    coordinator: Coordinator
    passwords: dict[str, str]
    """The readers'. Only their hashes are kept."""
    notes: tuple[str, ...]

    def __str__(self) -> str:
        lines = [f"Study {self.coordinator.study.id}. The readers' passwords are shown only now:"]
        return "\n".join([*lines, *(f"  {name}: {each}" for name, each in self.passwords.items())])


def write_truth_template(
    paths: Sequence[Path], out: Path, service: ScoringService, job: Job
) -> None:
    write_template(
        service.as_remembered(index_paths(paths, job.counter("Finding exams")).exams), out
    )


def create_study(
    protocol: Protocol,
    password: str,
    service: ScoringService,
    job: Job,
    old: Coordinator | None = None,
) -> Created:
    """The study appears whole or not at all. Every check that is quick comes first.

    It takes the place of the `old` coordinator's study, unless that is locked.
    """
    if old:
        old.study.check_not_locked()
    accounts, hanging = {COORDINATOR: hashed(password)}, read_protocol(protocol.hanging)
    index = index_paths(protocol.exams, job.counter("Finding exams"))
    found = {
        name: replace(e, exam_id=name)
        for e in service.as_remembered(index.exams)
        for name in [same_form(e.exam_id)]
    }
    truths = read_truth(protocol.truth, found, protocol.analysis.unit)
    exams = [found[exam_id] for exam_id in truths]
    lesions = read_lesions(protocol.lesions, exams, truths) if protocol.lesions else {}
    _check(protocol, exams, truths, lesions)
    notes = [
        f"{file.path.name} could not be read: {file.reason}"
        for file in index.skipped
        if file.failed
    ]
    if untold := len(found) - len(truths):
        notes.append(f"Exams that the truth table does not list, and that were left out: {untold}.")
    if (women := len({truth.woman for truth in truths.values()})) < len(truths):
        notes.append(f"The {len(truths)} exams are from {women} women.")
    results = _ai_results(protocol, exams, service, job)
    if failed := [exam_id for exam_id, result in results.items() if isinstance(result, str)]:
        is_left_out = protocol.ai.on_failure == "leave-out"
        outcome = "These were left out" if is_left_out else "These have no AI result"
        notes.append(f"The AI failed on {', '.join(failed)}. {outcome}.")
        exams = [exam for exam in exams if not (is_left_out and exam.exam_id in failed)]
        _check(protocol, exams, truths, lesions)

    studies_folder().mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=studies_folder()) as scratch:
        study, cases, keys = Study(Path(scratch, new_id())), [], {}
        count = job.counter("Copying the images without identity")
        # In the order of the random ids, so that the files' times say nothing.
        for done, (case_id, exam) in enumerate(sorted({new_id(): each for each in exams}.items())):
            count(done, len(exams))
            name = exam.exam_id
            case, keys[case_id] = _blinded(
                case_id,
                exam,
                truths[name],
                lesions.get(name, ()),
                results.get(name, ""),
                protocol,
                study,
                notes,
            )
            cases.append(case)
        is_clean = all(
            image.declares_no_text for key in keys.values() for image in key.images.values()
        )
        ai_name = protocol.ai.table.name if protocol.ai.table else " and ".join(service.models.ids)
        key = Key(
            study=study.id,
            protocol=protocol,
            cases=keys,
            ai_name=ai_name,
            notes=tuple(notes),
            is_confirmed=is_clean,
        )
        passwords = {reader: new_password() for reader in protocol.readers}
        accounts |= {reader: hashed(each) for reader, each in passwords.items()}
        _store(study, key, cases, _briefs(key, hanging, service), accounts)
        if old:
            Coordinator(study, password).take_masks_of(old)
            old.discard()
        made = Study(study.folder.rename(studies_folder() / study.id))
    return Created(Coordinator(made, password), passwords, key.notes)


def _check(
    protocol: Protocol,
    exams: Sequence[Exam],
    truths: Mapping[str, Truth],
    lesions: Mapping[str, Boxes],
) -> None:
    if unknown := [each for each in protocol.practice if each not in truths]:
        raise MammoViewError(f"The practice case {unknown[0]} is not in the truth table.")
    counted = [exam for exam in exams if exam.exam_id not in protocol.practice]
    if {truths[exam.exam_id].malignant for exam in counted} != {True, False}:
        raise MammoViewError("A study needs cases with and without cancer, apart from practice.")
    for exam in exams:
        images = [image for image in exam.images if image.is_diagnostic]
        problems = [f"{each.path.name}: {each.damage}" for each in images if each.damage]
        problems += [
            f"Assign a side and view to {e.path.name}." for e in images if e.needs_assignment
        ]
        problems += [f"{e.path.name}: {e.doubt}, and assign it." for e in images if e.doubt]
        if problems or not exam.slots:
            raise MammoViewError(
                f"Exam {exam.exam_id}: {next(iter(problems), 'It has no standard view.')}"
            )
    for exam in counted if protocol.lesions else ():
        truth, boxed = (
            truths[exam.exam_id],
            {box[1].laterality for box in lesions.get(exam.exam_id, ())},
        )
        sides = {side for side, is_malignant in truth.breasts.items() if is_malignant}
        if (truth.malignant and not boxed) or sides - boxed:
            raise MammoViewError(f"The table of lesions lacks a cancer of exam {exam.exam_id}.")


def _ai_results(
    protocol: Protocol, exams: Sequence[Exam], service: ScoringService, job: Job
) -> dict[str, Result | str]:
    if protocol.ai.table:
        return read_results(protocol.ai, exams)
    results: dict[str, Result | str] = {}
    count = job.counter("Running the AI")
    for scored in in_threads(() if protocol.design == "unaided" else exams, service, job):
        results[scored.exam.exam_id] = scored.result or scored.reason
        count(len(results), len(exams))
    return results


def _blinded(
    case_id: str,
    exam: Exam,
    truth: Truth,
    boxes: Boxes,
    result: Result | str,
    protocol: Protocol,
    study: Study,
    notes: list[str],
) -> tuple[Case, CaseKey]:
    ids = {image: new_id() for image in exam.images if image.is_diagnostic}
    copies, sources = [], {}
    for image, image_id in ids.items():
        loaded = load_image(image)
        assert image.laterality
        assert image.view
        if loaded.orientation.basis in (Basis.CONTRADICTED, Basis.UNKNOWN):
            notes.append(f"Exam {exam.exam_id}, {image.label}: {loaded.orientation.basis.value}.")
        write_blinded_copy(loaded, study.images / f"{image_id}.dcm")
        copies.append(
            CaseImage(
                id=image_id,
                shape=image.shape,
                laterality=image.laterality,
                view=image.view,
                # What is not one of the standard's codes is free text.
                modifiers=tuple(
                    " other" if each.startswith(" ") else each for each in image.modifiers
                ),
                kind=image.kind,
                part="part" * bool(image.part),
                spacing=image.spacing,
                orientation=orientation_of(loaded),
                fills_slot=exam.slot_of(image) is not None,
            )
        )
        x_mm, y_mm = np.abs(loaded.file_to_upright[:2, :2]).sum(0).tolist()
        sources[image_id] = SourceImage(
            path=str(image.path).encode(errors="backslashreplace").decode(),
            side=image.laterality,
            pixel_mm=(x_mm, y_mm),
            declares_no_text=declares_no_text(image),
        )
    is_shown = protocol.design != "unaided"
    frozen = (
        FrozenResult.of(result, protocol.ai.outputs)
        if is_shown and isinstance(result, Result)
        else None
    )
    return Case(id=case_id, images=tuple(copies), ai=frozen), CaseKey(
        exam_id=exam.exam_id,
        truth=truth,
        lesions=tuple(
            LesionBox(lesion=name, image=ids[on], corners=at) for name, on, at in boxes if on in ids
        ),
        images=sources,
        ai_scores=None if isinstance(result, str) else result.scores,
    )


def _briefs(key: Key, hanging: HangingProtocol, service: ScoringService) -> list[Brief]:
    protocol, models = key.protocol, service.models
    outputs = () if protocol.design == "unaided" else protocol.ai.outputs
    scales = {MapKind.GRADCAM: models.multipatch, MapKind.ATTENTION: models.transformer}
    is_own_ai, digest = outputs and not protocol.ai.table, digest_of(key)
    return [
        Brief(
            study=key.study,
            protocol_digest=digest,
            title=protocol.title,
            reader=reader,
            instructions=protocol.instructions,
            hanging=hanging,
            questions=protocol.questions,
            unit=protocol.analysis.unit,
            asks_for_marks=protocol.lesions is not None,
            is_sequential=protocol.reading == "sequential",
            washout_days=protocol.washout_days,
            idle_seconds=protocol.idle_seconds,
            outputs=outputs,
            full_scales={
                kind: e.card.map_full_scale for kind, e in scales.items() if kind in outputs
            },
            about_ai=summarise(models) if is_own_ai else "",
            tasks=tasks,
        )
        for reader, tasks in schedule(protocol, key.cases).items()
    ]


def _store(
    study: Study,
    key: Key,
    cases: Sequence[Case],
    briefs: Sequence[Brief],
    accounts: Mapping[str, str],
) -> None:
    with study.database.transaction(writing=True) as session:
        store.put_document(session, "key", "", key.model_dump(mode="json"))
        for case in cases:
            store.put_document(session, "case", case.id, case.model_dump(mode="json"))
        for brief in briefs:
            store.put_document(session, "brief", brief.reader, brief.model_dump(mode="json"))
        for account, password_hash in accounts.items():
            store.put_document(session, "password", account, password_hash)
