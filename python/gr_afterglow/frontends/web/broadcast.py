"""The one subscription to the hub that all browsers share."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from aiohttp import web

from gr_afterglow.core.errors import reported
from gr_afterglow.core.settings.display import FRAMES_PER_SECOND
from gr_afterglow.core.settings.logs import Serving
from gr_afterglow.core.units import printable
from gr_afterglow.live import status_words
from gr_afterglow.live.commands import Refit
from gr_afterglow.live.history import History
from gr_afterglow.live.hub import Hub
from gr_afterglow.live.scale import Scale
from gr_afterglow.live.status import Status
from gr_afterglow.results.glance import Glance

from .control import controls
from .frames import FRAME_SECONDS, Pictures, Waterfall
from .viewer import Viewer

_NEWEST_ROWS, _MOST_BINS = 2048, 2**16
_LARGEST_MESSAGE, _PING_EVERY = 2048, 20.0
_IDLE_ROUND, _FITTED_AFTER = 0.1, 0.5
_LONGEST_SILENCE, _REMARK_SECONDS = 3.0, 30.0
_TRIES, _BETWEEN_TRIES = 15, 0.003
# However many browsers there are, it rests for this share of each round's time.
_REST = 0.3


class Broadcast:
    """`troubles` adds to the status line. With `fits_range`, the histogram is widened to fit."""

    def __init__(
        self,
        hub: Hub,
        wanted: Serving,
        fits_range: bool = False,
        troubles: Callable[[], list[str]] = list,
    ) -> None:
        self._hub, self._wanted, self._troubles = hub, wanted, troubles
        self._fits_range, self._failure = fits_range, ""
        self._history, self._rate = History(_NEWEST_ROWS), status_words.Rate()
        self._pictures: Pictures | None = None
        self._heard = 0, time.monotonic()
        self._remark = "", 0.0
        self._viewers: set[Viewer] = set()
        self._subscription = hub.subscribe()

    @property
    def viewers(self) -> int:
        return len(self._viewers)

    def close(self) -> None:
        self._hub.unsubscribe(self._subscription)

    async def serve(self, request: web.Request) -> web.StreamResponse:
        if len(self._viewers) >= self._wanted.max_clients:
            raise web.HTTPServiceUnavailable(text="There are too many viewers.")
        socket = web.WebSocketResponse(
            timeout=1, heartbeat=_PING_EVERY, compress=False, max_msg_size=_LARGEST_MESSAGE
        )
        self._viewers.add(viewer := Viewer(socket, self._hub, self._wanted.control))
        try:
            await socket.prepare(request)
            await viewer.serve()
        finally:
            self._viewers.discard(viewer)
        return socket

    async def run(self) -> None:
        due = time.monotonic()
        while True:
            news = await self._next_glance() if self._viewers or self._fits_range else None
            began = time.monotonic()
            try:
                self._round(news)
            except Exception as error:
                self._failure = self._failure or reported(error)
            now = time.monotonic()
            due = max(due + (FRAME_SECONDS if self._viewers else _IDLE_ROUND), now - FRAME_SECONDS)
            await asyncio.sleep(max(due - now, _REST * (now - began)))

    async def _next_glance(self) -> Glance | None:
        """Samples come in batches, so there may be nothing new just yet."""
        for _ in range(_TRIES):
            self._hub.ask_for_glance()
            await asyncio.sleep(_BETWEEN_TRIES)
            if glance := self._subscription.take_glance():
                return glance
        return None

    def _round(self, news: Glance | None) -> None:
        status, subscription = self._hub.status, self._subscription
        self._rate.note(status.processed)
        self._history.second = 1 / status.slowness
        for rows in subscription.take()[0]:
            self._history.add(rows.narrowed(_MOST_BINS))
        if news and self._fits_range and self._history.span[1] * status.slowness > _FITTED_AFTER:
            self._fit_range(news)
        self._pictures = Pictures(news) if news else self._pictures
        lines = (each.view.line_seconds / status.slowness for each in self._viewers if each.view)
        finest = min(lines, default=1)
        subscription.row_seconds = finest if finest < 0.5 / FRAMES_PER_SECOND else None
        words = self._in_words(status)
        if self._viewers:
            self._send_frames(status, words, is_new=bool(news))

    def _send_frames(self, status: Status, words: dict[str, Any], is_new: bool) -> None:
        waterfall = Waterfall(self._history, status.settings, status.slowness)
        for viewer in self._viewers:
            if (viewer.takes_new_view() or is_new) and viewer.view and self._pictures:
                viewer.unsent = self._pictures.fitted(viewer.view).after(viewer.unsent)
            viewer.send_frame(waterfall, words)

    def _fit_range(self, glance: Glance) -> None:
        self._fits_range, scale = False, Scale(glance.settings)
        scale.fit(glance)
        if changes := scale.histogram_changes(glance.settings, glance):
            self._hub.send(Refit(**changes))

    def _in_words(self, status: Status) -> dict[str, Any]:
        settings, radio = status.settings, status.radio
        amiss = status_words.amiss(status, status.is_building) + self._troubles()
        amiss += [f"clipping: {radio.clipped:.1%}"] if radio and radio.clipped >= 0.001 else []
        if status.processed != self._heard[0] or status.sweep:
            self._heard = status.processed, time.monotonic()
        if (silence := time.monotonic() - self._heard[1]) > _LONGEST_SILENCE:
            amiss.insert(0, f"no samples for {silence:,.0f} s")
        if status.remark != self._remark[0]:
            self._remark = status.remark, time.monotonic()
        is_recent = time.monotonic() - self._remark[1] < _REMARK_SECONDS
        outage = radio and radio.outage and f"the radio is not connected: {radio.outage}"
        return {
            "band": settings.shown_hz,
            "bin_hz": settings.axis.bin_hz,
            "unit": settings.unit,
            "usual": status_words.usual(status, settings, self._rate.value),
            "amiss": amiss,
            "remark": printable(status.remark) * is_recent,
            "alarm": printable(status.error or self._failure or outage or ""),
            "controls": controls(status) if self._wanted.control else [],
        }
