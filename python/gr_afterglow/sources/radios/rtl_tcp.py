"""A client of rtl_tcp. The server answers no command, so what it will do is worked out here."""

import select
import socket
import struct
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.samples import SAMPLE_TYPES, Array
from gr_afterglow.core.settings.radio import AUTOMATIC, USUAL_BUFFER

from .driver import READ_SECONDS, Taken, in_words

_USUAL_PORT = 1234
_PATIENCE = 5.0
_LARGEST_READ = 2**20
_HEADER = struct.Struct(">4sII")
_COMMANDS = {"center_freq": 1, "samp_rate": 2, "manual_gain": 3, "gain": 4, "ppm": 5}
_UNLESS_GIVEN = {"samp_rate": 2.4e6, "center_freq": 100e6}
_RATES = (225_001, 300_000), (900_001, 3_200_000)


@dataclass(frozen=True)
class _Tuner:
    name: str
    lowest: float
    highest: float
    tenths_of_db: str
    """Its gains."""


_R82XX = "0 9 14 27 37 77 87 125 144 157 166 197 207 229 254 280 297 328 338 364 372 386 402 421 "
_R82XX += "434 439 445 480 496"
_FC0013 = "-99 -73 -65 -63 -60 -58 -54 58 61 63 65 67 68 70 71 179 181 182 184 186 188 191 197"
# By the number in the header.
_TUNERS = {
    1: _Tuner("E4000", 52e6, 2200e6, "-10 15 40 65 90 115 140 165 190 215 240 290 340 420"),
    2: _Tuner("FC0012", 22e6, 948.6e6, "-99 -40 71 179 192"),
    3: _Tuner("FC0013", 22e6, 1100e6, _FC0013),
    4: _Tuner("FC2580", 146e6, 924e6, "0"),
    5: _Tuner("R820T", 24e6, 1766e6, _R82XX),
    6: _Tuner("R828D", 24e6, 1766e6, _R82XX),
}


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(address.partition(":")[2])  # To it, a scheme has no underscore.
        if parts.hostname and not (parts.path.strip("/") or parts.query or parts.username):
            return parts.hostname.encode("idna").decode(), parts.port or _USUAL_PORT
    except ValueError:
        pass
    raise InputError("it is not an address such as rtl_tcp://localhost:1234")


class RtlTcp:
    kind = SAMPLE_TYPES["cu8"]
    buffer_samples = USUAL_BUFFER

    def __init__(self, address: str, channel: int) -> None:
        if channel:
            raise InputError(f"there is no channel {channel}: it has 1, from 0")
        with ExitStack() as on_failure:
            link = socket.create_connection(_host_and_port(address), _PATIENCE)
            self._link = on_failure.enter_context(link)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            signature, tuner, gains = _HEADER.unpack(self._header())
            if signature != b"RTL0":
                raise InputError(f"it is no rtl_tcp server: it sent {signature!r}, and not RTL0")
            on_failure.pop_all()
        self._tuner, self._odd = _TUNERS.get(tuner), b""
        steps = self._tuner.tenths_of_db.split() if self._tuner else []
        # Servers for other radios pose as one of these tuners, with gains of their own.
        self._gains = [int(step) for step in steps] if len(steps) == gains else []

    def _header(self) -> bytes:
        header = b""
        try:
            while len(header) < _HEADER.size:
                header += self._receive(_HEADER.size - len(header))
        except TimeoutError:
            raise OSError("it does not answer; rtl_tcp serves one client at a time") from None
        return header

    def _receive(self, most: int) -> bytes:
        if not (raw := self._link.recv(most)):
            raise OSError("the server has closed the connection")
        return raw

    def start(self, wanted: dict[str, Any]) -> Taken:
        return self.apply(_UNLESS_GIVEN | wanted)

    def apply(self, wanted: dict[str, Any]) -> Taken:
        if "antenna" in wanted:
            raise SettingsError("rtl_tcp cannot choose an antenna")
        taken, commands = Taken(), list[tuple[str, int]]()
        for name in ("samp_rate", "ppm", "center_freq"):
            if name in wanted:
                value = round(wanted[name])
                if name != "ppm" and not 0 < value < 2**32:
                    asked = in_words(name, wanted[name])
                    raise SettingsError(f"rtl_tcp takes 1 to {2**32 - 1}, and not {asked}")
                taken.add(name, wanted[name], float(value))
                taken.notes += self._doubts(name, value)
                commands.append((name, value))
        if "gain" in wanted:
            commands += self._gain_commands(wanted["gain"], taken)
        packed = (struct.pack(">BI", _COMMANDS[name], value % 2**32) for name, value in commands)
        self._link.sendall(b"".join(packed))
        return taken

    def _gain_commands(self, gain: Any, taken: Taken) -> list[tuple[str, int]]:
        if gain == AUTOMATIC:
            taken.add("gain", gain, gain)
            return [("manual_gain", 0)]
        tenths = min(self._gains, key=lambda step: abs(step - 10 * gain), default=round(10 * gain))
        taken.add("gain", gain, tenths / 10)
        return [("manual_gain", 1), ("gain", tenths)]

    def _doubts(self, name: str, value: int) -> list[str]:
        """They are not refusals, since servers for other radios and converters take more."""
        tuner, asked = self._tuner, in_words(name, value)
        if name == "samp_rate" and not any(low <= value <= high for low, high in _RATES):
            return [
                f"an RTL-SDR refuses {asked} without a word, and keeps its rate: it takes "
                "225 to 300 kS/s, and 0.9 to 3.2 MS/s"
            ]
        if name == "center_freq" and tuner and not tuner.lowest <= value <= tuner.highest:
            ends = " to ".join(in_words(name, end) for end in (tuner.lowest, tuner.highest))
            return [f"its {tuner.name} tunes {ends}, so at {asked} it may show another band"]
        return []

    def read(self) -> tuple[Array, int | None]:
        is_ready = select.select([self._link], [], [], READ_SECONDS)[0]
        raw = self._odd + (self._receive(_LARGEST_READ) if is_ready else b"")
        whole = len(raw) // 2 * 2  # A read can end between I and Q.
        self._odd = raw[whole:]
        return np.frombuffer(raw, np.uint8, whole).reshape(-1, 2), None

    def close(self) -> None:
        self._link.close()
