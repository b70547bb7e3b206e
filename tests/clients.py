"""A client of the page's protocol, written from docs/web.md."""

import asyncio
import http.client
import json
import zlib
from contextlib import closing

import aiohttp
import numpy as np


def get(port, path, **headers):
    """The path goes as it is. Returns the response, with its `body`."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as link:
        link.request("GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()})
        response = link.getresponse()
        response.body = response.read()
        return response


def unpacked(packet):
    raw = zlib.decompress(packet)
    at = 4 + int.from_bytes(raw[:4], "little")
    header, parts = json.loads(raw[4:at]), {}
    for name, size in header["parts"]:
        parts[name] = np.frombuffer(raw, np.uint8, size, at)
        at += size
    return header, parts


def tenths_in(planes):
    low, high = planes.reshape(2, -1).astype(np.uint16)
    return (low | high << 8).view(np.int16)


def levels_in(steps, scale, columns):
    db = np.where(steps, scale["base_db"] + steps * scale["step_db"], np.nan)
    return db.reshape(-1, columns)


class Client:
    def __init__(self, port, headers=None, **view):
        self._loop, self.refusals, self.status = asyncio.new_event_loop(), [], None
        self._session = None
        try:
            self._run(self._open(port, headers))
        except BaseException:
            self.__exit__()
            raise
        self.look(**view)

    async def _open(self, port, headers):
        self._session = aiohttp.ClientSession(headers=headers)
        self.socket = await self._session.ws_connect(f"http://127.0.0.1:{port}/api/v1/live")

    def _run(self, work):
        return self._loop.run_until_complete(work)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._run(self._session.close())
        self._loop.close()

    def send(self, message):
        self._run(
            self.socket.send_str(message if isinstance(message, str) else json.dumps(message))
        )

    def look(self, **view):
        self.send({"type": "view", "columns": 1024, "seconds": 10, "lines": 300, **view})

    def receive(self, answers=True, timeout=30):
        """The next frame's header, {} for a refusal, or None once it is closed."""
        message = self._run(self.socket.receive(timeout))
        if message.type == aiohttp.WSMsgType.TEXT:
            self.refusals.append(json.loads(message.data)["refused"])
            return {}
        if message.type != aiohttp.WSMsgType.BINARY:
            return None
        header, parts = unpacked(message.data)
        self._take(header, parts)
        if answers:
            self.send({"type": "ack"})
        return header

    def until(self, condition):
        for _ in range(3000):
            assert self.receive() is not None, "it has closed"
            if condition():
                return
        raise AssertionError("it did not happen")

    def _take(self, header, parts):
        self.status = header.get("status", self.status)
        if picture := header.get("picture"):
            if picture["is_whole"]:
                self.shades = np.zeros((picture["levels"], picture["columns"]), np.uint8)
                self._tenths = np.int16(0)
            places = (256 ** np.arange(4) @ parts["places"].reshape(4, -1)).cumsum()
            self.shades.flat[places] += parts["changes"]
            self._tenths = self._tenths + tenths_in(parts["traces"]).reshape(4, -1)
            self.traces = dict(zip(("hold", "mean", "live", "min"), self._tenths / 10, strict=True))
            self.freq_hz = np.linspace(*picture["freq"], 2 * picture["columns"] + 1)[1::2]
            self.level_db = np.linspace(*picture["db"], 2 * len(self.shades) + 1)[1::2]
        if lines := header.get("waterfall"):
            new = levels_in(parts["waterfall"], lines, lines["columns"])
            self.waterfall = new if lines["is_whole"] else np.vstack([new, self.waterfall])
            self.waterfall = self.waterfall[: lines["lines"]]

    def peak(self, trace="hold"):
        db = getattr(self, "traces", {}).get(trace)
        is_seen = db is not None and db.max() > -3000
        return (self.freq_hz[db.argmax()], db.max()) if is_seen else (None, -np.inf)
