"""The detector block, and a trigger whose source pauses."""

import importlib.util
import os
import tempfile
import time
from unittest import mock, skipUnless

import numpy as np
import pmt
from gnuradio import afterglow, analog, blocks, gr, gr_unittest

from flowgraph import Run, finish, main, source_of, tag, uhd_time, until
from gr_afterglow import Detector
from support import noise, packed, tone

EPOCH = 1.79e9


class Pausing(gr.sync_block):
    """Stops for longer than a block takes for the end of its stream."""

    def __init__(self, samples, at):
        super().__init__("pausing", None, [np.complex64])
        self.samples, self.at, self.done = samples, at, 0

    def work(self, _, outputs):
        if self.done == self.at:
            time.sleep(1.2)
        end = self.at if self.done < self.at else len(self.samples)
        count = min(len(outputs[0]), end - self.done)
        outputs[0][:count] = self.samples[self.done : self.done + count]
        self.done += count
        return count or -1


def bursts_at(*starts, length=20_000):
    samples = noise(500_000, -50)
    for number, start in enumerate(starts, 1):
        samples[start : start + length] += tone(length, 0.1 * number, -20)
    return samples


class qa_detector(gr_unittest.TestCase):
    def test_it_gives_the_librarys_signals_to_the_very_end(self):
        samples = packed(bursts_at(50_000, 60_000, 470_000, 480_000), "sc16")
        block = afterglow.detector(1e6, center_freq=1e8, input_type="sc16")
        messages = Run(source_of(samples), block, messages="signal").messages
        library = Detector(1e6, center_freq=1e8, input_type="sc16")
        library.feed(samples)
        library.finish()
        self.assertEqual(messages, [vars(signal) for signal in library.signals()])
        self.assertEqual([each["ongoing"] for each in messages], [False, False, False, True])

    def test_it_follows_a_radios_tags(self):
        tags = [tag(0, "rx_rate", 2e6), tag(0, "rx_freq", 1e8), tag(0, "rx_time", uhd_time(EPOCH))]
        source = source_of(bursts_at(50_000, 350_000), [*tags, tag(250_000, "rx_freq", 2e8)])
        found = Run(source, afterglow.detector(2e6), messages="signal").messages
        np.testing.assert_allclose([s["center_freq"] for s in found], [100.2e6, 200.4e6], atol=500)
        np.testing.assert_allclose([s["time"] - EPOCH for s in found], [0.025, 0.175], atol=5e-4)

    @skipUnless(importlib.util.find_spec("gnuradio.pdu"), "this GNU Radio has no gr-pdu")
    def test_stock_blocks_demodulate_a_burst(self):
        from gnuradio import pdu

        bits = np.random.default_rng(0).choice([-1, 1], 200)
        samples = noise(400_000, -50) + tone(400_000, -0.3, -10)
        samples[100_000:140_000] += 0.1 * np.exp(
            2j * np.pi * np.cumsum(0.2 + bits.repeat(200) / 400)
        )
        graph, store, sink = gr.top_block(), blocks.message_debug(), blocks.vector_sink_f()
        block = afterglow.detector(1e6, ignore=[(-31e4, -29e4)], extract_rate=50e3)
        to_stream = pdu.pdu_to_tagged_stream(gr.types.complex_t, "length")
        graph.connect(source_of(samples), block)
        graph.connect(to_stream, analog.quadrature_demod_cf(1), sink)
        graph.msg_connect(block, "burst", to_stream, "pdus")
        graph.msg_connect(block, "burst", store, "store")
        graph.start()
        until(lambda: len(sink.data()) > 2800 and store.num_messages())
        graph.stop()
        finish(graph)
        meta = pmt.to_python(pmt.car(store.get_message(0)))
        first = round((100_000 - meta["burst_offset"]) / 1e6 * meta["samp_rate"])
        np.testing.assert_array_equal(np.sign(sink.data()[first + 5 :: 10][:200]), bits)

    def test_a_pause_in_the_source_loses_and_doubles_nothing(self):
        source = Pausing(bursts_at(50_000, 200_000, 400_000), 210_000)
        found = Run(source, afterglow.detector(1e6), messages="signal").messages
        ended = [(s["number"], s["offset"], s["duration"]) for s in found if not s["ongoing"]]
        self.assertEqual(len({s["number"] for s in found}), 3)
        right = [(50_000, 0.02), (200_000, 0.02), (400_000, 0.02)]
        np.testing.assert_allclose([each[1:] for each in ended], right, rtol=0.05)

    def test_a_signal_that_outlasts_a_pause_and_the_stream_has_its_whole_length(self):
        source = Pausing(noise(900_000, -50) + tone(900_000, 0.1, -20), 200_000)
        found = Run(source, afterglow.detector(1e6), messages="signal").messages
        self.assertEqual({(s["number"], s["ongoing"]) for s in found}, {(1, True)})
        self.assertAlmostEqual(found[-1]["duration"], 0.9, delta=0.002)

    def test_a_pause_between_two_bursts_keeps_them_apart(self):
        samples = bursts_at(200_000, length=1000)
        samples[207_000:208_000] += tone(1000, 0.1, -20)
        found = Run(Pausing(samples, 205_000), afterglow.detector(1e6), messages="signal").messages
        np.testing.assert_allclose([s["offset"] for s in found], [200_000, 207_000], atol=512)

    def test_a_pause_loses_no_event_that_was_still_too_short(self):
        source = Pausing(bursts_at(100_000, length=100_000), 120_000)
        block = afterglow.trigger(1e6, mask_db=-30, min_duration=0.05)
        (event,) = Run(source, block, messages="event").messages
        self.assertAlmostEqual(event["duration"], 0.1, delta=0.002)

    def test_captures_go_to_a_folder_in_the_home(self):
        with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ):
            block = afterglow.detector(1e6)  # The driver's caches stay where they are.
            os.environ["HOME"] = home
            block = afterglow.detector(1e6, capture_dir="~/cut", device=block.device)
            Run(source_of(bursts_at(50_000, 300_000)), block)
            self.assertEqual((len(os.listdir(f"{home}/cut")), len(block.captures)), (4, 2))


if __name__ == "__main__":
    main(qa_detector)
