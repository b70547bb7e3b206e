"""One browser on the live socket."""

import asyncio
import json
import time
from contextlib import suppress
from typing import Any

from aiohttp import WSCloseCode, WSMsgType, web

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.live.hub import Hub

from .control import command_of
from .frames import FrameWriter, Picture, View, Waterfall

# Enough for a round trip of a third of a second.
_MOST_UNANSWERED = 10
_BYTES_A_SECOND, _BURST_SECONDS = 228_000, 1.0
_STATUS_EVERY, _VIEW_EVERY, _MESSAGE_EVERY = 0.5, 0.15, 0.004


class Viewer:
    """It is sent a frame only while it answers them. Those that it misses merge by max."""

    def __init__(self, socket: web.WebSocketResponse, hub: Hub, may_control: bool) -> None:
        self._socket, self._hub, self._may_control = socket, hub, may_control
        self._writer, self._outbox = FrameWriter(), asyncio.Queue[bytes]()
        self.view: View | None = None
        self._wanted: View | None = None
        self.unsent: Picture | None = None
        self._unanswered = 0
        self._paid_until = self._next_status = self._next_view = 0.0
        self._is_asked_for = False

    async def serve(self) -> None:
        """Until it leaves."""
        sender = asyncio.create_task(self._send_frames())
        try:
            async for message in self._socket:
                if message.type == WSMsgType.TEXT:
                    await self._take(message.data)
                elif message.type == WSMsgType.BINARY:
                    await self._socket.close(code=WSCloseCode.UNSUPPORTED_DATA)
                await asyncio.sleep(_MESSAGE_EVERY)  # A flood must not take the stream's time.
        except ConnectionError:
            pass
        finally:
            sender.cancel()

    async def _send_frames(self) -> None:
        with suppress(ConnectionError):
            while True:
                await self._socket.send_bytes(await self._outbox.get())

    async def _take(self, text: str) -> None:
        try:
            asked = json.loads(text)
            refusal = await self._do(asked if isinstance(asked, dict) else {})
        except (ValueError, RecursionError) as error:
            refusal = str(error)
        if refusal:
            await self._socket.send_json({"refused": refusal})

    async def _do(self, asked: dict[str, Any]) -> str:
        kind = asked.get("type")
        if kind == "ack":
            self._unanswered = max(self._unanswered - 1, 0)
        elif kind == "view":
            self._wanted = View.of(asked)
        elif kind not in ("set", "reset"):
            raise SettingsError("a message's type must be view, ack, set or reset")
        elif not self._may_control:
            raise SettingsError("control is off: viewers can change nothing")
        else:
            return await asyncio.wrap_future(self._hub.send(command_of(asked)))
        return ""

    def takes_new_view(self) -> bool:
        if self._wanted is None or time.monotonic() < self._next_view:
            return False
        self.view, self._wanted, self._is_asked_for = self._wanted, None, True
        self._next_view = time.monotonic() + _VIEW_EVERY
        return True

    def send_frame(self, waterfall: Waterfall, status: dict[str, Any]) -> None:
        now = time.monotonic()
        is_ready = self._unanswered < _MOST_UNANSWERED and self._outbox.empty()
        if not (self.view and is_ready and self._paid_until <= now):
            return
        due = status if now >= self._next_status or self._is_asked_for else None
        if not (frame := self._writer.frame(self.view, self.unsent, waterfall, due)):
            return
        self._outbox.put_nowait(frame)
        # The whole waterfall of a new view must not hold up the frames after it.
        cost = 0 if self._is_asked_for else len(frame) / _BYTES_A_SECOND
        self._paid_until = max(self._paid_until, now - _BURST_SECONDS) + cost
        self._next_status = now + _STATUS_EVERY if due else self._next_status
        self.unsent, self._is_asked_for, self._unanswered = None, False, self._unanswered + 1
