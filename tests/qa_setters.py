"""Setters, called one after another as GRC calls them."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
from gnuradio import afterglow, gr_unittest
from gnuradio.afterglow import _setters

from flowgraph import Run, main, source_of
from support import tone


def hann(size):
    return tuple(np.hanning(size))


class qa_setters(gr_unittest.TestCase):
    def test_a_size_and_its_taps_end_together_in_any_order(self):
        for order in itertools.permutations(("fft_size", "window", "window_length")):
            block = afterglow.analyzer(1e6, outputs=(), window=hann(1024), window_length=1024)
            for size in (2048, 512, 1024):
                values = {"fft_size": size, "window": hann(size), "window_length": size}
                taken = [getattr(block, f"set_{name}")(values[name]) for name in order]
                self.assertTrue(taken[-1])
                self.assertEqual({name: getattr(block.settings, name) for name in order}, values)

    def test_so_does_a_mask_for_each_bin(self):
        for order in itertools.permutations(("fft_size", "window", "mask")):
            block = afterglow.trigger(1e6, window=hann(1024), mask_db=[0] * 1024)
            for size in (2048, 512):
                values = {"fft_size": size, "window": hann(size), "mask": list(range(size))}
                for name in order:
                    getattr(block, f"set_{name}")(values[name])
                found = block.settings.fft_size, block.settings.window, block.mask_db.tolist()
                self.assertEqual(found, tuple(values.values()))

    def test_the_result_is_that_of_the_new_size(self):
        block = afterglow.trigger(1e6, mask_db=0, window=hann(1024))
        self.assertEqual(
            [block.set_fft_size(512), block.set_window(window=hann(512))], [False, True]
        )
        Run(source_of(tone(5120, 0.25, -20)), block)
        totals = block.snapshot()
        self.assertEqual((totals.spectra, totals.max_db.argmax()), (19, 384))
        self.assertAlmostEqual(totals.max_db.max(), -20, delta=0.02)

    def test_a_refused_value_does_not_wait_for_long_nor_block_others(self):
        block = afterglow.analyzer(1e6, outputs=(), window=hann(1024))
        with mock.patch.object(_setters, "TOGETHER", 0.05):
            self.assertFalse(block.set_fft_size(512))
            for _ in range(10):
                self.assertTrue(block.set_ref_level(-10))
                time.sleep(0.01)
            self.assertTrue(block.set_window("hann"))
        self.assertEqual((block.settings.fft_size, block.settings.ref_level), (1024, -10))

    def test_neither_another_thread_nor_configure_takes_a_waiting_value(self):
        block = afterglow.analyzer(1e6, outputs=(), window=hann(1024))
        self.assertFalse(block.set_fft_size(512))
        with ThreadPoolExecutor(1) as other:
            self.assertTrue(other.submit(block.set_window, "hann").result())
        self.assertTrue(block.configure(overlap=0) and block.set_ref_level(-10))
        self.assertEqual(block.settings.fft_size, 1024)

    def test_time_in_another_blocks_setter_does_not_count(self):
        slow, block = (afterglow.analyzer(1e6, outputs=(), window=hann(1024)) for _ in range(2))
        slow._engine.configure = lambda **changes: time.sleep(1.1 * _setters.TOGETHER)
        self.assertFalse(block.set_window(hann(2048)))
        self.assertTrue(slow.set_fft_size(2048) and block.set_fft_size(2048))
        self.assertEqual(block.settings.window, hann(2048))

    def test_a_value_that_can_never_fit_holds_back_no_other(self):
        block = afterglow.analyzer(1e6, outputs=(), window=hann(1024))
        self.assertFalse(block.set_window_length(4000) or block.set_fft_size(512))
        self.assertTrue(block.set_window(hann(512)))
        self.assertEqual((block.settings.fft_size, block.settings.length), (512, 512))

    def test_a_later_value_from_another_thread_stands(self):
        block = afterglow.analyzer(1e6, outputs=(), window=hann(1024))
        with mock.patch.object(_setters, "TOGETHER", 1000), ThreadPoolExecutor(1) as other:
            self.assertFalse(block.set_fft_size(512))
            self.assertTrue(other.submit(block.set_fft_size, 2048).result())
            self.assertTrue(block.set_window("hann"))
        self.assertEqual(block.settings.fft_size, 2048)

    def test_only_a_conflict_waits(self):
        block = afterglow.analyzer(1e6, window=hann(1024))  # Its outputs fix the size.
        self.assertEqual([block.set_fft_size(512), block.set_overlap(2)], [False, False])
        self.assertTrue(block.set_window("hann"))
        self.assertEqual((block.settings.fft_size, block.settings.overlap), (1024, 0.5))

    def test_configure_takes_all_or_nothing(self):
        block = afterglow.trigger(1e6, mask_db=0)
        before = block.settings
        self.assertFalse(block.configure(ref_level=-10, holdoff=-1))
        self.assertFalse(block.configure(ref_level=-10, fft_size=512, window=hann(1024)))
        self.assertTrue(block.set_window("blackman-harris"))
        self.assertEqual(block.settings, before)


if __name__ == "__main__":
    main(qa_setters)
