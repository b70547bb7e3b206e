"""Writes a command's results. Those of a pipe or a radio cannot be made again."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from tqdm import tqdm

from gr_afterglow.core.errors import AfterglowError
from gr_afterglow.core.files import GrowingCsv, row_of
from gr_afterglow.sources.recordings.recording import Recording
from gr_afterglow.sources.recordings.sweep_table import SweepTable

from .commands import say
from .options import ended_by_interrupt
from .process import discard, was_interrupted


class Outputs:
    """For a live source, one that fails is reported and the others are still written."""

    def __init__(self, source: Recording | SweepTable) -> None:
        self._source, self.is_live = source, source.is_live
        self._table: GrowingCsv | None = None
        self._columns: Sequence[str] = ()
        self._has_begun = self._has_failed = self._has_no_reader = False
        self._lost_rows = 0
        self._causes: set[str] = set()

    def open_table(self, path: str | None, columns: Sequence[str]) -> None:
        """If the source is live. An older file stays until `begin`."""
        if path and self.is_live:
            self._table, self._columns = GrowingCsv(path, [*columns, "utc"]), columns
            self._try(GrowingCsv.prepare)

    def begin(self) -> None:
        """The run has really begun, so the table replaces an older one."""
        if not self._has_begun:
            self._has_begun = True
            self._try(GrowingCsv.begin)

    def progress(self, show: Callable[[int], object]) -> Callable[[int], None]:
        """For counts of samples. It calls `begin` at the first."""

        def note(count: int) -> None:
            if count:
                self.begin()
            show(count)

        return note

    def add_row(self, record: object, utc: float) -> None:
        """Later rows are tried after a failure too, since the disk may have room again."""
        self._lost_rows += not self._try(
            lambda table: table.add([*row_of(record, self._columns), utc])
        )

    def close_table(self) -> None:
        self._try(GrowingCsv.close)
        if self._table and self._lost_rows:
            say(f"error: {self._table.path} lacks {self._lost_rows:,} of its rows")
        self._table = None

    def _try(self, step: Callable[[GrowingCsv], object]) -> bool:
        """Returns False if it has failed. Each cause is said once."""
        if not self._table:
            return True
        try:
            step(self._table)
        except OSError as error:
            if (cause := error.strerror or str(error)) not in self._causes:
                say(f"error: cannot write {self._table.path}: {cause}")
            self._causes.add(cause)
            self._has_failed = True
            return False
        return True

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Around the writing of one result."""
        try:
            yield
        except (OSError, AfterglowError) as error:
            if not self.is_live:
                raise
            self._has_failed = True
            say(f"error: {error}")

    def print(self, *lines: str) -> None:
        """If a live source's lines cannot be printed, it is stopped."""
        if not self.is_live:
            print(*lines, sep="\n")
            return
        try:
            tqdm.write("\n".join(lines), file=sys.stdout)
            sys.stdout.flush()
        except OSError as error:
            discard(sys.stdout.fileno())
            self._source.stop()
            if isinstance(error, BrokenPipeError):
                self._has_no_reader = True
            else:
                self._has_failed = True
                say(f"error: cannot write standard output: {error.strerror}")

    def status(self, otherwise: int) -> int:
        """The exit status. Ctrl-C ends a pipeline's reader too, which is no failure."""
        self.close_table()
        is_cut_off = self._has_no_reader and not was_interrupted()
        return 1 if self._has_failed or is_cut_off else otherwise


@contextmanager
def results_kept(source: Recording | SweepTable, awaits_reader: bool) -> Iterator[Outputs]:
    """Meanwhile, a signal is the end of a live source. See `ended_by_interrupt`."""
    outputs = Outputs(source)
    with ended_by_interrupt(source, awaits_reader):
        try:
            yield outputs
        finally:
            outputs.close_table()
