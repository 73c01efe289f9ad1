"""AI results, kept so that an exam is scored once."""

from collections.abc import Sequence
from dataclasses import asdict

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from mammoview.exams.model import Slot
from mammoview.scoring.result import Finding, Result, Scores, pack_maps, unpack_maps
from mammoview.store.database import Database, among, timestamp
from mammoview.store.records import restored
from mammoview.store.schema import ListedScoreRow, ResultRow


def stored_result(database: Database, key: str) -> Result | None:
    with database.transaction() as session:
        row = session.get(ResultRow, key)
        if row is None:
            return None
        found = row.findings
        return Result(
            key=key,
            scores=Scores(row.score, row.left, row.right, row.transformer, row.multipatch),
            maps=unpack_maps(row.maps),
            findings=None if found is None else tuple(restored(Finding, each) for each in found),
            bundle_ids=(row.transformer_bundle, row.multipatch_bundle),
            device=row.device,
            warnings=tuple(row.warnings),
            images={Slot(slot): score for slot, score in row.images.items()},
        )


def save_result(database: Database, result: Result, listing_key: str) -> None:
    """The first result for a key stays, because a reading may refer to it."""
    new = insert(ResultRow).values(
        key=result.key,
        transformer_bundle=result.bundle_ids[0],
        multipatch_bundle=result.bundle_ids[1],
        device=result.device,
        findings=None if result.findings is None else [asdict(each) for each in result.findings],
        warnings=list(result.warnings),
        images=dict(result.images),
        saved_at=timestamp(),
        maps=pack_maps(result.maps),
        **asdict(result.scores),
    )
    with database.transaction(writing=True) as session:
        session.execute(new.on_conflict_do_nothing())
        session.merge(ListedScoreRow(key=listing_key, score=result.scores.score))


def listed_scores(database: Database, keys: Sequence[str]) -> list[float | None]:
    """For each `listing_key`."""
    query = sa.select(ListedScoreRow.key, ListedScoreRow.score).where(
        among(ListedScoreRow.key, keys)
    )
    with database.transaction() as session:
        scores = dict(session.execute(query).all())
    return [scores.get(key) for key in keys]


def save_listed_score(database: Database, key: str, score: float) -> None:
    if listed_scores(database, [key]) != [score]:
        with database.transaction(writing=True) as session:
            session.merge(ListedScoreRow(key=key, score=score))
