"""A study on this machine: a folder with its database and its blinded images."""

import secrets
from pathlib import Path

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from mammoview.errors import MammoViewError, StoreError
from mammoview.locations import data_folder
from mammoview.settings_files import validated
from mammoview.store import studies as store
from mammoview.store.database import Database
from mammoview.studies.records import Brief, Case

COORDINATOR = ""
_DATABASE = "study.sqlite"
_SHORTEST_PASSWORD = 6
_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"


def new_id() -> str:
    return secrets.token_hex(6)


def new_password() -> str:
    return "-".join("".join(secrets.choice(_UNMISTAKABLE) for _ in range(4)) for _ in range(3))


def hashed(password: str) -> str:
    if len(password) < _SHORTEST_PASSWORD:
        raise MammoViewError(f"A password needs at least {_SHORTEST_PASSWORD} characters.")
    return PasswordHasher().hash(password)


def studies_folder() -> Path:
    return data_folder() / "studies"


class Study:
    """What anyone may know of it. `Coordinator` and `Session` each take a password."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.images = folder, folder / "images"
        self.images.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.database = Database(folder / _DATABASE)

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def title(self) -> str:
        return self.brief(self.readers[0]).title

    @property
    def readers(self) -> list[str]:
        return [name for name in self._accounts if name != COORDINATOR]

    @property
    def is_coordinated_here(self) -> bool:
        return COORDINATOR in self._accounts

    @property
    def is_locked(self) -> bool:
        """From the first reading or package on."""
        with self.database.transaction() as session:
            return store.has_events(session)

    def brief(self, reader: str) -> Brief:
        with self.database.transaction() as session:
            stored = store.document(session, "brief", reader)
        if stored is None:
            raise MammoViewError(f"{reader} is not one of the readers: {', '.join(self.readers)}.")
        return validated(Brief, "The stored study", stored)

    def case(self, case_id: str) -> Case:
        with self.database.transaction() as session:
            return validated(Case, "The stored case", store.document(session, "case", case_id))

    def check_password(self, account: str, password: str) -> None:
        try:
            PasswordHasher().verify(self._accounts.get(account, ""), password)
        except (VerificationError, InvalidHashError) as error:
            raise MammoViewError("The password is wrong.") from error

    def log(self, *events: store.Event) -> None:
        with self.database.transaction(writing=True) as session:
            store.append(session, events)

    def check_not_locked(self) -> None:
        if self.is_locked:
            raise MammoViewError("The protocol is locked: reading has begun or a package is out.")

    @property
    def _accounts(self) -> dict[str, str]:
        with self.database.transaction() as session:
            return store.documents(session, "password")


def all_studies() -> tuple[list[Study], list[str]]:
    """And what is wrong with any that cannot be opened. One that is being made has a dot first."""
    studies, problems = [], []
    for path in sorted(studies_folder().glob(f"[!.]*/{_DATABASE}")):
        try:
            studies.append(Study(path.parent))
        except StoreError as error:
            problems.append(str(error))
    return studies, problems


def find_study(id_or_title: str) -> Study:
    (studies, problems), wanted = all_studies(), id_or_title.casefold()
    found = [each for each in studies if wanted in (each.id, each.title.casefold())]
    if len(found) != 1:
        known = ", ".join(f"{each.id} ({each.title})" for each in found or studies) or "none"
        problem = "Several studies are" if found else "No study is"
        raise MammoViewError(
            " ".join([f"{problem} called {id_or_title}. Studies here: {known}.", *problems])
        )
    return found[0]
