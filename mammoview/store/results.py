"""AI results, kept so that an exam is scored once."""

from dataclasses import asdict

from pydantic import TypeAdapter
from sqlalchemy.dialects.sqlite import insert

from mammoview.scoring.result import Finding, Result, Scores, pack_maps, unpack_maps
from mammoview.store.database import Database, timestamp
from mammoview.store.schema import ResultRow

_FINDINGS: TypeAdapter[tuple[Finding, ...] | None] = TypeAdapter(tuple[Finding, ...] | None)


def stored_result(database: Database, key: str) -> Result | None:
    with database.transaction() as session:
        row = session.get(ResultRow, key)
        if row is None:
            return None
        return Result(
            key=key,
            scores=Scores(row.score, row.left, row.right, row.transformer, row.multipatch),
            maps=unpack_maps(row.maps),
            findings=_FINDINGS.validate_python(row.findings),
            bundle_ids=(row.transformer_bundle, row.multipatch_bundle),
            device=row.device,
            warnings=tuple(row.warnings),
        )


def save_result(database: Database, result: Result) -> None:
    """The first result for a key stays, because a reading may refer to it."""
    new = insert(ResultRow).values(
        key=result.key,
        transformer_bundle=result.bundle_ids[0],
        multipatch_bundle=result.bundle_ids[1],
        device=result.device,
        findings=_FINDINGS.dump_python(result.findings, mode="json"),
        warnings=list(result.warnings),
        saved_at=timestamp(),
        maps=pack_maps(result.maps),
        **asdict(result.scores),
    )
    with database.transaction(writing=True) as session:
        session.execute(new.on_conflict_do_nothing())
