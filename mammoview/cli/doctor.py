"""The `doctor` command."""

import json
from argparse import Namespace
from dataclasses import asdict

from mammoview.jobs.checkup import run_checks


def doctor(arguments: Namespace) -> int:
    checks = list(run_checks())
    if arguments.json:
        print(json.dumps({"checks": [asdict(each) for each in checks]}, indent=2))
    else:
        for each in checks:
            print(f"{each.status:<8} {each.name + ':':<18} {each.detail}")
            if each.remedy:
                print(f"{'':<27} {each.remedy}")
    return int(any(each.status == "problem" for each in checks))
