"""The web_sink block."""

import sys
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import pmt

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.following import Following
from gr_afterglow.core.settings.logs import Serving, WebPage
from gr_afterglow.core.settings.placement import Buffering, Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.settings.trigger import TriggerSettings
from gr_afterglow.core.settings.viewing import WINDOW_LEVELS, Shedding, WaterfallRows
from gr_afterglow.frontends.web import new_server
from gr_afterglow.live.status import RadioStatus
from gr_afterglow.log.folder import folder_of
from gr_afterglow.results.snapshot import Snapshot

from ._iq import IqBlock
from ._live_worker import LiveWorker
from ._messages import FREQ
from ._setters import with_setters

_NAME = "web_sink"


def _announce(text: str) -> None:
    """Not through GNU Radio's log, whose level could hide the token."""
    print(f"afterglow.{_NAME}: {text}", file=sys.stderr, flush=True)


class _PortTuner:
    """A browser retunes the source as a double click in the window does."""

    def __init__(self, worker: LiveWorker, publish: Callable[[Any, Any], None]) -> None:
        self._engine, self._click, self._publish = worker.engine, worker.click, publish

    @property
    def status(self) -> RadioStatus:
        return RadioStatus({"center_freq": self._engine.settings.center_freq}, 0.0, "")

    def tune(self, changes: dict[str, Any]) -> list[str]:
        if set(changes) != {"center_freq"}:
            raise SettingsError("a flowgraph's source can only be asked for another frequency")
        hz = Settings(samp_rate=1, **changes).center_freq
        self._click.note(hz)
        self._publish(FREQ, pmt.cons(FREQ, pmt.from_double(hz)))
        return []


@with_setters
class web_sink(IqBlock):
    """Shows persistence, traces and a waterfall in any browser. It needs no Qt.

    Input:
        IQ of `input_type`. Tags and the port `freq` are followed, as by `analyzer`.

    Output:
        With `control`, a viewer's wish for another frequency goes to the port `freq`, as the
        pair ("freq", Hz).

    It serves from when it is made, until `close` or the end of the program.
    """

    _worker: LiveWorker

    @takes(Settings, Serving, WebPage, WaterfallRows, Shedding, Following, Placement, Buffering)
    def __init__(self, samp_rate: float, *, levels: int = WINDOW_LEVELS, **settings: Any) -> None:
        serving, page = pop_group(Serving, settings), pop_group(WebPage, settings)
        buffering = pop_group(Buffering, settings)
        with ExitStack() as undo:
            self._server = server = new_server(serving, _announce)
            undo.callback(server.close)
            from gr_afterglow.frontends.web.broadcast import Broadcast

            keywords = {"samp_rate": samp_rate, "levels": levels, **settings, "replay_bytes": 0}
            worker = LiveWorker(_NAME, TriggerSettings.pop_from({}), keywords)
            super().__init__(worker, [], buffering)
            self.message_port_register_out(FREQ)
            server.title, server.colormap = page.title, page.colormap
            log = folder_of(page.log_path) if page.log_path else None
            server.start(Broadcast(worker.hub, serving, page.auto_range), log)
            undo.callback(worker.hub.abandon)
            weakref.finalize(self, undo.pop_all().close)

    def start(self) -> bool:
        is_wired = not pmt.is_null(self.message_subscribers(FREQ))
        tuner = _PortTuner(self._worker, self.gateway.message_port_pub)
        self._worker.hub.tuner = tuner if is_wired else None
        return super().start()

    @property
    def url(self) -> str:
        """The page's address, with the token if it needs one."""
        return self._server.url

    @property
    def port(self) -> int:
        return int(self._server.port)

    @property
    def token(self) -> str | None:
        return self._server.token

    @property
    def dropped(self) -> int:
        """Samples shed so far."""
        return self._worker.hub.dropped

    def snapshot(self) -> Snapshot:
        return self._worker.engine.snapshot()

    def reset(self) -> None:
        self._attempt(self._worker.engine.reset)
        self._worker.hub.touch()

    def close(self) -> None:
        """Stops serving, and frees the port. The stream goes on."""
        self._server.close()
