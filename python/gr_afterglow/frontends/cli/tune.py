"""afterglow tune"""

import argparse
import itertools
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from tqdm import tqdm

from gr_afterglow.core.errors import DeviceError, InputError, SettingsError
from gr_afterglow.core.files import check_writable
from gr_afterglow.core.settings.analysis import FFT_SIZES, USUAL_SIZES
from gr_afterglow.core.units import engineering
from gr_afterglow.opencl.autotune import table
from gr_afterglow.opencl.autotune.search import PAD_KINDS, Finding, Search
from gr_afterglow.opencl.device import matching_devices

from . import options as shared
from .commands import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_device(parser)
    add = parser.add_argument
    add("--seconds", type=shared.seconds, default=120, metavar="N", help="to search (default 120)")
    add(
        "--sizes",
        type=int,
        nargs="+",
        metavar="N",
        help="FFT sizes (default: all that time allows)",
    )
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--export", metavar="OUT", help="do not search: write your results, to contribute")
    instead("--merge", metavar="FILE", help="do not search: add someone's exported results")
    add("--table", type=Path, metavar="FILE", help="the table to use instead of your own")


def _add_to(path: Path, entries: list[table.Entry]) -> None:
    try:
        old = table.load(path) if path.exists() else []
    except InputError as error:
        # It may be a later release's, or repairable.
        names = (path.with_name(f"{path.name}.old{n or ''}") for n in itertools.count())
        kept = path.rename(next(name for name in names if not name.exists()))
        say(f"warning: {error}; it is now {kept}")
        old = []
    table.save(path, table.merged(old, entries))


def run(options: argparse.Namespace) -> int:
    path = options.table or table.user_path()
    if options.export:
        check_writable(options.export)
        if not path.exists():
            raise InputError(f"there is nothing to export in {path}; run `afterglow tune` first")
        table.save(Path(options.export), table.load(path))
        return 0
    for size in options.sizes or ():
        if size not in FFT_SIZES:
            raise SettingsError(f"--sizes takes powers of two from 64 to 65536, not {size}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    check_writable(path)
    if options.merge:
        entries = table.load(Path(options.merge))
        _add_to(path, entries)
        print(f"merged {len(entries)} entries into {path}")
    else:
        _search(options, path)
    return 0


def _search(options: argparse.Namespace, path: Path) -> None:
    device = matching_devices(options.device)[0]
    search = Search(device, lambda text: say(f"warning: {text}"))
    sizes = options.sizes or sorted(USUAL_SIZES, key=lambda size: abs(size.bit_length() - 11))
    jobs: list[Callable[[float], Iterator[Finding]]] = [partial(search.analyzer, n) for n in sizes]
    if not options.sizes:
        jobs += [partial(search.pad, *kind) for kind in PAD_KINDS]
    print(f"tuning {device.name}")
    end, found = time.monotonic() + options.seconds, 0
    for done, job in enumerate(tqdm(jobs, unit="kernel", leave=False, disable=None)):
        left = end - time.monotonic()
        if done and left <= 0:
            say(f"time ran out before the last {len(jobs) - done}; --seconds gives more")
            break
        # The usual size comes first, and gets the most time.
        share = left / (len(jobs) - done) if done else left / min(len(jobs), 4)
        for finding in job(time.monotonic() + share):
            _add_to(path, [finding.entry])
            tqdm.write(_describe(finding))
            found += 1
    if not found:
        raise DeviceError(f"no candidate works on {device.name}; try `afterglow selftest`")
    print(f"saved in {path}")


def _describe(finding: Finding) -> str:
    entry = finding.entry
    rate = engineering(finding.best, "B/s" if entry.kernel == "pad" else "S/s", 3)
    gain = f"{finding.best / finding.before - 1:+.0%}" if finding.before else "it failed before"
    return f"{entry.kernel:<10}{entry.size:>6} {entry.precision}  {rate:>10}  gain {gain}"
