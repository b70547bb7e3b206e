"""Frequency and time, behind sources that tag as ours, gr-uhd and gr-soapy do, or not at all."""

import json
import tempfile
import time
from datetime import datetime
from pathlib import Path
from unittest import mock

import numpy as np
import pmt
from gnuradio import afterglow, blocks, filter, gr, gr_unittest

from flowgraph import Run, finish, main, source_of, tag, uhd_time, until, wrapped
from support import noise, tone, write_sigmf

EPOCH = 1.79e9


def soapy_tags(offset, center=100e6, rate=1e6):
    return [tag(offset, "rx_rate", rate), tag(offset, "rx_freq", center)]


def uhd_tags(offset, seconds, **tuning):
    return [tag(offset, "rx_time", uhd_time(seconds)), *soapy_tags(offset, **tuning)]


def low_pass(decimation):
    return filter.firdes.low_pass(1, 1, 0.4 / decimation, 0.1 / decimation)


def peak_of(block):
    totals = block.snapshot()
    return totals.freq_hz[totals.max_db.argmax()]


def with_a_hole(count=40_000, at=20_100, lost=1003):
    """A tone that splatters over a mask, if a spectrum spans the lost samples."""
    return np.delete(tone(count + lost, 0.125, -10), slice(at, at + lost))


def splatter_trigger(**settings):
    mask = [(100.1e6, -50), (100.11e6, 0), (100.14e6, 0), (100.15e6, -50)]
    return afterglow.trigger(1e6, center_freq=100e6, mask_db=mask, **settings)


class qa_tags(gr_unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def recording(self, samples, captures=None, **keywords):
        meta = write_sigmf(self.folder / "r", samples, captures=captures)
        return afterglow.recording_source(meta, **keywords)

    def test_our_source_through_filters(self):
        samples = tone(400_000, 0.0125, -20) + noise(400_000, -60)
        for make, rate in (
            (lambda: filter.fir_filter_ccf(10, low_pass(10)), 100e3),
            (lambda: filter.fft_filter_ccf(7, low_pass(7)), 1e6 / 7),
            (lambda: filter.rational_resampler_ccc(6, 125), 48e3),
            (lambda: filter.rational_resampler_ccc(3, 1), 3e6),
            (lambda: filter.mmse_resampler_cc(0, 1e6 / 441e3), 441e3),
            (lambda: blocks.keep_one_in_n(8, 4), 250e3),
            (lambda: wrapped(filter.fir_filter_ccf(5, low_pass(5))), 200e3),
            (lambda: blocks.multiply_const_cc(2), 1e6),
            (lambda: filter.pfb.decimator_ccf(4, low_pass(4), 0), 250e3),
        ):
            for typed in (rate, 1, 1e6):
                with self.subTest(rate=rate, typed=typed):
                    block = afterglow.analyzer(typed, outputs=())
                    Run(self.recording(samples), make(), block)
                    self.assertAlmostEqual(block.settings.samp_rate / rate, 1, delta=1e-4)
                    self.assertAlmostEqual(peak_of(block), 100.0125e6, delta=rate / 1024)
                    self.assertEqual(block.gaps, 0)
                    whole = 400_000 * rate / 1e6 / 512
                    self.assertGreater(block.snapshot().spectra, whole * 0.9)

    def test_a_translating_filter_follows_our_sources_retunes(self):
        captures = [
            {"sample_start": 0, "frequency": 100e6},
            {"sample_start": 200_000, "frequency": 200e6},
        ]
        for decimation in (1, 10):
            shift = filter.freq_xlating_fir_filter_ccf(decimation, low_pass(10), 200e3, 1e6)
            spectra = afterglow.power_spectrum(1e6 / decimation, center_freq=100.2e6)
            source = self.recording(tone(400_000, 0.2125, -20), captures)
            found = Run(source, shift, spectra, afterglow.peaks(1024), messages="peaks").messages
            ends = [found[3]["freq_hz"][0], found[-1]["freq_hz"][0]]
            np.testing.assert_allclose(ends, [100.2125e6, 200.2125e6], atol=50, rtol=0)

    def test_the_centre_behind_blocks_that_may_translate(self):
        def xlating():
            return filter.freq_xlating_fir_filter_ccf(10, low_pass(10), 200e3, 1e6)

        def rotator():
            return blocks.rotator_cc(-2 * np.pi * 0.2)

        samples = tone(200_000, 0.2125, -20) + noise(200_000, -60)
        for make, typed, center, warnings in (
            (xlating, 0, 100.2e6, 0),
            (xlating, 100e6, 100.2e6, 0),
            (lambda: filter.dc_blocker_cc(32, True), 100.3e6, 100e6, 0),
            (rotator, 100.2e6, 100.2e6, 1),
            (rotator, 0, 100e6, 1),
        ):
            block = afterglow.analyzer(1, center_freq=typed, outputs=())
            block._worker.log = log = mock.Mock()
            Run(self.recording(samples), make(), block)
            self.assertEqual((block.settings.center_freq, log.warn.call_count), (center, warnings))

    def test_blocks_that_hide_the_rate_leave_the_typed_one(self):
        for chain in (
            [blocks.stream_to_vector(8, 10_000), blocks.vector_to_stream(8, 10_000)],
            [blocks.keep_m_in_n(8, 8192, 32768, 0)],
        ):
            block = afterglow.analyzer(1e6, outputs=())
            Run(self.recording(noise(400_000)), *chain, block)
            self.assertEqual((block.settings.samp_rate, block.settings.center_freq), (1e6, 100e6))

    def test_skipping_the_first_tags_loses_neither_tuning_nor_date(self):
        samples = noise(400_000, -60)
        samples[300_000:310_000] += 0.3
        captures = [{"sample_start": 0, "frequency": 100e6, "datetime": "2020-01-01T00:00:00Z"}]
        chain = blocks.skiphead(8, 1000), filter.fir_filter_ccf(4, low_pass(4))
        block = afterglow.trigger(1e6, mask_db=-20)
        (event,) = Run(self.recording(samples, captures), *chain, block, messages="event").messages
        self.assertEqual((block.settings.samp_rate, event["peak_freq"]), (250e3, 100e6))
        self.assertAlmostEqual(event["time"], 1577836800.3, delta=1024 / 250e3)

    def test_a_selector_between_two_recordings(self):
        graph, selector = gr.top_block(), blocks.selector(8, 0, 0)
        for port, center in enumerate((100e6, 433e6)):
            captures = [{"sample_start": 0, "frequency": center}]
            meta = write_sigmf(
                self.folder / str(port), noise(8_000_000, seed=port), captures=captures
            )
            graph.connect(afterglow.recording_source(meta), (selector, port))
        block = afterglow.analyzer(1e6, outputs=())
        graph.connect(selector, blocks.throttle(8, 1e6), block)
        graph.start()
        until(lambda: block.settings.center_freq == 100e6)
        selector.set_input_index(1)
        until(lambda: block.settings.center_freq == 433e6)
        graph.stop()
        finish(graph)
        self.assertEqual(block.gaps, 1)

    def test_a_recording_whose_rate_changes(self):
        samples = tone(60_000, 0.125, -60)
        samples[45_000:] *= 100  # 20 ms at the first rate, and then 100 ms at the second.
        captures = [
            {"sample_start": 0, "frequency": 100e6},
            {"sample_start": 20_000, "sample_rate": 250e3},
        ]
        block = afterglow.trigger(1e6, mask_db=-30)
        (event,) = Run(self.recording(samples, captures), block, messages="event").messages
        self.assertEqual(block.settings.samp_rate, 250e3)
        self.assertAlmostEqual(event["peak_freq"], 100.03125e6, delta=1)
        self.assertAlmostEqual(event["time"], 0.12, delta=1024 / 250e3)

    def test_a_recording_with_no_centre_does_not_get_the_last_ones(self):
        block = afterglow.analyzer(1e6, outputs=())
        for capture, center in (({"frequency": 1e8}, 1e8), ({}, 0)):
            Run(self.recording(noise(9000), [{"sample_start": 0, **capture}]), block)
            self.assertEqual(block.settings.center_freq, center)

    def test_a_radio_behind_a_filter_with_its_tags_not_followed(self):
        overflows = [each for at in range(0, 400_000, 100_000) for each in soapy_tags(at)]
        block = afterglow.analyzer(50e3, center_freq=100e6, outputs=(), follow_tags=False)
        block._worker.log = log = mock.Mock()
        source = source_of(noise(400_000), overflows + soapy_tags(350_000, center=101e6))
        Run(source, filter.fir_filter_ccf(20, low_pass(20)), block)
        self.assertEqual((block.gaps, log.warn.call_count), (3, 1))
        self.assertIn("retuned to 101 MHz", log.warn.call_args[0][0])

    def test_a_new_rate_or_a_clock_set_back_hides_no_later_overflow(self):
        for tags, expected in (
            ([(0, 3.0, 1e6), (10_000, 3.01, 2e6), (30_000, 3.022, 2e6), (70_000, 3.052, 2e6)], 2),
            ([(0, 3.0, 1e6), (70_000, 3.04, 1e6), (80_000, 3.07, 1e6), (95_000, 3.185, 1e6)], 3),
        ):
            block = afterglow.analyzer(1e6, outputs=())
            tags = [each for at, t, rate in tags for each in uhd_tags(at, EPOCH + t, rate=rate)]
            Run(source_of(noise(100_000), tags), block)
            self.assertEqual(block.gaps, expected)

    def test_a_foreign_sources_tags_are_followed_and_that_is_said_once(self):
        tags = uhd_tags(0, 5.0) + uhd_tags(100_000, 9.0)
        for follow, rate, remarks in (("auto", 1e6, 1), (True, 1e6, 0), (False, 100e3, 0)):
            block = afterglow.analyzer(100e3, center_freq=100.2e6, outputs=(), follow_tags=follow)
            block._worker.log = log = mock.Mock()
            Run(source_of(noise(200_000), tags), filter.fir_filter_ccf(10, low_pass(10)), block)
            center = 100e6 if follow else 100.2e6
            self.assertEqual((block.settings.samp_rate, block.settings.center_freq), (rate, center))
            self.assertEqual(log.warn.call_count, remarks)
            for part in (
                "100 kS/s",
                "1 MS/s",
                "100.2 MHz",
                "100 MHz",
                "follow_tags=False",
            ) * remarks:
                self.assertIn(part, log.warn.call_args[0][0])

    def test_jitter_rounding_and_drift_are_no_gap_but_one_lost_packet_is(self):
        packet, count, random = 363, 400, np.random.default_rng(0)
        for name, roughen in {
            "exact": lambda t: t,
            "jitter": lambda t: t + random.uniform(0, 20e-6, count),
            "rounding": lambda t: t // 1e-5 * 1e-5,
            "drift": lambda t: t * (1 + 50e-6),
        }.items():
            for lost in (0, 1):
                with self.subTest(name, lost=lost):
                    numbers = np.arange(count) + lost * (np.arange(count) >= 250)
                    times = EPOCH + roughen(numbers * packet / 2e6)
                    tags = [tag(n * packet, "rx_time", uhd_time(t)) for n, t in enumerate(times)]
                    block = afterglow.analyzer(2e6, outputs=())
                    Run(source_of(noise(count * packet), tags), block)
                    self.assertEqual(block.gaps, lost)
                    self.assertAlmostEqual(block.lost_samples, lost * packet, delta=lost)
                    self.assertGreaterEqual(block.snapshot().spectra, 282 - 2 * lost)

    def test_an_overflow_is_a_gap_and_no_event(self):
        for name, tags, expected in (
            ("untagged", [], (1, 0, 0)),
            ("soapy", soapy_tags(0) + soapy_tags(20_100), (0, 1, 0)),
            ("uhd", uhd_tags(0, 3.0) + uhd_tags(20_100, 3.021103), (0, 1, 1003)),
        ):
            block = splatter_trigger()
            events = Run(source_of(with_a_hole(), tags), block, messages="event").messages
            totals = block.snapshot()
            self.assertEqual((len(events), block.gaps, block.lost_samples), expected, name)
            self.assertEqual((totals.gaps, totals.lost_samples), expected[1:], name)

    def test_tuning_tags_on_every_packet_are_no_gaps(self):
        tags = [each for at in range(0, 100_000, 1000) for each in soapy_tags(at)]
        block = afterglow.analyzer(1e6, outputs=())
        Run(source_of(noise(100_000), tags), block)
        self.assertEqual((block.gaps, block.snapshot().spectra), (0, 194))

    def test_a_recordings_global_index_marks_a_gap(self):
        captures = [
            {"sample_start": 0, "frequency": 100e6, "global_index": 50},
            {"sample_start": 20_100, "frequency": 100e6, "global_index": 21_153},
        ]
        block = splatter_trigger()
        run = Run(self.recording(with_a_hole(), captures), block, messages="event")
        self.assertEqual((run.messages, block.gaps, block.lost_samples), ([], 1, 1003))

    def captured(self, source):
        block = afterglow.trigger(1e6, mask_db=-30, capture_dir=self.folder / "captures")
        (event,) = Run(source, block, messages="event").messages
        return event, json.loads(block.captures[0].read_text())["captures"][0]

    def test_dates(self):
        samples = noise(100_000, -60)
        samples[51_200:54_000] += 0.3
        began = time.time()
        event, capture = self.captured(source_of(samples, uhd_tags(0, 12.5)))
        dated = datetime.strptime(capture["core:datetime"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
        self.assertTrue(began - 1 < event["time"] < time.time() + 1)
        self.assertAlmostEqual(dated, event["time"] - 0.01, delta=1e-5)

        event, _ = self.captured(source_of(samples, uhd_tags(0, EPOCH)))
        self.assertAlmostEqual(event["time"], EPOCH + event["offset"] / 1e6, delta=1e-6)

        event, capture = self.captured(self.recording(samples, start=0.02))
        self.assertNotIn("core:datetime", capture)
        self.assertAlmostEqual(event["time"], 0.02 + event["offset"] / 1e6)

    def test_settle_leaves_no_ghost_of_a_tagless_source(self):
        for settle, has_ghost in ((0.0, True), (0.3, False)):
            graph, radio = gr.top_block(), blocks.vector_source_c(tone(1024, 0.125, -10), True)
            block = afterglow.analyzer(2e5, center_freq=1e8, outputs=(), settle=settle)
            # The radio's own buffers: what is in them when it retunes is of the old tuning.
            graph.connect(radio, blocks.throttle(8, 2e5), block)
            graph.start()
            until(lambda block=block: block.snapshot().spectra > 20)
            radio.set_data(tone(1024, -0.25, -10))
            block.to_basic_block()._post(pmt.intern("freq"), pmt.to_pmt({"freq": 2e8}))
            until(lambda block=block: block.snapshot().hold_db[256] > -11)
            graph.stop()
            finish(graph)
            self.assertEqual(block.snapshot().hold_db[640] > -60, has_ghost)
            self.assertEqual(block.settling_samples >= 60_000, not has_ghost)

    def test_every_visit_of_a_hopping_radio_has_its_own_frame(self):
        lengths = np.random.default_rng(0).choice([900, 1024, 2400, 2400, 5000, 70_000], 60)
        starts, samples = np.cumsum(lengths) - lengths, noise(lengths.sum())
        samples[starts[7] + 5] = np.nan
        tags = [tag(at, "rx_freq", 1e8 + 1e6 * (n % 5)) for n, at in enumerate(starts)]
        together = Run(source_of(samples, tags), afterglow.analyzer(1e7, outputs=("max", "mean")))
        # The hold depends on earlier frames, so with it each visit has a launch of its own.
        outputs = ("max", "mean", "hold")
        apart = Run(source_of(samples, tags), afterglow.analyzer(1e7, outputs=outputs))
        self.assertEqual(len(apart.port(0, width=1024)), (lengths[:-1] >= 1024).sum())
        np.testing.assert_array_equal(together.port(0), apart.port(0))
        np.testing.assert_allclose(together.port(1), apart.port(1), atol=1e-3)
        self.assertEqual(together.tags(), apart.tags())

    def test_tags_are_sent_again_after_a_lock(self):
        graph, source = gr.top_block(), self.recording(noise(50_000), repeat=True)
        throttle = blocks.throttle(8, 1e6)
        graph.connect(source, throttle, blocks.null_sink(8))
        graph.start()
        block = afterglow.analyzer(1, outputs=())
        graph.lock()
        graph.connect(throttle, filter.fir_filter_ccf(4, low_pass(4)), wrapped(block))
        graph.unlock()
        until(lambda: block.snapshot().spectra > 30)
        graph.stop()
        finish(graph)
        self.assertEqual((block.settings.samp_rate, block.settings.center_freq), (250e3, 100e6))


if __name__ == "__main__":
    main(qa_tags)
