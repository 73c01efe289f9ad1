"""Opening a database, backing it up, and transactions on it."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import InstrumentedAttribute, Session

from mammoview.errors import StoreError, explain
from mammoview.files import replacing
from mammoview.locations import data_folder
from mammoview.store.schema import REVISION

_MIGRATIONS = Path(__file__).with_name("migrations")
_LOCK_WAIT_SECONDS = 5


class Database:
    """Safe on any thread, and beside another running copy."""

    def __init__(self, path: Path | None = None, upgrade: bool = True) -> None:
        """Without `upgrade`, an older format is left as it is, and can only be checked."""
        self.path = path or default_path()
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
        if (revision := self._revision()) != REVISION:
            self._migrate(revision, upgrade)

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

    def back_up(self, target: Path) -> None:
        """A consistent copy, even while another program writes."""
        if target.resolve() == self.path.resolve():
            raise StoreError("A backup cannot take the place of the database itself.")
        try:
            with replacing(target) as scratch, self.transaction() as session:
                scratch.touch(mode=0o600)
                session.execute(sa.text("SELECT count(*) FROM sqlite_master"))  # takes the lock
                source = session.connection().connection.driver_connection
                assert isinstance(source, sqlite3.Connection)
                with closing(sqlite3.connect(scratch)) as copy:
                    source.backup(copy)
        except (sqlite3.Error, OSError) as error:
            reason = explain(error) if isinstance(error, OSError) else error
            raise StoreError(f"The backup {target} cannot be written: {reason}.") from error

    def check_sound(self) -> None:
        """It reads the whole file, and sees whether it may be written."""
        with self.transaction() as session:
            verdict = session.scalar(sa.text("PRAGMA quick_check(1)"))
        if verdict != "ok":
            raise StoreError(f"The database {self.path} is damaged: {verdict}")
        with self.transaction(writing=True) as session:
            session.execute(sa.text("CREATE TABLE probe (x)"))
            session.rollback()

    def _revision(self) -> str | None:
        with self.transaction() as session:
            if not sa.inspect(session.connection()).has_table("alembic_version"):
                return None
            return str(session.scalar(sa.text("SELECT version_num FROM alembic_version")))

    def _migrate(self, revision: str | None, upgrade: bool) -> None:
        from alembic import command, config, script  # slow to import, and seldom needed

        settings = config.Config()
        settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        if revision:
            known = script.ScriptDirectory.from_config(settings).walk_revisions()
            if revision not in (each.revision for each in known):
                raise StoreError(
                    f"The database {self.path} was written by a newer MammoView. "
                    "It is unchanged; upgrade MammoView to open it."
                )
        if not upgrade:
            return
        if revision:
            name = f"{self.path.stem}-{revision}-{datetime.now():%Y%m%d-%H%M%S}.sqlite"
            self.back_up(self.path.parent / "backups" / name)
        with self.transaction(writing=True) as session:
            settings.attributes["connection"] = session.connection()
            command.upgrade(settings, "head")


def default_path() -> Path:
    return data_folder() / "mammoview.sqlite"


def timestamp() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


def among(column: InstrumentedAttribute[str], values: Sequence[str]) -> sa.ColumnElement[bool]:
    """Like `in_`, for more values than SQLite takes parameters."""
    return column.in_(sa.select(sa.func.json_each(json.dumps(values)).table_valued("value")))


def _configure(connection: sqlite3.Connection, _: object) -> None:
    # The default rollback journal stays: WAL does not work on network shares.
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
