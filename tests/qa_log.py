"""The spectrum_log block, in real flowgraphs."""

import tempfile
import threading
import time
from pathlib import Path
from unittest import mock

import numpy as np
from gnuradio import afterglow, blocks, gr, gr_unittest

import gr_afterglow as ga
from flowgraph import Run, finish, main, source_of, tag, uhd_time, until
from gr_afterglow.log.store import Store
from logs import CENTER, RATE, START, band
from support import plain_spectra, write_sigmf


class qa_log(gr_unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name) / "log"

    def test_tags_give_the_time_the_tuning_and_the_gaps(self):
        samples = band(3, [(t, 0.05, 50e3, -20) for t in (0.5, 1.5, 2.5)])
        tags = [tag(0, "rx_time", uhd_time(START)), tag(0, "rx_freq", CENTER)]
        tags += [tag(256_000, "rx_time", uhd_time(START + 5)), tag(512_000, "rx_freq", 200e6)]
        block = afterglow.spectrum_log(RATE, self.path, mask_db=-30)
        Run(source_of(samples, tags), block)
        log = ga.open_log(self.path)
        true = [(START + 0.5, CENTER), (START + 5.5, CENTER), (START + 6.5, 200e6)]
        for found in (
            [(each.time, each.center_freq) for each in log.signals()],
            [(each.time, each.peak_freq) for each in log.events()],
        ):
            self.assertTrue((abs(np.subtract(found, true) - (0, 50e3)) < (0.005, 300)).all(), found)
        (gap,) = log.gaps()
        self.assertEqual((gap.time, gap.duration, gap.lost_samples), (START + 1, 4, 4 * RATE))
        first = log.spectra(START, START + 0.99)
        true_db = plain_spectra(samples[:256_000]).max(axis=0)
        self.assertLess(abs(first.max_db.max(axis=0) - true_db).max(), 0.03)
        self.assertEqual((len(block.captures), block.losses), (6, {}))

    def test_an_undated_stream_goes_on_from_the_end_of_the_log(self):
        before = time.time()
        for _ in range(2):
            Run(source_of(band(2)), afterglow.spectrum_log(RATE, self.path, save_captures=False))
        log = ga.open_log(self.path)
        found, (one, two) = log.spectra(), log.signals()
        self.assertAlmostEqual(found.duration.sum(), 4, delta=0.02)
        self.assertTrue((found.time[1:] >= found.time[:-1] + found.duration[:-1] - 1e-5).all())
        self.assertTrue(before - 2 < one.time < two.time - 1.99 < time.time() + 2)
        self.assertEqual((one.number, two.number, one.capture), (1, 2, None))

    def test_a_recording_that_repeats_keeps_its_time_going(self):
        write_sigmf(self.path.with_name("a"), band(1, [(0.5, 0.05, 50e3, -20)]), sample_rate=RATE)
        source = afterglow.recording_source(self.path.with_name("a.sigmf-meta"), repeat=True)
        Run(source, blocks.head(8, round(4 * RATE)), afterglow.spectrum_log(RATE, self.path))
        times = [each.time for each in ga.open_log(self.path).signals()]
        self.assertFloatTuplesAlmostEqual(np.diff(times), [1, 1, 1], 2)
        self.assertLess(abs(times[0] - time.time()), 120)

    def test_it_is_read_while_it_runs_through_setters_and_a_lock(self):
        graph, block = gr.top_block(), afterglow.spectrum_log(RATE, self.path, center_freq=CENTER)
        source = source_of(band(1, [(0.5, 0.05, 50e3, -20)]), repeat=True)
        graph.connect(source, blocks.throttle(8, RATE), block)
        graph.start()
        try:
            log = ga.open_log(self.path)
            until(log.signals)
            with self.assertRaisesRegex(ga.InputError, "another program or block"):
                afterglow.spectrum_log(RATE, self.path)
            graph.lock()
            graph.unlock()
            self.assertTrue(block.set_center_freq(200e6) and block.set_fft_size(512))
            self.assertFalse(block.configure(overlap=0.9))
            self.assertFalse(block.configure(snr_db=1000, fft_size=256))
            until(lambda: log.signals(freq_low=199e6))
            self.assertEqual((log.tunings()[0].center_freq, log.tunings()[0].bins), (200e6, 512))
            self.assertTrue(block.set_snr_db(100))
            after = log.span[1] + 1.5
            until(lambda: log.span[1] > after + 2.5)
            self.assertEqual(log.signals(after), [])
        finally:
            graph.stop()
            finish(graph)
        afterglow.raise_if_failed(graph)
        self.assertIsNotNone(log.density(tuning=log.tunings()[0]))

    def test_a_size_that_the_budget_cannot_hold_is_refused_and_a_later_mask_has_captures(self):
        block = afterglow.spectrum_log(RATE, self.path, disk_budget=2e7, detect=False)
        self.assertFalse(block.set_fft_size(65536))
        self.assertTrue(block.set_mask(-30))
        Run(source_of(band(2)), block)
        self.assertEqual([each.capture for each in ga.open_log(self.path).events()], block.captures)
        self.assertEqual(len(block.captures), 1)

    def test_a_disk_that_does_not_answer_holds_up_no_unlock_and_a_stop_is_a_gap(self):
        answers, write = threading.Event(), Store.write
        graph, block = gr.top_block(), afterglow.spectrum_log(RATE, self.path, detect=False)
        graph.connect(source_of(band(2), repeat=True), blocks.throttle(8, RATE), block)
        with mock.patch.object(Store, "write", lambda *given: answers.wait() and write(*given)):
            graph.start()
            until(lambda: block.snapshot().spectra > 500)
            graph.lock()
            graph.unlock()
            until(lambda: block.snapshot().spectra > 1000 or block.error)
            answers.set()
            graph.stop()
            finish(graph)
        time.sleep(1.5)
        graph.start()
        until(lambda: block.snapshot().spectra > 1500 or block.error)
        graph.stop()
        finish(graph)
        afterglow.raise_if_failed(graph)
        log = ga.open_log(self.path)
        self.assertAlmostEqual(log.spectra().duration.sum(), block.snapshot().spectra / 500, 1)
        self.assertEqual([gap.duration > 1 for gap in log.gaps() if gap.cause == "stopped"], [True])

    def test_a_refused_block_leaves_the_log_free(self):
        for wrong in ({"fft_size": 2**17}, {"capture_dir": "a"}, {"colour": 1}):
            with self.assertRaises(ga.SettingsError):
                afterglow.spectrum_log(RATE, self.path, **wrong)
        Run(source_of(band(2)), afterglow.spectrum_log(RATE, self.path, detect=False))
        self.assertEqual(ga.open_log(self.path).signals(), [])


if __name__ == "__main__":
    main(qa_log)
