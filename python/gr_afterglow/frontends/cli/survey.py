"""afterglow survey"""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from gr_afterglow.core import checks
from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import check_writable, protected
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.engine.analyzer import Analyzer
from gr_afterglow.offline.survey import execution
from gr_afterglow.offline.survey.finding import UNNAMED
from gr_afterglow.offline.survey.plan import PIECE_SAMPLES, Plan, make_plan, scattered_files
from gr_afterglow.offline.survey.report import Report
from gr_afterglow.offline.survey.work import Job
from gr_afterglow.sources.source import no_good_spectrum

from . import options as shared
from .commands import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="files, folders and globs")
    add(
        "--out", required=True, type=Path, metavar="DIR", help="for the results; reuse it to resume"
    )
    add("--threshold", type=float, metavar="DB", help="of occupancy (default: the floor + 10 dB)")
    add("--piece", type=shared.number, default=PIECE_SAMPLES, metavar="N", help="samples a task")
    shared.add_kurtosis(add)
    where = parser.add_mutually_exclusive_group().add_argument
    where("--workers", type=int, metavar="N", help="start this many local Dask workers")
    where("--scheduler", metavar="ADDRESS", help="use a running Dask cluster")
    shared.add_recording(parser, span=False)
    shared.add_settings(parser)


def _checked_without_a_recording(keywords: dict[str, Any]) -> Settings:
    own = {name: value for name, value in keywords.items() if name in declarations(Settings)}
    for name in ("zoom_center", "zoom_span"):  # Whether they fit depends on the tuning.
        declarations(Settings)[name].checked(name, own.pop(name, None))
    return Settings.from_keywords(samp_rate=1, input_type="f32", **own)


def _prepare(options: argparse.Namespace) -> tuple[Plan, Job]:
    keywords = shared.analysis_keywords(options)
    settings = _checked_without_a_recording(keywords)
    if options.threshold is not None:
        checks.number("--threshold", options.threshold, settings.bottom_level, settings.ref_level)
    if options.workers is not None:
        checks.whole("--workers", options.workers, 1, 256)
    piece = checks.whole("--piece", options.piece, 1, 2**40)
    checkpoints = options.out.absolute() / ".checkpoints"
    try:
        checkpoints.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {options.out}: {error.strerror}") from error
    check_writable(options.out / "report.html")
    plan = make_plan(
        options.paths, options.out, shared.recording_keywords(options), keywords, piece
    )
    for path, why in plan.refused.items():
        say(f"passing over {path}: {why}")
    if not plan.files and plan.misfits:
        raise InputError("no recording fits these settings")
    if not plan.files:
        advice = "; for bare samples that are not named by type, give --format"
        is_unnamed = UNNAMED in plan.passed_over.values()
        first = "".join(f" ({path}: {why})" for path, why in list(plan.passed_over.items())[:1])
        raise InputError(f"no recordings were found{advice if is_unnamed else first}")
    return plan, Job(
        checkpoints, options.device, shared.placement(options).qs, kurtosis=options.kurtosis
    )


def run(options: argparse.Namespace) -> int:
    plan, job = _prepare(options)
    with protected([*plan.inputs, *shared.tables(options)]):
        Report.check_outputs(options.out, plan)
        return _survey(options, plan, job)


def _survey(options: argparse.Namespace, plan: Plan, job: Job) -> int:
    if guessed := sum(map(bool, plan.guesses.values())):
        say(f"guessed from the names of {guessed} files; files.csv says what")
    if plan.passed_over:
        say(
            f"passing over {len(plan.passed_over)} files that are no recordings; files.csv says why"
        )
    if unplaced := sum(group.twin > 1 for group in plan.groups):
        say(
            f"{unplaced} more files of unknown tuning are each reported alone; "
            "--center and --rate would join them"
        )
    pieces = [piece for group in plan.groups for piece in group.pieces]
    if pieces:
        shared.describe_choices(pieces[0].settings, options)
    # --device is about the workers, and a cluster's devices need not be here.
    here = Analyzer(1, device=None if options.scheduler else options.device).device
    report = Report(options.out, plan, here, options.threshold)
    failures, reused, good_files = dict(plan.unreadable), 0, set[int]()
    with ExitStack() as stack:
        scattered = scattered_files(plan)
        total = sum(p.stop - p.start for group in scattered + plan.groups for p in group.pieces)
        bar = stack.enter_context(
            tqdm(total=total, unit="S", unit_scale=True, leave=False, disable=None)
        )
        run_groups = execution.run_here
        if options.workers or options.scheduler:
            client = stack.enter_context(execution.dask_client(options.workers, options.scheduler))
            run_groups = partial(execution.run_on, client)
        for _, tally in run_groups(scattered, replace(job, only_checkpoints=True), bar.update):
            reused += tally.reused
        for group, tally in run_groups(plan.groups, job, bar.update):
            failures.update(tally.failures)
            reused += tally.reused
            good_files |= tally.good_files
            if tally.statistics and tally.good_files:
                report.add(group, tally.statistics)
    for file in set(range(len(plan.files))) - good_files:
        failures.setdefault(file, str(no_good_spectrum(plan.files[file])))
    report.finish(failures)

    wanted = {f"{piece.key}.npz" for piece in pieces}
    for checkpoint in job.checkpoints.iterdir():
        if checkpoint.name not in wanted and not failures:  # A file may be away only for now.
            checkpoint.unlink(missing_ok=True)
    for file in sorted(failures):
        say(f"unreadable: {failures[file]}")
    print(
        f"{len(plan.files) - len(failures)} recordings in {len(plan.groups)} tunings, "
        f"{len(failures)} unreadable; {max(reused, 0)} of {len(pieces)} pieces were already done\n"
        f"{options.out / 'report.html'}"
    )
    return 2 if failures else 0
