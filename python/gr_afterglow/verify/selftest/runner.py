"""Runs each case in a process of its own, so that a hang or a crash is a reported failure."""

import math
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from gr_afterglow.core.child import ChildFailed, call_in_child
from gr_afterglow.core.native import usable_cores
from gr_afterglow.opencl.device import Device, cl, device_errors, matching_devices
from gr_afterglow.opencl.handles import Event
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


def _ends_in_time(event: Event, device: Device, time_limit: float) -> bool:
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
    given: dict[str, Any] = {
        name: upload(device, each.initial) if isinstance(each, Buffer) else each
        for name, each in case.arguments.items()
    }
    event = kernel(case.items, case.group, **given)
    queue.flush()
    if not _ends_in_time(event, device, time_limit):
        # Raised, so that the child answers while this frame still holds the queue: freeing a
        # queue waits for its kernel.
        raise ChildFailed(f"timed out: no answer within {time_limit:g} s")
    for name, argument in case.arguments.items():
        if isinstance(argument, Buffer) and argument.expected is not None:
            wanted = argument.expected
            found = download(queue, given[name], wanted.shape, wanted.dtype)
            with np.errstate(invalid="ignore"):
                close = abs(found.astype(np.float64) - wanted) <= argument.tolerance
            wrong = np.flatnonzero(
                ~(close | (found == wanted) | (np.isnan(found) & np.isnan(wanted)))
            )
            if len(wrong):
                at = wrong[0]
                return (
                    f"argument {name}: {len(wrong)} of {wanted.size} elements are wrong; "
                    f"[{at}] is {found.flat[at]}, not {wanted.flat[at]}"
                )
    return ""


def _in_child(case: Case, index: int, time_limit: float) -> tuple[str, str]:
    """The status and its reason."""
    device = matching_devices(index)[0]
    device.trusts_cache = False
    try:
        with device_errors("the launch failed"):
            if obstacle := _obstacle(case, device):
                return "skip", obstacle
            fault = _fault(case, device, time_limit)
    except GroupTooLarge as error:
        return "skip", str(error)
    return "fail" if fault else "pass", fault


def run_case(case: Case, device: Device, time_limit: float) -> Outcome:
    began, work = time.monotonic(), partial(_in_child, case, device.index, time_limit)
    try:
        status, reason = call_in_child(work, _COMPILE_SECONDS + time_limit)
    except ChildFailed as error:
        status, reason = "fail", str(error)
    return Outcome(case.name, case.kernel, status, reason, round(time.monotonic() - began, 2))


def run_cases(cases: Iterable[Case], device: Device, time_limit: float) -> Iterator[Outcome]:
    pool = ThreadPoolExecutor(min(8, usable_cores()))
    try:
        yield from pool.map(lambda case: run_case(case, device, time_limit), cases)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
