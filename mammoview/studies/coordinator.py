"""What only a study's coordinator may see and do."""

import shutil
from pathlib import Path

import numpy as np

from mammoview.arrays import Doubles
from mammoview.errors import MammoViewError
from mammoview.exams.model import Image
from mammoview.exams.pixels import load_image
from mammoview.settings_files import validated
from mammoview.store import studies as store
from mammoview.store.studies import Answer, Event
from mammoview.studies.records import Key, SourceImage
from mammoview.studies.session import Standing, standing
from mammoview.studies.study import COORDINATOR, Study, hashed, new_password


class Coordinator:
    """Slow calls; safe on any thread."""

    def __init__(self, study: Study, password: str) -> None:
        if not study.is_coordinated_here:
            raise MammoViewError(
                "This study came in a reader's package; its coordinator is elsewhere."
            )
        study.check_password(COORDINATOR, password)
        self.study = study

    @property
    def key(self) -> Key:
        with self.study.database.transaction() as session:
            return validated(Key, "The stored study", store.document(session, "key"))

    def records(self) -> tuple[list[Answer], list[Event]]:
        with self.study.database.transaction() as session:
            return store.answers(session), store.events(session)

    def progress(self) -> dict[str, Standing]:
        study = self.study
        briefs = [study.brief(reader) for reader in self.key.protocol.readers]
        with study.database.transaction() as session:
            return {
                each.reader: standing(each, store.answers(session, each.reader)) for each in briefs
            }

    def images(self) -> list[Image]:
        study = self.study
        return [
            each for case in self.key.cases for each in study.case(case).exam(study.images).images
        ]

    def images_to_check(self) -> list[Image]:
        """Those that do not declare themselves free of burned-in text."""
        sources = self._sources
        return [image for image in self.images() if not sources[image.key].declares_no_text]

    def mask(self, image: Image, corners: Doubles) -> None:
        """Blacken the study's copy between two corners in its pixels. The source is not touched."""
        from mammoview.exams.blinded_copies import write_blinded_copy  # loads the codecs

        self.study.check_not_locked()
        if not (np.ptp(corners.clip(0, image.shape[::-1]), axis=0) > 0).all():
            raise MammoViewError(
                f"That region is outside the {image.shape[1]} x {image.shape[0]} image."
            )
        write_blinded_copy(load_image(image), image.path, corners)
        made = self._sources[image.key].path, tuple(map(tuple, corners.tolist()))
        self._change_key(masks=(*self.key.masks, made))

    def take_masks_of(self, old: "Coordinator") -> None:
        sources = self._sources
        copies = {sources[image.key].path: image for image in self.images()}
        for source, corners in old.key.masks:
            if source in copies:
                self.mask(copies[source], np.array(corners))

    def confirm_images(self) -> None:
        if not self.key.is_confirmed:
            self._change_key(is_confirmed=True)

    def reset_password(self, reader: str) -> str:
        """A package that is already out keeps the old one until a new package is opened there."""
        self.study.brief(reader)
        password = new_password()
        with self.study.database.transaction(writing=True) as session:
            store.put_document(session, "password", reader, hashed(password))
        return password

    def discard(self) -> None:
        self.study.check_not_locked()
        shutil.rmtree(self.study.folder)

    def back_up(self, path: Path) -> None:
        self.study.database.back_up(path)

    @property
    def _sources(self) -> dict[str, SourceImage]:
        return {
            name: each for case in self.key.cases.values() for name, each in case.images.items()
        }

    def _change_key(self, **changes: object) -> None:
        changed = self.key.model_copy(update=changes).model_dump(mode="json")
        with self.study.database.transaction(writing=True) as session:
            store.put_document(session, "key", "", changed)
