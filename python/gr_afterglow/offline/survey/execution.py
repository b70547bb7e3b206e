"""Runs a tuning's pieces in this process, or on a Dask cluster."""

import logging
import os
import signal
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

from gr_afterglow.core.errors import AfterglowError, AfterglowWarning, DeviceError, SettingsError
from gr_afterglow.core.native import usable_cores
from gr_afterglow.opencl.device import matching_devices

from .plan import Group, Piece
from .work import Job, Tally, close_recordings, measure, merge

Progress = Callable[[int], object]
_QUEUED_PER_THREAD = 4
_failed_devices: defaultdict[tuple[object, ...], dict[int, str]] = defaultdict(dict)
"""On a worker, for each job and size of FFT: why a device is not tried again."""


def run_here(
    groups: Sequence[Group], job: Job, progress: Progress
) -> Iterator[tuple[Group, Tally]]:
    try:
        for group in groups:
            tally = Tally()
            for piece in group.pieces:
                tally = merge(tally, measure(piece, group.spectra, job))
                progress(piece.stop - piece.start)
            yield group, tally
    finally:
        close_recordings()


def devices_for(worker_name: object, spec: Any) -> list[int]:
    """Workers take turns at the matching devices of the best kind. The others follow as spares."""
    matching = matching_devices(spec)
    alike = [device for device in matching if device.type == matching[0].type]
    turn = worker_name if isinstance(worker_name, int) else zlib.crc32(str(worker_name).encode())
    own = alike[turn % len(alike)]
    return [own.index, *(device.index for device in matching if device is not own)]


def _measure_on_worker(piece: Piece, tuning_spectra: int, job: Job) -> Tally:
    from distributed import get_worker

    failed = _failed_devices[job.checkpoints, job.qs, piece.settings.fft_size]
    for index in devices_for(get_worker().name, job.device):
        if index not in failed:
            try:
                return measure(piece, tuning_spectra, replace(job, device=index))
            except DeviceError as error:
                failed[index] = str(error)
                warnings.warn(f"a worker skips device {index}: {error}", AfterglowWarning, 1)
    # Raised here, since pyopencl's error as its cause could not be sent to the main process.
    raise DeviceError("no OpenCL device works on a worker: " + "; ".join(failed.values()))


@contextmanager
def _children_deaf_to_ctrl_c() -> Iterator[None]:
    """A terminal sends it to the workers too, and each would print a traceback.

    They end with this process, in which another thread still takes the signal.
    """
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # Started later, it would unblock the signal.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def dask_client(workers: int | None, scheduler: str | None) -> Iterator[Any]:
    try:
        import distributed
    except ImportError as missing:
        raise AfterglowError(
            f"workers need dask.distributed ({missing}): install the extra survey with pip"
        ) from missing
    with ExitStack() as stack:
        target: Any = scheduler
        if workers:
            # Each worker's PoCL would otherwise start a thread for every core.
            names, share = (
                ("POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"),
                usable_cores() // workers,
            )
            given = next(filter(None, map(os.environ.get, names)), None)
            stack.enter_context(_children_deaf_to_ctrl_c())
            cluster = distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                memory_limit=None,
                silence_logs=logging.CRITICAL,
                env=dict.fromkeys(names, given or str(max(1, share))),
            )
            target = stack.enter_context(cluster)
        try:
            client = stack.enter_context(
                distributed.Client(target, timeout=15, set_as_default=False)
            )
        except (OSError, ValueError) as error:
            raise SettingsError(f"cannot reach the scheduler {scheduler}: {error}") from error
        yield client
        client.run(close_recordings, on_error="ignore")


def run_on(
    client: Any, groups: Sequence[Group], job: Job, progress: Progress
) -> Iterator[tuple[Group, Tally]]:
    """Keeps a few pieces queued, and merges results on the workers as they come: a binary tree.

    Dask remembers how each result was made, and makes it again if its worker dies.
    """
    import distributed

    waiting = ((number, piece) for number, group in enumerate(groups) for piece in group.pieces)
    running = distributed.as_completed(loop=client.loop)
    about: dict[str, tuple[int, Piece]] = {}
    left = [len(group.pieces) for group in groups]
    unpaired: list[dict[int, Any]] = [{} for _ in groups]

    def top_up() -> None:
        room = _QUEUED_PER_THREAD * max(1, sum(client.nthreads().values())) - len(about)
        for number, piece in islice(waiting, max(room, 0)):
            future = client.submit(
                _measure_on_worker, piece, groups[number].spectra, job, pure=False
            )
            about[future.key] = number, piece
            running.add(future)

    top_up()
    for future in running:
        number, piece = about.pop(future.key)
        if future.status == "error":
            error = future.exception()
            if not isinstance(error, distributed.KilledWorker):
                raise error
            failure = {piece.file: f"{piece.path}: every worker that tried it died"}
            future = client.submit(Tally, None, failure, pure=False)
        height = 0
        while height in unpaired[number]:
            future = client.submit(
                merge, unpaired[number].pop(height), future, priority=1, pure=False
            )
            height += 1
        unpaired[number][height] = future
        progress(piece.stop - piece.start)
        top_up()
        left[number] -= 1
        if not left[number]:
            while len(unpaired[number]) > 1:
                pair = unpaired[number].popitem()[1], unpaired[number].popitem()[1]
                unpaired[number][-1] = client.submit(merge, *pair, pure=False)
            yield groups[number], unpaired[number].popitem()[1].result()
