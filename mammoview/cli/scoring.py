"""The `score` and `models` commands."""

import json
import sys
from argparse import Namespace

from mammoview.cli.progress import job_on_terminal
from mammoview.jobs.batch import BatchRequest, run_batch
from mammoview.jobs.scoring import ScoringService
from mammoview.scoring.models import Models
from mammoview.scoring.wording import describe_models
from mammoview.store.database import Database


def score(arguments: Namespace) -> int:
    service = ScoringService(Models.open(arguments.transformer, arguments.multipatch), Database())
    request = BatchRequest(
        tuple(arguments.paths),
        arguments.out,
        arguments.maps,
        arguments.pixel_spacing,
        arguments.nyu,
        arguments.scheduler,
        arguments.dicom_out,
    )
    with job_on_terminal() as job:
        summary = run_batch(request, service, job)
    for name, reason in (*summary.failures, *summary.not_exported):
        print(f"{name}: {reason}", file=sys.stderr)
    print(summary, file=sys.stderr)
    return int(bool(summary.failures or summary.not_exported or summary.not_reached))


def models(arguments: Namespace) -> int:
    active = Models.open(arguments.transformer, arguments.multipatch)
    if arguments.json:
        cards = (active.transformer.card, active.multipatch.card)
        print(json.dumps({card.role: card.described() for card in cards}, indent=2))
    else:
        print(describe_models(active))
    return 0
