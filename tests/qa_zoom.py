"""The downconvert block, and the other blocks with a zoom or with real input."""

import tempfile
from pathlib import Path

import numpy as np
import pmt
from gnuradio import afterglow, blocks, filter, gr, gr_unittest

from flowgraph import Run, finish, main, source_of, tag, uhd_time, until
from support import noise, packed, tone, write_sigmf

EPOCH = 1.79e9


def tuning_tags(offset, center):
    return [tag(offset, "rx_rate", 1e6), tag(offset, "rx_freq", center)]


def peak_of(block):
    totals = block.snapshot()
    return totals.freq_hz[totals.max_db.argmax()], totals.max_db.max()


class qa_zoom(gr_unittest.TestCase):
    def test_downconvert_gives_what_the_stock_filter_does(self):
        samples = tone(60_000, 0.21, -10) + tone(60_000, 0.17, -20) + tone(60_000, -0.3, -6)
        taps = filter.firdes.low_pass_2(1, 1e6, 45e3, 8e3, 100, 4, 12)
        taps = np.pad(taps, -(len(taps) // 2) % 10)
        peer = filter.freq_xlating_fir_filter_ccf(10, taps, 200e3, 1e6)
        right = Run(source_of(samples), peer).port(0, "c8")[len(taps) // 20 :]
        block = afterglow.downconvert(1e6, 200e3, 10, "sc16")
        found = Run(source_of(packed(samples, "sc16")), block).port(0, "c8")
        self.assertEqual(len(found), 5961)
        np.testing.assert_allclose(found[100:5900], right[100:5900], atol=2e-3)

    def test_downconvert_corrects_a_radios_tags(self):
        tags = [*tuning_tags(0, 100e6), tag(0, "rx_time", uhd_time(EPOCH)), tag(5001, "own", 7)]
        tags += [tag(20_050, "rx_freq", 200e6), tag(20_050, "rx_time", uhd_time(EPOCH + 1.5))]
        done = Run(source_of(noise(50_000), tags), afterglow.downconvert(1e6, -250e3, 100))
        found = {(offset, key): value for offset, key, value in done.tags()}
        seconds, fraction = found.pop((201, "rx_time"))
        self.assertEqual((seconds, round(fraction, 9)), (EPOCH + 1, 0.50005))
        right = {(0, "rx_rate"): 1e4, (0, "rx_freq"): 99.75e6, (0, "rx_time"): (EPOCH, 0)}
        self.assertEqual(found, {**right, (51, "own"): 7, (201, "rx_freq"): 199.75e6})

    def test_a_recording_through_two_downconverts(self):
        samples = noise(2_000_000, -80)
        samples[1_000_000:] += tone(1_000_000, 0.2125, -20)
        captures = [{"sample_start": 0, "frequency": 100e6, "datetime": "2026-09-21T14:13:20Z"}]
        with tempfile.TemporaryDirectory() as folder:
            path = write_sigmf(Path(folder, "r"), samples, captures=captures)
            trigger = afterglow.trigger(1, fft_size=64, mask_db=-26)
            steps = afterglow.downconvert(1e6, 200e3, 10), afterglow.downconvert(1e5, 10e3, 5)
            (event,) = Run(
                afterglow.recording_source(path), *steps, trigger, messages="event"
            ).messages
        self.assertEqual((event["peak_freq"], trigger.gaps), (100.2125e6, 0))
        self.assertAlmostEqual(event["time"], EPOCH + 1, delta=64 / 20e3)

    def test_downconvert_sees_through_filters_or_says_nothing_of_the_centre(self):
        taps = filter.firdes.low_pass(1, 1e6, 100e3, 50e3)
        samples = tone(400_000, 0.11, -10) + noise(400_000, -60)
        for before, rate, typed in (
            (filter.freq_xlating_fir_filter_ccf(1, taps, 100e3, 1e6), 1e6, 0),
            (filter.freq_xlating_fir_filter_ccf(2, taps, 100e3, 1e6), 5e5, 0),
            (filter.freq_xlating_fir_filter_ccf(2, taps, 100e3, 1e6), 1e6, 0),
            (blocks.rotator_cc(-0.2 * np.pi), 1e6, 100.11e6),
        ):
            with tempfile.TemporaryDirectory() as folder:
                source = afterglow.recording_source(write_sigmf(Path(folder, "r"), samples))
                analyzer = afterglow.analyzer(1, center_freq=typed, fft_size=64, outputs=())
                Run(source, before, afterglow.downconvert(rate, 10e3, 10), analyzer)
            np.testing.assert_allclose(peak_of(analyzer), (100.11e6, -10), atol=0.1, rtol=0)
            self.assertEqual(analyzer.settings.samp_rate, 1e5 * before.relative_rate())

    def test_downconverts_setters_send_only_what_is_known(self):
        block = afterglow.downconvert(1e6, 0, 10, follow_tags=False)
        graph, sink = gr.top_block(), blocks.vector_sink_c()
        source = blocks.vector_source_c(noise(5000), False, 1, tuning_tags(0, 1e8))
        graph.connect(source, block, sink)
        graph.run()
        self.assertTrue(block.set_offset_hz(1e3) and block.set_samp_rate(2e6))
        source.set_data(noise(5000))
        graph.run()
        told = [(str(each.key), pmt.to_python(each.value)) for each in sink.tags()]
        self.assertEqual(told, [("rx_rate", 1e5), ("rx_rate", 2e5)])

    def test_overflows_are_told_from_packets_behind_downconvert(self):
        for spacing, gaps in ((65536, 4), (2000, 0)):
            tags = [each for at in range(0, 300_000, spacing) for each in tuning_tags(at, 1e8)]
            analyzer = afterglow.analyzer(1e4, fft_size=64, outputs=())
            Run(source_of(noise(300_000), tags), afterglow.downconvert(1e6, 0, 100), analyzer)
            self.assertEqual((analyzer.gaps, analyzer.settings.center_freq), (gaps, 1e8))

    def test_setters_while_it_runs(self):
        samples = tone(8000, 0.125, -10) + tone(8000, -0.25, -30)
        down = afterglow.downconvert(1e6, 125e3, 10)
        behind = afterglow.analyzer(1e5, center_freq=1e8, fft_size=64, outputs=())
        zoomed = afterglow.analyzer(
            1e6, fft_size=64, zoom_center=100.125e6, zoom_span=2e4, center_freq=1e8, outputs=()
        )
        graph, throttle = gr.top_block(), blocks.throttle(8, 1e6)
        graph.connect(
            blocks.vector_source_c(samples, True, 1, tuning_tags(0, 1e8)), throttle, down, behind
        )
        graph.connect(throttle, zoomed)
        graph.start()

        def both_read(hz, db):
            for block in (behind, zoomed):
                until(lambda block=block: abs(block.snapshot().live_db[32] - db) < 0.05)
                self.assertEqual(block.settings.freq_hz[32], hz)

        try:
            both_read(100.125e6, -10)
            self.assertTrue(down.set_offset_hz(-250e3) and zoomed.set_zoom_center(99.75e6))
            self.assertTrue(zoomed.set_zoom_span(5e3))
            self.assertFalse(down.set_offset_hz(6e5) or zoomed.set_zoom_span(2e6))
            both_read(99.75e6, -30)
        finally:
            graph.stop()
            finish(graph)

    def test_peaks_are_placed_behind_a_zoom_and_behind_real_input(self):
        samples, zoom = tone(150_000, 0.12345, -10), {"zoom_center": 100.12e6, "zoom_span": 2e4}
        for given, keywords, bins in (
            (samples, zoom, 1024),
            (samples.real.copy(), {"input_type": "f32", "one_sided": True}, 512),
        ):
            analyzer = afterglow.analyzer(1e6, center_freq=1e8, outputs=("mean",), **keywords)
            peaks = afterglow.peaks(bins, max_peaks=1)
            first = Run(source_of(given), analyzer, peaks, messages="peaks").messages[0]
            self.assertAlmostEqual(first["freq_hz"][0], 100.12345e6, delta=20e3 / bins)
            self.assertAlmostEqual(first["db"][0], -10, delta=0.1)

    def test_a_retune_takes_the_zoom_along(self):
        tags = tuning_tags(0, 100e6) + tuning_tags(50_000, 433e6)
        zoom = {"center_freq": 100e6, "zoom_center": 100.125e6, "zoom_span": 2e4, "fft_size": 64}
        block = afterglow.analyzer(1e6, outputs=("max",), spectra_per_frame=4, **zoom)
        done = Run(source_of(tone(100_000, 0.125, -10), tags), block)
        np.testing.assert_allclose(peak_of(block), (433.125e6, -10), atol=0.01)
        centers = [value for _, key, value in done.tags() if key == "rx_freq"]
        self.assertEqual(centers, [100.125e6, 433.125e6])

    def test_a_zoom_goes_back_to_its_place(self):
        block = afterglow.trigger(
            2.4e6, center_freq=1e8, zoom_center=99e6, zoom_span=5e3, mask_db=0
        )
        for center, zoom in ((101e6, 100e6), (433e6, 432e6), (99.5e6, 99e6), (1e8, 99e6)):
            self.assertTrue(block.configure(center_freq=center, holdoff=center / 1e9))
            self.assertEqual(block.settings.zoom_center, zoom)

    def test_kurtosis_is_an_output(self):
        samples = noise(2**17) + tone(2**17, 0.25)
        block = afterglow.analyzer(1e6, fft_size=64, spectra_per_frame=2000, outputs=("kurtosis",))
        frames = Run(source_of(samples), block).port(width=64)
        np.testing.assert_allclose(frames[:, :40], np.ones((2, 40)), atol=0.25)
        self.assertLess(frames[:, 48].max(), 0.01)


if __name__ == "__main__":
    main(qa_zoom)
