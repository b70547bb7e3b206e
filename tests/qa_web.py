"""The web_sink block, in real flowgraphs and with a client of its protocol."""

import asyncio
import gc
import sys
from contextlib import contextmanager

import numpy as np
import pmt
from gnuradio import afterglow, blocks, gr, gr_unittest

import gr_afterglow as ga
from clients import Client, get
from flowgraph import finish, main, source_of, until
from logs import CENTER, RATE, band


@contextmanager
def running(sink, messages=None):
    """Gives a block whose constant is the amplitude of a second tone, at +50 kHz."""
    graph, add, gain = gr.top_block(), blocks.add_cc(), blocks.multiply_const_cc(0)
    other = np.exp(2j * np.pi * 50e3 / RATE * np.arange(128)).astype("c8")
    graph.connect(source_of(band(1, (), carrier_db=-30), repeat=True), add)
    graph.connect(source_of(other, repeat=True), gain, (add, 1))
    graph.connect(add, blocks.throttle(8, RATE), sink)
    if messages:
        graph.msg_connect(sink, "freq", messages, "store")
    graph.start()
    try:
        yield gain
    finally:
        graph.stop()
        finish(graph)
        sink.close()
    afterglow.raise_if_failed(graph)


def new_sink(**settings):
    return afterglow.web_sink(RATE, center_freq=CENTER, port=0, **settings)


class qa_web(gr_unittest.TestCase):
    def test_a_tone_is_at_its_frequency_and_level_in_any_view(self):
        sink, hz = new_sink(), CENTER - RATE / 4
        with running(sink), Client(sink.port) as client:
            views = ({}, {"columns": 300}, {"freq_low": hz - 4e3, "freq_high": hz + 1e3})
            for view, columns in zip(views, (1024, 300, 21), strict=True):
                client.look(**view)
                client.until(lambda n=columns: client.peak("mean")[0] and len(client.freq_hz) == n)
                client.until(lambda: np.isfinite(getattr(client, "waterfall", [[np.nan]])[0][0]))
                at = abs(client.freq_hz - hz).argmin()
                self.assertEqual(client.peak("mean"), (client.freq_hz[at], -30.0))
                self.assertAlmostEqual(
                    client.level_db[client.shades[:, at].nonzero()[0].max()], -30, delta=0.5
                )
                self.assertEqual(client.waterfall[0].argmax(), at)
                self.assertAlmostEqual(client.waterfall[0, at], -30, delta=0.5)
            self.assertEqual(client.freq_hz[at], hz)
        self.assertNotIn("PyQt5", sys.modules)

    def test_a_stalled_client_misses_no_burst_and_holds_up_nobody(self):
        sink = new_sink(decay=0.02)
        with running(sink) as gain, Client(sink.port) as slow, Client(sink.port) as quick:
            for _ in range(10):
                slow.receive(answers=False)
            gain.set_k(0.5)
            quick.until(lambda: quick.peak("live")[1] > -7)
            gain.set_k(0)
            at, row = 712, abs(quick.level_db + 6.02).argmin()
            quick.until(lambda: not quick.shades[row, at])
            with self.assertRaises(asyncio.TimeoutError):
                slow.receive(timeout=0.3)
            slow.send({"type": "ack"})
            slow.receive()
            self.assertGreater(slow.shades[row, at], 64 + 30)
            self.assertAlmostEqual(np.nanmax(slow.waterfall[:, at]), -6.02, delta=0.3)
            self.assertLess(slow.waterfall[0, at], -60)
        self.assertEqual(sink.dropped, 0)

    def test_viewers_change_nothing_without_control(self):
        sink, wishes = new_sink(), blocks.message_debug()
        with running(sink, wishes), Client(sink.port) as client:
            client.send({"type": "set", "name": "center_freq", "value": 1e6})
            client.send({"type": "set", "name": "fft_size", "value": 256})
            client.send({"type": "reset"})
            client.until(lambda: len(client.refusals) == 3 and client.status)
        self.assertTrue(all("control is off" in text for text in client.refusals))
        self.assertEqual((sink.settings.fft_size, wishes.num_messages()), (1024, 0))
        self.assertEqual(client.status["controls"], [])

    def test_with_control_they_retune_and_set_the_analysis_but_name_no_file(self):
        sink, wishes = new_sink(control=True), blocks.message_debug()
        with running(sink, wishes), Client(sink.port) as client:
            for name, value in (("calibration", "a.csv"), ("overlap", 2), ("window", [1, 2])):
                client.send({"type": "set", "name": name, "value": value})
            client.send({"type": "set", "name": "center_freq", "value": 433.92e6})
            client.send({"type": "set", "name": "fft_size", "value": 256})
            client.until(lambda: client.peak()[0] and len(client.freq_hz) == 256)
            until(wishes.num_messages)
        self.assertEqual(len(client.refusals), 3)
        self.assertEqual(pmt.to_python(wishes.get_message(0)), ("freq", 433.92e6))

    def test_its_port_is_held_until_it_is_closed_or_freed(self):
        sink = new_sink()
        port = sink.port
        self.assertEqual((sink.url, sink.token), (f"http://127.0.0.1:{port}/", None))
        with self.assertRaisesRegex(ga.InputError, f"port {port}: Address already in use"):
            afterglow.web_sink(RATE, port=port)
        sink.close()
        with self.assertRaises(ga.SettingsError):
            afterglow.web_sink(RATE, port=port, fft_size=3)
        sink = afterglow.web_sink(RATE, port=port)
        self.assertEqual(get(port, "/").status, 200)
        del sink
        gc.collect()
        self.assertRaises(ConnectionError, get, port, "/")


if __name__ == "__main__":
    main(qa_web)
