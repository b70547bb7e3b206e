"""Radios to test with: a band on the air, a receiver with real faults, and loopback servers.

`python tests/radios.py [PORT]` serves the FM band as rtl_tcp does.
"""

import select
import socket
import struct
import sys
import threading
import time
from contextlib import suppress

import numpy as np

from support import noise, packed

# Frequency and level in dBFS. At the default settings one is at a tuning's centre, one where two
# tunings meet, and one half-way between two bins.
FM_BAND = {
    88.3e6: -30.0,
    88e6 + 306 * 2343.75: -22.0,
    88e6 + 204 * 9 * 2343.75: -41.0,
    88e6 + 3000.5 * 2343.75: -15.0,
    98.0e6: -35.0,
    100.1e6: -52.0,
    104.71e6: -26.0,
    107.9e6: -45.0,
}


def passband_db(share):
    """By the share of the rate from the centre: 0.2 dB down at 0.3, and 12 dB at the edge."""
    return -12 * (2 * np.abs(share)) ** 8


class Receiver:
    """After a retune, `stale` seconds of samples are still of the old tuning."""

    def __init__(self, air=FM_BAND, rate=2.4e6, center=100e6, stale=0.0, dc=0.03 + 0.02j, droop=1):
        self.air, self.rate, self.center, self.gain_db = dict(air), rate, center, 0.0
        self.stale, self.dc, self.droop, self.count = stale, dc, droop, 0
        self.tuned_to, self._changes = [], []
        spectrum = np.fft.fft(noise(2**20, -36))
        gains = 10 ** (droop * passband_db(np.fft.fftfreq(len(spectrum))) / 20)
        self._noise = np.fft.ifft(spectrum * gains).astype("c8")
        self._random = np.random.default_rng(1)

    def set(self, name, value):
        self._changes.append((self.count + round(self.stale * self.rate), name, value))

    def tune(self, hz):
        self.tuned_to.append(hz)
        self.set("center", hz)

    def read(self, count):
        parts = [np.empty(0, "c8")]
        while count:
            while self._changes and self._changes[0][0] <= self.count:
                setattr(self, *self._changes.pop(0)[1:])
            size = min(count, 2**18, *(at - self.count for at, *_ in self._changes[:1]))
            parts.append(self._make(size))
            count, self.count = count - size, self.count + size
        return np.concatenate(parts)

    def _make(self, count):
        first = self._random.integers(len(self._noise) - count)
        samples = self._noise[first : first + count].copy()
        for hz, db in list(self.air.items()):
            if abs(share := (hz - self.center) / self.rate) < 0.5:
                turns = share * (self.count + np.arange(count))
                angle = (2 * np.pi * (turns - np.rint(turns))).astype("f4")
                size = np.float32(10 ** ((db + self.droop * passband_db(share)) / 20))
                samples.real += size * np.cos(angle)
                samples.imag += size * np.sin(angle)
        return samples * np.float32(10 ** (self.gain_db / 20)) + np.complex64(self.dc)


class Server:
    def __init__(self, port=0):
        self._listener = socket.create_server(("127.0.0.1", port))
        self.port, self.is_closed = self._listener.getsockname()[1], False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self.is_closed = True
        self._thread.join()

    def _accept(self):
        while not self.is_closed:
            if select.select([self._listener], [], [], 0.02)[0]:
                return self._listener.accept()[0]
        raise OSError("closed")

    def _run(self):
        with self._listener:
            while not self.is_closed:
                with suppress(OSError):
                    self.serve()


class RtlTcp(Server):
    """An R820T. It sends odd numbers of bytes, so reads end between I and Q.

    It hangs up after each of `hang_ups` samples of a connection. Levels are true at 20.7 dB.
    """

    def __init__(self, receiver=None, port=0, hang_ups=(), speed=1.0, header=None):
        super().__init__(port)
        self.receiver = receiver or Receiver(stale=0.08)
        self.hang_ups, self.speed = list(hang_ups), speed
        self.header = header or struct.pack(">4sII", b"RTL0", 5, 29)
        self.commands, self.connections, self.most_lag = [], 0, 0.0
        self.address = f"rtl_tcp://127.0.0.1:{self.port}"

    def _obey(self, command, value):
        self.commands.append((command, value))
        if command == 1:
            self.receiver.tune(value)
        elif command == 2:
            self.receiver.set("rate", value)
        elif command == 4:
            self.receiver.set("gain_db", value / 10 - 20.7)

    def serve(self):
        with self._accept() as link:
            link.settimeout(20)
            self.connections += 1
            link.sendall(self.header[:5])
            link.sendall(self.header[5:])
            limit = self.hang_ups.pop(0) if self.hang_ups else np.inf
            heard, unsent, sent, due = b"", b"", 0, time.monotonic()
            while not self.is_closed and sent < limit:
                while select.select([link], [], [], max(due - time.monotonic(), 0))[0]:
                    if not (more := link.recv(4096)):
                        return
                    heard += more
                    while len(heard) >= 5:
                        self._obey(*struct.unpack(">BI", heard[:5]))
                        heard = heard[5:]
                count = max(round(self.receiver.rate / 100), 1)
                samples = np.clip(self.receiver.read(count).view("f4"), -1, 1).view("c8")
                unsent += packed(samples, "cu8").tobytes()
                began = time.monotonic()
                link.sendall(unsent[: (odd := len(unsent) - 1 | 1)])
                self.most_lag = max(self.most_lag, time.monotonic() - began)
                unsent, sent = unsent[odd:], sent + count
                due = max(due, time.monotonic() - 0.05) + 0.01 / self.speed


class RedPitaya(Server):
    """What SoapySDR's module redpitaya connects to: one link for control, and one for cf32."""

    RATES = 20e3, 50e3, 100e3, 250e3, 500e3, 1250e3

    def __init__(self, receiver):
        super().__init__()
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)
        self.receiver = receiver
        self.address = f"soapy:driver=redpitaya,addr=127.0.0.1,port={self.port}"

    def serve(self):
        with self._accept() as control, self._accept() as data:
            assert [link.recv(4, socket.MSG_WAITALL)[0] for link in (control, data)] == [0, 1]
            data.settimeout(20)
            due = time.monotonic()
            while not self.is_closed:
                while select.select([control], [], [], max(due - time.monotonic(), 0))[0]:
                    if not (raw := control.recv(4, socket.MSG_WAITALL)):
                        return
                    if (word := int.from_bytes(raw, "little")) >> 28:
                        self.receiver.set("rate", self.RATES[word & 7])
                    else:
                        self.receiver.tune(word)
                data.sendall(self.receiver.read(round(self.receiver.rate / 100)).tobytes())
                due = max(due, time.monotonic() - 0.05) + 0.01


def check_band(freq_hz, db, air=FM_BAND, within_db=0.5, noise_db=3.0):
    """Each carrier is at its place and level, and nothing else stands over the noise."""
    step, is_clear = np.median(np.diff(freq_hz)), np.ones(len(db), bool)
    assert np.isfinite(db).all() and np.allclose(np.diff(freq_hz), step, rtol=1e-3)
    for hz, level in air.items():
        near = np.flatnonzero(abs(freq_hz - hz) < 6 * step)
        peak, is_clear[near] = near[db[near].argmax()], False
        assert abs(freq_hz[peak] - hz) <= step, hz
        is_faint = level < np.median(db) + 20
        assert abs(db[peak] - level) <= within_db + is_faint, (hz, db[peak])
    assert abs(db[is_clear] - np.median(db)).max() < noise_db


if __name__ == "__main__":
    with RtlTcp(port=int(sys.argv[1]) if sys.argv[1:] else 0) as server:
        print(server.address, flush=True)
        with suppress(KeyboardInterrupt):
            threading.Event().wait()
