"""Runs the self-test and the known answers on a driver, which must be the only one visible."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from gr_afterglow import devices
from gr_afterglow.core.native import usable_cores

from .answers import Case, cases

# Platform, device and driver version. Later releases of Mesa hide faults that 25.0 shows.
_DRIVERS = {
    "mesa": r"rusticl; llvmpipe.*; 25\.0\..*",
    "intel-cpu": r"Intel\(R\) OpenCL; .*",
}
# Generous, since these drivers compile slowly and the machine may be busy.
_CASE_LIMIT = 600
_SELFTEST_LIMIT = 1800


@dataclass(frozen=True)
class Outcome:
    status: str
    name: str
    detail: str


def _identify(driver: str) -> Outcome:
    """With one device alone, nothing that follows can have run on another."""
    found = [f"{device.platform}; {device.name}; {device.driver}" for device in devices()]
    if len(found) == 1 and re.fullmatch(_DRIVERS[driver], found[0]):
        return Outcome("pass", "driver", found[0])
    return Outcome("FAIL", "driver", f"wanted {_DRIVERS[driver]} alone, and found {found}")


def _python(arguments: list[str], limit: int) -> subprocess.CompletedProcess[str]:
    """A process of its own makes a driver's hang or crash one failure among the results."""
    command = [sys.executable, *arguments]
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=limit)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", f"no answer within {limit} s")


def _why_failed(done: subprocess.CompletedProcess[str]) -> str:
    said = "".join(done.stderr.strip().splitlines()[-1:])
    return said if said and done.returncode == 1 else f"it ended with {done.returncode}: {said}"


def _selftest() -> Iterator[Outcome]:
    command = ["-m", "gr_afterglow", "selftest", "--json", "--timeout", str(_CASE_LIMIT)]
    done = _python(command, _SELFTEST_LIMIT)
    for warning in re.findall(r"^(?:afterglow: )?warning: (.*)", done.stderr, re.MULTILINE):
        yield Outcome("FAIL", "selftest", f"it warned: {warning}")
    try:
        result = json.loads(done.stdout)
    except ValueError:
        yield Outcome("FAIL", "selftest", _why_failed(done))
        return
    for case in result["cases"]:
        if case["status"] != "pass":
            status = "skip" if case["status"] == "skip" else "FAIL"
            yield Outcome(status, f"selftest, {case['name']}", case["reason"])
    status = "pass" if result["passed"] and not done.returncode else "FAIL"
    yield Outcome(status, "selftest", f"{result['passed']} of {len(result['cases'])} cases passed")


def _known_answer(name: str, case: Case) -> Outcome:
    if case.skip:
        return Outcome("skip", name, case.skip)
    began = time.monotonic()
    done = _python(["-m", "qualification.answers", name], _CASE_LIMIT)
    if done.returncode:
        return Outcome("FAIL", name, _why_failed(done))
    return Outcome("pass", name, f"{time.monotonic() - began:.0f} s")


def _outcomes(driver: str) -> Iterator[Outcome]:
    identity = _identify(driver)
    yield identity
    if identity.status != "pass":
        return
    yield from _selftest()
    listed = cases()
    pool = ThreadPoolExecutor(min(8, usable_cores()))
    try:
        yield from pool.map(_known_answer, listed, listed.values())
    finally:
        pool.shutdown(cancel_futures=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", choices=_DRIVERS)
    driver = parser.parse_args().driver
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(prefix="afterglow-") as home:
        # No binary, verdict or tuning of an earlier run may stand in for this one's.
        os.environ.update(XDG_CACHE_HOME=home, XDG_CONFIG_HOME=home)
        for outcome in _outcomes(driver):
            print(f"{outcome.status}  {outcome.name}: {outcome.detail}", flush=True)
            tally[outcome.status] += 1
    print(f"\n{tally['pass']} passed, {tally['FAIL']} failed, {tally['skip']} skipped")
    return 1 if tally["FAIL"] else 0


if __name__ == "__main__":
    sys.exit(main())
