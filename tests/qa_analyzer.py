"""The analyzer block and the recording source, in flowgraphs."""

import tempfile
import warnings

import numpy as np
import pmt
from gnuradio import afterglow, blocks, fft, gr, gr_unittest

import gr_afterglow
from flowgraph import Run, finish, main, source_of, tag, uhd_time, until
from support import (
    ALL_OUTPUTS,
    NO_RECORDINGS,
    REAL_PEAKS,
    RECORDINGS,
    joined,
    noise,
    packed,
    plain_spectra,
    tone,
    write_sigmf,
)  # fmt: skip


class qa_analyzer(gr_unittest.TestCase):
    def test_agrees_with_the_stock_fft_chain(self):
        samples, window = (
            noise(40 * 1024) + tone(40 * 1024, 0.2),
            gr_afterglow.Settings(samp_rate=1).taps,
        )
        stock = (
            Run(
                source_of(samples),
                blocks.stream_to_vector(8, 1024),
                fft.fft_vcc(1024, True, window.tolist(), True),
                blocks.complex_to_mag_squared(1024),
            )
            .port(width=1024)
            .reshape(4, 10, 1024)
        )
        ours = Run(source_of(samples), afterglow.analyzer(1e6, overlap=0, spectra_per_frame=10))
        np.testing.assert_allclose(
            ours.port(0, width=1024), 10 * np.log10(stock.max(axis=1)), atol=0.02
        )
        np.testing.assert_allclose(
            ours.port(1, width=1024), 10 * np.log10(stock.mean(axis=1)), atol=0.02
        )

    def test_every_output_and_type_in_the_order_asked(self):
        names = ALL_OUTPUTS[::-1]
        for input_type in ("cf32", "sc16", "sc8", "cu8", "f32"):
            samples = packed(noise(20000), input_type)
            settings = {"input_type": input_type, "spectra_per_frame": 7, "outputs": names}
            run = Run(source_of(samples), afterglow.analyzer(1e6, **settings))
            library = gr_afterglow.Analyzer(1e6, **settings)
            library.feed(samples)
            batches = library.frames()
            for port, name in enumerate(names):
                np.testing.assert_allclose(run.port(port), joined(batches, name).ravel(), atol=1e-3)

    def test_no_tail_is_lost(self):
        for count in (1, 1023, 1024, 1535, 1536, 300_032):
            for buffer_items in (0, 4096):
                block = afterglow.analyzer(
                    1e6, spectra_per_frame=1, outputs=("max",), buffer_items=buffer_items
                )
                frames = len(Run(source_of(noise(count)), block).port()) // 1024
                self.assertEqual(
                    (frames, block.snapshot().spectra), (max(0, count // 512 - 1),) * 2
                )

    def test_a_large_buffer_needs_no_set_up(self):
        block, calls = afterglow.analyzer(1e8, outputs=()), []
        take = block._worker.take
        block._worker.take = lambda items, *rest: (calls.append(len(items)), take(items, *rest))
        Run(blocks.null_source(8), blocks.head(8, 30_000_000), block)
        self.assertEqual(sum(calls), 30_000_000)
        self.assertGreater(max(calls), 100_000)

    def test_a_slow_stream_is_not_kept_waiting_for_a_full_buffer(self):
        graph, sink, throttle = gr.top_block(), blocks.vector_sink_f(1024), blocks.throttle(8, 48e3)
        graph.connect(
            blocks.null_source(8), throttle, afterglow.analyzer(48e3, outputs=("max",)), sink
        )
        graph.start()
        until(lambda: len(sink.data()), 30)  # Filling the buffer would take 87 s.
        graph.stop()
        finish(graph)

    def test_a_retune_or_a_gap_ends_the_frame(self):
        samples = np.concatenate([tone(8000, 0.125), tone(9000, -0.25), tone(9000, 0.25)])
        tags = [
            tag(0, "rx_time", uhd_time(100.5)),
            tag(3000, "rx_time", uhd_time(100.503)),  # No jump.
            tag(5200, "note", 1),
            tag(8000, "rx_freq", pmt.from_uint64(10**9)),
            tag(17000, "rx_time", uhd_time(200)),
        ]
        block = afterglow.analyzer(1e6, spectra_per_frame=10, outputs=("max", "hold"))
        run = Run(source_of(samples, tags), block)
        loud = [np.flatnonzero(frame > -1).tolist() for frame in run.port(0, width=1024)]
        self.assertEqual(loud, [[640], [640], [256], [256], [768]])
        self.assertLess(run.port(1, width=1024)[2:, 640].max(), -100)
        self.assertEqual(
            [t[:2] for t in run.tags(1)],
            [(0, "rx_time"), (0, "rx_time"), (1, "note"), (2, "rx_freq"), (4, "rx_time")],
        )
        self.assertEqual(block.snapshot().freq_hz[512], 1e9)

    def test_malformed_tags_change_nothing(self):
        values = [
            "text",
            float("nan"),
            pmt.PMT_NIL,
            pmt.make_tuple(pmt.PMT_T, pmt.PMT_T),
            1j,
            1e300,
        ]
        tags = [
            tag(100 * i, key, value)
            for i, value in enumerate(values)
            for key in ("rx_freq", "rx_rate", "rx_time")
        ]
        block = afterglow.analyzer(1e6, outputs=())
        Run(source_of(noise(10240), [*tags, tag(900, "rx_rate", -5.0)]), block)
        self.assertEqual((block.settings.samp_rate, block.snapshot().spectra), (1e6, 19))

    def test_messages_and_setters(self):
        graph, block, sink = (
            gr.top_block(),
            afterglow.analyzer(1e6, outputs=("max",)),
            blocks.vector_sink_f(1024),
        )
        graph.connect(blocks.null_source(8), blocks.throttle(8, 1e6), block, sink)
        graph.start()
        for message in (
            pmt.PMT_NIL,
            pmt.cons(pmt.intern("freq"), pmt.intern("high")),
            pmt.to_pmt({"freq": 7e6}),
        ):
            block.to_basic_block()._post(pmt.intern("freq"), message)
        until(lambda: sink.tags())
        self.assertEqual(
            [(str(t.key), pmt.to_double(t.value)) for t in sink.tags()], [("rx_freq", 7e6)]
        )
        self.assertTrue(block.set_window(fft.window.WIN_HANN))
        self.assertFalse(block.set_overlap(1) or block.set_fft_size(64) or block.set_rise("soon"))
        graph.stop()
        finish(graph)
        self.assertEqual(
            (block.settings.window, block.settings.overlap, block.error), ("hann", 0.5, None)
        )

    def test_real_recordings(self):
        if not RECORDINGS.is_dir():
            self.skipTest(NO_RECORDINGS)
        warnings.simplefilter("ignore", gr_afterglow.AfterglowWarning)
        for name, overrides, samples, peak_bin, peak_db in REAL_PEAKS:
            source = afterglow.recording_source(RECORDINGS / name, **overrides)
            block = afterglow.analyzer(1, input_type=source.output_type, overlap=0, outputs=())
            Run(source, block)
            totals = block.snapshot()
            self.assertEqual(
                (totals.spectra, totals.settings.samp_rate),
                (samples // 1024, source.samp_rate or 1),
            )
            self.assertAlmostEqual(totals.max_db.max(), peak_db, delta=0.02)
            self.assertAlmostEqual(totals.max_db[512 + peak_bin], peak_db, delta=0.02)

    def test_the_source_tags_each_tuning(self):
        samples = packed(noise(30000), "sc16")
        captures = [
            {"sample_start": 0, "frequency": 1e8, "datetime": "2020-01-01T00:00:00.25Z"},
            {"sample_start": 20000, "frequency": 2e8, "datetime": "2020-01-01T00:01:00Z"},
        ]
        with tempfile.TemporaryDirectory() as folder:
            meta = write_sigmf(f"{folder}/r", samples, "ci16_le", captures)
            run = Run(afterglow.recording_source(meta, start=0.01))
            looped = Run(
                afterglow.recording_source(meta, output_type="cf32", repeat=True),
                blocks.head(8, 70000),
            )
            with self.assertRaisesRegex(ValueError, "holds sc16"):
                afterglow.recording_source(meta, output_type="cu8")
        np.testing.assert_array_equal(run.port(0, np.int16, 2), samples[10000:])
        np.testing.assert_array_equal(
            looped.port(0, width=2), np.tile(samples / 32768, (3, 1))[:70000]
        )
        found = {(offset, key): value for offset, key, value in run.tags()}
        self.assertEqual(
            [found[0, "rx_freq"], found[10000, "rx_freq"], found[0, "rx_rate"]], [1e8, 2e8, 1e6]
        )
        self.assertAlmostEqual(sum(found[0, "rx_time"]), 1577836800.26, delta=1e-6)

    def test_eight_in_one_graph(self):
        samples, graph = noise(200_000), gr.top_block()
        source, eight = source_of(samples), [afterglow.analyzer(1e6, outputs=()) for _ in range(8)]
        for block in eight:
            graph.connect(source, block)
        graph.start()
        finish(graph)
        for block in eight:
            np.testing.assert_allclose(
                block.snapshot().max_db, plain_spectra(samples).max(axis=0), atol=0.02
            )


if __name__ == "__main__":
    main(qa_analyzer)
