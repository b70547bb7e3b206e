"""afterglow selftest"""

import argparse
import json
from collections import Counter

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.opencl.device import matching_devices
from gr_afterglow.verify.selftest.cases import all_cases
from gr_afterglow.verify.selftest.runner import run_cases

from . import options as shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_device(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of text")
    parser.add_argument(
        "--only", default="", metavar="TEXT", help="the cases with this in their name"
    )
    parser.add_argument(
        "--timeout",
        type=shared.seconds,
        default=60,
        metavar="S",
        help="for each kernel to run; compiling does not count (default 60)",
    )


def run(options: argparse.Namespace) -> int:
    device = matching_devices(options.device)[0]
    cases = [case for case in all_cases() if options.only.lower() in case.name.lower()]
    if not cases:
        raise SettingsError(f"no case has {options.only!r} in its name")
    if not options.json:
        print(f"device {device.index}: {device.name} ({device.platform}, driver {device.driver})")
    outcomes = []
    for outcome in run_cases(cases, device, min(options.timeout, 86400)):
        outcomes.append(outcome)
        if not options.json:
            reason = outcome.reason and f": {outcome.reason}"
            print(f"{outcome.status}  {outcome.name}{reason}", flush=True)
    tally = Counter(outcome.status for outcome in outcomes)
    counts = {"passed": tally["pass"], "failed": tally["fail"], "skipped": tally["skip"]}
    if options.json:
        print(json.dumps({"device": device.name, **counts, "cases": [vars(o) for o in outcomes]}))
    else:
        print(", ".join(f"{count} {name}" for name, count in counts.items()))
    return 1 if tally["fail"] else 0
