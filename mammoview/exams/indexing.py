"""From paths to exams, by headers and names alone. Every file ends in an exam or is skipped."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from mammoview.errors import HeaderError, ImageError, NotAMammogramError, TableError, explain
from mammoview.exams import dicom_header, pictures
from mammoview.exams.decoding import reporting_damage
from mammoview.exams.dicom_file import DICOM_SUFFIXES, looks_like_dicom, read_dataset, values
from mammoview.exams.grouping import Visit, group, with_distinct_ids
from mammoview.exams.manifest import read_manifest
from mammoview.exams.model import Exam, Image, Index, Skipped
from mammoview.exams.views import describe
from mammoview.tables import TABLE_SUFFIXES

_MASK_NAME = re.compile(r"(?<![a-z])(masks?|roi|seg|segmentation)(?![a-z])", re.IGNORECASE)
_SMALLEST_UNNAMED_PX = 256
_MASK_FOLDERS = frozenset({"mask", "masks"})


def index_paths(paths: Iterable[Path], on_file: Callable[[int, int], None] | None = None) -> Index:
    """Find the exams in files, folders, DICOMDIRs and manifests.

    `on_file` gets the number of files done and the total, and may raise to stop the search.
    """
    skipped: list[Skipped] = []
    files: dict[Path, bool] = {}  # True for a file that the user named
    for path in paths:
        for file, named in _files_under(path.resolve(), skipped):
            files[file] = named or files.get(file, False)

    found: list[tuple[Visit, Image]] = []
    labels: dict[Path, bool] = {}
    manifests = tuple(file for file, named in files.items() if _is_manifest(file, named))
    for file in manifests:
        del files[file]
        try:
            entries = read_manifest(file)
            if not entries:
                raise TableError(f"{file.name} lists no images.")
            labels |= {e.image.path: e.label for e in entries if e.label is not None}
            found += [(entry.visit, entry.image) for entry in entries]
        except TableError as error:
            skipped.append(Skipped(file, str(error), failed=True))
            if not isinstance(error, HeaderError):
                # Names alone would quietly give these images other ids and spacings.
                held = [
                    each
                    for each, named in files.items()
                    if not named and file.parent in each.parents and each not in manifests
                ]
                skipped += [
                    Skipped(each, f"Held back until {file.name} is corrected.") for each in held
                ]
                for each in held:
                    del files[each]

    listed = {image.path for _, image in found}
    for done, (file, named) in enumerate(files.items()):
        if on_file:
            on_file(done, len(files))
        try:
            if not listed or file.resolve() not in listed:
                found.append(_read_loose_file(file))
        except (ImageError, OSError) as error:
            failed = named or not isinstance(error, NotAMammogramError)
            skipped.append(Skipped(file, explain(error), failed))
    exams = with_distinct_ids([_without_copies(exam, skipped) for exam in group(found)])
    return Index(exams, tuple(dict.fromkeys(skipped)), manifests, labels)


def _files_under(path: Path, skipped: list[Skipped]) -> Iterator[tuple[Path, bool]]:
    def refuse(error: OSError | ImageError) -> None:
        skipped.append(Skipped(Path(getattr(error, "filename", path)), explain(error), failed=True))

    if path.is_dir():
        visited = set()
        for folder, folders, names in os.walk(path, onerror=refuse, followlinks=True):
            real = Path(folder).resolve()
            folders.sort()
            if real in visited:  # reached again through a link
                folders.clear()
                continue
            visited.add(real)
            files = [real / name for name in sorted(names)]
            if _MASK_FOLDERS.intersection(map(str.lower, Path(folder).relative_to(path).parts)):
                skipped += [Skipped(file, "A mask, by its folder.") for file in files]
            else:
                yield from ((file, False) for file in files)
    elif path.name.upper() == "DICOMDIR":
        try:
            yield from ((file, False) for file in _dicomdir_files(path))
        except ImageError as error:
            refuse(error)
    else:
        yield path, True


def _dicomdir_files(path: Path) -> list[Path]:
    with reporting_damage(), path.open("rb") as file:
        records = read_dataset(file).DirectoryRecordSequence
        listed = [values(record, "ReferencedFileID") for record in records]
        files = [_ignoring_case(path.parent, parts).resolve() for parts in listed if parts]
    if not all(file.is_relative_to(path.parent) for file in files):
        raise ImageError("The DICOMDIR points outside its own folder.")
    return files


def _ignoring_case(folder: Path, parts: list[str]) -> Path:
    """Linux shows the upper-case names on a CD in lower case."""
    exact = folder.joinpath(*parts)
    return exact if exact.exists() else folder.joinpath(*map(str.lower, parts))


def _is_manifest(file: Path, named: bool) -> bool:
    """In a folder, a manifest outranks the file names, which know nothing of spacing."""
    suffix = file.suffix.lower()
    if named:
        return suffix in TABLE_SUFFIXES
    return file.stem.lower() == "manifest" and suffix in TABLE_SUFFIXES - {".txt"}


def _read_loose_file(file: Path) -> tuple[Visit, Image]:
    if file.exists() and not file.is_file():
        raise NotAMammogramError("Not a regular file.")
    if file.name.startswith("._"):
        raise NotAMammogramError("A macOS metadata file.")
    if looks_like_dicom(file):
        return dicom_header.read_header(file)
    if file.suffix.lower() in DICOM_SUFFIXES:
        raise ImageError("The file is damaged, or is not DICOM.")
    if file.suffix.lower() not in pictures.PICTURE_SUFFIXES:
        raise NotAMammogramError("Not a DICOM, PNG, JPEG, TIFF or PGM file.")
    if _MASK_NAME.search(file.stem):
        raise NotAMammogramError("A mask, by its name.")
    return _read_named_picture(file)


def _read_named_picture(file: Path) -> tuple[Visit, Image]:
    """What the name does not tell stays unknown, for the user to assign."""
    name = describe(file.stem)
    is_named = name.side and name.view
    try:
        image = pictures.read_header(file)
    except ImageError as error:
        if not is_named:
            raise
        image = Image(file, damage=str(error))
    if not is_named and min(image.shape) < _SMALLEST_UNNAMED_PX:
        raise NotAMammogramError("A small picture with no side and view in its name.")
    image = replace(image, laterality=name.side, view=name.view, modifiers=name.modifiers)
    return Visit.by_name(name.rest, file.parent), image


def _without_copies(exam: Exam, skipped: list[Skipped]) -> Exam:
    """A file that was copied twice is no repeat."""
    first: dict[str, Image] = {}
    for image in exam.images:
        key = image.key if image.fingerprint else str(len(first))
        if first.setdefault(key, image) is not image:
            skipped.append(Skipped(image.path, f"A copy of {first[key].path}."))
    return exam if len(first) == len(exam.images) else replace(exam, images=tuple(first.values()))
