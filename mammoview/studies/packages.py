"""A reader's package: a zip file with their brief, their cases and the blinded images."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, TypeVar

from mammoview.errors import MammoViewError
from mammoview.exams.decoding import MAX_FILE_BYTES
from mammoview.files import replacing
from mammoview.settings_files import Strict, validated
from mammoview.store import studies as store
from mammoview.studies.coordinator import Coordinator
from mammoview.studies.records import Brief, Case
from mammoview.studies.study import COORDINATOR, Study, studies_folder

Document = TypeVar("Document", bound=Strict)
OnStep = Callable[[int, int], None]
FORMAT = 1
MAX_DOCUMENT_BYTES = 256 * 2**20
_COVER = "study.json"


class Cover(Strict):
    format: Literal[1]
    brief: Brief
    password_hash: str
    answers: tuple[store.Answer, ...]
    """The reader's own so far, so that a second package goes on from there."""


def write_package(coordinator: Coordinator, reader: str, path: Path, on_step: OnStep) -> None:
    """It locks the protocol, since a reader may begin at any time."""
    study = coordinator.study
    brief = study.brief(reader)
    if not coordinator.key.is_confirmed:
        raise MammoViewError("First check the images for burned-in text, and confirm them.")
    with study.database.transaction() as session:
        password_hash, given = (
            store.document(session, "password", reader),
            store.answers(session, reader),
        )
    cover = Cover(format=1, brief=brief, password_hash=password_hash, answers=tuple(given))
    cases = _cases_of(brief)
    with replacing(path) as scratch:
        with zipfile.ZipFile(scratch, "w") as package:
            # A bare ZipInfo has a fixed date. Files' own times would give away the source order.
            package.writestr(zipfile.ZipInfo(_COVER), cover.model_dump_json())
            for done, case in enumerate(map(study.case, cases)):
                on_step(done, len(cases))
                package.writestr(zipfile.ZipInfo(f"cases/{case.id}.json"), case.model_dump_json())
                for name in _image_names(case):
                    package.writestr(zipfile.ZipInfo(name), (study.folder / name).read_bytes())
        study.log(store.Event(COORDINATOR, f"made a package for {reader}"))


def open_package(path: Path, on_step: OnStep) -> tuple[Study, str]:
    """Copy it into the data folder, and return the study and the reader. Twice changes nothing."""
    studies_folder().mkdir(exist_ok=True)
    try:
        with (
            zipfile.ZipFile(path) as package,
            tempfile.TemporaryDirectory(prefix=".", dir=studies_folder()) as scratch,
        ):
            _check_bounds(package, path)
            cover = read_document(Cover, path.name, _member(package, _COVER, MAX_DOCUMENT_BYTES))
            staged, ids, cases = Study(Path(scratch, "study")), _cases_of(cover.brief), []
            for done, case_id in enumerate(ids):
                on_step(done, len(ids))
                data = _member(package, f"cases/{case_id}.json", MAX_DOCUMENT_BYTES)
                cases.append(read_document(Case, path.name, data))
                for name in _image_names(cases[-1]):
                    (staged.folder / name).write_bytes(_member(package, name, MAX_FILE_BYTES))
            return _install(staged, cover, cases), cover.brief.reader
    except (zipfile.BadZipFile, KeyError, EOFError, RuntimeError, NotImplementedError) as error:
        raise MammoViewError(f"{path.name} is damaged, or is not a study package.") from error


def read_document(model: type[Document], name: str, data: bytes) -> Document:
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise MammoViewError(f"{name} is damaged, or is not from MammoView.") from error
    version = content.get("format") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise MammoViewError(f"{name} is from a newer MammoView. Upgrade to open it.")
    return validated(model, name, content)


def take_answers(session: store.Transaction, reader: str, answers: Sequence[store.Answer]) -> int:
    """Add those that are new, and return how many. One that differs from ours is an error."""
    known = {(each.case_id, each.modality): each for each in store.answers(session, reader)}
    for number, answer in enumerate(answers, start=1):
        if answer.reader != reader:
            raise MammoViewError("It holds another reader's answers.")
        if known.get((answer.case_id, answer.modality), answer) != answer:
            raise MammoViewError(
                f"{reader}'s answer {number} differs from the one already here. "
                "The case was read twice, as on two machines."
            )
    new = [each for each in answers if (each.case_id, each.modality) not in known]
    store.append(session, new)
    return len(new)


def _install(staged: Study, cover: Cover, cases: list[Case]) -> Study:
    """A study that is new here appears whole or not at all."""
    brief, folder = cover.brief, studies_folder() / cover.brief.study
    study = Study(folder) if folder.exists() else staged
    if study.is_coordinated_here:
        raise MammoViewError("This study is coordinated here, so its readers can sign in already.")
    for other in map(study.brief, study.readers):
        is_same_reader = other.reader == brief.reader
        if other.protocol_digest != brief.protocol_digest or (is_same_reader and other != brief):
            raise MammoViewError("This study is already here with a different protocol.")
    for image in staged.images.iterdir():
        if not (study.images / image.name).exists():
            shutil.move(image, study.images)
    with study.database.transaction(writing=True) as session:
        for case in cases:
            if store.document(session, "case", case.id) is None:
                store.put_document(session, "case", case.id, case.model_dump(mode="json"))
        if store.document(session, "brief", brief.reader) is None:
            store.put_document(session, "brief", brief.reader, brief.model_dump(mode="json"))
        take_answers(session, brief.reader, cover.answers)
        store.put_document(session, "password", brief.reader, cover.password_hash)
    if study is staged:
        staged.folder.rename(folder)
    return Study(folder)


def _cases_of(brief: Brief) -> list[str]:
    return sorted({task.case for task in brief.tasks})


def _image_names(case: Case) -> list[str]:
    return [f"images/{image.id}.dcm" for image in case.images]


def _check_bounds(package: zipfile.ZipFile, path: Path) -> None:
    """A mail or file service may have compressed it again, which gains little on these images."""
    if sum(entry.file_size for entry in package.infolist()) > 4 * path.stat().st_size + 2**24:
        raise MammoViewError(f"{path.name} unpacks to far more than a study package would.")


def _member(package: zipfile.ZipFile, name: str, most_bytes: int) -> bytes:
    if package.getinfo(name).file_size > most_bytes:
        raise MammoViewError(f"The package's {name} is over {most_bytes >> 20} MB.")
    return package.read(name)
