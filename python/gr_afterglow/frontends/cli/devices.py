"""afterglow devices"""

import argparse
import copy
import json
import warnings
from typing import Any

from gr_afterglow.core import native
from gr_afterglow.core.errors import AfterglowWarning, DeviceError
from gr_afterglow.engine.analyzer import Analyzer
from gr_afterglow.opencl.device import NO_OPENCL, Device, devices, matching_devices
from gr_afterglow.opencl.ops.parameters import runnable_qs

from .commands import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")


def _describe(device: Device) -> dict[str, Any]:
    names = (
        "index",
        "name",
        "type",
        "vendor",
        "architecture",
        "platform",
        "driver",
        "compute_units",
    )
    facts = {name: getattr(device, name) for name in (*names, "global_memory", "local_memory")}
    problem, cautions = _try(device)
    return {
        **facts,
        "score": round(device.score, 1),
        "qs": runnable_qs(device),
        "problem": problem,
        "warnings": cautions,
    }


def _try(device: Device) -> tuple[str | None, list[str]]:
    """Builds and checks the usual kernels anew. Gives why they fail, and what was worked around."""
    doubted = copy.copy(device)
    doubted.trusts_cache = False
    with warnings.catch_warnings(record=True) as caught:
        try:
            Analyzer(1e6, device=doubted)
            problem = None
        except DeviceError as error:
            problem = str(error)
    return problem, [str(each.message) for each in caught if each.category is AfterglowWarning]


def run(options: argparse.Namespace) -> int:
    if not devices():
        raise DeviceError(NO_OPENCL)
    if not native.available():
        say(native.ABSENT)
    listed = [_describe(device) for device in devices()]
    working = [d.index for d in matching_devices() if not listed[d.index]["problem"]]
    for facts in listed:
        facts["default"] = facts["index"] in working[:1]
    if options.json:
        print(json.dumps(listed))
        return 0 if working else 1
    for facts in listed:
        print(
            f"{facts['index']}: {facts['name']}{' (default)' if facts['default'] else ''}\n"
            f"   {facts['type']}, {facts['compute_units']} compute units, "
            f"{facts['global_memory'] / 2**30:.1f} GiB; score {facts['score']}; "
            f"qs {', '.join(map(str, facts['qs']))}\n"
            f"   {facts['platform']}, driver {facts['driver']}"
        )
        if facts["problem"]:
            print(f"   skipped: {facts['problem']}")
        else:
            print("   gives the known answers")
        for text in facts["warnings"]:
            print(f"   warning: {text}")
    return 0 if working else 1
