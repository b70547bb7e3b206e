"""Compiles the product's plans for GPUs that are not here, and fails if any leaves its registers.

A plan reads: points a work-item x work-items an FFT x FFTs a group / radix of the split.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gr_afterglow.core.native import usable_cores

from .builds import Build, builds
from .report import CompileError, Report
from .targets import TARGETS, compile_for

_CONTROL = Path(__file__).resolve().with_name("control.cl")
_ROW = "{:<5} {:<14} {:<12} {:<15} {:>5} {:>9} {:>5} {:>9} {:>12}"
_HEADINGS = ("build", "plan", "kernel", "lanes", "registers", "spill", "private B", "instructions")


def _print_rows(passed: bool, label: str, plan: str, report: Report) -> None:
    lead = ("pass" if passed else "FAIL", label, plan)
    for kernel in report.kernels:
        figures = kernel.lanes, kernel.registers, kernel.spill, kernel.private_bytes
        print(_ROW.format(*lead, kernel.name, *figures, kernel.instructions), flush=True)
        lead = ("", "", "")


def _control_is_right(report: Report) -> bool:
    fits, spills, private = (Report((report[n],)) for n in ("fits", "spills", "private_array"))
    return fits.clean and not spills.clean and not private.clean and report["spills"].spill > 0


def check(target: str, pool: ThreadPoolExecutor) -> list[bool]:
    """Prints a target's table, and gives each build's verdict."""
    device = TARGETS[target].device
    print(f"\n{target}: {device.name}\n{_ROW.format('', *_HEADINGS)}", flush=True)
    control = Build("control", "must spill", str(_CONTROL), {})
    jobs = [
        (build, pool.submit(compile_for, target, build.file, build.defines))
        for build in (control, *builds(device))
    ]
    verdicts = []
    for build, job in jobs:
        try:
            report = job.result()
        except CompileError as error:
            print(f"FAIL  {build.label}: {error}", flush=True)
            verdicts.append(False)
            continue
        verdicts.append(_control_is_right(report) if build is control else report.clean)
        _print_rows(verdicts[-1], build.label, build.plan, report)
    return verdicts


def main() -> int:
    compilers = {target.compiler for target in TARGETS.values()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=[*sorted(compilers), *TARGETS])
    names = set(parser.parse_args().names)
    chosen = [name for name, target in TARGETS.items() if {name, target.compiler} & names]
    print(__doc__.splitlines()[-1])
    pool = ThreadPoolExecutor(usable_cores())
    try:
        verdicts = [verdict for target in chosen for verdict in check(target, pool)]
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"\n{sum(verdicts)} passed, {verdicts.count(False)} failed")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
