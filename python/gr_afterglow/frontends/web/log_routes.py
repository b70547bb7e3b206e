"""The log over HTTP. One thread reads it, so that browsers cannot crowd out the stream."""

import asyncio
import csv
import io
import math
import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from time import time as now
from typing import IO, Any, TypeVar

import numpy as np
from aiohttp import web

from gr_afterglow.core import checks
from gr_afterglow.core.errors import SettingsError
from gr_afterglow.log import tables
from gr_afterglow.log.folder import CAPTURES
from gr_afterglow.log.lists import KINDS, Search
from gr_afterglow.log.overview import InView, overview
from gr_afterglow.log.queries import Queries, entries, reading
from gr_afterglow.log.reader import LATEST
from gr_afterglow.log.rows import axis_of
from gr_afterglow.log.writer import losses_in_words

from . import packets

_CAPTURE = re.compile(r"(event|signal)_[\w.-]+\.sigmf-(data|meta)", re.ASCII)
_HIGHEST = 1e19
_PAGE, _MOST_GAPS, _CSV_LINES = 200, 500, 1000
_MOST_TUNINGS = 100
_T = TypeVar("_T")


def _number(request: web.Request, name: str, default: float | None = None) -> Any:
    try:
        return float(request.query[name]) if name in request.query else default
    except ValueError:
        raise SettingsError(f"{name} must be a number") from None


def _spans(request: web.Request) -> tuple[tuple[float, float], tuple[float, float]]:
    """Of time and of frequency."""
    start, end = _number(request, "start", -LATEST), _number(request, "end", LATEST)
    low, high = _number(request, "freq_low", -_HIGHEST), _number(request, "freq_high", _HIGHEST)
    time = packets.checked_range("the time", start, end, LATEST)
    return time, packets.checked_range("the band", low, high, _HIGHEST)


def _as_json(entry: Any) -> dict[str, Any]:
    return {
        name: value.stem if isinstance(value, Path) else None if value != value else value
        for name, value in vars(entry).items()
    }


def _about(log: Queries, time: tuple[float, float]) -> dict[str, Any]:
    axes = [axis_of(each) for each in log.tunings(*time) or log.tunings(-LATEST, LATEST)]
    edges = [hz for axis in axes for hz in axis.edges_hz]
    return {
        "span": log.extent(),
        "now": now(),
        "tunings": [axis.edges_hz for axis in axes[:_MOST_TUNINGS]],
        "source": log.facts().get("source", ""),
        "band": (min(edges), max(edges)) if axes else None,
        "bin_hz": min((axis.bin_hz for axis in axes), default=None),
        "amiss": losses_in_words(log.losses()),
    }


def _view(
    log: Queries, time: tuple[float, float], freq: tuple[float, float], size: tuple[int, int]
) -> bytes:
    view = InView.of(log, time, freq)
    seen = overview(log, view, freq, size)
    scale, waterfall = packets.level_bytes(seen.waterfall[::-1])
    traces = packets.tenths(np.stack([seen.max_db, seen.mean_db]))
    parts = {"waterfall": waterfall, "traces": packets.byte_planes(traces)}
    gaps = log.entries(Search("gaps", *time), _MOST_GAPS, None, backwards=True)[0]
    header = {"unit": view.unit, "left_out": seen.left_out, "row_seconds": seen.row_seconds}
    header |= {"waterfall": scale, "gaps": [vars(gap) for gap in gaps]}
    if shades := seen.shades:
        header["picture"] = {
            "db": shades.level_range,
            "faintest": shades.faintest,
            "time": shades.time,
        }
        parts["shades"] = shades.image
    return packets.packet(header, parts)


def _csv_part(lines: Iterator[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(islice(lines, _CSV_LINES))
    return text.getvalue().encode()


class LogRoutes:
    def __init__(self, folder: Path) -> None:
        self._folder, self._thread = folder, ThreadPoolExecutor(1, "afterglow-log-reader")

    def routes(self, base: str) -> list[web.RouteDef]:
        table = f"{{table:{'|'.join(KINDS)}}}"
        return [
            web.get(f"{base}/log", self._about),
            web.get(f"{base}/log/view", self._view),
            web.get(f"{base}/log/{table}", self._list),
            web.get(f"{base}/log/{table}.csv", self._csv, allow_head=False),
            web.get(f"{base}/log/captures/{{name}}", self._capture),
        ]

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def _off_the_loop(self, work: Callable[[], _T]) -> _T:
        return await asyncio.wrap_future(self._thread.submit(work))

    async def _read(self, request: web.Request, query: Callable[[Queries], _T]) -> _T:
        def work() -> _T:
            if request.transport is None:  # The page has moved on meanwhile.
                raise web.HTTPRequestTimeout
            with reading(self._folder) as log:
                return query(log)

        return await self._off_the_loop(work)

    async def _about(self, request: web.Request) -> web.Response:
        time = _spans(request)[0]
        return web.json_response(await self._read(request, lambda log: _about(log, time)))

    async def _view(self, request: web.Request) -> web.Response:
        time, freq = _spans(request)
        lines = checks.whole("lines", _number(request, "lines"), 1, packets.MOST_LINES)
        columns = checks.whole("columns", _number(request, "columns"), 1, packets.MOST_COLUMNS)
        body = await self._read(request, lambda log: _view(log, time, freq, (lines, columns)))
        return web.Response(body=body, content_type="application/octet-stream")

    def _search(self, request: web.Request) -> Search:
        time, freq = _spans(request)
        return Search(request.match_info["table"], *time, *freq)

    async def _list(self, request: web.Request) -> web.Response:
        search, until = self._search(request), _number(request, "until", math.inf)
        after = until, checks.whole("id", _number(request, "id", 0), 0, 2**53)
        found, place = await self._read(
            request, lambda log: log.entries(search, _PAGE, after, True)
        )
        following = place and dict(zip(("until", "id"), place, strict=True))
        return web.json_response({"entries": list(map(_as_json, found)), "next": following})

    async def _csv(self, request: web.Request) -> web.StreamResponse:
        search = self._search(request)
        header, rows = tables.of_entries(search.table, entries(self._folder, search), by_name=True)
        lines = chain([header], rows)
        part = await self._off_the_loop(lambda: _csv_part(lines))
        response = web.StreamResponse(headers=_attachment(f"{search.table}.csv", "text/csv"))
        await response.prepare(request)
        while part:
            await response.write(part)
            part = await self._off_the_loop(lambda: _csv_part(lines))
        return response

    async def _capture(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        if not (file := await self._off_the_loop(lambda: self._opened(name))):
            raise web.HTTPNotFound(text="The log has no such capture.")
        return web.Response(body=file, headers=_attachment(name, "application/octet-stream"))

    def _opened(self, name: str) -> IO[bytes] | None:
        """A link could lead out of the log, and a pipe would never answer."""
        if not _CAPTURE.fullmatch(name):
            return None
        try:
            how = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            descriptor = os.open(self._folder / CAPTURES / name, how)
        except OSError:
            return None
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            return os.fdopen(descriptor, "rb")
        os.close(descriptor)
        return None


def _attachment(name: str, kind: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"', "Content-Type": kind}
