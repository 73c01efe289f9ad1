"""Opening the database, and transactions on it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session

from mammoview.errors import StoreError
from mammoview.locations import data_folder
from mammoview.store.schema import REVISION

_MIGRATIONS = Path(__file__).with_name("migrations")
_LOCK_WAIT_SECONDS = 5


class Database:
    """Safe on any thread, and beside another running copy."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or data_folder() / "mammoview.sqlite"
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(self.path)),
            poolclass=sa.NullPool,
            # The driver's own transactions would leave out DDL, so `transaction` begins them.
            connect_args={"isolation_level": None, "timeout": _LOCK_WAIT_SECONDS},
            hide_parameters=True,
        )
        sa.event.listen(self._engine, "connect", _configure)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        if self._revision() != REVISION:
            self._migrate()

    @contextmanager
    def transaction(self, writing: bool = False) -> Iterator[Session]:
        """A session whose changes are on disk when the block ends."""
        try:
            with Session(self._engine) as session, session.begin():
                session.execute(sa.text("BEGIN IMMEDIATE" if writing else "BEGIN"))
                yield session
        except sa.exc.DBAPIError as error:
            action = "written" if writing else "read"
            raise StoreError(
                f"The database {self.path} cannot be {action}: {error.orig}."
            ) from error

    def _revision(self) -> str | None:
        with self.transaction() as session:
            if not sa.inspect(session.connection()).has_table("alembic_version"):
                return None
            return str(session.scalar(sa.text("SELECT version_num FROM alembic_version")))

    def _migrate(self) -> None:
        from alembic import command, config, util  # slow to import, and seldom needed

        settings = config.Config()
        settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        with self.transaction(writing=True) as session:
            settings.attributes["connection"] = session.connection()
            try:
                command.upgrade(settings, "head")
            except util.CommandError as error:
                raise StoreError(
                    f"The database {self.path} was written by a newer MammoView. "
                    "It is unchanged; upgrade MammoView to open it."
                ) from error


def timestamp() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


def _configure(connection: sqlite3.Connection, _: object) -> None:
    # The default rollback journal stays: WAL does not work on network shares.
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
