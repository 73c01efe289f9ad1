"""A reader's results on their way back, and merging them."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from mammoview.errors import MammoViewError
from mammoview.files import replacing
from mammoview.settings_files import Strict
from mammoview.store import studies as store
from mammoview.store.studies import Answer, Event
from mammoview.studies import session as sessions
from mammoview.studies.coordinator import Coordinator
from mammoview.studies.packages import MAX_DOCUMENT_BYTES, read_document, take_answers
from mammoview.studies.records import Brief, digest_of
from mammoview.studies.session import Session, check_answer, washout_end
from mammoview.studies.study import Study


class Returned(Strict):
    format: Literal[1]
    study: str
    reader: str
    brief_digest: str
    answers: tuple[Answer, ...]
    events: tuple[Event, ...]


def write_results(session: Session, path: Path) -> None:
    brief, (answers, events) = session.brief, session.records()
    returned = Returned(
        format=1,
        study=brief.study,
        reader=brief.reader,
        brief_digest=digest_of(brief),
        answers=tuple(answers),
        events=tuple(events),
    )
    with replacing(path) as scratch:
        scratch.write_text(returned.model_dump_json(), "utf-8")


def merge_results(coordinator: Coordinator, path: Path) -> tuple[str, int]:
    """Take all that is new, or nothing. Return the reader and the number of new answers."""
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise MammoViewError(f"{path.name} is over {MAX_DOCUMENT_BYTES >> 20} MB.")
    returned, study = read_document(Returned, path.name, path.read_bytes()), coordinator.study
    try:
        _check(returned, study)
        with study.database.transaction(writing=True) as session:
            count = take_answers(session, returned.reader, returned.answers)
            logged = {event.id for event in store.events(session, returned.reader)}
            store.append(session, [each for each in returned.events if each.id not in logged])
    except MammoViewError as error:
        raise MammoViewError(f"{path.name} was not merged. {error}") from error
    return returned.reader, count


def _check(returned: Returned, study: Study) -> None:
    if returned.study != study.id:
        raise MammoViewError("It belongs to another study.")
    brief, answers = study.brief(returned.reader), returned.answers
    if returned.brief_digest != digest_of(brief):
        raise MammoViewError("It was read under a different protocol.")
    records: list[Answer | Event] = [*answers, *returned.events]
    if any(record.reader != brief.reader for record in records):
        raise MammoViewError("It holds another reader's records.")
    planned = [(task.case, task.modality) for task in brief.tasks]
    if [(each.case_id, each.modality) for each in answers] != planned[: len(answers)]:
        raise MammoViewError("Its answers are not the reader's cases in their order.")
    for answer in answers:
        check_answer(brief, study.case(answer.case_id).exam(study.images), answer.decision)
    _check_times(returned, brief)


def _check_times(returned: Returned, brief: Brief) -> None:
    answers = returned.answers
    try:
        times = [datetime.fromisoformat(e.saved_at) for e in answers]
        logged = [datetime.fromisoformat(event.at) for event in returned.events]
    except ValueError as error:
        raise MammoViewError("A time in it is not valid.") from error
    if not all(each.tzinfo for each in times + logged) or not all(e.seconds >= 0 for e in answers):
        raise MammoViewError("A time in it is not valid.")
    if times and max(times) > sessions.now() + timedelta(days=1):
        raise MammoViewError("Its answers are dated in the future. Check both machines' clocks.")
    second = [time for time, task in zip(times, brief.tasks, strict=False) if task.sitting == 2]
    if second and (end := washout_end(brief, answers)) and min(second) < end:
        raise MammoViewError("Its second sitting began before the washout had ended.")
