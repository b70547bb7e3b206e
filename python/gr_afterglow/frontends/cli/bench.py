"""afterglow bench"""

import argparse
import json

from gr_afterglow.core.native import usable_cores
from gr_afterglow.opencl.device import matching_devices
from gr_afterglow.verify.bench.suite import GROUPS, Suite

from . import options as shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_device(parser)
    add = parser.add_argument
    add("--only", nargs="+", choices=GROUPS, metavar="GROUP", help=f"of {', '.join(GROUPS)}")
    add("--all", action="store_true", help="every group (default: kernels, feed and flowgraph)")
    add(
        "--seconds", type=shared.seconds, default=1, metavar="S", help="for each figure (default 1)"
    )
    add("--json", action="store_true", help="print one JSON object instead of text")


def run(options: argparse.Namespace) -> int:
    device = matching_devices(options.device)[0]
    suite, figures = Suite(device, options.seconds), []
    if not options.json:
        print(f"{device.name}, driver {device.driver}; {usable_cores()} host cores")
        print("FFT 1024, overlap 0, cf32, unless said. Every result is checked.")
    for group in options.only or (GROUPS if options.all else GROUPS[:3]):
        for figure in suite.run(group):
            figures.append({"group": group, **vars(figure)})
            if not options.json:
                print(figure, flush=True)
    if options.json:
        print(json.dumps({"device": device.name, "driver": device.driver, "figures": figures}))
    return 0
