"""Runs each case in a process of its own, so that a hang or a crash is a reported failure."""

import json
import math
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from gr_afterglow.core.child import run_module
from gr_afterglow.core.errors import DeviceError
from gr_afterglow.core.native import usable_cores
from gr_afterglow.opencl.device import Device, cl, device_errors, matching_devices
from gr_afterglow.opencl.ops.launch import GroupTooLarge, Kernel, download, finished, upload

from .case import Buffer, Case

# For a case's process to start and compile, which a busy machine can make many times slower.
_COMPILE_SECONDS = 900


@dataclass(frozen=True)
class Outcome:
    name: str
    kernel: str
    status: str
    """pass, fail or skip."""
    reason: str
    seconds: float


def _obstacle(case: Case, device: Device) -> str:
    if case.least_c_version >= (2, 0):
        if not device.generic_pointer_flag:
            return "the device has no generic address space (OpenCL C 2.0)"
    elif device.c_version < case.least_c_version:
        return "needs OpenCL C {}.{}".format(*case.least_c_version)
    if case.extension and case.extension not in device.extensions:
        return f"the device lacks {case.extension}"
    if not device.allows_group(*case.group):
        return f"the device cannot run a work-group of {' x '.join(map(str, case.group))}"
    return ""


def _ends_in_time(event: Any, device: Device, time_limit: float) -> bool:
    """A CPU's driver compiles the kernel once more after the launch, and that is not timed."""
    began = time.monotonic()
    while not finished(event):
        if (
            device.type == "cpu"
            and event.command_execution_status > cl.command_execution_status.RUNNING
        ):
            began = time.monotonic()
        elif time.monotonic() - began > time_limit:
            return False
        time.sleep(0.002)
    event.wait()  # Raises if it failed.
    return True


def _fault(case: Case, device: Device, time_limit: float = math.inf) -> str:
    queue = device.queue()
    flags = device.generic_pointer_flag if case.least_c_version >= (2, 0) else ""
    kernel = Kernel(queue, device.program(case.file, case.defines, flags), case.kernel)
    given = [upload(device, a.initial) if isinstance(a, Buffer) else a for a in case.arguments]
    event = kernel(case.items, case.group, *given)
    queue.flush()
    if not _ends_in_time(event, device, time_limit):
        _report("fail", f"timed out: no answer within {time_limit:g} s")
        os._exit(0)  # Freeing the queue would wait for the kernel.
    for place, (argument, buffer) in enumerate(zip(case.arguments, given, strict=True)):
        if isinstance(argument, Buffer) and argument.expected is not None:
            wanted = argument.expected
            found = download(queue, buffer, wanted.shape, wanted.dtype)
            with np.errstate(invalid="ignore"):
                close = abs(found.astype(np.float64) - wanted) <= argument.tolerance
            wrong = np.flatnonzero(
                ~(close | (found == wanted) | (np.isnan(found) & np.isnan(wanted)))
            )
            if len(wrong):
                at = wrong[0]
                return (
                    f"argument {place}: {len(wrong)} of {wanted.size} elements are wrong; "
                    f"[{at}] is {found.flat[at]}, not {wanted.flat[at]}"
                )
    return ""


def _report(status: str, reason: str) -> None:
    print("\n" + json.dumps([status, reason]), flush=True)


def _in_child() -> None:
    case, index, time_limit = pickle.load(sys.stdin.buffer)
    device = matching_devices(index)[0]
    device.trusts_cache = False
    try:
        with device_errors("the launch failed"):
            skip = _obstacle(case, device)
            fault = "" if skip else _fault(case, device, time_limit)
    except GroupTooLarge as error:
        skip, fault = str(error), ""
    except DeviceError as error:
        skip, fault = "", str(error)
    _report("skip" if skip else "fail" if fault else "pass", skip or fault)


def run_case(case: Case, device: Device, time_limit: float) -> Outcome:
    began, patience = time.monotonic(), _COMPILE_SECONDS + time_limit
    try:
        child = run_module(__name__, (case, device.index, time_limit), patience)
        said = child.stderr.decode(errors="replace").strip().splitlines()
        verdicts = [line for line in child.stdout.splitlines() if line.startswith(b'["')]
        if child.returncode or not verdicts:
            status, reason = (
                "fail",
                f"the process ended with {child.returncode}: {''.join(said[-1:])}",
            )
        else:
            status, reason = json.loads(verdicts[-1])
    except subprocess.TimeoutExpired:
        status, reason = "fail", f"timed out: not built and run within {patience:g} s"
    return Outcome(case.name, case.kernel, status, reason, round(time.monotonic() - began, 2))


def run_cases(cases: Iterable[Case], device: Device, time_limit: float) -> Iterator[Outcome]:
    pool = ThreadPoolExecutor(min(8, usable_cores()))
    try:
        yield from pool.map(lambda case: run_case(case, device, time_limit), cases)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


if __name__ == "__main__":
    _in_child()
